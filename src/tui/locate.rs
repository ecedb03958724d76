//! From what is typed after `g` or `o` to a cell.

use super::sheet::{Place, Sheet, Source, extents};
use crate::algebra::{Int, OffsetMap, Shape, Stage, shape};
use crate::eval::{Marks, Session, Settings};
use crate::source::{Diagnostic, Result};

/// How many indices or digits a search for an offset may try. It runs between two frames.
const MAX_TRIES: i64 = 1 << 20;

/// A slice, and a cell in it.
type Found = Result<(i64, Place)>;

/// `3,5`, a nested coordinate, a 1-D index, or `T5 V2` for a thread's value in the given access.
pub(super) fn coordinate(sheet: &Sheet, access: usize, text: &str) -> Found {
    let text = text.trim().to_uppercase();
    if let Some(rest) = text.strip_prefix('T') {
        let (thread, value) = rest.split_once('V').unwrap_or((rest, "0"));
        return held(sheet, access, number(thread)?, number(value)?);
    }
    if text.is_empty() || !text.chars().all(|it| it.is_ascii_digit() || "(), ".contains(it)) {
        return Err(Diagnostic::new("expected a coordinate such as 3,5, an index, or T5 V2"));
    }
    let is_spaced = !text.contains(',');
    let listed =
        if is_spaced { text.split_whitespace().collect::<Vec<_>>().join(",") } else { text };
    let source = crate::source::Source::new("", &format!("({listed})"));
    let mut given: Shape = Session::new(Settings::default())?.evaluate(source)?.value.to()?;
    while let (None, [only]) = (given.as_leaf(), given.modes()) {
        given = only.clone();
    }
    match sheet.source() {
        Source::Table(table) => {
            let whole = table.domain.shape();
            // A row and a column alone stay in the slice that is shown.
            if given.rank() == 2 && whole.rank() > 2 {
                let first = sheet.index([0, 0]);
                return Ok(sheet.place(first + index_of(&given, &whole.take(0, 2)?)?));
            }
            Ok(sheet.place(index_of(&given, &whole)?))
        }
        Source::Threads(tile) => {
            let [rows, columns] = tile.turned(extents(sheet.grid()));
            let index = index_of(&given, &Shape::fixed(&[rows, columns]))?;
            Ok((sheet.slice, tile.turned([index % rows, index / rows])))
        }
    }
}

fn number(text: &str) -> Result<i64> {
    let text = text.trim_matches([' ', ',']);
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16));
    parsed.map_err(|_| Diagnostic::new(format!("`{text}` is not a number")))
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

fn held(sheet: &Sheet, access: usize, thread: i64, value: i64) -> Found {
    let found = match (sheet.source(), &sheet.picture.traffic) {
        (Source::Threads(tile), _) => {
            tile.owners.find(thread, value).map(|place| (sheet.slice, tile.turned(place)))
        }
        (_, Some(traffic)) => traffic.held(access, thread, value).map(|index| sheet.place(index)),
        (_, None) => {
            return Err(Diagnostic::new("there are no threads here: give accesses with a"));
        }
    };
    found.ok_or_else(|| Diagnostic::new(format!("thread {thread} has no value {value}")))
}

pub(super) fn offset(sheet: &Sheet, text: &str) -> Found {
    let wanted = number(text)?;
    let Source::Table(crate::render::Table { offsets: Some(map), .. }) = sheet.source() else {
        return Err(Diagnostic::new("this picture has no offsets"));
    };
    let mut tries = MAX_TRIES;
    match index_at(map, wanted, &mut tries) {
        Some(index) => Ok(sheet.place(index)),
        None if tries > 0 => Err(Diagnostic::new(format!("no cell has the offset {wanted}"))),
        None => Err(Diagnostic::new(format!("offset {wanted} is not found in {MAX_TRIES} tries"))),
    }
}

/// Undoes the swizzles and solves for the digits, so that a huge layout takes no longer.
fn index_at(map: &OffsetMap, wanted: i64, tries: &mut i64) -> Option<i64> {
    if wanted.unsigned_abs() > map.reach().unsigned_abs() {
        return None;
    }
    let undone = map.stages().iter().rev().try_fold(wanted, |offset, stage| match stage {
        Stage::Add(start) => Some(offset - start),
        Stage::Swizzle(swizzle) => Some(swizzle.apply(offset)),
        Stage::Layout(_) => None,
    });
    let Some(inner) = undone else {
        *tries -= map.size();
        return (0..map.size().min(MAX_TRIES)).find(|&index| map.at(index) == wanted);
    };
    let (mut digits, mut weight) = (Vec::new(), 1);
    for &(extent, stride) in map.modes() {
        digits.extend((stride != 0 && extent > 1).then_some(Digit { extent, stride, weight }));
        weight *= extent;
    }
    digits.sort_by_key(|digit| -digit.stride.abs());
    solve(&digits, inner, tries)
}

struct Digit {
    extent: i64,
    stride: i64,
    /// Its stride in the 1-D index.
    weight: i64,
}

/// Tries only those values of the first digit from which the others can reach `offset`.
fn solve(digits: &[Digit], offset: i64, tries: &mut i64) -> Option<i64> {
    let Some((first, rest)) = digits.split_first() else { return (offset == 0).then_some(0) };
    let reaches = || rest.iter().map(|digit| (digit.extent - 1) * digit.stride);
    let ends: [i64; 2] = [reaches().map(|it| it.min(0)).sum(), reaches().map(|it| it.max(0)).sum()];
    let [one, other] = ends.map(|reach| (offset - reach) / first.stride);
    for value in one.min(other).max(0)..=one.max(other).min(first.extent - 1) {
        *tries -= 1;
        if *tries <= 0 {
            break;
        } else if let Some(index) = solve(rest, offset - value * first.stride, tries) {
            return Some(index + value * first.weight);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_found_exactly_when_some_index_has_it() {
        for text in [
            "(3,4,2):(5,-2,7)",
            "(4,3):(0,6)",
            "Sw<2,0,2> o 3 o (4,6):(8,1)",
            "(3,5):(2,3)",
            "(4,4):(4,1) o 1 o 7:2",
        ] {
            let map = OffsetMap::new(&crate::any_layout(text).unwrap()).unwrap();
            for wanted in -20..50 {
                let exists = (0..map.size()).any(|index| map.at(index) == wanted);
                let found = index_at(&map, wanted, &mut MAX_TRIES.clone());
                assert_eq!(found.map(|index| map.at(index)), exists.then_some(wanted), "{text}");
            }
        }
    }
}
