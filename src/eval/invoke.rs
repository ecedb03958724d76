//! Runs a built-in function: records the step, checks the laws, and improves a refusal.

use std::cell::RefCell;

use super::call::{Call, Operand};
use super::functions::FAMILIES;
use super::registry::{self, Function};
use super::scope::Env;
use super::{Result, Session, Value, Warning, WarningKind, suggest};
use crate::algebra::trace::{self, Shown};
use crate::algebra::{Claim, claim};
use crate::analysis::laws::{self, Lawfulness};
use crate::source::{Diagnostic, Span};

/// What stands in the brackets after a name.
#[derive(Clone, Default)]
pub(super) struct Operands {
    pub templates: Option<Vec<Operand>>,
    pub arguments: Option<Vec<Operand>>,
}

impl Operands {
    pub fn of(arguments: Vec<Operand>) -> Operands {
        Operands { templates: None, arguments: Some(arguments) }
    }

    /// `receiver.f(x)` is `f(receiver, x)`.
    pub fn with_receiver(mut self, value: Value, span: &Span) -> Operands {
        self.arguments
            .get_or_insert_default()
            .insert(0, Operand { value, span: span.clone(), keyword: None });
        self
    }
}

/// About how many offsets a law check reads in the time that one node takes to evaluate.
const CHECK_COST: usize = 1 << 10;

impl Session {
    /// The value of the built-in `name`, if there is one.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        operands: &Operands,
        span: &Span,
        env: Env,
    ) -> Option<Result<Value>> {
        let Operands { templates, arguments } = operands.clone();
        let (templates, arguments) = (templates.unwrap_or_default(), arguments.unwrap_or_default());
        let macros = self.macros.clone();
        let mut call = Call {
            name,
            templates,
            arguments,
            span,
            ints: env.ints,
            macros: &macros,
            warnings: RefCell::default(),
        };
        let result = match registry::find_with_topic(name) {
            // In `Sw<3,3,3>(5)` the template arguments make the value, and the others apply it.
            Some((function, _))
                if function.is_type()
                    && !call.templates.is_empty()
                    && !call.arguments.is_empty() =>
            {
                let arguments = std::mem::take(&mut call.arguments);
                self.run(function, false, &mut call)
                    .and_then(|value| self.apply(value, arguments, span, env))
            }
            Some((function, topic)) => self.run(function, topic.explained, &mut call),
            None => FAMILIES.iter().find_map(|family| (family.resolve)(&call))?,
        };
        self.warnings.extend(call.warnings.take());
        Some(result)
    }

    /// Runs a function that the language's own syntax stands for.
    pub(super) fn operator(
        &mut self,
        name: &'static str,
        operands: Operands,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        self.builtin(name, &operands, span, env)
            .unwrap_or_else(|| Err(Diagnostic::new(format!("{name} is not built in"))))
    }

    /// `value(arguments)`. With no arguments, as in `Layout{}`, that is the value itself.
    pub(super) fn apply(
        &mut self,
        value: Value,
        arguments: Vec<Operand>,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        if arguments.is_empty() {
            return Ok(value);
        }
        self.operator("apply", Operands::of(arguments).with_receiver(value, span), span, env)
    }

    fn run(&mut self, function: &Function, explained: bool, call: &mut Call) -> Result<Value> {
        call.fit(function)?;
        let (result, claims) = claim::collect(|| match explained {
            true => {
                let arguments: Vec<&dyn Shown> =
                    call.arguments.iter().map(|argument| &argument.value as _).collect();
                trace::operation(&suggest::callee(function, call), &arguments, || {
                    (function.run)(call)
                })
            }
            false => (function.run)(call),
        });
        let value = result.map_err(|error| {
            match (self.wants_advice && !error.has_help())
                .then(|| suggest::nearby(function, call))
                .flatten()
            {
                Some(help) => error.help(help),
                None => error,
            }
        })?;
        self.check_laws(function, &claims, call.span)?;
        Ok(value)
    }

    fn check_laws(&mut self, function: &Function, claims: &[Claim], span: &Span) -> Result<()> {
        for claim in claims {
            self.spend(CHECK_COST)?;
            match trace::unrecorded(|| laws::check(claim)) {
                Lawfulness::Holds => {}
                Lawfulness::Sampled => {
                    self.laws_sampled = true;
                    trace::remark(|| {
                        format!(
                            "{} is too large to check at every index; a sample agrees with its law",
                            function.name()
                        )
                    });
                }
                Lawfulness::Broken(counterexample) => {
                    let message =
                        format!("CuTe's {} breaks its law here: {counterexample}", function.name());
                    let mut diagnostic = Diagnostic::new(message).at(span);
                    if let Some(law) = function.law {
                        diagnostic = diagnostic.note(format!("the law: {law}"));
                    }
                    let diagnostic = diagnostic
                        .note("the result shown is CuTe's, which is what a kernel computes");
                    self.warnings.push(Warning { kind: WarningKind::Law, diagnostic });
                    break;
                }
            }
        }
        Ok(())
    }
}
