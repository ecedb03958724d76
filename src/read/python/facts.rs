//! What a piece of code could do, by its text alone.

use std::collections::BTreeSet;

use foldhash::HashSet;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_pattern, walk_stmt};
use ruff_python_ast::{Comprehension, ExceptHandler, Expr, ExprCall, ExprContext, Pattern, Stmt};

use super::forget::ANY_ATTRIBUTE;

/// Through these attributes, code can change a function or the variables that it sees.
pub(super) const INTERNALS: &[&str] = &[
    "__closure__",
    "__code__",
    "__defaults__",
    "__globals__",
    "__kwdefaults__",
    "__self__",
    "f_globals",
    "f_locals",
];

/// With these, code can set an attribute without naming it.
pub(super) const SETTERS: &[&str] = &["setattr", "vars", "__dict__", "__setattr__"];

pub(super) const OWN_CLASS: &str = "__class__";

/// These run a module without an `import`.
const IMPORTERS: &[&str] = &["__import__", "import_module", "reload"];

#[derive(Debug, Default)]
pub(super) struct Facts {
    /// The names that it binds or deletes.
    pub stored: BTreeSet<String>,
    pub globals: HashSet<String>,
    pub nonlocals: HashSet<String>,
    /// Each `a.b.c` that it reads.
    pub paths: BTreeSet<Vec<String>>,
    /// Those of them that it does more with than call.
    pub values: BTreeSet<Vec<String>>,
    /// Each `a.b.c` that it sets.
    pub set_paths: BTreeSet<Vec<String>>,
    /// Each `a.b.c` that it or a function in it uses as a value, with the `x` if that is in `x = a.b.c`.
    passed: BTreeSet<(Vec<String>, Option<String>)>,
    /// The attributes that it or a function in it sets, on anything.
    pub attributes: HashSet<String>,
    /// Those that it sets on anything but `self`, which is taken to be an instance.
    pub foreign: HashSet<String>,
    /// Those that it sets otherwise than on `self` in an `__init__`.
    pub reassigned: HashSet<String>,
    /// For each `a` that it or a function in it uses: each `b` of an `a.b` that is read, and nothing for
    /// any other use.
    pub members: BTreeSet<(String, Option<String>)>,
    /// The names that functions in it read, and those that they may bind outside themselves.
    pub captured: BTreeSet<String>,
    pub rebound: BTreeSet<String>,
    /// Whether it has a `return`, or a `break` or `continue` of a loop around it.
    pub returns: bool,
    pub breaks: bool,
    pub yields: bool,
    pub calls: bool,
    pub imports_star: bool,
    /// Whether it sets or deletes an item.
    pub sets_items: bool,
    /// Its imports, and those of the functions in it.
    pub imported: BTreeSet<Import>,
    /// Whether it may put a folder before the others in `sys.path`.
    pub moves_imports: bool,
    /// What it uses, outside the functions in it, to reach a module without an `import`.
    pub bypasses_import: Option<&'static str>,
    functions: usize,
    loops: usize,
    is_in_constructor: bool,
    /// Whether the expression is only called, compared or taken as a type.
    only_looks: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import {
    /// The dots before the path.
    pub level: u32,
    /// After `from`, it ends in the name that is taken, which may be a module too.
    pub path: String,
    /// Whether the name that is bound is the path's first, as in `import a.b`.
    pub binds_root: bool,
    pub name: String,
}

/// The names of `a.b.c`.
pub(super) fn path_of(expr: &Expr) -> Option<Vec<String>> {
    match expr {
        Expr::Name(name) => Some(vec![name.id.to_string()]),
        Expr::Attribute(it) => path_of(&it.value).map(|mut path| {
            path.push(it.attr.to_string());
            path
        }),
        _ => None,
    }
}

/// Whether this callee only looks at a class or a module that it is given.
pub(super) fn only_inspects(callee: &Expr) -> bool {
    callee
        .as_name_expr()
        .is_some_and(|it| matches!(&*it.id, "hasattr" | "isinstance" | "issubclass" | "super"))
}

/// `sys.modules[__name__]` and the like, which reach what `globals()` does.
pub(super) fn is_own_module(expr: &Expr) -> bool {
    let (table, key) = match expr {
        Expr::Subscript(it) => (&*it.value, &*it.slice),
        Expr::Call(it)
            if let (Expr::Attribute(get), [key, ..]) = (&*it.func, &*it.arguments.args) =>
        {
            (&*get.value, key)
        }
        _ => return false,
    };
    let is_own = key.as_name_expr().is_some_and(|it| it.id == "__name__")
        || key.as_string_literal_expr().is_some_and(|it| it.value.to_str() == "__main__");
    is_own && path_of(table).is_some_and(|path| path.last().is_some_and(|it| it == "modules"))
}

/// `mock.patch("module.name", ...)` and its kin find their target by its text.
fn patches_by_name(call: &ExprCall) -> bool {
    call.arguments.args.first().is_some_and(Expr::is_string_literal_expr)
        && path_of(&call.func).is_some_and(|path| path.iter().any(|it| it == "patch"))
}

impl Facts {
    pub fn of(body: &[Stmt]) -> Facts {
        let mut facts = Facts::default();
        facts.visit_body(body);
        facts
    }

