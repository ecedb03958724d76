//! The few rows of an instruction's picture that stand under a verdict.

use super::instruction::{
    as_ranges, chosen_phase, colliding_lanes, lanes_by_banks, lines_by_words, wanted_bytes,
};
use super::scene::add_new;
use super::{Paint, Scene};
use crate::hardware::WarpInstruction;
use crate::hardware::banks::Phase;
use crate::source::Result;

/// A picture of up to this many rows is drawn whole.
const MAX_WHOLE_ROWS: usize = 8;
/// Any other shows this many, which leaves room to say so.
const SAMPLED_ROWS: usize = 6;

/// How one of `all` stands to the others, when `alike` of them, itself included, cost the same.
pub(crate) fn likeness(alike: i64, all: i64) -> String {
    match (alike - 1, all - 1) {
        (_, ..=0) => String::new(),
        (0, 1) => ", unlike the other".to_owned(),
        (_, 1) => ", like the other".to_owned(),
        (0, others) => format!(", unlike the other {others}"),
        (alike, others) if alike == others => format!(", like the other {others}"),
        (alike, others) => format!(", like {alike} of the other {others}"),
    }
}

/// The first rows of `ranked`, in their own order, and a note if that leaves some out.
fn sample<T: Ord>(mut ranked: Vec<T>, noun: &str, whole: &str) -> (Vec<T>, Option<String>) {
    let count = ranked.len();
    let note = (count > MAX_WHOLE_ROWS).then(|| {
        ranked.truncate(SAMPLED_ROWS);
        format!("{SAMPLED_ROWS} of its {count} {noun} are drawn; `{whole}` draws them all.")
    });
    ranked.sort_unstable();
    (ranked, note)
}

/// `items` without those that came before.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    add_new(&mut kept, items);
    kept
}

/// One phase: all of the one that is `asked` for, or a sample of the worst. The title compares it
/// with the phases of the `peers`, each of which is issued a number of times. `whole` is the
/// command that draws what a sample leaves out, if that is not `--phase`.
pub(crate) fn of_phase<'a>(
    instruction: &WarpInstruction,
    asked: Option<u32>,
    peers: impl Iterator<Item = (&'a WarpInstruction, i64)>,
    whole: Option<&str>,
) -> Result<Scene> {
    let (number, phase) = chosen_phase(instruction, asked)?;
    let (lanes, note) = if asked.is_some() || phase.ways() == 0 {
        (phase.lanes.clone().collect(), None)
    } else {
        let whole = whole.map_or(format!("--phase {number}"), str::to_owned);
        sample(worst_lanes_first(instruction, &phase), "lanes", &whole)
    };
    let mut scene = lanes_by_banks(instruction, lanes);
    if let Some((_, meaning)) = scene.legend.iter_mut().find(|it| it.0.paint == Paint::Conflict) {
        *meaning = worst_collision(&phase);
    }
    let (ways, mut alike, mut all) = (phase.ways() as i64, 0, 0);
    for (peer, times) in peers {
        for cost in peer.phase_costs().filter(|cost| cost.wavefronts > 0) {
            all += times;
            alike += times * i64::from(cost.wavefronts == ways);
        }
    }
    scene.title = match ways {
        0 => format!("phase {number}: no lane is active"),
        1 => format!("phase {number}: conflict-free{}", likeness(alike, all)),
        _ => format!("phase {number}: {ways}-way{}", likeness(alike, all)),
    };
    scene.notes.extend(note);
    Ok(scene)
}

/// The active lanes, led by one for each word of the fullest banks.
fn worst_lanes_first(instruction: &WarpInstruction, phase: &Phase) -> Vec<usize> {
    let mut crowded: Vec<_> = phase.banks.iter().filter(|words| words.len() > 1).collect();
    crowded.sort_by_key(|words| std::cmp::Reverse(words.len()));
    let colliding = crowded.into_iter().flatten().map(|word| word.lanes[0]);
    let active = instruction.active().map(|(lane, _)| lane);
    distinct(colliding.chain(active.filter(|lane| phase.lanes.contains(lane))))
}

/// Who meets in the fullest bank, and in how many more there is a collision.
fn worst_collision(phase: &Phase) -> String {
    let groups = colliding_lanes(phase);
    let worst = groups.iter().rev().max_by_key(|(_, banks)| phase.banks[banks[0]].len());
    let Some((lanes, banks)) = worst else { return String::new() };
    let more = match groups.values().map(Vec::len).sum::<usize>() - banks.len() {
        0 => String::new(),
        1 => "; 1 more bank has a conflict".to_owned(),
        more => format!("; {more} more banks have conflicts"),
    };
    let plural = if banks.len() > 1 { "s" } else { "" };
    format!(
        "lanes {} ask bank{plural} {} for different words{more}",
        as_ranges(lanes),
        as_ranges(banks)
    )
}

/// The lines that an instruction touches in global memory, or a sample that has each kind first.
pub(crate) fn of_lines(instruction: &WarpInstruction) -> Scene {
    let lines = wanted_bytes(instruction);
    let first_alike = lines.iter().flat_map(|(_, own)| lines.iter().find(|it| it.1 == *own));
    let ranked = distinct(first_alike.chain(&lines).copied());
    let (lines, note) = sample(ranked, "lines", "print --sectors");
    Scene { notes: note.into_iter().collect(), ..lines_by_words(lines) }
}
