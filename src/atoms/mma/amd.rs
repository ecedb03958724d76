//! AMD's dense matrix instructions: MFMA on waves of 64 lanes, and WMMA on waves of 32.
//!
//! CuTe has none of them. They are named as tensor-layouts names them.

use super::warp::{pairs, register_atom};
use crate::algebra::Layout;
use crate::atoms::{Caveat, Listing, MmaAtom, OpName, Result, element, thread_values};
use crate::hardware::ElementType;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    /// CDNA 1 and 2.
    Cdna,
    Cdna3,
    /// gfx950.
    Cdna3P,
    Rdna3,
    Rdna4,
}

const PREFIXES: [&str; 5] = ["CDNA_", "CDNA3_", "CDNA3P_", "RDNA3_", "RDNA4_"];

struct Instruction {
    family: Family,
    /// M and N of one block.
    side: i64,
    k: i64,
    /// How many independent products it computes.
    blocks: i64,
    /// Of A, B and C.
    types: [&'static str; 3],
    suffix: &'static str,
}

/// The MFMAs in which each lane holds `run` adjacent elements along K, as (side, K, blocks). Lanes
/// that one block's rows leave over go further along K, or else to further blocks.
fn mfma_shapes(run: i64, has_blocks: bool) -> Vec<(i64, i64, i64)> {
    let blocked = [32, 16, 4].map(|side| (side, run, 64 / side));
    let single = [32, 16].map(|side| (side, run * 64 / side, 1));
    single.into_iter().chain(blocked.into_iter().filter(|_| has_blocks)).collect()
}

fn all() -> Vec<Instruction> {
    use Family::*;
    let mut all = Vec::new();
    let mut add = |family, shapes: Vec<(i64, i64, i64)>, types, suffix| {
        let one = |(side, k, blocks)| Instruction { family, side, k, blocks, types, suffix };
        all.extend(shapes.into_iter().map(one));
    };
    let of = |input, sum| [input, input, sum];
    for family in [Cdna, Cdna3] {
        add(family, mfma_shapes(1, true), of("F32", "F32"), "");
        add(family, vec![(16, 4, 1)], of("F64", "F64"), "");
        add(family, mfma_shapes(4, true), of("F16", "F32"), "");
        add(
            family,
            mfma_shapes(4, true),
            of("BF16", "F32"),
            if family == Cdna { "_1K" } else { "" },
        );
    }
    add(Cdna, mfma_shapes(2, true), of("BF16", "F32"), "");
    add(Cdna, mfma_shapes(4, true), of("I8", "I32"), "");
    add(
        Cdna3,
        [mfma_shapes(8, false), mfma_shapes(4, true).split_off(2)].concat(),
        of("I8", "I32"),
        "",
    );
    add(Cdna3, mfma_shapes(2, false), of("XF32", "F32"), "");
    for [a, b] in pairs(["F8", "BF8"]) {
        add(Cdna3, mfma_shapes(8, false), [a, b, "F32"], "");
        add(Rdna4, vec![(16, 16, 1)], [a, b, "F32"], "");
    }
    add(Cdna3P, mfma_shapes(16, false), of("I8", "I32"), "");
    for half in ["F16", "BF16"] {
        add(Cdna3P, mfma_shapes(8, false), of(half, "F32"), "");
    }
    for family in [Rdna3, Rdna4] {
        let floats = [of("F16", "F32"), of("F16", "F16"), of("BF16", "F32"), of("BF16", "BF16")];
        for types in floats.into_iter().chain([of("I8", "I32"), of("I4", "I32")]) {
            add(family, vec![(16, 16, 1)], types, "");
        }
    }
    add(Rdna4, vec![(16, 32, 1)], of("I4", "I32"), "");
    all.sort_by_key(|instruction| instruction.family as u8);
    all
}

impl Instruction {
    fn is_wmma(&self) -> bool {
        matches!(self.family, Family::Rdna3 | Family::Rdna4)
    }

    fn name(&self) -> String {
        let Instruction { family, side, k, types: [a, b, c], suffix, .. } = self;
        let unit = if self.is_wmma() { "WMMA" } else { "MFMA" };
        format!("{}{side}x{side}x{k}_{c}{a}{b}{suffix}_{unit}", PREFIXES[*family as usize])
    }

