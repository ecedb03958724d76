//! Layouts for a tile that are ok for all its accesses.

pub(super) mod forms;
mod text;
mod triton;

use std::sync::Arc;

use serde::Serialize;

use super::GivenTile;
use crate::algebra::Layout;
use crate::analysis::faults::Fault;
use crate::analysis::solver::padding::compacted;
use crate::analysis::solver::{self, Kind, Progress, Solution, Solved};
use crate::analysis::{Access, AccessedTile, Boxes, Conflicts, Tile};
use crate::hardware::Memory;
use crate::hardware::banks::Cost;
use crate::library::{Marks, Warning, WarningKind};
use crate::render::{Scene, Shown, Table, View, before_and_after};
use crate::source::{Diagnostic, Result};
use forms::{Form, InC};

/// The picture shows this many rows and columns of the tile's first corner.
const PICTURE_WINDOW: [i64; 2] = [8, 16];

#[derive(Serialize)]
pub(crate) struct SolveReport {
    /// These three are of the best solution.
    ok: bool,
    faults: Vec<Fault>,
    assumed_alignment: Option<i64>,
    dtype: String,
    /// Null if there is a fault.
    before: Option<Cost>,
    /// Why an access cannot be made on the tile's own strides.
    fault: Option<String>,
    solutions: Vec<Offer>,
    repacked: Option<Offer>,
    /// The best solution in each form that works.
    source: Vec<Form>,
    obstacles: Vec<String>,
    /// Of each access, unless there is a fault.
    #[serde(skip)]
    costs_before: Option<Vec<Cost>>,
    #[serde(skip)]
    was_ok: bool,
    /// Whether the best solution has the addresses that the tile has.
    #[serde(skip)]
    is_unchanged: bool,
    #[serde(skip)]
    picture: Option<Scene>,
    #[serde(skip)]
    marks: Marks,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub(crate) struct Offer {
    layout: String,
    ok: bool,
    kind: Kind,
    #[serde(flatten)]
    cost: Cost,
    bytes: i64,
    tma: bool,
    /// For one stage.
    tma_instructions: Option<i64>,
    page_bytes: Option<i64>,
    /// Whether it is right only if all of the tile's buffer takes it.
    whole_buffer: bool,
    /// For each access, what its view becomes.
    views: Vec<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    c: Option<InC>,
    /// Where the question is put in Triton's types, and it has an attribute for this.
    #[serde(skip_serializing_if = "Option::is_none")]
    triton: Option<String>,
    /// How many elements leave the memory of a tile that may be part of a buffer.
    #[serde(skip)]
    displaced: usize,
    #[serde(skip)]
    pub(super) solution: Solution,
}

pub(crate) fn of_tile(given: &GivenTile) -> Result<SolveReport> {
    with_progress(given, &|_, _, _| {})
}

pub(crate) fn with_progress(given: &GivenTile, progress: Progress) -> Result<SolveReport> {
    if !given.has_accesses() {
        let help = "say how threads use the tile, as in --write rows:16 --read ldmatrix";
        return Err(Diagnostic::new("no access is given to solve for").help(help));
    }
    let (accessed, repair) = workable(given)?;
    let (marks, mut warnings) = (given.marks, given.warnings(&accessed));
    let costs: Vec<Cost> = accessed.accesses.iter().map(|it| Conflicts::of(it).cost).collect();
    let total: Cost = costs.iter().copied().sum();
    let unpadded = without_padding(given, progress)
        .filter(|it| it.solutions[0].cost.conflicts <= total.conflicts);
    let solved = unpadded.map_or_else(|| solver::solve(&accessed, &given.conditions, progress), Ok);
    let Solved { solutions, repacked, obstacles } = solved.map_err(|error| given.refusal(error))?;
    let was_ok = matches!(repair, Repair::None)
        && total.conflicts == 0
        && given.conditions.faults_of(&accessed, Memory::Shared).is_empty();
    let fault = match repair {
        Repair::None => None,
        Repair::Unswizzled(error) => {
            let message = "the tile's swizzle breaks an access, so the search starts without it";
            let diagnostic = Diagnostic::new(message).note(error.message());
            warnings.push(Warning { kind: WarningKind::Surprise, diagnostic });
            None
        }
        Repair::Compacted(error) => Some(error.message().to_owned()),
    };
    let best = &solutions[0];
    let is_unchanged = best.accessed.tile.has_addresses_of(&accessed.tile);
    let has_lanes = accessed.accesses.iter().any(|access| access.lanes().is_some());
    let has_picture = has_lanes && fault.is_none() && !is_unchanged;
    let offer = |solution: Solution| Offer::new(solution, given);
    Ok(SolveReport {
        ok: best.is_ok(),
        faults: best.faults.clone(),
        assumed_alignment: best.accessed.assumed_alignment(Memory::Shared),
        dtype: given.tile.pointer().element.to_string(),
        before: fault.is_none().then_some(total),
        costs_before: fault.is_none().then_some(costs),
        fault,
        source: forms::working(best, marks)?,
        obstacles: obstacles.iter().map(|text| marks.spell(text)).collect(),
        picture: has_picture.then(|| picture(&accessed.tile, &best.accessed.tile)).transpose()?,
        solutions: solutions.into_iter().map(offer).collect::<Result<_>>()?,
        repacked: repacked.map(offer).transpose()?,
        was_ok,
        is_unchanged,
        marks,
        warnings,
    })
}

/// What had to change before the accesses could be made at all, and why.
enum Repair {
    None,
    Unswizzled(Diagnostic),
    Compacted(Diagnostic),
}

/// The tile itself; or if that breaks an access, without its swizzle; or with its gaps closed too.
fn workable(given: &GivenTile) -> Result<(AccessedTile, Repair)> {
    let error = match given.accessed(Memory::Shared) {
        Ok(accessed) => return Ok((accessed, Repair::None)),
        Err(error) => error,
    };
    let domain = given.tile.domain();
    if let Some(accessed) = relaid(given, domain.clone()) {
        return Ok((accessed, Repair::Unswizzled(error)));
    }
    match compacted(domain).and_then(|it| relaid(given, it)) {
        Some(accessed) => Ok((accessed, Repair::Compacted(error))),
        None => Err(error),
    }
}

/// The accesses on other strides, with no swizzle.
fn relaid(given: &GivenTile, domain: Layout) -> Option<AccessedTile> {
    let tile = Arc::new(given.tile.relaid(&[], false, given.tile.start(), domain).ok()?);
    let again =
        given.accesses.iter().map(|(it, _)| it.following(&tile)?.on(&tile, Memory::Shared).ok());
    Some(AccessedTile { accesses: again.collect::<Option<_>>()?, tile })
}

/// The gaps of a whole memdesc hold nothing, and Triton has no swizzle over a padding.
fn without_padding(given: &GivenTile, progress: Progress) -> Option<Solved> {
    given.memdesc.filter(|it| it.is_padded && !it.is_slice)?;
    solver::solve(&relaid(given, compacted(given.tile.domain())?)?, &given.conditions, progress)
        .ok()
}

impl SolveReport {
    /// Best first.
    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.solutions.iter().chain(&self.repacked)
    }
}

