//! The flags that say how threads read and write a tile.

use clap::{ArgMatches, Command, FromArgMatches};

use crate::query::audit::Extents;
use crate::query::{AccessRequest, Side, Turn};

pub(super) const ACCESS_HELP: &str = "\
An ACCESS is one of:
  a TiledCopy                     repeated over the tile, with its atom's instruction
  a (thread, value) layout        to the tile's 1-D index, with the widest vector that it allows
  threads:LAYOUT                  a layout of threads, as local_partition takes it: an element each
  s[I][J][:BYTES] for j in 0..4   C subscripts over threadIdx, tid, lane, warp and any loops
  rows[:BYTES], columns[:BYTES]   one warp moves along rows or down columns, an element or BYTES a \
                                      lane
  ldmatrix, stmatrix              with .x1, .x2 or .x4 (the default), and .trans
  tma[:32|64|128]                 the copy engine, in that swizzle mode or the layout's own
  a TMA atom                      the same, with its own descriptor
  wgmma, tcgen05                  the tensor core, through a descriptor
`ACCESS via LAYOUT` sees the same memory through another layout, such as a transposed view.";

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
    /// Lanes that fall outside the tile are switched off, as by copy_if; else they are an overrun
    #[arg(long)]
    predicated: bool,
    /// The threads of a block: for an index expression [default: 32], or for --audit
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = super::audit::block)]
    block: Option<Extents>,
}

/// `--read`, `--write` and `--dtype`. A derived struct would lose the order between the first two.
#[derive(Clone, Debug, Default)]
pub(super) struct AccessArgs(pub AccessRequest);

impl FromArgMatches for AccessArgs {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<AccessArgs> {
        let Flags { read, write, dtype, predicated, block } = Flags::from_arg_matches(matches)?;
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
        Ok(AccessArgs(AccessRequest { accesses, dtype, is_predicated: predicated, block }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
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

// Which instruction is drawn.
#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub(super) struct DrawnArgs {
    /// Draw an instruction of the Nth access, from 1 [default: the worst]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    access: Option<u32>,
    #[command(flatten)]
    turn: TurnArgs,
}

// Which of an access's instructions is drawn, in place of the worst.
#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
pub(super) struct TurnArgs {
    /// Draw an instruction of this warp, from 0
    #[arg(long, value_name = "N")]
    warp: Option<u32>,
    /// Draw the warp's Nth instruction, from 0
    #[arg(long, alias = "step", value_name = "N")]
    nth: Option<u32>,
    /// Draw this phase of the instruction, from 0: lanes that the banks serve together
    #[arg(long, value_name = "N")]
    phase: Option<u32>,
}

impl TurnArgs {
    pub fn turn(&self) -> Turn {
        Turn { access: None, warp: self.warp, nth: self.nth, phase: self.phase }
    }
}

impl DrawnArgs {
    pub fn turn(&self) -> Turn {
        Turn { access: self.access, ..self.turn.turn() }
    }
}
