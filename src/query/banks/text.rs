//! A report on banks, for people.

use std::io::{self, Write};

use super::{BankReport, Picture, Subject};
use crate::analysis::conflicts::Group;
use crate::analysis::{Access, Conflicts, engines, verdict};
use crate::library::Warning;
use crate::query::report::{Report, write_access, write_picture, write_verdict};
use crate::render::Scene;
use crate::render::text::Screen;

/// How many kinds of instruction are listed for one access.
const LISTED_KINDS: usize = 3;
const SCOPE: &str = "By the H100's rule. `verify --gpu` checks your card";
const NEXT: &str = "; `solve` looks for a fix";

impl Report for BankReport {
    fn is_ok(&self) -> bool {
        self.ok
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        write_verdict(out, screen, &self.faults, &self.counted, self.ok)?;
        let is_raw = self.accesses.iter().any(|it| matches!(it.subject, Subject::Raw(_)));
        if !is_raw {
            writeln!(out)?;
        }
        for (number, counted) in (1..).zip(&self.accesses) {
            match &counted.subject {
                Subject::Raw(_) => counted.notes.iter().try_for_each(|it| writeln!(out, "{it}"))?,
                Subject::Access(judged) => {
                    write_access(out, screen, number, &judged.0, &findings(&judged.0, &judged.1))?
                }
            }
        }
        self.survey.iter().try_for_each(|hardware| writeln!(out, "{hardware}"))?;
        let Some(picture) = &self.picture else { return Ok(()) };
        write_picture(out, screen, Some(&picture.on(screen)))?;
        let has_fix = self.cost.conflicts > 0 && self.survey.is_none() && !is_raw;
        writeln!(out, "{SCOPE}{}.", if has_fix { NEXT } else { "" })
    }
}

impl Picture {
    fn on(&self, screen: Screen) -> Scene {
        match self {
            Picture::Phase(scene) => scene.clone(),
            Picture::Map(scene, size) => {
                let mut scene = scene.clone();
                // A bank's number takes three columns, and the margin and the rules one more.
                let fitting = 1 << (screen.width / 4).max(1).ilog2();
                for columns in scene.grids.iter_mut().map(|grid| &mut grid.columns) {
                    columns.show(&(0..columns.window.end.min(fitting)));
                }
                scene.title = "the bank of each cell".to_owned();
                if scene.cell_count() < *size {
                    scene.title += " in the first corner; `print --show bank` draws any part";
                }
                scene
            }
        }
    }
}

fn findings(access: &Access, conflicts: &Conflicts) -> Vec<String> {
    let (Some(lanes), groups) = (access.lanes(), &conflicts.groups) else {
        return engines::findings(access);
    };
    let mut lines = vec![verdict::banks(conflicts.cost)];
    lines.extend(kinds(groups));
    lines.extend(verdict::caveat(lanes.instruction, conflicts.fetches));
    lines
}

/// The instructions by their worst phase, if they differ in that.
fn kinds(groups: &[Group]) -> Option<String> {
    let ways = |group: &Group| verdict::ways(group.cost);
    let kinds: Vec<_> = groups.chunk_by(|left, right| ways(left) == ways(right)).collect();
    let count = |kind: &[Group]| kind.iter().map(|group| group.count).sum::<i64>();
    let describe = |kind: &&[Group]| {
        let (count, first) = (count(kind), &kind[0].first);
        format!("{count} x {}, as at --warp {} --nth {}", ways(&kind[0]), first.warp, first.step)
    };
    let mut listed: Vec<_> = kinds.iter().take(LISTED_KINDS).map(describe).collect();
    let others: i64 = kinds.iter().skip(LISTED_KINDS).map(|kind| count(kind)).sum();
    listed.extend((others > 0).then(|| format!("{others} more, none of them worse")));
    (kinds.len() > 1).then(|| format!("instructions: {}", listed.join("; ")))
}
