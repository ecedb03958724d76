//! The operations that can stand in for one another.

use crate::atoms::{CopyInstruction, CopyOp, Side, TemplateArg};
use crate::hardware::ElementType;

impl CopyOp {
    /// Those that move the same data between the same places: its own kind in every width, and then
    /// plain loads and stores. A plain one's kind are the matrix operations that have shared memory on
    /// the side `shared`.
    pub fn relatives(&self, element_bits: i64, shared: Option<Side>) -> Vec<CopyOp> {
        use CopyInstruction::*;
        let sized = |name: &'static str| {
            let widths =
                [128, 64, 32, 16, 8].into_iter().filter(move |bits| bits % element_bits == 0);
            widths.filter_map(move |bits| {
                CopyOp::named(name, &[TemplateArg::Type(ElementType::unsigned(bits)?)])?.ok()
            })
        };
        let is_unpacking = |form| matches!(form, crate::hardware::ByteMatrix::Unpack { .. });
        let is_akin = |other: &CopyOp| match (self.instruction, other.instruction) {
            (ByteMatrix { form, .. }, ByteMatrix { form: its, .. }) if is_unpacking(form) => {
                form == its
            }
            (ByteMatrix { form, .. }, _) | (_, ByteMatrix { form, .. }) if is_unpacking(form) => {
                false
            }
            (_, ByteMatrix { .. }) if element_bits != 8 => false,
            (Matrix { .. } | ByteMatrix { .. }, Matrix { .. } | ByteMatrix { .. }) => {
                other.reference == self.reference
            }
            (_, Matrix { memory, .. } | ByteMatrix { memory, .. }) => shared == Some(memory),
            _ => false,
        };
        let matrices = || super::op::untemplated().into_iter().rev().filter(is_akin);
        let own: Vec<_> = match self.instruction {
            ByteMatrix { form, .. } if is_unpacking(form) => return matrices().collect(),
            Matrix { .. } | ByteMatrix { .. } | Plain { .. } | AutoVectorizing { .. } => {
                matrices().collect()
            }
            // No plain copy fills with zeros.
            CpAsync { zero_fill: true, .. } => {
                let cached = sized("SM80_CP_ASYNC_CACHEALWAYS_ZFILL");
                return sized("SM80_CP_ASYNC_CACHEGLOBAL_ZFILL").chain(cached).collect();
            }
            CpAsync { .. } => sized("SM80_CP_ASYNC_CACHEGLOBAL")
                .chain(sized("SM80_CP_ASYNC_CACHEALWAYS"))
                .collect(),
            Global256 { .. } => Vec::new(),
            Unstated { .. } | Tmem(_) | RegisterOnly | Tma(_) => return Vec::new(),
        };
        own.into_iter().chain(sized("UniversalCopy")).collect()
    }
}
