//! This machine's headers and compiler, as the reader asks for them.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::host::compiler::Job;
use crate::host::files;
use crate::read::{Host, Probe};
use crate::source::{Result, Source};

/// Shows that something is being waited for, until what it gives is dropped.
pub(crate) type Waiting = fn(String) -> Box<dyn Any>;

#[derive(Debug)]
pub(crate) struct Machine {
    includes: Vec<PathBuf>,
    compiler: Option<PathBuf>,
    waiting: Waiting,
    read: Mutex<Vec<PathBuf>>,
}

impl Machine {
    pub fn new(includes: Vec<PathBuf>, compiler: Option<PathBuf>, waiting: Waiting) -> Machine {
        Machine { includes, compiler, waiting, read: Mutex::default() }
    }

    fn note(&self, paths: impl IntoIterator<Item = PathBuf>) {
        if let Ok(mut read) = self.read.lock() {
            read.extend(paths);
            read.sort_unstable();
            read.dedup();
        }
    }
}

impl Host for Machine {
    fn find_header(&self, name: &str, beside: Option<&Path>) -> Option<PathBuf> {
        let folders = beside.into_iter().chain(self.includes.iter().map(PathBuf::as_path));
        folders.map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    fn find_folder(&self, name: &str, inside: Option<&Path>) -> Option<PathBuf> {
        let searched = self.includes.iter().map(PathBuf::as_path).filter(|_| inside.is_none());
        inside
            .into_iter()
            .chain(searched)
            .map(|folder| folder.join(name))
            .find(|path| path.is_dir())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        // A link to a header finds the headers beside the link.
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        folder
            .canonicalize()
            .ok()
            .zip(path.file_name())
            .map_or_else(|| path.to_owned(), |(folder, name)| folder.join(name))
    }

    fn read(&self, path: &Path) -> Result<Source> {
        self.note([path.to_owned()]);
        files::read(path)
    }

    fn headers(&self) -> Vec<PathBuf> {
        self.read.lock().map(|read| read.clone()).unwrap_or_default()
    }

    fn has_compiler(&self) -> bool {
        self.compiler.is_some()
    }

    fn compile(&self, Probe { head, topic, questions, arch }: &Probe) -> Result<String> {
        let program = self.compiler.as_deref().unwrap_or(Path::new("g++"));
        let job = Job {
            program,
            includes: &self.includes,
            arch: arch.to_string(),
            head,
            topic,
            tail: questions,
        };
        let (messages, read) =
            job.run(|| (self.waiting)(format!("asking {}", program.display())))?;
        self.note(read);
        Ok(messages)
    }
}
