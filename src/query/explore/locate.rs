//! From a typed coordinate or offset to a 1-D index.

use crate::algebra::{Int, Shape, shape};
use crate::analysis::search::{MAX_TRIES, index_at};
use crate::library::Marks;
use crate::read::{Session, Settings};
use crate::render::Table;
use crate::render::tmem::TmemTable;
use crate::source::{Diagnostic, Result, Source};

/// `3,5`, a nested coordinate or a 1-D index. A row and a column alone count from `slice_start`.
pub(crate) fn in_table(table: &Table, slice_start: i64, text: &str) -> Result<i64> {
    let (given, whole) = (coordinate(text)?, table.domain.shape());
    if given.rank() == 2 && whole.rank() > 2 {
        return Ok(slice_start + index_of(&given, &whole.take(0, 2)?)?);
    }
    index_of(&given, &whole)
}

/// The lane and the slot of an element.
pub(crate) fn in_tmem(table: &TmemTable, text: &str) -> Result<[i64; 2]> {
    let (given, whole) = (coordinate(text)?, table.domain.shape());
    let index = index_of(&given, &whole).or_else(|error| {
        // As the cells name it.
        index_of(&given, &table.named_shape()).map_err(|_| error)
    })?;
    Ok(table.places.at(index))
}

/// The row and the column, in a tile of these extents.
pub(crate) fn in_tile([rows, columns]: [i64; 2], text: &str) -> Result<[i64; 2]> {
    let index = index_of(&coordinate(text)?, &Shape::fixed(&[rows, columns]))?;
    Ok([index % rows, index / rows])
}

pub(crate) fn at_offset(table: Option<&Table>, wanted: i64) -> Result<i64> {
    let map = table.and_then(|table| table.offsets.as_ref());
    let (map, mut tries) =
        (map.ok_or_else(|| Diagnostic::new("this picture has no offsets"))?, MAX_TRIES);
    match index_at(map, wanted, &mut tries) {
        Some(index) => Ok(index),
        None if tries > 0 => Err(Diagnostic::new(format!("no cell has the offset {wanted}"))),
        None => Err(Diagnostic::new(format!("offset {wanted} is not found in {MAX_TRIES} tries"))),
    }
}

fn coordinate(text: &str) -> Result<Shape> {
    if text.is_empty() || !text.chars().all(|it| it.is_ascii_digit() || "(), ".contains(it)) {
        return Err(Diagnostic::new("expected a coordinate such as 3,5, an index, or T5 V2"));
    }
    let is_spaced = !text.contains(',');
    let listed = if is_spaced {
        text.split_whitespace().collect::<Vec<_>>().join(",")
    } else {
        text.to_owned()
    };
    let source = Source::new("", &format!("({listed})"));
    let mut given: Shape = Session::new(Settings::default())?.evaluate(source)?.value.to()?;
    while let (None, [only]) = (given.as_leaf(), given.modes()) {
        given = only.clone();
    }
    Ok(given)
}

fn index_of(given: &Shape, whole: &Shape) -> Result<i64> {
    let fits =
        |(part, at): &&(&Shape, &Int)| part.size().is_ok_and(|size| at.value() < size.value());
    match whole.split_like(given) {
        Some(parts) if parts.leaves().iter().all(fits) => Ok(shape::crd2idx(given, whole)?.value()),
        _ => Err(Diagnostic::new(
            Marks::Hidden.spell(format!("{given} is not in the shape {whole}")),
        )),
    }
}
