//! Using a declaration: instantiating a template, choosing a specialisation, calling a function.

use std::collections::HashSet;
use std::rc::Rc;

use super::call::Operand;
use super::invoke::Operands;
use super::scope::{Env, as_declared};
use super::{Result, Session, Value};
use crate::source::{Diagnostic, Span};
use crate::syntax::{Block, Init, Item, ItemKind, Template, Tokens};

/// Instantiations are few in real code, and each costs as much as this many nodes.
const INSTANCE_COST: usize = 256;

impl Session {
    /// The value of the item at `found`, given what follows its name at the place `user`.
    pub(super) fn use_item(
        &mut self,
        found: Env,
        operands: Operands,
        span: &Span,
        user: Env,
    ) -> Result<Value> {
        let block = self.block(found);
        let item = &block.items()[found.position];
        let (templates, arguments) = (operands.templates.as_deref(), operands.arguments.clone());
        let value = match &item.kind {
            ItemKind::Binding { template: None, .. } if templates.is_some() => {
                return Err(Diagnostic::new(format!("`{}` is not a template", item.name))
                    .note(format!("it is declared at {}", item.span.place())));
            }
            ItemKind::Binding { template: None, declared, init } => {
                self.force(found, item, *declared, init)?
            }
            ItemKind::Binding { template, declared, init } => {
                let env = self.bind_template(item, template, templates, found)?;
                self.initial_value(env, item, *declared, init)?
            }
            ItemKind::Struct { .. } => self.instantiate(found, templates)?,
            ItemKind::Function { .. } => return self.call_function(found, templates, arguments),
            ItemKind::Namespace(body) => Value::Scope(self.child(found, 0, body).scope),
            _ => return Err(self.unknown_name(user, &item.name)),
        };
        self.apply(value, arguments.unwrap_or_default(), span, user)
    }

    fn bind_template(
        &mut self,
        item: &Item,
        template: &Template,
        given: Option<&[Operand]>,
        parent: Env,
    ) -> Result<Env> {
        self.bind(item, &template.clone().unwrap_or_default(), given.unwrap_or_default(), parent)
    }

    /// A scope in which the parameters have the given values. The others fall back on their
    /// defaults when used.
    fn bind(
        &mut self,
        item: &Item,
        parameters: &Rc<Block>,
        given: &[Operand],
        parent: Env,
    ) -> Result<Env> {
        self.spend(INSTANCE_COST)?;
        let env = self.open(parameters.clone(), Some(parent), parent.ints);
        for (position, operand) in given.iter().enumerate() {
            let position = operand.keyword.as_ref().map_or(Some(position), |keyword| {
                parameters.positions_of(keyword).first().copied()
            });
            let declared = match position
                .and_then(|position| Some((position, &parameters.items().get(position)?.kind)))
            {
                Some((_, ItemKind::Binding { init: Init::Unsupported(_), .. })) => break,
                Some((position, ItemKind::Binding { declared, .. })) => (position, *declared),
                _ => {
                    let message = format!(
                        "`{}` has no parameter for this argument: it takes {}",
                        item.name,
                        parameters.items().len()
                    );
                    return Err(Diagnostic::new(message)
                        .at(&operand.span)
                        .note(format!("it is declared at {}", item.span.place())));
                }
            };
            let value = as_declared(operand.value.clone(), declared.1, env)
                .map_err(|error| error.at(&operand.span))?;
            self.scope_mut(env.scope).values.insert(declared.0, value);
        }
        Ok(env)
    }

