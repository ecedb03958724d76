//! Running a C++ compiler for its messages, which are kept until a file that it read changes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::files::{self, Readers};
use super::toolkit;
use crate::source::{Diagnostic, ErrorKind, Result, unescaped};

/// The variables that list more folders of headers.
const HEADER_PATHS: [&str; 2] = ["CPATH", "CPLUS_INCLUDE_PATH"];

/// Those by which a compiler runs other programs, or takes other flags.
const SETTINGS: [&str; 5] =
    ["GCC_EXEC_PREFIX", "COMPILER_PATH", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];

const SHOWN_LINES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Gcc,
    Clang,
    Nvcc,
}

impl Family {
    /// From what a compiler prints for `--version`.
    fn of(version: &str) -> Option<Family> {
        let signs =
            [("nvcc", Family::Nvcc), ("clang", Family::Clang), ("Free Software", Family::Gcc)];
        signs.into_iter().find(|(sign, _)| version.contains(sign)).map(|(_, family)| family)
    }
}

/// One C++ file, which is not compiled further than its syntax.
pub(crate) struct Job<'a> {
    pub program: &'a Path,
    pub includes: &'a [PathBuf],
    /// As in `sm_90a`.
    pub arch: String,
    pub head: &'a str,
    /// With the head, it decides the tail.
    pub topic: &'a str,
    /// The rest of the file, given the head as the preprocessor leaves it.
    pub tail: &'a dyn Fn(&str) -> String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each file that was read with its hash, and with none each place where a header was not.
    files: Vec<(PathBuf, Option<String>)>,
    messages: String,
}

fn hash_of(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read(path).ok())?.map(|bytes| format!("{:x}", xxh3_128(&bytes)))
}

fn failure(message: String) -> Diagnostic {
    Diagnostic::new(message).of_kind(ErrorKind::File)
}

impl Entry {
    fn is_current(&self) -> bool {
        self.files.iter().all(|(path, hash)| hash_of(path) == *hash)
    }
}

