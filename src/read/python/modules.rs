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
    pub folder: Option<PathBuf>,
    /// Its text, until that is run. One that is foreign or put off may never be.
    pub waiting: Option<Rc<(syntax::Module, Facts)>>,
    /// Whether it is a package that runs only once a name is wanted of it.
    pub is_put_off: bool,
}

/// What `from` names: so many dots, then a path.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub level: u32,
    pub path: &'a str,
}

/// Whether a file is part of an installed library that has nothing to do with layouts, such as PyTorch.
pub(super) fn is_foreign(whole: &Span) -> bool {
    let mut folders = Path::new(&whole.source.name).iter();
    folders.any(|it| it == "site-packages" || it == "dist-packages")
        && !["import cutlass", "from cutlass"].iter().any(|it| whole.text().contains(it))
}

pub(super) fn name_of(file: &Path) -> Option<&str> {
    let named = if file.ends_with("__init__.py") { file.parent()? } else { file };
    named.file_stem()?.to_str()
}

fn is_package(path: &Path) -> bool {
    path.extension().is_none_or(|it| it != "py")
}

/// The code of a module's file or a package's folder.
pub(super) fn file_of(path: &Path) -> PathBuf {
    if is_package(path) { path.join("__init__.py") } else { path.to_owned() }
}

