//! The solver's report, for people.

use std::io::{self, Write};

use super::{Form, Offer, SolveReport};
use crate::algebra::Cast;
use crate::analysis::faults::{Fault, FaultKind};
use crate::analysis::solver::Kind;
use crate::analysis::{engines, verdict};
use crate::hardware::SwizzleMode;
use crate::hardware::banks::Cost;
use crate::library::Warning;
use crate::query::report::{Report, write_picture, write_verdict, write_wrapped};
use crate::render::text::Screen;

impl Report for SolveReport {
    fn is_ok(&self) -> bool {
        self.ok
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        // What to allocate is part of the answer itself.
        let spills = self.solutions[0].solution.spills;
        let others = self.faults.iter().filter(|it| !spills || it.kind != FaultKind::PastCosize);
        write_verdict(
            out,
            screen,
            &others.cloned().collect::<Vec<Fault>>(),
            &self.answer(),
            self.ok,
        )?;
        self.remarks().iter().try_for_each(|remark| write_wrapped(out, screen, 0, remark))?;
        writeln!(out)?;
        self.write_accesses(out)?;
        write_picture(out, screen, self.picture.as_ref())?;
        self.write_source(out)?;
        self.write_ranking(out)
    }
}

impl SolveReport {
    fn answer(&self) -> String {
        let Offer { layout, cost, bytes, solution, .. } = &self.solutions[0];
        let mut answer = match cost.conflicts {
            0 if self.was_ok && self.is_unchanged => format!("already conflict-free: {layout}"),
            0 if self.was_ok => format!("already conflict-free, and so is {layout}"),
            0 => format!("conflict-free with {layout}"),
            left => format!("{} left at best, with {layout}", verdict::count(left, "conflict")),
        };
        if solution.spills {
            answer += &format!(", if you allocate {bytes} bytes");
        }
        answer + &verdict::assumption(&solution.accessed.tile, self.assumed_alignment)
    }

    fn remarks(&self) -> Vec<String> {
        let Offer { solution, whole_buffer, displaced, .. } = &self.solutions[0];
        let (tile, mut remarks) = (&solution.accessed.tile, Vec::new());
        remarks.extend(
            self.fault
                .iter()
                .map(|it| format!("the tile's gaps are closed, because as given it fails: {it}")),
        );
        remarks.extend(solution.reordering());
        if solution.spills {
            let domain = self.marks.spell(tile.domain());
            remarks.push(format!("the swizzle reaches past the cosize of {domain}"));
        }
        if *whole_buffer {
            let mut causes = Vec::new();
            if tile.start() != 0 {
                causes.push(format!(
                    "the tile's offset of {} is kept, and counts from the buffer's start",
                    tile.start()
                ));
            }
            if *displaced > 0 {
                let size = tile.map.size();
                causes.push(format!("{displaced} of {size} elements move to where the tile has none now, which may hold other data"));
            }
            remarks.push(format!("apply this to the whole buffer: {}", causes.join("; ")));
        } else if *displaced > 0 {
            let start = tile.start();
            remarks.push(format!(
                "this is for the tile alone, at its offset of {start}: {displaced} elements move to where it \
                 has none now, so move whatever else the buffer holds there"
            ));
        }
        remarks.extend(self.obstacles.iter().map(|obstacle| format!("in the way: {obstacle}")));
        remarks
    }

    fn write_accesses(&self, out: &mut dyn Write) -> io::Result<()> {
        let Offer { solution, views, .. } = &self.solutions[0];
        let brief = |cost: Cost| {
            format!("{}, {}", verdict::ways(cost), verdict::count(cost.wavefronts, "wavefront"))
        };
        for (at, access) in solution.accessed.accesses.iter().enumerate() {
            let (before, after) =
                (self.costs_before.as_ref().map(|it| it[at]), &solution.conflicts[at]);
            let change = match (access.lanes(), before) {
                (None, _) => engines::findings(access).join("\n   "),
                (_, None) => brief(after.cost),
                (_, Some(before)) if before == after.cost => {
                    format!("{}, as before", brief(before))
                }
                (_, Some(before)) => format!("{} -> {}", brief(before), brief(after.cost)),
            };
            writeln!(
                out,
                "{}. {} ({})\n   {change}",
                at + 1,
                access.title(),
                access.instruction()
            )?;
            let view = views[at].as_ref().map(|view| format!("its view becomes {view}"));
            let caveat =
                access.lanes().and_then(|it| verdict::caveat(it.instruction, after.fetches));
            view.iter().chain(&caveat).try_for_each(|line| writeln!(out, "   {line}"))?;
        }
        Ok(())
    }

