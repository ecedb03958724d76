//! Whether two layouts or tensors have the same true address at every index.

use std::io::{self, Write};

use serde::Serialize;

use super::report::{Report, write_headline};
use crate::algebra::{AnyLayout, Coord, Int, Layout, Offset, Point, Swizzle};
use crate::analysis::equality::{Comparison, compare_layouts};
use crate::analysis::facts::coordinate;
use crate::analysis::properties::MAX_LISTED;
use crate::atoms::{Engine, Place, Pointer, Side, dimensions};
use crate::library::{Marks, Value};
use crate::read::Evaluated;
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result};

#[derive(Serialize)]
pub(crate) struct EqualReport {
    equal: bool,
    sizes: [i64; 2],
    /// Null if they are equal, or differ only in size.
    difference: Option<Difference>,
    /// What B adds to every offset of A, where nothing else differs.
    shift: Option<i64>,
    /// The sizes of their modes, where those differ and the whole sizes do not.
    #[serde(skip)]
    shapes: Option<[String; 2]>,
    /// Whether either is the thread-value layout of an MMA, a copy or a distributed tensor.
    #[serde(skip)]
    is_of_threads: bool,
}

#[derive(Serialize)]
struct Difference {
    index: i64,
    coordinates: [String; 2],
    /// Numbers, or text for basis strides.
    offsets: [serde_json::Value; 2],
}

pub(crate) fn of_values(values: [&Evaluated; 2]) -> Result<EqualReport> {
    require_one_tile(values)?;
    let layouts = with_domains(true_offsets(values)?);
    let domains = [layouts[0].domain()?, layouts[1].domain()?];
    let sizes = [domains[0].size()?.value(), domains[1].size()?.value()];
    let at = |index: i64| -> Result<[Point; 2]> {
        let coord = Coord::at(Int::runtime(index));
        Ok([layouts[0].apply(&coord)?, layouts[1].apply(&coord)?])
    };
    let difference = match compare_layouts(&layouts[0], &layouts[1])? {
        Comparison::DifferAt(index) => {
            let offsets = at(index)?.map(|point| match point.as_int() {
                Some(offset) => offset.value().into(),
                None => Marks::Hidden.spell(point.expanded()).into(),
            });
            Some(Difference {
                index,
                coordinates: domains.map(|it| coordinate(it, index)),
                offsets,
            })
        }
        Comparison::Undecided if sizes[0] == sizes[1] => {
            let message = format!(
                "the first {MAX_LISTED} offsets agree, but the layouts are too large and too \
                 unlike to decide the rest"
            );
            return Err(Diagnostic::new(message).help("compare one tile of each"));
        }
        _ => None,
    };
    let shift = || {
        let [left, right] = at(0).ok()?.map(|point| point.as_int().map(Int::value));
        let shift =
            right?.checked_sub(left?).filter(|&shift| shift != 0 && sizes[0] == sizes[1])?;
        let is_same =
            compare_layouts(&moved(layouts[0].clone(), shift), &layouts[1]) == Ok(Comparison::Same);
        is_same.then_some(shift)
    };
    let shapes = [domains[0].shape().product_each()?, domains[1].shape().product_each()?];
    let shapes = shapes.map(|shape| Marks::Hidden.spell(shape));
    Ok(EqualReport {
        equal: difference.is_none() && sizes[0] == sizes[1],
        sizes,
        difference,
        shift: shift(),
        is_of_threads: values.iter().any(|it| is_of_threads(&it.value)),
        shapes: (shapes[0] != shapes[1] && sizes[0] == sizes[1]).then_some(shapes),
    })
}

const CONVERT_HELP: &str = "`cute-viz convert A B` compares what each thread holds, over one tile";

fn is_of_threads(value: &Value) -> bool {
    matches!(value, Value::Distributed(_))
        || super::convert::share_of(value, Side::Source).is_some()
}

/// Triton's distributed tensors mean the same by an index only over one tile and as many threads.
fn require_one_tile(values: [&Evaluated; 2]) -> Result<()> {
    let [Value::Distributed(left), Value::Distributed(right)] = values.map(|it| &it.value) else {
        return Ok(());
    };
    let [left, right] = [left, right].map(|it| {
        format!("{} threads over {}", 1_i64 << it.thread_steps.len(), dimensions(&it.shape))
    });
    if left == right {
        return Ok(());
    }
    let message = format!("A has {left} and B {right}, so their indices do not compare");
    Err(Diagnostic::new(message).help(CONVERT_HELP))
}

fn moved(layout: AnyLayout, offset: i64) -> AnyLayout {
    if offset == 0 {
        layout
    } else {
        AnyLayout::composed(Swizzle::NONE, Offset::Int(Int::runtime(offset)), layout)
    }
}

