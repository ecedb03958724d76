//! What an `import` may do where it stands in code that is not run.

use std::iter::successors;
use std::path::{Path, PathBuf};

use super::facts::{Facts, Import};
use super::frame::FrameId;
use super::modules::{Origin, file_of, is_foreign, name_of};
use super::object::{Object, Why};
use super::{Interpreter, syntax};
use crate::source::Span;

impl Interpreter<'_> {
    /// The open modules that code in `frame` may change through its imports, were it run.
    pub(super) fn imported_by(&mut self, frame: FrameId, facts: &Facts, why: &Why) -> Vec<Object> {
        let file = PathBuf::from(&self.python.frames[frame].whole.source.name);
        let (mut reached, mut pending) = (Vec::new(), Vec::new());
        self.suppose_imports(&file, facts, why, &mut reached, &mut pending);
        while let Some(file) = pending.pop() {
            let source = self.settings.host.as_ref().and_then(|host| host.read(&file).ok());
            let parsed = source.and_then(|it| syntax::module(&Span::whole(it)).ok());
            let Some(parsed) = parsed.filter(|it| !is_foreign(&it.whole)) else { continue };
            let _ = self.work.spend(parsed.whole.text().len() / 16);
            let own = Facts::of(&parsed.body);
            self.doubt_attributes(&own, why);
            self.suppose_imports(&file, &own, why, &mut reached, &mut pending);
        }
        reached
    }

    /// Adds the open modules that code in `file` could change to `reached`, and to `pending` the
    /// files that it would be the first to run.
    fn suppose_imports(
        &mut self,
        file: &Path,
        facts: &Facts,
        why: &Why,
        reached: &mut Vec<Object>,
        pending: &mut Vec<PathBuf>,
    ) {
        let only_reads = !facts.calls
            && !facts.sets_items
            && facts.set_paths.is_empty()
            && facts.captured.is_empty();
        let passed = if facts.imported.is_empty() { Vec::new() } else { facts.passed_on(false) };
        for Import { level, path, binds_root, name } in &facts.imported {
            // An import runs each package on the way to its module.
            let (root, mut names) = self.locate_root(file, Origin { level: *level, path });
            let below = |place: &PathBuf| self.locate_in(&[Some(place)], names.next()?);
            let files: Vec<_> =
                successors(root, below).map(|it| self.identity(&file_of(&it))).collect();
            for own in files.iter().filter(|it| !self.python.modules.contains_key(*it)) {
                if self.python.perhaps_run.insert(own.clone(), why.clone()).is_none() {
                    pending.push(own.clone());
                }
            }
            if only_reads {
                continue;
            }
            let bound = if *binds_root { files.first() } else { files.last() };
            self.python.unrun_imports.extend(bound.map(|it| (it.clone(), why.clone())));
            if let Some(bound) = bound {
                let member =
                    path.rsplit('.').next().filter(|&it| !binds_root && name_of(bound) != Some(it));
                for own in passed.iter().filter(|it| it[0] == *name) {
                    let way = member.map(str::to_owned).into_iter().chain(own[1..].iter().cloned());
                    self.pass_on_import(bound, way.collect(), why);
                }
            }
            // Once `sys.path` has changed, an open module is known only by its name.
            let is_bound = |own: &PathBuf| match bound {
                Some(bound) => own == bound,
                None => {
                    self.python.moves_imports
                        && name_of(own).is_some_and(|name| path.split('.').any(|it| it == name))
                }
            };
            let open = self.python.modules.iter().filter(|(own, _)| is_bound(own));
            reached.extend(open.map(|(_, module)| module.clone()));
        }
    }

    fn pass_on_import(&mut self, file: &Path, way: Vec<String>, why: &Why) {
        match self.python.modules.get(file).cloned() {
            Some(module) => self.pass_on_member(&module, &way, why),
            None => {
                let ways = self.python.passed_imports.entry(file.to_owned()).or_default();
                ways.insert(way, why.clone());
            }
        }
    }

    /// Why a package's variable may have been rebound to its module of that name.
    pub(super) fn shadowing_doubt(&self, folder: &Path, name: &str) -> Option<Why> {
        if self.python.perhaps_run.is_empty() {
            return None;
        }
        let file = file_of(&self.locate_in(&[Some(folder)], name)?);
        self.python.perhaps_run.get(&self.identity(&file)).cloned()
    }
}
