//! A figure as a one-page PDF, with real text in an embedded subset of the font. It has no date or
//! random identifier, so one figure always gives the same bytes.

use std::collections::BTreeMap;
use std::io;

use anstyle::RgbColor;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Name, Pdf, Ref, Str, TextStr};
use subsetter::GlyphRemapper;
use ttf_parser::Face;

use super::canvas::{CHAR_WIDTH, Canvas, Rect, Text};
use super::font::{self, Line};
use super::{Figure, tikz};
use crate::source::{Diagnostic, Result};

const FONT: Name = Name(b"F");
/// A character's code is the number of its glyph in the subset.
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// PDF measures glyphs in thousandths of the font's size.
const GLYPH_UNITS: f32 = 1000.0;

pub(crate) fn encode(figure: &Figure) -> Result<Vec<u8>> {
    tikz::check_page(figure)?;
    let mut page = Page {
        content: Content::new(),
        height: figure.height,
        color: None,
        face: font::face(),
        subset: GlyphRemapper::new(),
        characters: BTreeMap::new(),
    };
    // The ink is dark, so the figure brings its own paper to a dark slide.
    let paper = Rect { x: 0.0, y: 0.0, width: figure.width, height: figure.height };
    page.fill(paper, RgbColor(255, 255, 255), None)
        .and_then(|()| figure.draw(&mut page))
        .map_err(font::refusal)?;

    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, pages, only_page, drawing, information] = [(); 5].map(|()| next.bump());
    let font = page.embed_font(&mut pdf, &mut next)?;
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([only_page]).count(1);
    pdf.page(only_page)
        .parent(pages)
        .media_box(pdf_writer::Rect::new(0.0, 0.0, short(figure.width), short(figure.height)))
        .contents(drawing)
        .resources()
        .fonts()
        .pair(FONT, font);
    pdf.stream(drawing, &deflated(&page.content.finish())).filter(Filter::FlateDecode);
    pdf.document_info(information)
        .title(TextStr(&figure.title.join(" ")))
        .creator(TextStr("cute-viz"));
    Ok(pdf.finish())
}

fn deflated(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6)
}

/// With no more digits than can be seen.
fn short(number: f64) -> f32 {
    ((number * 1000.0).round() / 1000.0) as f32
}

struct Page {
    content: Content,
    /// PDF measures from the bottom.
    height: f64,
    color: Option<RgbColor>,
    face: Face<'static>,
    subset: GlyphRemapper,
    /// By their codes.
    characters: BTreeMap<u16, char>,
}

impl Page {
    fn set_color(&mut self, color: RgbColor) {
        if self.color.replace(color) != Some(color) {
            let [red, green, blue] =
                [color.0, color.1, color.2].map(|it| short(f64::from(it) / 255.0));
            self.content.set_fill_rgb(red, green, blue);
        }
    }

    /// The glyphs that have been used, and the characters that they stand for.
    fn embed_font(&self, pdf: &mut Pdf, next: &mut Ref) -> Result<Ref> {
        let [font, glyphs, descriptor, file, meanings] = [(); 5].map(|()| next.bump());
        let subset = subsetter::subset(font::data(), 0, &self.subset)
            .map_err(|error| Diagnostic::new(format!("cannot embed the font: {error}")))?;
        // Six capitals tell this subset from others in a document that includes several figures.
        let hash = xxhash_rust::xxh3::xxh3_64(&subset).to_le_bytes();
        let tag: String = hash[..6].iter().map(|byte| char::from(b'A' + byte % 26)).collect();
        let name = format!("{tag}+{}", font::NAME);
        let name = Name(name.as_bytes());
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs)
            .to_unicode(meanings);
        pdf.cid_font(glyphs)
            .subtype(CidFontType::Type2)
            .base_font(name)
            .system_info(IDENTITY)
            .font_descriptor(descriptor)
            .default_width(CHAR_WIDTH as f32 * GLYPH_UNITS)
            .cid_to_gid_map_predefined(Name(b"Identity"));
        let scaled =
            |units: i16| f32::from(units) * GLYPH_UNITS / f32::from(self.face.units_per_em());
        let ttf_parser::Rect { x_min, y_min, x_max, y_max } = self.face.global_bounding_box();
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::FIXED_PITCH | FontFlags::SYMBOLIC)
            .bbox(pdf_writer::Rect::new(scaled(x_min), scaled(y_min), scaled(x_max), scaled(y_max)))
            .italic_angle(0.0)
            .ascent(scaled(self.face.ascender()))
            .descent(scaled(self.face.descender()))
            .cap_height(scaled(self.face.capital_height().unwrap_or(self.face.ascender())))
            // Required, and only a hint for a viewer that substitutes another font.
            .stem_v(80.0)
            .font_file2(file);
        pdf.stream(file, &deflated(&subset))
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), subset.len() as i32);
        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.characters.iter().for_each(|(&code, &character)| map.pair(code, character));
        pdf.cmap(meanings, &map.finish());
        Ok(font)
    }
}

impl Canvas for Page {
    fn fill(
        &mut self,
        Rect { x, y, width, height }: Rect,
        color: RgbColor,
        _: Option<&str>,
    ) -> io::Result<()> {
        self.set_color(color);
        let [x, y, width, height] = [x, self.height - y - height, width, height].map(short);
        self.content.rect(x, y, width, height).fill_nonzero();
        Ok(())
    }

    fn text(&mut self, text: Text) -> io::Result<()> {
        let Line { glyphs, start: [x, y], along: [right, down] } = Line::of(&text, &self.face)?;
        let mut codes = Vec::new();
        for (character, glyph) in glyphs {
            let code = self.subset.remap(glyph.0);
            self.characters.entry(code).or_insert(character);
            codes.extend(code.to_be_bytes());
        }
        self.set_color(text.color);
        self.content
            .begin_text()
            .set_font(FONT, text.size.into())
            .set_text_matrix([right, -down, down, right, x, self.height - y].map(short))
            .show(Str(&codes))
            .end_text();
        Ok(())
    }
}
