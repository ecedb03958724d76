//! From the paths that are given to files of PTX.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::AuditRequest;
use crate::hardware::Arch;
use crate::host::files;
use crate::host::toolkit::{self, Extracted};
use crate::query::{Warning, WarningKind};
use crate::source::{Diagnostic, ErrorKind, Result, Source};

const MAX_PTX_BYTES: usize = 512 << 20;

pub(super) struct Input {
    pub path: PathBuf,
    /// As messages call it.
    name: String,
    /// The only one wanted, of those that a binary has.
    pub target: Option<String>,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub files: Vec<Input>,
    /// Those that lie in a folder that was given.
    pub found: Vec<PathBuf>,
    extracted: Vec<Extracted>,
}

impl Input {
    pub fn read(&self) -> Result<Source> {
        let (name, limit) = (&self.name, MAX_PTX_BYTES);
        let require_small = |bytes: u64| {
            let error = || Diagnostic::new(format!("{name} is larger than {} MiB", limit >> 20));
            (bytes <= limit as u64)
                .then_some(())
                .ok_or_else(|| error().help("compile fewer kernels into one file"))
        };
        require_small(self.path.metadata().map_or(0, |it| it.len()))?;
        let bytes = if self.path == Path::new("-") {
            files::bytes_of(name, Ok(io::stdin().lock()), limit)?
        } else {
            files::bytes_of(name, File::open(&self.path), limit)?
        };
        require_small(bytes.len() as u64)?;
        // NVRTC ends its PTX as C ends a string.
        Source::of_any_size(
            name,
            bytes.strip_suffix(b"\n\0").filter(|it| !it.contains(&0)).unwrap_or(&bytes),
        )
    }
}

pub(super) fn gathered(request: &AuditRequest, warnings: &mut Vec<Warning>) -> Result<Inputs> {
    let (compilation, mut inputs) = (&request.compilation, Inputs::default());
    let (mut has_source, mut has_binary) = (false, false);
    for path in &request.paths {
        let plain = |path: PathBuf| Input { name: path.display().to_string(), path, target: None };
        if path == Path::new("-") {
            inputs.files.push(Input { name: "<stdin>".to_owned(), ..plain(path.clone()) });
            continue;
        }
        let found = path.metadata().map_err(|error| files::unreadable(path.display(), &error))?;
        let named = Source::new(path.display().to_string(), "");
        let (name, before) = (&named.name, inputs.files.len());
        let refusal = |what: &str, help: &str| {
            Diagnostic::new(format!("{name} {what}")).of_kind(ErrorKind::File).help(help)
        };
        if found.is_dir() {
            let found = files::under(path, "ptx")?;
            inputs.files.extend(found.iter().cloned().map(plain));
            inputs.found.extend(found);
        } else if named.has_extension(&["ptx"]) || !found.is_file() {
            inputs.files.push(plain(path.clone()));
        } else if named.has_extension(&["cu"]) {
            has_source = true;
            let extracted = toolkit::compile(path, compilation, &Arch::default().to_string())?;
            inputs.add(extracted, |_| format!("the PTX of {name}"), None);
        } else if named.has_extension(&["py"]) {
            let help = "run it, then audit Triton's cache folder, or the file that CUTE_DSL_KEEP=ptx leaves";
            return Err(refusal("is Python, which has no PTX until it runs", help));
        } else if named.is_cpp_file() {
            return Err(refusal(
                "is not a .cu file",
                "audit a .cu file that instantiates its kernels",
            ));
        } else {
            has_binary = true;
            let member =
                |path: &Path| format!("{name}({})", path.file_name().unwrap_or_default().display());
            inputs.add(toolkit::extract(path)?, member, compilation.target.as_deref());
        }
        if inputs.files.len() == before {
            let help = if found.is_dir() {
                "a folder is searched for .ptx files; name a source or a binary itself"
            } else {
                "machine code is not read; compile with `-arch=sm_90` or `code=compute_90`, which keep the PTX"
            };
            return Err(refusal("holds no PTX", help));
        }
    }
    let unused = [
        ("-I", !compilation.includes.is_empty() && !has_source),
        ("-D", !compilation.defines.is_empty() && !has_source),
        ("--arch", compilation.target.is_some() && !has_source && !has_binary),
    ];
    warnings.extend(unused.iter().filter(|it| it.1).map(|(flag, _)| Warning {
        kind: WarningKind::Unused,
        diagnostic: Diagnostic::new(format!("{flag} has no effect, because nothing is compiled")),
    }));
    Ok(inputs)
}

impl AuditRequest {
    /// Its paths, if they can be read again.
    pub fn watched(&self) -> Result<Vec<PathBuf>> {
        let paths = self.source.as_ref().map_or(&self.paths, |source| &source.files);
        match paths.iter().find(|path| !path.is_file() && !path.is_dir()) {
            Some(path) => {
                let message = format!("cannot watch {}: it is no file or folder", path.display());
                Err(Diagnostic::new(message).of_kind(ErrorKind::File))
            }
            None => Ok(paths.clone()),
        }
    }
}

impl Inputs {
    fn add(&mut self, extracted: Extracted, name: impl Fn(&Path) -> String, target: Option<&str>) {
        let input = |path: &PathBuf| Input {
            name: name(path),
            path: path.clone(),
            target: target.map(String::from),
        };
        self.files.extend(extracted.paths.iter().map(input));
        self.extracted.push(extracted);
    }
}
