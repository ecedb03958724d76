//! Any text, as PTX, gives a report or an error that can be shown, with no panic, overflow or hang.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let answer = cute_viz::audit_text(text).unwrap_or_else(|error| error.to_string());
    assert!(!answer.contains('\u{1b}'), "an escape code reached the output");
});
