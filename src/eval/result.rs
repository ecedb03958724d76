//! Which item of a program is its result.

use std::collections::HashSet;

use super::scope::Env;
use super::session::FUEL;
use super::{Evaluated, Result, Session, Value, WarningKind};
use crate::algebra::{Int, Mode};
use crate::source::{Diagnostic, Span};
use crate::syntax::{Block, Dialect, Item, ItemKind, Program};

impl Session {
    pub(super) fn result_of(&mut self, program: &Program, env: Env) -> Result<Evaluated> {
        let position = self.chosen_item(&program.block, program.dialect)?;
        let nothing = || {
            Diagnostic::new(format!("there is no expression in {}", program.span.source.name))
                .help("give a layout such as '(4,8):(8,1)'")
        };
        let evaluated =
            self.item_value(env.at(position.ok_or_else(nothing)?))?.ok_or_else(nothing)?;
        self.warn_unused_layouts(env, position.unwrap_or(0));
        Ok(evaluated)
    }

    /// The value of the last file's last expression, if it ends in one and no scope was entered.
    pub fn file_value(&mut self) -> Result<Option<Evaluated>> {
        let Some(&env) = self.listed.last().filter(|_| self.settings.scope.is_none()) else {
            return Ok(None);
        };
        let block = self.block(env);
        let Some(Item { kind: ItemKind::Expression { tokens, .. }, .. }) = block.items().last()
        else {
            return Ok(None);
        };
        let position = self.chosen_item(&block, tokens.dialect())?;
        position.map_or(Ok(None), |position| self.item_value(env.at(position)))
    }

    /// The last item, unless the text is a list of expressions, of which the user must pick one.
    fn chosen_item(&mut self, block: &Block, dialect: Dialect) -> Result<Option<usize>> {
        let is_result = |item: &Item| match item.kind {
            ItemKind::Expression { ends_in_semicolon, .. } => {
                dialect == Dialect::Notation || (dialect == Dialect::Cpp && !ends_in_semicolon)
            }
            _ => false,
        };
        let mut results: Vec<_> =
            block.items().iter().enumerate().filter(|(_, item)| is_result(item)).collect();
        let mut seen = HashSet::new();
        results.reverse();
        results.retain(|(_, item)| {
            seen.insert(item.span.text().replace("cute::", "").replace(' ', ""))
        });
        results.reverse();
        if let ([(only, _)], Dialect::Notation) = (&results[..], dialect) {
            return Ok(Some(*only));
        }
        if results.len() <= 1 {
            return Ok(block
                .items()
                .iter()
                .rposition(|item| !matches!(item.kind, ItemKind::Assertion(_))));
        }
        if let Some((position, _)) =
            self.settings.pick.and_then(|number| results.get(number.checked_sub(1)?))
        {
            self.has_picked = true;
            return Ok(Some(*position));
        }
        let error = Diagnostic::new(format!(
            "{} holds {} expressions, not one",
            results[0].1.span.source.name,
            results.len()
        ));
        let listed = results.iter().zip(1..).take(20).fold(error, |error, ((_, item), number)| {
            error.note(format!("{number}: {} (line {})", item.span.excerpt(), item.span.line()))
        });
        Err(listed.help(format!(
            "choose with --pick N, from 1 to {}, or join them with `o` if they are one layout",
            results.len()
        )))
    }

    pub(super) fn item_value(&mut self, env: Env) -> Result<Option<Evaluated>> {
        self.fuel = FUEL;
        let Some(value) = self.own_value(env)? else { return Ok(None) };
        let span = self.block(env).items()[env.position].span.clone();
        self.warn_past_int(&value, &span);
        self.check_used_scopes();
        Ok(Some(Evaluated { value, span }))
    }

    /// The value of the item at `env`, if it has one without arguments.
    pub(super) fn own_value(&mut self, env: Env) -> Result<Option<Value>> {
        let block = self.block(env);
        let item = &block.items()[env.position];
        Ok(Some(match &item.kind {
            ItemKind::Expression { tokens, .. } | ItemKind::Return(tokens) => {
                self.evaluate_tokens(tokens, env)?
            }
            ItemKind::Binding { template: None, declared, init } => {
                self.force(env, item, *declared, init)?
            }
            _ => return Ok(None),
        }))
    }

    /// Text that ends in a binding means that binding, which may hide others that were pasted with
    /// it.
    fn warn_unused_layouts(&mut self, env: Env, chosen: usize) {
        let block = self.block(env);
        let shown = &block.items()[chosen];
        if shown.name.is_empty() {
            return;
        }
        let warnings = self.warnings.len();
        let unused: Vec<_> = (0..chosen)
            .rev()
            .take(64)
            .filter(|position| !self.scope(env.scope).values.contains_key(position))
            .collect();
        let is_layout = |&position: &usize| {
            let other = self.attempt(|it| it.item_value(env.at(position))).flatten();
            other.is_some_and(|other| other.value.is_drawable())
        };
        let names: Vec<_> = unused
            .into_iter()
            .rev()
            .filter(is_layout)
            .map(|position| block.items()[position].name.as_str())
            .collect();
        self.warnings.truncate(warnings);
        if let Some(first) = names.first() {
            let message = format!(
                "the text binds several layouts; this is the last, `{}`, and not {}",
                shown.name,
                names.join(" or ")
            );
            self.warn(
                WarningKind::Unused,
                Diagnostic::new(message)
                    .help(format!("to choose, end the text with a name, such as {first}")),
            );
        }
    }

    fn warn_past_int(&mut self, value: &Value, span: &Span) {
        let largest = match value {
            Value::Int(int) => Some(int.value()),
            Value::Layout(layout) => layout.domain().ok().and_then(|domain| {
                let strides =
                    domain.flat_modes().into_iter().map(|Mode { stride, .. }| stride.scale);
                strides.chain(domain.size()).chain(domain.cosize()).map(Int::value).max()
            }),
            _ => None,
        };
        if let Some(largest) = largest.filter(|&largest| i32::try_from(largest).is_err()) {
            let error = Diagnostic::new(format!(
                "{largest} does not fit C++'s 32-bit int, so a kernel would overflow here"
            ))
            .at(span);
            self.warn(WarningKind::Overflow, error.help("make an extent or a stride an int64_t"));
        }
    }
}
