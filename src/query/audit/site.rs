//! A site: all the instructions of one kind that one place in the source issues to one array.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::measure::Timed;
use super::names::{self, Lines};
use super::reasons::{self, Open};
use crate::analysis::faults::{Fault, FaultKind, Frame};
use crate::analysis::{Issued, verdict};
use crate::hardware::banks::Cost;
use crate::hardware::{Memory, WarpInstruction};
use crate::ptx::{Access, ArrayUse, Kind, Tally};
use crate::render::{self, Scene, excerpt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Conflicts,
    #[default]
    Unknown,
    ConflictFree,
}

#[derive(Default, Serialize)]
pub(crate) struct Site {
    /// From 1, through the whole report.
    pub number: usize,
    pub(super) instruction: String,
    pub(super) width: Option<i64>,
    pub(super) array: Option<String>,
    pub verdict: Verdict,
    pub(super) worst_ways: Option<i64>,
    pub(super) conflicts: Option<i64>,
    pub(super) wavefronts: Option<i64>,
    /// For conflicts: whether the launch is sure to meet them.
    pub(super) certain: Option<bool>,
    pub(super) rests_on_merge: bool,
    pub(super) has_unknown_addresses: bool,
    pub(super) why: Option<String>,
    pub(super) help: Option<String>,
    pub(super) frames: Vec<Frame>,
    /// The user's own frame, or with none the line of the PTX.
    pub(super) place: Frame,
    /// The user's own frames that it may be at, if the PTX does not tell which.
    pub(super) candidates: Vec<Frame>,
    pub(super) source: Option<String>,
    pub(super) ptx_line: Option<usize>,
    pub(super) worse: Option<bool>,
    pub(super) gpu: Option<Timed>,
    #[serde(skip)]
    pub(super) kind: Option<Kind>,
    #[serde(skip)]
    pub(super) tally: Tally,
    #[serde(skip)]
    pub(super) has_line: bool,
    /// From source, its costliest instruction.
    #[serde(skip)]
    pub(super) costliest: Option<Box<Issued>>,
}

/// Costliest first. `file` is that of the PTX.
pub(super) fn of_accesses(
    accesses: Vec<Access>,
    arrays: &[ArrayUse],
    file: &str,
    lines: &mut Lines,
) -> Vec<Site> {
    let (mut grouped, mut numbers) = (Vec::<Access>::new(), HashMap::default());
    for access in accesses {
        let Access { frames, ptx_line, mnemonic, kind, array, tally, .. } = &access;
        let alone = frames.iter().all(|frame| frame.1 == 0).then_some(*ptx_line);
        let what = kind.ok_or_else(|| mnemonic.clone());
        let key =
            (frames.clone(), own_frames(&access), alone, what, *array, tally.unknown.is_some());
        match *numbers.entry(key).or_insert(grouped.len()) {
            new if new == grouped.len() => grouped.push(access),
            known => grouped[known].tally.add(access.tally, 1),
        }
    }
    let mut sites: Vec<_> =
        grouped.into_iter().map(|it| Site::new(it, arrays, file, lines)).collect();
    sites.sort_by_key(Site::rank);
    sites
}

fn as_frame((file, line): &(Rc<str>, usize)) -> Frame {
    Frame { file: file.to_string(), line: *line }
}

/// The user's own frame in each chain that an access may be in.
fn own_frames(access: &Access) -> BTreeSet<(Rc<str>, usize)> {
    let own = |further: &[(Rc<str>, usize)]| {
        let frames: Vec<_> = access.frames.iter().chain(further).map(as_frame).collect();
        names::own_frame(&frames).map(|it| (it.file.as_str().into(), it.line))
    };
    if access.further_frames.is_empty() {
        return own(&[]).into_iter().collect();
    }
    access.further_frames.iter().filter_map(|further| own(further)).collect()
}

impl Site {
    fn new(access: Access, arrays: &[ArrayUse], file: &str, lines: &mut Lines) -> Site {
        let mut candidates: Vec<_> = own_frames(&access).iter().map(as_frame).collect();
        let Access { frames, ptx_line, mnemonic, kind, array, tally, .. } = access;
        let frames: Vec<_> = frames.iter().map(as_frame).collect();
        let own = if candidates.len() == 1 {
            candidates.pop()
        } else {
            names::own_frame(&frames).cloned()
        };
        let verdict = match (tally.cost.conflicts, &tally.unknown) {
            (1.., _) => Verdict::Conflicts,
            (_, Some(_)) => Verdict::Unknown,
            (_, None) => Verdict::ConflictFree,
        };
        let (unknown, doubt) = (tally.unknown.as_ref(), tally.doubt.as_ref());
        let cause = unknown.map(|it| (it, Open::Addresses)).or(doubt.map(|it| (it, Open::Count)));
        let cost = tally.is_exact().then_some(tally.cost);
        Site {
            number: 0,
            instruction: match kind {
                Some(Kind::Lanes(instruction)) => instruction.name().to_owned(),
                Some(Kind::Atomic { .. }) => "atom".to_owned(),
                None => mnemonic,
            },
            width: kind.map(|kind| kind.instruction().width_bytes),
            array: array.map(|number| names::of_array(&arrays[number].array.symbol)),
            verdict,
            worst_ways: (verdict != Verdict::Unknown).then_some(tally.cost.worst_ways),
            conflicts: cost.map(|cost| cost.conflicts),
            wavefronts: cost.map(|cost| cost.wavefronts),
            certain: (verdict == Verdict::Conflicts).then_some(tally.surely_conflicts),
            rests_on_merge: verdict == Verdict::ConflictFree && tally.rests_on_merge,
            has_unknown_addresses: unknown.is_some(),
            why: cause.map(|(cause, open)| reasons::why(cause, open)),
            help: cause.and_then(|(cause, _)| reasons::help(cause)),
            source: own
                .as_ref()
                .filter(|_| candidates.is_empty())
                .and_then(|frame| lines.text(frame)),
            has_line: own.is_some(),
            place: own.unwrap_or_else(|| Frame { file: file.to_owned(), line: ptx_line }),
            frames,
            candidates,
            ptx_line: Some(ptx_line),
            costliest: None,
            worse: None,
            gpu: None,
            kind,
            tally,
        }
    }