impl Offer {
    fn new(solution: Solution, given: &GivenTile) -> Result<Offer> {
        let AccessedTile { tile, accesses } = &solution.accessed;
        let view =
            |access: &Access| Some(given.marks.spell(access.given.via.as_ref()?.tile.spelled()));
        let may_be_part = || given.tile.start() != 0 || !given.tile.is_gap_free();
        let is_part = given.memdesc.map_or_else(may_be_part, |it| it.is_slice);
        let displaced = if is_part { tile.count_outside(&given.tile) } else { 0 };
        let is_moved_part = tile.start() != 0 && !tile.has_addresses_of(&given.tile);
        // Other strides for the whole buffer would change the offset too.
        let is_alone = tile.start() != 0 && solution.swizzles.is_empty();
        Ok(Offer {
            c: forms::in_c(&solution, given.array.as_ref())?,
            triton: triton::attribute(&solution.accessed, given.memdesc),
            layout: given.marks.spell(tile.spelled()),
            ok: solution.is_ok(),
            kind: solution.kind,
            cost: solution.cost,
            bytes: solution.bytes,
            tma: solution.boxes.is_some(),
            tma_instructions: solution.boxes.as_ref().map(Boxes::instructions),
            page_bytes: solution.pages.map(|pages| pages.bytes),
            whole_buffer: !is_alone && (displaced > 0 || is_moved_part),
            views: accesses.iter().map(view).collect(),
            displaced,
            solution,
        })
    }
}

fn picture(before: &Tile, after: &Tile) -> Result<Scene> {
    let [rows, columns] = PICTURE_WINDOW.map(|count| Some(0..count));
    let view = View { rows, columns, slices: Some(0..1), shown: Shown::Bank, ..View::default() };
    let (mut before, mut after) = (Table::of_tile(before)?, Table::of_tile(after)?);
    (before.name, after.name) = ("the bank of each cell".into(), "the bank of each cell".into());
    before_and_after(&before, &after, &view)
}
