//! FROM and TO as what each thread holds of one tile.

use std::sync::Arc;

use super::ConvertRequest;
use crate::algebra::{AnyLayout, Int, Layout, Offset, OffsetMap, Shape, coalesce, make_layout};
use crate::analysis::conversion::{Held, MAX_PAIRS};
use crate::analysis::facts::coordinate;
use crate::analysis::owners::{Owners, Places};
use crate::atoms::{MmaAtom, Operand, Share, Side, TiledCopy, TiledMma, dimensions};
use crate::hardware::{ElementType, WARP_LANES};
use crate::library::{Value, WarningKind};
use crate::query::Input;
use crate::read::Evaluated;
use crate::source::{Diagnostic, Result};

const NAMES: [&str; 2] = ["FROM", "TO"];

pub(super) struct Sides {
    pub holders: [Holder; 2],
    /// One extent, if neither side has a tile.
    pub extents: Vec<i64>,
    pub warp_lanes: i64,
}

pub(super) struct Holder {
    pub name: String,
    /// From (thread, value) to the column-major index in the common tile.
    pub layout: AnyLayout,
    pub held: Held,
    pub own_extents: Option<Vec<i64>>,
    pub element: Option<ElementType>,
    /// For a factor of a product: the tile's mode that is K, and which factor it is.
    pub depth: Option<(usize, Operand)>,
}

/// What a value stands for where an instruction has it on this side: an MMA's result or its A, and
/// whichever side of a copy is in registers.
pub(in crate::query) fn share_of(value: &Value, side: Side) -> Option<Share> {
    if let Value::Layout(layout) = value {
        return Share::of(layout).cloned();
    }
    if let Ok(copy) = value.to::<TiledCopy>() {
        let other = if side == Side::Source { Side::Destination } else { Side::Source };
        let side = if copy.atom.op.has_registers_on(side) { side } else { other };
        return Some(Share::Side(Box::new(copy), side));
    }
    let mma = value.to().ok().or_else(|| TiledMma::single(value.to::<MmaAtom>().ok()?).ok())?;
    Some(Share::Operand(Box::new(mma), if side == Side::Source { Operand::A } else { Operand::C }))
}

enum Given {
    /// With its own tile, turned as the common one is.
    Share(Share, Vec<i64>),
    /// It is not repeated. It has a tile if it is one of Triton's tensors.
    Fixed(Holder),
}

impl Given {
    fn new(value: &Value, side: Side, operand: Option<Operand>) -> Result<Given> {
        let share = match (share_of(value, side), operand) {
            (share, None) => share,
            (Some(Share::Operand(mma, _)), Some(operand)) if !matches!(value, Value::Layout(_)) => {
                Some(Share::Operand(mma, operand))
            }
            _ => return Err(value.mismatch("an MMA for --operand")),
        };
        if let Some(share) = share {
            share.require_registers()?;
            let extents = share.extents()?;
            return Ok(Given::Share(share, extents));
        }
        match value {
            Value::Distributed(tensor) => {
                let rank = tensor.shape.len();
                let k = |operand| (if operand == Operand::A { rank - 1 } else { rank - 2 }, operand);
                Ok(Given::Fixed(Holder {
                    own_extents: Some(tensor.shape.clone()),
                    element: Some(tensor.element.clone()),
                    depth: tensor.operand.map(k),
                    ..Holder::new(format!("a tensor of {}", tensor.element), tensor.thread_values().into())?
                }))
            }
            Value::Layout(layout) if layout.rank().is_ok_and(|rank| rank > 1) => {
                Holder::new("a bare layout".into(), layout.clone()).map(Given::Fixed)
            }
            _ => Err(value
                .mismatch("an MMA, a tiled copy, a tensor of Triton's or a (thread, value) layout")
                .help("name an operand as in mma.get_layoutB_TV(), or one value a thread as in (32,1):(1,0)")),
        }
    }

    fn extents(&self) -> Option<&[i64]> {
        match self {
            Given::Share(_, own) => Some(own),
            Given::Fixed(holder) => holder.own_extents.as_deref(),
        }
    }

