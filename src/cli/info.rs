//! `cute-viz info`.

mod listing;

use serde::Serialize;

use super::input::InputArgs;
use super::{Outcome, output};
use crate::algebra::{AnyLayout, Int, Tiler};
use crate::analysis::facts::Facts;
use crate::analysis::properties::Injectivity;
use crate::atoms::Operand;
use crate::eval::{Evaluated, Value};
use crate::hardware::ElementType;
use crate::render::facts::{self, Row};
use crate::source::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz info 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16
  cute-viz info -f kernel_traits.h --in 'Flash_fwd_kernel_traits<128,128,64,4>'")]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// The elements' type, for sizes and swizzles in bytes: f16, bf16, e4m3, f32, half_t, ...
    #[arg(long, value_name = "TYPE")]
    dtype: Option<String>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

/// A field is null where it does not apply or is not decided.
#[derive(Default, Serialize)]
struct Report {
    layout: String,
    size: Option<i64>,
    cosize: Option<i64>,
    injective: Option<bool>,
    distinct_offsets: Option<i64>,
    min_offset: Option<i64>,
    max_offset: Option<i64>,
    gaps: Option<i64>,
    widest_vector: Option<i64>,
    bit_columns: Option<Vec<i64>>,
    #[serde(skip)]
    rows: Vec<Row>,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let Some(Evaluated { value, span }) = input.optional_value(args.expression.as_deref())?
        else {
            return listing::run(input, args.json);
        };
        let element =
            args.dtype.as_deref().map(|text| input.session.element_type(text)).transpose()?;
        let report = Report::of(&value, element.as_ref().map(ElementType::bits))
            .map_err(|error| error.at(&span))?;
        let warnings = input.warnings();
        match args.json {
            true => {
                output::json(&Report { layout: input.spell(&report.layout), ..report }, &warnings)
            }
            false => output::text(&input.spell(facts::aligned(&report.rows))),
        }
    })
}

impl Report {
    fn of(value: &Value, element_bits: Option<i64>) -> Result<Report> {
        let only =
            |layout: String, rows: Vec<Row>| Ok(Report { layout, rows, ..Report::default() });
        match value {
            Value::Layout(layout) => match layout.as_swizzle() {
                Some(swizzle) => only(
                    layout.to_string(),
                    vec![("swizzle", facts::of_swizzle(swizzle, element_bits))],
                ),
                None => Report::of_layout(layout, element_bits, Vec::new()),
            },
            Value::Tensor(tensor) => {
                let own_bits = tensor.engine.as_pointer().map(|pointer| pointer.element.bits());
                let bits = agreed(element_bits, own_bits)?;
                Report::of_layout(
                    &tensor.flagged_layout(),
                    bits,
                    vec![("data", tensor.engine.to_string())],
                )
            }
            Value::TiledCopy(copy) => {
                let rows = vec![("copy", summary(value)?), ("tiler", copy.tiler.to_string())];
                Report::of_layout(&copy.thread_values.clone().into(), None, rows)
                    .map(Report::without_memory)
            }
            Value::ThrCopy(part) => Report::of(&part.copy.clone().into(), None),
            Value::ThrMma(part) => Report::of(&part.mma.clone().into(), None),
            Value::TiledMma(mma) => {
                let mut rows = vec![("mma", summary(value)?), ("threads", mma.threads.to_string())];
                for (label, operand) in ["A", "B", "C"].into_iter().zip(Operand::ALL) {
                    rows.push((
                        label,
                        format!("{} over {}", mma.layout_tv(operand)?, mma.tile_shape(operand)?),
                    ));
                }
                only(mma.threads.to_string(), rows)
            }
            Value::CopyAtom(_) | Value::MmaAtom(_) => {
                only(summary(value)?, vec![("atom", format!("{}\n{value}", summary(value)?))])
            }
            _ => {
                let tiler: Tiler = value
                    .to()
                    .map_err(|_| value.mismatch("a layout, a tensor, a tiler, a copy or an MMA"))?;
                let (shape, size) = (tiler.shape(), tiler.shape().size()?.value());
                let rows = vec![
                    ("tiler", value.to_string()),
                    ("shape", shape.to_string()),
                    ("size", size.to_string()),
                ];
                only(value.to_string(), rows).map(|report| Report { size: Some(size), ..report })
            }
        }
    }

    fn of_layout(
        layout: &AnyLayout,
        element_bits: Option<i64>,
        mut rows: Vec<Row>,
    ) -> Result<Report> {
        let flag = layout.pointer_flag();
        let element_bits = agreed(element_bits, flag.map(|flag| flag.element_bits))?;
        let facts = Facts::of(layout)?;
        rows.push(("layout", layout.to_string()));
        rows.extend(flag.and(layout.in_elements().ok()).map(|same| ("same as", same.to_string())));
        // Several elements of a sparse layout share the bits of one.
        rows.extend(facts::rows(
            &facts,
            element_bits.filter(|_| flag.is_none_or(|it| it.sparsity.is_none())),
        ));
        let offsets = facts.offsets.as_ref();
        let extremes = offsets.and_then(|offsets| offsets.extremes);
        Ok(Report {
            layout: layout.to_string(),
            size: Some(facts.size),
            cosize: facts.cosize(),
            injective: (facts.injectivity != Injectivity::Undecided)
                .then_some(facts.injectivity == Injectivity::Injective),
            distinct_offsets: offsets.and_then(|offsets| offsets.distinct),
            min_offset: extremes.map(|(least, _)| least),
            max_offset: extremes.map(|(_, greatest)| greatest),
            gaps: offsets.and_then(|offsets| offsets.gaps()),
            widest_vector: offsets.and_then(|offsets| offsets.vector_length),
            bit_columns: offsets.and_then(|offsets| offsets.bit_columns.clone()),
            rows,
        })
    }

    /// A thread-value layout gives indices, so nothing in it is contiguous or a vector.
    fn without_memory(mut self) -> Report {
        self.rows.retain(|(label, _)| !["contiguous", "vector", "in Triton"].contains(label));
        Report { widest_vector: None, ..self }
    }
}

fn agreed(asked_bits: Option<i64>, own_bits: Option<i64>) -> Result<Option<i64>> {
    match (asked_bits, own_bits) {
        (Some(asked), Some(own)) if asked != own => Err(Diagnostic::new(format!(
            "--dtype has elements of {asked} bits, but the pointer has elements of {own}"
        ))),
        _ => Ok(asked_bits.or(own_bits)),
    }
}

/// A value on one line.
fn summary(value: &Value) -> Result<String> {
    Ok(match value {
        Value::CopyAtom(atom) => format!("{} of {}", atom.op, atom.element),
        Value::TiledCopy(copy) => {
            let (atom, threads) =
                (summary(&copy.atom.clone().into())?, copy.thread_count()?.value());
            format!("{atom}, {threads} threads over {}", copy.tiler)
        }
        Value::MmaAtom(atom) => atom.name.to_string(),
        Value::TiledMma(mma) => {
            let [a, c] = [mma.tile_shape(Operand::A)?, mma.tile_shape(Operand::C)?];
            let [m, n, k] =
                [c.mode(0)?.size()?, c.mode(1)?.size()?, a.mode(1)?.size()?].map(Int::value);
            format!("{}, {} threads over {m}x{n}x{k}", mma.atom.name, mma.threads.size()?.value())
        }
        _ => value.to_string(),
    })
}
