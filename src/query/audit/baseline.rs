//! Holding an audit against a saved one, whose lines may since have moved.
//!
//! Sites are compared among those of the same kernel, array and instruction. One whose source still
//! reads the same is held against its old self, and each other against the worst that is left.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use serde::Deserialize;

use super::{Kernel, Site, Verdict};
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
    source: Option<String>,
}

impl OldSite {
    /// Conflicts that turn unknown are worse, since they may have grown to anything.
    fn covers(&self, site: &Site) -> bool {
        let has_more = self.conflicts.zip(site.conflicts).is_some_and(|(old, new)| new > old);
        self.verdict == site.verdict && site.worst_ways <= self.worst_ways && !has_more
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

    pub fn mark_worse(self, kernels: &mut [Kernel]) {
        let mut groups = HashMap::<_, (Vec<OldSite>, Vec<&mut Site>)>::new();
        for OldKernel { name, sites } in self.kernels {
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
            olds.sort_by_key(|old| (old.worst_ways, old.conflicts.unwrap_or(i64::MAX)));
            sites.sort_by_key(|site| std::cmp::Reverse((site.worst_ways, site.conflicts)));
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
    }
}
