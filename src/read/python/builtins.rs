//! Python's own functions, the methods of a list, and `math`.

use std::cmp::Ordering;
use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Interpreter;
use super::expression::position_in;
use super::libraries::Library;
use super::object::{Content, Object, Wrapper};
use super::operators::on_numbers;
use super::statement::MAX_ROUNDS;
use crate::library::Value;
use crate::source::Result;

/// Python's names that are run here, or that must not be taken for CuTe's.
pub(super) const NAMES: &[&str] = &[
    "abs",
    "all",
    "any",
    "bool",
    "classmethod",
    "complex",
    "divmod",
    "enumerate",
    "filter",
    "float",
    "int",
    "isinstance",
    "len",
    "list",
    "max",
    "min",
    "object",
    "pow",
    "print",
    "property",
    "range",
    "reversed",
    "slice",
    "sorted",
    "staticmethod",
    "sum",
    "tuple",
    "type",
    "zip",
];

/// Those that `isinstance` can tell.
const CLASSES: &[&str] = &[
    "builtins.bool",
    "builtins.int",
    "builtins.float",
    "builtins.tuple",
    "builtins.list",
    "cutlass.cute.Tensor",
    "cutlass.cute.Layout",
    "cutlass.cute.ComposedLayout",
];

fn whole_number(float: f64) -> Option<Object> {
    (float.abs() < 9e18).then_some(Object::Int(float as i64))
}

