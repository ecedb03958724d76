//! The values of expressions. An error here means only that the budget has run out.

use ruff_python_ast::{
    BoolOp, CmpOp, Comprehension, Expr, ExprCompare, ExprSubscript, Number, Operator, StmtAugAssign,
};

use super::Interpreter;
use super::call::Arguments;
use super::facts::{Facts, is_own_module, path_of};
use super::frame::Role;
use super::object::{Content, Object, Why};
use super::statement::MAX_ROUNDS;
use crate::library::{Site, dsl};
use crate::source::Result;

impl Interpreter<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Result<Object> {
        self.work.descend()?;
        let object = self.eval_kind(expr);
        self.work.ascend();
        match self.watched(expr, object?) {
            Object::Tuple(tuple)
                if let Err(error) = self.work.admit_size(tuple.nodes, tuple.nesting) =>
            {
                Ok(self.unknown(error.at(&self.span(expr)).into(), &tuple.items))
            }
            object @ Object::Value(..) => {
                Ok(self.python.doubt(&object).map_or(object, Object::Unknown))
            }
            object => Ok(object),
        }
    }

    /// The value of an expression that is not run.
    pub(super) fn pass_over<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        why: Why,
    ) -> Object {
        self.forget(&Facts::of_exprs(exprs), &why);
        Object::Unknown(why)
    }

    /// Python's versions differ in when they run an annotation, so what it could do is unknown.
    pub(super) fn pass_over_annotation(&mut self, annotation: &Expr) {
        let facts = Facts::of_exprs([annotation]);
        if facts.calls || !facts.stored.is_empty() {
            self.forget(&facts, &self.not_run("an annotation", annotation));
        }
    }

    fn eval_kind(&mut self, expr: &Expr) -> Result<Object> {
        Ok(match expr {
            Expr::NoneLiteral(_) => Object::None,
            Expr::BooleanLiteral(it) => Object::Bool(it.value),
            Expr::NumberLiteral(it)
                if let Number::Int(int) = &it.value
                    && let Some(int) = int.as_i64() =>
            {
                Object::Int(int)
            }
            Expr::NumberLiteral(it)
                if let Number::Float(float) = it.value
                    && float.is_finite() =>
            {
                Object::Float(float)
            }
            Expr::StringLiteral(it) => Object::Text(it.value.to_str().into()),
            Expr::Name(name) if !is_mangled(&name.id) => self.load(&name.id, &self.span(expr)),
            Expr::Attribute(it) => {
                let owner = self.eval(&it.value)?;
                let object = self.attribute(&owner, &it.attr, &self.span(expr))?;
                match self.python.doubt(&object).and_then(|_| path_of(expr)) {
                    Some(path) => self.or_given(object, &path.join(".")),
                    None => object,
                }
            }
            Expr::Tuple(it) => self.display(&it.elts)?.map_or_else(Object::Unknown, Object::tuple),
            Expr::List(it) => self
                .display(&it.elts)?
                .map_or_else(Object::Unknown, |items| self.python.allocate(Content::List(items))),
            Expr::Dict(it) if it.items.iter().all(|item| item.key.is_some()) => {
                let dict = self.python.allocate(Content::Dict(Vec::new()));
                for (key, value) in
                    it.items.iter().filter_map(|item| Some((item.key.as_ref()?, &item.value)))
                {
                    let (key, value) = (self.eval(key)?, self.eval(value)?);
                    self.set_item(&dict, &key, value, expr);
                }
                dict
            }
            Expr::BinOp(it) => {
                let (left, right) = (self.eval(&it.left)?, self.eval(&it.right)?);
                self.binary(it.op, &left, &right, expr)?
            }
            Expr::UnaryOp(it) => {
                let operand = self.eval(&it.operand)?;
                self.unary(it.op, &operand, expr)
            }
            Expr::BoolOp(it) => return self.logic(it.op, &it.values),
            Expr::Compare(it) => return self.comparisons(it, expr),
            Expr::If(it) => {
                let condition = self.eval(&it.test)?;
                match self.truth(&condition, expr) {
                    Ok(holds) => {
                        let chosen = self.eval(if holds { &it.body } else { &it.orelse })?;
                        self.decided_by([&condition], chosen)
                    }
                    Err(why) => self.pass_over([&*it.body, &*it.orelse], why),
                }
            }
            Expr::Named(it) => {
                let object = self.eval(&it.value)?;
                self.assign(&it.target, object.clone())?;
                object
            }
            _ if is_own_module(expr) => {
                self.pass_over([expr], self.not_run("this use of `sys.modules`", expr))
            }
            Expr::Subscript(it) => return self.subscript(it, expr),
            Expr::Call(it) => return self.call_expression(it, expr),
            Expr::Lambda(it) => return self.lambda(it),
            Expr::ListComp(it) => return self.comprehension(&it.elt, &it.generators, expr),
            _ => self.pass_over([expr], self.not_run("this expression", expr)),
        })
    }

    /// The items of a tuple, a list or a call, with each `*whole` spread out.
    pub(super) fn display(
        &mut self,
        exprs: &[Expr],
    ) -> Result<std::result::Result<Vec<Object>, Why>> {
        let (mut items, mut lost) = (Vec::new(), None);
        for expr in exprs {
            let Expr::Starred(starred) = expr else {
                items.push(self.eval(expr)?);
                continue;
            };
            let whole = self.eval_consumed(&starred.value)?;
            match self.iterate(&whole)? {
                Some(spread) => items.extend(spread),
                None => lost = self.unknown(self.not_run("this `*`", expr), [&whole]).why(),
            }
        }
        lost.iter().for_each(|why| items.iter().for_each(|item| self.escape(item, why)));
        Ok(lost.map_or(Ok(items), Err))
    }

    /// For what is about to be read to its end, so that a generator can run at once.
    pub(super) fn eval_consumed(&mut self, expr: &Expr) -> Result<Object> {
        match expr {
            Expr::Generator(it) => self.comprehension(&it.elt, &it.generators, expr),
            _ => self.eval(expr),
        }
    }

    fn logic(&mut self, operator: BoolOp, operands: &[Expr]) -> Result<Object> {
        let mut object = Object::None;
        for (position, operand) in operands.iter().enumerate() {
            let next = self.eval(operand)?;
            object = self.decided_by([&object], next);
            let rest = &operands[position + 1..];
            match (!rest.is_empty()).then(|| self.truth(&object, operand)) {
                Some(Ok(holds)) if holds == (operator == BoolOp::And) => {}
                Some(Err(why)) => return Ok(self.pass_over(rest, why)),
                _ => break,
            }
        }
        Ok(object)
    }

    fn comparisons(&mut self, it: &ExprCompare, expr: &Expr) -> Result<Object> {
        let (mut left, mut all_hold) = (self.eval(&it.left)?, Object::Bool(true));
        for (position, (operator, operand)) in it.ops.iter().zip(&it.comparators).enumerate() {
            let right = self.eval(operand)?;
            let compared = match operator {
                CmpOp::Is | CmpOp::IsNot => vec![&all_hold],
                _ => [&all_hold, &left, &right]
                    .into_iter()
                    .chain(self.python.items(&right).unwrap_or_default())
                    .collect(),
            };
            match self.compare(*operator, &left, &right) {
                Some(true) => {
                    (all_hold, left) = (self.decided_by(compared, Object::Bool(true)), right)
                }
                Some(false) => return Ok(self.decided_by(compared, Object::Bool(false))),
                None => {
                    let unknown =
                        self.unknown(self.not_run("this comparison", expr), [&left, &right]);
                    return Ok(unknown.why().map_or(unknown, |why| {
                        self.pass_over(&it.comparators[position + 1..], why)
                    }));
                }
            }
        }
        Ok(all_hold)
    }

    fn subscript(&mut self, it: &ExprSubscript, expr: &Expr) -> Result<Object> {
        let whole = self.eval(&it.value)?;
        let Expr::Slice(slice) = &*it.slice else {
            let index = self.eval(&it.slice)?;
            return Ok(self.item(&whole, &index, expr));
        };
        let mut bounds = Vec::new();
        for bound in [&slice.lower, &slice.upper, &slice.step] {
            bounds.push(bound.as_ref().map_or(Ok(Object::None), |bound| self.eval(bound))?);
        }
        let items = self.python.items(&whole).and_then(|items| sliced(items, &bounds));
        self.work.spend(items.as_ref().map_or(0, Vec::len))?;
        Ok(match (items, &whole) {
            (Some(items), Object::Tuple(_)) => Object::tuple(items),
            (Some(items), _) => self.python.allocate(Content::List(items)),
            _ => self.unknown(self.not_run("this slice", expr), bounds.iter().chain([&whole])),
        })
    }

    fn item(&mut self, whole: &Object, index: &Object, expr: &Expr) -> Object {
        let found = match (whole, self.python.content(whole)) {
            (Object::Value(value, library), _)
                if let Some(entry) = self.dsl_member(value, *library, "__getitem__") =>
            {
                let arguments = Arguments::of(vec![index.clone()]);
                return self.dsl_call(&[entry], Some(value), &arguments, &self.span(expr));
            }
            (Object::Library(path), _)
                if let (true, Object::Tuple(items)) =
                    (path.starts_with("cutlass.cute.struct."), index) =>
            {
                let arguments = Arguments::of(items.items.clone());
                return self.dsl_call(&dsl::function(path), None, &arguments, &self.span(expr));
            }
            (Object::Value(value, library), _) => {
                let (span, ints) = (self.span(expr), self.ints());
                let index = self.python.to_value(index, ints, 0, self.work);
                let value = index.and_then(|index| {
                    self.work.index((**value).clone(), index, Site { span: &span, ints })
                });
                return value.map_or_else(
                    |error| Object::Unknown(error.at(&span).into()),
                    |value| Object::of_value(value, *library, ints),
                );
            }
            (_, Some(Content::Dict(pairs))) => self
                .key_position(pairs, index)
                .and_then(|position| Some(pairs.get(position)?[1].clone())),
            _ => self
                .python
                .items(whole)
                .and_then(|items| Some(items[position_in(items, index)?].clone())),
        };
        found.unwrap_or_else(|| {
            self.unknown(
                self.not_run("this index, which is unknown or out of range", expr),
                [whole, index],
            )
        })
    }

    /// The position of a key, or the length if it is surely absent.
    fn key_position(&self, pairs: &[[Object; 2]], key: &Object) -> Option<usize> {
        self.equals(key, key, 0)
            .filter(|_| !matches!(key, Object::Cell(_)) && pairs.len() < 1024)?;
        for (position, [own, _]) in pairs.iter().enumerate() {
            if self.equals(own, key, 0)? {
                return Some(position);
            }
        }
        Some(pairs.len())
    }

    pub(super) fn set_item(&mut self, whole: &Object, index: &Object, object: Object, expr: &Expr) {
        self.watch_store([whole, index], &object, expr);
        let position = match self.python.content(whole) {
            Some(Content::List(items)) => position_in(items, index),
            Some(Content::Dict(pairs)) => self.key_position(pairs, index),
            _ => None,
        };
        let (Object::Cell(id), Some(position)) = (whole, position) else {
            self.unknown(self.not_run("this assignment", expr), [whole, index, &object]);
            return;
        };
        match self.python.change(*id) {
            Content::List(items) => items[position] = object,
            Content::Dict(pairs) if position < pairs.len() => pairs[position][1] = object,
            Content::Dict(pairs) => pairs.push([index.clone(), object]),
            _ => {}
        }
    }

    pub(super) fn augmented(&mut self, it: &StmtAugAssign) -> Result<()> {
        let target = &*it.target;
        let (owner, index) = match target {
            Expr::Attribute(it) => (self.eval(&it.value)?, Object::None),
            Expr::Subscript(it) => (self.eval(&it.value)?, self.eval(&it.slice)?),
            _ => (Object::None, Object::None),
        };
        let old = match target {
            Expr::Attribute(it) => self.attribute(&owner, &it.attr, &self.span(target))?,
            Expr::Subscript(_) => self.item(&owner, &index, target),
            _ => self.eval(target)?,
        };
        let operand = self.eval(&it.value)?;
        // A list changes in place, under all its names.
        let new = match &old {
            Object::Cell(_)
                if it.op == Operator::Add
                    && self
                        .list_method(&old, "extend", std::slice::from_ref(&operand))?
                        .is_some() =>
            {
                old
            }
            Object::Cell(_) => self.unknown(self.not_run("this assignment", it), [&old, &operand]),
            _ => {
                let new = self.binary(it.op, &old, &operand, target)?;
                self.watched_change(it.op, [&old, &operand], new)
            }
        };
        match target {
            Expr::Attribute(it) => self.set_attribute(&owner, &it.attr, new, &self.span(target)),
            Expr::Subscript(_) => self.set_item(&owner, &index, new, target),
            _ => self.assign(target, new)?,
        }
        Ok(())
    }

    fn comprehension(
        &mut self,
        element: &Expr,
        generators: &[Comprehension],
        expr: &Expr,
    ) -> Result<Object> {
        let parts =
            generators.iter().flat_map(|it| it.ifs.iter().chain([&it.iter])).chain([element]);
        let [first, ..] = generators else { return Ok(Object::None) };
        // A `:=` binds outside the comprehension.
        if !Facts::of_exprs(parts).stored.is_empty() || generators.iter().any(|it| it.is_async) {
            return Ok(self.pass_over([expr], self.not_run("this comprehension", expr)));
        }
        let whole = self.eval(&first.iter)?;
        let frame = self.open(Role::Comprehension, self.closure(), None);
        self.python.frames[frame].whole = self.span(expr);
        let (mut items, why) = (Vec::new(), self.not_run("this comprehension", expr));
        let lost = self.within(frame, |it| {
            let targets = Facts::of_exprs(generators.iter().map(|it| &it.target));
            targets.stored.iter().for_each(|name| it.bind(name, Object::Unknown(why.clone())));
            let lost = it.generate(element, generators, &whole, &mut items)?;
            Ok::<_, crate::source::Diagnostic>(
                lost.inspect(|why| drop(it.pass_over([expr], why.clone()))),
            )
        })?;
        Ok(match lost {
            Some(why) => self.unknown(why, items.iter().chain([&whole])),
            None => self.python.allocate(Content::List(items)),
        })
    }

    /// Adds the elements for the first generator's items. Gives the reason if it cannot.
    fn generate(
        &mut self,
        element: &Expr,
        generators: &[Comprehension],
        whole: &Object,
        elements: &mut Vec<Object>,
    ) -> Result<Option<Why>> {
        let [first, rest @ ..] = generators else { return Ok(None) };
        let versions = self.versions(whole);
        let items = self.iterate(whole)?;
        let mut lost = items
            .is_none()
            .then(|| self.python.doubt(whole).unwrap_or_else(|| self.not_run("this loop", first)));
        for item in items.iter().flatten() {
            self.assign(&first.target, item.clone())?;
            let mut holds = Ok(true);
            for condition in &first.ifs {
                if matches!(holds, Ok(true)) {
                    let object = self.eval(condition)?;
                    holds = self.truth(&object, condition);
                }
            }
            match (holds, rest.first()) {
                (Ok(true), Some(next)) => {
                    let inner = self.eval(&next.iter)?;
                    self.work.descend()?;
                    let outcome = self.generate(element, rest, &inner, elements);
                    self.work.ascend();
                    lost = outcome?;
                }
                (Ok(true), None) => elements.push(self.eval(element)?),
                (holds, _) => lost = holds.err(),
            }
            if !self.is_unchanged(&versions) || elements.len() > MAX_ROUNDS {
                lost = Some(self.not_run("this loop", first));
            }
            if lost.is_some() {
                break;
            }
        }
        Ok(lost
            .inspect(|why| drop(self.unknown(why.clone(), items.iter().flatten().chain([whole])))))
    }
}

