//! The facts of a value.

mod cycles;
pub(crate) mod listing;
mod tmem;

use std::io::{self, Write};

use serde::Serialize;

use super::descriptors::{self, MapFields};
use super::{AccessRequest, Input, Prose, Report};
use crate::algebra::{AnyLayout, Int, Tiler};
use crate::analysis::cycles::Permutation;
use crate::analysis::facts::Facts;
use crate::analysis::properties::Injectivity;
use crate::analysis::verdict;
use crate::atoms::{Engine, Operand, Place, Tensor, TiledCopy, dimensions};
use crate::library::Value;
use crate::read::Evaluated;
use crate::render::facts::{self, Row};
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result};

/// A field is null where it does not apply or is not decided.
#[derive(Default, Serialize)]
pub(crate) struct InfoReport {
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
    permutation: Option<Permutation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tensor_memory: Option<tmem::Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    descriptor: Option<MapFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tma_instructions: Option<i64>,
    #[serde(skip)]
    rows: Vec<Row>,
}

pub(crate) fn of_value(
    input: &mut Input,
    evaluated: &Evaluated,
    dtype: Option<&str>,
) -> Result<InfoReport> {
    let request = AccessRequest { dtype: dtype.map(str::to_owned), ..AccessRequest::default() };
    let Evaluated { value, span } = &input.as_judged(evaluated, &request);
    let element = dtype.map(|text| input.element_type(text)).transpose()?;
    let report =
        InfoReport::of(value, element.map(|it| it.bits())).map_err(|error| error.at(span))?;
    let marks = input.marks();
    let rows = report.rows.iter().map(|(label, text)| (*label, marks.spell(text))).collect();
    Ok(InfoReport { layout: marks.spell(&report.layout), rows, ..report })
}

impl Report for InfoReport {
    const PROSE: Prose = Prose::Description;

    fn write_text(&self, out: &mut dyn Write, _: Screen) -> io::Result<()> {
        write!(out, "{}", facts::aligned(&self.rows))
    }
}

impl InfoReport {
    fn of(value: &Value, element_bits: Option<i64>) -> Result<InfoReport> {
        let only = |layout: String, rows: Vec<Row>| {
            Ok(InfoReport { layout, rows, ..InfoReport::default() })
        };
        if let Some(tma) = value.tma().filter(|_| !matches!(value, Value::CopyOp(_))) {
            let copy = value.to::<TiledCopy>().ok();
            let mut rows = vec![("copy", summary(value)?)];
            rows.extend(descriptors::rows(tma));
            rows.extend(copy.as_ref().map(|copy| ("layout", copy.thread_values.to_string())));
            let layout = copy.map_or(summary(value)?, |copy| copy.thread_values.to_string());
            let (descriptor, tma_instructions) = (MapFields::of(tma), tma.instructions());
            return Ok(InfoReport { descriptor, tma_instructions, ..only(layout, rows)? });
        }
        match value {
            Value::Layout(layout) => match layout.as_swizzle() {
                Some(swizzle) => only(
                    layout.to_string(),
                    vec![("swizzle", facts::of_swizzle(swizzle, element_bits))],
                ),
                None => InfoReport::of_layout(layout, None, element_bits, Vec::new()),
            },
            Value::Tensor(tensor) if tensor.is_in_tmem() => {
                InfoReport::in_tmem(tensor, element_bits)
            }
            Value::Tensor(tensor) if let Engine::Sparse(pointer) = &tensor.engine => {
                agreed(element_bits, Some(pointer.stored.element.bits()))?;
                let held =
                    format!("{}; offsets below count logical elements", pointer.value_type());
                let rows = vec![("data", pointer.to_string()), ("elements", held)];
                InfoReport::of_layout(&tensor.flagged_layout(), None, None, rows)
            }
            Value::Tensor(tensor) => {
                let own_bits = tensor.engine.as_pointer().map(|pointer| pointer.element.bits());
                let bits = agreed(element_bits, own_bits)?;
                let mut rows = vec![("data", tensor.engine.to_string())];
                if let Some(Place::Aligned(bytes)) = tensor.engine.as_pointer().map(|it| it.place) {
                    rows.push(("aligned to", format!("{bytes} B")));
                }
                if let Engine::Descriptor(_, first) = &tensor.engine {
                    rows.extend(descriptors::rows_of_iterator(first.as_ref()));
                }
                InfoReport::of_layout(&tensor.flagged_layout(), Some(tensor), bits, rows)
            }
            Value::TiledCopy(copy) => {
                let rows = vec![("copy", summary(value)?), ("tiler", copy.tiler.to_string())];
                InfoReport::of_layout(&copy.thread_values.clone().into(), None, None, rows)
                    .map(InfoReport::without_memory)
            }
            Value::Distributed(tile) => {
                let rows =
                    vec![("tensor", format!("{} of {}", dimensions(&tile.shape), tile.element))];
                InfoReport::of_layout(&tile.thread_values().into(), None, None, rows)
                    .map(InfoReport::without_memory)
            }
            Value::ThrCopy(part) => InfoReport::of(&part.copy.clone().into(), None),
            Value::ThrMma(part) => InfoReport::of(&part.mma.clone().into(), None),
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
                only(value.to_string(), rows)
                    .map(|report| InfoReport { size: Some(size), ..report })
            }
        }
    }

    fn of_layout(
        layout: &AnyLayout,
        tensor: Option<&Tensor>,
        element_bits: Option<i64>,
        mut rows: Vec<Row>,
    ) -> Result<InfoReport> {
        let flag = layout.pointer_flag();
        let element_bits = agreed(element_bits, flag.map(|flag| flag.element_bits))?;
        let counts = |it: &&Tensor| matches!(it.engine, Engine::Pointer(_) | Engine::Counting(_));
        let placed = tensor.filter(counts).and_then(|tensor| tensor.placed_layout().ok());
        let pointer = tensor.and_then(|tensor| tensor.engine.as_pointer());
        let facts = Facts::of(placed.as_ref().unwrap_or(layout), pointer)?;
        rows.push(("layout", layout.to_string()));
        let same = placed.or_else(|| layout.in_elements().ok()).filter(|same| same != layout);
        rows.extend(same.map(|same| ("same as", same.to_string())));
        // Several elements of a sparse layout share the bits of one.
        rows.extend(facts::rows(
            &facts,
            element_bits.filter(|_| flag.is_none_or(|it| it.sparsity.is_none())),
        ));
        let offsets = facts.offsets.as_ref();
        let extremes = offsets.and_then(|offsets| offsets.extremes);
        Ok(InfoReport {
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
            permutation: cycles::of(&facts, &mut rows),
            rows,
            ..InfoReport::default()
        })
    }

    /// A thread-value layout gives indices, so nothing in it is contiguous or a vector.
    fn without_memory(mut self) -> InfoReport {
        self.rows.retain(|(label, _)| !["contiguous", "vector", "in Triton"].contains(label));
        InfoReport { widest_vector: None, ..self }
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
        Value::CopyAtom(atom) => format!("{} of {}", atom.op, atom.value_type),
        Value::TiledCopy(copy) => {
            let (atom, threads) =
                (summary(&copy.atom.clone().into())?, copy.thread_count()?.value());
            let who = if copy.atom.op.tma.is_some() { "block" } else { "thread" };
            format!("{atom}, {} over {}", verdict::count(threads, who), copy.tiler)
        }
        Value::Distributed(tile) => format!("{value} over {}", dimensions(&tile.shape)),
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
