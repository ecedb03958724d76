//! All that is known about the cursor's cell.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::style;
use crate::query::IndexedAccesses;
use crate::query::explore::cell::{self, CellFacts, Swizzling};
use crate::render::{OwnedTile, Paint, Table};
use crate::tui::sheet::{Sheet, Source};
use crate::tui::state::State;

/// How many threads of one cell, and how many accesses, are named.
const MAX_NAMED: usize = 4;

pub(in crate::tui) fn lines(state: &State) -> Vec<Line<'static>> {
    let Some(sheet) = &state.sheet else { return Vec::new() };
    match sheet.source() {
        Source::Table(table) => of_table(state, sheet, table),
        Source::Threads(tile) => of_tile(state, tile),
        Source::Tmem(table) => {
            let facts = cell::of_tmem(table, state.camera.cursor).into_iter();
            vec![facts.flat_map(|(name, value)| fact(state, name, value)).collect()]
        }
    }
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    lines(state).iter().zip(area.rows()).for_each(|(line, row)| style::draw_cut(line, row, buffer));
}

fn fact(state: &State, name: &str, value: impl ToString) -> [Span<'static>; 3] {
    let name = style::span(&format!("{name} "), style::grey(state.colors));
    [name, style::bold(&value.to_string()), "  ".into()]
}

fn of_table(state: &State, sheet: &Sheet, table: &Table) -> Vec<Line<'static>> {
    let Some(index) = sheet.index(state.camera.cursor) else {
        // As many lines as an element has, so that the grid stays still.
        let mut lines = vec![Line::default(); of_element(state, sheet, table, 0).len()];
        lines[0].push_span("no element of the tile lies here");
        return lines;
    };
    of_element(state, sheet, table, index)
}

fn of_element(state: &State, sheet: &Sheet, table: &Table, index: i64) -> Vec<Line<'static>> {
    let [row, column] = state.camera.cursor;
    let element_bits = sheet.picture.element.as_ref().map(|element| element.bits());
    let CellFacts { coordinate, values, swizzlings } = cell::of_index(table, element_bits, index);
    let mut first = Line::default();
    if table.domain.depth() > 1 && !sheet.look.drawing.is_in_memory() {
        first.extend(fact(state, "cell", format!("({row},{column})")));
    }
    first.extend(
        fact(state, "coordinate", coordinate).into_iter().chain(fact(state, "index", index)),
    );
    let second = values.into_iter().flat_map(|(name, value)| fact(state, name, value)).collect();
    let mut lines = vec![first, second];
    // Decided by the widest that they can be, so that the grid does not jump as the cursor moves.
    let is_flat = table.domain.depth() <= 1 && table.domain.rank() <= 3;
    if table.offsets.as_ref().is_none_or(|map| is_flat && map.reach() < 1_000_000)
        || state.size.width >= 130
    {
        let second = lines.remove(1);
        lines[0].extend(second.spans);
    }
    lines.extend(swizzlings.into_iter().map(|swizzling| in_bits(state, swizzling)));
    if let Some(traffic) = &sheet.picture.traffic {
        let first = state.focus.access.saturating_sub(MAX_NAMED - 1);
        let accesses = (first..traffic.report.accesses.len()).take(MAX_NAMED);
        lines.extend(accesses.map(|access| of_access(state, &traffic.indexed, access, index)));
    }
    lines
}

/// The offset before and after, with the bits that decide underlined and those that may change
/// painted.
fn in_bits(
    state: &State,
    Swizzling { added, before, after, then_added, deciding, changing }: Swizzling,
) -> Line<'static> {
    let length = 64 - (deciding | changing | before.max(0) | after.max(0)).leading_zeros();
    let bits = |offset: i64| {
        let bit = move |bit: u32| {
            let mut look = Style::new();
            if changing >> bit & 1 == 1 {
                look = style::painted(state.colors, Paint::Category(2)).bold();
            }
            let look = if deciding >> bit & 1 == 1 { look.underlined() } else { look };
            Span::styled((offset >> bit & 1).to_string(), look)
        };
        (0..length).rev().map(bit).chain(["  ".into()])
    };
    let sum = if added == 0 { String::new() } else { format!("{}{added:+}=", before - added) };
    let shown = |name, sum, offset| {
        fact(state, name, format!("{sum}{offset}")).into_iter().chain(bits(offset))
    };
    let rest = (then_added != 0).then(|| fact(state, "then", format!("{then_added:+}")));
    let both = shown("before the swizzle", &*sum, before).chain(shown("after", "", after));
    both.chain(rest.into_iter().flatten()).collect()
}

fn named(holders: impl Iterator<Item = (i64, i64)>, count: usize) -> String {
    let names: Vec<_> =
        holders.take(MAX_NAMED).map(|(thread, value)| format!("T{thread} V{value}")).collect();
    match count.saturating_sub(names.len()) {
        _ if names.is_empty() => "no thread".to_owned(),
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

fn of_access(state: &State, traffic: &IndexedAccesses, access: usize, index: i64) -> Line<'static> {
    let made = traffic.access(access);
    let holders = traffic.holders(access, index);
    let threads =
        named(holders.iter().map(|it| (it.thread.into(), it.value.into())), holders.len());
    let text: String = made.given.name.chars().take(24).collect();
    let sign = if access == state.focus.access { '*' } else { ' ' };
    let name = format!("{sign} {} {text}", made.verb());
    let who = if made.lanes().is_none() { made.instruction() } else { threads };
    let mut line = Line::from_iter(fact(state, &name, &who));
    if let Some(focus) = traffic.addresser(access, index) {
        let ways = match traffic.ways(access, index) {
            1 => String::new(),
            ways => format!(", {ways}-way"),
        };
        line.push_span(format!(
            "warp {}, instruction {}, lane {}{ways}",
            focus.warp, focus.step, focus.lane
        ));
    }
    line
}

fn of_tile(state: &State, tile: &OwnedTile) -> Vec<Line<'static>> {
    let [row, column] = tile.turned(state.camera.cursor);
    let mut line = Line::from_iter(match tile.slots {
        Some(slots) => fact(state, "tensor memory", format!("({row},{})", slots.name(column))),
        None => fact(state, "coordinate", format!("({row},{column})")),
    });
    let Some(owner) = tile.owners.at(row, column) else {
        line.push_span("no thread holds it");
        return vec![line];
    };
    let thread = i64::from(owner.thread);
    let [warp, lane] = [thread / tile.owners.warp_lanes, thread % tile.owners.warp_lanes];
    let facts = [("thread", thread), ("value", owner.value.into()), ("warp", warp), ("lane", lane)];
    line.extend(facts.into_iter().flat_map(|(name, number)| fact(state, name, number)));
    let others = tile.owners.later_holders([row, column], thread);
    let others = (owner.holders > 1).then(|| named(others, owner.holders as usize - 1));
    [line]
        .into_iter()
        .chain(others.map(|others| Line::from_iter(fact(state, "also held by", others))))
        .collect()
}
