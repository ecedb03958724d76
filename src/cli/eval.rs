//! `cute-viz eval`.

use serde::Serialize;

use super::input::{Input, InputArgs};
use super::{Outcome, output};
use crate::algebra::{AnyLayout, Coord, Int, OffsetMap};
use crate::eval::{Evaluated, Language, Value, WarningKind, flag_warning, to_source};
use crate::source::{Diagnostic, Result};

/// The most offsets that are listed without being asked for by number.
const MAX_UNASKED_VALUES: i64 = 1 << 22;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz eval 'logical_divide((8,6):(1,8), (4,2))'
  cute-viz eval 'Sw<2,0,2> o (4,4):(4,1)' --values
  cute-viz eval 'tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))' --as cpp")]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// List the offsets by 1-D index instead, or only the first N
    #[arg(long, value_name = "N", require_equals = true, value_parser = clap::value_parser!(i64).range(0..))]
    values: Option<Option<i64>>,
    /// Write the value as source code
    #[arg(long = "as", value_name = "LANGUAGE", conflicts_with = "values")]
    language: Option<Language>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    laws_sampled: bool,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let Evaluated { value, span } = input.value(args.expression.as_deref())?;
        let at = |error: Diagnostic| error.at(&span);
        let values =
            args.values.map(|count| Values::of(&value, count, input).map_err(at)).transpose()?;
        let text = match args.language {
            Some(language) => to_source(&value, language).map_err(at)?,
            None => input.spell(&value),
        };
        let warnings = input.warnings();
        match values {
            _ if args.json => output::json(
                &Report { text, values, laws_sampled: input.session.laws_sampled },
                &warnings,
            ),
            Some(values) => {
                output::stream(|out| values.try_for_each(|value| writeln!(out, "{value}")))
            }
            None if text.is_empty() || text.ends_with('\n') => output::text(&text),
            None => output::text(&(text + "\n")),
        }
    })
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
                    Ok(as_json(&point.coordinates()))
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
