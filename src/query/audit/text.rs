//! An audit for people.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::fix::{Fix, Relayout};
use super::measure::Measurement;
use super::swizzle::Swizzled;
use super::{AuditReport, Extents, Kernel, Site, Verdict, names, source};
use crate::analysis::faults::Fault;
use crate::analysis::verdict::count;
use crate::hardware::Operation;
use crate::hardware::banks::Cost;
use crate::query::Warning;
use crate::query::report::{Report, write_headline, write_picture, write_wrapped};
use crate::query::solve::forms::Form;
use crate::render::text::Screen;
use crate::source::printable;

/// How many places or kernels a line lists.
const MAX_LISTED: usize = 4;

const NO_LINES: &str = "Sites with no line information are named by their line in the PTX. To get \
    it, compile with -lineinfo, set CUTE_DSL_LINEINFO=1, or unset TRITON_DISABLE_LINE_INFO.";

/// As `--block` takes them.
pub(super) fn extents(extents: Extents) -> String {
    let rank = 1 + extents.iter().rposition(|&extent| extent > 1).unwrap_or(0);
    extents[..rank].iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

fn sites(number: usize) -> String {
    count(number as i64, "site")
}

/// The first few that differ.
fn listed(items: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            if distinct.len() == MAX_LISTED {
                return distinct.join(", ") + ", ...";
            }
            distinct.push(item);
        }
    }
    distinct.join(", ")
}

/// As in `a.cu:3, 8, b.h:5`. A file keeps its folder only if another has its name.
fn places(sites: &[&Site]) -> String {
    let mut lines_of: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for Site { place, .. } in sites {
        lines_of.entry(&place.file).or_default().insert(place.line);
    }
    let in_file = |(&file, lines): (&&str, &BTreeSet<usize>)| {
        let name = names::without_folder(file);
        let namesakes = lines_of.keys().filter(|it| names::without_folder(it) == name).count();
        let name = if namesakes > 1 { names::shown(file) } else { name.to_owned() };
        format!("{name}:{}", listed(lines.iter().map(usize::to_string)))
    };
    listed(lines_of.iter().map(in_file))
}

/// A name or a path may hold anything.
pub(super) fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    writeln!(out, "{}", printable(line).replace('\n', " "))
}

impl AuditReport {
    pub(super) fn headline(&self) -> String {
        if !self.kernels.iter().any(Kernel::compiles) {
            return "not ok: it does not compile".to_owned();
        }
        let line = self.findings() + &self.assumptions();
        let line = match self.count_sites(|site| site.worse == Some(true)) {
            _ if self.is_refuted() => {
                format!("the card disagrees with the prediction, which is: {line}")
            }
            _ if !self.has_baseline => line,
            0 => format!("no worse than the baseline; {line}"),
            worse => format!("worse than the baseline at {}; {line}", sites(worse)),
        };
        // From PTX, a fault shows as a site of which nothing can be told.
        let faulty = self.kernels.iter().filter(|it| it.source.is_some() && !it.faults.is_empty());
        match faulty.collect::<Vec<_>>()[..] {
            [] => line,
            [only] if !self.is_sweep => {
                format!("not ok: {}; {line}", count(only.faults.len() as i64, "fault"))
            }
            ref faulty => {
                let all = count(self.kernels.len() as i64, "configuration");
                format!("not ok: faults in {} of {all}; {line}", faulty.len())
            }
        }
    }

    /// In the kernels that compile.
    fn count_sites(&self, is_it: impl Fn(&Site) -> bool) -> usize {
        self.sites().filter(|(kernel, site)| kernel.compiles() && is_it(site)).count()
    }

