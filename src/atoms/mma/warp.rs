//! The MMAs of one thread or one warp, whose operands are all in registers.
//!
//! From SM75 on, one rule lays out every operand: see [`fragment`].

use super::atom::OperandLayout;
use crate::algebra::{Layout, Mode, Tree};
use crate::atoms::{Caveat, Listing, MmaAtom, OpName, Result, Storage, element, thread_values};
use crate::hardware::ElementType;

/// An operand of 8 or 16 rows. Each group of four lanes holds a row, each lane `run` adjacent
/// columns of it. Further registers go 8 rows down, then to the right.
fn fragment(rows: i64, columns: i64, run: i64) -> Layout {
    let modes = [(run, rows), (rows / 8, 8), (columns / (4 * run), 4 * run * rows)];
    let mut values: Vec<_> = modes.into_iter().filter(|&(extent, _)| extent > 1).collect();
    if values.is_empty() {
        values.push((1, 0));
    }
    thread_values(&[(4, run * rows), (8, 1)], &values)
}

/// CuTe writes a lone four-bit register as a tuple of one mode.
fn one_register(lane_step: i64) -> Layout {
    let lanes = Tree::flat([Mode::fixed(4, lane_step), Mode::fixed(8, 1)]);
    Layout(Tree::pair(lanes, Tree::flat([Mode::fixed(8, 8)])))
}

pub(super) fn correct_four_bit_b(atom: &mut MmaAtom) {
    if atom.caveat == Some(Caveat::OverlappingB) {
        (atom.operands[1].values, atom.caveat) = (one_register(64), None);
    }
}

/// An atom whose threads hold `runs` adjacent elements of A and of B.
fn warp_atom(name: OpName, shape: [i64; 3], runs: [i64; 2], types: [&ElementType; 3]) -> MmaAtom {
    let [m, n, k] = shape;
    let layouts = [fragment(m, k, runs[0]), fragment(n, k, runs[1]), fragment(m, n, 2)];
    register_atom(name, shape, Layout::fixed(32, 1), layouts, types)
}

pub(super) fn register_atom(
    name: OpName,
    shape: [i64; 3],
    threads: Layout,
    layouts: [Layout; 3],
    types: [&ElementType; 3],
) -> MmaAtom {
    let operand = |at: usize| OperandLayout::in_registers(layouts[at].clone(), types[at]);
    MmaAtom::new(name, shape, threads, [0, 1, 2].map(operand))
}

const SATURATE: &str = "_SATURATE";

/// An `mma.sync` whose name says everything: `SM80_16x8x16_F32F16F16F32_TN`.
struct Named {
    generation: u8,
    shape: [i64; 3],
    /// Of A, B and C.
    types: [&'static str; 3],
    /// How A and B are stored, in BLAS's letters.
    order: &'static str,
    suffix: &'static str,
}

impl Named {
    fn all() -> Vec<Named> {
        let mut all = Vec::new();
        let mut add = |generation, shapes: &[[i64; 3]], types, order, suffix| {
            all.extend(shapes.iter().map(|&shape| Named {
                generation,
                shape,
                types,
                order,
                suffix,
            }));
        };
        for sum in ["F16", "F32"] {
            for order in ["TN", "NT", "NN", "TT"] {
                add(70, &[[8, 8, 4]], ["F16", "F16", sum], order, "");
            }
        }
        for sum in ["F32", "F16"] {
            add(75, &[[16, 8, 8]], ["F16", "F16", sum], "TN", "");
        }
        add(75, &[[8, 8, 16]], ["S8", "S8", "S32"], "TN", "");
        for (input, sum) in [("F16", "F16"), ("F16", "F32"), ("BF16", "F32")] {
            add(80, &[[16, 8, 8], [16, 8, 16]], [input, input, sum], "TN", "");
        }
        add(80, &[[16, 8, 4], [16, 8, 8]], ["TF32", "TF32", "F32"], "TN", "");
        add(80, &[[8, 8, 4]], ["C64", "C64", "GC64"], "TN", "");
        for wide in ["F64", "C64"] {
            add(80, &[[8, 8, 4]], [wide; 3], "TN", "");
            add(90, &[[16, 8, 4], [16, 8, 8], [16, 8, 16]], [wide; 3], "TN", "");
        }
        let integer_shapes = |k| [[8, 8, k], [16, 8, k], [16, 8, 2 * k]];
        for (inputs, k) in [(["S8", "U8"], 16), (["S4", "U4"], 32)] {
            for [a, b] in pairs(inputs) {
                for suffix in ["", SATURATE] {
                    add(80, &integer_shapes(k), [a, b, "S32"], "TN", suffix);
                }
            }
        }
        for suffix in ["_XORPOPC", "_ANDPOPC"] {
            add(80, &integer_shapes(128), ["U1", "U1", "S32"], "TN", suffix);
        }
        for sum in ["F32", "F16"] {
            for [a, b] in pairs(["E4M3", "E5M2"]) {
                add(89, &[[16, 8, 32]], [a, b, sum], "TN", "");
            }
        }
        all
    }

