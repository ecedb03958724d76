//! Which call of an inlined function a `.loc` belongs to.
//!
//! nvcc writes a call's chain once, as `.loc`s with no instruction between them, outermost first.
//! After that a `.loc` names only its function and the position that it is inlined at, which every
//! call of that function from that position has in common. So such a `.loc` may belong to any of
//! the calls written so far. It is put down to the latest only while the code has not left it.

use foldhash::HashMap;

use crate::ptx::module::{FileName, MAX_FRAMES, Module, Statement};

/// With more callers than these to choose from, a chain ends.
const MAX_CALLERS: usize = 32;
/// How many earlier calls are looked at.
const MAX_SEARCHED: usize = 512;

/// A file, a line and a column.
pub(super) type Position = [u64; 3];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Call<'a> {
    /// The label of its name.
    pub function: Option<&'a str>,
    pub at: Position,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Loc<'a> {
    pub own: Position,
    pub call: Option<Call<'a>>,
}

/// A place, and the number of a `.loc`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Seen {
    place: usize,
    time: usize,
}

/// The accesses of one `.loc` that are put down to one call.
struct Run {
    /// With the time of that call.
    seen: Seen,
    statements: Vec<usize>,
}

/// Of one function.
#[derive(Default)]
pub(super) struct Inlining<'a> {
    time: usize,
    current: Option<(Loc<'a>, usize)>,
    /// Whether an instruction has followed the current `.loc`.
    is_used: bool,
    places: HashMap<(Loc<'a>, Vec<usize>), usize>,
    first_times: HashMap<usize, usize>,
    at_position: HashMap<Position, Vec<Seen>>,
    callers: HashMap<Call<'a>, Vec<Seen>>,
    /// The places that the code is surely in, outermost first, and since when.
    path: Vec<Seen>,
    runs: HashMap<Loc<'a>, Vec<Run>>,
}

impl<'a> Inlining<'a> {
    /// The places that a new `.loc` may be inlined at.
    pub fn callers_of(&mut self, call: Call<'a>, module: &mut Module) -> Vec<usize> {
        if let Some((_, place)) = self.current.filter(|it| !self.is_used && it.0.own == call.at) {
            self.callers.entry(call).or_default().push(Seen { place, time: self.time });
            return vec![place];
        }
        let Some(all) = self.callers.get(&call).or(self.at_position.get(&call.at)) else {
            let [file, line, _] = call.at;
            return vec![module.add_place(FileName::Numbered(file), line as usize, Vec::new())];
        };
        let latest = all.last().map_or(0, |it| it.time);
        let not_left = self.path.iter().rfind(|it| it.time <= latest).map(|it| it.place);
        let since = not_left.and_then(|place| self.first_times.get(&place)).map_or(0, |&it| it);
        let recent = &all[all.partition_point(|it| it.time < since)..];
        if recent.len() > MAX_SEARCHED {
            return Vec::new();
        }
        let is_inside =
            |place: &usize| not_left.is_none_or(|it| outwards(module, *place).any(|up| up == it));
        choice(recent.iter().map(|it| it.place).filter(is_inside))
    }

    /// The place of a new `.loc`.
    pub fn enter(&mut self, loc: Loc<'a>, callers: Vec<usize>, module: &mut Module) -> usize {
        self.time += 1;
        let time = self.time;
        let place = *self.places.entry((loc, callers)).or_insert_with_key(|(_, callers)| {
            let [file, line, _] = loc.own;
            let place = module.add_place(FileName::Numbered(file), line as usize, callers.clone());
            self.first_times.insert(place, time);
            place
        });
        self.at_position.entry(loc.own).or_default().push(Seen { place, time });
        let mut path: Vec<_> = outwards(module, place).map(|place| Seen { place, time }).collect();
        path.reverse();
        let kept = self.path.iter().zip(&path).take_while(|(old, new)| old.place == new.place);
        self.path.truncate(kept.count());
        self.path.extend_from_slice(&path[self.path.len()..]);
        (self.current, self.is_used) = (Some((loc, place)), false);
        place
    }

    /// At a label. What was written before it may be only a part of a call, hoisted from a loop.
    pub fn leave(&mut self) {
        self.path.clear();
    }

    /// The place of the next statement.
    pub fn place_of(&mut self, statement: usize, is_access: bool) -> Option<usize> {
        self.is_used = true;
        let (loc, place) = self.current?;
        let call = loc.call.filter(|_| is_access).and_then(|it| self.callers.get(&it)?.last());
        if let Some(call) = call {
            let (seen, runs) = (Seen { place, time: call.time }, self.runs.entry(loc).or_default());
            match runs.last_mut().filter(|run| run.seen == seen) {
                Some(run) => run.statements.push(statement),
                None => runs.push(Run { seen, statements: vec![statement] }),
            }
        }
        Some(place)
    }

    /// Where a loop around several calls is unrolled, nothing marks the end of the last call and
    /// the start of the next round. So a run that is longer than an earlier one may hold that too.
    pub fn finish(self, statements: &mut [Statement], module: &mut Module) {
        for (Loc { own: [file, line, _], .. }, runs) in self.runs {
            for (last, run) in runs.iter().enumerate() {
                let recent = &runs[last.saturating_sub(MAX_SEARCHED)..=last];
                let is_shorter = |it: &Run| it.statements.len() < run.statements.len();
                let Some(first) = recent.iter().position(is_shorter) else { continue };
                let each =
                    || recent[first..].iter().map(|it| &module.places[it.seen.place].callers);
                let callers = if each().any(Vec::is_empty) {
                    Vec::new()
                } else {
                    choice(each().flatten().copied())
                };
                let place = module.add_place(FileName::Numbered(file), line as usize, callers);
                run.statements.iter().for_each(|&it| statements[it].place = Some(place));
            }
        }
    }
}

/// A place, and those that it is surely inlined in.
fn outwards(module: &Module, place: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(place), |&it| module.places[it].within).take(MAX_FRAMES)
}

/// Each once, or none if there are too many.
fn choice(places: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut distinct = Vec::new();
    for place in places {
        if let Err(at) = distinct.binary_search(&place) {
            distinct.insert(at, place);
        }
        if distinct.len() > MAX_CALLERS {
            return Vec::new();
        }
    }
    distinct
}
