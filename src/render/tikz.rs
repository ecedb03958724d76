//! A figure as TikZ that compiles quickly.
//!
//! TikZ spends milliseconds on parsing each `\node` and `\fill`. The picture therefore defines a
//! few macros over PGF's system layer, which work with every driver and parse nothing.

use std::io::{self, Write};

use anstyle::RgbColor;

use super::Figure;
use super::canvas::{Anchor, Canvas, Rect, Short, Text};
use crate::source::{Diagnostic, Result};

/// What fits pdflatex's default memory, counted in boxes.
const MAX_WEIGHT: usize = 30_000;
/// A label takes as much of that memory as this many boxes.
const LABEL_WEIGHT: usize = 2;
/// The longest side of a PDF page, in points. TeX's own limit is little more.
pub(super) const MAX_SIDE: f64 = 14_400.0;

const MACROS: &str = r"% Lengths are points. \cvC{red}{green}{blue} sets the colour, and \cvF{size} the font.
% \cvB{x}{y}{width}{height} is a box. \cvL, \cvM, \cvR and \cvU{x}{y}{text} are left-aligned,
% centred, right-aligned and upright text.
\def\cvS#1{\csname pgfsys@#1\endcsname}
\def\cvC#1#2#3{\cvS{color@rgb@fill}{#1}{#2}{#3}}
\def\cvF#1{\setbox0\hbox{\pgfinterruptpicture\fontsize{#1}{#1}\ttfamily\selectfont
  \global\expandafter\let\expandafter\cvFont\the\font\endpgfinterruptpicture}}
\def\cvB#1#2#3#4{\cvS{rect}{#1pt}{#2pt}{#3pt}{#4pt}\cvS{fill}}
\def\cvT#1#2#3#4{\setbox0\hbox to0pt{\cvFont\frenchspacing#4}\cvS{beginscope}%
  \cvS{transformcm}#1{#2pt}{#3pt}\cvS{hbox}0\cvS{endscope}}
\def\cvL#1#2#3{\cvT{1001}{#1}{#2}{#3\hss}}
\def\cvM#1#2#3{\cvT{1001}{#1}{#2}{\hss#3\hss}}
\def\cvR#1#2#3{\cvT{1001}{#1}{#2}{\hss#3}}
\def\cvU#1#2#3{\cvT{01{-1}0}{#1}{#2}{\hss#3\hss}}
";

const ADVICE: &str = "pick a window with --rows A..B and --cols A..B, or write SVG";

/// Refuses a figure that no PDF page holds.
pub(super) fn check_page(figure: &Figure) -> Result<()> {
    let side = figure.width.max(figure.height);
    if side > MAX_SIDE {
        let message = format!(
            "the figure is {side:.0} pt long, more than the {MAX_SIDE} pt of the largest page"
        );
        return Err(Diagnostic::new(message).help(format!("use --labels fit, {ADVICE}")));
    }
    Ok(())
}

/// Refuses a figure that pdflatex could not compile.
pub(crate) fn check(figure: &Figure) -> Result<()> {
    check_page(figure)?;
    figure.draw(&mut Scales(0)).map_err(|_| {
        Diagnostic::new(format!(
            "the figure has more boxes and labels than pdflatex's memory holds, about {MAX_WEIGHT}"
        ))
        .help(ADVICE)
    })
}

/// Weighs what is drawn, and stops the drawing once that is too much.
struct Scales(usize);

impl Scales {
    fn add(&mut self, weight: usize) -> io::Result<()> {
        self.0 += weight;
        if self.0 > MAX_WEIGHT { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(()) }
    }
}

impl Canvas for Scales {
    fn fill(&mut self, _: Rect, _: RgbColor, _: Option<&str>) -> io::Result<()> {
        self.add(1)
    }

    fn text(&mut self, _: Text) -> io::Result<()> {
        self.add(LABEL_WEIGHT)
    }
}

/// A fragment is the picture alone, for a document that loads `tikz`.
pub(crate) fn write(out: &mut dyn Write, figure: &Figure, is_fragment: bool) -> io::Result<()> {
    if !is_fragment {
        writeln!(out, "\\documentclass{{standalone}}\n\\usepackage{{tikz}}\n\\begin{{document}}")?;
    }
    let (width, height) = (Short(figure.width), Short(figure.height));
    writeln!(out, "\\begin{{tikzpicture}}[x=1pt,y=1pt]")?;
    write!(out, "\\useasboundingbox (0,0) rectangle ({width},{height});\n{MACROS}")?;
    figure.draw(&mut Tikz { out, height: figure.height, color: None, size: 0 })?;
    writeln!(out, "\\end{{tikzpicture}}")?;
    if is_fragment { Ok(()) } else { writeln!(out, "\\end{{document}}") }
}

struct Tikz<'a> {
    out: &'a mut dyn Write,
    /// TikZ counts upwards from the bottom.
    height: f64,
    color: Option<RgbColor>,
    size: u8,
}

impl Tikz<'_> {
    fn set_color(&mut self, color: RgbColor) -> io::Result<()> {
        if self.color.replace(color) == Some(color) {
            return Ok(());
        }
        let [red, green, blue] = [color.0, color.1, color.2].map(|it| Short(f64::from(it) / 255.0));
        write!(self.out, "\\cvC{{{red}}}{{{green}}}{{{blue}}}")
    }
}

// Each line ends in `%`, because every space would take a little of TeX's time.
impl Canvas for Tikz<'_> {
    fn fill(&mut self, rect: Rect, color: RgbColor, _: Option<&str>) -> io::Result<()> {
        self.set_color(color)?;
        let [x, y, width, height] =
            [rect.x, self.height - rect.y - rect.height, rect.width, rect.height].map(Short);
        writeln!(self.out, "\\cvB{{{x}}}{{{y}}}{{{width}}}{{{height}}}%")
    }

    fn text(&mut self, Text { x, y, size, anchor, color, text }: Text) -> io::Result<()> {
        self.set_color(color)?;
        if std::mem::replace(&mut self.size, size) != size {
            write!(self.out, "\\cvF{{{size}}}")?;
        }
        let letter = match anchor {
            Anchor::Start => 'L',
            Anchor::Middle => 'M',
            Anchor::End => 'R',
            Anchor::Upright => 'U',
        };
        writeln!(
            self.out,
            "\\cv{letter}{{{}}}{{{}}}{{{}}}%",
            Short(x),
            Short(self.height - y),
            escaped(text)
        )
    }
}

/// Text in which nothing is a command, a ligature or a shorthand of babel's. A character that
/// pdflatex's fonts lack becomes its code point.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(2 * text.len());
    for c in text.chars() {
        match c {
            '0'..='9' | 'a'..='z' | 'A'..='Z' => escaped.push(c),
            ' ' | '%' | '&' | '#' => escaped.extend(['\\', c]),
            '-' | '–' | '—' | '−' => escaped += "-{}",
            '×' => escaped += "x",
            '∘' => escaped += "o",
            '→' => escaped += "-\\char62{}",
            '…' => escaped += "...",
            '‘' | '’' => escaped += "\\char39{}",
            '“' | '”' => escaped += "\\char34{}",
            _ if "(),.+*/=@[]".contains(c) => escaped.push(c),
            _ if c.is_ascii_graphic() => escaped += &format!("\\char{}{{}}", u32::from(c)),
            'À'..='ÿ' if !"ÐÞðþ÷".contains(c) => escaped.push(c),
            _ => escaped += &format!("[U+{:04X}]", u32::from(c)),
        }
    }
    escaped
}
