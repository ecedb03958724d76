//! Links the optimised command so that it starts sooner. Most of a short command's time is page
//! faults, and these measures save about a third of it.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=startup.ld");
    let is = |name, value| var(name).is_ok_and(|it| it == value);
    // With another linker or other flags, what the linker takes is not known.
    let is_usual = var("RUSTC_LINKER").is_err() && is("CARGO_ENCODED_RUSTFLAGS", "");
    if !(is_usual && is("PROFILE", "release") && is("TARGET", "x86_64-unknown-linux-gnu")) {
        return;
    }
    let script = format!("-T{}/startup.ld", env!("CARGO_MANIFEST_DIR"));
    for argument in [
        // No tables to relocate. The heap, the stack and the libraries still lie at random.
        "-no-pie",
        // Neither libgcc_s nor libm to load. `main.rs` has what is needed of the second.
        "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive",
        "-Wl,--wrap=log,--wrap=log2,--wrap=log2f,--wrap=pow",
        // The functions that every command runs lie together.
        &script,
    ] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}
