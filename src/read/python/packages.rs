//! When a module is run: as in Python, at its first import, after the packages that hold it.
//!
//! Two kinds are not. An installed module that has nothing to do with layouts is foreign. A package
//! whose run would leave nothing known, without being seen to change another module, is put off
//! with a warning: it patches CuTe's classes, or hands functions that use `setattr` to other code.

use std::path::Path;
use std::rc::Rc;

use ruff_python_ast::{Expr, Stmt};

use super::facts::Facts;
use super::forget::ANY_ATTRIBUTE;
use super::frame::Slot;
use super::modules::{Module, is_foreign, name_of};
use super::object::{Content, Object, Why};
use super::{Interpreter, Python};
use crate::library::{Warning, WarningKind};
use crate::source::{Diagnostic, Result};

/// The names that the module of this dotted name takes from its own package.
fn own_imports(name: &str, body: &[Stmt]) -> Vec<String> {
    let is_own =
        |level: u32, path: &str| level > 0 || path.split('.').next() == name.split('.').next();
    let imports = body.iter().filter(|stmt| match stmt {
        Stmt::ImportFrom(it) => is_own(it.level, it.module.as_deref().unwrap_or_default()),
        Stmt::Import(it) => it.names.iter().any(|it| is_own(0, &it.name)),
        _ => false,
    });
    imports.flat_map(|it| Facts::of(std::slice::from_ref(it)).stored).collect()
}

/// Whether a package's `__init__.py` may call or change one of its own imports.
fn configures(name: &str, body: &[Stmt]) -> bool {
    let taken = own_imports(name, body);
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

/// Whether a module sets a part of one of its own imports, or calls one only for the effect.
fn changes_own_import(name: &str, body: &[Stmt]) -> bool {
    let taken = own_imports(name, body);
    let changed = body.iter().flat_map(|stmt| match stmt {
        Stmt::Assign(it) => &it.targets[..],
        Stmt::AugAssign(it) => std::slice::from_ref(&*it.target),
        Stmt::Expr(it) => std::slice::from_ref(&*it.value),
        _ => &[],
    });
    let mut roots = changed.filter(|it| !it.is_name_expr()).filter_map(root_of);
    roots.any(|root| taken.iter().any(|it| it == root))
}

/// The `a` of `a.b[i](x)`.
fn root_of(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Attribute(it) => root_of(&it.value),
        Expr::Subscript(it) => root_of(&it.value),
        Expr::Call(it) => root_of(&it.func),
        other => Some(other.as_name_expr()?.id.as_str()),
    }
}

impl Python {
    /// Why all layouts, or all variables of more modules than `before`, are now in doubt.
    fn loss_since(&self, before: &Python) -> Option<Why> {
        let exposed = |python: &Python| {
            let escaped = python.heap.iter().filter(|cell| cell.escaped.is_some());
            escaped.filter(|cell| matches!(cell.content, Content::Module(_))).count()
        };
        let is_only_feared = !self.has_reflected && exposed(self) > exposed(before);
        let any_global = self.doubtful_globals.get(ANY_ATTRIBUTE).filter(|_| is_only_feared);
        self.patched.get(ANY_ATTRIBUTE).or(any_global).cloned()
    }
}

