//! Any file of Triton's IR gives values or errors that can be shown, with no panic, overflow or hang.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let shown = cute_viz::read_file("fuzz.ttgir", text);
    assert!(!shown.contains('\u{1b}'), "an escape code reached the output");
});
