//! The sentences that sum up an analysis, for the commands and the explorer alike.

use super::banks::Cost;
use super::conflicts::Fetches;
use super::sectors::Traffic;
use super::swizzle_mode::Misfit;
use super::{Access, Instruction, Operation, SwizzleMode, Tile};
use crate::atoms::Obstacle;

/// `1 step`, `2 steps`.
pub(crate) fn count(number: i64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `conflict-free`, or the worst phase, as in `8-way conflict`.
pub(crate) fn ways(cost: Cost) -> String {
    match cost.conflicts {
        0 => "conflict-free".to_owned(),
        _ => format!("{}-way conflict", cost.worst_ways),
    }
}

/// The verdict on banks, then the wavefronts against the ideal.
pub(crate) fn banks(cost: Cost) -> String {
    let (ways, wavefronts) = (ways(cost), count(cost.wavefronts, "wavefront"));
    match cost.conflicts {
        0 => format!("{ways}: {wavefronts}, the ideal"),
        conflicts => {
            let (ideal, conflicts) = (cost.ideal_wavefronts(), count(conflicts, "conflict"));
            format!("{ways}: {wavefronts} where {ideal} would do ({conflicts})")
        }
    }
}

pub(crate) fn sectors(traffic: Traffic) -> String {
    let (sectors, lines) = (count(traffic.sectors, "sector"), count(traffic.lines, "line"));
    let used =
        format!("{:.0}% of the bytes moved are used", (100.0 * traffic.efficiency()).floor());
    match traffic.ideal_sectors {
        ideal if ideal == traffic.sectors => {
            format!("coalesced: {sectors}, the ideal, in {lines}; {used}")
        }
        ideal => format!("not coalesced: {sectors} where {ideal} would do, in {lines}; {used}"),
    }
}

/// Who issues what, as in `ldmatrix.x4, 128 threads x 16 instructions`.
pub(crate) fn issuing(access: &Access) -> String {
    match access.instruction.is_tma() {
        true => "TMA, which has no lanes".to_owned(),
        false => format!(
            "{}, {} x {}",
            access.instruction,
            count(access.threads, "thread"),
            count(access.steps, "instruction")
        ),
    }
}

/// What users might not expect of an access, in either kind of memory.
pub(crate) fn remarks(access: &Access) -> Vec<String> {
    let limited = |limit: &Obstacle| match limit {
        Obstacle::Gap { .. } | Obstacle::Values { .. } | Obstacle::Swizzle(_) => {
            format!("no wider, because {limit}")
        }
        _ => format!("no wider, because {limit}; {}", limit.remedy()),
    };
    let overhang = "the copy hangs over the tile's edge; lanes past it count as predicated off";
    let overhang = (!access.bounds.is_empty()).then(|| overhang.to_owned());
    access.width_limit.iter().map(limited).chain(overhang).collect()
}

/// How far the bank rule can be trusted for this instruction, where that is less than fully.
pub(crate) fn caveat(instruction: Instruction, fetches: Option<Fetches>) -> Option<String> {
    match (instruction.operation, fetches) {
        (Operation::CpAsync { .. }, Some(Fetches { sectors, ideal_sectors })) => Some(format!(
            "no counter confirms conflicts for .cg; its cost is {} fetched from L2 (ideal \
             {ideal_sectors}), given a contiguous, aligned source",
            count(sectors, "sector")
        )),
        (Operation::CpAsync { .. }, None) => Some(
            "a lower bound: it is exact when each phase reads within one 128-byte global line"
                .into(),
        ),
        _ => None,
    }
}

/// Whether the copy engine can move the tile, in the mode asked for or in the tile's own.
pub(crate) fn tma(tile: &Tile, access: &Access) -> String {
    hardware(tile, tile.tma_mode_for(access))
}

/// Whether TMA and wgmma, which have no lanes, can use the tile.
pub(crate) fn hardware(tile: &Tile, mode: Result<SwizzleMode, Misfit>) -> String {
    match mode {
        Ok(mode) => {
            let wgmma = if tile.suits_wgmma(mode) { "can" } else { "cannot" };
            format!(
                "the layout is TMA's {mode} mode, and must start at a multiple of {} bytes; \
                 wgmma {wgmma} read it",
                mode.alignment_bytes()
            )
        }
        Err(misfit) => format!("the layout is not one that TMA makes: {misfit}"),
    }
}
