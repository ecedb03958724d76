//! The one font of PNG and PDF figures, which is part of the program: DejaVu Sans Mono.

use std::io;

use ttf_parser::{Face, GlyphId};

use super::canvas::{Anchor, CHAR_WIDTH, Text};
use crate::source::Diagnostic;

pub(super) const NAME: &str = "DejaVuSansMono";

pub(super) fn data() -> &'static [u8] {
    dejavu::sans_mono::regular()
}

pub(super) fn face() -> Face<'static> {
    Face::parse(data(), 0).expect("the built-in font is valid")
}

/// A line of glyphs, each `CHAR_WIDTH` of the size after the last.
pub(super) struct Line {
    pub glyphs: Vec<(char, GlyphId)>,
    /// Where its baseline starts.
    pub start: [f64; 2],
    /// The unit vector along which it runs.
    pub along: [f64; 2],
}

impl Line {
    pub fn of(text: &Text, face: &Face) -> io::Result<Line> {
        let glyph = |character: char| {
            let lacking =
                || io::Error::other(format!("the font of PNG and PDF has no `{character}`"));
            Ok((character, face.glyph_index(character).ok_or_else(lacking)?))
        };
        let glyphs = text.text.chars().map(glyph).collect::<io::Result<Vec<_>>>()?;
        let length = glyphs.len() as f64 * CHAR_WIDTH * f64::from(text.size);
        let (before, along) = match text.anchor {
            Anchor::Start => (0.0, [1.0, 0.0]),
            Anchor::Middle => (length / 2.0, [1.0, 0.0]),
            Anchor::End => (length, [1.0, 0.0]),
            Anchor::Upright => (length / 2.0, [0.0, -1.0]),
        };
        Ok(Line { glyphs, start: [text.x - before * along[0], text.y - before * along[1]], along })
    }
}

/// For the error of [`Line::of`], which is the only way for these formats' drawing to fail.
pub(super) fn refusal(lacking: io::Error) -> Diagnostic {
    Diagnostic::new(lacking.to_string()).help("give another --title, or write SVG")
}
