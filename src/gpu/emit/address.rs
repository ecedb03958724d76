//! Layouts as arithmetic on the device: divisions by the extents, products with the strides, and
//! the swizzles' XORs, in 64 bits as on the host.

use super::{Body, emit};
use crate::algebra::{OffsetMap, Stage};

impl Body {
    /// A register with the offset of `index` in a layout.
    pub(super) fn offset(&mut self, layout: &OffsetMap, index: &str) -> String {
        let inner = self.strided(layout.modes(), index);
        layout.stages().iter().fold(inner, |offset, stage| self.stage(stage, &offset))
    }

    /// A register with the sum of each digit of `index` times its stride.
    pub(super) fn strided(&mut self, modes: &[(i64, i64)], index: &str) -> String {
        let (extents, strides): (Vec<_>, Vec<_>) =
            modes.iter().map(|(extent, stride)| (extent.to_string(), stride.to_string())).unzip();
        emit!(self, "// ({}):({})", extents.join(","), strides.join(","));
        let sum = self.compute("mov.s64", "0");
        let mut rest = index.to_owned();
        for (position, &(extent, stride)) in modes.iter().enumerate() {
            let mut digit = rest.clone();
            if position + 1 < modes.len() {
                // Not `rem`, whose sign PTX leaves open.
                rest = self.compute("div.s64", &format!("{digit}, {extent}"));
                digit = self.compute("mad.lo.s64", &format!("{rest}, {}, {digit}", -extent));
            }
            emit!(self, "mad.lo.s64 {sum}, {digit}, {stride}, {sum};");
        }
        sum
    }

    /// A register with the byte at which the element of this offset starts.
    pub(super) fn in_bytes(&mut self, offset: &str, element_bits: i64, origin_bits: i64) -> String {
        let bits = self.compute("mad.lo.s64", &format!("{offset}, {element_bits}, {origin_bits}"));
        self.compute("shr.s64", &format!("{bits}, 3"))
    }

    fn stage(&mut self, stage: &Stage, offset: &str) -> String {
        match stage {
            Stage::Add(start) => self.compute("add.s64", &format!("{offset}, {start}")),
            Stage::Layout(modes) => self.strided(modes, offset),
            Stage::Swizzle(swizzle) => {
                emit!(self, "// {swizzle}");
                let mask = swizzle.source_mask();
                let deciding = self.compute("and.b64", &format!("{offset}, {mask:#x}"));
                let shift = if swizzle.shift() < 0 { "shl.b64" } else { "shr.u64" };
                let moved = self.compute(shift, &format!("{deciding}, {}", swizzle.shift().abs()));
                self.compute("xor.b64", &format!("{offset}, {moved}"))
            }
        }
    }
}
