//! The atom that one of the Python DSL's `!cute_nvgpu` types stands for.

use super::printed_dsl::element_named;
use super::tokens::Tokens;
use crate::algebra::{Int, Layout};
use crate::atoms::{
    CopyAtom, CopyInstruction, CopyOp, Major, MmaAtom, PrintedBox, Side, TemplateArg,
};
use crate::hardware::ElementType;
use crate::library::Value;
use crate::library::dsl::{Kind, Tcgen05, warp_fp8, wgmma};
use crate::source::{Diagnostic, Result};

/// Attributes of a load or a store that change neither its width nor its addresses.
const MEMORY_HINTS: [&str; 7] = [
    "invariant",
    "mem_order",
    "mem_scope",
    "l1_cache_evict_priority",
    "l2_prefetch_size",
    "load_cache_mode",
    "store_cache_mode",
];

/// `name` follows `!cute_nvgpu.`, and `inside` stands between its angle brackets.
pub(super) fn atom_of_type(name: &str, inside: &Tokens) -> Result<Value> {
    let words = inside.all().iter().map(|token| token.text().trim_matches('"'));
    let is_word = |word: &&str| !matches!(*word, "," | "(" | ")" | "<" | ">" | "=" | "->");
    let mut fields = Fields(words.filter(is_word).collect());
    let atom = match name {
        "atom.universal_fma" => fields.fma()?.into(),
        "sm80.mma" | "sm89.mma" => fields.warp_mma(&name[2..4])?.into(),
        "sm90.mma" => fields.warpgroup_mma()?.into(),
        "sm100.mma" | "sm100.mma_bs" => fields.tcgen05_mma()?.into(),
        "SM120.mma_bs" => fields.scaled_warp_mma()?.into(),
        "atom.non_exec_tiled_tma_load" => match fields.first("a kind of load")? {
            "sm_90" => fields.tma("SM90_TMA_LOAD")?,
            "sm_90_multicast" => fields.tma("SM90_TMA_LOAD_MULTICAST")?,
            "sm_100_2sm" => fields.tma("SM100_TMA_2SM_LOAD")?,
            "sm_100_2sm_multicast" => fields.tma("SM100_TMA_2SM_LOAD_MULTICAST")?,
            other => return Err(unknown(&format!("TMA's load `{other}`"))),
        },
        "atom.non_exec_tiled_tma_store" => fields.tma("SM90_TMA_STORE")?,
        "atom.non_exec_tiled_tma_reduce" if fields.has("ADD") => {
            fields.tma("SM90_TMA_REDUCE_ADD")?
        }
        _ if !name.starts_with("atom.") => return Err(unknown(&format!("the DSL's `{name}`"))),
        _ => {
            fields.has("val_type");
            let element = fields.element()?;
            let op = fields.copy_op(name)?;
            CopyAtom::new(op, element)?.into()
        }
    };
    fields.0.first().map_or(Ok(atom), |word| Err(unknown(&format!("an atom with `{word}`"))))
}

/// (TMA atom, its `tma_gbasis`), which has a mode for each dimension of the box.
pub(super) fn with_box(parts: &[Value]) -> Result<Value> {
    let (mut atom, dimensions): (CopyAtom, Layout) = (parts[0].to()?, parts[1].to()?);
    let bits = atom.op.port(Side::Source).unit_bits;
    let rows = Int::product(
        dimensions.modes().iter().skip(1).flat_map(Layout::flat_modes).map(|it| it.extent),
    )?
    .value();
    match &mut atom.op.instruction {
        CopyInstruction::Tma(op) if rows > 0 && bits % rows == 0 => {
            op.printed_box = Some(PrintedBox { row_bits: bits / rows, rows });
            Ok(atom.into())
        }
        _ => Err(missing("a `tma_gbasis` that agrees with its `copy_bits`")),
    }
}

fn unknown(what: &str) -> Diagnostic {
    Diagnostic::new(format!("cute-viz does not model {what}"))
        .help("print the object itself, and not its type: that gives layouts, which are enough to draw and to partition")
}

fn missing(what: &str) -> Diagnostic {
    Diagnostic::new(format!("this atom's type lacks {what}")).help("paste it as the DSL prints it")
}

