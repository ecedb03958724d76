//! `cute-viz equal`.

use serde::Serialize;

use super::input::{Input, InputArgs};
use super::{Outcome, Status, output};
use crate::algebra::{AnyLayout, Coord, Int, Layout, Offset};
use crate::analysis::equality::{Comparison, compare_layouts};
use crate::analysis::facts::coordinate;
use crate::analysis::properties::MAX_LISTED;
use crate::eval::{Evaluated, Marks, Value};
use crate::source::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(after_help = "\
Layouts are compared at every 1-D index, by their true addresses. Static marks do not matter.
Exit status: 0 if they are equal, 1 if not.

Examples:
  cute-viz equal '(2,(2,4)):(1,(2,4))' '16:1'
  cute-viz equal 'Sw<3,3,3> o (8,64):(64,1)' 'Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)'")]
pub(super) struct Args {
    /// A layout, a tensor or a swizzle; `-` reads standard input
    #[arg(value_name = "A")]
    left: String,
    /// Another, which may use A's bindings
    #[arg(value_name = "B")]
    right: String,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report {
    equal: bool,
    sizes: [i64; 2],
    /// Null if they are equal, or differ only in size.
    difference: Option<Difference>,
}

#[derive(Serialize)]
struct Difference {
    index: i64,
    coordinates: [String; 2],
    /// Numbers, or text for basis strides.
    offsets: [serde_json::Value; 2],
}

fn read(input: &mut Input, name: &str, argument: &str) -> Result<AnyLayout> {
    let Evaluated { value, span } = input.evaluate(name, argument)?;
    let layout = match &value {
        Value::Tensor(tensor) => Ok(tensor.flagged_layout()),
        _ => value.to::<AnyLayout>(),
    };
    layout.and_then(|layout| Ok(layout.in_elements()?)).map_err(|error| error.at(&span))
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

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let layouts =
            with_domains([read(input, "<A>", &args.left)?, read(input, "<B>", &args.right)?]);
        let [left, right] = [layouts[0].domain()?, layouts[1].domain()?];
        let sizes = [left.size()?.value(), right.size()?.value()];
        let difference = match compare_layouts(&layouts[0], &layouts[1])? {
            Comparison::DifferAt(index) => {
                let at = |layout: &AnyLayout| {
                    let point = layout.apply(&Coord::at(Int::runtime(index)))?;
                    let text = || Marks::Hidden.spell(point.coordinates()).into();
                    Ok::<_, Diagnostic>(
                        point.as_int().map_or_else(text, |offset| offset.value().into()),
                    )
                };
                let coordinates = [left, right].map(|domain| coordinate(domain, index));
                Some(Difference {
                    index,
                    coordinates,
                    offsets: [at(&layouts[0])?, at(&layouts[1])?],
                })
            }
            Comparison::Undecided if sizes[0] == sizes[1] => {
                let message = format!(
                    "the first {MAX_LISTED} offsets agree, but the layouts are too large and too \
                     unlike to decide the rest"
                );
                return Err(Diagnostic::new(message).help("compare one tile of each").into());
            }
            _ => None,
        };
        let report =
            Report { equal: difference.is_none() && sizes[0] == sizes[1], sizes, difference };
        let warnings = input.warnings();
        if args.json {
            output::json(&report, &warnings)?;
        } else {
            let mut text = output::headline(&report.verdict(), report.equal) + "\n";
            let [left, right] = [left.shape().product_each()?, right.shape().product_each()?]
                .map(|it| Marks::Hidden.spell(it));
            if left != right && sizes[0] == sizes[1] {
                text += &format!(
                    "their shapes are {left} and {right}, so only their 1-D indices correspond\n"
                );
            }
            output::text(&text)?;
        }
        Ok(Status::of_check(report.equal))
    })
}

impl Report {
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