    fn instantiate(&mut self, found: Env, given: Option<&[Operand]>) -> Result<Value> {
        let block = self.block(found);
        let positions = block.positions_of(&block.items()[found.position].name);
        let is_primary = |&&position: &&usize| {
            matches!(block.items()[position].kind, ItemKind::Struct { pattern: None, .. })
        };
        // A forward declaration comes before the definition, so the last one counts.
        let primary = *positions.iter().rfind(is_primary).unwrap_or(&found.position);
        // A struct may name itself and its later specialisations.
        let outside = found.at(positions.last().map_or(found.position, |last| last + 1));
        let ItemKind::Struct { template, .. } = &block.items()[primary].kind else {
            return Err(self.unknown_name(found, ""));
        };
        let arguments = self.bind_template(&block.items()[primary], template, given, outside)?;

        let mut matches = Vec::new();
        for &position in positions {
            if let ItemKind::Struct { template, pattern: Some(pattern), .. } =
                &block.items()[position].kind
            {
                let parameters =
                    self.open(template.clone().unwrap_or_default(), Some(outside), outside.ints);
                matches.extend(
                    self.specificity(pattern, parameters, arguments)?
                        .map(|fixed| (fixed, position, parameters)),
                );
            }
        }
        matches.sort_by_key(|&(fixed, ..)| fixed);
        let (chosen, parameters) = match matches[..] {
            [.., (second, ..), (best, position, _)] if best == second => {
                let item = &block.items()[position];
                return Err(Diagnostic::new(format!(
                    "several specialisations of `{}` match equally well",
                    item.name
                ))
                .at(&item.span));
            }
            [.., (_, position, parameters)] => (position, parameters),
            [] => (primary, arguments),
        };
        self.open_struct(&block.items()[chosen], parameters)
    }

    fn open_struct(&mut self, item: &Item, parameters: Env) -> Result<Value> {
        let ItemKind::Struct { template, bases, body, .. } = &item.kind else {
            return Err(self.unknown_name(parameters, &item.name));
        };
        let mut inherited = Vec::new();
        for base in bases {
            match self.attempt(|it| it.evaluate_tokens(base, parameters)) {
                Some(Value::Scope(id)) => {
                    inherited.push(self.end_of(id));
                    inherited.extend(&self.scope(id).bases);
                    self.spend(inherited.len())?;
                }
                // `struct X : Int<8> {}` and `struct X : Layout<..> {}` are their base.
                Some(value) if body.items().is_empty() && bases.len() == 1 => return Ok(value),
                // A base from another header matters only if a name is then missing.
                _ => self.spend(0)?,
            }
        }
        let mut seen = HashSet::new();
        inherited.retain(|base: &Env| seen.insert(base.scope));
        let env = self.open(body.clone(), Some(parameters), parameters.ints);
        let scope = self.scope_mut(env.scope);
        (scope.bases, scope.is_template) = (inherited, template.is_some());
        Ok(Value::Scope(env.scope))
    }

    /// How many arguments a specialisation fixes, if it matches. Its own parameters get their
    /// values.
    fn specificity(
        &mut self,
        pattern: &[Tokens],
        parameters: Env,
        arguments: Env,
    ) -> Result<Option<usize>> {
        let (own, primary) = (self.block(parameters), self.block(arguments));
        let mut fixed = 0;
        for (position, (part, parameter)) in pattern.iter().zip(primary.items()).enumerate() {
            let ItemKind::Binding { declared, init, .. } = &parameter.kind else { continue };
            let argument = self.force(arguments.at(position), parameter, *declared, init)?;
            let free = own.positions_of(part.text(0)).first().filter(|free| {
                part.len() == 1 && !self.scope(parameters.scope).values.contains_key(free)
            });
            if let Some(&free) = free {
                self.scope_mut(parameters.scope).values.insert(free, argument);
                continue;
            }
            let is_open = |(position, item): (usize, &Item)| {
                part.mentions(&item.name)
                    && !self.scope(parameters.scope).values.contains_key(&position)
            };
            if own.items().iter().enumerate().any(is_open) {
                let message = format!(
                    "cute-viz cannot match the specialisation `{}` at {}",
                    part.span().excerpt(),
                    part.span().place()
                );
                return Err(Diagnostic::new(message).at(&part.span()).note(
                    "each argument of a specialisation must be a value or a bare parameter",
                ));
            }
            if as_declared(self.evaluate_tokens(part, parameters)?, *declared, arguments)?
                != argument
            {
                return Ok(None);
            }
            fixed += 1;
        }
        Ok(Some(fixed))
    }