fn number(word: &str) -> Result<i64> {
    word.parse().map_err(|_| missing(&format!("a number in place of `{word}`")))
}

fn element(word: &str) -> Result<ElementType> {
    element_named(word).ok_or_else(|| unknown(&format!("elements of type `{word}`")))
}

fn copy_named(name: &str, args: &[TemplateArg]) -> Result<CopyOp> {
    Ok(CopyOp::named(name, args).ok_or_else(|| unknown(&format!("the copy {name}")))??)
}

fn mma_named(name: &str, args: &[TemplateArg]) -> Result<MmaAtom> {
    Ok(MmaAtom::named(name, args).ok_or_else(|| unknown(&format!("the MMA {name}")))??)
}

fn of_depth(k: i64, atom: MmaAtom) -> Result<MmaAtom> {
    if atom.shape_mnk[2] == k { Ok(atom) } else { Err(unknown(&format!("this MMA with K = {k}"))) }
}

/// One of the operations whose template argument is a type of their width.
fn sized(name: &str, bits: i64) -> Result<CopyOp> {
    let unit =
        ElementType::unsigned(bits).ok_or_else(|| unknown(&format!("a copy of {bits} bits")));
    copy_named(name, &[TemplateArg::Type(unit?)])
}

/// How the names of CuTe's MMAs spell types, as in `F32BF16BF16`.
fn in_name<const N: usize>(types: [&ElementType; N]) -> String {
    let tokens = ["F16", "BF16", "TF32", "F32", "F64", "E4M3", "E5M2", "S8", "U8", "S32"];
    let token = |element: &ElementType| {
        let is_own =
            |token: &&str| ElementType::named(&token.to_lowercase()).as_ref() == Some(element);
        tokens.into_iter().find(is_own).map_or_else(|| element.to_string(), str::to_owned)
    };
    types.map(token).concat()
}

/// The words of a type that have not been accounted for yet.
struct Fields<'a>(Vec<&'a str>);

