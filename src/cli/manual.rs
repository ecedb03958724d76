//! `cute-viz completions` and `cute-viz man`.

use clap::CommandFactory;

use super::{Cli, Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cute-viz completions bash > cute-viz.bash")]
pub(super) struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub(super) fn completions(args: &CompletionsArgs) -> Outcome {
    // The generator panics if its writer fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "cute-viz", &mut script);
    // For bash it escapes the name's hyphen in one way where it finds the subcommand, and in another
    // where it lists that command's flags.
    output::text(&String::from_utf8_lossy(&script).replace("cute__subcmd__viz", "cute__viz"))
}

/// One page, with a section for each command.
pub(super) fn man_page() -> Outcome {
    let mut cli = Cli::command();
    cli.build();
    output::stream(|out| {
        let page = clap_mangen::Man::new(cli.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_options_section(out)?;
        for command in cli.get_subcommands() {
            let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
            page.render_synopsis_section(&mut text)?;
            page.render_description_section(&mut text)?;
            page.render_options_section(&mut text)?;
            if command.get_after_help().is_some() {
                page.render_extra_section(&mut text)?;
            }
            let subsections =
                String::from_utf8_lossy(&text).replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
            writeln!(out, ".SH \"CUTE-VIZ {}\"\n{subsections}", command.get_name().to_uppercase())?;
        }
        page.render_extra_section(out)
    })
}
