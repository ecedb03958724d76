//! Blackwell's `tcgen05.mma`, whose "threads" are the one or two thread blocks that share it.

use std::ops::RangeInclusive;

use super::atom::OperandLayout;
use crate::algebra::Layout;
use crate::atoms::{
    Listing, Major, MmaAtom, OpName, Result, ScaleFactors, Storage, TemplateArg, element,
    thread_values,
};
use crate::hardware::ElementType;

/// The operations for one `.kind` of input.
struct Kind {
    prefix: &'static str,
    ptx: &'static str,
    input_bits: RangeInclusive<i64>,
    dense_k: i64,
    /// Each exists for one block and for two.
    forms: &'static [&'static str],
}

const fn kind(
    prefix: &'static str,
    ptx: &'static str,
    input_bits: RangeInclusive<i64>,
    dense_k: i64,
    forms: &'static [&'static str],
) -> Kind {
    Kind { prefix, ptx, input_bits, dense_k, forms }
}

/// Complex TF32 inputs, which its name states in place of template arguments.
const INTERLEAVED: &str = "TS_INTERLEAVED_CF32CTF32CTF32CF32_TN";
const USUAL: &[&str] = &["SS", "TS", "SS_SPARSE"];
const WITH_SCALED: &[&str] = &["SS", "TS", "SS_SPARSE", "SS_SCALED", "TS_SCALED"];
static KINDS: [Kind; 8] = [
    kind(
        "SM100_MMA_TF32",
        "tf32",
        32..=32,
        8,
        &["SS", "TS", "SS_SPARSE", "TS_SCALED", INTERLEAVED],
    ),
    kind("SM100_MMA_F16BF16", "f16", 16..=16, 16, WITH_SCALED),
    kind("SM100_MMA_S8", "i8", 8..=8, 32, USUAL),
    kind("SM100_MMA_F8F6F4", "f8f6f4", 4..=8, 32, USUAL),
    kind("SM100_MMA_MXF8F6F4", "mxf8f6f4.block_scale", 4..=8, 32, &["SS", "SS_SPARSE"]),
    kind("SM100_MMA_MXF4", "mxf4nvf4.block_scale", 4..=4, 64, &["SS"]),
    kind("SM100_MMA_MXF4NVF4", "mxf4nvf4.block_scale", 4..=4, 64, &["SS_SPARSE"]),
    kind("SM103_MXF4_ULTRA", "mxf4nvf4.block_scale", 4..=4, 96, &["SS_VS"]),
];

#[derive(Clone, Copy)]
struct Umma {
    kind: &'static Kind,
    form: &'static str,
    blocks: i64,
}

impl Umma {
    fn all() -> impl Iterator<Item = Umma> {
        let of_form = |kind, form| [1, 2].map(|blocks| Umma { kind, form, blocks });
        KINDS
            .iter()
            .flat_map(move |kind| kind.forms.iter().flat_map(move |form| of_form(kind, form)))
    }

    fn name(self) -> String {
        let pair = if self.blocks == 2 { "_2x1SM" } else { "" };
        format!("{}{pair}_{}", self.kind.prefix, self.form)
    }

    fn has_scale_factors(self) -> bool {
        self.kind.ptx.starts_with("mx")
    }

    fn has_vector_size(self) -> bool {
        self.kind.ptx.starts_with("mxf4")
    }

    fn is_sparse(self) -> bool {
        self.form.ends_with("SPARSE")
    }

    fn is_ultra(self) -> bool {
        self.form == "SS_VS"
    }

    fn parameters(self) -> String {
        let only = |wanted: bool, text| if wanted { text } else { "" };
        format!(
            "{}{}M, N, {}MajorA, MajorB{}",
            only(self.form != INTERLEAVED, "A, B, C, "),
            only(self.has_scale_factors(), "ScaleFactor, "),
            only(self.has_vector_size(), "VectorSize, "),
            only(self.form.ends_with("SCALED"), ", ScaleC"),
        )
    }

    fn allowed_m(self) -> Vec<i64> {
        let halved = !self.has_scale_factors() || (self.has_vector_size() && self.blocks == 2);
        [64, 128][usize::from(!halved)..].iter().map(|rows| rows * self.blocks).collect()
    }

    /// N must be a multiple of this.
    fn n_step(self, m: i64, n: i64, b_major: Major) -> i64 {
        let coarse = match (self.kind.ptx, self.form) {
            ("i8", _) => self.blocks == 2 || n != 8,
            ("f8f6f4", "SS") => b_major == Major::Mn,
            ("f8f6f4", _) | (_, "TS" | "TS_SCALED" | INTERLEAVED) => m >= 128,
            _ => self.is_ultra() && self.blocks == 1,
        };
        (8 * self.blocks) << i64::from(coarse)
    }

