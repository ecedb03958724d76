//! Layouts as arithmetic on the device: divisions by the extents, products with the strides, and
//! the swizzles' XORs, in 64 bits as on the host.

use super::{Body, emit};
use crate::algebra::{OffsetMap, Stage};
use crate::analysis::{Slots, numbers};

/// Past the largest tile.
const NO_INDEX: i64 = i32::MAX as i64;

impl Body {
    /// A register with the tile's index that a slot addresses. One that has none goes to `skip`.
    pub(super) fn index_of(&mut self, slots: &Slots, slot: &str, skip: &str) -> String {
        self.line("// From the thread to the tile's index.");
        let indices = match slots {
            Slots::Layout(layout) => {
                let map = numbers(layout);
                self.leave_unless_below(slot, map.size(), skip);
                return self.offset(&map, slot);
            }
            Slots::Listed(indices) => indices,
        };
        let listed: Vec<_> = indices.iter().map(|it| it.unwrap_or(NO_INDEX).to_string()).collect();
        let table = self.label("indices").replace(['$', '%'], "");
        let rows: Vec<_> = listed.chunks(32).map(|row| row.join(",")).collect();
        self.tables +=
            &format!("    .global .u32 {table}[{}] = {{{}}};\n", listed.len(), rows.join(",\n"));
        let start = self.compute("mov.u64", &table);
        let place = self.compute("mad.lo.s64", &format!("{slot}, 4, {start}"));
        let index = self.compute("ld.global.u32", &format!("[{place}]"));
        self.leave_unless_below(&index, NO_INDEX, skip);
        index
    }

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
