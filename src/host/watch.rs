//! Waiting for files to be saved or deleted.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

/// Looking, unlike inotify, also sees saves on network file systems and renames over the file.
const PERIOD: Duration = Duration::from_millis(300);

type Stamps = Vec<(Option<SystemTime>, u64)>;

/// Files, and folders with all that is in them.
pub(crate) struct Watch {
    paths: Vec<PathBuf>,
    known: Vec<Stamps>,
}

fn stamps(path: &PathBuf) -> Stamps {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    let found = entries.filter_map(|entry| entry.path().metadata().ok());
    found.map(|it| (it.modified().ok().filter(|_| it.is_file()), it.len())).collect()
}

impl Watch {
    pub fn of(paths: Vec<PathBuf>) -> Watch {
        Watch { known: paths.iter().map(stamps).collect(), paths }
    }

    /// Those that it has already keep their state, so that no save is missed.
    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            if !self.paths.contains(&path) {
                self.known.push(stamps(&path));
                self.paths.push(path);
            }
        }
    }

    pub fn until_changed(&mut self) {
        self.until_changed_with(Vec::new);
    }

    /// `more` gives files that join meanwhile, such as the headers that another thread reads.
    pub fn until_changed_with(&mut self, more: impl Fn() -> Vec<PathBuf>) {
        let started = Some(SystemTime::now());
        let mut was_missing = false;
        loop {
            thread::sleep(PERIOD);
            let count = self.known.len();
            self.add(more());
            // One of those may have been saved just after it was read.
            if self.known[count..].iter().flatten().any(|(saved, _)| *saved > started) {
                return;
            }
            let now: Vec<_> = self.paths.iter().map(stamps).collect();
            let is_missing =
                now.iter().zip(&self.known).any(|(now, known)| now.is_empty() && now != known);
            // A file is missing for a moment while some editors save it.
            if now != self.known && (!is_missing || was_missing) {
                self.known = now;
                return;
            }
            was_missing = is_missing;
        }
    }
}
