//! Which elements of an operation's operands and of its result belong together.

use std::sync::Arc;

use foldhash::HashMap;

use super::cuts::{Cut, Cuts, Order, Paired, paired, size};
use crate::algebra::trace::{Drawable, Outcome, Step};
use crate::algebra::{
    AnyLayout, Layout, OffsetMap, Tiler, TilerMode, coalesce, make_layout, unchecked_complement,
};

/// The most elements that are followed from one layout into another.
pub(crate) const MAX_FOLLOWED: i64 = 1 << 16;

/// What an element is to the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Unused,
    /// It is of this tile, copy or column.
    In(i64),
    /// The same, but it is read past the end of the operand.
    Beyond(i64),
    /// It is not what the operation's law asks for.
    Unlawful,
}

/// An operand or a result.
#[derive(Clone)]
pub(crate) struct Part {
    pub name: String,
    pub layout: AnyLayout,
    /// Of each 1-D index.
    pub role: Arc<dyn Fn(i64) -> Role + Send + Sync>,
}

pub(crate) struct Operation {
    /// What [`Role::In`] counts, and how many there are.
    pub groups: (&'static str, i64),
    /// Whether the groups are tiles, of which the first is the one that the operands describe.
    pub has_tiles: bool,
    /// The result comes last.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy)]
enum Kind {
    Divide(Order),
    Product(Order),
    /// A product whose pattern is matched to the block mode by mode.
    Interleaved(Order),
    Composition,
    Complement,
    RightInverse,
    LeftInverse,
}

fn kind(step: &Step) -> Option<Kind> {
    Some(match step.name.as_str() {
        "logical_divide" => Kind::Divide(Order::Paired),
        "zipped_divide" | "tiled_divide" | "flat_divide" => Kind::Divide(Order::Gathered),
        "logical_product" => Kind::Product(Order::Paired),
        "zipped_product" | "tiled_product" | "flat_product" => Kind::Product(Order::Gathered),
        "blocked_product" | "tile_to_shape" => Kind::Interleaved(Order::Paired),
        "raked_product" => Kind::Interleaved(Order::Raked),
        "composition" if step.operands.len() == 2 => Kind::Composition,
        "complement" => Kind::Complement,
        "right_inverse" => Kind::RightInverse,
        "left_inverse" => Kind::LeftInverse,
        _ => return None,
    })
}

/// Whether the step is one of the operations that [`Operation::of`] knows.
pub(crate) fn is_known(step: &Step) -> bool {
    kind(step).is_some()
}

/// The two layouts of a composition that has failed.
pub(crate) fn failed_composition(step: &Step) -> Option<[&AnyLayout; 2]> {
    match (kind(step)?, &step.operands[..], &step.outcome) {
        (
            Kind::Composition,
            [Drawable::Layout(outer), Drawable::Layout(inner)],
            Outcome::Failed,
        ) => Some([outer, inner]),
        _ => None,
    }
}

fn part(
    name: &str,
    layout: &AnyLayout,
    role: impl Fn(i64) -> Role + Send + Sync + 'static,
) -> Part {
    Part { name: name.to_owned(), layout: layout.clone(), role: Arc::new(role) }
}

impl Operation {
    /// Nothing for another kind of step, for one that failed, or past [`MAX_FOLLOWED`].
    pub fn of(step: &Step) -> Option<Operation> {
        let (Outcome::Done { layout: Some(result), .. }, [Drawable::Layout(first), others @ ..]) =
            (&step.outcome, &step.operands[..])
        else {
            return None;
        };
        let second = others.first().cloned().and_then(Drawable::layout);
        match kind(step)? {
            Kind::Divide(order) => divide(first, &tiler(others)?, result, order),
            Kind::Product(order) => product(first, &tiler(others)?, second, result, order),
            Kind::Interleaved(order) => interleaved(first, second, result, order),
            // A bare swizzle takes the indices of the layout.
            Kind::Composition
                if let Some(swizzle) = second.as_ref().and_then(AnyLayout::as_swizzle) =>
            {
                let indices = make_layout(&first.domain().ok()?.shape()).ok()?;
                let inner = AnyLayout::swizzled(&[swizzle], indices.clone());
                composition(first, &indices.into(), Some(inner), result)
            }
            Kind::Composition => composition(first, &tiler(others)?, second, result),
            Kind::Complement => complement(first, result),
            Kind::RightInverse => inverse([("result", result), ("layout", first)], true),
            Kind::LeftInverse => inverse([("layout", first), ("result", result)], false),
        }
    }
}

/// Several operands are the modes of one tiler. A swizzled layout counts as its domain.
fn tiler(operands: &[Drawable]) -> Option<Tiler> {
    let one = |operand: &Drawable| match operand {
        Drawable::Layout(layout) => layout.domain().ok().map(|it| Tiler::from(it.clone())),
        Drawable::Tiler(tiler) => Some(tiler.clone()),
    };
    match operands {
        [only] => one(only),
        _ => operands.iter().map(one).collect::<Option<Vec<_>>>().map(Tiler::by_mode),
    }
}

fn map(layout: &Layout) -> Option<OffsetMap> {
    OffsetMap::new(&layout.clone().into()).ok()
}

/// The roles in a layout that is read and in the one that reads it, whose index `i` reads
/// `source(i)` and is of `group(i)`. `is_lawful(i, source(i))` is the operation's law.
fn followed(
    [read, reader]: [(&str, &AnyLayout); 2],
    source: impl Fn(i64) -> Option<i64>,
    group: impl Fn(i64) -> i64,
    is_lawful: impl Fn(i64, i64) -> bool,
) -> Option<[Part; 2]> {
    let count = size(reader.1.domain().ok()?).filter(|&count| count <= MAX_FOLLOWED)?;
    let (mut roles, mut reached) = (Vec::new(), HashMap::default());
    for index in 0..count {
        let (source, own) = (source(index), Role::In(group(index)));
        roles.push(match source {
            Some(source) if is_lawful(index, source) => own,
            Some(_) => Role::Unlawful,
            None => Role::Beyond(group(index)),
        });
        if let Some(source) = source {
            reached.entry(source).or_insert(own);
        }
    }
    Some([
        part(read.0, read.1, move |index| reached.get(&index).copied().unwrap_or(Role::Unused)),
        part(reader.0, reader.1, move |index| roles[index as usize]),
    ])
}

/// Whether `result(index) == layout(source)`. Tuples are taken on trust.
fn agreement(layout: &AnyLayout, result: &AnyLayout) -> impl Fn(i64, i64) -> bool + use<> {
    let maps = OffsetMap::as_applied(layout).ok().zip(OffsetMap::as_applied(result).ok());
    move |index, source| maps.as_ref().is_none_or(|(from, to)| from.at(source) == to.at(index))
}

/// The layouts of a tiler. A plain extent needs no picture.
fn tiler_parts(
    name: &str,
    tiler: &Tiler,
    role: impl Fn(usize, i64) -> Role + Clone + Send + Sync + 'static,
) -> Vec<Part> {
    let leaves = tiler.0.leaves();
    let of_leaf = |(number, leaf): (usize, &&TilerMode)| {
        let TilerMode::Layout(layout) = leaf else { return None };
        let name = if leaves.len() > 1 { format!("{name} {number}") } else { name.to_owned() };
        let role = role.clone();
        Some(part(&name, &layout.clone().into(), move |index| role(number, index)))
    };
    leaves.iter().enumerate().filter_map(of_leaf).collect()
}

fn divide(
    layout: &AnyLayout,
    tiler: &Tiler,
    result: &AnyLayout,
    order: Order,
) -> Option<Operation> {
    let (mut cuts, mut modes) = (Vec::new(), Vec::new());
    for (mode, pair) in paired(layout.domain().ok()?, &tiler.0)? {
        let whole = Layout::fixed(size(&mode)?, 1);
        let (cut, indices) = match pair {
            Paired::With(tile) => {
                let starts = unchecked_complement(&tile, &coalesce(&mode).ok()?.shape()).ok()?;
                (Cut::new(size(&tile)?, size(&starts)?), Layout::from_modes([tile, starts]))
            }
            Paired::Kept => (Cut::kept(&mode, order)?, whole),
            Paired::Left => (Cut::new(1, size(&mode)?), whole),
        };
        cuts.push(cut);
        modes.push((size(&mode)?, map(&indices)?));
    }
    let cuts = Cuts::of(cuts, order, result)?;
    let [whole, tiles] = followed(
        [("layout", layout), ("result", result)],
        |index| cuts.source(&modes, index),
        |index| cuts.tile(index),
        agreement(layout, result),
    )?;
    let parts =
        [vec![whole], tiler_parts("tiler", tiler, |_, _| Role::In(0)), vec![tiles]].concat();
    Some(Operation { groups: ("tile", cuts.count(modes.len())), has_tiles: true, parts })
}

/// `inner` is the tiler if that is one layout, which may be swizzled.
fn composition(
    outer: &AnyLayout,
    tiler: &Tiler,
    inner: Option<AnyLayout>,
    result: &AnyLayout,
) -> Option<Operation> {
    let (groups, column) = columns(result)?;
    let of_column = move |index| Role::In(column(index));
    let picks = inner.as_ref().map(|inner| part("tiler", inner, of_column));
    let Ok(domain) = outer.domain() else {
        // A swizzle has no cells of its own.
        let parts = vec![picks?, part("result", result, of_column)];
        return Some(Operation { groups, has_tiles: false, parts });
    };
    let (mut cuts, mut modes) = (Vec::new(), Vec::new());
    for (mode, pair) in paired(domain, &tiler.0)? {
        let indices = match (pair, &inner) {
            (_, Some(inner)) => OffsetMap::as_applied(inner).ok()?,
            (Paired::With(tile), _) => map(&tile)?,
            (Paired::Kept, _) => map(&Layout::fixed(size(&mode)?, 1))?,
            (Paired::Left, _) => map(&Layout::unit())?,
        };
        cuts.push(Cut::new(indices.size(), 1));
        modes.push((size(&mode)?, indices));
    }
    let cuts = Cuts::of(cuts, Order::Paired, result)?;
    let named = [("layout", outer), ("result", result)];
    let source = |index| cuts.source(&modes, index);
    let [whole, picked] = followed(named, source, column, agreement(outer, result))?;
    let picks =
        picks.map_or_else(|| tiler_parts("tiler", tiler, |_, _| Role::Unused), |it| vec![it]);
    Some(Operation { groups, has_tiles: false, parts: [vec![whole], picks, vec![picked]].concat() })
}

/// How many columns a layout is drawn in, and the column of an index.
fn columns(
    layout: &AnyLayout,
) -> Option<((&'static str, i64), impl Fn(i64) -> i64 + Copy + use<>)> {
    let domain = layout.domain().ok()?;
    let rows = if domain.rank() > 1 { size(&domain.modes()[0])? } else { 1 };
    Some((("column", size(domain)? / rows), move |index| index / rows))
}

/// `outer(inner(i)) == i`, where the inverse is the inner one or the outer one.
fn inverse([inner, outer]: [(&str, &AnyLayout); 2], is_right: bool) -> Option<Operation> {
    let (groups, column) = columns(inner.1)?;
    let (forth, back) =
        (OffsetMap::as_applied(inner.1).ok()?, OffsetMap::as_applied(outer.1).ok()?);
    let source = |index| Some(forth.at(index)).filter(|at| (0..back.size()).contains(at));
    let is_lawful = |index, at: i64| {
        let found = back.at(at);
        // A left inverse may choose among the indices of one offset.
        found == index || !is_right && (0..forth.size()).contains(&found) && forth.at(found) == at
    };
    let [outer, inner] = followed([outer, inner], source, column, is_lawful)?;
    let parts = if is_right { vec![outer, inner] } else { vec![inner, outer] };
    Some(Operation { groups, has_tiles: false, parts })
}

/// `pattern` is the tiler if that is one layout, which may be swizzled.
fn product(
    block: &AnyLayout,
    tiler: &Tiler,
    pattern: Option<AnyLayout>,
    result: &AnyLayout,
    order: Order,
) -> Option<Operation> {
    let (mut cuts, mut named) = (Vec::new(), Vec::new());
    for (mode, pair) in paired(block.domain().ok()?, &tiler.0)? {
        if !matches!(pair, Paired::Left) {
            named.push(cuts.len());
        }
        cuts.push(match pair {
            Paired::With(pattern) => Cut::new(size(&mode)?, size(&pattern)?),
            Paired::Kept => Cut { is_counted: false, ..Cut::kept(&mode, order)? },
            Paired::Left => Cut { is_counted: false, ..Cut::new(1, size(&mode)?) },
        });
    }
    let cuts = Cuts::of(cuts, order, result)?;
    let weights: Vec<_> = named.into_iter().map(|mode| cuts.count(mode)).collect();
    let patterns = match pattern {
        Some(pattern) => vec![part("pattern", &pattern, Role::In)],
        None => tiler_parts("pattern", tiler, move |leaf, index| Role::In(index * weights[leaf])),
    };
    Some(copies(block, patterns, result, cuts))
}

fn interleaved(
    block: &AnyLayout,
    pattern: Option<AnyLayout>,
    result: &AnyLayout,
    order: Order,
) -> Option<Operation> {
    let wholes = result.domain().ok()?.modes();
    let modes = block.domain().ok()?.padded_to(wholes.len()).ok()?.modes();
    let cut = |(mode, whole)| Some(Cut::new(size(mode)?, size(whole)? / size(mode)?));
    let cuts = Cuts::of(modes.iter().zip(&wholes).map(cut).collect::<Option<_>>()?, order, result)?;
    // What tile_to_shape takes is a target, and no pattern.
    let is_pattern =
        |it: &AnyLayout| it.domain().ok().and_then(size) == Some(cuts.count(modes.len()));
    let pattern = pattern.filter(is_pattern).map(|it| part("pattern", &it, Role::In));
    Some(copies(block, Vec::from_iter(pattern), result, cuts))
}

fn copies(block: &AnyLayout, patterns: Vec<Part>, result: &AnyLayout, cuts: Cuts) -> Operation {
    let groups = ("copy", cuts.count(cuts.0.len()));
    let result = part("result", result, move |index| Role::In(cuts.tile(index)));
    let parts = [vec![part("block", block, |_| Role::In(0))], patterns, vec![result]].concat();
    Operation { groups, has_tiles: true, parts }
}

/// Shows the copies of the layout that start where the result says, among all offsets.
fn complement(layout: &AnyLayout, result: &AnyLayout) -> Option<Operation> {
    let (block, starts) = (layout.domain().ok()?, result.as_plain()?);
    let all = Layout::from_modes([block.clone(), starts.clone()]);
    let (offsets, length) = (map(&all)?, size(block)?);
    let line = Layout::fixed(offsets.reach() + 1, 1).into();
    let source = |index| Some(offsets.at(index)).filter(|&offset| offset >= 0);
    let named = [("offsets", &line), ("", &all.into())];
    let [filled, _] = followed(named, source, |index| index / length, |_, _| true)?;
    let block = part("layout", &block.clone().into(), |_| Role::In(0));
    let parts = vec![block, filled, part("result", result, Role::In)];
    Some(Operation { groups: ("copy", size(starts)?), has_tiles: true, parts })
}
