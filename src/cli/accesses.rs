//! The flags that say how threads read and write a tile, and what reports on them share.

use std::io::{self, Write};

use clap::{ArgMatches, Command, FromArgMatches};

use crate::analysis::{Access, Issued, Tile, verdict};
use crate::atoms::Side;
use crate::eval::{AccessRequest, AccessedTile, NamedAccess};
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result};

pub(super) const ACCESS_HELP: &str = "\
An ACCESS is one of:
  a TiledCopy                     repeated over the tile, with its atom's instruction
  a (thread, value) layout        to the tile's 1-D index, with the widest vector that it allows
  rows[:BYTES], columns[:BYTES]   one warp steps along rows or down columns, an element or BYTES a \
                                      lane
  ldmatrix, stmatrix              with .x1, .x2 or .x4 (the default), and .trans
  tma[:32|64|128]                 the copy engine, in that swizzle mode or the layout's own";

/// What is judged where no access is given. Elements narrower than a byte go a byte at a time.
pub(super) const ROWS: &[&str] = &["rows", "rows:1"];
pub(super) const COLUMNS: &[&str] = &["columns", "columns:1"];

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
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<AccessArgs> {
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
    #[arg(long, value_name = "N")]
    step: Option<u32>,
}

impl TurnArgs {
    pub fn is_given(&self) -> bool {
        self.warp.or(self.step).is_some()
    }

    /// The instruction that is asked for, if one is. `owner` names the access in errors.
    pub fn issued(&self, access: &Access, tile: &Tile, owner: &str) -> Result<Option<Issued>> {
        if !self.is_given() {
            return Ok(None);
        }
        let [warp, step] = [self.warp, self.step].map(|given| i64::from(given.unwrap_or(0)));
        for (noun, number, count) in [("warp", warp, access.warps()), ("step", step, access.steps)]
        {
            if number >= count {
                let count = verdict::count(count, noun);
                return Err(Diagnostic::new(format!(
                    "there is no --{noun} {number}: {owner} has {count}"
                )));
            }
        }
        Ok(Some(access.issued_at(tile, warp, step)))
    }
}

impl DrawnArgs {
    pub fn is_given(&self) -> bool {
        self.access.is_some() || self.turn.is_given()
    }

    /// The instruction that is asked for, with a heading for its picture. `worst` holds each
    /// access's worst instruction, and how bad it is.
    pub fn pick(
        &self,
        accessed: &AccessedTile,
        worst: &[Option<(i64, &Issued)>],
    ) -> Result<Option<(String, Issued)>> {
        let badness = |at: &usize| worst[*at].map(|(badness, _)| badness);
        let at = self
            .access
            .map(|number| number as usize - 1)
            .or((0..worst.len()).rev().max_by_key(badness));
        let Some(at) = at else { return Ok(None) };
        let Some(named) = accessed.accesses.get(at) else {
            let message =
                format!("there is no --access {}: they count from 1 to {}", at + 1, worst.len());
            return Err(Diagnostic::new(message));
        };
        let owner = format!("access {}", at + 1);
        let issued = self.turn.issued(&named.access, &accessed.tile, &owner)?;
        let issued = issued.or_else(|| worst[at].map(|(_, issued)| issued.clone()));
        Ok(issued
            .map(|issued| (format!("{owner}, warp {}, step {}", issued.warp, issued.step), issued)))
    }
}

/// One access of a report: its number and name, who issues what, and `findings` below that.
pub(super) fn write_access(
    out: &mut dyn Write,
    screen: Screen,
    number: usize,
    named: &NamedAccess,
    findings: &[String],
) -> io::Result<()> {
    writeln!(out, "{number}. {}", named.title())?;
    let wrapping =
        textwrap::Options::new(screen.width).initial_indent("   ").subsequent_indent("     ");
    let (issuing, remarks) = ([verdict::issuing(&named.access)], verdict::remarks(&named.access));
    let mut lines = issuing.iter().chain(findings).chain(&remarks);
    lines.try_for_each(|line| writeln!(out, "{}", textwrap::fill(line, &wrapping)))
}
