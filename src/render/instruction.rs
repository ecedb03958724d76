//! Pictures of one warp instruction: the banks that it meets, and the sectors that it fetches.

use std::collections::BTreeMap;

use super::{Axis, Cell, Grid, Paint, Scene};
use crate::analysis::verdict::count;
use crate::hardware::WarpInstruction;
use crate::hardware::banks::{BANKS, Phase, WORD_BYTES};
use crate::hardware::sectors::{LINE_BYTES, SECTOR_BYTES};
use crate::source::{Diagnostic, Result};

/// The phase that is `asked` for, or else the first of the worst, with its number.
pub(crate) fn chosen_phase(
    instruction: &WarpInstruction,
    asked: Option<u32>,
) -> Result<(usize, Phase)> {
    let mut phases = instruction.phases();
    let worst = || (0..phases.len()).rev().max_by_key(|&at| phases[at].ways()).unwrap_or(0);
    let number = asked.map_or_else(worst, |asked| asked as usize);
    if number >= phases.len() {
        let (name, phases) = (instruction.instruction, count(phases.len() as i64, "phase"));
        let message =
            format!("there is no phase {number}: this {name} has {phases}, numbered from 0");
        return Err(Diagnostic::new(message));
    }
    Ok((number, phases.swap_remove(number)))
}

/// Lanes by banks, with a rule between phases, and notes that name the lanes that collide.
/// Row `n` is lane `n`.
pub(crate) fn heatmap(instruction: &WarpInstruction) -> Scene {
    let phases = instruction.phases();
    let lanes = phases.iter().flat_map(|phase| phase.lanes.clone()).collect();
    let mut scene = lanes_by_banks(instruction, lanes);
    let phase_length = phases.first().map_or(1, |phase| phase.lanes.len());
    scene.grids[0].rows = scene.grids[0].rows.clone().with_boundaries(phase_length as i64);
    Scene { notes: phases.iter().filter_map(collisions).collect(), ..scene }
}

/// As [`heatmap`], for one phase.
pub(super) fn phase_heatmap(instruction: &WarpInstruction, phase: &Phase) -> Scene {
    let notes = collisions(phase).into_iter().collect();
    Scene { notes, ..lanes_by_banks(instruction, phase.lanes.clone().collect()) }
}

/// A row for each of `lanes`.
pub(super) fn lanes_by_banks(instruction: &WarpInstruction, lanes: Vec<usize>) -> Scene {
    let (phases, addresses) = (instruction.phases(), instruction.addresses);
    let phase_length = phases.first().map_or(1, |phase| phase.lanes.len());
    let address = |lane: usize| addresses[lane].map_or("-".to_owned(), |at| at.to_string());
    let width = lanes.iter().map(|&lane| address(lane).len()).max().unwrap_or(0).max(4);
    let labels: Vec<_> = lanes.iter().map(|&it| format!("{it} {:>width$}", address(it))).collect();
    let rows = Axis::new(&format!("lane {:>width$}", "byte"), lanes.len() as i64)
        .with_labels(move |row| labels[row as usize].clone());
    let keys = [
        (Cell::new("X", Paint::Conflict), "collides with another word in the bank"),
        (Cell::new("o", Paint::Good), "has the bank to itself"),
        (Cell::new("=", Paint::Good), "shares one word, at no cost"),
    ];
    let [collides, alone, shares] = keys.clone().map(|(cell, _)| cell);
    let grid = Grid::new("", rows, Axis::new("bank", BANKS as i64), move |row, bank| {
        let lane = lanes[row as usize];
        let words = &phases[lane / phase_length].banks[bank as usize];
        match words.iter().find(|word| word.lanes.contains(&lane)) {
            None => Cell::new(".", Paint::Empty),
            Some(_) if words.len() > 1 => collides.clone(),
            Some(word) if word.lanes.len() > 1 => shares.clone(),
            Some(_) => alone.clone(),
        }
    });
    Scene { legend: keys_in_use(&grid, keys), ..Scene::of([grid]) }
}