    fn write_source(&self, out: &mut dyn Write) -> io::Result<()> {
        let best = &self.solutions[0].solution;
        let is_as_good = |it: &&Offer| it.cost == best.cost && it.ok == best.is_ok();
        if let Some(attribute) =
            self.solutions.iter().filter(is_as_good).find_map(|it| it.triton.as_ref())
        {
            writeln!(out, "\nin Triton: {attribute}")?;
        }
        let mut in_c = self
            .solutions
            .iter()
            .filter(is_as_good)
            .filter_map(|it| Some((it.kind, it.c.as_ref()?)));
        if let Some((_, c)) = in_c.next() {
            writeln!(out, "\nin C: {c}")?;
            in_c.filter(|(kind, it)| *kind == Kind::Padding && it.element == it.replaces)
                .try_for_each(|(_, it)| writeln!(out, "  or: {it}"))?;
            if c.declaration.is_some() {
                return Ok(());
            }
        }
        for Form { unit, alignment, layout, cpp, python } in &self.source {
            let aligned = alignment
                .map_or(String::new(), |bytes| format!(", in a buffer aligned to {bytes} B"));
            let lead = if best.swizzles.is_empty() {
                String::new()
            } else {
                format!("swizzling {unit}{aligned}: ")
            };
            writeln!(out, "\n{lead}{layout}\n  C++     {cpp}\n  Python  {python}")?;
        }
        if best.kind != Kind::Chain {
            return Ok(());
        }
        let in_bytes =
            best.swizzles.iter().flat_map(|it| it.recast(best.accessed.tile.element.bits(), 8));
        let chain: Vec<String> = in_bytes.map(|swizzle| swizzle.to_string()).collect();
        writeln!(
            out,
            "\nOn byte offsets the chain is {}.\nCuTe's copy moves vectors through one swizzle in \
             the layout and one on the pointer, and single elements through more. A tensor of the \
             Python DSL takes one swizzle, so there the layout is called for each offset from `ptr`.",
            chain.join(" o ")
        )
    }

    fn write_ranking(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\n{}", Offer::HEADING)?;
        self.solutions.iter().try_for_each(|offer| writeln!(out, "{}", offer.row()))?;
        self.repacked.iter().try_for_each(|Offer { layout, bytes, .. }| {
            writeln!(
                out,
                "\nIf the tile's gaps hold nothing else, {layout} does as well in {bytes} bytes."
            )
        })
    }
}

impl Offer {
    pub const HEADING: &str = "conflicts   bytes  TMA    boxes  layout";

    /// Its line under [`Self::HEADING`].
    pub fn row(&self) -> String {
        let tma = match self.solution.boxes.as_ref().map(|boxes| boxes.map.mode) {
            None => "no".to_owned(),
            Some(SwizzleMode::NONE) => "plain".to_owned(),
            Some(mode) => format!("{} B", mode.line_bytes),
        };
        let marks = [
            (self.page_bytes.is_some(), "  (reordered)"),
            (self.solution.spills, "  (allocate these bytes, not the cosize)"),
            (self.whole_buffer, "  (whole buffer)"),
            (!self.whole_buffer && self.displaced > 0, "  (move what follows it)"),
        ];
        let marks: String =
            marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
        let boxes = self.tma_instructions.map_or("-".to_owned(), |count| count.to_string());
        format!(
            "{:>9} {:>7}  {tma:<5}  {boxes:>5}  {}{marks}",
            self.cost.conflicts, self.bytes, self.layout
        )
    }
}
