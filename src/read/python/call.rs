//! Defining functions and calling them.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall, ExprLambda, Parameters, Stmt, StmtFunctionDef, StmtReturn};
use ruff_text_size::Ranged;

use super::Interpreter;
use super::facts::{Facts, only_inspects};
use super::frame::{FrameId, Role};
use super::object::{Code, Content, Function, Object, Why};
use super::statement::Flow;
use crate::source::{Diagnostic, Result, Span};

/// A frame costs as much as this many nodes.
const FRAME_COST: usize = 32;

/// These read their one argument to its end at once.
const CONSUMERS: &[&str] = &[
    "builtins.tuple",
    "builtins.list",
    "builtins.sum",
    "builtins.min",
    "builtins.max",
    "builtins.sorted",
    "math.prod",
];

#[derive(Clone, Debug, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Object>,
    pub named: Vec<(String, Object)>,
}

impl Arguments {
    pub fn of(positional: Vec<Object>) -> Arguments {
        Arguments { positional, named: Vec::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.positional.iter().chain(self.named.iter().map(|(_, object)| object))
    }
}

fn not_called(span: &Span) -> Why {
    Diagnostic::new(format!(
        "cute-viz does not run the call `{}`, at {}",
        span.excerpt(),
        span.place()
    ))
    .at(span)
    .into()
}

impl Interpreter<'_> {
    /// The text of a definition, which is copied out of its tree once.
    pub(super) fn code(
        &mut self,
        node: impl Ranged,
        parts: impl FnOnce() -> (Parameters, Vec<Stmt>),
    ) -> Rc<Code> {
        let span = self.span(&node);
        let code = || {
            let (parameters, body) = parts();
            let (facts, traced) = (Facts::of(&body), Default::default());
            Rc::new(Code { parameters, facts, body, span: span.clone(), traced })
        };
        self.python
            .codes
            .entry((std::sync::Arc::as_ptr(&span.source) as usize, node.start().into()))
            .or_insert_with(code)
            .clone()
    }

    fn function(&mut self, code: Rc<Code>) -> Result<Object> {
        let mut defaults = BTreeMap::new();
        for parameter in code.parameters.iter_non_variadic_params() {
            if let Some(default) = &parameter.default {
                defaults.insert(parameter.name().to_string(), self.eval(default)?);
            }
        }
        let class_frame =
            Some(self.frame).filter(|&frame| self.python.frames[frame].role == Role::Class);
        Ok(self.python.allocate(Content::Function(Rc::new(Function {
            code,
            defaults,
            closure: self.closure(),
            class_frame,
        }))))
    }

    pub(super) fn define_function(&mut self, it: &StmtFunctionDef) -> Result<()> {
        let decorators = it
            .decorator_list
            .iter()
            .map(|it| self.eval(&it.expression))
            .collect::<Result<Vec<_>>>()?;
        let code = self.code(it, || ((*it.parameters).clone(), it.body.to_vec()));
        let mut function = self.function(code)?;
        let annotations = it.parameters.iter().filter_map(|it| it.annotation());
        annotations.chain(it.returns.as_deref()).for_each(|it| self.pass_over_annotation(it));
        if self.calls == 0 {
            self.python.scopes.push((it.name.to_string(), function.clone()));
        }
        if it.is_async {
            function = self.unknown(self.not_run("an `async` function", &it.name), [&function]);
        }
        let function = self.decorated(function, decorators, &self.span(&it.name))?;
        self.bind(&it.name, function);
        Ok(())
    }

    pub(super) fn decorated(
        &mut self,
        object: Object,
        decorators: Vec<Object>,
        span: &Span,
    ) -> Result<Object> {
        decorators.iter().rev().try_fold(object, |object, decorator| {
            self.call(decorator, Arguments::of(vec![object]), span)
        })
    }

    pub(super) fn lambda(&mut self, it: &ExprLambda) -> Result<Object> {
        let code = self.code(it, || {
            let body = StmtReturn {
                node_index: Default::default(),
                range: it.body.range(),
                value: Some(it.body.clone()),
            };
            (it.parameters.as_deref().cloned().unwrap_or_default(), vec![Stmt::Return(body)])
        });
        self.function(code)
    }