    /// One in source of which nothing is known yet. It has a frame.
    pub(super) fn at_line(frames: Vec<Frame>) -> Site {
        Site { place: frames[0].clone(), frames, has_line: true, ..Site::default() }
    }

    /// The least is the worst.
    pub(super) fn rank(&self) -> (u8, i64) {
        (self.verdict as u8, -self.tally.cost.conflicts)
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        self.tally.is_surely_misaligned.then(|| Fault {
            kind: FaultKind::Misaligned,
            message: format!(
                "{}: {} is misaligned, which stops the kernel",
                self.at(),
                self.what()
            ),
            help: "keep each address a multiple of the width, or use a narrower access".to_owned(),
            frames: self.frames.clone(),
        })
    }

    /// `file:line`, or `file:3 or 8 or other:5`.
    pub fn at(&self) -> String {
        let places = if self.candidates.is_empty() {
            std::slice::from_ref(&self.place)
        } else {
            &self.candidates
        };
        let in_file = |places: &[Frame]| {
            let lines: Vec<_> = places.iter().map(|it| it.line.to_string()).collect();
            format!("{}:{}", names::shown(&places[0].file), lines.join(" or "))
        };
        places.chunk_by(|a, b| a.file == b.file).map(in_file).collect::<Vec<_>>().join(" or ")
    }

    /// Such as ``ld of 4 B in `tile` ``.
    pub fn what(&self) -> String {
        let instruction = match self.kind {
            Some(Kind::Lanes(instruction)) => instruction.to_string(),
            Some(Kind::Atomic { width_bytes, .. }) => format!("atom of {width_bytes} B"),
            None => self.instruction.clone(),
        };
        self.array
            .iter()
            .fold(instruction, |what, array| format!("{what} in `{}`", names::short(array)))
    }

    /// The verdict in a word or two.
    pub fn ways(&self) -> String {
        match (self.verdict, self.certain) {
            (Verdict::Unknown, _) => "cannot tell".to_owned(),
            (_, Some(false)) => format!("possible {}", verdict::ways(self.tally.cost)),
            _ => verdict::ways(self.tally.cost),
        }
    }

    /// The verdict with its counts, where they are known.
    pub fn judged(&self) -> String {
        if self.conflicts.is_some() { verdict::banks(self.tally.cost) } else { self.ways() }
    }

    /// The cause, and what to do.
    pub fn reason(&self) -> Option<String> {
        let why = self.why.clone()?;
        Some(self.help.iter().fold(why, |why, help| format!("{why}; {help}")))
    }

    /// Of its costliest instruction, if the addresses of any are known.
    pub fn picture(&self) -> Option<Scene> {
        self.drawn(|lanes, cost, place| {
            let mut scene = render::raw_instruction(lanes, Memory::Shared, None).ok()?;
            scene.grids[0].title = verdict::ways(cost);
            Some(Scene { title: place, ..scene })
        })
    }

    /// The worst phase of that.
    pub(super) fn excerpt(&self) -> Option<Scene> {
        self.drawn(|lanes, cost, place| {
            let peers = std::iter::once((lanes, 1));
            let scene = excerpt::of_phase(lanes, None, peers, Some("print --audit")).ok()?;
            // The phases of an atomic operation may cost more than their banks show.
            let title = if cost == lanes.cost() {
                format!("{place}, {}", scene.title)
            } else {
                format!("{place}: {}", verdict::ways(cost))
            };
            Some(Scene { title, ..scene })
        })
    }

    fn drawn(
        &self,
        draw: impl Fn(&WarpInstruction, Cost, String) -> Option<Scene>,
    ) -> Option<Scene> {
        let place = |warp: i64| format!("{}: {}, warp {warp}", self.at(), self.what());
        if let Some(issued) = &self.costliest {
            return draw(&issued.lanes, issued.lanes.cost(), place(issued.warp));
        }
        let (kind, (cost, pattern, warp)) = self.kind.zip(self.tally.worst.as_ref())?;
        let mut scene = draw(&pattern.issued(kind, |at| at), *cost, place((*warp).into()))?;
        if matches!(kind, Kind::Atomic { counts: false, .. }) {
            scene.legend.retain(|(cell, _)| cell.paint != render::Paint::Good);
            scene
                .notes
                .push("in an atomic operation, lanes that share a word take turns too".to_owned());
        }
        if pattern.step_bytes.is_some() {
            scene.notes.push(
                "all lanes may be moved by one distance, which only rotates the banks".to_owned(),
            );
        }
        Some(scene)
    }
}
