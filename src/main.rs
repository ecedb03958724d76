//! The `cute-viz` command.

fn main() -> std::process::ExitCode {
    cute_viz::run()
}

/// What the command and its crates take from C's libm. `build.rs` has the linker use these instead.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod in_place_of_libm {
    macro_rules! define {
        ($($name:ident($($argument:ident),*) -> $float:ty;)*) => {$(
            // SAFETY: nothing else has this name, and the signature is that of C's function.
            #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
            extern "C" fn $name($($argument: $float),*) -> $float {
                libm::$name($($argument),*)
            }
        )*};
    }

    define! {
        log(x) -> f64;
        log2(x) -> f64;
        log2f(x) -> f32;
        pow(x, y) -> f64;
    }
}