    /// How many sites have the worst verdict, and what a single kernel costs in all.
    fn findings(&self) -> String {
        let [conflicting, unknown] = [Verdict::Conflicts, Verdict::Unknown]
            .map(|verdict| self.count_sites(|site| site.verdict == verdict));
        let mut all = sites(self.count_sites(|_| true));
        if self.kernels.len() > 1 && !self.is_sweep {
            all += &format!(" in {} kernels", self.kernels.len());
        }
        let line = if conflicting > 0 {
            let is_certain = self.count_sites(|site| site.certain == Some(true)) > 0;
            let possible = if is_certain { "" } else { "possible " };
            format!("{possible}conflicts at {conflicting} of {all}")
        } else if unknown > 0 {
            format!("cannot tell at {unknown} of {all}")
        } else if self.sites().next().is_none() {
            "conflict-free: no lane accesses shared memory".to_owned()
        } else {
            format!("conflict-free at {all}")
        };
        let is_counted =
            self.kernels.len() == 1 && self.count_sites(|it| it.conflicts.is_none()) == 0;
        match is_counted.then(|| self.sites().map(|(_, site)| site.tally.cost).sum::<Cost>()) {
            Some(total) if total.conflicts > 0 => {
                let (wavefronts, ideal) = (total.wavefronts, total.ideal_wavefronts());
                format!("{line}: {wavefronts} wavefronts where {ideal} would do")
            }
            Some(total) if total.wavefronts > 0 => {
                format!("{line}: {}", count(total.wavefronts, "wavefront"))
            }
            _ if conflicting > 0 && unknown > 0 => format!("{line}; cannot tell at {unknown} more"),
            _ => line,
        }
    }

    /// What the findings rest on, as the end of their sentence.
    fn assumptions(&self) -> String {
        let mut conditions = Vec::new();
        let is_clean = self.count_sites(|site| site.verdict != Verdict::ConflictFree) == 0;
        if is_clean && self.count_sites(|site| site.rests_on_merge) > 0 {
            conditions.push("ptxas merges accesses as predicted".to_owned());
        }
        let constants = self.kernels.iter().flat_map(|kernel| &kernel.assumed_constants);
        let constants = listed(constants.map(|name| format!("`{}`", names::short(name))));
        if !constants.is_empty() {
            conditions.push(format!("the host does not overwrite {constants}"));
        }
        let mut text = String::new();
        if !conditions.is_empty() {
            text += &format!(", if {}", conditions.join(" and "));
        }
        let alignments = self.kernels.iter().filter_map(|it| it.source.as_ref()?.assumed_alignment);
        text.extend(alignments.max().map(|bytes| format!("; assumes {bytes}-byte alignment")));
        text
    }

    /// With a baseline, only what became worse is shown.
    fn shows(&self, site: &Site) -> bool {
        site.worse.unwrap_or(site.verdict != Verdict::ConflictFree)
            || site.gpu.is_some_and(|it| it.disagreements > 0)
    }

    fn write_kernel(&self, out: &mut dyn Write, screen: Screen, kernel: &Kernel) -> io::Result<()> {
        let block =
            kernel.block.map(|block| format!(", block {}", extents(block))).unwrap_or_default();
        let grid = kernel
            .grid
            .map_or(", counts for one block".to_owned(), |it| format!(", grid {}", extents(it)));
        let file = if self.files == 1 {
            String::new()
        } else {
            format!(" in {}", names::shown(&kernel.file))
        };
        let launch = if block.is_empty() { block } else { block + &grid };
        writeln!(out)?;
        write_line(
            out,
            &format!("{}{file} ({}{launch})", names::short(&kernel.name), kernel.target),
        )?;
        for fault in &kernel.faults {
            write_headline(
                out,
                screen,
                &printable(&format!("not ok: {}", kernel.placed(fault))),
                false,
            )?;
            write_wrapped(out, screen, 4, &fault.help)?;
        }
        if !kernel.compiles() {
            return Ok(());
        }
        let shown: Vec<_> = kernel.sites.iter().filter(|site| self.shows(site)).collect();
        for (at, site) in shown.iter().enumerate() {
            write_line(
                out,
                &format!(
                    "{}: {}: {} [site {}]",
                    site.at(),
                    site.what(),
                    site.judged(),
                    site.number
                ),
            )?;
            site.source.iter().try_for_each(|source| write_line(out, &format!("    {source}")))?;
            // A reason that the next site has too is given once.
            let reason = site.reason().filter(|it| {
                shown.get(at + 1).is_none_or(|next| next.reason().as_ref() != Some(it))
            });
            reason
                .iter()
                .chain(&site.refutation())
                .try_for_each(|line| write_wrapped(out, screen, 4, line))?;
        }
        let is_shown = |fix: &&Fix| {
            shown.iter().any(|site| fix.serves(site))
                || kernel.source.is_some() && !kernel.faults.is_empty()
        };
        kernel.fixes.iter().filter(is_shown).map(|fix| kernel.advice(fix)).try_for_each(
            |(sentence, code)| {
                write_wrapped(out, screen, 0, &sentence)?;
                code.iter().try_for_each(|line| write_line(out, &format!("    {line}")))
            },
        )
    }