impl Interpreter<'_> {
    /// Nothing if the function, or its use with these arguments, is not known.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Object]) -> Result<Option<Object>> {
        let wrapped =
            |wrapper, function: &Object| Some(Object::Wrapped(wrapper, Rc::new(function.clone())));
        let is_function = arguments.len() == 1 && self.python.function(&arguments[0]).is_some();
        Ok(match (name, arguments) {
            ("staticmethod", [function]) if is_function => wrapped(Wrapper::Static, function),
            ("classmethod", [function]) if is_function => wrapped(Wrapper::Class, function),
            ("property", [function]) if is_function => wrapped(Wrapper::Property, function),
            ("type", [instance]) => self.class_of(instance),
            // An instance would be asked for its text, by code of its own.
            ("print", _) => arguments
                .iter()
                .all(|it| {
                    !matches!(it, Object::Cell(_) | Object::Tuple(_))
                        || self.equals(it, it, 0).is_some()
                })
                .then_some(Object::None),
            ("isinstance", [object, class]) => self.is_instance(object, class).map(Object::Bool),
            ("len", [Object::Value(value, library)]) => {
                super::libraries::length(value, *library).map(Object::Int)
            }
            ("len", [whole]) => {
                self.python.items(whole).map(|items| Object::Int(items.len() as i64))
            }
            ("bool", [only]) => only
                .as_float()
                .map(|it| it != 0.0)
                .or(self.python.items(only).map(|it| !it.is_empty()))
                .map(Object::Bool),
            ("min" | "max", [_, _, ..]) => self.extreme(name, arguments),
            ("zip", _) | ("enumerate", [_] | [_, Object::Int(_)]) | ("reversed", [_]) => {
                return self.iterator(name, arguments);
            }
            ("tuple" | "list", []) => return self.of_items(name, Vec::new(), &[]),
            (
                "tuple" | "list" | "min" | "max" | "sorted" | "sum" | "math.prod",
                [whole, rest @ ..],
            )
            | ("any" | "all", [whole @ Object::Tuple(_), rest @ ..]) => {
                let Some(items) = self.iterate(whole)? else { return Ok(None) };
                let result = self.of_items(name, items.clone(), rest)?;
                // The items have left an iterator, and the caller cannot reach them any more.
                if result.is_none()
                    && let Some(why) = items.iter().find_map(|it| self.python.doubt(it))
                {
                    return Ok(Some(self.unknown(why, items.iter().chain(rest))));
                }
                result
            }
            _ => of_numbers(name, arguments),
        })
    }

    /// Nothing for a class that is not followed.
    fn is_instance(&self, object: &Object, class: &Object) -> Option<bool> {
        if let Object::Tuple(classes) = class {
            return classes
                .items
                .iter()
                .try_fold(false, |any, it| Some(any || self.is_instance(object, it)?));
        }
        let Object::Library(path) = class else { return None };
        let own = match (object, self.python.content(object)) {
            (Object::None | Object::Text(_), _) => "",
            (Object::Bool(_), _) if &**path == "builtins.bool" => return Some(true),
            (Object::Bool(_) | Object::Int(_), _) => "builtins.int",
            (Object::Float(_), _) => "builtins.float",
            (Object::Tuple(_), _) => "builtins.tuple",
            (_, Some(Content::List(_))) => "builtins.list",
            (Object::Value(value, Library::Dsl), _) => match &**value {
                Value::Tensor(_) => "cutlass.cute.Tensor",
                Value::Layout(layout) if layout.as_plain().is_some() => "cutlass.cute.Layout",
                Value::Layout(layout) if layout.domain().is_ok() => "cutlass.cute.ComposedLayout",
                _ => return None,
            },
            _ => return None,
        };
        CLASSES.contains(&&**path).then_some(own == &**path)
    }

    fn of_items(
        &mut self,
        name: &str,
        mut items: Vec<Object>,
        rest: &[Object],
    ) -> Result<Option<Object>> {
        // Floats are summed in a way that differs between Python's versions.
        let folded = |operator, start: Object| {
            items.iter().try_fold(start, |total, item| {
                on_numbers(operator, &total, item).filter(|it| it.as_int().is_some())
            })
        };
        let ints = items.iter().map(Object::as_int).collect::<Option<Vec<_>>>();
        Ok(match (name, rest) {
            ("tuple", []) => Some(Object::tuple(items)),
            ("list", []) => Some(self.python.allocate(Content::List(items))),
            ("min" | "max", []) => self.extreme(name, &items),
            ("sum", []) => folded(Operator::Add, Object::Int(0)),
            ("sum", [start @ Object::Int(_)]) => folded(Operator::Add, start.clone()),
            ("math.prod", []) => folded(Operator::Mult, Object::Int(1)),
            ("any", []) => ints.map(|ints| Object::Bool(ints.iter().any(|int| *int != 0))),
            ("all", []) => ints.map(|ints| Object::Bool(ints.iter().all(|int| *int != 0))),
            ("sorted", []) if ints.is_some() => {
                items.sort_by_key(Object::as_int);
                Some(self.python.allocate(Content::List(items)))
            }
            _ => None,
        })
    }

    /// The first of the smallest, or of the largest.
    fn extreme(&self, name: &str, items: &[Object]) -> Option<Object> {
        let better = if name == "min" { Ordering::Less } else { Ordering::Greater };
        items[1.min(items.len())..]
            .iter()
            .try_fold(items.first()?, |best, item| {
                Some(if self.order(item, best)? == better { item } else { best })
            })
            .map(|best| self.decided_by(items, best.clone()))
    }

    fn iterator(&mut self, name: &str, arguments: &[Object]) -> Result<Option<Object>> {
        let wholes = if name == "zip" { arguments } else { &arguments[..1] };
        let is_iterator =
            |it: &Object| matches!(self.python.content(it), Some(Content::Iterator { .. }));
        if wholes.is_empty() || wholes.iter().any(is_iterator) && (name != "enumerate") {
            return Ok(None);
        }
        let sources = wholes.iter().flat_map(|whole| self.versions(whole)).collect();
        let lists =
            wholes.iter().map(|whole| self.iterate(whole)).collect::<Result<Option<Vec<_>>>>()?;
        let Some(mut lists) = lists else { return Ok(None) };
        let count = lists.iter().map(Vec::len).min().unwrap_or(0);
        let start = arguments.get(1).and_then(Object::as_int).unwrap_or(0);
        let items = match name {
            "reversed" => lists.remove(0).into_iter().rev().collect(),
            "zip" => (0..count)
                .map(|at| Object::tuple(lists.iter().map(|list| list[at].clone()).collect()))
                .collect(),
            _ if start.checked_add(count as i64).is_none() => return Ok(None),
            _ => lists
                .remove(0)
                .into_iter()
                .enumerate()
                .map(|(at, item)| Object::tuple(vec![Object::Int(start + at as i64), item]))
                .collect(),
        };
        Ok(Some(self.python.allocate(Content::Iterator { items: Some(items), sources })))
    }

    pub(super) fn list_method(
        &mut self,
        list: &Object,
        name: &str,
        arguments: &[Object],
    ) -> Result<Option<Object>> {
        let (&Object::Cell(id), Some(Content::List(_))) = (list, self.python.content(list)) else {
            return Ok(None);
        };
        let added = match (name, arguments) {
            ("extend", [more]) => self.iterate(more)?,
            ("append", [item]) => Some(vec![item.clone()]),
            _ => None,
        };
        let Content::List(items) = self.python.change(id) else { return Ok(None) };
        self.work.spend(if added.is_some() { 0 } else { items.len() / 16 })?;
        match (name, arguments, added) {
            (.., Some(added)) if items.len() + added.len() <= MAX_ROUNDS => items.extend(added),
            ("insert", [Object::Int(at), item], _) => {
                let length = items.len() as i64;
                items.insert(
                    if *at < 0 { at + length } else { *at }.clamp(0, length) as usize,
                    item.clone(),
                );
            }
            ("reverse", [], _) => items.reverse(),
            ("pop", [], _) => return Ok(items.pop()),
            ("pop", [index], _) => {
                return Ok(position_in(items, index).map(|position| items.remove(position)));
            }
            _ => return Ok(None),
        }
        Ok(Some(Object::None))
    }
}

