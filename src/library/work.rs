//! Runs built-in functions within a budget: records each step, checks the laws, and improves a
//! refusal.

use std::cell::RefCell;

use super::call::{Call, Passed};
use super::functions::FAMILIES;
use super::registry::{self, Function};
use super::{Ints, Result, Value, Warning, WarningKind, suggest};
use crate::algebra::trace::{self, Shown};
use crate::algebra::{Claim, MAX_NODES, claim};
use crate::analysis::laws::{self, Lawfulness};
use crate::atoms::{CopyInstruction, MmaAtom, Version};
use crate::hardware::Arch;
use crate::source::{Diagnostic, Span};

/// How deep brackets, blocks and values may nest.
pub(crate) const MAX_NESTING: usize = 128;

/// The nodes that one question may evaluate. Kernels need a few thousand.
const FUEL: usize = 1 << 22;

/// How many expressions may be under way at once, through bindings, templates and calls.
const MAX_DEPTH: usize = 400;

/// About how many offsets a law check reads in the time that one node takes to evaluate.
const CHECK_COST: usize = 1 << 10;

/// Where a call is written.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub span: &'a Span,
    pub ints: Ints,
}

/// The budget and the warnings, which each interpreter borrows.
#[derive(Clone, Debug)]
pub(crate) struct Work {
    fuel: usize,
    depth: usize,
    /// Whether that is why the fuel has gone.
    was_too_deep: bool,
    /// False where no more than the first line of an error is read.
    pub wants_advice: bool,
    pub extended_shapes: bool,
    pub version: Version,
    pub arch: Arch,
    pub amd_atom: Option<Box<MmaAtom>>,
    pub warnings: Vec<Warning>,
    /// Whether some law was checked on a sample only.
    pub laws_sampled: bool,
}

impl Default for Work {
    fn default() -> Work {
        Work {
            fuel: FUEL,
            depth: 0,
            was_too_deep: false,
            wants_advice: true,
            extended_shapes: false,
            version: Version::default(),
            arch: Arch::default(),
            amd_atom: None,
            warnings: Vec::new(),
            laws_sampled: false,
        }
    }
}

impl Work {
    /// Starts a new question.
    pub fn refuel(&mut self) {
        (self.fuel, self.was_too_deep) = (FUEL, false);
    }

    pub fn is_exhausted(&self) -> bool {
        self.fuel == 0
    }

    pub fn spend(&mut self, nodes: usize) -> Result<()> {
        self.fuel = self.fuel.saturating_sub(nodes);
        if self.fuel > 0 {
            return Ok(());
        }
        let message = if self.was_too_deep {
            format!("definitions refer to one another more than {MAX_DEPTH} deep")
        } else {
            format!("this takes more than {FUEL} steps to evaluate")
        };
        Err(Diagnostic::new(message).help("look for a template or a function that never stops recursing, or write out a value part of the way"))
    }

