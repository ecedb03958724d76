//! The formats that pictures are written in, and file names that promise another.

use std::path::Path;

use crate::source::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Text,
    Svg,
    Tex,
}

impl Format {
    /// A warning, if the extension of `path` is that of another format of pictures.
    pub fn misnamed(self, path: &Path) -> Option<Diagnostic> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let from_svg =
            |convert: String| format!("write FILE.svg with `cute-viz svg`, then run `{convert}`");
        let help = match (extension.as_str(), self) {
            ("svg", Format::Text | Format::Tex) => "`cute-viz svg` writes SVG".to_owned(),
            ("tex", Format::Text | Format::Svg) => "`cute-viz latex` writes TeX".to_owned(),
            ("pdf", Format::Tex) => "write FILE.tex, then run `pdflatex FILE.tex`".to_owned(),
            ("png" | "pdf" | "ps" | "eps", _) => {
                from_svg(format!("rsvg-convert -f {extension} -o FILE.{extension} FILE.svg"))
            }
            ("jpg" | "jpeg" | "gif" | "webp" | "bmp" | "tif" | "tiff", _) => {
                from_svg(format!("magick FILE.svg FILE.{extension}"))
            }
            _ => return None,
        };
        let written = match self {
            Format::Text => "text",
            Format::Svg => "SVG",
            Format::Tex => "TeX",
        };
        let message = format!("the output is {written}, although its name ends in .{extension}");
        Some(Diagnostic::new(message).help(help))
    }
}
