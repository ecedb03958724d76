//! From a function's uses of shared memory to its sites, its faults and its fixes.

use std::sync::Arc;

use super::buffers::{self, Base, Buffer, Group, View};
use super::judge::{Judge, Judged};
use super::patterns;
use crate::analysis::faults::{self, Conditions, Fault, FaultKind, Frame};
use crate::analysis::{GivenAccess, Tile, Via};
use crate::library::Marks;
use crate::ptx::Kind;
use crate::query::audit::fix::{Fix, RelaidView, Relayout};
use crate::query::audit::{Kernel, Site, Verdict, names};
use crate::query::solve::forms;
use crate::query::{GivenTile, solve};
use crate::read::survey::{SharedUse, Survey};
use crate::source::{Diagnostic, ErrorKind, Result, Span};

fn frame(span: &Span) -> Frame {
    Frame { file: span.source.name.clone(), line: span.line() }
}

fn frames(used: &SharedUse) -> Vec<Frame> {
    used.written.frames.iter().map(frame).collect()
}

fn help_of(error: &Diagnostic) -> Option<String> {
    error.helps().next().map(str::to_owned)
}

/// The fault that an error stands for, unless it only says that something is not known.
fn fault_of(error: &Diagnostic, site: Vec<Frame>) -> Option<Fault> {
    let kind = match error.kind() {
        ErrorKind::Refused => FaultKind::Refused,
        ErrorKind::Misaligned => FaultKind::Misaligned,
        _ => return None,
    };
    let help =
        help_of(error).unwrap_or_else(|| "choose a configuration that CuTe allows".to_owned());
    let mut frames = Vec::from_iter(error.span().map(frame));
    frames.extend(site);
    frames.dedup();
    Some(Fault { frames, ..Fault::new(kind, error.message().to_owned(), help) })
}

fn unknown_site(frames: Vec<Frame>, what: &str, why: &Diagnostic) -> Site {
    Site {
        instruction: what.to_owned(),
        has_unknown_addresses: true,
        why: Some(why.message().to_owned()),
        help: help_of(why),
        ..Site::at_line(frames)
    }
}

fn site_of(used: &SharedUse, judged: &Result<Arc<Judged>>) -> Site {
    let span = &used.written.frames[0];
    let line = span.source.text.lines().nth(span.line() - 1);
    let site = match judged {
        Err(why) if let (Ok(_), Some(decider)) = (&used.made, &used.written.decider) => {
            let site = unknown_site(frames(used), &used.what, why);
            let branch = format!("its branch may not be taken, since {decider}");
            let help =
                Some(site.help.iter().fold(branch, |branch, own| format!("{own}. Or {branch}")));
            Site { help, ..site }
        }
        Err(why) => unknown_site(frames(used), &used.what, why),
        Ok(judged) => {
            let (Judged { access, cost, worst, may_be_merged, .. }, mut site) =
                (&**judged, Site::at_line(frames(used)));
            let has_conflicts = cost.conflicts > 0;
            site.tally.cost = *cost;
            Site {
                instruction: access.mnemonic().to_owned(),
                width: Some(access.width_bytes()),
                verdict: if has_conflicts { Verdict::Conflicts } else { Verdict::ConflictFree },
                worst_ways: Some(cost.worst_ways.max(1)),
                certain: has_conflicts.then_some(used.written.is_certain && !may_be_merged),
                why: may_be_merged.then(|| {
                    "a thread's elements are adjacent, so ptxas may merge these accesses".to_owned()
                }),
                help: may_be_merged.then(|| "an audit of the PTX tells".to_owned()),
                kind: access.lanes().map(|lanes| Kind::Lanes(lanes.instruction)),
                costliest: worst.clone().map(Box::new),
                ..site
            }
        }
    };
    Site {
        array: used.written.variable.clone(),
        source: line.map(|it| names::short(it.trim())),
        ..site
    }
}

/// A configuration that could not be entered.
pub(super) fn failed(mut kernel: Kernel, error: &Diagnostic) -> Kernel {
    let place = error.span().map_or(Frame { file: kernel.file.clone(), line: 1 }, frame);
    kernel.faults.extend(fault_of(error, Vec::new()));
    kernel.sites.push(unknown_site(vec![place], "any access", error));
    kernel
}

struct Findings<'a> {
    uses: Vec<&'a SharedUse>,
    judged: Vec<Result<Arc<Judged>>>,
    conditions: &'a Conditions,
    marks: Marks,
}

