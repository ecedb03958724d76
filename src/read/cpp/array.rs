//! A C array as a tile.

use std::rc::Rc;

use super::items::{Base, Item, Kind};
use super::lookup::Found;
use super::object::{Form, Object, Type};
use super::scope::{Env, ScopeId};
use super::tokens::Tokens;
use super::{Reader, not_followed};
use crate::algebra::{Order, Shape, make_ordered_layout};
use crate::atoms::{Engine, Pointer, Space, Tensor};
use crate::hardware::ElementType;
use crate::source::{Diagnostic, Result, Span};

/// What it takes to declare an array again.
#[derive(Clone, Debug)]
pub(crate) struct CArray {
    pub name: String,
    /// The type of an element, with `__shared__` and the like.
    pub element: String,
    pub(super) span: Span,
}

impl Reader<'_> {
    /// The row-major tensor that `object` is, if it is an array. `item` declares or names it.
    pub(super) fn array_as_tile(
        &mut self,
        object: &Object,
        scope: ScopeId,
        item: &Rc<Item>,
    ) -> Result<Option<Tensor>> {
        let Object::Stored(whole, at) = object else { return Ok(None) };
        let (mut extents, mut inner): (_, &Type) = (Vec::new(), whole);
        while let Form::Array { of, count, alignment: None } = &*inner.form {
            extents
                .push(count.filter(|&count| count > 0).ok_or_else(|| self.no_size(scope, item))?);
            inner = of;
        }
        if extents.is_empty() {
            return Ok(None);
        }
        let element = inner.element().ok_or_else(|| {
            not_followed("an array of this type", &item.span)
                .help("give its members a subscript of their own, as in 'float s[64][3]'")
        })?;
        let declared = self.declaration_of(scope, item);
        let spelled = declared.and_then(|it| written_type(&it.item, &element, extents.len()));
        let name =
            if item.name.is_empty() { item.span.text().trim_end_matches(';') } else { &item.name };
        // A part of an array, such as `s[0]`, has no declaration of its own.
        self.cpp.array = (!name.ends_with([']', ')'])).then(|| CArray {
            name: name.to_owned(),
            element: spelled.unwrap_or_else(|| element.to_string()),
            span: item.span.clone(),
        });
        let pointer = Pointer { space: Space::Shared, element, ..Pointer::clone(at) };
        let layout = make_ordered_layout(&Shape::fixed(&extents), &Order::RowMajor)?;
        Ok(Some(Tensor::new(Engine::Pointer(pointer), layout.into())?))
    }

    /// The variable that `item` declares or names. The scope of a member is that of `item`.
    fn declaration_of(&mut self, scope: ScopeId, item: &Rc<Item>) -> Option<Found> {
        let (tokens, env) = (&item.tokens, Env::of(&item.tokens, scope));
        let name = tokens.text(tokens.len().checked_sub(1)?);
        match self.cpp.index.declarations(name) {
            _ if !item.name.is_empty() => Some(Found { scope, item: item.clone() }),
            [only] if tokens.len() > 1 => Some(Found { scope, item: only.clone() }),
            _ if tokens.len() > 1 => None,
            _ => self.find(name, env).ok()?.or_else(|| self.find_nested(name, env).ok()?),
        }
    }

    /// Why an extent is not known.
    fn no_size(&mut self, scope: ScopeId, item: &Rc<Item>) -> Diagnostic {
        let is_own = !item.name.is_empty() || item.tokens.len() == 1;
        if let Some(Found { scope, item }) = self.declaration_of(scope, item).filter(|_| is_own)
            && let Kind::Variable { ty, .. } = &item.kind
            && let Some(cause) = ty
                .extents
                .iter()
                .filter(|it| !it.is_empty())
                .find_map(|it| self.evaluate(it, scope).err())
        {
            return cause.note(format!("the size of `{}` depends on it", item.name));
        }
        let error = Diagnostic::new("this array has no size here").at(&item.span);
        error.help("give it as a declaration with its size, as in 'float s[32][33]'")
    }
}

/// The type of the elements of an array of this rank, with the specifiers and the attributes of its
/// declaration.
fn written_type(declared: &Item, element: &ElementType, rank: usize) -> Option<String> {
    let (Kind::Variable { ty, storage, .. }, tokens) = (&declared.kind, &declared.tokens) else {
        return None;
    };
    let Base::Spelled(base) = &ty.base else { return None };
    let start = base.order(0).checked_sub(tokens.order(0))?;
    let after = start + base.len();
    // The specifiers end at the first of the statement's declarators.
    let next = tokens.find(after, &["[", ",", "=", "*", "&", ";"]).unwrap_or(tokens.len());
    let end = if matches!(tokens.text(next), "*" | "&") { next } else { next.saturating_sub(1) };
    let text =
        |part: &Tokens| if part.is_empty() { String::new() } else { part.span().text().to_owned() };
    let own = storage.attributes.iter().filter(|it| it.order(0) > declared.at);
    let mut parts: Vec<String> = own.map(text).collect();
    if ty.extents.len() == rank {
        parts.push(text(&tokens.slice(0..end.max(after))));
    } else {
        // The type that is written is itself an array.
        let [before, behind] = [0..start, after..end].map(|it| text(&tokens.slice(it)));
        parts.extend([before, element.to_string(), behind]);
    }
    Some(parts.join(" ").split_whitespace().collect::<Vec<_>>().join(" "))
}

impl super::Cpp {
    /// The array that was last evaluated, if that was at `span`.
    pub fn array_at(&self, span: &Span) -> Option<&CArray> {
        self.array.as_ref().filter(|array| array.span == *span)
    }
}
