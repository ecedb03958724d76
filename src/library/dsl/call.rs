//! One call of an entry: Python's rules for arguments, and the way to the functions of C++.

use super::{Entry, refusal};
use crate::hardware::Arch;
use crate::library::convert::FromValue;
use crate::library::{Passed, Result, Site, Value, WarningKind, Work};
use crate::source::Diagnostic;

/// An argument, or why it is unknown.
#[derive(Clone)]
pub(crate) struct Argument {
    pub keyword: Option<String>,
    pub value: Result<Value>,
}

/// All that a call needs besides its arguments.
pub(crate) struct Caller<'a> {
    pub work: &'a mut Work,
    pub site: Site<'a>,
    pub arch: Arch,
}

pub(super) struct Call<'a> {
    pub name: &'static str,
    pub arch: Arch,
    /// What stands before the dot of a method or an attribute.
    receiver: Option<Value>,
    /// One for each parameter; nothing where the default holds.
    arguments: Vec<Option<Value>>,
    work: &'a mut Work,
    site: Site<'a>,
}

struct Parameter {
    name: &'static str,
    is_optional: bool,
    is_keyword_only: bool,
    is_ignored: bool,
}

impl Entry {
    fn parameters(&self) -> Vec<Parameter> {
        let list = self.signature.split_once('(').map_or("", |(_, rest)| &rest[..rest.len() - 1]);
        let (mut parameters, mut is_keyword_only) = (Vec::new(), false);
        for text in list.split(", ").filter(|text| !text.is_empty()) {
            is_keyword_only |= text == "*";
            parameters.extend((text != "*").then(|| Parameter {
                name: text.trim_start_matches('_').trim_end_matches('?'),
                is_optional: text.ends_with('?'),
                is_keyword_only,
                is_ignored: text.starts_with('_'),
            }));
        }
        parameters
    }

    /// The arguments in the order of the parameters.
    fn bind(&self, given: &[Argument]) -> Result<Vec<Option<Result<Value>>>> {
        let parameters = self.parameters();
        let misuse = |what: String| {
            let usage = self.signature.replace("(_", "(").replace(" _", " ");
            refusal(format!("{} {what}", self.name())).help(format!("usage: {usage}"))
        };
        let mut slots = vec![None; parameters.len()];
        for (position, Argument { keyword, value }) in given.iter().enumerate() {
            let slot = match keyword.as_deref() {
                // Every function of the DSL takes a place in the source and one in the IR.
                Some("loc" | "ip") => continue,
                Some(keyword) => parameters
                    .iter()
                    .position(|it| it.name == keyword)
                    .filter(|&slot| slots[slot].is_none())
                    .ok_or_else(|| misuse(format!("cannot take the keyword `{keyword}` here")))?,
                None if parameters.get(position).is_some_and(|it| !it.is_keyword_only) => position,
                None => {
                    return Err(misuse(format!("takes at most {position} arguments by position")));
                }
            };
            slots[slot] = Some(value.clone());
        }
        for (parameter, slot) in parameters.iter().zip(&mut slots) {
            match slot {
                None if !parameter.is_optional => {
                    return Err(misuse(format!("lacks its `{}`", parameter.name)));
                }
                _ if parameter.is_ignored => *slot = None,
                Some(Ok(Value::Underscore)) if parameter.is_optional => *slot = None,
                // This tells apart two forms that take as many arguments.
                Some(Ok(value))
                    if parameter.name.ends_with("dtype") && !matches!(value, Value::Type(_)) =>
                {
                    return Err(value.mismatch("an element type such as cutlass.Float16"));
                }
                _ => {}
            }
        }
        Ok(slots)
    }
}

