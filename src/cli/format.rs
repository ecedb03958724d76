//! The formats of figures. A file's name decides among them, whichever command writes it.

use std::path::Path;

use super::input::Run;
use super::picture::{PageArgs, PictureArgs};
use super::{Outcome, output};
use crate::render::{pdf, png, svg, tikz};
use crate::source::{Diagnostic, ErrorKind, Result};

/// The extensions of pictures and documents that are not written.
const OTHERS: &[&str] = &[
    "apng", "avif", "bmp", "dvi", "emf", "eps", "gif", "heic", "ico", "jpeg", "jpg", "jxl", "ppm",
    "ps", "svgz", "tif", "tiff", "webp", "wmf",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Svg,
    Png,
    Pdf,
    Tex,
}

impl Format {
    /// The format that the name promises, if it promises any.
    pub fn of_name(path: &Path) -> Result<Option<Format>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Some(match extension.as_str() {
            "svg" => Format::Svg,
            "png" => Format::Png,
            "pdf" => Format::Pdf,
            "tex" => Format::Tex,
            other if OTHERS.contains(&other) => {
                return Err(Diagnostic::new(format!("cute-viz does not write .{other} files"))
                    .of_kind(ErrorKind::Usage)
                    .help("end the name in .png, .pdf, .svg or .tex"));
            }
            _ => return Ok(None),
        }))
    }

    /// Draws the picture as a figure, and writes it where `-o` says.
    pub fn write(self, run: &mut Run, picture: &PictureArgs, page: &PageArgs) -> Outcome {
        let figure = page.figure(&picture.picture(run, true)?.scene);
        let path = picture.path(run)?;
        let whole = |bytes: Vec<u8>| output::stream_to(path, |out| out.write_all(&bytes));
        match self {
            Format::Svg => output::stream_to(path, |out| svg::write(out, &figure)),
            Format::Png => whole(png::encode(&figure)?),
            Format::Pdf => whole(pdf::encode(&figure)?),
            Format::Tex => {
                tikz::check(&figure)?;
                output::stream_to(path, |out| tikz::write(out, &figure, false))
            }
        }
    }
}

/// For a flag that only the command's `own` format has, when the file's name asks for another.
pub(super) fn misnamed(flag: &str, own: &str) -> Diagnostic {
    Diagnostic::new(format!("{flag} is for {own}, but the file's name asks for another format"))
        .of_kind(ErrorKind::Usage)
        .help(format!("leave out {flag}, or choose another name"))
}
