//! The format of CuTe's `print_latex`, byte for byte.

use std::io::{self, Write};
use std::ops::Range;

use super::tikz::MAX_SIDE;
use super::{OwnedTile, Subject};
use crate::algebra::OffsetMap;
use crate::analysis::owners::Owners;
use crate::library::Marks;
use crate::source::Result;

const PICTURE: &str = "\\begin{tikzpicture}[x={(0cm,-1cm)},y={(1cm,0cm)},every \
                       node/.style={minimum size=1cm, outer sep=0pt}]";
const CELL_POINTS: f64 = 28.46;
/// What the numbers of the rows and the columns take, at most.
const MARGIN_CELLS: i64 = 3;
/// The percentage of black for each offset, modulo 8.
const GREYS: [u8; 8] = [0, 40, 20, 60, 10, 50, 30, 70];

/// One of the drawings that `print_latex` makes.
pub(crate) struct CuteLatex<'a> {
    comments: Vec<(&'static str, String)>,
    body: Body<'a>,
}

enum Body<'a> {
    Offsets(&'a OffsetMap, [i64; 2]),
    /// A thread-value layout, or a copy's source with its destination.
    Tile(&'a Owners, Option<&'a Owners>),
    Mma([&'a Owners; 3]),
}

impl<'a> CuteLatex<'a> {
    /// Nothing, if `print_latex` does not take the subject.
    pub fn new(subject: &'a Subject, marks: Marks) -> Result<Option<CuteLatex<'a>>> {
        let name = |tile: &OwnedTile| marks.spell(&tile.owners.name);
        let (comments, body) = match subject {
            Subject::Table(table) if table.domain.rank() <= 2 => {
                let Some(offsets) = &table.offsets else { return Ok(None) };
                let padded = table.tensor.layout.lift(|layout| layout.padded_to(2))?;
                let extents = [0, 1].map(|mode| table.extents().get(mode).copied().unwrap_or(1));
                (
                    vec![("Layout", marks.spell(table.as_cute_names_it(&padded)))],
                    Body::Offsets(offsets, extents),
                )
            }
            Subject::Tiles { tiles, thread: None, .. } => match &tiles[..] {
                [tile] if tile.slots.is_some() => return Ok(None),
                [tile] => (vec![("Layout TV", name(tile))], Body::Tile(&tile.owners, None)),
                [from, to] => (
                    vec![("Layout S TV", name(from)), ("Layout D TV", name(to))],
                    Body::Tile(&from.owners, Some(&to.owners)),
                ),
                [a, b, c] => (
                    vec![("LayoutC", name(c)), ("LayoutA", name(a)), ("LayoutB", name(b))],
                    Body::Mma([&a.owners, &b.owners, &c.owners]),
                ),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(CuteLatex { comments, body }))
    }

    /// Whether a page can be as long as the drawing, whose cells take a centimetre each.
    pub fn fits_a_page(&self) -> bool {
        let sides = match self.body {
            Body::Offsets(_, extents) => extents,
            Body::Tile(source, None) => source.extents,
            Body::Tile(source, Some(_)) => [source.extents[0], 2 * source.extents[1] + 3],
            Body::Mma([a, _, c]) => c.extents.map(|side| side + a.extents[1] + 1),
        };
        sides.into_iter().all(|side| (side + MARGIN_CELLS) as f64 * CELL_POINTS <= MAX_SIDE)
    }

    /// Whether CuTe draws the atoms along K at places of C that they do not hold.
    pub fn misplaces_c(&self) -> bool {
        matches!(self.body, Body::Mma([_, _, c]) if c.has_stand_ins())
    }

    pub fn write(&self, out: &mut dyn Write, is_fragment: bool) -> io::Result<()> {
        self.comments.iter().try_for_each(|(what, text)| writeln!(out, "% {what}: {text}"))?;
        if !is_fragment {
            writeln!(
                out,
                "\\documentclass[convert]{{standalone}}\n\\usepackage{{tikz}}\n\n\\\
                 begin{{document}}"
            )?;
        }
        writeln!(out, "{PICTURE}\n")?;
        match self.body {
            Body::Offsets(offsets, [rows, columns]) => {
                for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |it| (row, it)))
                {
                    let offset = offsets.at(row + rows * column);
                    let grey = GREYS[offset.rem_euclid(8) as usize];
                    writeln!(
                        out,
                        "\\node[fill=black!{grey:02}] at ({row},{column}) {{{offset}}};"
                    )?;
                }
                let area = Area::at(0, 0, [rows, columns]);
                area.write_grid(out)?;
                area.write_margins(out, -1)?;
            }
            Body::Tile(source, destination) => {
                Area::at(0, 0, source.extents).write_tile(out, source, -1)?;
                if let Some(destination) = destination {
                    let width = destination.extents[1];
                    Area::at(0, width + 3, destination.extents).write_tile(
                        out,
                        destination,
                        width,
                    )?;
                }
            }
            Body::Mma([a, b, c]) => {
                let [width, depth] = b.extents;
                write_owners(out, c, |place| place)?;
                Area::at(0, 0, c.extents).write_grid(out)?;
                Area::at(0, -depth - 1, a.extents).write_tile(out, a, -1)?;
                write_owners(out, b, |[n, k]| [k - depth - 1, n])?;
                let area = Area::at(-depth - 1, 0, [depth, width]);
                area.write_grid(out)?;
                area.write_column_numbers(out)?;
                area.write_row_numbers(out, -1)?;
            }
        }
        writeln!(out, "\\end{{tikzpicture}}")?;
        if is_fragment { Ok(()) } else { writeln!(out, "\\end{{document}}") }
    }
}

fn write_owners(
    out: &mut dyn Write,
    owners: &Owners,
    moved: impl Fn([i64; 2]) -> [i64; 2],
) -> io::Result<()> {
    for ([thread, value], place) in owners.first_visits() {
        // Blue, green, yellow and red, and then the same again but paler.
        let low = if thread % 8 < 4 { 175 } else { 210 };
        let hues = [[low, low, 255], [low, 255, low], [255, 255, low], [255, low, low]];
        let ([red, green, blue], [row, column]) = (hues[thread as usize % 4], moved(place));
        write!(out, "\\node[fill={{rgb,255:red,{red};green,{green};blue,{blue}}}] ")?;
        writeln!(out, "at ({row},{column}) {{\\shortstack{{T{thread} \\\\ V{value}}}}};")?;
    }
    Ok(())
}

/// The cells of the page that one grid covers.
struct Area {
    rows: Range<i64>,
    columns: Range<i64>,
}

impl Area {
    fn at(top: i64, left: i64, [rows, columns]: [i64; 2]) -> Area {
        Area { rows: top..top + rows, columns: left..left + columns }
    }

    /// The row numbers stand in the column `margin` of the tile.
    fn write_tile(&self, out: &mut dyn Write, owners: &Owners, margin: i64) -> io::Result<()> {
        write_owners(out, owners, |[row, column]| {
            [self.rows.start + row, self.columns.start + column]
        })?;
        self.write_grid(out)?;
        self.write_margins(out, margin)
    }

    fn write_grid(&self, out: &mut dyn Write) -> io::Result<()> {
        let Area { rows, columns } = self;
        write!(out, "\\draw[color=black,thick,shift={{(-0.5,-0.5)}}] ")?;
        writeln!(out, "({},{}) grid ({},{});\n", rows.start, columns.start, rows.end, columns.end)
    }

    fn write_margins(&self, out: &mut dyn Write, margin: i64) -> io::Result<()> {
        self.write_row_numbers(out, margin)?;
        self.write_column_numbers(out)
    }

    fn write_row_numbers(&self, out: &mut dyn Write, margin: i64) -> io::Result<()> {
        write_numbers(out, self.rows.clone().map(|row| (row, self.columns.start + margin)))
    }

    fn write_column_numbers(&self, out: &mut dyn Write) -> io::Result<()> {
        write_numbers(out, self.columns.clone().map(|column| (self.rows.start - 1, column)))
    }
}

fn write_numbers(out: &mut dyn Write, places: impl Iterator<Item = (i64, i64)>) -> io::Result<()> {
    places.enumerate().try_for_each(|(number, (row, column))| {
        writeln!(out, "\\node at ({row},{column}) {{\\Large{{\\texttt{{{number}}}}}}};")
    })
}