impl Caller<'_> {
    /// Runs the first of a function's forms that the arguments fit.
    pub fn call(
        self,
        forms: &[&'static Entry],
        receiver: Option<&Value>,
        given: &[Argument],
    ) -> Result<Value> {
        let bound = forms.iter().map(|entry| Ok((entry, entry.bind(given)?)));
        let fitting = bound.reduce(|first: Result<_>, next| match (&first, &next) {
            (Err(_), Ok(_)) => next,
            _ => first,
        });
        let (entry, slots) = fitting.ok_or_else(|| Diagnostic::new("this cannot be called"))??;
        let own = |slot: Option<Result<Value>>| slot.map(|it| in_own_form(it?)).transpose();
        let arguments = slots.into_iter().map(own).collect::<Result<_>>()?;
        let receiver = receiver.cloned().map(in_own_form).transpose()?;
        let Caller { work, site, arch } = self;
        let mut call = Call { name: entry.name(), arch, receiver, arguments, work, site };
        let value = (entry.run)(&mut call)?;
        call.work.admit(value)
    }
}

impl Call<'_> {
    pub fn receiver<T: FromValue>(&self) -> Result<T> {
        self.receiver.as_ref().unwrap_or(&Value::Nothing).to()
    }

    pub fn arg<T: FromValue>(&self, position: usize) -> Result<T> {
        self.arguments[position].as_ref().unwrap_or(&Value::Underscore).to()
    }

    pub fn optional<T: FromValue>(&self, position: usize) -> Result<Option<T>> {
        self.arguments.get(position).and_then(Option::as_ref).map(Value::to).transpose()
    }

    /// An extent, a count or a width, small enough for a product of three to fit.
    pub fn count(&self, position: usize) -> Result<i64> {
        positive(self.arg(position)?)
    }

    /// The sizes of the first `N` modes of a shape.
    pub fn sizes<const N: usize>(&self, position: usize) -> Result<[i64; N]> {
        let shape = self.arg::<crate::algebra::Tiler>(position)?.shape();
        let mut sizes = [0; N];
        for (axis, size) in sizes.iter_mut().enumerate() {
            *size = positive(shape.mode(axis)?.size()?.value())?;
        }
        Ok(sizes)
    }

    /// The arguments that are given, in order.
    pub fn given(&self) -> Vec<Value> {
        self.arguments.iter().flatten().cloned().collect()
    }

    /// The function that C++ has under this name.
    pub fn cpp(&mut self, name: &str, arguments: impl IntoIterator<Item = Value>) -> Result<Value> {
        self.cpp_with(name, [], arguments)
    }

    pub fn cpp_with(
        &mut self,
        name: &str,
        templates: impl IntoIterator<Item = Value>,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        let operand = |value| Passed::new(value, self.site.span);
        let templates = templates.into_iter().map(operand).collect();
        let arguments = arguments.into_iter().map(operand).collect();
        let value = self.work.call(name, templates, arguments, self.site);
        value.unwrap_or_else(|| Err(refusal(format!("the DSL has no {} of this kind", self.name))))
    }

    pub fn warn(&mut self, diagnostic: Diagnostic) {
        self.work.warn(WarningKind::Surprise, diagnostic.at(self.site.span));
    }
}

/// For an entry that C++ has under the same name, with the same arguments.
pub(super) fn as_cpp(call: &mut Call) -> Result<Value> {
    let arguments = call.receiver.clone().into_iter().chain(call.given());
    call.cpp(call.name, arguments)
}

/// A `-D` gives an MMA as C++ has it.
fn in_own_form(mut value: Value) -> Result<Value> {
    let atom = match &mut value {
        Value::MmaAtom(atom) => &mut **atom,
        Value::TiledMma(mma) => &mut mma.atom,
        _ => return Ok(value),
    };
    *atom = super::mma_ops::respelled(atom.clone())?;
    Ok(value)
}

fn positive(count: i64) -> Result<i64> {
    const MOST: i64 = 1 << 20;
    super::require((1..=MOST).contains(&count), || {
        format!("expected a size from 1 to {MOST}, found {count}")
    })?;
    Ok(count)
}
