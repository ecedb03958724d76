//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes beside `path` and renames, so that a failure leaves the old file as it was. Links are
/// followed, and an open stream such as `/dev/stdout` is appended to.
pub(crate) fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    stream_whole(path, |out| out.write_all(contents))
}

/// As [`write_whole`], for contents that are made as they are written.
pub(crate) fn stream_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let path = &followed(path)?;
    // Opened anew, a redirected stream would not share its position with the shell.
    match descriptor(path) {
        Some(1) => return fill(&mut io::stdout()),
        Some(2) => return fill(&mut io::stderr()),
        Some(_) => return fill(&mut File::options().append(true).open(path)?),
        None => {}
    }
    let existing = std::fs::metadata(path).ok();
    // A device or a pipe cannot be replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&mut File::create(path)?);
    }
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let file = tempfile::Builder::new()
        .prefix(".cute-viz")
        .make_in(folder_of(path), |path| File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    fill(&mut file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Where links lead from `path`: to a descriptor, or to a name that need not exist yet.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MAX_LINKS {
        match path.read_link() {
            Ok(target) if descriptor(&path).is_none() => path = folder_of(&path).join(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The N of `/dev/fd/N`, under any name of that folder. `/dev/stdout` is a link into it.
fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    (folder_of(path).canonicalize().ok()? == descriptors).then_some(number)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
