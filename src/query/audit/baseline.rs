//! Holding an audit against a saved one, whose lines may since have moved.
//!
//! Sites are compared among those of the same kernel, array and instruction. One whose source still
//! reads the same is held against its old self, and each other against the worst that is left.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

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
    #[serde(default)]
    has_unknown_addresses: bool,
    source: Option<String>,
}

impl OldSite {
    /// Conflicts or addresses that turn unknown are worse, since they may have grown to anything.
    fn covers(&self, site: &Site) -> bool {
        let has_more = self.conflicts.is_some_and(|old| site.conflicts.is_none_or(|new| new > old));
        let was_unknown = self.has_unknown_addresses || self.verdict == Verdict::Unknown;
        self.verdict == site.verdict
            && site.worst_ways <= self.worst_ways
            && !has_more
            && (was_unknown || !site.has_unknown_addresses)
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
        let mut launches = HashMap::<_, Vec<_>>::new();
        for old in &self.kernels {
            launches.entry(&old.name).or_default().push([old.block, old.grid]);
        }
        for kernel in kernels {
            let launch = [kernel.block, kernel.grid];
            if let Some(olds) = launches.get(&kernel.name).filter(|it| !it.contains(&launch)) {
                let [old, new] = [olds[0], launch].map(|[block, grid]| {
                    let [block, grid] = [("block", block), ("grid", grid)].map(|(what, it)| {
                        it.map_or(format!("no {what}"), |it| {
                            format!("{what} {}", text::extents(it))
                        })
                    });
                    format!("{block} and {grid}")
                });
                let name = names::short(&kernel.name);
                return Err(Diagnostic::new(format!("the baseline has `{name}` with {old}, but this audit has {new}"))
                    .of_kind(ErrorKind::Usage)
                    .help("pass the baseline's --block and --grid, or write a new one with `--json > FILE`"));
            }
        }
        Ok(())
    }

    pub fn mark_worse(self, kernels: &mut [Kernel]) -> Result<()> {
        self.require_same_launch(kernels)?;
        let mut groups = HashMap::<_, (Vec<OldSite>, Vec<&mut Site>)>::new();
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
        for (mut olds, mut sites) in groups.into_values() {
            // The mildest old site that will do is used up, and the worst new one chooses first.
            olds.sort_by_key(|old| {
                (old.worst_ways, old.conflicts.unwrap_or(i64::MAX), old.has_unknown_addresses)
            });
            sites.sort_by_key(|site| {
                std::cmp::Reverse((
                    site.worst_ways,
                    site.conflicts.unwrap_or(i64::MAX),
                    site.has_unknown_addresses,
                ))
            });
            let is_same =
                |old: &OldSite, site: &Site| old.source.is_some() && old.source == site.source;
            let (kept, edited): (Vec<_>, Vec<_>) =
                sites.into_iter().partition(|site| olds.iter().any(|old| is_same(old, site)));
            for (site, is_kept) in kept
                .into_iter()
                .map(|it| (it, true))
                .chain(edited.into_iter().map(|it| (it, false)))
            {
                let found = olds
                    .iter()
                    .position(|old| old.covers(site) && (!is_kept || is_same(old, site)));
                let is_clean = site.verdict == Verdict::ConflictFree;
                let old = found.map(|at| olds.remove(at));
                site.worse = Some(!is_clean && old.is_none() || site.tally.is_surely_misaligned);
            }
        }
        Ok(())
    }
}