impl Interpreter<'_> {
    /// `import a.b.c`, with or without `as`.
    pub(super) fn import(&mut self, stmt: &Stmt, alias: &Alias) -> Result<()> {
        let mut names = alias.name.split('.');
        let root = names.next().unwrap_or_default();
        let whole = self.resolve(stmt, Origin { level: 0, path: &alias.name })?;
        let first = self.resolve(stmt, Origin { level: 0, path: root })?;
        match (&alias.asname, &whole) {
            (None, _) => self.bind_import(root, first),
            // It is read as `a.b.c` would be, so a package's variable may hide the module.
            (Some(name), Object::Cell(_)) => {
                let span = self.span(alias);
                let object = names.try_fold(first, |it, name| self.attribute(&it, name, &span))?;
                self.bind_import(name, object);
            }
            (Some(name), _) => self.bind_import(name, whole),
        }
        Ok(())
    }

    /// A file with relative imports can only be run as part of its package, which then runs first.
    pub(super) fn enter_own_package(&mut self, facts: &Facts) -> Result<()> {
        let file = self.identity(Path::new(&self.python.frames[self.frame].whole.source.name));
        match file.parent().filter(|_| facts.imported.iter().any(|it| it.level > 0)) {
            Some(folder) if !file.ends_with("__init__.py") => self.package(folder).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn import_from(
        &mut self,
        stmt: &Stmt,
        origin: Origin,
        aliases: &[Alias],
    ) -> Result<()> {
        let module = self.resolve(stmt, origin)?;
        if let [only] = aliases
            && only.name.as_str() == "*"
        {
            return self.import_star(stmt, &module, &self.span(only));
        }
        // The modules among the names all run before any name is read.
        if let Object::Cell(id) = module {
            for alias in aliases {
                self.module_attribute(id, &alias.name, &self.span(alias))?;
            }
        }
        for alias in aliases {
            let object = match &module {
                Object::Unknown(_) => module.clone(),
                _ => self.attribute(&module, &alias.name, &self.span(alias))?,
            };
            self.bind_import(alias.asname.as_ref().unwrap_or(&alias.name), object);
        }
        Ok(())
    }

    fn import_star(&mut self, stmt: &Stmt, module: &Object, span: &Span) -> Result<()> {
        let names = match module {
            Object::Cell(id) => self.resume(*id, None).map(|()| self.public_names(*id))?,
            _ => None,
        };
        let names = names.unwrap_or_else(|| {
            let known = if let Object::Library(path) = module {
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
            let object = self.attribute(module, &name, span)?;
            self.bind_import(&name, object);
        }
        Ok(())
    }

    fn bind_import(&mut self, name: &str, object: Object) {
        self.bind(name, object);
        self.python.frames[self.frame].imports.insert(name.to_owned());
    }

    pub(super) fn module(&self, id: usize) -> Option<Module> {
        if let Content::Module(module) = &self.python.heap[id].content {
            Some(module.clone())
        } else {
            None
        }
    }

    /// What `import *` takes, if that is known.
    fn public_names(&self, id: usize) -> Option<Vec<String>> {
        let frame = &self.python.frames[self.module(id)?.frame];
        let text = |item: &Object| {
            if let Object::Text(text) = item { Some(text.to_string()) } else { None }
        };
        match frame.variables.get("__all__") {
            _ if frame.starred.is_some() || frame.wiped.is_some() || !frame.volatile.is_empty() => {
                None
            }
            Some(all) => {
                self.python.items(&all.object).and_then(|items| items.iter().map(text).collect())
            }
            None => {
                Some(frame.order.iter().filter(|name| !name.starts_with('_')).cloned().collect())
            }
        }
    }

    pub(super) fn identity(&self, file: &Path) -> PathBuf {
        self.settings.host.as_ref().map_or(file.to_owned(), |host| host.identity(file))
    }

    /// Where an import in `file` starts, and the names that lead on from there.
    pub(super) fn locate_root<'o>(
        &self,
        file: &Path,
        Origin { level, path }: Origin<'o>,
    ) -> (Option<PathBuf>, impl Iterator<Item = &'o str> + use<'o>) {
        let (file, mut names) = (self.identity(file), path.split('.').filter(|it| !it.is_empty()));
        if level > 0 {
            return (file.ancestors().nth(level as usize).map(Path::to_owned), names);
        }
        let first = names.next().unwrap_or_default();
        if libraries::is_known(path)
            || matches!(first, "sys" | "builtins" | "os" | "time" | "itertools")
        {
            return (None, names);
        }
        let script = self.python.script.as_deref().filter(|_| !self.python.moves_imports);
        let script = script.map(|it| self.identity(it));
        // Beside the file that is run, or else beside a package that holds the importing one.
        let packages =
            file.ancestors().skip(1).filter(|it| it.file_name().is_some_and(|it| it == first));
        let beside = script.as_deref().into_iter().chain(packages).filter_map(Path::parent);
        (self.locate_in(&beside.map(Some).chain([None]).collect::<Vec<_>>(), first), names)
    }

    /// Runs each package on the way, and then the module, unless they have been run.
    fn resolve(&mut self, stmt: &Stmt, origin: Origin) -> Result<Object> {
        let Origin { level, path } = origin;
        if level == 0 && libraries::is_known(path) {
            return Ok(self.library_object(path));
        }
        let file = Path::new(&self.python.frames[self.frame].whole.source.name);
        let (root, names) = self.locate_root(file, origin);
        let load =
            |root: PathBuf| if level > 0 { self.package(&root) } else { self.load_module(&root) };
        let mut module = root.map(load).transpose()?;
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
    pub(super) fn locate_in(&self, folders: &[Option<&Path>], name: &str) -> Option<PathBuf> {
        let host = self.settings.host.as_ref()?;
        let bare = || folders.iter().find_map(|&folder| host.find_folder(name, folder));
        folders.iter().find_map(|&folder| self.locate(folder, name)).or_else(bare)
    }

    pub(super) fn load_module(&mut self, path: &Path) -> Result<Object> {
        let module = self.open_module(path)?;
        if let Object::Cell(id) = module {
            self.start_module(id)?;
        }
        Ok(module)
    }

    /// The package in this folder, after those that hold it.
    fn package(&mut self, folder: &Path) -> Result<Object> {
        let name_in = |above: &Path| self.locate(Some(above), "__init__").and(name_of(folder));
        if let Some((above, name)) = folder.parent().and_then(|it| Some((it, name_in(it)?)))
            && !self.python.modules.contains_key(&self.identity(&file_of(folder)))
            && let Object::Cell(id) = self.package(above)?
            && let Some(package) = self.submodule(id, name)?
        {
            return Ok(package);
        }
        self.load_module(folder)
    }

    /// Each file is opened once, so that imports may go in a circle.
    pub(super) fn open_module(&mut self, path: &Path) -> Result<Object> {
        let (file, folder) = (&file_of(path), is_package(path).then(|| path.to_owned()));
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
            .is_some_and(|it| host.find_header("__init__.py", Some(it)).as_ref() != Some(file));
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
                    is_put_off: false,
                }))
            }
        };
        if let Some(why) = self.python.unrun_imports.get(&identity).cloned() {
            self.escape(&module, &why);
        }
        for (path, why) in self.python.passed_imports.remove(&identity).unwrap_or_default() {
            self.pass_on_member(&module, &path, &why);
        }
        self.python.modules.insert(identity, module.clone());
        Ok(module)
    }

    /// `module.name`.
    pub(super) fn module_attribute(
        &mut self,
        id: usize,
        name: &str,
        span: &Span,
    ) -> Result<Option<Object>> {
        let Some(Module { frame, .. }) = self.module(id) else { return Ok(None) };
        self.resume(id, Some(name))?;
        let variables = &self.python.frames[frame].variables;
        if !variables.contains_key(name) && !variables.contains_key("__getattr__") {
            let below = self.submodule(id, name)?;
            // While it runs, it is not bound yet.
            if below.is_some() && !self.python.frames[frame].variables.contains_key(name) {
                return Ok(below);
            }
        }
        Ok(self.home(frame, name).map(|_| self.within(frame, |it| it.load(name, span))))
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
        let (id, variables) =
            (self.python.frames[frame].module?, &self.python.frames[frame].variables);
        if let Some(why) = self.python.bypasses_import.as_ref().or(self.python.handed.get(&id)) {
            return Some(why.clone());
        }
        let cell = |object: &Object| if let Object::Cell(id) = object { Some(*id) } else { None };
        let below = self.python.submodules.get(&(id, name.to_owned())).and_then(cell);
        let is_submodule =
            below.is_some() && below == variables.get(name).and_then(|it| cell(&it.object));
        let folder = self.module(id)?.folder.filter(|_| !is_submodule);
        folder.and_then(|folder| self.shadowing_doubt(&folder, name)).or_else(|| {
            self.python.heap[id].escaped.as_ref()?;
            let doubtful = &self.python.doubtful_globals;
            let any = doubtful.get(super::forget::ANY_ATTRIBUTE).filter(|_| !is_submodule);
            doubtful.get(name).or(any).cloned()
        })
    }
}
