//! What a vector format must be able to draw. Lengths are points, from the top left corner.

use std::{fmt, io};

use anstyle::RgbColor;

/// The width of a monospaced character, as a share of the font's size. No usual font is wider.
pub(super) const CHAR_WIDTH: f64 = 0.602;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn inset(self, by: f64) -> Rect {
        let (width, height) = (self.width - 2.0 * by, self.height - 2.0 * by);
        Rect { x: self.x + by, y: self.y + by, width, height }
    }
}

/// Which point of a text lies at its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle, with the text running upwards.
    Upright,
}

/// One line in a monospaced font. Its position is on the baseline.
#[derive(Clone, Copy, Debug)]
pub(super) struct Text<'a> {
    pub x: f64,
    pub y: f64,
    /// Whole points, of which every TeX has fonts.
    pub size: u8,
    pub anchor: Anchor,
    pub color: RgbColor,
    pub text: &'a str,
}

pub(super) trait Canvas {
    /// `hint` is what the box would say if there were room.
    fn fill(&mut self, rect: Rect, color: RgbColor, hint: Option<&str>) -> io::Result<()>;

    fn text(&mut self, text: Text) -> io::Result<()>;
}

/// A length with no more digits than can be seen. It prints far quicker than a float does.
#[derive(Clone, Copy)]
pub(super) struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hundredths = (self.0 * 100.0).round() as i64;
        if hundredths < 0 {
            f.write_str("-")?;
        }
        let (whole, part) = (hundredths.abs() / 100, hundredths.abs() % 100);
        f.write_str(itoa::Buffer::new().format(whole))?;
        let digits = [b'.', b'0' + (part / 10) as u8, b'0' + (part % 10) as u8];
        let length = if part == 0 { 0 } else { 2 + usize::from(part % 10 != 0) };
        f.write_str(str::from_utf8(&digits[..length]).map_err(|_| fmt::Error)?)
    }
}