/// A configuration that is alone, and not one of a sweep, is given fixes.
pub(super) fn audited(
    mut kernel: Kernel,
    survey: &Survey,
    conditions: &Conditions,
    judge: &Judge,
    (marks, is_alone): (Marks, bool),
) -> Kernel {
    let uses: Vec<_> = survey.uses().collect();
    let verdict = |used: &SharedUse| {
        let (mover, tensor) = used.judgeable()?;
        judge.of(mover, used.side, buffers::near_start(tensor))
    };
    let spelled = |error: Diagnostic| error.map_text(|text| marks.spell(text));
    let judged = uses.iter().map(|used| verdict(used).map_err(spelled)).collect();
    let groups = buffers::grouped(&uses, uses.iter().all(|it| it.made.is_ok()));
    let findings = Findings { uses, judged, conditions, marks };
    let bytes = buffers::total_bytes(&groups, survey);
    let map: Vec<_> = groups.iter().map(|group| findings.buffer(group, survey)).collect();
    kernel.faults = findings.faults(&groups, survey, bytes);
    let is_settled = |it: &Fault| {
        matches!(it.kind, FaultKind::StaticAssert | FaultKind::Refused | FaultKind::SharedLimit)
    };
    if !kernel.faults.iter().any(is_settled) {
        kernel.faults.extend(buffers::static_excess(survey));
    }
    kernel.sites =
        findings.uses.iter().zip(&findings.judged).map(|(used, it)| site_of(used, it)).collect();
    for (group, buffer) in groups.iter().zip(&map).filter(|_| is_alone) {
        kernel.fixes.extend(findings.fix(group, &groups, buffer));
    }
    kernel.sites.sort_by_key(Site::rank);
    if kernel.sites.is_empty() {
        let why = Diagnostic::new("no partition of shared memory is found in this function")
            .help("name the function that has them with --in, or audit the kernel's PTX");
        kernel.sites.push(unknown_site(
            Vec::from_iter(survey.start.iter().map(frame)),
            "any access",
            &why,
        ));
    }
    if let Some(source) = &mut kernel.source {
        let assumed = findings.judged.iter().flatten().filter_map(|it| it.assumed_alignment);
        source.assumed_alignment = assumed.max();
        source.shared_bytes = (!map.is_empty()).then_some(bytes);
        source.buffers = map;
        source.is_python = survey.is_python;
    }
    kernel
}

