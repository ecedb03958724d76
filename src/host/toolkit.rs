//! Getting PTX out of NVIDIA's programs: nvcc for a source, and cuobjdump for a binary.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::files;
use crate::source::{Diagnostic, ErrorKind, Result};

/// How many lines of a program's complaint are shown.
const SHOWN_LINES: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Compilation {
    pub includes: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Such as `sm_90a`.
    pub target: Option<String>,
}

/// Files of PTX that last as long as this does.
pub(crate) struct Extracted {
    pub paths: Vec<PathBuf>,
    _folder: TempDir,
}

pub(crate) fn compile(
    source: &Path,
    compilation: &Compilation,
    default_target: &str,
) -> Result<Extracted> {
    let target = compilation.target.as_deref().unwrap_or(default_target);
    let flags = ["-ptx", "-lineinfo", "--expt-relaxed-constexpr", "-arch", target];
    let mut arguments = Vec::from(flags.map(OsString::from));
    for folder in &compilation.includes {
        arguments.extend(nvcc_include(folder, COMPILE_IT_YOURSELF)?);
    }
    for define in &compilation.defines {
        require_inert(define, &[], COMPILE_IT_YOURSELF)?;
        // nvcc splits a value at its commas.
        arguments.extend(["-D".into(), define.replace(',', "\\,").into()]);
    }
    let path = whole(source)?;
    require_inert(&path.to_string_lossy(), &[], COMPILE_IT_YOURSELF)?;
    arguments.push(path.into());
    let help = "-I, -D and --arch go to nvcc, and NVCC_APPEND_FLAGS gives it any other flag";
    // It stays in the working folder, which paths in NVCC_APPEND_FLAGS may start from.
    run("nvcc", source, help, |nvcc, folder| {
        nvcc.args(arguments).arg("-o").arg(folder.join("kernels.ptx"))
    })
}

pub(crate) fn extract(binary: &Path) -> Result<Extracted> {
    let help = "`audit` reads .ptx and .cu files, folders, and objects, programs and libraries that hold PTX";
    let path = whole(binary)?;
    run("cuobjdump", binary, help, |it, folder| {
        it.args(["-xptx", "all"]).arg(path).current_dir(folder)
    })
}

/// No whole path can be taken for a flag.
pub(super) fn whole(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| files::unreadable(path.display(), &error))
}

const COMPILE_IT_YOURSELF: &str =
    "do without that character, or run `nvcc -ptx -lineinfo` yourself and audit its output";

/// `-I` and its folder.
pub(super) fn nvcc_include(folder: &Path, help: &str) -> Result<[OsString; 2]> {
    let folder = whole(folder)?.to_string_lossy().into_owned();
    // In a folder, and only there, nvcc also rewrites an apostrophe.
    require_inert(&folder, &['\''], help)?;
    // The quotes keep nvcc from splitting it at its commas.
    Ok(["-I".into(), format!("\"{folder}\"").into()])
}

/// nvcc puts its arguments between double quotes, and hands them to a shell.
fn require_inert(argument: &str, also: &[char], help: &str) -> Result<()> {
    let is_active = |c: &char| {
        matches!(c, '$' | '`' | '"' | '\n') || also.contains(c) || cfg!(unix) && *c == '\\'
    };
    argument.chars().find(is_active).map_or(Ok(()), |active| {
        let message = format!("nvcc would let a shell interpret the {active:?} in {argument}");
        Err(Diagnostic::new(message).of_kind(ErrorKind::Usage).help(help))
    })
}

/// `prepare` has the program write into a new folder.
fn run(
    program: &str,
    input: &Path,
    help: &str,
    prepare: impl for<'a> FnOnce(&'a mut Command, &Path) -> &'a mut Command,
) -> Result<Extracted> {
    let failed = |message: String| Diagnostic::new(message).of_kind(ErrorKind::Toolkit);
    let folder = tempfile::tempdir()
        .map_err(|error| failed(format!("cannot make a temporary folder: {error}")))?;
    let mut command = Command::new(program);
    let output = prepare(&mut command, folder.path()).stdin(Stdio::null()).output();
    let output = output.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => failed(format!("{} needs {program}, which is not on the PATH", input.display()))
            .help("add the CUDA toolkit's bin folder to the PATH, or pass a .ptx file, which needs no program"),
        _ => failed(format!("cannot run {program}: {error}")),
    })?;
    if !output.status.success() {
        let complaint = [output.stderr, output.stdout].concat();
        let complaint = String::from_utf8_lossy(&complaint);
        let lines: Vec<_> = complaint.lines().filter(|line| !line.trim().is_empty()).collect();
        // Warnings may come first.
        let first = lines.iter().position(|line| line.contains("error")).unwrap_or(0);
        let shown = lines[first..].iter().take(SHOWN_LINES).copied().collect::<Vec<_>>().join("\n");
        return Err(failed(format!("{program} failed on {}", input.display()))
            .note(shown)
            .help(help));
    }
    Ok(Extracted { paths: files::under(folder.path(), "ptx")?, _folder: folder })
}
