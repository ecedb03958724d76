//! Evaluating one expression many times: for each thread and round, or at each coordinate.

use std::rc::Rc;

use super::ast::{Argument, Expr, ExprKind};
use super::items::Item;
use super::number::{IntType, Number};
use super::object::Object;
use super::resolve::Use;
use super::scope::{Env, Role, ScopeId};
use super::tokens::Style;
use super::{Dialect, Reader};
use crate::algebra::{Int, MAX_NODES, Shape};
use crate::hardware::WARP_LANES;
use crate::library::{Ints, Operand, Site, Value};
use crate::read::paste::Piece;
use crate::source::{Diagnostic, ErrorKind, Result, Span};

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
        match name {
            "tid" => Some(self.number),
            "lane" => Some(self.number % lanes),
            "warp" => Some(self.number / lanes),
            "warpSize" => Some(lanes),
            _ => None,
        }
    }
}

/// An integer expression in C++, parsed once.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    expr: Expr,
    env: Env,
}

/// What changes from one evaluation to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Varying {
    thread: Option<Thread>,
    /// The loop variables, which only the formula of this scope sees.
    variables: Option<(ScopeId, Vec<(String, i64)>)>,
    /// Goes up whenever something is used that depends on the thread.
    pub uses: usize,
    /// The remembered values that depend on it.
    pub dependent: Vec<(ScopeId, *const Item)>,
}

impl Reader<'_> {
    pub fn formula(&mut self, text: &Span) -> Result<Formula> {
        self.work.refuel();
        let style = Style { dialect: Dialect::Cpp, ints: Ints::Cpp };
        let tokens = self.tokens(&[Piece::Text(text.clone())], text, style);
        let tokens = tokens.map_err(|error| error.of_kind(ErrorKind::Syntax))?;
        let scope = self.cpp.open(Role::Script, Rc::default(), self.cpp.current);
        Ok(Formula { expr: self.parse(&tokens)?, env: Env::of(&tokens, scope) })
    }

    pub fn become_thread(&mut self, thread: Option<Thread>) {
        self.cpp.varying.thread = thread;
        for (scope, item) in std::mem::take(&mut self.cpp.varying.dependent) {
            self.cpp.forget(scope, item);
        }
    }

    pub fn integer(&mut self, formula: &Formula, variables: &[(String, i64)]) -> Result<i128> {
        self.cpp.varying.variables = Some((formula.env.scope, variables.to_vec()));
        let value = self.in_passing(|it| it.eval(&formula.expr, formula.env));
        self.cpp.varying.variables = None;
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
        self.cpp.varying.uses += 1;
        let value = self.cpp.varying.thread?.member(of, name)?;
        Some(Object::Number(Number::new(value, IntType::UNSIGNED)))
    }

    pub(super) fn loop_variable(&self, name: &str, env: Env) -> Option<Object> {
        let (_, variables) = self.cpp.varying.variables.as_ref().filter(|it| it.0 == env.scope)?;
        let (_, value) = variables.iter().rfind(|(own, _)| own == name)?;
        Some(Object::Number(Number::new(*value, IntType::INT)))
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
        let mut offsets = Vec::new();
        for index in 0..count {
            let mut rest = index;
            let argument = |size: &&Int| {
                let kind = ExprKind::Int((rest % size.value()) as u64, IntType::INT);
                rest /= size.value();
                Argument { keyword: None, value: Expr { kind, span: function.span.clone() } }
            };
            let arguments: Vec<_> = sizes.leaves().iter().map(argument).collect();
            let (callee, templates) = match &function.kind {
                ExprKind::Apply { callee, templates, .. } => (&**callee, templates.as_deref()),
                _ => (function, None),
            };
            let call = Use { templates, arguments: Some(&arguments), span: &function.span, env };
            let offset = self.in_passing(|it| it.resolve(callee, call))?;
            offsets.push(Int::fixed(Number::new(offset, IntType::LONG).to_i64()?).into());
        }
        let operands = vec![
            Operand::new(given, &shape.span),
            Operand::new(Value::Tuple(offsets), &function.span),
        ];
        let site = Site { span: usage.span, ints: usage.env.style.ints };
        self.work.operator("fit_layout", operands, site).map(Object::Value)
    }

    /// Whether `expr` names one of the user's functions, perhaps with template arguments.
    pub(super) fn names_function(&self, expr: &Expr) -> bool {
        let name = match &expr.kind {
            ExprKind::Apply { callee, arguments: None, .. } => callee.last_name(),
            _ => expr.last_name(),
        };
        let declared = self.cpp.index.declarations(name);
        declared.iter().any(|item| matches!(item.kind, super::items::Kind::Function(_)))
    }
}
