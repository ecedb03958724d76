//! A C array as a tile.

use super::items::{Item, Kind};
use super::object::{Form, Object, Type};
use super::{Reader, not_followed};
use crate::algebra::{Order, Shape, make_ordered_layout};
use crate::atoms::{Engine, Pointer, Space, Tensor};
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
        let spelled = self.written_type(item).unwrap_or_else(|| element.to_string());
        let name =
            if item.name.is_empty() { item.span.text().trim_end_matches(';') } else { &item.name };
        self.cpp.array =
            Some(CArray { name: name.to_owned(), element: spelled, span: item.span.clone() });
        let pointer = Pointer { space: Space::Shared, element, ..Pointer::clone(at) };
        let layout = make_ordered_layout(&Shape::fixed(&extents), &Order::RowMajor)?;
        Ok(Some(Tensor::new(Engine::Pointer(pointer), layout.into())?))
    }

    /// What the array's declaration starts with, if that is a type and no other declarator.
    fn written_type(&self, item: &Item) -> Option<String> {
        let named =
            self.cpp.index.declarations(item.tokens.text(item.tokens.len().checked_sub(1)?));
        let declared = match named {
            _ if !item.name.is_empty() => item,
            [only] => only,
            _ => return None,
        };
        let Kind::Variable { ty, .. } = &declared.kind else { return None };
        let before = declared.tokens.slice(0..declared.tokens.find(0, &["["])?.checked_sub(1)?);
        let is_alone =
            !ty.extents.is_empty() && !before.is_empty() && before.find(0, &[",", "*"]).is_none();
        is_alone.then(|| before.span().text().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl super::Cpp {
    /// The array that was last evaluated, if that was at `span`.
    pub fn array_at(&self, span: &Span) -> Option<&CArray> {
        self.array.as_ref().filter(|array| array.span == *span)
    }
}
