//! A report on banks, for people.

use std::io::{self, Write};

use super::{BankReport, Subject};
use crate::analysis::conflicts::Group;
use crate::analysis::{Access, Conflicts, engines, verdict};
use crate::library::Warning;
use crate::query::report::{Report, write_access, write_picture, write_verdict};
use crate::render::text::Screen;

/// How many kinds of instruction are listed for one access.
const LISTED_GROUPS: usize = 4;
const SCOPE: &str =
    "Counted by the bank rule measured on an H100; `cute-viz verify --gpu` checks your card.";
const NEXT: &str = "`cute-viz solve` with the same arguments looks for a layout without conflicts.";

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
        write_picture(out, screen, self.picture.as_ref())?;
        if self.picture.is_some() {
            writeln!(out, "\n{SCOPE}")?;
        }
        if self.cost.conflicts > 0 && self.survey.is_none() && !is_raw {
            writeln!(out, "{NEXT}")?;
        }
        Ok(())
    }
}

fn findings(access: &Access, conflicts: &Conflicts) -> Vec<String> {
    let (Some(lanes), groups) = (access.lanes(), &conflicts.groups) else {
        return engines::findings(access);
    };
    let mut lines = vec![verdict::banks(conflicts.cost)];
    if conflicts.cost.conflicts > 0 && groups.len() > 1 {
        let describe = |Group { first, count, cost }: &Group| {
            let (wavefronts, ways) =
                (verdict::count(cost.wavefronts, "wavefront"), verdict::ways(*cost));
            format!(
                "  {count} x {wavefronts}, {ways}, as at --warp {} --nth {}",
                first.warp, first.step
            )
        };
        lines.extend(groups.iter().take(LISTED_GROUPS).map(describe));
        let others: i64 = groups.iter().skip(LISTED_GROUPS).map(|group| group.count).sum();
        lines.extend((others > 0).then(|| format!("  {others} more, none of them worse")));
    }
    lines.extend(verdict::caveat(lanes.instruction, conflicts.fetches));
    lines
}