    pub(super) fn call_expression(&mut self, it: &ExprCall, expr: &Expr) -> Result<Object> {
        let span = self.span(expr);
        let is_super = |of: &Expr| matches!(of, Expr::Call(call) if call.arguments.is_empty() && matches!(&*call.func, Expr::Name(name) if name.id == "super"));
        let (callee, method) = match &*it.func {
            Expr::Attribute(member)
                if is_super(&member.value) && self.home(self.frame, "super").is_none() =>
            {
                (self.of_super(&member.attr, &span)?, None)
            }
            Expr::Attribute(member) => match self.eval(&member.value)? {
                owner
                    if matches!(owner, Object::Value(..) | Object::Int(_))
                        || self.python.items(&owner).is_some() =>
                {
                    (owner, Some(member.attr.as_str()))
                }
                owner => (self.attribute(&owner, &member.attr, &self.span(&*it.func))?, None),
            },
            other => (self.eval(other)?, None),
        };
        let positional = match (&callee, &it.arguments.args[..]) {
            (Object::Library(name), [only @ Expr::Generator(_)])
                if CONSUMERS.contains(&&**name) =>
            {
                Ok(vec![self.eval_consumed(only)?])
            }
            (_, exprs) => self.display(exprs)?,
        };
        let mut lost = positional.as_ref().err().cloned();
        let mut arguments = Arguments::of(positional.unwrap_or_default());
        for keyword in &it.arguments.keywords {
            let object = self.eval(&keyword.value)?;
            match (keyword.arg.as_deref(), self.keywords_in(&object)) {
                (Some(name), _) => arguments.named.push((name.to_owned(), object)),
                (None, Some(spread)) => arguments.named.extend(spread),
                (None, None) => {
                    lost = lost.or_else(|| Some(not_called(&span)));
                    arguments.named.push((String::new(), object));
                }
            }
        }
        if let Some(why) = callee.why().or(lost.clone()).filter(|_| !only_inspects(&it.func)) {
            arguments.all().for_each(|argument| self.hand_over(argument, &why));
        }
        let result = match (method, &callee) {
            _ if lost.is_some() => None,
            (None, _) => return self.call(&callee, arguments, &span),
            (Some(name), Object::Value(value, library)) => {
                return Ok(self.value_method(value, *library, name, arguments, &span));
            }
            (Some("bit_length"), Object::Int(int)) => {
                Some(Object::Int((64 - int.unsigned_abs().leading_zeros()).into()))
            }
            (Some(name), _) if arguments.named.is_empty() => {
                self.list_method(&callee, name, &arguments.positional)?
            }
            _ => None,
        };
        Ok(result.unwrap_or_else(|| {
            self.unknown(
                lost.unwrap_or_else(|| not_called(&span)),
                [&callee].into_iter().chain(arguments.all()),
            )
        }))
    }

    /// What `**object` passes.
    fn keywords_in(&self, object: &Object) -> Option<Vec<(String, Object)>> {
        let Content::Dict(pairs) = self.python.content(object)? else { return None };
        let named = |[key, value]: &[Object; 2]| match key {
            Object::Text(name) => Some((name.to_string(), value.clone())),
            _ => None,
        };
        pairs.iter().map(named).collect()
    }

    pub(super) fn call(
        &mut self,
        callee: &Object,
        mut arguments: Arguments,
        span: &Span,
    ) -> Result<Object> {
        self.work.descend()?;
        let result = match (callee, self.python.content(callee)) {
            _ if self.python.doubt(callee).is_some() => Ok(None),
            (Object::Library(path), _) => self.library_call(path, &arguments, span),
            (Object::Value(value, library), _) => {
                Ok(Some(self.value_method(value, *library, "apply", arguments.clone(), span)))
            }
            (Object::Method(parts), _) => {
                arguments.positional.insert(0, parts[1].clone());
                self.call(&parts[0], arguments.clone(), span).map(Some)
            }
            (_, Some(Content::Function(function))) => {
                let function = function.clone();
                self.following(span, |it| it.run_function(&function, &arguments))
            }
            (&Object::Cell(class), Some(Content::Class { .. })) => {
                self.following(span, |it| it.construct(class, arguments.clone(), span).map(Some))
            }
            (_, Some(&Content::Instance { class, .. }))
                if let Some(slot) = self.inherited(class, "__call__") =>
            {
                self.bound(slot, class, Some(callee), span)
                    .and_then(|method| self.call(&method, arguments.clone(), span))
                    .map(Some)
            }
            _ => Ok(None),
        };
        self.work.ascend();
        Ok(result?.unwrap_or_else(|| {
            self.unknown(not_called(span), [callee].into_iter().chain(arguments.all()))
        }))
    }

