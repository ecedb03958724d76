//! `--gpu`: timing each distinct pattern of addresses on a card. The kernel itself is not run.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::Site;
use crate::gpu::{self, Card, Device};
use crate::hardware::banks::WAVEFRONT_BYTES;
use crate::hardware::{Instruction, Operation, WarpInstruction};
use crate::ptx::Kind;
use crate::source::{Diagnostic, Result};

/// Of the distinct patterns of one site.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Timed {
    pub patterns: usize,
    /// Those that gave a steady count.
    pub measured: usize,
    pub disagreements: usize,
}

/// Of the distinct patterns of all sites.
#[derive(Serialize)]
pub(super) struct Measurement {
    pub card: Card,
    pub patterns: usize,
    pub measured: usize,
    pub disagreements: usize,
}

pub(super) struct Timer {
    device: Device,
    counts: HashMap<WarpInstruction, Option<i64>>,
}

impl Timed {
    fn of<'a>(counts: impl Iterator<Item = (&'a WarpInstruction, &'a Option<i64>)>) -> Timed {
        counts.fold(Timed::default(), |timed, (pattern, count)| Timed {
            patterns: timed.patterns + 1,
            measured: timed.measured + usize::from(count.is_some()),
            disagreements: timed.disagreements
                + usize::from(count.is_some_and(|it| it != pattern.cost().wavefronts)),
        })
    }
}

/// Each is moved to the start of shared memory by whole rows of banks. A store stands in for
/// `cp.async`, whose time is that of its source, and nothing for an atomic operation.
fn patterns_of(site: &Site) -> HashSet<WarpInstruction> {
    let Some(Kind::Lanes(mut instruction)) = site.kind else { return HashSet::default() };
    if matches!(instruction.operation, Operation::CpAsync { .. }) {
        instruction = Instruction { operation: Operation::Store, ..instruction };
    }
    let whole = site.tally.patterns.keys().filter(|pattern| pattern.is_whole());
    let moved = whole.map(|pattern| {
        let row = pattern.addresses().min().unwrap_or(0) / WAVEFRONT_BYTES;
        pattern.issued(Kind::Lanes(instruction), |at| at - row * WAVEFRONT_BYTES)
    });
    moved.collect()
}

impl Timer {
    pub fn open(ordinal: usize) -> Result<Timer> {
        let device = Device::open(ordinal).map_err(|error| {
            Diagnostic::new(error.message())
                .of_kind(error.kind())
                .help("without --gpu, `audit` needs no card")
        })?;
        Ok(Timer { device, counts: HashMap::default() })
    }

    pub fn measure(&mut self, sites: &mut [Site]) -> Result<()> {
        let patterns: Vec<_> = sites.iter().map(patterns_of).collect();
        let new: HashSet<_> =
            patterns.iter().flatten().filter(|it| !self.counts.contains_key(it)).collect();
        let new: Vec<_> = new.into_iter().collect();
        let counts = gpu::count_patterns(&mut self.device, &new)?;
        self.counts.extend(new.into_iter().cloned().zip(counts));
        for (site, own) in sites.iter_mut().zip(&patterns) {
            site.gpu = Some(Timed::of(own.iter().filter_map(|it| self.counts.get_key_value(it))));
        }
        Ok(())
    }

    pub fn finish(self) -> Measurement {
        let Timed { patterns, measured, disagreements } = Timed::of(self.counts.iter());
        Measurement { card: self.device.card.clone(), patterns, measured, disagreements }
    }
}
