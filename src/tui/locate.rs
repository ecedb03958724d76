//! From what is typed after `g` or `o` to a cell.

use super::sheet::{Place, Sheet, Source, extents};
use crate::query::explore::locate;
use crate::source::{Diagnostic, Result};

/// A slice, and a cell in it.
type Found = Result<(i64, Place)>;

/// `3,5`, a nested coordinate, a 1-D index, or `T5 V2` for a thread's value in the given access.
pub(super) fn coordinate(sheet: &Sheet, access: usize, text: &str) -> Found {
    let text = text.trim().to_uppercase();
    if let Some(rest) = text.strip_prefix('T') {
        let (thread, value) = rest.split_once('V').unwrap_or((rest, "0"));
        return held(sheet, access, number(thread)?, number(value)?);
    }
    Ok(match sheet.source() {
        Source::Table(table) => sheet.place(locate::in_table(table, sheet.first_index(), &text)?),
        Source::Tmem(table) => (sheet.slice, locate::in_tmem(table, &text)?),
        Source::Threads(tile) => {
            (sheet.slice, tile.turned(locate::in_tile(tile.turned(extents(sheet.grid())), &text)?))
        }
    })
}

fn number(text: &str) -> Result<i64> {
    let text = text.trim_matches([' ', ',']);
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16));
    parsed.map_err(|_| Diagnostic::new(format!("`{text}` is not a number")))
}

fn held(sheet: &Sheet, access: usize, thread: i64, value: i64) -> Found {
    let found = match (sheet.source(), &sheet.picture.traffic) {
        (Source::Threads(tile), _) => {
            tile.owners.find(thread, value).map(|place| (sheet.slice, tile.turned(place)))
        }
        (_, Some(traffic)) => {
            traffic.indexed.held(access, thread, value).map(|index| sheet.place(index))
        }
        (_, None) => {
            return Err(Diagnostic::new("there are no threads here: give accesses with a"));
        }
    };
    found.ok_or_else(|| Diagnostic::new(format!("thread {thread} has no value {value}")))
}

pub(super) fn offset(sheet: &Sheet, text: &str) -> Found {
    let table = if let Source::Table(table) = sheet.source() { Some(table) } else { None };
    Ok(sheet.place(locate::at_offset(table, number(text)?)?))
}