    fn construct(&mut self, class: usize, arguments: Arguments, span: &Span) -> Result<Object> {
        let instance = self.python.allocate(Content::Instance {
            class,
            attributes: BTreeMap::new(),
            is_partial: false,
        });
        if let Some(slot) = self.inherited(class, "__init__") {
            let method = self.bound(slot, class, Some(&instance), span)?;
            self.call(&method, arguments, span)?;
        }
        Ok(instance)
    }

    pub(super) fn frame_for(
        &mut self,
        function: &Function,
        receiver: Option<&Object>,
    ) -> Result<FrameId> {
        self.work.spend(FRAME_COST)?;
        let frame = self.open(Role::Function, function.closure, Some(function.code.clone()));
        self.python.frames[frame].method = function.class_frame.zip(receiver.cloned());
        Ok(frame)
    }

    /// Nothing if the arguments do not fit, or it is a generator.
    fn run_function(
        &mut self,
        function: &Function,
        arguments: &Arguments,
    ) -> Result<Option<Object>> {
        let Some(bindings) =
            self.bindings(function, arguments).filter(|_| !function.code.facts.yields)
        else {
            return Ok(None);
        };
        if let Some(approach) = &mut self.python.approach
            && Rc::ptr_eq(&approach.method, &function.code)
            && (!function.code.parameters.includes("self")
                || matches!(bindings["self"], Object::Cell(id) if id == approach.instance))
        {
            approach.arrival.get_or_insert(bindings);
            return Err(Diagnostic::new("the method that --in names is called here"));
        }
        let frame = self.frame_for(function, arguments.positional.first())?;
        self.python.note_bypass(&function.code.facts);
        self.calls += 1;
        let flow = self.within(frame, |it| {
            bindings.into_iter().for_each(|(name, object)| it.bind(&name, object));
            it.block(&function.code.body)
        });
        self.calls -= 1;
        Ok(Some(match flow? {
            Flow::Return(object) => object,
            Flow::Lost(why) => Object::Unknown(why),
            _ => Object::None,
        }))
    }

    fn bindings(
        &mut self,
        function: &Function,
        arguments: &Arguments,
    ) -> Option<BTreeMap<String, Object>> {
        let Parameters { posonlyargs, args, vararg, kwonlyargs, kwarg, .. } =
            &function.code.parameters;
        let names = posonlyargs.iter().chain(args).map(|it| it.name().to_string());
        let mut bindings: BTreeMap<_, _> =
            names.zip(arguments.positional.iter().cloned()).collect();
        let (rest, mut others) = (
            arguments.positional.get(posonlyargs.len() + args.len()..).unwrap_or_default(),
            Vec::new(),
        );
        for (name, object) in &arguments.named {
            if !args.iter().chain(kwonlyargs).any(|it| it.name().as_str() == name) {
                others.push([Object::Text(name.as_str().into()), object.clone()]);
            } else if bindings.insert(name.clone(), object.clone()).is_some() {
                return None;
            }
        }
        for name in function.code.parameters.iter_non_variadic_params().map(|it| it.name().as_str())
        {
            if !bindings.contains_key(name) {
                bindings.insert(name.to_owned(), function.defaults.get(name)?.clone());
            }
        }
        let fits = (vararg.is_some() || rest.is_empty()) && (kwarg.is_some() || others.is_empty());
        bindings
            .extend(vararg.iter().map(|it| (it.name.to_string(), Object::tuple(rest.to_vec()))));
        bindings.extend(
            kwarg
                .as_ref()
                .map(|it| (it.name.to_string(), self.python.allocate(Content::Dict(others)))),
        );
        fits.then_some(bindings)
    }
}