impl Findings<'_> {
    /// Whether every use of shared memory is known.
    fn is_complete(&self) -> bool {
        self.uses.iter().all(|it| it.made.is_ok())
    }

    fn name(&self, used: usize) -> String {
        let written = &self.uses[used].written;
        written
            .variable
            .clone()
            .unwrap_or_else(|| format!("the tensor at {}", written.frames[0].place()))
    }

    fn buffer(&self, group: &Group, survey: &Survey) -> Buffer {
        let (whole, mut names) = (&group[0], Vec::new());
        for name in group.iter().flat_map(|it| &it.uses).map(|&used| self.name(used)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Buffer {
            name: names.remove(0),
            views: names,
            array: match whole.base {
                Base::Array(number) => survey.arrays.get(number).map(|it| it.name.clone()),
                Base::Unknown(_) => None,
            },
            start: whole.bytes.start,
            end: whole.bytes.end,
            element: whole.tile.element.to_string(),
            layout: self.marks.spell(whole.tile.layout().to_string()),
        }
    }

    /// Code that does not compile has no other faults, and a failed assertion explains a refusal.
    fn faults(&self, groups: &[Group], survey: &Survey, bytes: i64) -> Vec<Fault> {
        let mut found = self.conditions.faults.clone();
        let mut add = |fault: Fault, used: usize| {
            let fault = if fault.frames.is_empty() {
                Fault { frames: frames(self.uses[used]), ..fault }
            } else {
                fault
            };
            if !found
                .iter()
                .any(|it| it.message == fault.message && it.frames.first() == fault.frames.first())
            {
                found.push(fault);
            }
        };
        for (number, judged) in self.judged.iter().enumerate() {
            let who = format!("the partition of `{}`", self.name(number));
            let own = match judged {
                Ok(judged) => self.conditions.faults_of_site(&judged.access, &who),
                Err(error) => Vec::from_iter(fault_of(error, frames(self.uses[number]))),
            };
            own.into_iter().for_each(|fault| add(fault, number));
        }
        for group in groups {
            let (whole, name) = (&group[0], self.name(group[0].uses[0]));
            let outside = match whole.base {
                Base::Array(number) => survey
                    .arrays
                    .get(number)
                    .and_then(|it| outside(whole, &name, &it.name, it.bytes)),
                Base::Unknown(_) => None,
            };
            let spilt = Tile::of_tensor(buffers::in_buffer(&whole.tile.tensor, whole)).ok();
            let spilt = spilt.and_then(|it| faults::past_cosize(&it));
            outside.into_iter().chain(spilt).for_each(|fault| add(fault, whole.uses[0]));
            let wrong = group[1..].iter().filter(|it| !it.is_written && !whole.agrees_with(it));
            let writer = buffers::misread_writer(group, groups).filter(|_| self.is_complete());
            for (view, writer) in wrong.map(|it| (it, whole)).chain(writer.map(|it| (whole, it))) {
                let message = format!(
                    "`{}` reads the memory of `{}`, and looks for its elements in other places",
                    self.name(view.uses[0]),
                    self.name(writer.uses[0])
                );
                add(
                    Fault::new(
                        FaultKind::View,
                        message,
                        "give the view the tile's swizzle and strides",
                    ),
                    view.uses[0],
                );
            }
        }
        found.extend(self.conditions.exceeded_by("the kernel", bytes));
        for cause in [FaultKind::StaticAssert, FaultKind::Refused] {
            if found.iter().any(|it| it.kind == cause) {
                found.retain(|it| it.kind == cause);
            }
        }
        found
    }

    /// For a buffer with conflicts, or that the engines cannot use.
    fn fix(&self, group: &Group, groups: &[Group], buffer: &Buffer) -> Option<Fix> {
        let mut judged = group.iter().flat_map(|it| &it.uses).flat_map(|&used| &self.judged[used]);
        judged.any(|it| it.cost.conflicts > 0 || it.access.misfit().is_some()).then_some(())?;
        let found = match buffers::sharer(group, groups) {
            None => self.solved(group),
            Some(other) => Err(Diagnostic::new(format!(
                "`{}` may hold the same data, in another type or another part of the memory",
                self.name(other.uses[0])
            ))),
        };
        Some(Fix {
            array: buffer.name.clone(),
            views: buffer.views.clone(),
            why: found.as_ref().err().map(|it| it.message().to_owned()),
            layout: found.ok(),
            ..Fix::default()
        })
    }

    fn solved(&self, group: &Group) -> Result<Relayout> {
        let placed =
            |view: &View| Tile::of_tensor(buffers::in_buffer(&view.tile.tensor, &group[0]));
        let (tile, mut accesses, mut viewers) =
            (Arc::new(placed(&group[0])?), Vec::new(), Vec::new());
        for (number, view) in group.iter().enumerate() {
            let via = (number > 0)
                .then(|| placed(view))
                .transpose()?
                .map(|it| Via::of_offsets(&tile, it));
            for &used in &view.uses {
                let SharedUse { side, written, .. } = self.uses[used];
                let (mover, tensor) = self.uses[used].judgeable()?;
                let (pattern, side) =
                    patterns::pattern_of(mover, *side, &buffers::near_start(tensor))?;
                let (name, span) = (self.name(used), written.frames[0].clone());
                viewers.push(name.clone());
                accesses.push((GivenAccess { name, side, pattern, via: via.clone() }, span));
            }
        }
        let conditions = Conditions { faults: Vec::new(), ..self.conditions.clone() };
        let given = GivenTile::new(tile.clone(), accesses, conditions, self.marks);
        let report = solve::of_tile(&given)?;
        let best =
            &report.offers().next().ok_or_else(|| Diagnostic::new("no layout is found"))?.solution;
        if best.accessed.tile.has_addresses_of(&tile) {
            return Err(Diagnostic::new(
                "no layout that the solver tries is better for all its sites",
            ));
        }
        let form = forms::working(best, self.marks)?.remove(0);
        let mut views = Vec::<RelaidView>::new();
        for (name, access) in viewers.into_iter().zip(&best.accessed.accesses) {
            if let Some(via) =
                access.given.via.as_ref().filter(|_| views.iter().all(|it| it.name != name))
            {
                let is_on_pointer = form.alignment.is_some();
                let view = via.tile.relaid(
                    &best.swizzles,
                    is_on_pointer,
                    via.tile.start(),
                    via.tile.domain().clone(),
                )?;
                views.push(RelaidView { name, form: forms::written(&view, self.marks)? });
            }
        }
        Ok(Relayout {
            form,
            views,
            bytes: best.bytes,
            old_bytes: tile.bytes(),
            worst_ways: best.cost.worst_ways.max(1),
            is_whole: self.is_complete(),
        })
    }
}

/// A tensor must stay inside the array that it is made from.
fn outside(whole: &View, name: &str, array: &str, size: Option<i64>) -> Option<Fault> {
    let std::ops::Range { start, end } = whole.bytes;
    let has = size.map(|size| format!(", which has {size}")).unwrap_or_default();
    let message = format!("`{name}` takes bytes {start}..{end} of `{array}`{has}");
    (start < 0 || size.is_some_and(|size| end > size))
        .then(|| Fault::new(FaultKind::Overrun, message, "give the array the cosize of the layout"))
}
