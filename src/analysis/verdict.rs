//! The sentences that sum up an analysis.

use super::conflicts::Fetches;
use super::{Access, Tile};
use crate::atoms::{Obstacle, Place};
use crate::hardware::banks::Cost;
use crate::hardware::sectors::Traffic;
use crate::hardware::{Instruction, Operation};

/// `1 lane`, `2 lanes`.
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

/// As [`banks`], without the wavefronts.
pub(crate) fn briefly(cost: Cost) -> String {
    match cost.conflicts {
        0 => ways(cost),
        conflicts => format!("{} ({})", ways(cost), count(conflicts, "conflict")),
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

pub(crate) fn sectors_briefly(traffic: Traffic) -> String {
    format!("{} (ideal {})", count(traffic.sectors, "sector"), traffic.ideal_sectors)
}

/// The end of a verdict's line, which says what alignment it rests on.
pub(crate) fn assumption(tile: &Tile, assumed_alignment: Option<i64>) -> String {
    match (assumed_alignment, tile.pointer().place) {
        (Some(bytes), Place::Aligned(promised)) if promised < bytes => {
            format!("; assumes {bytes}-byte alignment, where the pointer promises {promised}")
        }
        (Some(bytes), _) => format!("; assumes {bytes}-byte alignment"),
        (None, _) => String::new(),
    }
}

/// Who issues what, as in `ldmatrix.x4, 128 threads x 16 instructions`.
pub(crate) fn issuing(access: &Access) -> String {
    let Some(lanes) = access.lanes() else {
        return format!("{}, which has no lanes", access.instruction());
    };
    let (threads, steps) = (count(lanes.threads, "thread"), count(lanes.steps, "instruction"));
    format!("{}, {threads} x {steps}", lanes.instruction)
}

/// What a transposing instruction does to elements that are not its own 16 bits wide.
pub(crate) fn partial_transpose(access: &Access) -> Option<String> {
    let instruction = access.lanes()?.instruction;
    let bits = access.tile.element.bits();
    let groups = if bits == 8 { "pairs".to_owned() } else { format!("groups of {}", 16 / bits) };
    (instruction.is_transposing() && bits < 16).then(|| {
        format!(
            "{} transposes 16-bit units, so it moves {groups} of {bits}-bit elements",
            instruction.name()
        )
    })
}

/// What users might not expect of an access, in either kind of memory.
pub(crate) fn remarks(access: &Access) -> Vec<String> {
    let Some(lanes) = access.lanes() else { return Vec::new() };
    let limited = |limit: &Obstacle| match limit {
        Obstacle::Gap { .. } | Obstacle::Values { .. } | Obstacle::Swizzle(_) => {
            format!("no wider, because {limit}")
        }
        _ => format!("no wider, because {limit}; {}", limit.remedy()),
    };
    let overhang = "lanes past the tile's edge are not counted";
    let overhang = (!lanes.bounds.is_empty()).then(|| overhang.to_owned());
    lanes.width_limit.iter().map(limited).chain(overhang).collect()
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
        _ => unmeasured(instruction),
    }
}

/// For SM100's byte forms of ldmatrix and stmatrix.
pub(crate) fn unmeasured(instruction: Instruction) -> Option<String> {
    let note = "not measured on hardware: its rows are counted as ldmatrix's are on an H100";
    instruction.byte_form().map(|_| note.to_owned())
}
