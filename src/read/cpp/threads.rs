//! Evaluating one expression many times: for each thread and round, or at each coordinate.

use std::rc::Rc;

use foldhash::HashMap;

use super::ast::{Argument, Expr, ExprKind};
use super::items::{Init, Item, Kind};
use super::lookup::Found;
use super::number::{IntType, Number};
use super::object::Object;
use super::resolve::Use;
use super::scope::{Env, Role, ScopeId};
use super::tokens::{Style, Tokens};
use super::{Dialect, Reader, parser};
use crate::algebra::{Int, MAX_NODES, Shape};
use crate::hardware::WARP_LANES;
use crate::library::{Ints, Passed, Site, Value};
use crate::read::paste::Piece;
use crate::source::{Diagnostic, ErrorKind, Result, Source, Span};

const THREAD_NAMES: [&str; 4] = ["tid", "lane", "warp", "warpSize"];

/// One thread of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    /// Counted with `threadIdx.x` fastest, as warps are.
    pub number: i64,
    pub block: [i64; 3],
}

impl Thread {
    pub fn index(self) -> [i64; 3] {
        let [x, y, _] = self.block;
        [self.number % x, self.number / x % y, self.number / x / y]
    }

    fn member(self, of: &str, name: &str) -> Option<i64> {
        let axis = ["x", "y", "z"].iter().position(|axis| *axis == name)?;
        match of {
            "threadIdx" => Some(self.index()[axis]),
            "blockDim" => Some(self.block[axis]),
            _ => None,
        }
    }

    fn named(self, name: &str) -> Option<i64> {
        let lanes = WARP_LANES as i64;
        let values = [self.number, self.number % lanes, self.number / lanes, lanes];
        Some(values[THREAD_NAMES.iter().position(|own| *own == name)?])
    }
}

/// An integer expression in C++, parsed once.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    expr: Expr,
    env: Env,
    /// The variables that it uses of the kernel's loops and branches.
    inner: Rc<[Found]>,
}

/// What changes from one evaluation to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Varying {
    thread: Option<Thread>,
    /// The loop variables, which only the formula of this scope sees.
    variables: Option<(ScopeId, Vec<(String, i64)>)>,
    inner: Rc<[Found]>,
    /// Whether a loop of the kernel has taken its value from one of the formula.
    has_bound_loop: bool,
    /// For each variable that changes, whether the thread's index reaches it.
    of_thread: HashMap<*const Item, bool>,
    /// For each name, whether the code that it declares reads that index.
    pub readers_of_thread: HashMap<String, bool>,
    /// Goes up whenever something is used that depends on the thread, the block or a loop's round.
    pub uses: usize,
    /// The remembered values that depend on it.
    pub dependent: Vec<(ScopeId, *const Item)>,
}

