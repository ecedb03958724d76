//! The `cute-viz` command.

fn main() -> std::process::ExitCode {
    cute_viz::run()
}
