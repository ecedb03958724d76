//! The expressions that the user has entered, kept from one run to the next.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use crate::host::files::{self, Readers};

const VERSION: u32 = 1;
const MAX_ENTRIES: usize = 500;
/// Anything longer is a pasted file, which is better kept as one.
const MAX_ENTRY_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Oldest first.
    entries: Vec<String>,
}

/// Nothing, if the user has no home or has set `CUTE_VIZ_HISTORY` to the empty string.
pub(super) fn location() -> Option<PathBuf> {
    if let Some(path) = env::var_os("CUTE_VIZ_HISTORY") {
        return (!path.is_empty()).then(|| path.into());
    }
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(
        state
            .or_else(|| Some(env::home_dir()?.join(".local/state")))?
            .join("cute-viz/history.json"),
    )
}

/// A missing or empty file is a new history. One of another version or program is an error.
pub(super) fn load(path: &Path) -> io::Result<Vec<String>> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let bytes = fs::read(path)?;
    match serde_json::from_slice(&bytes) {
        Ok(Stored { version: VERSION, entries }) => Ok(entries),
        _ if bytes.trim_ascii().is_empty() => Ok(Vec::new()),
        _ => Err(io::Error::other(format!("it is not a history of version {VERSION}"))),
    }
}

/// Makes `entry` the newest.
pub(super) fn add(entries: &mut Vec<String>, entry: &str) {
    if !entry.trim().is_empty() && entry.len() <= MAX_ENTRY_BYTES {
        entries.retain(|old| old != entry);
        entries.push(entry.to_owned());
        entries.drain(..entries.len().saturating_sub(MAX_ENTRIES));
    }
}

/// Adds to the file as it is now, since another explorer may have written it meanwhile.
pub(super) fn record(path: &Path, entry: &str) -> io::Result<()> {
    let mut entries = load(path)?;
    add(&mut entries, entry);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let stored = Stored { version: VERSION, entries };
    files::write_whole(path, Readers::Owner, |out| Ok(serde_json::to_writer_pretty(out, &stored)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_once_each_with_the_newest_last() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/history.json");
        for entry in ["a = 4:1\na", "8:2", " ", "a = 4:1\na"] {
            record(&path, entry).unwrap();
        }
        assert_eq!(load(&path).unwrap(), ["8:2", "a = 4:1\na"]);
    }

    #[test]
    fn an_empty_file_is_a_new_history() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        record(&path, "8:2").unwrap();
        assert_eq!(load(&path).unwrap(), ["8:2"]);
    }

    #[test]
    #[cfg(unix)]
    fn only_its_user_can_read_it_even_if_others_could() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.json");
        for entry in ["4:1", "8:2"] {
            record(&path, entry).unwrap();
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
            fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        }
    }

    #[test]
    fn a_file_that_is_not_understood_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history.json");
        for text in [r#"{"version": 2, "entries": []}"#, "my notes"] {
            fs::write(&path, text).unwrap();
            assert!(record(&path, "8:2").is_err());
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }
}
