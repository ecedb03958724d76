//! Holding an audit against a saved one, whose lines may since have moved.
//!
//! Sites are compared among those of the same kernel, array and instruction. One whose source still
//! reads the same is held against its old self, and each other against the worst that is left.

use std::cmp::Reverse;
use std::fs::File;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use super::{Extents, Kernel, Site, Verdict, names, text};
use crate::host::files;
use crate::source::{Diagnostic, ErrorKind, Result, Source};

const MAX_BASELINE_BYTES: usize = 512 << 20;

#[derive(Deserialize)]
pub(super) struct Baseline {
    kernels: Vec<OldKernel>,
}

#[derive(Deserialize)]
struct OldKernel {
    name: String,
    block: Option<Extents>,
    grid: Option<Extents>,
    parameters: Vec<String>,
    sites: Vec<OldSite>,
}

#[derive(Deserialize)]
struct OldSite {
    instruction: String,
    width: Option<i64>,
    array: Option<String>,
    verdict: Verdict,
    worst_ways: Option<i64>,
    conflicts: Option<i64>,
    certain: Option<bool>,
    has_unknown_addresses: bool,
    source: Option<String>,
}

/// The block, the grid and the parameters.
type Launch<'a> = (Option<Extents>, Option<Extents>, &'a [String]);

fn in_words((block, grid, parameters): Launch) -> String {
    let [block, grid] = [("block", block), ("grid", grid)].map(|(what, extents)| {
        extents.map_or(format!("no {what}"), |it| format!("{what} {}", text::extents(it)))
    });
    let parameters = parameters.iter().map(|it| format!(" and --param {}", names::short(it)));
    format!("{block} and {grid}{}", parameters.collect::<String>())
}

impl OldSite {
    fn has_source_of(&self, site: &Site) -> bool {
        self.source.is_some() && self.source == site.source
    }

    /// A count that turns unknown may have grown to anything. So may unknown addresses, unless they
    /// were accepted for the very same source.
    fn covers(&self, site: &Site) -> bool {
        let has_more = self.conflicts.is_some_and(|old| site.conflicts.is_none_or(|new| new > old));
        let accepts_unknown = self.has_unknown_addresses && self.source == site.source;
        self.verdict == site.verdict
            && site.worst_ways <= self.worst_ways
            && site.certain <= self.certain
            && !has_more
            && (accepts_unknown || !site.has_unknown_addresses)
    }
}

/// Of sites with one kernel, array and instruction. Each old one covers at most one new one.
fn mark_worse(mut olds: Vec<OldSite>, mut sites: Vec<&mut Site>) {
    // The mildest old site that will do is used up, and the worst new one chooses first.
    olds.sort_by_key(|it| {
        (it.worst_ways, it.conflicts.unwrap_or(i64::MAX), it.has_unknown_addresses, it.certain)
    });
    sites.sort_by_key(|it| {
        Reverse((
            it.worst_ways,
            it.conflicts.unwrap_or(i64::MAX),
            it.has_unknown_addresses,
            it.certain,
        ))
    });
    let (kept, edited): (Vec<_>, Vec<_>) =
        sites.into_iter().partition(|site| olds.iter().any(|old| old.has_source_of(site)));
    for (sites, is_edited) in [(kept, false), (edited, true)] {
        for site in sites {
            let found = olds
                .iter()
                .position(|old| old.covers(site) && (is_edited || old.has_source_of(site)));
            let is_covered = found.map(|at| olds.remove(at)).is_some();
            let passes = is_covered || site.verdict == Verdict::ConflictFree;
            site.worse = Some(!passes || site.tally.is_surely_misaligned);
        }
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let name = path.display().to_string();
        let source = Source::of_any_size(
            &name,
            &files::bytes_of(&name, File::open(path), MAX_BASELINE_BYTES)?,
        )?;
        serde_json::from_str(&source.text).map_err(|error| {
            Diagnostic::new(format!("{name} is not a saved audit: {error}"))
                .of_kind(ErrorKind::Syntax)
                .help("write one with `cute-viz audit ... --json > FILE`")
        })
    }

    /// The counts of one launch say nothing of another's.
    fn require_same_launch(&self, kernels: &[Kernel]) -> Result<()> {
        let mut launches = HashMap::<_, Vec<Launch>>::default();
        for old in &self.kernels {
            launches.entry(&old.name).or_default().push((old.block, old.grid, &old.parameters));
        }
        for kernel in kernels {
            let launch = (kernel.block, kernel.grid, &kernel.parameters[..]);
            if let Some(olds) = launches.get(&kernel.name).filter(|it| !it.contains(&launch)) {
                let (name, [old, new]) =
                    (names::short(&kernel.name), [olds[0], launch].map(in_words));
                let message =
                    format!("the baseline has `{name}` with {old}, but this audit has {new}");
                let help = "pass the baseline's launch, or write a new one with `--json > FILE`";
                return Err(Diagnostic::new(message).of_kind(ErrorKind::Usage).help(help));
            }
        }
        Ok(())
    }

    pub fn mark_worse(self, kernels: &mut [Kernel]) -> Result<()> {
        self.require_same_launch(kernels)?;
        let mut groups = HashMap::<_, (Vec<OldSite>, Vec<&mut Site>)>::default();
        for OldKernel { name, sites, .. } in self.kernels {
            for old in sites {
                let key = (name.clone(), old.array.clone(), old.instruction.clone(), old.width);
                groups.entry(key).or_default().0.push(old);
            }
        }
        for Kernel { name, sites, .. } in kernels {
            for site in sites {
                let key = (name.clone(), site.array.clone(), site.instruction.clone(), site.width);
                groups.entry(key).or_default().1.push(site);
            }
        }
        groups.into_values().for_each(|(olds, sites)| mark_worse(olds, sites));
        Ok(())
    }
}