    /// What holds for the sites together.
    fn remarks(&self) -> Vec<String> {
        let those = |is_it: &dyn Fn(&Site) -> bool| -> Vec<&Site> {
            self.sites().map(|it| it.1).filter(|it| is_it(it)).collect()
        };
        let (clean, merged) =
            (those(&|it| it.verdict == Verdict::ConflictFree), those(&|it| it.rests_on_merge));
        let operation = |site: &Site| site.kind.map(|kind| kind.instruction().operation);
        let copies = those(&|it| matches!(operation(it), Some(Operation::CpAsync { .. })));
        let uncounted =
            clean.iter().find(|site| site.why.is_some()).filter(|_| self.kernels.len() == 1);
        let remarks = [
            (!clean.is_empty()).then(|| format!("Conflict-free: {}, at {}", sites(clean.len()), places(&clean))),
            (!merged.is_empty()).then(|| {
                format!("That rests on ptxas merging or narrowing accesses as predicted, at {}", places(&merged))
            }),
            uncounted.and_then(|site| Some(format!("At {}, {}.", site.at(), site.reason()?))),
            (!copies.is_empty()).then(|| {
                "cp.async is judged as a store. The source of .ca can add wavefronts, and no counter confirms those of .cg.".to_owned()
            }),
            self.sites().any(|(_, site)| !site.has_line).then(|| NO_LINES.to_owned()),
            self.gpu.as_ref().map(Measurement::sentence),
        ];
        remarks.into_iter().flatten().collect()
    }
}

