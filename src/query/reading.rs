//! Whether a swizzle that the Python DSL printed acts on bytes or on elements. Its text does not say.

use super::{AccessRequest, GivenTile, Input, Turn, banks};
use crate::algebra::{AnyLayout, Offset, PointerFlag, Swizzle, Tree};
use crate::atoms::{Engine, Pointer, Space, Tensor};
use crate::hardware::{ElementType, SwizzleMode};
use crate::library::{Value, WarningKind};
use crate::read::Evaluated;
use crate::source::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Bytes,
    Elements,
}

/// The swizzle of a layout with no pointer, if the DSL's helpers make it for the hardware and its
/// unit matters.
fn hardware_swizzle(layout: &Evaluated, element: &ElementType) -> Option<Swizzle> {
    let Value::Layout(own) = &layout.value else { return None };
    let (swizzle, offset, inner) = own.as_swizzled()?;
    let is_hardwares = SwizzleMode::of(swizzle).is_some_and(|mode| mode != SwizzleMode::NONE)
        || Swizzle::new(2, 5, 2) == Ok(swizzle);
    let is_open = is_hardwares
        && element.bits() != 8
        && matches!(offset, Offset::Int(_))
        && inner.as_plain().is_some();
    is_open.then_some(swizzle)
}

impl Input {
    /// The swizzle of a layout that has both readings: one that the DSL printed with no pointer.
    fn two_way_swizzle(&self, layout: &Evaluated, element: &ElementType) -> Option<Swizzle> {
        hardware_swizzle(layout, element).filter(|&it| self.session.is_unitless(it, &layout.span))
    }

    /// A layout that DSL source composes by itself swizzles elements, but may yet be split.
    fn warn_of_elements(&mut self, layouts: &[&Evaluated], element: &ElementType) {
        let open = |it: &&Evaluated| Some((hardware_swizzle(it, element)?, it.span.clone()));
        if let Some((swizzle, span)) = layouts.iter().find_map(open)
            && self.session.is_of_dsl_source(&span)
        {
            let message =
                format!("{swizzle} is read as a swizzle of elements, as in a tensor's layout");
            let warning = Diagnostic::new(message).at(&span).help(
                "if the kernel puts `.inner` on the pointer, it acts on bytes: give the tensor",
            );
            self.warn(WarningKind::Surprise, warning);
        }
    }

    /// The layout in that reading, if it has two.
    pub(super) fn read_as(
        &self,
        reading: Reading,
        layout: &Evaluated,
        element: &ElementType,
    ) -> Result<Evaluated> {
        let parts = match (&layout.value, reading) {
            (Value::Layout(own), Reading::Bytes) => own.as_swizzled(),
            _ => None,
        };
        let Some((swizzle, offset, inner)) =
            parts.filter(|_| self.two_way_swizzle(layout, element).is_some())
        else {
            return Ok(layout.clone());
        };
        let value = match offset.to_int().value() {
            0 => {
                let flag = PointerFlag { element_bits: element.bits(), sparsity: None };
                AnyLayout::composed(swizzle, Offset::Flag(flag), inner.clone()).into()
            }
            _ => {
                let start = Pointer::new(Space::Shared, element.clone()).swizzled(swizzle);
                let start = Engine::Pointer(start).advanced(&Tree::Leaf(offset.to_int().into()))?;
                Tensor::new(start, inner.clone())?.into()
            }
        };
        Ok(Evaluated { value, span: layout.span.clone() })
    }

    /// Says that bytes were taken, if one of `layouts` has two readings, and gives the verdict on
    /// the tile that `in_elements` makes.
    pub(super) fn warn_of_reading(
        &mut self,
        layouts: &[&Evaluated],
        element: &ElementType,
        in_elements: impl FnOnce(&Input) -> Result<GivenTile>,
    ) {
        let two_way = |it: &&Evaluated| Some((self.two_way_swizzle(it, element)?, it.span.clone()));
        let Some((swizzle, span)) = layouts.iter().find_map(two_way) else {
            return self.warn_of_elements(layouts, element);
        };
        let other = in_elements(self).and_then(|it| banks::of_tile(&it, Turn::default()));
        let verdict = match other {
            Ok(report) => report.headlines()[0].clone(),
            Err(error) => format!("refused: {}", error.message()),
        };
        let (bits, base, shift) = (swizzle.bits(), swizzle.base(), swizzle.shift());
        let message = format!(
            "S<{bits},{base},{shift}> is read as a swizzle of bytes; as one of elements, {verdict}"
        );
        let warning = Diagnostic::new(message)
            .at(&span)
            .note("the Python DSL prints both alike; its helpers mean bytes, for the pointer")
            .help(format!(
                "paste the tensor, or write {swizzle} o smem_ptr[{}b](unset) o L for bytes and \
                 {swizzle} o L for elements",
                element.bits()
            ));
        self.warn(WarningKind::Surprise, warning);
    }

    /// What to draw or describe, so that it is the tile that the verdicts are about.
    pub(super) fn as_judged(&mut self, layout: &Evaluated, request: &AccessRequest) -> Evaluated {
        let is_swizzled = |it: &AnyLayout| {
            it.as_swizzled().is_some_and(|(own, ..)| self.session.is_unitless(own, &layout.span))
        };
        if !matches!(&layout.value, Value::Layout(own) if is_swizzled(own)) {
            return layout.clone();
        }
        let given = self.tile(layout, request);
        let read = given.and_then(|it| self.read_as(Reading::Bytes, layout, &it.tile.element));
        // With no type of element, there are no bytes to speak of.
        read.unwrap_or_else(|_| layout.clone())
    }
}