    fn listing(&self) -> Listing {
        let Instruction { family, side, k, blocks, suffix, .. } = *self;
        let [a, b, c] = self.types.map(|token| match token {
            "F8" => "fp8".to_owned(),
            "I8" | "I4" if self.is_wmma() => format!("iu{}", &token[1..]),
            _ => token.to_lowercase(),
        });
        let input = if self.types[0].ends_with("F8") { format!("{a}_{b}") } else { a };
        let operands = match family {
            Family::Cdna => input + &suffix.to_lowercase(),
            _ if blocks > 1 => format!("_{blocks}b_{input}"),
            _ => format!("_{input}"),
        };
        let unit = if self.is_wmma() { "wmma" } else { "mfma" };
        Listing {
            name: self.name(),
            parameters: String::new(),
            instruction: format!("v_{unit}_{c}_{side}x{side}x{k}{operands}"),
            architecture: match family {
                Family::Cdna if suffix.is_empty() && c != "f64" => "gfx908",
                Family::Cdna => "gfx90a",
                Family::Cdna3 => "gfx942",
                Family::Cdna3P => "gfx950",
                Family::Rdna3 => "gfx1100",
                Family::Rdna4 => "gfx1200",
            },
        }
    }

    /// Of A, B and C.
    fn mfma_layouts(&self) -> [Layout; 3] {
        let Instruction { side, k, blocks, .. } = *self;
        let groups = 64 / side;
        // Each lane has a column of C, and takes its rows four at a time.
        let block = [(4, 1), (side / 4 / groups, 4 * groups), (blocks, side * side)];
        let sums = match side {
            4 => layout(&[(64, 4)], &[(4, 1)]),
            _ if self.types[2] == "F64" => layout(&[(16, 16), (4, 1)], &[(4, 4)]),
            _ => layout(&[(side, side), (groups, 4)], &block),
        };
        if blocks > 1 {
            let a = layout(&[(side, 1), (blocks, 0)], &[(k, side)]);
            return [a, layout(&[(64, 1)], &[(k, 64)]), sums];
        }
        let input = layout(&[(side, 1), (groups, side * k / groups)], &[(k / groups, side)]);
        [input.clone(), input, sums]
    }

    /// Lanes 16 apart have the same row of an input, and the same column of C.
    fn wmma_layouts(&self, input_bits: i64) -> [Layout; 3] {
        let halves = |step: i64, values: &[(i64, i64)]| layout(&[(16, 1), (2, step)], values);
        let (input, sums) = if self.family == Family::Rdna3 {
            (halves(0, &[(16, 16)]), layout(&[(16, 16), (2, 1)], &[(8, 2)]))
        } else {
            // The halves of the wave take turns along K, with at most 64 bits each.
            let run = (64 / input_bits).min(self.k / 2);
            let input = halves(16 * run, &[(run, 16), (self.k / 2 / run, 32 * run)]);
            (input, layout(&[(16, 16), (2, 8)], &[(8, 1)]))
        };
        [input.clone(), input, sums]
    }

    fn atom(&self, name: OpName) -> MmaAtom {
        let [a, b, c] = self.types.map(|token| match (token, self.family) {
            ("F8", Family::Cdna3) => ElementType::opaque("__hip_fp8_e4m3_fnuz", 8),
            ("BF8", Family::Cdna3) => ElementType::opaque("__hip_fp8_e5m2_fnuz", 8),
            ("BF8", _) => element("e5m2"),
            ("XF32", _) => element("tf32"),
            _ => element(&token.to_lowercase()),
        });
        let (lanes, layouts) = if self.is_wmma() {
            (32, self.wmma_layouts(a.bits()))
        } else {
            (64, self.mfma_layouts())
        };
        let shape = [self.side, self.side * self.blocks, self.k];
        let atom = register_atom(name, shape, Layout::fixed(lanes, 1), layouts, [&a, &b, &c]);
        MmaAtom { is_amd: true, caveat: (self.blocks > 1).then_some(Caveat::SharedA), ..atom }
    }
}

/// Without the modes of one value.
fn layout(lanes: &[(i64, i64)], values: &[(i64, i64)]) -> Layout {
    let moving: Vec<_> = values.iter().copied().filter(|&(extent, _)| extent > 1).collect();
    thread_values(lanes, if moving.is_empty() { &[(1, 0)] } else { &moving })
}

pub(super) fn named(name: &OpName) -> Option<Result<MmaAtom>> {
    let prefix = PREFIXES.iter().find(|prefix| name.name.starts_with(**prefix))?;
    let (_, types) = name.name[prefix.len()..].split_once('_').filter(|it| it.1.ends_with("MA"))?;
    let all = all();
    if let Some(instruction) = all.iter().find(|it| it.name() == name.name) {
        return Some(name.require_no_arguments().map(|()| instruction.atom(name.clone())));
    }
    let is_alike = |other: &String| other.starts_with(prefix) && other.ends_with(types);
    let others: Vec<_> = all.iter().map(Instruction::name).filter(is_alike).collect();
    let unknown =
        "it is none of the dense instructions whose layouts AMD publishes and cute-viz knows";
    Some(Err(name.refuse(if others.is_empty() {
        format!("{unknown}; see `cute-viz atoms {prefix}`")
    } else {
        format!("{unknown}; for these types there is {}", others.join(", "))
    })))
}

pub(super) fn listings() -> Vec<Listing> {
    all().iter().map(Instruction::listing).collect()
}
