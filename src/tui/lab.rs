//! The swizzle lab: a layout taken apart into what the keys can turn, and written back as text.

use super::evaluation::{Picture, Question};
use crate::algebra::{AnyLayout, Layout, Offset, PointerFlag, Swizzle};
use crate::analysis::properties::contiguous_run;
use crate::analysis::solver::padding::{compacted, padded};
use crate::eval::Marks;
use crate::hardware::ElementType;
use crate::source::{Diagnostic, Result};

/// One type of each width. Only the width matters to the banks.
const TYPES: [&str; 6] = ["e2m1", "e4m3", "f16", "f32", "f64", "u128"];
const FIRST_TYPE: &str = "f16";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Knob {
    Bits,
    Base,
    Shift,
    Padding,
    Type,
}

#[derive(Clone, Debug)]
pub(super) struct Lab {
    statements: String,
    marks: Marks,
    /// The outermost one. It keeps its M and S while B is 0.
    pub swizzle: Swizzle,
    /// The S that was asked for, which a larger B overrides.
    shift: i64,
    offset: Offset,
    inner: AnyLayout,
    element: Option<ElementType>,
    /// The elements in the widest access's vector.
    vector_length: i64,
}

impl Lab {
    /// Nothing, if the picture is not of a layout with offsets.
    pub fn new(picture: &Picture) -> Option<Lab> {
        let layout = picture.layout.as_ref()?;
        let domain = layout.domain().ok()?;
        domain.flat_modes().iter().try_for_each(|mode| mode.stride.as_int().map(drop))?;
        let accesses = picture.traffic.iter().flat_map(|traffic| &traffic.accessed.accesses);
        let widest_bytes = accesses.map(|named| named.access.instruction.width_bytes).max();
        let vector_length = widest_bytes
            .zip(picture.element.as_ref())
            .map_or(1, |(bytes, element)| (8 * bytes / element.bits()).max(1));
        // The first swizzle keeps vectors whole, and XORs the row into the column.
        let base = i64::from(vector_length.ilog2());
        let shift = i64::from(contiguous_run(domain).length.max(1).ilog2()) - base;
        let unswizzled = (Swizzle::new(0, base, shift.max(1)).ok()?, Offset::ZERO, layout);
        let (swizzle, offset, inner) = layout.as_swizzled().unwrap_or(unswizzled);
        Some(Lab {
            statements: picture.statements.clone(),
            marks: picture.marks,
            swizzle,
            shift: swizzle.shift(),
            offset,
            inner: inner.clone(),
            element: picture.element.clone(),
            vector_length,
        })
    }

    /// The unused elements after each row, if that is all that parts the layout from a compact one.
    pub fn padding(&self) -> Option<i64> {
        let layout = self.inner.domain().ok()?;
        let pitch = contiguous_run(layout).length;
        let moving = layout.flat_modes().into_iter().filter(|mode| mode.extent.value() > 1);
        let gap =
            moving.map(|mode| mode.stride.scale.value() - pitch).filter(|&gap| gap >= 0).min()?;
        let strides = |layout: &Layout| {
            let moving = layout.flat_modes().into_iter().filter(|mode| mode.extent.value() > 1);
            moving.map(|mode| mode.stride.scale.value()).collect::<Vec<_>>()
        };
        (pitch > 1 && strides(&self.padded(gap)?) == strides(layout)).then_some(gap)
    }

    fn padded(&self, gap: i64) -> Option<Layout> {
        let layout = self.inner.domain().ok()?;
        padded(&compacted(layout)?, contiguous_run(layout).length, gap).ok()
    }

    /// Changes the lab, and `question` with it.
    pub fn turn(&mut self, knob: Knob, step: i64, question: &mut Question) -> Result<()> {
        let [bits, base, shift] = [self.swizzle.bits(), self.swizzle.base(), self.swizzle.shift()];
        // CuTe needs |S| >= B, so a growing B pushes S along, and S steps over the values between.
        let clear_of =
            |bits: i64, shift: i64, sign: i64| if shift.abs() < bits { sign * bits } else { shift };
        match knob {
            Knob::Bits if bits + step < 0 => {
                return Err(Diagnostic::new("B is 0: there is no swizzle"));
            }
            Knob::Base if base + step < 0 => {
                return Err(Diagnostic::new("M is 0, the least that it can be"));
            }
            Knob::Bits => {
                let sign = if shift < 0 { -1 } else { 1 };
                self.swizzle =
                    Swizzle::new(bits + step, base, clear_of(bits + step, self.shift, sign))?;
            }
            Knob::Base => self.swizzle = Swizzle::new(bits, base + step, shift)?,
            Knob::Shift => {
                self.swizzle = Swizzle::new(bits, base, clear_of(bits, shift + step, step))?;
                self.shift = self.swizzle.shift();
            }
            Knob::Padding => self.pad(step)?,
            Knob::Type => {
                let name = next_type(self.element.as_ref(), step);
                (self.element, question.request.dtype) =
                    (ElementType::named(name), Some(name.to_owned()));
                let Offset::Flag(flag) = self.offset else { return Ok(()) };
                let element_bits =
                    self.element.as_ref().map_or(flag.element_bits, ElementType::bits);
                self.offset = Offset::Flag(PointerFlag { element_bits, ..flag });
            }
        }
        let layout = match self.swizzle.bits() {
            0 if self.offset.to_int().value() == 0 => self.inner.clone(),
            _ => AnyLayout::composed(self.swizzle, self.offset, self.inner.clone()),
        };
        self.write(&layout, question);
        Ok(())
    }

    fn pad(&mut self, step: i64) -> Result<()> {
        let refusal = || {
            Diagnostic::new(
                "only a layout of evenly spaced, contiguous rows or columns can be padded",
            )
        };
        let vectors = self.padding().ok_or_else(refusal)? / self.vector_length;
        let layout =
            self.padded((vectors + step).max(0) * self.vector_length).ok_or_else(refusal)?;
        self.inner = self.inner.lift(|_| Ok(layout.clone()))?;
        Ok(())
    }

    /// Makes `layout` the program's result. The type that a pointer gave is not lost with it.
    pub fn write(&self, layout: &AnyLayout, question: &mut Question) {
        let text = self.marks.spell(layout.to_string().replace(" o _0 o ", " o "));
        question.program = format!("{}{text}", self.statements);
        if let (None, Some(element)) = (&question.request.dtype, &self.element) {
            question.request.dtype = Some(element.name().to_owned());
        }
    }
}

/// The next wider or narrower type, going round.
fn next_type(current: Option<&ElementType>, step: i64) -> &'static str {
    let Some(current) = current else { return FIRST_TYPE };
    let is_beyond = |name: &&str| {
        ElementType::named(name).is_some_and(|it| (it.bits() - current.bits()) * step > 0)
    };
    match step {
        1.. => TYPES.into_iter().find(is_beyond).unwrap_or(TYPES[0]),
        _ => TYPES.into_iter().rfind(is_beyond).unwrap_or(TYPES[TYPES.len() - 1]),
    }
}