impl Job<'_> {
    /// The messages, and the files that the compiler read. `wait` is called if it has to run, and
    /// what that gives is dropped when it is done.
    pub fn run<T>(&self, wait: impl FnOnce() -> T) -> Result<(String, Vec<PathBuf>)> {
        let version =
            String::from_utf8_lossy(&self.output(&["--version".into()])?.stdout).into_owned();
        let family = Family::of(&version).ok_or_else(|| {
            failure(format!("{} is not g++, clang++ or nvcc", self.program.display()))
        })?;
        let flags = self.flags(family)?;
        let place = self.cache_file(&version, &flags);
        let kept =
            place.as_ref().and_then(|place| serde_json::from_slice(&fs::read(place).ok()?).ok());
        let entry = match kept.filter(Entry::is_current) {
            Some(entry) => entry,
            None => {
                let _waiting = wait();
                let (entry, is_whole) = self.compile(family, &flags)?;
                // A file that was saved meanwhile may have been read in either state.
                if let Some(place) = place.filter(|_| is_whole && entry.is_current()) {
                    // Without a cache the answer is only slower.
                    let _ = place.parent().map(fs::create_dir_all);
                    let _ = files::write_whole(&place, Readers::Owner, |out| {
                        Ok(serde_json::to_writer(out, &entry)?)
                    });
                }
                entry
            }
        };
        Ok((
            entry.messages,
            entry.files.into_iter().filter_map(|(path, hash)| hash.map(|_| path)).collect(),
        ))
    }

    /// Its name holds all that decides the messages, apart from the files that are read.
    fn cache_file(&self, version: &str, flags: &[OsString]) -> Option<PathBuf> {
        let environment: Vec<_> = HEADER_PATHS.iter().chain(&SETTINGS).map(env::var_os).collect();
        // A tail that is made in another way asks other questions.
        let sample = (self.tail)("using A = B;");
        let key = (self.program, version, flags, environment, self.head, self.topic, sample);
        let hash = xxh3_128(format!("{key:?}").as_bytes());
        Some(cache_folder()?.join(format!("{hash:032x}.json")))
    }

    fn flags(&self, family: Family) -> Result<Vec<OsString>> {
        let mut flags: Vec<OsString> = vec!["-std=c++17".into(), "-w".into()];
        if family == Family::Nvcc {
            flags
                .extend([format!("-arch={}", self.arch).into(), "--expt-relaxed-constexpr".into()]);
        }
        for folder in self.includes {
            flags.extend(if family == Family::Nvcc {
                toolkit::nvcc_include(folder, "use a link to the folder that has a plain name")?
            } else {
                ["-I".into(), toolkit::whole(folder)?.into()]
            });
        }
        Ok(flags)
    }

    fn output(&self, arguments: &[OsString]) -> Result<Output> {
        let output = Command::new(self.program)
            .args(arguments)
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .output();
        output.map_err(|error| {
            failure(format!("cannot run {}: {error}", self.program.display()))
                .help("give --compiler the name or the path of g++, clang++ or nvcc")
        })
    }

    /// With whether the compiler ended by itself.
    fn compile(&self, family: Family, flags: &[OsString]) -> Result<(Entry, bool)> {
        let unwritable = |error| failure(format!("cannot write the compiler's input: {error}"));
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let file =
            folder.path().join(if family == Family::Nvcc { "probe.cu" } else { "probe.cpp" });
        let run = |text: &str, more: &str| {
            fs::write(&file, text).map_err(unwritable)?;
            let output = self.output(
                &[
                    flags,
                    &more.split(' ').map(OsString::from).collect::<Vec<_>>(),
                    &[file.clone().into()],
                ]
                .concat(),
            )?;
            let messages = String::from_utf8_lossy(&output.stderr)
                .replace(&*folder.path().join("").to_string_lossy(), "");
            Ok::<_, Diagnostic>((output, messages))
        };
        let (output, messages) = run(self.head, "-E")?;
        if !output.status.success() {
            let error = failure(format!("{} cannot read the files", self.program.display()));
            let error = messages
                .lines()
                .filter(|line| !line.trim().is_empty())
                .take(SHOWN_LINES)
                .fold(error, Diagnostic::note);
            return Err(error.help("give the folders of CUTLASS's and CUDA's headers with -I DIR"));
        }
        let preprocessed = String::from_utf8_lossy(&output.stdout);
        let files = self.dependencies(&preprocessed, &file);
        let checks = match family {
            Family::Gcc => {
                "-fsyntax-only -fpermissive -fno-access-control -fno-pretty-templates -fno-diagnostics-show-caret"
            }
            Family::Clang => {
                "-fsyntax-only -fno-access-control -ferror-limit=0 -fno-spell-checking -fno-caret-diagnostics"
            }
            Family::Nvcc => "-ptx -o /dev/null -Xcudafe --error_limit=100000",
        };
        let (output, messages) = run(&[self.head, &(self.tail)(&preprocessed)].concat(), checks)?;
        let is_whole = output.status.code().is_some()
            && !["Killed", "internal compiler error", "out of memory"]
                .iter()
                .any(|it| messages.contains(it));
        let errors =
            messages.lines().filter(|line| line.contains("error") || line.contains("fatal"));
        Ok((Entry { files, messages: errors.flat_map(|line| [line, "\n"]).collect() }, is_whole))
    }

    /// The files that the preprocessor names, and each place in which a new file would be found
    /// before one of them.
    fn dependencies(&self, preprocessed: &str, probe: &Path) -> Vec<(PathBuf, Option<String>)> {
        let marked = preprocessed
            .lines()
            .filter(|line| line.starts_with('#'))
            .filter_map(|line| line.split('"').nth(1));
        let read: BTreeSet<_> = marked
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|quoted| PathBuf::from(unescaped(quoted)))
            .filter(|path| path != probe && path.is_file())
            .collect();
        let (mut paths, mut names) =
            (read.clone(), BTreeSet::from([PathBuf::from("cutlass/cutlass.h")]));
        for path in &read {
            let text = fs::read(path).unwrap_or_default();
            for line in String::from_utf8_lossy(&text)
                .lines()
                .filter(|line| line.trim_start().starts_with('#') && line.contains("include"))
            {
                for name in line.split(['"', '<', '>']).skip(1).step_by(2) {
                    paths.extend(
                        path.parent()
                            .filter(|_| line.contains('"'))
                            .map(|folder| folder.join(name)),
                    );
                    names.insert(name.into());
                }
            }
        }
        let from_environment = HEADER_PATHS
            .iter()
            .filter_map(env::var_os)
            .flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
        let roots = self
            .includes
            .iter()
            .cloned()
            .chain(from_environment)
            .chain(["/usr/local/include", "/usr/include"].map(PathBuf::from));
        for root in roots.filter_map(|root| std::path::absolute(root).ok()) {
            paths.extend(names.iter().map(|name| root.join(name)));
        }
        paths.into_iter().map(|path| (path.clone(), hash_of(&path))).collect()
    }
}

fn cache_folder() -> Option<PathBuf> {
    let own = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(own.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("cute-viz"))
}
