//! What it takes to turn one layout of a tile in registers into another.

mod formula;
mod sides;
mod text;

use std::ops::Range;

use serde::Serialize;

use super::Input;
use crate::algebra::coalesce;
use crate::analysis::conversion::{self, Conversion, Held, Kind, Lacking, Reordering, Slot};
use crate::analysis::faults::Fault;
use crate::analysis::{GivenAccess, Pattern};
use crate::atoms::{Operand, Side};
use crate::hardware::ElementType;
use crate::hardware::banks::Cost;
use crate::library::Marks;
use crate::read::Evaluated;
use crate::render::{self, Scene};
use crate::source::{Diagnostic, Result};
pub(super) use sides::share_of;
use sides::{Holder, Sides};

#[derive(Clone, Debug)]
pub(crate) struct ConvertRequest {
    /// Of TO, which must then be an MMA.
    pub operand: Option<Operand>,
    /// Whether FROM has the rows and the columns of the tile exchanged.
    pub is_transposed: bool,
    pub tile: Option<[i64; 2]>,
    pub dtype: Option<String>,
    /// The rows and the columns to draw.
    pub window: [Option<Range<i64>>; 2],
}

#[derive(Serialize)]
pub(crate) struct ConvertReport {
    kind: Kind,
    /// Whether every thread only renames its values, and all in one way.
    free: bool,
    /// One extent, if neither side has a tile.
    tile: Vec<i64>,
    warp_lanes: i64,
    from: Described,
    to: Described,
    #[serde(flatten)]
    moves: Moves,
    k_permutation: Option<KPermutation>,
    shared: Option<Staging>,
    /// Why `shared` is null although the values go through shared memory.
    obstacle: Option<String>,
    #[serde(skip)]
    picture: Scene,
}

#[derive(Serialize)]
struct Described {
    name: String,
    /// Over the whole tile.
    layout: String,
    threads: i64,
    values: i64,
    /// Its own tile, if it has one.
    tile: Option<Vec<i64>>,
}

/// Where value `v` of thread `t` comes from. The expressions are C, and null if none is found.
#[derive(Serialize)]
struct Moves {
    /// How many values come from another thread.
    moved: usize,
    /// No value leaves its aligned group of so many threads.
    group: i64,
    source_lane: Option<String>,
    source_value: Option<String>,
    /// For each `v`, if it is the same in all threads.
    permutation: Option<Vec<i64>>,
    /// For each `t` and `v`.
    sources: Vec<Vec<Slot>>,
}

#[derive(Serialize)]
struct KPermutation {
    /// The operand that must follow.
    operand: String,
    /// For each of the MMA's places along K, the tile's.
    order: Vec<i64>,
    layout: Option<String>,
    free: bool,
    #[serde(flatten)]
    moves: Moves,
}

#[derive(Serialize)]
struct Staging {
    layout: String,
    dtype: String,
    ok: bool,
    #[serde(flatten)]
    cost: Cost,
    bytes: i64,
    /// Those that write, and those that read.
    instructions: Vec<String>,
    faults: Vec<Fault>,
    /// The arguments of `cute-viz` that count the same.
    command: Vec<String>,
}

pub(crate) fn of_values(
    input: &mut Input,
    values: [&Evaluated; 2],
    request: &ConvertRequest,
) -> Result<ConvertReport> {
    let sides = Sides::new(input, values, request)?;
    let (Sides { holders: [from, to], warp_lanes, .. }, marks) = (&sides, input.marks());
    let element = request.dtype.as_ref().map(|text| input.element_type(text)).transpose()?;
    let conversion = Conversion::new(&from.held, &to.held).map_err(|lacking| {
        let Lacking { slot: [thread, value], element } = lacking;
        let cell = sides.cell(element);
        let message = format!("value {value} of thread {thread} in TO is element {cell}, which no thread holds in FROM");
        let help = "FROM must hold every element that TO needs; are both over the same tile?";
        Diagnostic::new(message).at(&values[1].span).help(help)
    })?;
    let kind = conversion.kind(*warp_lanes);
    let staging = (kind == Kind::Shared).then(|| staging(input, &sides, element));
    let farthest =
        conversion.moves().zip(&to.held.elements).filter(|((own, source), _)| own != source);
    let focus = farthest.min_by_key(|((own, source), element)| {
        (own[0] / warp_lanes == source[0] / warp_lanes, own[0] == source[0], **element)
    });
    let focus = sides.place(focus.map_or(0, |(_, element)| *element));
    Ok(ConvertReport {
        kind,
        free: conversion.is_free(),
        from: Described::of(from, marks),
        to: Described::of(to, marks),
        moves: Moves::of(&conversion, *warp_lanes),
        k_permutation: (!conversion.is_free())
            .then(|| k_permutation(&sides, marks))
            .flatten()
            .filter(|it| it.free || kind > Kind::Registers),
        obstacle: staging.as_ref().and_then(|it| Some(it.as_ref().err()?.message().to_owned())),
        shared: staging.and_then(Result::ok),
        picture: render::conversion::scene(sides.owners()?, focus, &request.window)?,
        warp_lanes: *warp_lanes,
        tile: sides.extents,
    })
}