    fn atom(self, name: OpName) -> Result<MmaAtom> {
        let (mut types, sizes, rest) = name.split_arguments();
        if self.form == INTERLEAVED {
            let input = element("tf32").complex().expect("a narrow type");
            types.extend([input.clone(), input, element("f32")]);
        }
        let counts =
            (3 + usize::from(self.has_scale_factors()), 2 + usize::from(self.has_vector_size()));
        let (true, &[TemplateArg::Major(a_major), TemplateArg::Major(b_major), ..]) =
            ((types.len(), sizes.len()) == counts, rest)
        else {
            return Err(name.wrong_arguments(&self.parameters()));
        };
        let (m, n, bits) = (sizes[0], sizes[1], &self.kind.input_bits);
        // A complex element counts as its two parts along K.
        let takes_complex =
            self.form == INTERLEAVED || (self.kind.ptx == "f16" && self.form.ends_with("SCALED"));
        let parts =
            if takes_complex && types[..2].iter().all(ElementType::is_complex) { 2 } else { 1 };
        name.require(self.form != INTERLEAVED || b_major == Major::K, "B must be K-major")?;
        name.require(
            types[..2].iter().all(|input| bits.contains(&(input.bits() / parts))),
            format!(
                "A and B must be types for kind::{}, of up to {} bits",
                self.kind.ptx,
                bits.end()
            ),
        )?;
        let allowed: Vec<_> = self.allowed_m().iter().map(i64::to_string).collect();
        name.require(self.allowed_m().contains(&m), format!("M must be {}", allowed.join(" or ")))?;
        let step = self.n_step(m, n, b_major);
        name.require(
            n % step == 0 && (step..=256).contains(&n),
            format!("N must be a multiple of {step}, up to 256"),
        )?;
        if let Some(vector) = sizes.get(2) {
            let [short, long] = if self.is_sparse() { [32, 64] } else { [16, 32] };
            name.require(
                [short, long].contains(vector),
                format!("VectorSize must be {short} or {long}"),
            )?;
        }
        let a_in_tensor_memory = self.form.starts_with("TS");
        name.require(
            !a_in_tensor_memory || a_major == Major::K,
            "an A in tensor memory must be K-major",
        )?;

        let k = (self.kind.dense_k / parts) << i64::from(self.is_sparse());
        let operand = |at: usize, rows: i64, columns, in_tensor_memory| {
            let share = rows / self.blocks;
            let blocks = (self.blocks, if self.blocks == 1 { 0 } else { share });
            OperandLayout {
                values: thread_values(&[blocks], &[(share, 1), (columns, rows)]),
                element: types[at].clone(),
                storage: if in_tensor_memory {
                    Storage::TensorMemory
                } else {
                    Storage::UmmaDescriptor([a_major, b_major][at])
                },
            }
        };
        let operands =
            [operand(0, m, k, a_in_tensor_memory), operand(1, n, k, false), operand(2, m, n, true)];
        let scale_factors = types.get(3).map(|element| ScaleFactors {
            element: element.clone(),
            vector: sizes.get(2).copied().unwrap_or(k),
        });
        let threads = Layout::fixed(self.blocks, self.blocks - 1);
        Ok(MmaAtom {
            scale_factors,
            sparse: self.is_sparse(),
            ..MmaAtom::new(name, [m, n, k], threads, operands)
        })
    }
}

impl MmaAtom {
    /// `MMA_ScaleFactor`: the MMA of one thread block, with N rounded up to whole blocks of
    /// factors, by which CUTLASS tiles B's factors.
    pub fn for_scale_factors(&self) -> Option<MmaAtom> {
        let own = Umma::all().find(|it| it.has_scale_factors() && it.name() == self.name.name)?;
        let form = if own.is_ultra() { "SS" } else { own.form };
        let single = Umma::all().find(|it| it.kind.ptx == own.kind.ptx && it.form == form)?;
        let mut args = self.name.args.clone();
        args[4] = TemplateArg::Int(128);
        args[5] = TemplateArg::Int((self.shape_mnk[1] + 127) / 128 * 128);
        single.atom(OpName::new(&single.name(), &args)).ok()
    }
}

pub(super) fn named(name: &OpName) -> Option<Result<MmaAtom>> {
    let mut candidates = Umma::all().filter(|umma| name.name.starts_with(umma.kind.prefix));
    let umma = candidates.find(|umma| umma.name() == name.name)?;
    let namespace = if umma.is_ultra() { "SM103::" } else { "" };
    Some(umma.atom(OpName { namespace, ..name.clone() }))
}

pub(super) fn listings() -> Vec<Listing> {
    let listing = |umma: Umma| {
        let sparse = if umma.is_sparse() { ".sp" } else { "" };
        Listing {
            name: umma.name(),
            parameters: umma.parameters(),
            instruction: format!(
                "tcgen05.mma{sparse}.cta_group::{}.kind::{}",
                umma.blocks, umma.kind.ptx
            ),
            architecture: if umma.is_ultra() { "sm_103a" } else { "sm_100a" },
        }
    };
    Umma::all().map(listing).collect()
}
