//! `import`: the libraries that are built in, and the user's other files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ruff_python_ast::{Alias, Stmt};

use super::facts::Facts;
use super::frame::{Frame, FrameId, Role, Slot};
use super::object::{Content, Object, Why};
use super::{Interpreter, libraries, syntax};
use crate::source::{Diagnostic, Result, Span};

#[derive(Clone, Debug)]
pub(super) struct Module {
    pub frame: FrameId,
    /// Where a package's modules are.
    folder: Option<PathBuf>,
    /// A package's `__init__.py` waits until a name is wanted of it: it often imports everything.
    waiting: Option<Rc<(syntax::Module, Facts)>>,
}

/// What `from` names: so many dots, then a path.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub level: u32,
    pub path: &'a str,
}

/// Whether a file is part of an installed library that has nothing to do with layouts, such as PyTorch.
fn is_foreign(whole: &Span) -> bool {
    let mut folders = Path::new(&whole.source.name).iter();
    folders.any(|it| it == "site-packages" || it == "dist-packages")
        && !["import cutlass", "from cutlass"].iter().any(|it| whole.text().contains(it))
}

fn name_of(file: &Path) -> Option<&str> {
    let named = if file.ends_with("__init__.py") { file.parent()? } else { file };
    named.file_stem()?.to_str()
}

/// Whether a package's `__init__.py` calls or changes what it takes from the package's own modules.
fn configures(package: &str, body: &[Stmt]) -> bool {
    let is_own = |level: u32, path: &str| level > 0 || path.split('.').next() == Some(package);
    let imports = body.iter().filter(|stmt| match stmt {
        Stmt::ImportFrom(it) => is_own(it.level, it.module.as_deref().unwrap_or_default()),
        Stmt::Import(it) => it.names.iter().any(|it| is_own(0, &it.name)),
        _ => false,
    });
    let taken: Vec<_> = imports.flat_map(|it| Facts::of(std::slice::from_ref(it)).stored).collect();
    let binds_only = |stmt: &Stmt| match stmt {
        Stmt::Assign(it) => {
            it.targets.iter().all(|it| it.is_name_expr()) && !it.value.is_call_expr()
        }
        other => other.is_function_def_stmt() || other.is_class_def_stmt(),
    };
    let mut effects =
        body.iter().filter(|it| !binds_only(it)).map(std::slice::from_ref).map(Facts::of);
    effects.any(|facts| facts.loaded().any(|name| taken.contains(name)))
}

