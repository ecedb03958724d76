//! The copy and MMA atoms that match some words.

use std::io::{self, Write};

use serde::Serialize;

use super::table::aligned;
use super::{Prose, Report};
use crate::atoms::{CopyOp, Listing, MmaAtom};
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result, nearest};

#[derive(Serialize)]
struct Entry {
    kind: &'static str,
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Serialize)]
pub(crate) struct AtomReport {
    atoms: Vec<Entry>,
}

pub(crate) fn matching(filter: &str) -> Result<AtomReport> {
    let kinds = [("copy", CopyOp::listings()), ("mma", MmaAtom::listings())];
    let all = kinds.into_iter().flat_map(|(kind, listings)| {
        listings.into_iter().map(move |listing| Entry { kind, listing })
    });
    let (atoms, others): (Vec<_>, Vec<_>) = all.partition(|entry| entry.matches(filter));
    if atoms.is_empty() {
        let help = match nearest(filter, others.iter().map(|entry| entry.listing.name.clone())) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "try part of a name (LDSM), an instruction (cp.async) or an architecture \
                     (sm_90)"
                .into(),
        };
        return Err(Diagnostic::new(format!("no atom matches `{filter}`")).help(help));
    }
    Ok(AtomReport { atoms })
}

impl Report for AtomReport {
    const PROSE: Prose = Prose::Description;

    fn write_text(&self, out: &mut dyn Write, _: Screen) -> io::Result<()> {
        write!(out, "{}", table(&self.atoms))
    }
}

impl Entry {
    fn matches(&self, filter: &str) -> bool {
        let Listing { name, instruction, architecture, .. } = &self.listing;
        let text = format!("{} {name} {instruction} {architecture}", self.kind).to_lowercase();
        filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }

    /// The name with its parameters, the architecture and the instruction.
    fn cells(&self) -> [String; 3] {
        let Listing { name, parameters, instruction, architecture } = &self.listing;
        let name =
            if parameters.is_empty() { name.clone() } else { format!("{name}<{parameters}>") };
        [name, architecture.to_string(), instruction.clone()]
    }

    /// The same with `N` in place of a wgmma's width.
    fn cells_for_any_width(&self) -> [String; 3] {
        let width =
            self.listing.name.split_once("_64x").and_then(|(_, rest)| rest.split('x').next());
        self.cells().map(|cell| match width {
            Some(n) => {
                cell.replace(&format!("_64x{n}x"), "_64xNx").replace(&format!("m64n{n}k"), "m64nNk")
            }
            None => cell,
        })
    }
}

/// One line an atom, except that wgmmas which differ only in N share one.
fn table(atoms: &[Entry]) -> String {
    let groups =
        atoms.chunk_by(|left, right| left.cells_for_any_width() == right.cells_for_any_width());
    let mut rows = vec![["NAME", "ARCH", "INSTRUCTION"].map(String::from)];
    rows.extend(groups.map(|group| {
        if group.len() == 1 { group[0].cells() } else { group[0].cells_for_any_width() }
    }));
    let mut table =
        aligned(&rows.iter().map(|row| row.to_vec()).collect::<Vec<_>>()).join("\n") + "\n";
    if rows.len() <= atoms.len() {
        table += "\nN is 8, 16, 32, 64, 96, 128, 192 or 256. \
                  CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED adds the other multiples of 8, or for \
                  integers 24 and the multiples of 16.\n";
    }
    table
}