    pub fn of_exprs<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Facts {
        let mut facts = Facts::default();
        exprs.into_iter().for_each(|expr| facts.visit_expr(expr));
        facts
    }

    pub fn is_outer(&self, name: &str) -> bool {
        self.globals.contains(name) || self.nonlocals.contains(name)
    }

    /// Every name that is read.
    pub fn loaded(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(&self.set_paths).map(|path| &path[0]).chain(&self.captured)
    }

    /// Each `a.b.c` that it could pass on, to code that may change it. In a whole function, a local
    /// name for one passes on no more than the uses of that name do.
    pub fn passed_on(&self, is_function: bool) -> Vec<Vec<String>> {
        let mut paths = Vec::new();
        for (path, alias) in &self.passed {
            match alias.as_ref().filter(|it| is_function && !self.is_outer(it)) {
                Some(alias) => {
                    let later = self.passed.range((vec![alias.clone()], None)..).map(|it| &it.0);
                    let uses = later.take_while(|it| it[0] == *alias);
                    paths.extend(uses.map(|it| [path, &it[1..]].concat()));
                }
                None => paths.push(path.clone()),
            }
        }
        paths
    }

    fn store(&mut self, name: &str) {
        if self.functions == 0 {
            // It decides which files a package's modules are.
            self.bypasses_import =
                self.bypasses_import.or((name == "__path__").then_some("__path__"));
            self.stored.insert(name.to_owned());
        }
    }

    fn note_path(&mut self, path: Vec<String>, is_set: bool) {
        let member = path.get(1).filter(|_| !is_set || path.len() > 2);
        self.members.insert((path[0].clone(), member.cloned()));
        if self.functions > 0 {
            self.captured.insert(path[0].clone());
        } else if is_set {
            self.set_paths.insert(path);
        } else {
            self.values.insert(path.clone());
            self.paths.insert(path);
        }
    }

    fn note_words(&mut self, path: &[String]) {
        path.iter().for_each(|word| self.note_word(word));
        if let [sys, list, rest @ ..] = path {
            let is_last = rest.first().is_some_and(|it| it == "append" || it == "extend");
            self.moves_imports |= sys == "sys" && list == "path" && !is_last;
        }
    }

    fn note_word(&mut self, word: &str) {
        if word == "__init__" && !self.is_in_constructor {
            self.reassigned.insert(ANY_ATTRIBUTE.to_owned());
        }
        if SETTERS.contains(&word) {
            self.attributes.insert(ANY_ATTRIBUTE.to_owned());
            self.reassigned.insert(ANY_ATTRIBUTE.to_owned());
            self.foreign.insert(ANY_ATTRIBUTE.to_owned());
        } else if INTERNALS.contains(&word) {
            self.note_path(vec!["globals".to_owned()], false);
        }
    }

    fn looking(&mut self, only_looks: bool, walk: impl FnOnce(&mut Self)) {
        let around = std::mem::replace(&mut self.only_looks, only_looks);
        walk(self);
        self.only_looks = around;
    }

