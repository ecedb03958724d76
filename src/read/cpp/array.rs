//! A C array as a tile.

use super::items::{Base, Declared, Item, Kind};
use super::object::{Form, Object, Type};
use super::{Reader, not_followed};
use crate::algebra::{Order, Shape, make_ordered_layout};
use crate::atoms::{Engine, Pointer, Space, Tensor};
use crate::source::{Diagnostic, Result, Span};

/// What it takes to declare an array again.
#[derive(Clone, Debug)]
pub(crate) struct CArray {
    pub name: String,
    /// The type of an element, as C spells it.
    pub element: String,
    pub(super) span: Span,
}

impl Reader<'_> {
    /// The row-major tensor that `object` is, if it is an array. `item` declares or names it.
    pub(super) fn array_as_tile(&mut self, object: &Object, item: &Item) -> Result<Option<Tensor>> {
        let Object::Stored(whole, at) = object else { return Ok(None) };
        let (mut extents, mut inner): (_, &Type) = (Vec::new(), whole);
        while let Form::Array { of, count, alignment: None } = &*inner.form {
            let unsized_ = || {
                let error = Diagnostic::new("this array has no size here").at(&item.span);
                error.help("give it as a declaration with its size, as in 'float s[32][33]'")
            };
            extents.push(count.filter(|&count| count > 0).ok_or_else(unsized_)?);
            inner = of;
        }
        if extents.is_empty() {
            return Ok(None);
        }
        let element =
            inner.element().ok_or_else(|| not_followed("an array of this type", &item.span))?;
        let spelled = match (&item.kind, &*inner.form) {
            (Kind::Variable { ty: Declared { base: Base::Spelled(base), .. }, .. }, _)
                if !matches!(*inner.form, Form::Int(_)) && base.len() == 1 =>
            {
                base.text(0).to_owned()
            }
            (_, Form::Element(_, spelled)) if !spelled.is_empty() => spelled.clone(),
            (_, Form::Int(int)) => int.to_string(),
            _ => element.to_string(),
        };
        let name =
            if item.name.is_empty() { item.span.text().trim_end_matches(';') } else { &item.name };
        self.cpp.array =
            Some(CArray { name: name.to_owned(), element: spelled, span: item.span.clone() });
        let pointer = Pointer { space: Space::Shared, element, ..Pointer::clone(at) };
        let layout = make_ordered_layout(&Shape::fixed(&extents), &Order::RowMajor)?;
        Ok(Some(Tensor::new(Engine::Pointer(pointer), layout.into())?))
    }
}

impl super::Cpp {
    /// The array that was last evaluated, if that was at `span`.
    pub fn array_at(&self, span: &Span) -> Option<&CArray> {
        self.array.as_ref().filter(|array| array.span == *span)
    }
}