impl Report for AuditReport {
    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        write_headline(out, screen, &self.verdict, self.ok)?;
        if self.is_sweep {
            return source::text::write_sweep(out, self);
        }
        for kernel in &self.kernels {
            if !kernel.faults.is_empty() || kernel.sites.iter().any(|it| self.shows(it)) {
                self.write_kernel(out, screen, kernel)?;
            }
            if !kernel.compiles() {
                return Ok(());
            }
            source::text::write_map(out, kernel)?;
        }
        let remarks = self.remarks();
        if !remarks.is_empty() {
            writeln!(out)?;
        }
        remarks.iter().try_for_each(|remark| write_wrapped(out, screen, 0, remark))?;
        let worst =
            self.sites().find(|(_, site)| site.verdict == Verdict::Conflicts && self.shows(site));
        write_picture(out, screen, worst.and_then(|(_, site)| site.excerpt()).as_ref())
    }

    fn is_ok(&self) -> bool {
        self.ok
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Measurement {
    fn sentence(&self) -> String {
        let Measurement { card, patterns, measured, disagreements } = self;
        let untimed = match patterns - measured {
            0 => String::new(),
            untimed => format!(", and {untimed} could not be timed"),
        };
        format!(
            "On the {}, {} of {} took the predicted wavefronts{untimed}. This confirms what the \
             addresses cost, not that the kernel issues them: the kernel was not run.",
            card.name,
            measured - disagreements,
            count(*patterns as i64, "distinct address pattern")
        )
    }
}

impl Site {
    fn refutation(&self) -> Option<String> {
        let timed = self.gpu.filter(|timed| timed.disagreements > 0)?;
        Some(format!(
            "on the card, {} of its {} patterns took other wavefronts",
            timed.disagreements, timed.patterns
        ))
    }
}

impl Kernel {
    /// A fault's message, after its place. One from PTX has that already.
    pub(super) fn placed(&self, fault: &Fault) -> String {
        match fault.frames.first().filter(|_| self.source.is_some()) {
            Some(frame) => {
                format!("{}:{}: {}", names::shown(&frame.file), frame.line, fault.message)
            }
            None => fault.message.clone(),
        }
    }

    /// A sentence, and lines of code in the kernel's language.
    fn advice(&self, fix: &Fix) -> (String, Vec<String>) {
        let Some(Relayout { form, views, bytes, old_bytes, worst_ways, is_whole }) = &fix.layout
        else {
            return fix.advice();
        };
        let is_python = self.source.as_ref().is_some_and(|it| it.is_python);
        let code = |form: &Form| {
            if is_python { form.python.clone() } else { form.cpp.clone() }
        };
        let left = if *worst_ways > 1 {
            format!("at worst {worst_ways}-way conflicts")
        } else {
            "no conflicts".to_owned()
        };
        let alike = fix.views.iter().filter(|name| views.iter().all(|it| it.name != **name));
        let names: Vec<_> =
            [&fix.array].into_iter().chain(alike).map(|it| format!("`{it}`")).collect();
        let parts = [
            Some(format!("fix for {}, which leaves {left}", names.join(" and "))),
            (!is_whole).then(|| " at the sites that are known".to_owned()),
            Some(": use this layout".to_owned()),
            (bytes > old_bytes).then(|| format!(", and {bytes} bytes in place of {old_bytes}")),
            form.alignment.map(|bytes| format!(", aligned to {bytes} bytes")),
        ];
        let views = views.iter().map(|view| format!("for `{}`: {}", view.name, code(&view.form)));
        (parts.into_iter().flatten().collect(), [code(form)].into_iter().chain(views).collect())
    }

    /// All that the report says of a site below its verdict, for the explorer.
    pub fn details(&self, site: &Site) -> Vec<String> {
        let merge = site
            .rests_on_merge
            .then(|| "that rests on ptxas merging accesses as predicted".to_owned());
        let fixes =
            self.fixes.iter().filter(|fix| site.verdict == Verdict::Conflicts && fix.serves(site));
        let is_its = |fault: &&Fault| {
            fault.frames.is_empty() || !self.compiles() || fault.frames.contains(&site.place)
        };
        let faults =
            self.faults.iter().filter(is_its).map(|it| format!("not ok: {}", self.placed(it)));
        let own = [site.source.clone(), site.reason(), merge, site.refutation()];
        own.into_iter()
            .flatten()
            .chain(faults)
            .chain(
                fixes
                    .map(|fix| self.advice(fix))
                    .flat_map(|(sentence, code)| [sentence].into_iter().chain(code)),
            )
            .collect()
    }
}

impl Fix {
    /// A sentence, and lines of code.
    fn advice(&self) -> (String, Vec<String>) {
        let part =
            self.end.map(|end| format!("bytes {}..{end} of ", self.start)).unwrap_or_default();
        let array = format!("{part}`{}`", names::short(&self.array));
        let Some(swizzle) = &self.swizzle else {
            return (
                format!("no fix for {array}: {}", self.why.as_deref().unwrap_or_default()),
                Vec::new(),
            );
        };
        let Swizzled {
            index, cute, element_bytes, vector_bytes, bytes, worst_ways, conflicts, ..
        } = swizzle;
        let left = match *conflicts {
            Some(0) => "no conflicts".to_owned(),
            Some(conflicts) => {
                format!("{}, at worst {worst_ways}-way", count(conflicts, "conflict"))
            }
            None => format!("at worst {worst_ways}-way conflicts"),
        };
        let whole = (vector_bytes > element_bytes)
            .then(|| format!(", and keep each access of {vector_bytes} bytes one vector"));
        let grown = bytes.map(|bytes| format!(", and give it {bytes} bytes"));
        let sentence = format!(
            "fix for {array}, which leaves {left}: wherever it is accessed, swizzle the flat index i of its {element_bytes}-byte elements{}{}",
            whole.unwrap_or_default(),
            grown.unwrap_or_default()
        );
        // PTX does not show whether the kernel's layout is swizzled, which adds to the chain.
        let aligned =
            swizzle.alignment.map(|bytes| format!(", and `buffer` is aligned to {bytes} bytes"));
        let limit = match cute {
            Some(_) => {
                format!("if `layout` has no swizzle yet{}; else", aligned.unwrap_or_default())
            }
            None => "CuTe's copy cannot keep vectors through so many swizzles;".to_owned(),
        };
        let limit = (vector_bytes > element_bytes)
            .then(|| format!("// {limit} `audit -f` finds a whole layout"));
        (sentence, [Some(index.clone()), cute.clone(), limit].into_iter().flatten().collect())
    }
}