    /// Each success is followed by one [`Self::ascend`].
    pub fn descend(&mut self) -> Result<()> {
        if self.depth == MAX_DEPTH {
            (self.fuel, self.was_too_deep) = (0, true);
        }
        self.spend(1)?;
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// The value, unless it is too large to work with.
    pub fn admit(&mut self, value: Value) -> Result<Value> {
        self.admit_size(value.node_count(), value.nesting()).map(|()| value)
    }

    pub fn admit_size(&mut self, nodes: usize, nesting: usize) -> Result<()> {
        if nodes > MAX_NODES || nesting > MAX_NESTING {
            let message = format!(
                "this value has more than {MAX_NODES} nodes, or nests more than {MAX_NESTING} deep"
            );
            return Err(Diagnostic::new(message).help("flatten or coalesce its parts"));
        }
        self.spend(nodes)
    }

    pub fn warn(&mut self, kind: WarningKind, diagnostic: Diagnostic) {
        self.warnings.push(Warning { kind, diagnostic });
    }

    /// The value of the built-in `name`, if there is one.
    pub fn call(
        &mut self,
        name: &str,
        templates: Vec<Passed>,
        arguments: Vec<Passed>,
        site: Site,
    ) -> Option<Result<Value>> {
        let (Site { span, ints }, extended_shapes) = (site, self.extended_shapes);
        let (version, arch, warnings) = (self.version, self.arch, RefCell::default());
        let mut call = Call {
            name,
            templates,
            arguments,
            span,
            ints,
            extended_shapes,
            version,
            arch,
            warnings,
        };
        let result = match registry::find_with_topic(name) {
            Some((function, topic)) => self.run(function, topic.explained, &mut call),
            None => FAMILIES.iter().find_map(|family| (family.resolve)(&call))?,
        };
        self.warnings.extend(call.warnings.take());
        if let Ok(Value::MmaAtom(atom)) = &result
            && atom.is_amd
        {
            self.amd_atom = Some(atom.clone());
        }
        Some(result.and_then(|value| self.admit(value)).map_err(|error| error.at(span)))
    }

    /// Runs a function that a language's own syntax stands for.
    pub fn operator(&mut self, name: &str, arguments: Vec<Passed>, site: Site) -> Result<Value> {
        self.call(name, Vec::new(), arguments, site)
            .unwrap_or_else(|| Err(Diagnostic::new(format!("{name} is not built in"))))
    }

    /// `value(arguments)`. With no arguments, as in `Layout{}`, that is the value itself.
    pub fn apply(&mut self, value: Value, mut arguments: Vec<Passed>, site: Site) -> Result<Value> {
        if arguments.is_empty() {
            return Ok(value);
        }
        arguments.insert(0, Passed::new(value, site.span));
        self.operator("apply", arguments, site)
    }

    /// `whole[index]`: a mode, or an element of a tensor.
    pub fn index(&mut self, whole: Value, index: Value, site: Site) -> Result<Value> {
        let operands = |value| vec![Passed::new(value, site.span)];
        match (&whole, index.to::<i64>()) {
            (Value::Tuple(items), Ok(back @ ..0)) => {
                let position = items.len().checked_sub(back.unsigned_abs() as usize);
                let item = position.map(|position| items[position].clone());
                item.ok_or_else(|| Diagnostic::new(format!("there is no item {back} in {whole}")))
            }
            (Value::Tuple(_) | Value::Layout(_), _) => self
                .call("get", operands(index), operands(whole), site)
                .unwrap_or_else(|| Err(Diagnostic::new("get is not built in"))),
            _ => self.apply(whole, operands(index), site),
        }
    }

    fn run(&mut self, function: &Function, explained: bool, call: &mut Call) -> Result<Value> {
        call.fit(function)?;
        let (name, run) = function.meant_by(call.name);
        let (result, claims) = claim::collect(|| {
            if !explained {
                return run(call);
            }
            let arguments: Vec<&dyn Shown> =
                call.arguments.iter().map(|argument| &argument.value as _).collect();
            trace::operation(&call.with_templates(name), &arguments, || run(call))
        });
        // TMA takes any swizzle for one of bytes, so its stage may be a slice that lost the flag.
        if let [op, _, stage, ..] = &call.arguments[..]
            && matches!(&op.value, Value::CopyOp(op) if matches!(op.instruction, CopyInstruction::Tma(_)))
        {
            let is_its = |it: &Warning| it.diagnostic.span() == Some(&stage.span);
            self.warnings.retain(|it| it.kind != WarningKind::Law || !is_its(it));
        }
        let value = result.map_err(|error| {
            match (self.wants_advice && !error.has_help())
                .then(|| suggest::nearby(function, call))
                .flatten()
            {
                Some(help) => error.help(help),
                None => error,
            }
        })?;
        self.check_laws(name, function.law, &claims, call.span)?;
        Ok(value)
    }

    fn check_laws(
        &mut self,
        name: &str,
        law: Option<&str>,
        claims: &[Claim],
        span: &Span,
    ) -> Result<()> {
        for claim in claims {
            self.spend(CHECK_COST)?;
            match trace::unrecorded(|| laws::check(claim)) {
                Lawfulness::Holds => {}
                Lawfulness::Sampled => {
                    self.laws_sampled = true;
                    trace::remark(|| {
                        format!(
                            "{name} is too large to check at every index; a sample agrees with its law"
                        )
                    });
                }
                Lawfulness::Broken(counterexample) => {
                    let message = format!("CuTe's {name} breaks its law here: {counterexample}");
                    let mut diagnostic = Diagnostic::new(message).at(span);
                    if let Some(law) = law {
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