impl Interpreter<'_> {
    /// `import a.b.c`, with or without `as`.
    pub(super) fn import(&mut self, stmt: &Stmt, alias: &Alias) -> Result<()> {
        let root = alias.name.split('.').next().unwrap_or_default();
        let whole = self.resolve(stmt, Origin { level: 0, path: &alias.name })?;
        match &alias.asname {
            Some(name) => self.bind_import(name, whole),
            None => {
                let first = self.resolve(stmt, Origin { level: 0, path: root })?;
                self.bind_import(root, first);
            }
        }
        Ok(())
    }

    pub(super) fn import_from(&mut self, stmt: &Stmt, origin: Origin, alias: &Alias) -> Result<()> {
        let (module, span) = (self.resolve(stmt, origin)?, self.span(alias));
        if alias.name.as_str() != "*" {
            let object = match &module {
                Object::Unknown(_) => module,
                _ => self.attribute(&module, &alias.name, &span)?,
            };
            self.bind_import(alias.asname.as_ref().unwrap_or(&alias.name), object);
            return Ok(());
        }
        let names = match &module {
            Object::Cell(id) => self.public_names(*id)?,
            _ => None,
        };
        let names = names.unwrap_or_else(|| {
            let known = if let Object::Library(path) = &module {
                libraries::exported(path)
            } else {
                Vec::new()
            };
            // It may bind more than is known of it.
            let is_own = |(_, slot): &(&String, &Slot)| !matches!(slot.object, Object::Library(_));
            let mut facts = Facts::default();
            let variables = self.python.frames[self.frame].variables.iter();
            facts.stored = variables.filter(is_own).map(|(name, _)| name.clone()).collect();
            facts.imports_star = known.is_empty();
            self.forget(&facts, &self.not_run("another module", stmt));
            known.into_iter().map(str::to_owned).collect()
        });
        for name in names {
            let object = self.attribute(&module, &name, &span)?;
            self.bind_import(&name, object);
        }
        Ok(())
    }

    fn bind_import(&mut self, name: &str, object: Object) {
        self.bind(name, object);
        self.python.frames[self.frame].imports.insert(name.to_owned());
    }

    fn module(&self, id: usize) -> Option<Module> {
        if let Content::Module(module) = &self.python.heap[id].content {
            Some(module.clone())
        } else {
            None
        }
    }

    /// What `import *` takes, if that is known.
    fn public_names(&mut self, id: usize) -> Result<Option<Vec<String>>> {
        self.run_module(id)?;
        let Some(frame) = self.module(id).map(|it| &self.python.frames[it.frame]) else {
            return Ok(None);
        };
        let text = |item: &Object| {
            if let Object::Text(text) = item { Some(text.to_string()) } else { None }
        };
        Ok(match frame.variables.get("__all__") {
            _ if frame.starred.is_some() || frame.wiped.is_some() || !frame.volatile.is_empty() => {
                None
            }
            Some(all) => {
                self.python.items(&all.object).and_then(|items| items.iter().map(text).collect())
            }
            None => {
                Some(frame.order.iter().filter(|name| !name.starts_with('_')).cloned().collect())
            }
        })
    }

    fn resolve(&mut self, stmt: &Stmt, Origin { level, path }: Origin) -> Result<Object> {
        if level == 0 && libraries::is_known(path) {
            return Ok(self.library_object(path));
        }
        let host = self.settings.host.as_ref();
        let identity = |file: &Path| host.map_or(file.to_owned(), |host| host.identity(file));
        let file = identity(Path::new(&self.python.frames[self.frame].whole.source.name));
        let script =
            self.python.script.as_deref().filter(|_| !self.python.moves_imports).map(identity);
        let mut names = path.split('.').filter(|name| !name.is_empty());
        let mut module = if level > 0 {
            let folder = file.ancestors().nth(level as usize);
            folder.map_or(Ok(None), |folder| self.package(folder).map(Some))?
        } else {
            let first = names.next().unwrap_or_default();
            let is_built_in = matches!(first, "sys" | "builtins" | "os" | "time" | "itertools");
            // Beside the file that is run, or else beside a package that holds the importing one.
            let packages =
                file.ancestors().skip(1).filter(|it| it.file_name().is_some_and(|it| it == first));
            let beside = script.as_deref().into_iter().chain(packages).filter_map(Path::parent);
            let found = self.locate_in(&beside.map(Some).chain([None]).collect::<Vec<_>>(), first);
            found.filter(|_| !is_built_in).map(|path| self.load_module(&path)).transpose()?
        };
        for name in names {
            module = match module {
                Some(Object::Cell(id)) => self.submodule(id, name)?,
                other => other,
            };
        }
        Ok(module.unwrap_or_else(|| {
            let message = format!(
                "cute-viz does not run another module, `{path}`, whose file it has not found"
            );
            let note = if self.python.moves_imports {
                "the code changes `sys.path`, so give the module's folder with -I"
            } else {
                "it looks beside the file of -f, beside the package, and in each -I folder"
            };
            Object::Unknown(Diagnostic::new(message).at(&self.span(stmt)).note(note).into())
        }))
    }

    /// The file of a module, or the folder of a package. `folder` is the only place to look, or else
    /// each `-I` is.
    fn locate(&self, folder: Option<&Path>, name: &str) -> Option<PathBuf> {
        let host = self.settings.host.as_ref()?;
        let find = |file: String| {
            let found = host.find_header(&file, folder)?;
            folder.is_none_or(|folder| found == folder.join(&file)).then_some(found)
        };
        let package =
            find(format!("{name}/__init__.py")).and_then(|it| Some(it.parent()?.to_owned()));
        package.or_else(|| find(format!("{name}.py")))
    }

    /// The same, or else a folder that has no `__init__.py`.
    fn locate_in(&self, folders: &[Option<&Path>], name: &str) -> Option<PathBuf> {
        let host = self.settings.host.as_ref()?;
        let bare = || folders.iter().find_map(|&folder| host.find_folder(name, folder));
        folders.iter().find_map(|&folder| self.locate(folder, name)).or_else(bare)
    }

    fn load_module(&mut self, path: &Path) -> Result<Object> {
        if path.extension().is_none_or(|it| it != "py") {
            return self.package(path);
        }
        let module = self.open_module(path, None)?;
        if let Object::Cell(id) = module {
            self.run_module(id)?;
        }
        Ok(module)
    }

    fn package(&mut self, folder: &Path) -> Result<Object> {
        let package = self.open_module(&folder.join("__init__.py"), Some(folder.to_owned()))?;
        if let Object::Cell(id) = package
            && let Some(waiting) = self.module(id).and_then(|it| it.waiting)
            && configures(name_of(folder).unwrap_or_default(), &waiting.0.body)
        {
            self.run_module(id)?;
        }
        Ok(package)
    }

    /// Each file is opened once, so that imports may go in a circle.
    fn open_module(&mut self, file: &Path, folder: Option<PathBuf>) -> Result<Object> {
        let Some(host) = self.settings.host.clone() else {
            return Ok(Object::Unknown(
                Diagnostic::new("cute-viz reads no other module here").into(),
            ));
        };
        let identity = host.identity(file);
        if let Some(module) = self.python.modules.get(&identity) {
            return Ok(module.clone());
        }
        let is_absent = folder
            .as_ref()
            .is_some_and(|it| host.find_header("__init__.py", Some(it)).as_deref() != Some(file));
        let parsed =
            (!is_absent).then(|| syntax::module(&Span::whole(host.read(file)?))).transpose();
        let module = match parsed {
            Err(error) => Object::Unknown(error.into()),
            Ok(parsed) => {
                let whole = parsed
                    .as_ref()
                    .map_or(&self.python.frames[self.frame].whole, |it| &it.whole)
                    .clone();
                self.work.spend(parsed.as_ref().map_or(0, |it| it.whole.text().len() / 16))?;
                let module = Some(self.python.heap.len());
                let frame = Frame {
                    is_inspected: false,
                    module,
                    ..Frame::new(Role::Module, None, whole, self.ints())
                };
                self.python.frames.push(frame);
                let waiting = parsed.map(|parsed| {
                    let facts = Facts::of(&parsed.body);
                    Rc::new((parsed, facts))
                });
                self.python.allocate(Content::Module(Module {
                    frame: self.python.frames.len() - 1,
                    folder,
                    waiting,
                }))
            }
        };
        if let Some(why) =
            name_of(&identity).and_then(|it| self.python.unrun_imports.get(it)).cloned()
        {
            self.escape(&module, &why);
        }
        self.python.modules.insert(identity, module.clone());
        Ok(module)
    }

    /// The modules that code which is not run imports for itself, as far as they are open yet.
    pub(super) fn imported_by(&mut self, facts: &Facts, why: &Why) -> Vec<Object> {
        let beyond = self.reached_by_importing(facts, why);
        if facts.imported.is_empty()
            || (!facts.calls && facts.set_paths.is_empty() && facts.captured.is_empty())
        {
            return beyond;
        }
        self.python.unrun_imports.extend(facts.imported.iter().map(|it| (it.clone(), why.clone())));
        let is_named = |file: &Path| name_of(file).is_some_and(|it| facts.imported.contains(it));
        self.python
            .modules
            .iter()
            .filter(|(file, _)| is_named(file))
            .map(|(_, it)| it.clone())
            .chain(beyond)
            .collect()
    }

    /// An import that is not run would run its module, which may set the variables of others.
    fn reached_by_importing(&mut self, facts: &Facts, why: &Why) -> Vec<Object> {
        let script = self.python.script.clone();
        let folders = [script.as_deref().and_then(Path::parent), None];
        let mut reached = Vec::new();
        for name in &facts.imported {
            let file = self.locate_in(&folders, name).filter(|it| it.extension().is_some());
            let source =
                file.zip(self.settings.host.as_ref()).and_then(|(it, host)| host.read(&it).ok());
            let Some(parsed) = source.and_then(|it| syntax::module(&Span::whole(it)).ok()) else {
                continue;
            };
            let own = Facts::of(&parsed.body);
            if own.foreign.is_empty()
                || self.python.unrun_imports.insert(name.clone(), why.clone()).is_some()
            {
                continue;
            }
            for attribute in &own.foreign {
                self.python
                    .doubtful_globals
                    .entry(attribute.clone())
                    .or_insert_with(|| why.clone());
            }
            reached.extend(self.imported_by(&own, why));
        }
        reached
    }

    pub(super) fn run_module(&mut self, id: usize) -> Result<()> {
        let Content::Module(module) = &mut self.python.heap[id].content else { return Ok(()) };
        let (frame, Some(waiting)) = (module.frame, module.waiting.take()) else { return Ok(()) };
        let (parsed, facts) = &*waiting;
        if is_foreign(&parsed.whole) {
            let name = &parsed.whole.source.name;
            let why = Rc::new(Diagnostic::new(format!(
                "cute-viz does not run {name}, an installed module that does not import cutlass"
            )));
            let unknown = Object::Unknown(why.clone());
            self.within(frame, |it| {
                facts.stored.iter().for_each(|name| it.bind(name, unknown.clone()))
            });
            self.python.frames[frame].starred = Some(why);
            return Ok(());
        }
        self.python.note_assignments(facts);
        self.calls += 1;
        let flow = self.within(frame, |it| {
            // Its own name matters only in that it is not `__main__`.
            let name = Path::new(&parsed.whole.source.name).file_stem().unwrap_or_default();
            it.bind("__name__", Object::Text(name.to_string_lossy().into()));
            it.block(&parsed.body)
        });
        self.calls -= 1;
        if let Some(why) = self.python.heap[id].escaped.take() {
            self.escape(&Object::Cell(id), &why);
        }
        flow.map(drop)
    }

    fn submodule(&mut self, id: usize, name: &str) -> Result<Option<Object>> {
        let folder = self.module(id).and_then(|it| it.folder);
        let path = folder.and_then(|folder| self.locate_in(&[Some(&folder)], name));
        let module = path.map(|path| self.load_module(&path)).transpose()?;
        if let (Some(module), Some(why)) = (&module, self.python.heap[id].escaped.clone()) {
            self.escape(module, &why);
        }
        self.python.submodules.extend(module.clone().map(|module| ((id, name.to_owned()), module)));
        Ok(module)
    }

    /// `module.name`.
    pub(super) fn module_attribute(
        &mut self,
        id: usize,
        name: &str,
        span: &Span,
    ) -> Result<Option<Object>> {
        let Some(Module { frame, waiting, .. }) = self.module(id) else { return Ok(None) };
        if waiting.is_some_and(|it| it.1.imports_star || it.1.stored.contains(name)) {
            self.run_module(id)?;
        }
        let is_bound = self.python.frames[frame].variables.contains_key(name);
        match if is_bound { None } else { self.submodule(id, name)? } {
            None if self.home(frame, name).is_some() => {
                Ok(Some(self.within(frame, |it| it.load(name, span))))
            }
            found => Ok(found),
        }
    }

    /// All that a module leads to.
    pub(super) fn members_of(&self, id: usize, module: &Module) -> Vec<Object> {
        let variables =
            self.python.frames[module.frame].variables.values().map(|it| it.object.clone());
        let below = self.python.submodules.iter().filter(|((own, _), _)| *own == id);
        variables.chain(below.map(|(_, module)| module.clone())).collect()
    }

    /// Why a module's variable may have been set from outside, by code that is not run.
    pub(super) fn outside_doubt(&self, frame: FrameId, name: &str) -> Option<Why> {
        self.python.heap[self.python.frames[frame].module?].escaped.as_ref()?;
        let doubtful = &self.python.doubtful_globals;
        doubtful.get(name).or(doubtful.get(super::forget::ANY_ATTRIBUTE)).cloned()
    }
}