impl Reader<'_> {
    /// `loops` names the variables that [`Self::integer`] will be given.
    pub fn formula(&mut self, text: &Span, loops: &[&str]) -> Result<Formula> {
        self.work.refuel();
        let preprocessor = &self.cpp.preprocessor;
        if let Some(name) = loops.iter().find(|name| preprocessor.is_defined(name)) {
            let message = format!("`{name}` is a macro or a -D, so no loop can be over it");
            return Err(Diagnostic::new(message).at(text).help("give the loop another name"));
        }
        let style = Style { dialect: Dialect::Cpp, ints: Ints::Cpp };
        let tokens = self.tokens(&[Piece::Text(text.clone())], text, style);
        let tokens = tokens.map_err(|error| error.of_kind(ErrorKind::Syntax))?;
        let scope = self.cpp.open(Role::Script, Rc::default(), self.cpp.current);
        let expr = parser::parse(&tokens, &|name| {
            let is_given = self.cpp.preprocessor.is_defined(name) || self.python.binds(name);
            loops.iter().chain(&THREAD_NAMES).any(|own| *own == name)
                || self.cpp.index.is_variable(name, is_given)
        })?;
        let env = Env::of(&tokens, scope);
        Ok(Formula { expr, env, inner: self.locals_of(&tokens, loops, env)?.into() })
    }

    /// A formula has no place in its kernel. So it sees the variables of every block, and each that it
    /// names must have one meaning throughout. Returns those that the kernel's end does not see.
    fn locals_of(&mut self, tokens: &Tokens, loops: &[&str], env: Env) -> Result<Vec<Found>> {
        let mut inner = Vec::new();
        let Some(kernel) = self.cpp.entered.filter(|&id| self.cpp.scope(id).role == Role::Body)
        else {
            return Ok(inner);
        };
        let nested = self.nested_scopes(kernel, usize::MAX)?;
        let is_variable = |it: &Found| matches!(it.item.kind, Kind::Variable { .. });
        for at in 0..tokens.len() {
            let is_member = at > 0 && matches!(tokens.text(at - 1), "." | "->" | "::");
            let Some(name) = tokens.name(at).filter(|name| !is_member && !loops.contains(name))
            else {
                continue;
            };
            let outer = self.find(name, env).ok().flatten().map(|it| it.scope);
            let mut values = Vec::new();
            for &scope in outer.iter().chain(&nested) {
                let block = self.cpp.block(scope);
                let is_local = self.cpp.scope(scope).role == Role::Body;
                let items = block.named(name);
                let items = if is_local { items } else { &items[items.len().saturating_sub(1)..] };
                let own = items.iter().map(|item| Found { scope, item: item.clone() });
                let is_assigned = items.iter().any(|it| matches!(it.kind, Kind::Assignment(_)));
                values.extend(own.filter(|it| match &it.item.kind {
                    Kind::Variable { init: Init::Missing, .. } => !is_assigned,
                    Kind::Assignment(_) => true,
                    _ => is_variable(it),
                }));
            }
            match &values[..] {
                [] => {}
                [only] => inner.extend((Some(only.scope) != outer).then(|| only.clone())),
                _ => {
                    let places: Vec<_> =
                        values.iter().take(8).map(|it| it.item.span.place()).collect();
                    let message = format!("`{name}` has several values: {}", places.join(", "));
                    return Err(Diagnostic::new(message)
                        .at(&tokens.slice(at..at + 1).span())
                        .help(format!("write the one that you mean in its place; if it counts a loop, add `for {name} in A..B`")));
                }
            }
        }
        Ok(inner)
    }

    /// Refuses a `-D blockDim.x` that the block contradicts.
    pub fn check_block(&mut self, block: [i64; 3]) -> Result<()> {
        for (axis, extent) in ["x", "y", "z"].into_iter().zip(block) {
            let Some(text) = self.cpp.preprocessor.given(&format!("blockDim.{axis}")).cloned()
            else {
                continue;
            };
            let formula = self.formula(&text, &[])?;
            if self.integer(&formula, &[])? != extent.into() {
                let message = format!("the index expression runs with blockDim.{axis} = {extent}");
                return Err(Diagnostic::new(message)
                    .at(&text)
                    .help("give its threads with --block"));
            }
        }
        Ok(())
    }

    pub fn become_thread(&mut self, thread: Option<Thread>) {
        self.cpp.varying.thread = thread;
        self.forget_dependent();
    }

    fn forget_dependent(&mut self) {
        for (scope, item) in std::mem::take(&mut self.cpp.varying.dependent) {
            self.cpp.forget(scope, item);
        }
    }

    pub fn integer(&mut self, formula: &Formula, variables: &[(String, i64)]) -> Result<i128> {
        self.cpp.varying.variables = Some((formula.env.scope, variables.to_vec()));
        self.cpp.varying.inner = formula.inner.clone();
        let value = self.in_passing(|it| it.eval(&formula.expr, formula.env));
        self.cpp.varying.variables = None;
        if std::mem::take(&mut self.cpp.varying.has_bound_loop) {
            self.forget_dependent();
        }
        value.map_err(|error| error.at(&formula.expr.span))
    }

    /// The integer that `work` gives. It has a budget of its own, and leaves no scopes behind.
    fn in_passing(&mut self, work: impl FnOnce(&mut Self) -> Result<Object>) -> Result<i128> {
        self.work.refuel();
        let (mark, warnings) = (self.cpp.mark(), self.work.warnings.len());
        let number = work(self).and_then(|object| self.number(&object));
        self.check_used_scopes();
        self.cpp.release(mark);
        let new = self.work.warnings.split_off(warnings);
        for warning in new {
            let message = warning.diagnostic.message();
            if self.work.warnings.iter().all(|it| it.diagnostic.message() != message) {
                self.work.warnings.push(warning);
            }
        }
        Ok(number?.value)
    }

    /// `threadIdx.x` or `blockDim.x`, while some thread's formula is evaluated.
    pub(super) fn of_thread(&mut self, of: &str, name: &str) -> Option<Object> {
        let is_given_extent =
            of.ends_with("Dim") && self.cpp.preprocessor.given(&format!("{of}.{name}")).is_some();
        self.cpp.varying.uses += usize::from(!is_given_extent);
        let value = self.cpp.varying.thread?.member(of, name)?;
        Some(Object::Number(Number::new(value, IntType::UNSIGNED)))
    }

    /// A name that only the formula sees: a variable of its loops, or of a block in the kernel.
    pub(super) fn formula_name(&mut self, name: &str, env: Env) -> Option<Result<Object>> {
        self.cpp.varying.variables.as_ref().filter(|it| it.0 == env.scope)?;
        self.loop_variable(name).map(Ok).or_else(|| {
            let found = self.cpp.varying.inner.iter().find(|it| it.item.name == name)?.clone();
            Some(self.read(&found, Env { scope: found.scope, ..env }))
        })
    }

    fn loop_variable(&self, name: &str) -> Option<Object> {
        let (_, variables) = self.cpp.varying.variables.as_ref()?;
        let (_, value) = variables.iter().find(|(own, _)| own == name)?;
        Some(Object::Number(Number::new(*value, IntType::INT)))
    }

    /// Whether it is the kernel's own, and not that of a function which the kernel calls.
    fn is_local(&self, found: &Found) -> bool {
        let is_body = |id: &ScopeId| self.cpp.scope(*id).role == Role::Body;
        self.cpp.enclosing(found.scope).take_while(is_body).any(|id| Some(id) == self.cpp.entered)
    }

    /// `error` says that the variable changes as the kernel runs.
    pub(super) fn with_loop_advice(&self, error: Diagnostic, found: &Found) -> Diagnostic {
        if self.cpp.varying.variables.is_none() || !self.is_local(found) {
            return error;
        }
        error.help(format!(
            "if it counts a loop around the access, add `for {} in A..B`",
            found.item.name
        ))
    }

    /// A variable that changes takes its values from a formula's loop or from `-D`. Those are the same
    /// for all threads, unless the `-D` says otherwise.
    pub(super) fn require_uniform(&mut self, found: &Found) -> Result<()> {
        let (name, key) = (&found.item.name, Rc::as_ptr(&found.item));
        let given = self.cpp.preprocessor.given(name);
        if self.cpp.varying.variables.is_none()
            || given.is_some_and(|it| it.text().contains("threadIdx"))
        {
            return Ok(());
        }
        // A refusal that is remembered may not hold outside a formula.
        self.cpp.varying.uses += 1;
        let known = self.cpp.varying.of_thread.get(&key).copied();
        let differs = known.unwrap_or_else(|| self.is_of_thread(found));
        self.cpp.varying.of_thread.insert(key, differs);
        if !differs {
            return Ok(());
        }
        let error = Diagnostic::new(format!("`{name}` changes, and differs from thread to thread"));
        Err(error.at(&found.item.span).help(format!(
            "give one round's value, as in -D {name}=threadIdx.x, or write the subscripts out, as in \
             s[tid + 256 * j] for j in 0..4"
        )))
    }

    /// For a variable of the kernel that changes as it runs: the formula's loop of the same name.
    pub(super) fn bound_loop(&mut self, found: &Found, env: Env) -> Option<Object> {
        // What reads it beside its declaration is outside the loop.
        (self.is_local(found) && env.scope != found.scope).then_some(())?;
        // A refusal that is remembered may not hold for the next formula.
        self.cpp.varying.uses += 1;
        let value = self.loop_variable(&found.item.name)?;
        self.cpp.varying.has_bound_loop = true;
        Some(value)
    }

    /// `tid`, `lane` or `warp` in a formula, where the files do not declare it.
    pub(super) fn thread_name(&self, name: &str, env: Env) -> Option<Object> {
        self.cpp.varying.variables.as_ref().filter(|it| it.0 == env.scope)?;
        Some(Object::Number(Number::new(self.cpp.varying.thread?.named(name)?, IntType::INT)))
    }

    /// `fit_layout(shape, function)`, with the function's results as the table.
    pub(super) fn fit_function(
        &mut self,
        shape: &Expr,
        function: &Expr,
        usage: Use,
    ) -> Result<Object> {
        let given = self.eval(shape, usage.env).and_then(|object| self.value(&object))?;
        let sizes = given.to::<Shape>().and_then(|it| Ok(it.product_each()?));
        let sizes = sizes.map_err(|error| error.at(&shape.span))?;
        let count = sizes.size()?.value();
        if count > MAX_NODES as i64 || sizes.leaves().iter().any(|size| size.value() < 1) {
            let message = format!("a layout is fitted to 1 to {MAX_NODES} offsets, not to {given}");
            return Err(Diagnostic::new(message).at(&shape.span).help("fit one tile"));
        }
        // The coordinates are C++'s `int`s, whatever the text around the call.
        let env = Env { style: Style { ints: Ints::Cpp, ..usage.env.style }, ..usage.env };
        let (mut offsets, of_macro) =
            (Vec::new(), self.macro_call(function, sizes.leaves().len())?);
        for index in 0..count {
            let mut rest = index;
            let coordinate = |size: &&Int| {
                let at = rest % size.value();
                rest /= size.value();
                at
            };
            let coordinates: Vec<_> = sizes.leaves().iter().map(coordinate).collect();
            let offset = match &of_macro {
                Some((formula, names)) => {
                    let variables: Vec<_> = names.iter().cloned().zip(coordinates).collect();
                    self.integer(formula, &variables)?
                }
                None => self.result_at(function, &coordinates, env)?,
            };
            offsets.push(Int::fixed(Number::new(offset, IntType::LONG).to_i64()?).into());
        }
        let operands = vec![
            Passed::new(given, &shape.span),
            Passed::new(Value::Tuple(offsets), &function.span),
        ];
        let site = Site { span: usage.span, ints: usage.env.style.ints };
        self.work.operator("fit_layout", operands, site).map(Object::Value)
    }

    fn result_at(&mut self, function: &Expr, coordinates: &[i64], env: Env) -> Result<i128> {
        let argument = |&at: &i64| {
            let kind = ExprKind::Int(at as u64, IntType::INT);
            Argument { keyword: None, value: Expr { kind, span: function.span.clone() } }
        };
        let arguments: Vec<_> = coordinates.iter().map(argument).collect();
        let (callee, templates) = match &function.kind {
            ExprKind::Apply { callee, templates, .. } => (&**callee, templates.as_deref()),
            _ => (function, None),
        };
        let call = Use { templates, arguments: Some(&arguments), span: &function.span, env };
        self.in_passing(|it| it.resolve(callee, call))
    }

    /// If `function` is a macro: its call, and the names of the arguments.
    fn macro_call(
        &mut self,
        function: &Expr,
        rank: usize,
    ) -> Result<Option<(Formula, Vec<String>)>> {
        let name = function.last_name();
        let Some(count) = self.cpp.preprocessor.parameter_count(name) else { return Ok(None) };
        if count != rank {
            let message =
                format!("`{name}` needs a parameter for each mode, {rank} in all, and has {count}");
            return Err(Diagnostic::new(message).at(&function.span));
        }
        let names: Vec<_> = (0..rank).map(|mode| format!("coordinate_{mode}")).collect();
        let call = format!("{name}({})", names.join(", "));
        let loops: Vec<_> = names.iter().map(String::as_str).collect();
        let formula = self.formula(&Span::whole(Source::new("fit_layout", &call)), &loops)?;
        Ok(Some((formula, names)))
    }

    /// Whether `expr` names one of the user's macros or functions, perhaps with template arguments.
    pub(super) fn names_function(&self, expr: &Expr) -> bool {
        let name = match &expr.kind {
            ExprKind::Apply { callee, arguments: None, .. } => callee.last_name(),
            _ => expr.last_name(),
        };
        let declared = self.cpp.index.declarations(name);
        self.cpp.preprocessor.parameter_count(name).is_some()
            || declared.iter().any(|item| matches!(item.kind, Kind::Function(_)))
    }
}
