//! Kernels, arrays and lines as their author knows them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cpp_demangle::{DemangleOptions, Symbol};

use crate::analysis::faults::Frame;
use crate::host::files;
use crate::source::shortened;

/// Parts of the paths of CUTLASS, CCCL, CUDA's own headers, the C++ library, Triton and the DSL.
const LIBRARIES: [&str; 16] = [
    "/include/cute/",
    "/include/cutlass/",
    "/cccl/",
    "/include/cub/",
    "/include/thrust/",
    "/include/cuda/",
    "/crt/",
    "/bin/../",
    "-linux/include/",
    "/usr/local/cuda",
    "/usr/include/",
    "/include/c++/",
    "/NVIDIA GPU Computing Toolkit/",
    "/triton/language/",
    "/triton/tools/",
    "/nvidia_cutlass_dsl/",
];

/// With its template arguments, and without its parameters.
pub(super) fn readable(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let mut name = Bounded(String::new());
    match parsed.map(|parsed| parsed.structured_demangle(&mut name, &options)) {
        Some(Ok(())) => name.0,
        _ => symbol.to_owned(),
    }
}

/// A symbol may refer back to its own parts, and so stand for a name of any length.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        const MAX_NAME_BYTES: usize = 1 << 16;
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// Without the function that declares it.
pub(super) fn of_array(symbol: &str) -> String {
    let name = readable(symbol);
    name.rsplit("::").next().unwrap_or_default().to_owned()
}

/// For a line of text.
pub(super) fn short(text: &str) -> String {
    const MAX_CHARS: usize = 100;
    shortened(text, MAX_CHARS)
}

/// The innermost that is no library's, if there is one.
pub(super) fn own_frame(frames: &[Frame]) -> Option<&Frame> {
    let is_own = |frame: &&Frame| {
        let path = format!("/{}", frame.file.replace('\\', "/"));
        path.ends_with(".cu") || !LIBRARIES.iter().any(|part| path.contains(part))
    };
    // Line 0 is that of code which the compiler made from several lines.
    let lined = || frames.iter().filter(|frame| frame.line > 0);
    lined().find(is_own).or_else(|| lined().next())
}

/// From the working folder, if it lies there.
pub(super) fn shown(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    Path::new(file).strip_prefix(here).map_or(file.to_owned(), |rest| rest.display().to_string())
}

pub(super) fn without_folder(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The sources that are still where the PTX says.
#[derive(Default)]
pub(super) struct Lines {
    /// The folder of the PTX, where a relative path is also looked for.
    pub beside: Option<PathBuf>,
    /// Whether no file is to be read.
    pub is_closed: bool,
    files: BTreeMap<PathBuf, Vec<String>>,
}

impl Lines {
    pub fn text(&mut self, frame: &Frame) -> Option<String> {
        let beside = self.beside.iter().map(|folder| folder.join(&frame.file));
        let path = beside
            .chain([PathBuf::from(&frame.file)])
            .find(|it| !self.is_closed && it.is_file())?;
        let lines = self.files.entry(path).or_insert_with_key(|path| {
            let source = files::read(path).map(|source| source.text).unwrap_or_default();
            source.lines().map(|line| short(line.trim())).collect()
        });
        lines.get(frame.line.checked_sub(1)?).cloned()
    }

    pub fn paths(self) -> Vec<PathBuf> {
        self.files.into_keys().collect()
    }
}