fn of_numbers(name: &str, arguments: &[Object]) -> Option<Object> {
    let ints = arguments.iter().map(Object::as_int).collect::<Option<Vec<_>>>();
    let gcd = |a: i64, b: i64| {
        Some(
            crate::algebra::Int::fixed(a.checked_abs()?)
                .gcd(crate::algebra::Int::fixed(b.checked_abs()?))
                .value(),
        )
    };
    match (name, ints.as_deref(), arguments) {
        ("range", Some(&[stop]), _) => Some(Object::Range([0, stop, 1])),
        ("range", Some(&[start, stop]), _) => Some(Object::Range([start, stop, 1])),
        ("range", Some(&[start, stop, step]), _) if step != 0 => {
            Some(Object::Range([start, stop, step]))
        }
        ("abs", Some(&[int]), _) => int.checked_abs().map(Object::Int),
        ("int" | "math.ceil" | "math.floor", Some(&[int]), _) => Some(Object::Int(int)),
        ("int", _, [Object::Float(float)]) => whole_number(float.trunc()),
        ("math.ceil", _, [Object::Float(float)]) => whole_number(float.ceil()),
        ("math.floor", _, [Object::Float(float)]) => whole_number(float.floor()),
        ("float", _, [only]) => only.as_float().map(Object::Float),
        ("pow", Some(_), [a, b]) => on_numbers(Operator::Pow, a, b),
        ("divmod", Some(_), [a, b]) => Some(Object::tuple(vec![
            on_numbers(Operator::FloorDiv, a, b)?,
            on_numbers(Operator::Mod, a, b)?,
        ])),
        ("math.gcd", Some(ints), _) => {
            ints.iter().try_fold(0, |all, &int| gcd(all, int)).map(Object::Int)
        }
        ("math.lcm", Some(ints), _) => ints
            .iter()
            .try_fold(1_i64, |all, &int| {
                all.checked_div(gcd(all, int)?).unwrap_or(0).checked_mul(int.checked_abs()?)
            })
            .map(Object::Int),
        ("math.isqrt", Some(&[int]), _) => int.checked_isqrt().map(Object::Int),
        ("math.log2", _, [only]) => {
            only.as_float().filter(|it| *it > 0.0).map(|it| Object::Float(it.log2()))
        }
        ("math.sqrt", _, [only]) => {
            only.as_float().filter(|it| *it >= 0.0).map(|it| Object::Float(it.sqrt()))
        }
        _ => None,
    }
}