fn keys_in_use<const N: usize>(grid: &Grid, keys: [(Cell, &str); N]) -> Vec<(Cell, String)> {
    let used = keys.into_iter().filter(|(key, _)| grid.shown_cells().any(|cell| cell == *key));
    used.map(|(key, meaning)| (key, meaning.to_owned())).collect()
}

/// Each set of lanes that collide in a phase, with the banks in which they do.
pub(super) fn colliding_lanes(phase: &Phase) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut banks_of: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for (bank, words) in phase.banks.iter().enumerate().filter(|(_, words)| words.len() > 1) {
        let mut lanes: Vec<_> = words.iter().flat_map(|word| word.lanes.clone()).collect();
        lanes.sort_unstable();
        banks_of.entry(lanes).or_default().push(bank);
    }
    banks_of
}

/// Who collides where in a phase, if anyone does.
pub(super) fn collisions(phase: &Phase) -> Option<String> {
    let group = |(number, (lanes, banks)): (usize, (&Vec<usize>, &Vec<usize>))| {
        let verb = if number == 0 { "lanes " } else { "" };
        let collide = if number == 0 { " collide" } else { "" };
        let plural = if banks.len() > 1 { "s" } else { "" };
        format!("{verb}{}{collide} in bank{plural} {}", as_ranges(lanes), as_ranges(banks))
    };
    let groups: Vec<_> = colliding_lanes(phase).iter().enumerate().map(group).collect();
    (!groups.is_empty()).then(|| format!("{}-way: {}", phase.ways(), groups.join("; ")))
}

/// Rising numbers, such as `0-3,8,9`.
pub(super) fn as_ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, _, .., last] => vec![format!("{first}-{last}")],
        _ => run.iter().map(usize::to_string).collect(),
    };
    numbers.chunk_by(|left, right| left + 1 == *right).flat_map(range).collect::<Vec<_>>().join(",")
}

/// One row for each 128-byte line that a global-memory instruction touches, a word to a cell.
pub(crate) fn sector_map(instruction: &WarpInstruction) -> Scene {
    lines_by_words(wanted_bytes(instruction))
}

/// The number of each line that is touched, with one bit for each byte that some lane wants.
pub(super) fn wanted_bytes(instruction: &WarpInstruction) -> Vec<(i64, u128)> {
    let mut wanted: BTreeMap<i64, u128> = BTreeMap::new();
    for (_, start) in instruction.active() {
        for byte in start..start + instruction.instruction.width_bytes {
            *wanted.entry(byte.div_euclid(LINE_BYTES)).or_default() |=
                1 << byte.rem_euclid(LINE_BYTES);
        }
    }
    wanted.into_iter().collect()
}

pub(super) fn lines_by_words(lines: Vec<(i64, u128)>) -> Scene {
    let (lines, wanted): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
    let rows = Axis::new("line at", lines.len() as i64)
        .with_labels(move |row| (lines[row as usize] * LINE_BYTES).to_string());
    let columns = Axis::new("byte", LINE_BYTES / WORD_BYTES)
        .with_boundaries(SECTOR_BYTES / WORD_BYTES)
        .with_labels(|word| (word * WORD_BYTES).to_string());
    let keys = [
        (Cell::new("o", Paint::Good), "4 bytes used"),
        (Cell::new("+", Paint::Category(2)), "partly used"),
        (Cell::new("X", Paint::Conflict), "moved with its sector, but not used"),
        (Cell::new(".", Paint::Empty), "not moved"),
    ];
    let [used, partly_used, wasted, untouched] = keys.clone().map(|(cell, _)| cell);
    let grid = Grid::new("", rows, columns, move |row, word| {
        let wanted_around = |bytes: i64| {
            let first = word * WORD_BYTES / bytes * bytes;
            i64::from((wanted[row as usize] >> first & ((1 << bytes) - 1)).count_ones())
        };
        match (wanted_around(WORD_BYTES), wanted_around(SECTOR_BYTES)) {
            (WORD_BYTES, _) => used.clone(),
            (0, 0) => untouched.clone(),
            (0, _) => wasted.clone(),
            _ => partly_used.clone(),
        }
    });
    Scene { legend: keys_in_use(&grid, keys), ..Scene::of([grid]) }
}