impl Interpreter<'_> {
    /// For an import of a module that is open. Of a foreign one, all is unknown.
    pub(super) fn start_module(&mut self, id: usize) -> Result<()> {
        let Some(Module { frame, waiting: Some(waiting), .. }) = self.module(id) else {
            return Ok(());
        };
        let (parsed, facts) = &*waiting;
        if !is_foreign(&parsed.whole) {
            return self.run_or_put_off(id);
        }
        if self.python.frames[frame].starred.is_none() {
            let name = &parsed.whole.source.name;
            let why = Rc::new(Diagnostic::new(format!(
                "cute-viz does not run {name}, an installed module that does not import cutlass"
            )));
            let unknown = Object::Unknown(why.clone());
            self.within(frame, |it| {
                facts.stored.iter().for_each(|name| it.bind(name, unknown.clone()))
            });
            self.python.frames[frame].starred = Some(why);
        }
        Ok(())
    }

    fn run_or_put_off(&mut self, id: usize) -> Result<()> {
        let Some(Module { folder, waiting: Some(text), is_put_off: false, .. }) = self.module(id)
        else {
            return Ok(());
        };
        if self.python.is_trying_package
            || self.python.patched.contains_key(ANY_ATTRIBUTE)
            || folder.is_none()
            || text.1.imported.is_empty()
            || configures(&self.dotted_name(id), &text.0.body)
        {
            return self.run_module(id);
        }
        let (before, warnings, raised) =
            (self.python.clone(), self.work.warnings.len(), self.raised.clone());
        self.python.is_trying_package = true;
        (self.python.changes_modules, self.python.has_reflected) = (false, false);
        let outcome = self.run_module(id);
        self.python.is_trying_package = false;
        let loss = self.python.loss_since(&before).filter(|_| !self.python.changes_modules);
        let Some(cause) = loss else { return outcome };
        (*self.python, self.raised) = (before, raised);
        self.work.warnings.truncate(warnings);
        if let Content::Module(module) = &mut self.python.heap[id].content {
            module.is_put_off = true;
        }
        let message = format!(
            "{} is not run, and is taken to change nothing that is asked for",
            text.0.whole.source.name
        );
        let diagnostic = Diagnostic::new(message)
            .note(format!("running it would leave little known: {}", cause.message()));
        self.python.put_off.push(Warning { kind: WarningKind::Surprise, diagnostic });
        Ok(())
    }

    /// Runs a package that was put off, if it may bind this name, or with none any.
    pub(super) fn resume(&mut self, id: usize, name: Option<&str>) -> Result<()> {
        match self.module(id) {
            Some(Module { waiting: Some(text), is_put_off: true, .. })
                if name.is_none_or(|name| text.1.imports_star || text.1.stored.contains(name)) =>
            {
                self.run_module(id)
            }
            _ => Ok(()),
        }
    }

    fn run_module(&mut self, id: usize) -> Result<()> {
        let Content::Module(module) = &mut self.python.heap[id].content else { return Ok(()) };
        let (frame, Some(waiting)) = (module.frame, module.waiting.take()) else { return Ok(()) };
        let (parsed, facts) = &*waiting;
        // A package that runs late must not undo what has been set on it since.
        let own = &mut self.python.frames[frame];
        let skipped = own.starred.take();
        let is_set = |slot: &Slot| {
            slot.object.why().zip(skipped.as_ref()).is_none_or(|(why, it)| !Rc::ptr_eq(&why, it))
        };
        own.variables.retain(|_, slot| is_set(slot));
        own.order.retain(|name| own.variables.contains_key(name));
        let set_since = own.variables.clone();
        self.python.note_assignments(facts);
        let (name, importer) = (self.dotted_name(id), self.python.running.replace(frame));
        // Once all is in doubt, a change to another module shows only in the text.
        self.python.changes_modules |=
            self.python.is_trying_package && changes_own_import(&name, &parsed.body);
        self.calls += 1;
        let flow = self.within(frame, |it| {
            it.bind("__name__", Object::Text(name.into()));
            it.block(&parsed.body)
        });
        self.calls -= 1;
        self.python.running = importer;
        self.python.frames[frame].variables.extend(set_since);
        if let Some(why) = self.python.heap[id].escaped.take() {
            self.escape(&Object::Cell(id), &why);
        }
        flow.map(drop)
    }

    fn package_above(&self, id: usize) -> Option<usize> {
        let is_it = |module: &Object| matches!(module, Object::Cell(own) if *own == id);
        let mut all = self.python.submodules.iter();
        all.find(|((above, _), it)| is_it(it) && *above < id).map(|((above, _), _)| *above)
    }

    /// As in `package.module`.
    fn dotted_name(&self, id: usize) -> String {
        let Some(Module { frame, folder, .. }) = self.module(id) else { return String::new() };
        let file = Path::new(&self.python.frames[frame].whole.source.name);
        let own = name_of(folder.as_deref().unwrap_or(file)).unwrap_or_default();
        self.package_above(id)
            .map_or(own.to_owned(), |it| format!("{}.{own}", self.dotted_name(it)))
    }

    /// A package is not foreign after all if one of its modules is not, nor are those above it.
    fn run_package(&mut self, id: usize) -> Result<()> {
        if let Some(above) = self.package_above(id) {
            self.run_package(above)?;
        }
        self.run_or_put_off(id)
    }

    /// Its first import runs it, and then binds its name in the package, over any other value.
    pub(super) fn submodule(&mut self, id: usize, name: &str) -> Result<Option<Object>> {
        let key = (id, name.to_owned());
        if let Some(known) = self.python.submodules.get(&key) {
            return Ok(Some(known.clone()));
        }
        let Some(Module { frame, folder: Some(folder), .. }) = self.module(id) else {
            return Ok(None);
        };
        let Some(path) = self.locate_in(&[Some(&folder)], name) else { return Ok(None) };
        self.resume(id, Some(name))?;
        let module = self.open_module(&path)?;
        if let Some(Content::Module(Module { waiting: Some(text), .. })) =
            self.python.content(&module)
            && !is_foreign(&text.0.whole)
        {
            self.run_package(id)?;
        }
        if self.python.submodules.insert(key, module.clone()).is_some() {
            return Ok(Some(module));
        }
        self.load_module(&path)?;
        if let Some(why) = self.python.heap[id].escaped.clone() {
            self.escape(&module, &why);
        }
        // If code that is not run was the first to import it, this import binds nothing.
        let is_bound = self.python.frames[frame].variables.contains_key(name);
        let doubt = self.shadowing_doubt(&folder, name).filter(|_| is_bound);
        self.within(frame, |it| it.bind(name, doubt.map_or(module.clone(), Object::Unknown)));
        Ok(Some(module))
    }
}
