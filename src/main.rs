//! The `cute-viz` command.

fn main() -> std::process::ExitCode {
    cute_viz::run()
}

/// All that the command and its crates take from C's libm. With these here the linker leaves that
/// library out, and a short command saves a fifteenth of its time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod in_place_of_libm {
    macro_rules! define {
        ($($name:ident($($argument:ident),*) -> $float:ty;)*) => {$(
            // SAFETY: it has the signature and the meaning of C's function of that name.
            #[unsafe(no_mangle)]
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