/// In elements from one address if both pointers have theirs, and else from each one's buffer.
fn true_offsets(values: [&Evaluated; 2]) -> Result<[AnyLayout; 2]> {
    let of_value = |value: &Value| -> Result<AnyLayout> {
        let Value::Tensor(tensor) = value else {
            let help = is_of_threads(value).then_some(CONVERT_HELP);
            let layout =
                value.to::<AnyLayout>().map_err(|it| help.into_iter().fold(it, Diagnostic::help));
            return Ok(layout?.in_elements()?);
        };
        Ok(match &tensor.engine {
            Engine::Coordinates(_) | Engine::Zip(_) => tensor.layout.in_elements()?,
            Engine::Sparse(_) => {
                return Err(Diagnostic::new("a sparse tensor's offsets are not its addresses")
                    .help("recast it to the type that is stored, or compare its layout()"));
            }
            _ => tensor.placed_layout()?,
        })
    };
    if let [Some(left), Some(right)] = values.map(|it| element_bits(&it.value))
        && left != right
    {
        let message = format!(
            "A has elements of {left} bits and B of {right}, so their offsets do not compare"
        );
        return Err(Diagnostic::new(message).help("recast one, or compare the plain layouts"));
    }
    let [left, right] = values.map(|it| of_value(&it.value).map_err(|error| error.at(&it.span)));
    let distance =
        distance(values.map(|it| &it.value)).map_err(|error| error.at(&values[1].span))?;
    Ok([left?, moved(right?, distance)])
}

fn element_bits(value: &Value) -> Option<i64> {
    match value {
        Value::Tensor(tensor) => Some(tensor.engine.as_pointer()?.element.bits()),
        Value::Layout(layout) => Some(layout.pointer_flag()?.element_bits),
        _ => None,
    }
}

/// In elements, from the place of the first pointer to that of the second.
fn distance(values: [&Value; 2]) -> Result<i64> {
    let engines =
        values.map(|value| if let Value::Tensor(it) = value { Some(&it.engine) } else { None });
    let [Some(left), Some(right)] = engines else { return Ok(0) };
    if let (Engine::Coordinates(_), Engine::Coordinates(_)) = (left, right)
        && Marks::Hidden.spell(left) != Marks::Hidden.spell(right)
    {
        let message = format!("the tensors start at different coordinates: {left} and {right}");
        return Err(Diagnostic::new(message).help("to compare their layouts alone, add .layout()"));
    }
    let (Some(left), Some(right)) = (left.as_pointer(), right.as_pointer()) else { return Ok(0) };
    let bits_to = |pointer: &Pointer, address: i64| {
        i128::from(address) * 8 + i128::from(pointer.offset_bits.rem_euclid(pointer.element.bits()))
    };
    let bits = match (left.place, right.place) {
        (Place::At(from), Place::At(to)) => bits_to(right, to) - bits_to(left, from),
        _ => bits_to(right, 0) - bits_to(left, 0),
    };
    let width = i128::from(left.element.bits());
    i64::try_from(bits / width).ok().filter(|_| bits % width == 0).ok_or_else(|| {
        Diagnostic::new(format!(
            "the pointers are {bits} bits apart, which is no whole number of elements"
        ))
        .help("to compare the layouts alone, add .layout()")
    })
}

/// A bare swizzle takes the other side's indices, or all those of 32 bits.
fn with_domains(layouts: [AnyLayout; 2]) -> [AnyLayout; 2] {
    let sizes = layouts.iter().flat_map(AnyLayout::size).map(Int::value);
    let size = sizes.max().unwrap_or(1 << 32);
    let indices = || AnyLayout::from(Layout::fixed(size, 1));
    let given = |layout: AnyLayout| match layout.domain() {
        Ok(_) => layout,
        Err(_) => AnyLayout::composed(layout, Offset::ZERO, indices()),
    };
    layouts.map(given)
}

impl Report for EqualReport {
    fn is_ok(&self) -> bool {
        self.equal
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        write_headline(out, screen, &self.verdict(), self.equal)?;
        if let Some(shift) = self.shift {
            writeln!(out, "B is A moved by {shift}, and nothing else differs")?;
        }
        if self.is_of_threads && !self.equal {
            writeln!(out, "{CONVERT_HELP}")?;
        }
        self.shapes.iter().try_for_each(|[left, right]| {
            writeln!(
                out,
                "their shapes are {left} and {right}, so only their 1-D indices correspond"
            )
        })
    }
}

impl EqualReport {
    fn verdict(&self) -> String {
        let Some(Difference { index, coordinates: [in_a, in_b], offsets }) = &self.difference
        else {
            return match self.sizes {
                [size, _] if self.equal => format!("equal at all {size} indices"),
                [a, b] => format!("not equal: A has size {a}, but B has size {b}"),
            };
        };
        let [a, b] = offsets.each_ref().map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
        let place =
            if in_a == in_b { in_a.clone() } else { format!("{in_a} of A and {in_b} of B") };
        format!("not equal: first at {place}, index {index}, where A gives {a} and B gives {b}")
    }
}