impl Described {
    fn of(holder: &Holder, marks: Marks) -> Described {
        Described {
            name: marks.spell(&holder.name),
            layout: marks.spell(&holder.layout),
            threads: holder.held.threads,
            values: holder.held.values(),
            tile: holder.own_extents.clone(),
        }
    }
}

impl Moves {
    fn of(conversion: &Conversion, warp_lanes: i64) -> Moves {
        let Conversion { threads, sources } = conversion;
        let expression = |part: &dyn Fn(&Slot) -> i64| {
            formula::in_c(*threads, &sources.iter().map(part).collect::<Vec<_>>())
        };
        let of_thread =
            |thread| sources[thread..].iter().step_by(*threads as usize).copied().collect();
        let (group, is_near) = (conversion.group(), conversion.group() <= warp_lanes);
        Moves {
            moved: conversion.moves().filter(|(own, source)| own[0] != source[0]).count(),
            group,
            source_lane: is_near.then(|| expression(&|it| it[0] % warp_lanes)).flatten(),
            source_value: is_near.then(|| expression(&|it| it[1])).flatten(),
            permutation: conversion.uniform_values(),
            sources: (0..*threads as usize).map(of_thread).collect(),
        }
    }
}

fn k_permutation(sides: &Sides, marks: Marks) -> Option<KPermutation> {
    let [from, to] = &sides.holders;
    let (mode, own) = to.depth?;
    let (depth, stride) = (sides.extents[mode], sides.extents[..mode].iter().product());
    let Reordering { order, conversion } =
        conversion::reordering(&from.held, &to.held, depth, stride)?;
    let layout = formula::as_layout(&[depth], &order).and_then(|it| coalesce(&it).ok());
    Some(KPermutation {
        operand: if own == Operand::A { Operand::B } else { Operand::A }.to_string(),
        layout: layout.map(|layout| marks.spell(layout)),
        order,
        free: conversion.is_free(),
        moves: Moves::of(&conversion, sides.warp_lanes),
    })
}

fn staging(input: &Input, sides: &Sides, element: Option<ElementType>) -> Result<Staging> {
    super::tile::require_nvidia(&input.session)?;
    let ([from, to], conditions) = (&sides.holders, input.conditions());
    let element = element.or(to.element.clone()).or(from.element.clone());
    let element = element.or(ElementType::named("f32")).expect("a built-in type");
    let access = |side, holder: &Holder| -> Result<GivenAccess> {
        let Held { threads, elements } = &holder.held;
        let fitted = || formula::as_layout(&[*threads, holder.held.values()], elements);
        let layout = holder.layout.as_plain().cloned().or_else(fitted);
        let layout =
            layout.ok_or_else(|| Diagnostic::new("a swizzled thread-value layout is no access"))?;
        let name = Marks::Hidden.spell(&layout);
        Ok(GivenAccess { name, side, pattern: Pattern::ThreadValues(layout), via: None })
    };
    let accesses = [access(Side::Destination, from)?, access(Side::Source, to)?];
    let solution = conversion::staged(&sides.extents, &element, &accesses, &conditions)?;
    let layout = solution.accessed.tile.spelled();
    let (dtype, [write, read]) = (element.to_string(), accesses.map(|it| it.name));
    let mut command = [
        "banks",
        &Marks::Hidden.spell(&layout),
        "--dtype",
        &dtype,
        "--write",
        &write,
        "--read",
        &read,
    ]
    .map(String::from)
    .to_vec();
    if !conditions.arch.is_assumed {
        command.extend(["--arch".to_owned(), conditions.arch.to_string()]);
    }
    Ok(Staging {
        layout: input.marks().spell(layout),
        dtype,
        ok: solution.is_ok(),
        cost: solution.cost,
        bytes: solution.bytes,
        instructions: solution.accessed.accesses.iter().map(|it| it.instruction()).collect(),
        faults: solution.faults,
        command,
    })
}
