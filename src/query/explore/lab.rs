//! The swizzle lab: a layout taken apart into what the keys can turn, and written back as text.

use super::{Explored, Question};
use crate::algebra::{AnyLayout, Layout, Offset, Swizzle};
use crate::analysis::properties::contiguous_run;
use crate::analysis::solver::padding::{compacted, padded};
use crate::analysis::{GivenAccess, Tile, Via};
use crate::atoms::{Pointer, Space};
use crate::hardware::ElementType;
use crate::library::Marks;
use crate::query::accesses::split_view;
use crate::query::solve::Offer;
use crate::source::{Diagnostic, Result};

/// One type of each width. Only the width matters to the banks.
const TYPES: [&str; 6] = ["e2m1", "e4m3", "f16", "f32", "f64", "u128"];
const FIRST_TYPE: &str = "f16";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Knob {
    Bits,
    Base,
    Shift,
    Padding,
    Type,
}

#[derive(Clone, Debug)]
pub(crate) struct Lab {
    statements: String,
    marks: Marks,
    /// The outermost one. It keeps its M and S while B is 0.
    pub swizzle: Swizzle,
    /// The S that was asked for, which a larger B overrides.
    shift: i64,
    offset: Offset,
    inner: AnyLayout,
    element: Option<ElementType>,
    pointer: Option<Pointer>,
    accesses: Vec<GivenAccess>,
    /// The elements in the widest access's vector.
    vector_length: i64,
}

impl Lab {
    /// Nothing, if the picture is not of a layout with offsets.
    pub fn new(picture: &Explored) -> Option<Lab> {
        let layout = picture.layout.as_ref()?;
        let domain = layout.domain().ok()?;
        domain.flat_modes().iter().try_for_each(|mode| mode.stride.as_int().map(drop))?;
        let accesses =
            picture.traffic.iter().flat_map(|traffic| &traffic.indexed.accessed.accesses);
        let widest_bytes = accesses.map(|access| access.width_bytes()).max();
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
            pointer: picture.pointer.clone(),
            accesses: picture
                .given
                .iter()
                .flat_map(|it| &it.accesses)
                .map(|(it, _)| it.clone())
                .collect(),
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
                if let Some((pointer, element)) = self.pointer.as_mut().zip(self.element.clone()) {
                    pointer.element = element;
                }
                if let (Offset::Flag(flag), Some(element)) = (&mut self.offset, &self.element) {
                    flag.element_bits = element.bits();
                } else if self.pointer.is_none() {
                    return Ok(());
                }
            }
        }
        self.write(self.pointer.as_ref(), &self.layout(), question);
        Ok(())
    }

    fn layout(&self) -> AnyLayout {
        match self.swizzle.bits() {
            0 if self.offset.to_int().value() == 0 => self.inner.clone(),
            _ => AnyLayout::composed(self.swizzle, self.offset, self.inner.clone()),
        }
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

    /// Makes one of the solver's layouts the program's result.
    pub fn adopt(&self, offer: &Offer, question: &mut Question) {
        let tile = &offer.solution.accessed.tile;
        self.write(Some(tile.pointer()), &tile.layout(), question);
    }

    /// The place and the type that a pointer gave are not lost, and the accesses' views follow.
    fn write(&self, pointer: Option<&Pointer>, layout: &AnyLayout, question: &mut Question) {
        let spell = |text: String| self.marks.spell(text.replace(" o _0 o ", " o "));
        let text = pointer.map_or(layout.to_string(), |pointer| pointer.spelled_before(layout));
        question.program = format!("{}{}", self.statements, spell(text));
        let Some(element) = &self.element else { return };
        let name = match ElementType::readings(element.name()) {
            Some(_) => format!("b{}", element.bits()),
            None => element.name().to_owned(),
        };
        question.request.dtype.get_or_insert(name);
        let pointer = pointer.cloned().unwrap_or(Pointer::new(Space::Shared, element.clone()));
        let pointer = Pointer { space: Space::Shared, swizzle: None, ..pointer };
        for ((_, text), access) in question.request.accesses.iter_mut().zip(&self.accesses) {
            let follow =
                |via: &Via| via.following(&Tile::new(pointer.clone(), layout.clone()).ok()?);
            if let Some(via) = access.via.as_ref().and_then(follow) {
                *text = format!("{} via {}", split_view(text).0, spell(via.tile.spelled()));
            }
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
