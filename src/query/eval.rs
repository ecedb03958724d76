//! A value as text, as source code, or as its offsets.

use std::io::{self, Write};

use serde::Serialize;

use super::{Input, Prose, Report};
use crate::algebra::{AnyLayout, Coord, Int, OffsetMap};
use crate::library::{Language, Value, WarningKind, flag_warning, to_source};
use crate::read::Evaluated;
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result};

/// The most offsets that are listed without being asked for by number.
const MAX_UNASKED_VALUES: i64 = 1 << 22;

#[derive(Serialize)]
pub(crate) struct EvalReport {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    laws_sampled: bool,
}

/// `values` asks for the offsets, and may say for how many.
pub(crate) fn of_value(
    input: &mut Input,
    Evaluated { value, span }: &Evaluated,
    values: Option<Option<i64>>,
    language: Option<Language>,
) -> Result<EvalReport> {
    let at = |error: Diagnostic| error.at(span);
    let values = values.map(|count| Values::of(value, count, input).map_err(at)).transpose()?;
    let text = match language {
        Some(language) => to_source(value, language).map_err(at)?,
        None => input.marks().spell(value),
    };
    Ok(EvalReport { text, values, laws_sampled: input.session.laws_sampled() })
}

impl Report for EvalReport {
    const PROSE: Prose = Prose::Verbatim;

    fn write_text(&self, out: &mut dyn Write, _: Screen) -> io::Result<()> {
        match (&self.values, &self.text) {
            (Some(values), _) => values.try_for_each(|value| writeln!(out, "{value}")),
            (None, text) if text.is_empty() || text.ends_with('\n') => write!(out, "{text}"),
            (None, text) => writeln!(out, "{text}"),
        }
    }
}

/// The results of a layout at the first indices. They are written as they are computed.
enum Values {
    Offsets(OffsetMap),
    /// The results of basis strides or of a ZipLayout.
    Coordinates(Vec<serde_json::Value>),
}

impl Values {
    fn of(value: &Value, wanted: Option<i64>, input: &mut Input) -> Result<Values> {
        let tensor = if let Value::Tensor(tensor) = value { Some(tensor) } else { None };
        let offsets = tensor.and_then(|tensor| tensor.offsets().ok());
        let listable = tensor.is_none() || offsets.is_some();
        let layout: AnyLayout = offsets.map_or_else(|| value.to(), Ok)?;
        let count = match (layout.size().map(Int::value), wanted) {
            (Ok(size), Some(wanted)) => size.min(wanted),
            (Ok(size), None) if size > MAX_UNASKED_VALUES => {
                return Err(Diagnostic::new(format!(
                    "the layout has {size} offsets, more than the {MAX_UNASKED_VALUES} that are \
                     listed unasked"
                ))
                .help("say how many with --values=N"));
            }
            (Ok(size), None) => size,
            (Err(_), Some(wanted)) if layout.domain().is_err() => wanted,
            (Err(error), _) => {
                return Err(
                    Diagnostic::from(error).help("say how many offsets to list with --values=N")
                );
            }
        };
        if layout.pointer_flag().is_some() {
            input.session.warn(WarningKind::Surprise, flag_warning());
        }
        match OffsetMap::over(&layout, count) {
            Ok(map) if listable => Ok(Values::Offsets(map)),
            Err(error) if count > MAX_UNASKED_VALUES / 16 => Err(error.into()),
            _ => {
                let at = |index| {
                    let coord = Coord::at(Int::runtime(index));
                    let point = match tensor {
                        Some(tensor) => tensor.at(&coord)?,
                        None => layout.apply(&coord)?,
                    };
                    Ok(as_json(&point.coordinates()?))
                };
                (0..count).map(at).collect::<Result<_>>().map(Values::Coordinates)
            }
        }
    }

    fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(&serde_json::Value) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        match self {
            Values::Offsets(map) => {
                (0..map.size()).try_for_each(|index| visit(&map.at(index).into()))
            }
            Values::Coordinates(coordinates) => coordinates.iter().try_for_each(visit),
        }
    }
}

impl Serialize for Values {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut list = serializer.serialize_seq(None)?;
        self.try_for_each(|value| list.serialize_element(value))?;
        list.end()
    }
}

fn as_json(coordinate: &crate::algebra::Shape) -> serde_json::Value {
    match coordinate.as_leaf() {
        Some(int) => int.value().into(),
        None => coordinate.modes().iter().map(as_json).collect(),
    }
}