    fn name(&self) -> String {
        let Named { generation, shape: [m, n, k], types: [a, b, c], order, suffix } = self;
        format!("SM{generation}_{m}x{n}x{k}_{c}{a}{b}{c}_{order}{suffix}")
    }

    fn listing(&self) -> Listing {
        let [m, n, k] = self.shape;
        let [a, b, c] = self.types.map(|token| match token {
            "U1" => "b1".into(),
            "C64" | "GC64" => "f64".into(),
            _ => token.to_lowercase(),
        });
        let [a_order, b_order] =
            [0, 1].map(|at| if self.order.as_bytes()[at] == b'T' { "row" } else { "col" });
        let suffix = match self.suffix {
            SATURATE => ".satfinite",
            "_XORPOPC" => ".xor.popc",
            "_ANDPOPC" => ".and.popc",
            _ => "",
        };
        Listing {
            name: self.name(),
            parameters: String::new(),
            instruction: format!(
                "mma.sync.aligned.m{m}n{n}k{k}.{a_order}.{b_order}.{c}.{a}.{b}.{c}{suffix}"
            ),
            architecture: match self.generation {
                70 => "sm_70",
                75 => "sm_75",
                80 => "sm_80",
                89 => "sm_89",
                _ => "sm_90",
            },
        }
    }

    fn atom(&self, name: OpName) -> MmaAtom {
        let [a, b, c] = self.types.map(|token| match token {
            "C64" => ElementType::opaque("complex<double>", 128),
            "GC64" => ElementType::opaque("SM80_8x8x4_GC64C64C64GC64_TN::GaussComplex", 192),
            _ => element(&token.to_lowercase()),
        });
        if self.generation == 70 {
            return self.quadpair_atom(name, [&a, &b, &c]);
        }
        let mut atom = warp_atom(name, self.shape, [(32 / a.bits()).max(1); 2], [&a, &b, &c]);
        atom.saturates = self.suffix == SATURATE;
        match (a.bits(), self.shape) {
            (4, [8, 8, 32]) => {
                atom.operands[..2].iter_mut().for_each(|input| input.values = one_register(64));
            }
            (4, [16, 8, 32]) => {
                atom.operands[1].values = one_register(32);
                atom.caveat = Some(Caveat::OverlappingB);
            }
            (1, [16, 8, 128]) => atom.caveat = Some(Caveat::MalformedA),
            _ => {}
        }
        atom
    }

