//! A figure as PNG. Boxes end on whole pixels, so they stay sharp; only text is smoothed.

use std::io;

use ab_glyph_rasterizer::{Point, Rasterizer, point};
use anstyle::RgbColor;
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use super::Figure;
use super::canvas::{CHAR_WIDTH, Canvas, Rect, Text};
use super::font::{self, Line};
use crate::source::{Diagnostic, Result};

/// Enough for the smallest labels.
const PIXELS_PER_POINT: f64 = 3.0;
const POINTS_PER_METRE: f64 = 72.0 / 0.0254;
const MAX_PIXELS: f64 = 50e6;

pub(crate) fn encode(figure: &Figure) -> Result<Vec<u8>> {
    let [width, height] = [figure.width, figure.height].map(|it| (it * PIXELS_PER_POINT).ceil());
    if width * height > MAX_PIXELS {
        return Err(Diagnostic::new(format!(
            "the figure takes {width} x {height} pixels, more than the {} million of a PNG",
            MAX_PIXELS / 1e6
        ))
        .help("use --labels fit, pick a window with --rows A..B and --cols A..B, or write SVG"));
    }
    let (width, height) = (width as usize, height as usize);
    let mut image =
        Image { width, height, pixels: vec![[u8::MAX; 3]; width * height], face: font::face() };
    figure.draw(&mut image).map_err(font::refusal)?;
    image.compressed().map_err(|error| Diagnostic::new(format!("cannot make the PNG: {error}")))
}

struct Image {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 3]>,
    face: Face<'static>,
}

impl Image {
    fn compressed(&self) -> std::result::Result<Vec<u8>, ::png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = ::png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(::png::ColorType::Rgb);
        // Flat colours and repeated glyphs compress best as they are.
        encoder.set_filter(::png::Filter::NoFilter);
        let density = (PIXELS_PER_POINT * POINTS_PER_METRE).round() as u32;
        let unit = ::png::Unit::Meter;
        encoder.set_pixel_dims(Some(::png::PixelDimensions { xppu: density, yppu: density, unit }));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }

    /// `place` takes a point of the font's grid to a point of the image.
    fn glyph(&mut self, glyph: GlyphId, ink: [u8; 3], place: impl Fn(f32, f32) -> [f64; 2]) {
        let Some(bounds) = self.face.glyph_bounding_box(glyph) else { return };
        let low = place(bounds.x_min.into(), bounds.y_min.into());
        let high = place(bounds.x_max.into(), bounds.y_max.into());
        // A pixel to spare on each side keeps rounding inside the raster.
        let [left, top] = [0, 1].map(|axis| low[axis].min(high[axis]).floor() - 1.0);
        let [width, height] = [0, 1].map(|axis| (low[axis] - high[axis]).abs() as usize + 4);
        let mut outline = Outline {
            raster: Rasterizer::new(width, height),
            place: |x, y| {
                let [x, y] = place(x, y);
                point((x - left) as f32, (y - top) as f32)
            },
            last: Point::default(),
        };
        self.face.outline_glyph(glyph, &mut outline);
        outline.raster.for_each_pixel_2d(|x, y, coverage| {
            let (x, y) = (left + f64::from(x), top + f64::from(y));
            if (0.0..self.width as f64).contains(&x) && (0.0..self.height as f64).contains(&y) {
                let pixel = &mut self.pixels[y as usize * self.width + x as usize];
                for (paper, ink) in pixel.iter_mut().zip(ink) {
                    let change = (f32::from(ink) - f32::from(*paper)) * coverage.min(1.0);
                    *paper = (f32::from(*paper) + change).round() as u8;
                }
            }
        });
    }
}

impl Canvas for Image {
    fn fill(
        &mut self,
        rect: Rect,
        RgbColor(red, green, blue): RgbColor,
        _: Option<&str>,
    ) -> io::Result<()> {
        let span = |start: f64, length: f64, limit: usize| {
            let [first, end] = [start, start + length].map(|it| (it * PIXELS_PER_POINT).round());
            // Equal rules stay equal, and even the thinnest takes a pixel.
            let end = if length < 1.0 { first + (length * PIXELS_PER_POINT).ceil() } else { end };
            limit.min(first as usize)..limit.min(end as usize)
        };
        let columns = span(rect.x, rect.width, self.width);
        for row in span(rect.y, rect.height, self.height) {
            self.pixels[row * self.width..][columns.clone()].fill([red, green, blue]);
        }
        Ok(())
    }

    fn text(&mut self, text: Text) -> io::Result<()> {
        let Line { glyphs, start, along } = Line::of(&text, &self.face)?;
        let (RgbColor(red, green, blue), size) = (text.color, f64::from(text.size));
        let up = [along[1], -along[0]];
        let unit = size * PIXELS_PER_POINT / f64::from(self.face.units_per_em());
        for (number, (_, glyph)) in glyphs.into_iter().enumerate() {
            // On whole pixels a glyph always looks the same, which compresses far better.
            let before = number as f64 * CHAR_WIDTH * size;
            let origin = [0, 1]
                .map(|axis| ((start[axis] + before * along[axis]) * PIXELS_PER_POINT).round());
            self.glyph(glyph, [red, green, blue], |x, y| {
                let (x, y) = (f64::from(x) * unit, f64::from(y) * unit);
                [0, 1].map(|axis| origin[axis] + x * along[axis] + y * up[axis])
            });
        }
        Ok(())
    }
}

/// Hands a glyph's curves to the rasterizer.
struct Outline<Place> {
    raster: Rasterizer,
    place: Place,
    last: Point,
}

impl<Place: Fn(f32, f32) -> Point> Outline<Place> {
    /// The two ends of a piece that leads to this point.
    fn advance(&mut self, x: f32, y: f32) -> (Point, Point) {
        (std::mem::replace(&mut self.last, (self.place)(x, y)), self.last)
    }
}

impl<Place: Fn(f32, f32) -> Point> OutlineBuilder for Outline<Place> {
    fn move_to(&mut self, x: f32, y: f32) {
        self.advance(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (from, to) = self.advance(x, y);
        self.raster.draw_line(from, to);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let (from, to) = self.advance(x, y);
        self.raster.draw_quad(from, (self.place)(x1, y1), to);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let (from, to) = self.advance(x, y);
        self.raster.draw_cubic(from, (self.place)(x1, y1), (self.place)(x2, y2), to);
    }

    /// The parser has already led each contour back to its start.
    fn close(&mut self) {}
}