/// Inside a class Python renames `__n` to `_Class__n`, and cute-viz does not.
pub(super) fn is_mangled(name: &str) -> bool {
    name.starts_with('_') && name.contains("__") && !name.ends_with("__")
}

pub(super) fn position_in(items: &[Object], index: &Object) -> Option<usize> {
    let index = index.as_int()?;
    usize::try_from(if index < 0 { index + items.len() as i64 } else { index })
        .ok()
        .filter(|&position| position < items.len())
}

fn sliced(items: &[Object], bounds: &[Object]) -> Option<Vec<Object>> {
    let bound = |at: usize| {
        if matches!(bounds[at], Object::None) { Some(None) } else { bounds[at].as_int().map(Some) }
    };
    let (length, step) =
        (items.len() as i64, Some(bound(2)?.unwrap_or(1)).filter(|step| *step != 0)?);
    let (least, most) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let placed = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(least, most);
    let start = bound(0)?.map_or(if step > 0 { least } else { most }, placed);
    let stop = bound(1)?.map_or(if step > 0 { most } else { least }, placed);
    let positions = std::iter::successors(Some(start), |at| at.checked_add(step))
        .take_while(|&at| if step > 0 { at < stop } else { at > stop });
    Some(positions.map(|at| items[at as usize].clone()).collect())
}
