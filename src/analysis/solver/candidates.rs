//! Every swizzle and padding that is worth trying, ranked on a digest of the accesses.

use std::cell::LazyCell;
use std::ops::Range;

use super::phases::Phases;
use super::reach::Reach;
use super::{Kind, Search, chain, padding, singles};
use crate::algebra::{Layout, Swizzle};
use crate::analysis::{BulkRequest, Result};
use crate::hardware::SwizzleMode;
use crate::hardware::banks::WAVEFRONT_BYTES;

pub(super) struct Candidate {
    pub kind: Kind,
    pub swizzles: Vec<Swizzle>,
    pub layout: Layout,
    pub conflicts: i64,
    /// Whether it is a gap after each contiguous row, and no other.
    pub pads_rows: bool,
    /// Whether it takes a tile without gaps past its cosize.
    spills: bool,
    /// In elements.
    footprint: i64,
    suits_tma: bool,
    intricacy: Intricacy,
}

type Intricacy = (usize, i64, i64);

/// Fewer swizzles, then fewer bits, then the usual direction and a short distance.
pub(in crate::analysis) fn intricacy(swizzles: &[Swizzle]) -> Intricacy {
    let sum = |part: fn(&Swizzle) -> i64| swizzles.iter().map(part).sum();
    (swizzles.len(), sum(|it| it.bits()), sum(|it| it.shift().rem_euclid(64)))
}

impl Candidate {
    /// One that is not ranked.
    pub fn new(kind: Kind, swizzles: Vec<Swizzle>, layout: Layout) -> Candidate {
        let (intricacy, [pads_rows, spills, suits_tma]) = (intricacy(&swizzles), [false; 3]);
        Candidate {
            kind,
            swizzles,
            layout,
            conflicts: 0,
            pads_rows,
            spills,
            footprint: 0,
            suits_tma,
            intricacy,
        }
    }
}

