//! Draws the visible cells of any grid, at any zoom.

use std::collections::BTreeSet;

use ratatui::buffer::Buffer;
use ratatui::layout::Position;
use ratatui::style::Style;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::style::{self, CURSOR};
use crate::render::palette::{self, BLACK, Colors, WHITE};
use crate::render::{Boundary, Cell, Emphasis, Paint, Scene};
use crate::tui::sheet::Place;
use crate::tui::viewport::{Viewport, Zoom};

/// One for each hue and tint. A digit would be read as the number of a bank or a thread.
const CATEGORIES: &[u8; 32] = b"abcdefghABCDEFGHpqrstuvwPQRSTUVW";

/// Why a cell stands out. A later reason outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    None,
    /// The scene has lit it, and its colour is the point.
    Lit,
    /// The banks serve it together with the cursor's cell.
    Chosen,
    /// It is a vector, and only some of it is chosen.
    PartlyChosen,
    /// It has the cursor's offset or thread.
    Alias,
    Cursor,
}

impl Mark {
    pub fn sign(self) -> char {
        match self {
            Mark::None => ' ',
            Mark::Cursor => '>',
            Mark::Alias => '~',
            Mark::Chosen | Mark::Lit => '*',
            Mark::PartlyChosen => ':',
        }
    }

    /// Of a cell that joins two.
    fn beside(self, other: Mark) -> Mark {
        let is_mixed = self != other && self.max(other) == Mark::Chosen;
        if is_mixed { Mark::PartlyChosen } else { self.max(other) }
    }
}

/// Returns the marks that it has drawn.
pub(super) fn draw(
    viewport: &Viewport,
    colors: Colors,
    mark: impl Fn(Place) -> Mark,
    buffer: &mut Buffer,
) -> BTreeSet<Mark> {
    let mut used = BTreeSet::new();
    let Viewport { grid, area, margin, rows_per_line, .. } = viewport;
    let mut put = |Position { x, y }, text: &str, style: Style| {
        if area.contains(Position { x, y }) {
            buffer.set_stringn(x, y, text, usize::from(area.right() - x), style);
        }
    };
    let (grey, width) = (style::grey(colors), usize::from(viewport.cell_width));
    let in_margin = |text: &str| format!("{text:>0$}", usize::from(*margin).saturating_sub(1));
    let [top, left] = [grid.rows.window.start, grid.columns.window.start];
    put(area.as_position(), &in_margin(&grid.rows.name), grey);
    let step = (grid.columns.label_width() + 1).div_ceil(width).next_power_of_two() as i64;
    for column in grid.columns.window.clone().filter(|column| column % step == 0) {
        let (label, x) = (grid.columns.label(column), viewport.position(top, column).x);
        let indent =
            if viewport.zoom == Zoom::Pixels { 0 } else { width.saturating_sub(label.len()) };
        if usize::from(x) + indent + label.len() <= area.right().into() {
            put(Position::new(x + indent as u16, area.y), &label, grey);
        }
    }
    for row in grid.rows.window.clone().step_by(*rows_per_line as usize) {
        let y = viewport.position(row, left).y;
        put(Position::new(area.x, y), &in_margin(&grid.rows.label(row)), grey);
        let ends_part =
            viewport.zoom != Zoom::Pixels && grid.rows.boundary_before(row + 1).is_some();
        for column in grid.columns.window.clone() {
            let mut marked = |row| {
                let elements = column * viewport.span..(column + 1) * viewport.span;
                let mark = elements
                    .map(|column| mark([row, column]))
                    .reduce(Mark::beside)
                    .unwrap_or(Mark::None);
                used.insert(mark);
                (grid.cell(row, column), mark)
            };
            let (text, style) = match (marked(row), rows_per_line) {
                ((cell, mark), 1) => {
                    let text =
                        text(viewport, &cell, mark, grid.columns.boundary_before(column), colors);
                    (text, look(&cell, mark, colors))
                }
                (upper, _) => halves(
                    upper,
                    grid.rows.window.contains(&(row + 1)).then(|| marked(row + 1)),
                    colors,
                ),
            };
            let style = if ends_part { style.underlined() } else { style };
            put(viewport.position(row, column), &text, style);
        }
    }
    used
}