    /// `tile` takes this side's own coordinates to the common tile's index.
    fn over(self, extents: &[i64], tile: &Layout) -> Result<Holder> {
        let (share, own) = match self {
            Given::Share(share, own) => (share, own),
            Given::Fixed(holder) => {
                if let Some(own) = holder.own_extents.as_deref().filter(|own| *own != extents) {
                    let (own, all) = (dimensions(own), dimensions(extents));
                    let error =
                        Diagnostic::new(format!("this tensor is {own}, and the tile is {all}"));
                    return Err(
                        error.help("a tensor is not repeated; for its transpose add --transpose")
                    );
                }
                holder.require_within(extents)?;
                if coalesce(tile)?.depth() == 0 {
                    return Ok(holder);
                }
                let turned = AnyLayout::composed(tile.clone(), Offset::ZERO, holder.layout.clone());
                let Holder { layout, held, .. } = Holder::new(String::new(), turned)?;
                return Ok(Holder { layout, held, ..holder });
            }
        };
        if own.len() != extents.len() || own.iter().zip(extents).any(|(own, all)| all % own != 0) {
            let (name, own, all) = (share.name(), dimensions(&own), dimensions(extents));
            let message =
                format!("{name} has a tile of {own}, and a tile of {all} is not made of those");
            return Err(Diagnostic::new(message).help("each extent must be a multiple of its own"));
        }
        let modes = share.over(tile)?.modes();
        let layout = Layout::from_modes([coalesce(&modes[0])?, coalesce(&modes[1])?]);
        let factor = share.operand().filter(|(mma, _)| mma.atom.takes_k_in_any_order());
        let holder = Holder {
            own_extents: Some(own),
            element: Some(share.element()),
            depth: factor.filter(|(_, it)| *it != Operand::C).map(|(_, operand)| (1, operand)),
            ..Holder::new(share.name(), layout.into())?
        };
        holder.require_within(extents).map(|()| holder)
    }
}

fn require_few(count: i64, what: &str) -> Result<()> {
    if count <= MAX_PAIRS {
        return Ok(());
    }
    Err(Diagnostic::new(format!("there are more than the {MAX_PAIRS} {what} that are compared"))
        .help("give one block's tile, or a part of it that the rest repeats"))
}

impl Holder {
    fn new(name: String, layout: AnyLayout) -> Result<Holder> {
        let map = OffsetMap::new(&layout)?;
        require_few(map.size(), "values")?;
        if map.size() < 1 {
            return Err(Diagnostic::new(format!("{layout} has no threads or no values")));
        }
        let held = Held::new(&map, layout.domain()?.get(&[0])?.size()?.value());
        Ok(Holder { name, layout, held, own_extents: None, element: None, depth: None })
    }

    /// How many elements a tile needs, for this to index it.
    fn reach(&self) -> i64 {
        self.held.elements.iter().max().map_or(1, |last| last.saturating_add(1).max(1))
    }

    fn require_within(&self, extents: &[i64]) -> Result<()> {
        let size = extents.iter().product();
        let Some(([thread, value], index)) =
            self.held.slots().find(|it| !(0..size).contains(&it.1))
        else {
            return Ok(());
        };
        let message = format!(
            "value {value} of thread {thread} has the index {index}, outside the tile of {}",
            dimensions(extents)
        );
        Err(Diagnostic::new(message)
            .help("a (thread, value) layout gives the column-major index in the tile"))
    }
}

/// The tile, unless one is chosen.
fn common_extents(
    input: &mut Input,
    given: &[Given; 2],
    values: [&Evaluated; 2],
) -> Result<Vec<i64>> {
    let mut doubt = |message: String, at: usize| {
        let doubt =
            Diagnostic::new(message).at(&values[at].span).help("name the tile with --tile MxN");
        input.warn(WarningKind::Surprise, doubt);
    };
    let reach = |at: usize| if let Given::Fixed(it) = &given[at] { it.reach() } else { 1 };
    match given.each_ref().map(Given::extents) {
        [Some(from), Some(to)] if from.len() != to.len() => {
            let (from, to) = (dimensions(from), dimensions(to));
            let message = format!(
                "FROM has a tile of {from} and TO one of {to}, so their modes do not correspond"
            );
            Err(Diagnostic::new(message).help("write the layouts out, as indices of one tile"))
        }
        [Some(from), Some(to)] => Ok(match given {
            [Given::Fixed(_), _] => from.to_vec(),
            [_, Given::Fixed(_)] => to.to_vec(),
            _ => {
                let gcd = |from, to| Int::fixed(from).gcd(Int::fixed(to)).value();
                from.iter()
                    .zip(to)
                    .map(|(&from, &to)| (from / gcd(from, to)).saturating_mul(to))
                    .collect()
            }
        }),
        [None, None] => {
            let (from, to) = (reach(0), reach(1));
            if to < from {
                doubt(
                    format!(
                        "FROM indexes {from} elements and TO only {to}; both are taken to index one tile"
                    ),
                    1,
                );
            }
            Ok(vec![from.max(to)])
        }
        [Some(own), None] | [None, Some(own)] => {
            let at = usize::from(given[1].extents().is_none());
            let (name, other, tile, size) = (NAMES[at], NAMES[1 - at], dimensions(own), reach(at));
            if own.iter().try_fold(1, |size: i64, &it| size.checked_mul(it)) != Some(size) {
                let message = format!(
                    "{name} is a bare layout of {size} elements, so its tile is not {other}'s of {tile}"
                );
                return Err(Diagnostic::new(message)
                    .at(&values[at].span)
                    .help("name its tile with --tile MxN"));
            }
            doubt(
                format!("{name} is a bare layout, and is taken to index {other}'s tile of {tile}"),
                at,
            );
            Ok(own.to_vec())
        }
    }
}