    /// Volta's atom runs on lanes 0 to 3 and 16 to 19.
    fn quadpair_atom(&self, name: OpName, types: [&ElementType; 3]) -> MmaAtom {
        let input = |along_k: bool| {
            if along_k {
                thread_values(&[(8, 1)], &[(4, 8)])
            } else {
                thread_values(&[(4, 8), (2, 4)], &[(4, 1)])
            }
        };
        let sums = match types[2].bits() {
            16 => thread_values(&[(8, 1)], &[(8, 8)]),
            _ => thread_values(&[(2, 1), (2, 16), (2, 4)], &[(2, 8), (2, 2), (2, 32)]),
        };
        let layouts = [input(self.order.starts_with('T')), input(self.order.ends_with('N')), sums];
        let threads = Layout::flat([Mode::fixed(4, 1), Mode::fixed(2, 16)]);
        register_atom(name, self.shape, threads, layouts, types)
    }
}

/// Every choice of a type for A and one for B.
pub(super) fn pairs([first, second]: [&'static str; 2]) -> [[&'static str; 2]; 4] {
    [[first, first], [first, second], [second, first], [second, second]]
}

/// Name, shape, type of A and B, type of C, instruction and architecture.
type Scalar = (&'static str, [i64; 3], &'static str, &'static str, &'static str, &'static str);

const FMA: &str = "UniversalFMA";
const FMA_PARAMETERS: &str = "D[, A, B, C]";
const SCALARS: [Scalar; 4] = [
    ("SM61_DP4A", [1, 1, 4], "s8", "s32", "dp4a.s32.s32", "sm_61"),
    ("SM61_DP2A", [1, 1, 2], "s16", "s32", "dp2a.s32.s32", "sm_61"),
    ("SM100_2x1x1_F32F32F32F32", [2, 1, 1], "f32", "f32", "fma.rn.f32x2", "sm_100"),
    ("SM100_1x2x1_F32F32F32F32", [1, 2, 1], "f32", "f32", "fma.rn.f32x2", "sm_100"),
];

fn scalar_atom(name: OpName, shape: [i64; 3], types: [&ElementType; 3]) -> MmaAtom {
    let [m, n, k] = shape;
    let all = |count: i64| thread_values(&[(1, 0)], &[(count, i64::from(count > 1))]);
    register_atom(name, shape, Layout::unit(), [m * k, n * k, m * n].map(all), types)
}

fn fma(name: &OpName) -> Result<MmaAtom> {
    let (types, ..) = name.split_arguments();
    if types.len() != name.args.len() || !(1..=4).contains(&types.len()) {
        return Err(name.wrong_arguments(FMA_PARAMETERS));
    }
    let result = &types[0];
    let a = types.get(1).unwrap_or(result);
    let (b, c) = (types.get(2).unwrap_or(a), types.get(3).unwrap_or(result));
    Ok(MmaAtom { result: result.clone(), ..scalar_atom(name.clone(), [1; 3], [a, b, c]) })
}

/// SM120's MMAs of 4, 6 and 8 bits: namespace, name, K, and the bits that an element occupies.
const NARROW: [(&str, &str, i64, i64); 6] = [
    ("", "SM120_16x8x32_TN", 32, 8),
    ("SM120::BLOCKSCALED::", "SM120_16x8x32_TN_VS", 32, 8),
    ("SM120::BLOCKSCALED::", "SM120_16x8x64_TN_VS", 64, 4),
    ("SM120::SPARSE::", "SM120_SPARSE_16x8x64_TN", 64, 8),
    ("SM120::BLOCKSCALED::SPARSE::", "SM120_SPARSE_16x8x64_TN_VS", 64, 8),
    ("SM120::BLOCKSCALED::SPARSE::", "SM120_SPARSE_16x8x128_TN_VS", 128, 4),
];

fn narrow_parameters(name: &str) -> &'static str {
    if name.ends_with("_VS") { "A, B, C, ScaleFactor, VectorSize" } else { "A, B, C" }
}

fn narrow_atom(name: OpName, k: i64, slot_bits: i64) -> Result<MmaAtom> {
    let scaled = usize::from(name.name.ends_with("_VS"));
    let (types, ints, rest) = name.split_arguments();
    if (types.len(), ints.len(), rest.len()) != (3 + scaled, scaled, 0) {
        return Err(name.wrong_arguments(narrow_parameters(&name.name)));
    }
    let fits =
        |input: &ElementType| input.name().starts_with("float_e") && input.bits() <= slot_bits;
    name.require(
        types[..2].iter().all(fits),
        format!("A and B must be floats of at most {slot_bits} bits"),
    )?;
    let sums = &["float", "half_t"][..2 - scaled];
    name.require(sums.contains(&types[2].name()), format!("C must be {}", sums.join(" or ")))?;
    let (run, sparse) = (32 / slot_bits, name.name.contains("SPARSE"));
    let runs = [if sparse { 2 * run } else { run }, run];
    let slot = element(&format!("u{slot_bits}"));
    Ok(MmaAtom { sparse, ..warp_atom(name, [16, 8, k], runs, [&slot, &slot, &types[2]]) })
}

impl MmaAtom {
    /// Whether it is one of SM120's block-scaled MMAs, which alone take an integer here.
    pub(super) fn has_factors_in_registers(&self) -> bool {
        self.operands[2].storage == Storage::Registers && !self.name.split_arguments().1.is_empty()
    }
}

pub(super) fn named(name: &OpName) -> Option<Result<MmaAtom>> {
    if name.name == FMA {
        return Some(fma(name));
    }
    if !name.name.starts_with("SM") {
        return None;
    }
    if let Some(&(namespace, _, k, bits)) = NARROW.iter().find(|narrow| narrow.1 == name.name) {
        return Some(narrow_atom(OpName { namespace, ..name.clone() }, k, bits));
    }
    let atom = match SCALARS.iter().find(|scalar| scalar.0 == name.name) {
        Some(&(_, shape, input, sum, ..)) => {
            scalar_atom(name.clone(), shape, [&element(input), &element(input), &element(sum)])
        }
        None => Named::all().iter().find(|named| named.name() == name.name)?.atom(name.clone()),
    };
    Some(name.require_no_arguments().map(|()| atom))
}

pub(super) fn listings() -> Vec<Listing> {
    let listing = |name: &str, parameters: &str, instruction: &str, architecture| Listing {
        name: name.into(),
        parameters: parameters.into(),
        instruction: instruction.into(),
        architecture,
    };
    let mut listings = vec![listing(FMA, FMA_PARAMETERS, "fma", "any")];
    listings.extend(SCALARS.map(|(name, .., ptx, arch)| listing(name, "", ptx, arch)));
    listings.extend(Named::all().iter().map(Named::listing));
    listings.extend(NARROW.map(|(_, name, k, slot_bits)| {
        let sparse = if name.contains("SPARSE") { ".sp::ordered_metadata" } else { "" };
        let kind = match (name.ends_with("_VS"), slot_bits) {
            (false, _) => "f8f6f4",
            (true, 8) => "mxf8f6f4.block_scale",
            (true, _) => "mxf4nvf4.block_scale",
        };
        let ptx = format!("mma{sparse}.sync.aligned.m16n8k{k}.row.col.kind::{kind}");
        listing(name, narrow_parameters(name), &ptx, "sm_120a")
    }));
    listings
}
