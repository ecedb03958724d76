//! Reading sources, and writing a file whole or not at all.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use same_file::{Handle, is_same_file};

use crate::source::{Diagnostic, ErrorKind, MAX_INPUT_BYTES, Result, Source};

pub(crate) fn read(path: &Path) -> Result<Source> {
    source_of(&path.display().to_string(), File::open(path))
}

/// To its end, however long that takes.
pub(crate) fn read_standard_input() -> Result<Source> {
    source_of("<stdin>", Ok(io::stdin().lock()))
}

fn source_of(name: &str, opened: io::Result<impl Read>) -> Result<Source> {
    Source::decoded(name, &bytes_of(name, opened, MAX_INPUT_BYTES)?)
}

/// At most one more than `limit`.
pub(crate) fn bytes_of(name: &str, opened: io::Result<impl Read>, limit: usize) -> Result<Vec<u8>> {
    // Most sources then take one read.
    let mut bytes = Vec::with_capacity(1 << 17);
    let read = opened.and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(name, &error))
}

pub(crate) fn unreadable(name: impl Display, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {name}: {error}")).of_kind(ErrorKind::File)
}

/// The files under `folder` that have an extension, by name. Links are followed, and each folder
/// is read once.
pub(crate) fn under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let is_wanted =
        |path: &Path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let (mut found, mut folders) = (Vec::new(), HashSet::default());
    let is_new = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir()
            || entry.path().canonicalize().map_or(true, |it| folders.insert(it))
    };
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_new) {
        match entry {
            Ok(entry) if is_wanted(entry.path()) && entry.file_type().is_file() => {
                found.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let leads_nowhere = path.is_symlink() && !path.exists() && !is_wanted(&path);
                if error.loop_ancestor().is_none() && !leads_nowhere {
                    return Err(unreadable(path.display(), &error.into()));
                }
            }
        }
    }
    Ok(found)
}

/// Who may read a file that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Readers {
    /// Those of the file that it replaces, or of any new one.
    Usual,
    Owner,
}

pub(crate) fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new).contains(&path)
}

/// Whether writing `path` would change one of `inputs`, or the file on standard input.
pub(crate) fn is_input(path: &Path, inputs: &[PathBuf]) -> bool {
    // To compare a pipe would be to open it, and wait.
    let is_same = |input: &PathBuf| input.is_file() && is_same_file(path, input).unwrap_or(false);
    let is_piped = || Handle::from_path(path).is_ok_and(|own| Handle::stdin().ok() == Some(own));
    path.is_file() && (inputs.iter().any(is_same) || is_piped())
}

/// Writes beside `path` and renames, so that a failure leaves the old file as it was. A link is
/// followed, and a device or an open stream is appended to.
pub(crate) fn write_whole(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // Opened anew, a redirected stream would not share its position with the shell.
    if is_standard_output(path) {
        return fill(io::stdout(), write);
    } else if path == Path::new("/dev/stderr") {
        return fill(io::stderr(), write);
    }
    let existing = fs::exists(path)?.then(|| fs::metadata(path)).transpose()?;
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
    if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(File::options().append(true).open(path)?, write);
    }
    let folder = path.parent().unwrap_or(path);
    if let Ok(target) = path.read_link() {
        return write_whole(&folder.join(target), readers, write);
    }
    let permissions = existing.map(|existing| existing.permissions());
    if permissions.as_ref().is_some_and(Permissions::readonly) {
        return Err(io::Error::other("it is write-protected"));
    } else if permissions.is_some() {
        // A rename asks only the folder's leave.
        File::options().append(true).open(path)?;
    }
    let mut temporary = tempfile::Builder::new();
    temporary.prefix(".cute-viz");
    let file = match readers {
        Readers::Owner => temporary.tempfile_in(folder)?,
        Readers::Usual => temporary.make_in(folder, |path| File::create_new(path))?,
    };
    if let (Readers::Usual, Some(permissions)) = (readers, permissions) {
        file.as_file().set_permissions(permissions)?;
    }
    fill(file.as_file(), write)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn fill(file: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out).and_then(|()| out.flush())
}