impl<'a> Fields<'a> {
    fn first(&mut self, what: &str) -> Result<&'a str> {
        if self.0.is_empty() { Err(missing(what)) } else { Ok(self.0.remove(0)) }
    }

    /// The words of `key = ...`.
    fn keyed<const N: usize>(&mut self, key: &str) -> Result<[&'a str; N]> {
        let at = self.0.iter().position(|word| *word == key);
        let values = at.and_then(|at| Some((at, *self.0[at + 1..].first_chunk()?)));
        let (at, values) = values.ok_or_else(|| missing(&format!("`{key}`")))?;
        self.0.drain(at..=at + N);
        Ok(values)
    }

    fn has(&mut self, word: &str) -> bool {
        self.keyed::<0>(word).is_ok()
    }

    /// The 128 of `128 b`.
    fn count_of(&mut self, unit: &str) -> Result<i64> {
        let at = self.0.windows(2).position(|pair| pair[1] == unit);
        let at = at.ok_or_else(|| missing(&format!("a number before `{unit}`")))?;
        number(self.0.drain(at..at + 2).next().unwrap_or_default())
    }

    fn element(&mut self) -> Result<ElementType> {
        element(self.first("a type of element")?)
    }

    fn copy_op(&mut self, name: &str) -> Result<CopyOp> {
        match name.strip_prefix("atom.").unwrap_or_default() {
            "universal_copy" if self.0.is_empty() => Ok(CopyOp::widest_aligned()),
            "universal_copy" => sized("UniversalCopy", self.count_of("b")?),
            "g2r" | "r2g" | "s2r" | "r2s" => {
                for hint in MEMORY_HINTS {
                    self.keyed::<1>(hint).ok();
                }
                sized("UniversalCopy", number(self.keyed::<1>("copy_bits")?[0])?)
            }
            "simt_async_copy" => match self.keyed("cache")? {
                ["always"] => sized("SM80_CP_ASYNC_CACHEALWAYS", self.count_of("b")?),
                ["global"] => sized("SM80_CP_ASYNC_CACHEGLOBAL", self.count_of("b")?),
                [other] => Err(unknown(&format!("cp.async with the cache mode `{other}`"))),
            },
            "ldsm" => self.matrix(Side::Source),
            "stsm" => self.matrix(Side::Destination),
            "tmem_load" => self.tensor_memory("LOAD", "pack16b"),
            "tmem_store" => self.tensor_memory("STORE", "expand16b"),
            "s2t_copy" => self.shared_to_tensor_memory(),
            _ => Err(unknown(&format!("the DSL's `{name}`"))),
        }
    }

    fn matrix(&mut self, memory: Side) -> Result<CopyOp> {
        let ([mode], count) = (self.keyed("mode")?, number(self.keyed::<1>("num_matrices")?[0])?);
        let pattern = self.keyed("sz_pattern").ok().map(|[pattern]| pattern);
        let is_transposed = self.has("t");
        if !(is_transposed || self.has("n")) || ![1, 2, 4].contains(&count) {
            return Err(missing("1, 2 or 4 matrices, and then `n` or `t`"));
        }
        let name = match (memory, mode, pattern, is_transposed) {
            (_, "(8,8)", None | Some("u16"), _) => {
                return Ok(CopyOp::matrix(memory, count, is_transposed));
            }
            (Side::Source, "(16,16)", Some("u8"), true) if count < 4 => {
                return Ok(CopyOp::square_byte_matrices(count));
            }
            (Side::Source, "(16,8)", Some("u8"), true) => format!("SM100_U8x{}_LDSM_T", 4 * count),
            (Side::Destination, "(16,8)", None, true) => format!("SM100_U8x{}_STSM_T", 4 * count),
            (Side::Source, "(8,16)", Some(packed @ ("u4x16p64to8" | "u6x16p32to8")), false) => {
                format!("SM100_SU{}_DU8x16_x{count}_LDSM_N", &packed[1..2])
            }
            _ => return Err(unknown(&format!("this form of a copy of {mode} matrices"))),
        };
        copy_named(&name, &[])
    }

    fn tensor_memory(&mut self, verb: &str, packing: &str) -> Result<CopyOp> {
        let (lanes, bits) = (self.count_of("DP")?, self.count_of("bit")?);
        let repeats = number(self.first("its repeats")?.trim_start_matches('x'))?;
        let packed = if self.has(packing) { "_16b" } else { "" };
        copy_named(&format!("SM100_TMEM_{verb}_{lanes}dp{bits}b{repeats}x{packed}"), &[])
    }

    fn shared_to_tensor_memory(&mut self) -> Result<CopyOp> {
        let (lanes, bits) = (self.count_of("DP")?, self.count_of("bit")?);
        let blocks = self.count_of("cta")?;
        let broadcasts =
            [("x4", "4x", ""), ("lw_0213", "2x", "lw0213"), ("lw_0123", "2x", "lw0123")];
        let (_, copies, order) =
            broadcasts.into_iter().find(|it| self.has(it.0)).unwrap_or_default();
        copy_named(&format!("SM100_UTCCP_{copies}{lanes}dp{bits}bit{order}_{blocks}cta"), &[])
    }

    /// Its box is one row until [`with_box`] has the value of `tma_gbasis`.
    fn tma(&mut self, name: &str) -> Result<Value> {
        let (element, bits) = (self.element()?, number(self.keyed::<1>("copy_bits")?[0])?);
        self.keyed::<1>("tma_gbasis")?;
        self.keyed::<1>("tma_format")?;
        match copy_named(name, &[])?.instruction {
            CopyInstruction::Tma(mut op) if (1..1 << 32).contains(&bits) => {
                op.printed_box = Some(PrintedBox { row_bits: bits, rows: 1 });
                Ok(CopyAtom::new(op.moving(bits, None), element)?.into())
            }
            _ => Err(missing("the bits of a box")),
        }
    }

    fn shape(&mut self) -> Result<[i64; 3]> {
        let extents = self.first("a shape")?.split('x').map(number).collect::<Result<Vec<_>>>()?;
        let is_sane = |shape: &[i64; 3]| shape.iter().all(|extent| (1..=512).contains(extent));
        extents.try_into().ok().filter(is_sane).ok_or_else(|| missing("a shape such as 16x8x16"))
    }

    /// Of A, B and C.
    fn types(&mut self) -> Result<[ElementType; 3]> {
        let [a, b, c] = self.keyed("elem_type")?;
        Ok([element(a)?, element(b)?, element(c)?])
    }

    fn majors(&mut self) -> Result<[Major; 2]> {
        let major = |word| match word {
            "k" => Ok(Major::K),
            "mn" => Ok(Major::Mn),
            _ => Err(missing("`k` or `mn` for each of A and B")),
        };
        let [a, b] = self.keyed("ab_major")?;
        Ok([major(a)?, major(b)?])
    }

    /// Whether A is not in shared memory, which `frag_kind` then says with `other`.
    fn is_a_elsewhere(&mut self, other: &str) -> Result<bool> {
        match self.keyed("frag_kind")? {
            ["ss"] => Ok(false),
            [kind] if kind == other => Ok(true),
            [kind] => Err(unknown(&format!("an MMA whose `frag_kind` is `{kind}`"))),
        }
    }

    fn fma(&mut self) -> Result<MmaAtom> {
        if self.shape()? != [1; 3] {
            return Err(missing("the shape 1x1x1"));
        }
        let [a, b, sum] = [self.element()?, self.element()?, self.element()?];
        mma_named("UniversalFMA", &[sum.clone(), a, b, sum].map(TemplateArg::Type))
    }

    fn warp_mma(&mut self, generation: &str) -> Result<MmaAtom> {
        let ([m, n, k], [a, b, c]) = (self.shape()?, self.types()?);
        if generation == "89" && [m, n] == [16, 8] && a == b && a.bits() == 8 {
            return warp_fp8(a, c, k);
        }
        mma_named(&format!("SM{generation}_{m}x{n}x{k}_{}_TN", in_name([&c, &a, &b, &c])), &[])
    }

    fn warpgroup_mma(&mut self) -> Result<MmaAtom> {
        let [m, n, k] = self.shape()?;
        of_depth(k, wgmma(self.types()?, [m, n], self.is_a_elsewhere("rs")?, self.majors()?)?)
    }

    /// The type and the vector size of the scale factors, if there are any.
    fn scaling(&mut self) -> Result<Option<(ElementType, i64)>> {
        let Ok([factor]) = self.keyed("sf_type") else { return Ok(None) };
        Ok(Some((element(factor)?, number(self.keyed::<1>("vec_size")?[0])?)))
    }

    fn tcgen05_mma(&mut self) -> Result<MmaAtom> {
        let ([m, n, k], types, majors) = (self.shape()?, self.types()?, self.majors()?);
        let kind = match self.scaling()? {
            Some((factor, vector)) if k == 64 => Kind::ScaledNibbles(factor, vector),
            Some((factor, 32)) if element("ue8m0")? == factor => Kind::ScaledNarrow,
            Some(_) => return Err(unknown("an MMA with these scale factors")),
            None => Kind::of_dense(&types[0]),
        };
        let blocks = number(self.keyed::<1>("num_cta")?[0])?;
        if !matches!(blocks, 1 | 2) {
            return Err(missing("a `num_cta` of 1 or 2"));
        }
        // It scales C, and moves no element.
        self.keyed::<1>("c_scale_exp").ok();
        let a_in_tensor_memory = self.is_a_elsewhere("ts")?;
        let op = Tcgen05 { kind, types, shape_mn: [m, n], blocks, a_in_tensor_memory, majors };
        of_depth(k, op.atom("tcgen05.mma")?)
    }

    fn scaled_warp_mma(&mut self) -> Result<MmaAtom> {
        let ([m, n, k], types) = (self.shape()?, self.types()?);
        let (factor, vector) = self.scaling()?.ok_or_else(|| missing("`sf_type`"))?;
        self.keyed::<1>("use_sf_layout_TV").ok();
        let types = types.into_iter().chain([factor]).map(TemplateArg::Type);
        let args: Vec<_> = types.chain([TemplateArg::Int(vector)]).collect();
        mma_named(&format!("SM120_{m}x{n}x{k}_TN_VS"), &args)
    }
}