    fn note_call(&mut self, call: &ExprCall) {
        let inspects = only_inspects(&call.func);
        self.bypasses_import = self.bypasses_import.or(patches_by_name(call).then_some("patch"));
        self.calls |= self.functions == 0 && !inspects;
        if !self.only_looks
            && call.func.as_name_expr().is_some_and(|it| it.id == "type")
            && let [instance] = &*call.arguments.args
            && let Some(path) = path_of(instance)
        {
            self.passed.insert(([path, vec![OWN_CLASS.to_owned()]].concat(), None));
        }
        match path_of(&call.func) {
            Some(callee) if self.functions == 0 && !inspects => {
                self.note_words(&callee);
                let own = callee.strip_prefix(&["importlib".to_owned()]).unwrap_or(&callee);
                let importer = IMPORTERS.iter().copied().find(|&it| own == [it]);
                self.bypasses_import = self.bypasses_import.or(importer);
                self.members.insert((callee[0].clone(), callee.get(1).cloned()));
                self.paths.insert(callee);
            }
            _ => self.looking(true, |it| it.visit_expr(&call.func)),
        }
        self.looking(inspects, |it| it.visit_arguments(&call.arguments));
    }

    fn inside_function(&mut self, walk: impl FnOnce(&mut Self)) {
        self.functions += 1;
        walk(self);
        self.functions -= 1;
    }
}

impl<'a> Visitor<'a> for Facts {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let is_own = self.functions == 0;
        match stmt {
            Stmt::FunctionDef(ruff_python_ast::StmtFunctionDef { name, .. })
            | Stmt::ClassDef(ruff_python_ast::StmtClassDef { name, .. }) => {
                self.store(name);
                let around =
                    std::mem::replace(&mut self.is_in_constructor, name.as_str() == "__init__");
                self.inside_function(|own| match stmt {
                    Stmt::ClassDef(it) => {
                        it.decorator_list.iter().for_each(|it| own.visit_decorator(it));
                        it.bases().iter().for_each(|base| own.visit_annotation(base));
                        it.keywords().iter().for_each(|it| own.visit_keyword(it));
                        own.visit_body(&it.body);
                    }
                    _ => walk_stmt(own, stmt),
                });
                self.is_in_constructor = around;
                return;
            }
            Stmt::For(ruff_python_ast::StmtFor { orelse, .. })
            | Stmt::While(ruff_python_ast::StmtWhile { orelse, .. }) => {
                // A `break` in the `else` is the outer loop's.
                self.breaks |=
                    is_own && self.loops == 0 && !orelse.is_empty() && Facts::of(orelse).breaks;
                self.loops += 1;
                walk_stmt(self, stmt);
                self.loops -= 1;
                return;
            }
            Stmt::Global(ruff_python_ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ruff_python_ast::StmtNonlocal { names, .. }) => {
                let names = names.iter().map(|name| name.to_string());
                match stmt {
                    _ if !is_own => self.rebound.extend(names),
                    Stmt::Global(_) => self.globals.extend(names),
                    _ => self.nonlocals.extend(names),
                }
            }
            Stmt::Import(ruff_python_ast::StmtImport { names, .. })
            | Stmt::ImportFrom(ruff_python_ast::StmtImportFrom { names, .. }) => {
                let from = stmt.as_import_from_stmt();
                let (level, origin) = from.map_or((0, None), |it| (it.level, it.module.as_ref()));
                for alias in names {
                    let path =
                        origin.map_or(alias.name.to_string(), |it| format!("{it}.{}", alias.name));
                    let binds_root = from.is_none() && alias.asname.is_none();
                    // Under another name, their uses are not seen.
                    self.moves_imports |= path == "sys.path" || (path == "sys" && !binds_root);
                    self.bypasses_import =
                        self.bypasses_import.or((path == "sys.modules").then_some("sys.modules"));
                    self.imports_star |= alias.name.as_str() == "*";
                    let name = alias.asname.as_ref().unwrap_or(&alias.name);
                    let name = name.split('.').next().unwrap_or_default().to_owned();
                    self.store(&name);
                    self.imported.insert(Import { level, path, binds_root, name });
                }
            }
            Stmt::Assign(it)
                if is_own
                    && let ([Expr::Name(alias)], Some(path)) =
                        (&it.targets[..], path_of(&it.value)) =>
            {
                self.passed.insert((path, Some(alias.id.to_string())));
                return self.looking(true, |it| walk_stmt(it, stmt));
            }
            Stmt::AugAssign(it) => {
                path_of(&it.target).into_iter().for_each(|path| self.note_path(path, false))
            }
            Stmt::Return(_) => self.returns |= is_own,
            Stmt::Break(_) | Stmt::Continue(_) => self.breaks |= is_own && self.loops == 0,
            _ => {}
        }
        walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        // `object.__setattr__(self, ...)` and its kin reach only `self`.
        let (setter, owner) = match expr {
            Expr::Call(it) => (&*it.func, it.arguments.args.first()),
            Expr::Attribute(it) => (expr, Some(&*it.value)),
            _ => (expr, None),
        };
        if let Some(path) =
            path_of(setter).filter(|it| it.iter().any(|it| SETTERS.contains(&&**it)))
            && owner.and_then(Expr::as_name_expr).is_some_and(|it| it.id == "self")
        {
            self.attributes.insert(ANY_ATTRIBUTE.to_owned());
            self.reassigned.insert(ANY_ATTRIBUTE.to_owned());
            self.note_path(path, false);
            self.calls |= expr.is_call_expr();
            return expr
                .as_call_expr()
                .into_iter()
                .for_each(|it| self.visit_arguments(&it.arguments));
        }
        if let Expr::Attribute(it) = expr {
            self.note_word(&it.attr);
        }
        if is_own_module(expr) {
            self.note_path(vec!["globals".to_owned()], false);
        }
        match expr {
            Expr::Call(it) => return self.note_call(it),
            Expr::Compare(_) => return self.looking(true, |it| walk_expr(it, expr)),
            Expr::Name(name) if name.ctx != ExprContext::Load => return self.store(&name.id),
            Expr::Attribute(it) if it.ctx != ExprContext::Load => {
                self.attributes.insert(it.attr.to_string());
                let is_on_self = it.value.as_name_expr().is_some_and(|owner| owner.id == "self");
                self.foreign.extend((!is_on_self).then(|| it.attr.to_string()));
                if !(self.is_in_constructor && is_on_self) {
                    self.reassigned.insert(it.attr.to_string());
                }
            }
            Expr::Subscript(it) => {
                self.sets_items |= it.ctx != ExprContext::Load;
                if self.functions == 0
                    && path_of(&it.value).is_some_and(|it| it == ["sys", "modules"])
                {
                    self.bypasses_import = Some("sys.modules");
                }
            }
            Expr::Lambda(_) => return self.inside_function(|it| walk_expr(it, expr)),
            // A generator runs when it is asked to, as a function does.
            Expr::Generator(_) => self.inside_function(|it| walk_expr(it, expr)),
            Expr::Named(it) if self.functions > 0 => {
                self.rebound.extend(path_of(&it.target).into_iter().flatten())
            }
            Expr::Yield(_) | Expr::YieldFrom(_) | Expr::Await(_) => {
                self.yields |= self.functions == 0
            }
            _ => {}
        }
        match (path_of(expr), expr) {
            (Some(path), _) => {
                let is_set = matches!(expr, Expr::Attribute(it) if it.ctx != ExprContext::Load);
                self.note_words(&path);
                self.passed.extend((!is_set && !self.only_looks).then(|| (path.clone(), None)));
                self.note_path(path, is_set)
            }
            (_, Expr::Generator(_)) => {}
            (_, Expr::Attribute(it)) if it.attr.as_str() == "__name__" => {
                self.looking(true, |it| walk_expr(it, expr))
            }
            _ => walk_expr(self, expr),
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        self.looking(true, |it| it.visit_expr(annotation));
    }

    /// Its variables are its own.
    fn visit_comprehension(&mut self, comprehension: &'a Comprehension) {
        self.inside_function(|it| it.visit_expr(&comprehension.target));
        [&comprehension.iter]
            .into_iter()
            .chain(&comprehension.ifs)
            .for_each(|expr| self.visit_expr(expr));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(it) = handler;
        it.name.iter().for_each(|name| self.store(name));
        it.type_.iter().for_each(|ty| self.visit_annotation(ty));
        self.visit_body(&it.body);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let name = match pattern {
            Pattern::MatchAs(it) => &it.name,
            Pattern::MatchStar(it) => &it.name,
            Pattern::MatchMapping(it) => &it.rest,
            _ => &None,
        };
        name.iter().for_each(|name| self.store(name));
        self.looking(true, |it| walk_pattern(it, pattern));
    }
}