fn text(
    viewport: &Viewport,
    cell: &Cell,
    mark: Mark,
    boundary: Option<Boundary>,
    colors: Colors,
) -> String {
    let sign = match (mark, boundary) {
        (Mark::Cursor, _) if colors != Colors::None => ' ',
        _ if mark != Mark::None => mark.sign(),
        _ if viewport.zoom != Zoom::Labels => ' ',
        (_, Some(Boundary::Minor)) => '│',
        (_, Some(Boundary::Major)) => '┃',
        (_, None) => ' ',
    };
    let room = usize::from(viewport.cell_width) - 1;
    match viewport.zoom {
        // Part of a number would be taken for the whole.
        Zoom::Labels if cell.label.width() > room => format!("{sign}{}", "#".repeat(room)),
        Zoom::Labels if mark == Mark::None => format!("{sign}{:>room$}", cell.label),
        Zoom::Labels => format!("{}{sign}{}", " ".repeat(room - cell.label.width()), cell.label),
        Zoom::Blocks if colors == Colors::None => format!("{sign}{}", glyph(cell.paint)),
        Zoom::Blocks => format!("{sign} "),
        Zoom::Pixels => glyph(cell.paint).to_string(),
    }
}

/// A paint as one character, for a terminal without colour.
fn glyph(paint: Paint) -> char {
    match paint {
        Paint::Empty => '.',
        Paint::Plain | Paint::Good => 'o',
        Paint::Conflict => 'X',
        Paint::Category(number) | Paint::Tile(number) => {
            CATEGORIES[number.rem_euclid(32) as usize].into()
        }
        Paint::Heat(level) => ['·', '░', '▒', '▓'][usize::from(level / 64)],
    }
}

/// A lit cell is dark among light ones, which needs no eye for hue.
fn look(cell: &Cell, mark: Mark, colors: Colors) -> Style {
    match mark {
        Mark::Cursor => style::selected(colors),
        Mark::None if cell.emphasis == Emphasis::Dim => style::grey(colors),
        Mark::None => style::painted(colors, cell.paint),
        Mark::Lit => style::painted(colors, cell.paint).bold(),
        Mark::Alias | Mark::Chosen | Mark::PartlyChosen => {
            style::pair(colors, WHITE, lit_fill(cell)).bold()
        }
    }
}

fn lit_fill(cell: &Cell) -> Option<anstyle::RgbColor> {
    Some(palette::blend(palette::fill(cell.paint).unwrap_or(WHITE), BLACK, 0.62))
}

/// Two cells, one above the other, in one character.
fn halves(upper: (Cell, Mark), lower: Option<(Cell, Mark)>, colors: Colors) -> (String, Style) {
    let fill = |(cell, mark): (Cell, Mark)| match mark {
        Mark::Cursor => Some(CURSOR),
        Mark::None | Mark::Lit => {
            palette::fill(cell.paint).filter(|_| cell.emphasis != Emphasis::Dim)
        }
        Mark::Alias | Mark::Chosen | Mark::PartlyChosen => lit_fill(&cell),
    };
    match (fill(upper), lower.and_then(fill)) {
        (Some(upper), lower) => ("▀".to_owned(), style::pair(colors, upper, lower)),
        (None, Some(lower)) => ("▄".to_owned(), style::pair(colors, lower, None)),
        (None, None) => (" ".to_owned(), Style::new()),
    }
}

/// The keys of a scene that explain a cell in the viewports.
pub(super) fn drawn_keys<'a>(
    scene: &Scene,
    viewports: impl Iterator<Item = &'a Viewport>,
) -> Vec<(Cell, String)> {
    Scene { grids: viewports.map(|it| it.grid.clone()).collect(), ..scene.clone() }.drawn_keys()
}

/// As many of the keys as fit in `width`.
pub(super) fn legend(keys: &[(Cell, String)], colors: Colors, width: u16) -> Line<'static> {
    let mut line = Line::default();
    for (cell, meaning) in
        keys.iter().filter(|(it, _)| colors != Colors::None || !it.label.is_empty())
    {
        let sample = style::span(&format!("{:1}", cell.label), style::painted(colors, cell.paint));
        let meaning = style::span(&format!(" {meaning} "), style::grey(colors));
        if line.width() + sample.width() + meaning.width() > usize::from(width) + 1 {
            break;
        }
        line.extend([sample, meaning]);
    }
    line
}