    /// With arguments, the value that the function returns. Without, its body as a scope.
    fn call_function(
        &mut self,
        found: Env,
        templates: Option<&[Operand]>,
        arguments: Option<Vec<Operand>>,
    ) -> Result<Value> {
        let block = self.block(found);
        let position =
            self.choose_overload(&block, found.position, arguments.as_ref().map(Vec::len))?;
        let item = &block.items()[position];
        let ItemKind::Function { template, parameters, body } = &item.kind else {
            return Err(self.unknown_name(found, &item.name));
        };
        let outer = self.bind_template(item, template, templates, found.at(position + 1))?;
        let parameters =
            self.bind(item, parameters, arguments.as_deref().unwrap_or_default(), outer)?;
        let body = self.open(body.clone(), Some(parameters), found.ints);
        if arguments.is_none() {
            return Ok(Value::Scope(body.scope));
        }
        self.used_scopes.push(body.scope);
        self.returned(body)?.ok_or_else(|| {
            Diagnostic::new(format!(
                "`{}`, at {}, returns nothing here",
                item.name,
                item.span.place()
            ))
        })
    }

    fn choose_overload(
        &mut self,
        block: &Block,
        position: usize,
        arguments: Option<usize>,
    ) -> Result<usize> {
        let name = &block.items()[position].name;
        let accepts = |&position: &usize| match &block.items()[position].kind {
            ItemKind::Function { parameters, .. } => arguments.is_none_or(|count| {
                let has_default = |item: &Item| {
                    !matches!(item.kind, ItemKind::Binding { init: Init::Missing, .. })
                };
                parameters.items().get(count..).is_some_and(|rest| rest.iter().all(has_default))
            }),
            _ => false,
        };
        let overloads: Vec<usize> =
            block.positions_of(name).iter().copied().filter(accepts).collect();
        let wanted = if arguments.is_none() { self.overload.take() } else { None };
        match (&overloads[..], wanted) {
            ([], _) => return Ok(position),
            (&[only], None) => return Ok(only),
            (_, Some(number)) if (1..=overloads.len()).contains(&number) => {
                return Ok(overloads[number - 1]);
            }
            _ => {}
        }
        let listed = overloads.iter().zip(1..).take(20).fold(
            Diagnostic::new(format!("`{name}` has {} overloads", overloads.len())),
            |error, (&position, number)| {
                let span = &block.items()[position].span;
                error.note(format!("{name}#{number} is at {}: {}", span.place(), span.excerpt()))
            },
        );
        Err(listed.help(format!("choose one with --in '{name}#1'")))
    }

    /// Which arm of an `if` runs. A loop or a bare block has no such choice.
    pub(super) fn arm_taken(
        &mut self,
        condition: Option<&Tokens>,
        env: Env,
    ) -> Result<Option<usize>> {
        let holds = |condition| self.evaluate_tokens(condition, env)?.to::<bool>();
        Ok(condition.map(holds).transpose()?.map(|holds| usize::from(!holds)))
    }

    /// Follows the branches of a function's body to its first `return`.
    fn returned(&mut self, body: Env) -> Result<Option<Value>> {
        let block = self.block(body);
        for (position, item) in block.items().iter().enumerate() {
            let env = body.at(position);
            match &item.kind {
                ItemKind::Return(tokens) => return self.evaluate_tokens(tokens, env).map(Some),
                ItemKind::Branch { condition, arms } if arms.iter().any(|arm| returns(arm)) => {
                    let in_loop = || {
                        Diagnostic::new(format!(
                            "cute-viz does not run the loop at {}",
                            item.span.place()
                        ))
                        .at(&item.span)
                    };
                    let arm = self.arm_taken(condition.as_ref(), env)?.ok_or_else(in_loop)?;
                    let taken = arms.get(arm).map(|block| self.child(env, arm, block));
                    if let Some(value) =
                        taken.map(|taken| self.returned(taken)).transpose()?.flatten()
                    {
                        return Ok(Some(value));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

fn returns(block: &Block) -> bool {
    block.items().iter().any(|item| match &item.kind {
        ItemKind::Return(_) => true,
        ItemKind::Branch { arms, .. } => arms.iter().any(|arm| returns(arm)),
        _ => false,
    })
}