impl Search<'_> {
    /// Those that start from the tile's strides, and those that first close its gaps. Best first.
    pub(super) fn candidates(&self) -> Result<[Vec<Candidate>; 2]> {
        let own = self.given.tile.domain();
        let (mut on_strides, mut repacked) = (self.swizzles_of(own)?, Vec::new());
        match padding::compacted(own) {
            Some(compact) if compact == *own => on_strides.extend(self.paddings_of(own)?),
            Some(compact) => {
                repacked = self.swizzles_of(&compact)?;
                repacked.extend(self.paddings_of(&compact)?);
            }
            None => {}
        }
        Ok([on_strides, repacked].map(|mut candidates| {
            candidates.sort_by_key(|it| {
                (it.conflicts, it.spills, it.footprint, !it.suits_tma, it.kind, it.intricacy)
            });
            candidates
        }))
    }

    /// The layout itself, under every swizzle, and under chains where those leave conflicts.
    fn swizzles_of(&self, layout: &Layout) -> Result<Vec<Candidate>> {
        let (start, cosize) = (self.given.tile.start(), layout.cosize()?.value());
        let base = self.given.tile.relaid(&[], false, start, layout.clone())?;
        let (phases, is_gap_free) =
            (Phases::for_swizzles(&self.indices, &base), base.is_gap_free());
        let own_bits = (cosize as u64).next_power_of_two().ilog2();
        // Where the tile straddles a power of two, one more bit tells its two parts apart.
        let straddles = start >> own_bits != (start + cosize - 1) >> own_bits;
        let free = self.vector_length.ilog2()..(own_bits + u32::from(straddles)).min(32);
        let unswizzled = phases.swizzled(&[]);
        let has_boxes = |mode| base.boxes_in(mode, &BulkRequest::default(), None).is_ok();
        let reach = LazyCell::new(|| Reach::new(base.offsets()));
        let candidate = |swizzles: Vec<Swizzle>, conflicts: i64| {
            let mode = SwizzleMode::of_chain(&swizzles, base.element.bits());
            let stays_inside =
                |it: &Swizzle| (start | (start + cosize)) % (2 << it.target_mask().ilog2()) == 0;
            let footprint = if swizzles.iter().all(stays_inside) {
                cosize
            } else {
                footprint(&swizzles, &reach, start..start + cosize)
            };
            Candidate {
                conflicts,
                spills: is_gap_free && footprint > cosize,
                footprint,
                suits_tma: mode.is_some_and(|mode| self.has_mode(mode) && has_boxes(mode)),
                ..Candidate::new(Kind::of(&swizzles), swizzles, layout.clone())
            }
        };
        let swizzles: Vec<Swizzle> = all_swizzles(free.clone()).collect();
        let conflicts = singles::conflicts(&phases, &swizzles, self.progress);
        let mut singles: Vec<_> = conflicts.into_iter().zip(swizzles).collect();
        singles.sort_by_key(|&(conflicts, swizzle)| (conflicts, intricacy(&[swizzle])));
        let best = singles.first().map_or(unswizzled, |single| single.0.min(unswizzled));

        // A swizzle that gains nothing may still be the only way to keep a width or a TMA mode.
        let mut candidates = vec![candidate(Vec::new(), unswizzled)];
        let is_hardware =
            |swizzle| SwizzleMode::of_chain(&[swizzle], base.element.bits()).is_some();
        let useful =
            singles.iter().filter(|&&(conflicts, it)| conflicts < unswizzled || is_hardware(it));
        candidates.extend(useful.map(|&(conflicts, it)| candidate(vec![it], conflicts)));
        if best > 0 {
            let singles: Vec<Swizzle> = singles.iter().map(|single| single.1).collect();
            for chain in chain::best_pair(&phases, &singles)
                .into_iter()
                .chain([chain::construct(&phases, free)])
            {
                let conflicts = phases.swizzled(&chain);
                candidates.extend((conflicts < best).then(|| candidate(chain, conflicts)));
            }
        }
        Ok(candidates)
    }

    /// Every gap of whole vectors that is shorter than the banks and removes conflicts.
    fn paddings_of(&self, compact: &Layout) -> Result<Vec<Candidate>> {
        let base = self.given.tile.relaid(&[], false, 0, compact.clone())?;
        let (mut candidates, step) = (Vec::new(), self.vector_length);
        let pitches = padding::pitches(compact);
        let pitches = self.counting("trying paddings", pitches);
        for (pitch, splits) in pitches.filter(|(pitch, _)| pitch % step == 0) {
            let phases = Phases::for_padding(&self.indices, &base, pitch);
            let unpadded = phases.with_pitch(pitch);
            for gap in (step..8 * WAVEFRONT_BYTES / base.element.bits()).step_by(step as usize) {
                let conflicts = phases.with_pitch(pitch + gap);
                if conflicts < unpadded {
                    let layout = padding::padded(compact, pitch, gap)?;
                    candidates.push(Candidate {
                        conflicts,
                        pads_rows: pitch == base.contiguous_run().length,
                        footprint: layout.cosize()?.value(),
                        intricacy: (splits.into(), gap, 0),
                        ..Candidate::new(Kind::Padding, Vec::new(), layout)
                    });
                }
            }
        }
        Ok(candidates)
    }
}

/// The length of `own`, and of what `swizzles` reach beyond either end.
fn footprint(swizzles: &[Swizzle], reach: &Reach, own: Range<i64>) -> i64 {
    // Negative strides lead below the start with no swizzle too, which is no fault of it.
    let floor = reach.least().min(own.start);
    let (least, greatest) = reach.widened(swizzles, (floor, own.end - 1));
    (floor - least) + (greatest + 1 - own.start)
}

/// Every `Swizzle<B,M,S>` that reads and changes only these bits.
pub(in crate::analysis) fn all_swizzles(free: Range<u32>) -> impl Iterator<Item = Swizzle> {
    let (low, end) = (i64::from(free.start), i64::from(free.end));
    let triples = (low..end).flat_map(move |base| {
        (1..end)
            .flat_map(move |bits| (bits..=end - base - bits).map(move |shift| (bits, base, shift)))
    });
    let both_ways = |(bits, base, shift): (i64, i64, i64)| {
        [shift, -shift].map(|shift| Swizzle::new(bits, base, shift))
    };
    triples.flat_map(both_ways).flatten()
}
