//! The flags that say how threads read and write a tile.

use clap::{ArgMatches, Command, FromArgMatches};

use crate::atoms::Side;
use crate::eval::AccessRequest;

pub(super) const ACCESS_HELP: &str = "\
An ACCESS is one of:
  a TiledCopy                     repeated over the tile, with its atom's instruction
  a (thread, value) layout        to the tile's 1-D index, with the widest vector that it allows
  rows[:BYTES], columns[:BYTES]   one warp steps along rows or down columns, an element or BYTES a lane
  ldmatrix, stmatrix              with .x1, .x2 or .x4 (the default), and .trans
  tma[:32|64|128]                 the copy engine, in that swizzle mode or the layout's own";

#[derive(clap::Args)]
#[command(next_help_heading = "Accesses")]
struct Flags {
    /// How threads read the tile (repeatable)
    #[arg(long, value_name = "ACCESS")]
    read: Vec<String>,
    /// How threads write the tile (repeatable)
    #[arg(long, value_name = "ACCESS")]
    write: Vec<String>,
    /// The elements' type, unless a copy or a pointer gives it: f16, bf16, e4m3, f32, half_t, ...
    #[arg(long, value_name = "TYPE")]
    dtype: Option<String>,
}

/// `--read`, `--write` and `--dtype`. A derived struct would lose the order between the first two.
#[derive(Clone, Debug, Default)]
pub(super) struct AccessArgs(pub AccessRequest);

impl FromArgMatches for AccessArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<AccessArgs, clap::Error> {
        let Flags { read, write, dtype } = Flags::from_arg_matches(matches)?;
        let placed = |flag, side, texts: Vec<String>| {
            matches
                .indices_of(flag)
                .into_iter()
                .flatten()
                .zip(texts.into_iter().map(move |text| (side, text)))
        };
        let mut given: Vec<_> = placed("read", Side::Source, read)
            .chain(placed("write", Side::Destination, write))
            .collect();
        given.sort_by_key(|(position, _)| *position);
        let accesses = given.into_iter().map(|(_, access)| access).collect();
        Ok(AccessArgs(AccessRequest { accesses, dtype }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        AccessArgs::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl clap::Args for AccessArgs {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}
