//! A figure as SVG.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use anstyle::RgbColor;

use super::Figure;
use super::canvas::{Anchor, Canvas, Rect, Short, Text};

const FONTS: &str = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace";

pub(crate) fn write(out: &mut dyn Write, figure: &Figure) -> io::Result<()> {
    let (width, height) = (Short(figure.width), Short(figure.height));
    write!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" "#
    )?;
    write!(out, r#"viewBox="0 0 {width} {height}" font-family="{FONTS}" text-anchor="middle" "#)?;
    writeln!(out, r#"xml:space="preserve">"#)?;
    // The ink is dark, so the figure brings its own paper to a dark page.
    writeln!(out, r##"<rect width="100%" height="100%" fill="#ffffff"/>"##)?;
    figure.draw(&mut Svg(out))?;
    writeln!(out, "</svg>")
}

struct Svg<'a>(&'a mut dyn Write);

impl Canvas for Svg<'_> {
    fn fill(&mut self, rect: Rect, color: RgbColor, hint: Option<&str>) -> io::Result<()> {
        let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(Short);
        let fill = Hex(color);
        write!(self.0, r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}""#)?;
        match hint {
            Some(hint) => writeln!(self.0, "><title>{}</title></rect>", escaped(hint)),
            None => writeln!(self.0, "/>"),
        }
    }

    fn text(&mut self, Text { x, y, size, anchor, color, text }: Text) -> io::Result<()> {
        let (x, y, fill) = (Short(x), Short(y), Hex(color));
        write!(self.0, r#"<text x="{x}" y="{y}" font-size="{size}" fill="{fill}""#)?;
        match anchor {
            Anchor::Start => write!(self.0, r#" text-anchor="start""#)?,
            Anchor::Middle => {}
            Anchor::End => write!(self.0, r#" text-anchor="end""#)?,
            Anchor::Upright => write!(self.0, r#" transform="rotate(-90 {x} {y})""#)?,
        }
        writeln!(self.0, ">{}</text>", escaped(text))
    }
}

struct Hex(RgbColor);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let RgbColor(red, green, blue) = self.0;
        write!(f, "#{:06x}", u32::from_be_bytes([0, red, green, blue]))
    }
}

fn escaped(text: &str) -> Cow<'_, str> {
    if text.contains(['&', '<', '>']) {
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into()
    } else {
        text.into()
    }
}
