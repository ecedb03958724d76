//! Links the optimised command at a fixed address on Linux.
//!
//! Relocating its tables at each start would add a tenth to the time of a short command. The heap,
//! the stack and the shared libraries still lie at random addresses.

fn main() {
    let is = |name, value| std::env::var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "release")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        // A static build is linked in a way of its own.
        && !std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"))
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The functions of a module then share pages, so that a command touches fewer.
        println!("cargo::rustc-link-arg-bins=-Wl,--sort-section=name");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