impl Sides {
    pub fn new(
        input: &mut Input,
        values: [&Evaluated; 2],
        request: &ConvertRequest,
    ) -> Result<Sides> {
        let read = |at: usize, side, operand| {
            Given::new(&values[at].value, side, operand).map_err(|it| it.at(&values[at].span))
        };
        let mut given =
            [read(0, Side::Destination, None)?, read(1, Side::Source, request.operand)?];
        if let Given::Share(_, own) | Given::Fixed(Holder { own_extents: Some(own), .. }) =
            &mut given[0]
            && request.is_transposed
        {
            own.reverse();
        }
        // A layout that is computed from one of AMD's atoms no longer tells.
        let assumed = input.session.amd_atom().map_or(WARP_LANES as i64, MmaAtom::warp_lanes);
        let [warp_lanes, other] = given.each_ref().map(|it| match it {
            Given::Share(share, _) if share.operand().is_some() => share.warp_lanes(),
            Given::Fixed(Holder { own_extents: Some(_), .. }) => WARP_LANES as i64,
            _ => assumed,
        });
        if warp_lanes != other {
            let message =
                format!("FROM is for warps of {warp_lanes} lanes, and TO for warps of {other}");
            return Err(Diagnostic::new(message).help("give two layouts of one kernel"));
        }
        let extents = match request.tile {
            Some(tile) => tile.to_vec(),
            None => common_extents(input, &given, values)?,
        };
        require_few(extents.iter().fold(1, |size, &it| it.saturating_mul(size)), "elements")?;
        let tile = make_layout(&Shape::fixed(&extents))?;
        let turned = match (request.is_transposed, extents.len()) {
            (false, _) => tile.clone(),
            (true, 2) => Layout(tile.0.select(&[1, 0])?),
            _ => {
                let error = Diagnostic::new("--transpose needs a tile of rows and columns");
                return Err(error.help("for bare layouts, name it with --tile MxN"));
            }
        };
        let [from, to] = given;
        let mut from = from.over(&extents, &turned).map_err(|it| it.at(&values[0].span))?;
        let to = to.over(&extents, &tile).map_err(|it| it.at(&values[1].span))?;
        if request.is_transposed {
            from.name += ", transposed";
        }
        if let (Some((own, Operand::B)), Some((other, Operand::B))) = (from.depth, to.depth)
            && own != other
            && !request.is_transposed
        {
            let doubt =
                Diagnostic::new("B is N x K in CuTe and K x N in Triton, so N meets K here");
            input.warn(WarningKind::Surprise, doubt.help("to match K with K, add --transpose"));
        }
        Ok(Sides { holders: [from, to], extents, warp_lanes })
    }

    /// As in `(3,5)`.
    pub fn cell(&self, index: i64) -> String {
        let tile = make_layout(&Shape::fixed(&self.extents)).ok().filter(|it| it.rank() > 1);
        tile.map_or(index.to_string(), |tile| coordinate(&tile, index))
    }

    /// A tile of one mode is drawn as a row, and later modes continue the columns.
    fn drawn_rows(&self) -> i64 {
        if self.extents.len() == 1 { 1 } else { self.extents[0] }
    }

    /// An element's row and column in the picture.
    pub fn place(&self, index: i64) -> [i64; 2] {
        [index % self.drawn_rows(), index / self.drawn_rows()]
    }

    pub fn owners(&self) -> Result<[Owners; 2]> {
        let drawn = [self.drawn_rows(), self.extents.iter().product::<i64>() / self.drawn_rows()];
        let [from, to] = self.holders.each_ref().map(|Holder { name, layout, held, .. }| {
            let places = Places::Indices(Arc::new(OffsetMap::new(layout)?));
            Owners::new(name.clone(), places, [held.threads, held.values()], drawn, None)
                .map_err(|error| Diagnostic::new(error.to_string()))
        });
        Ok([from?, to?])
    }
}
