//! The colours of paints.
//!
//! A painted cell sets both its fill and its ink, so it reads the same on light and dark terminals.
//! The hues are those of Paul Tol's "light" scheme, which was made for colour-blind readers and for
//! black labels. Good and bad differ in lightness as well as in hue.

use anstyle::{Ansi256Color, Color, RgbColor, Style};

use super::{Cell, Emphasis, Paint};

const HUES: [u32; 8] =
    [0x77aadd, 0xee8866, 0xeedd88, 0x44bb99, 0xffaabb, 0x99ddff, 0xbbcc33, 0xdddddd];
/// How much white each further round of the hues takes. With more, some meet in 256 colours.
const TINT_STEP: f64 = 0.11;
/// Among tiles grey would look unused, so violet takes its place.
const TILE_HUES: [u32; 8] = {
    let mut hues = HUES;
    hues[7] = 0xbb99ee;
    hues
};
/// What each round of the hues is mixed with among tiles, and how much.
const SHADES: [(RgbColor, f64); 3] = [(WHITE, 0.0), (WHITE, 0.62), (BLACK, 0.24)];
pub(super) const TILE_COLORS: i64 = (HUES.len() * SHADES.len()) as i64;
/// Evenly spaced stops of the heat scale, which darkens all the way.
const HEAT: [u32; 4] = [0xfdf6c8, 0xbfe3b4, 0x7cc6cc, 0x6f9fdc];

pub(crate) const BLACK: RgbColor = rgb(0x111111);
pub(crate) const WHITE: RgbColor = rgb(0xffffff);
/// Legible on both black and white.
pub(crate) const GREY: RgbColor = rgb(0x808080);

const fn rgb(hex: u32) -> RgbColor {
    RgbColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub(crate) fn blend(from: RgbColor, to: RgbColor, share: f64) -> RgbColor {
    let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round();
    RgbColor(mix(from.0, to.0) as u8, mix(from.1, to.1) as u8, mix(from.2, to.2) as u8)
}

/// Nothing, where the background shows.
pub(crate) fn fill(paint: Paint) -> Option<RgbColor> {
    Some(match paint {
        Paint::Empty => return None,
        Paint::Plain => rgb(0xe4e4e4),
        Paint::Good => rgb(0x99ccee),
        Paint::Conflict => rgb(0xcc3311),
        Paint::Category(number) => {
            let tint = number.div_euclid(8).rem_euclid(4) as f64 * TINT_STEP;
            blend(rgb(HUES[number.rem_euclid(8) as usize]), WHITE, tint)
        }
        Paint::Tile(number) => {
            let number = number.rem_euclid(TILE_COLORS) as usize;
            let (other, share) = SHADES[number / HUES.len()];
            blend(rgb(TILE_HUES[number % HUES.len()]), other, share)
        }
        Paint::Heat(level) => {
            let place = f64::from(level) / 256.0 * (HEAT.len() - 1) as f64;
            blend(rgb(HEAT[place as usize]), rgb(HEAT[place as usize + 1]), place.fract())
        }
    })
}

/// The colour of a label on that fill.
pub(crate) fn ink(paint: Paint) -> RgbColor {
    match paint {
        Paint::Empty => GREY,
        Paint::Conflict => WHITE,
        _ => BLACK,
    }
}

/// How many colours a terminal takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Colors {
    #[default]
    None,
    Indexed,
    True,
}

impl Colors {
    /// What the terminal announces, if colour is wanted at all.
    pub fn of_terminal(wanted: bool) -> Colors {
        match (wanted, anstyle_query::truecolor()) {
            (false, _) => Colors::None,
            (true, false) => Colors::Indexed,
            (true, true) => Colors::True,
        }
    }

    pub fn nearest(self, color: RgbColor) -> Option<Color> {
        match self {
            Colors::None => None,
            Colors::Indexed => Some(indexed(color).into()),
            Colors::True => Some(color.into()),
        }
    }

    /// How a cell looks on a terminal. A dim one has no fill, since none is faint on every theme.
    pub fn style(self, cell: &Cell) -> Style {
        let paint = if cell.emphasis == Emphasis::Dim { Paint::Empty } else { cell.paint };
        let style = Style::new()
            .fg_color(self.nearest(ink(paint)))
            .bg_color(fill(paint).and_then(|fill| self.nearest(fill)));
        if cell.emphasis == Emphasis::Lit && self != Colors::None { style.bold() } else { style }
    }
}

/// The nearest entry of the colour cube or the grey ramp, which themes leave alone.
fn indexed(RgbColor(red, green, blue): RgbColor) -> Ansi256Color {
    if red == green && green == blue && red < 243 {
        return Ansi256Color(232 + red.saturating_sub(3) / 10);
    }
    // The cube's levels are 0, and then 95 to 255 in steps of 40.
    let level = |channel: u8| if channel < 48 { 0 } else { (channel.max(75) - 35) / 40 };
    Ansi256Color(16 + 36 * level(red) + 6 * level(green) + level(blue))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn luminance(RgbColor(red, green, blue): RgbColor) -> f64 {
        let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
        0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue)
    }

    #[test]
    fn every_label_has_the_contrast_that_wcag_asks_of_text() {
        let paints = (0..32).map(Paint::Category).chain((0..=255).map(Paint::Heat));
        let paints = paints.chain((0..TILE_COLORS).map(Paint::Tile));
        for paint in paints.chain([Paint::Plain, Paint::Good, Paint::Conflict]) {
            let [fill, ink] = [fill(paint).unwrap(), ink(paint)].map(|it| luminance(it) + 0.05);
            assert!(fill.max(ink) / fill.min(ink) >= 4.5, "{paint:?}");
        }
    }

    #[test]
    fn neighbouring_categories_differ_with_256_colours() {
        let shown = |number| indexed(fill(Paint::Category(number)).unwrap());
        for number in 0..32 {
            for other in number + 1..number + 8 {
                assert_ne!(shown(number), shown(other), "{number} and {other}");
            }
        }
    }
}
