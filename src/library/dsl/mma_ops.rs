//! MMA operations. Each is an atom of C++, with the DSL's own limits and spelling of its layouts.

use super::enums::{CtaGroup, InRegisters, InTensorMemory, MajorMode};
use super::{Call, Entry, entry, refusal, require};
use crate::algebra::{Layout, Mode};
use crate::atoms::{Major, MmaAtom, Operand, Storage, TemplateArg, WgmmaRequest};
use crate::hardware::ElementType;
use crate::library::{Result, Value};

pub(super) const UNIVERSAL: &[Entry] = &[entry("MmaUniversalOp(abacc_dtype)", |call| {
    let element = one_of(call.name, call.arg(0)?, &["f16", "f32", "f64"])?;
    call.cpp_with("UniversalFMA", [Value::Type(element)], [])
})];

pub(super) const WARP: &[Entry] = &[
    entry("MmaF16BF16Op(ab_dtype, acc_dtype, shape_mnk)", |call| {
        let (input, sum) = (one_of(call.name, call.arg(0)?, HALVES)?, call.arg(1)?);
        let sum = one_of(call.name, sum, sums_of(&input))?;
        let (k, [input, sum]) = (warp_k(call, 2, [8, 16])?, [input, sum].map(|it| token(&it)));
        call.cpp(&format!("SM80_16x8x{k}_{sum}{input}{input}{sum}_TN"), [])
    }),
    entry("MmaTF32Op(shape_mnk)", |call| {
        call.cpp(&format!("SM80_16x8x{}_F32TF32TF32F32_TN", warp_k(call, 0, [4, 8])?), [])
    }),
    entry("MmaFP8Op(ab_dtype, acc_dtype, shape_mnk)", |call| {
        let input = one_of(call.name, call.arg(0)?, BYTE_FLOATS)?;
        let (sum, k) =
            (one_of(call.name, call.arg(1)?, &["f16", "f32"])?, warp_k(call, 2, [16, 32])?);
        Ok(warp_fp8(input, sum, k)?.into())
    }),
];

pub(super) const WARPGROUP: &[Entry] = &[
    entry(
        "MmaF16BF16Op(ab_dtype, acc_dtype, instruction_shape, a_src, a_major_mode, b_major_mode)",
        |call| warpgroup_op(call, [0, 0, 1], HALVES),
    ),
    entry(
        "MmaF8Op(a_dtype, b_dtype, acc_dtype, instruction_shape, a_src, a_major_mode, b_major_mode)",
        |call| warpgroup_op(call, [0, 1, 2], BYTE_FLOATS),
    ),
    entry(
        "MmaI8Op(a_dtype, b_dtype, acc_dtype, instruction_shape, a_src, a_major_mode, b_major_mode)",
        |call| warpgroup_op(call, [0, 1, 2], BYTE_INTEGERS),
    ),
];

pub(super) const TCGEN05: &[Entry] = &[
    entry(
        "MmaF16BF16Op(ab_dtype, acc_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::Halves, [call.arg(0)?, call.arg(0)?, call.arg(1)?], 2),
    ),
    entry("MmaTF32Op(instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)", |call| {
        tcgen05_op(call, Kind::Tf32, [named("tf32")?, named("tf32")?, named("f32")?], 0)
    }),
    entry(
        "MmaI8Op(ab_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::Integers, [call.arg(0)?, call.arg(0)?, named("i32")?], 1),
    ),
    entry(
        "MmaFP8Op(ab_dtype, acc_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::Narrow, [call.arg(0)?, call.arg(0)?, call.arg(1)?], 2),
    ),
    entry(
        "MmaF8F6F4Op(a_dtype, b_dtype, acc_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::Narrow, [call.arg(0)?, call.arg(1)?, call.arg(2)?], 3),
    ),
    entry(
        "MmaMXF8Op(ab_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::ScaledNarrow, [call.arg(0)?, call.arg(0)?, named("f32")?], 1),
    ),
    entry(
        "MmaMXF8F6F4Op(a_dtype, b_dtype, instruction_shape, cta_group, a_src, a_major_mode, b_major_mode)",
        |call| tcgen05_op(call, Kind::ScaledNarrow, [call.arg(0)?, call.arg(1)?, named("f32")?], 2),
    ),
    entry("MmaMXF4Op(instruction_shape, cta_group, a_src)", |call| {
        tcgen05_op(call, Kind::ScaledNibbles(named("ue8m0")?, 32), nibbles()?, 0)
    }),
    entry("MmaMXF4NVF4Op(sf_dtype, instruction_shape, cta_group, a_src)", |call| {
        tcgen05_op(call, Kind::ScaledNibbles(call.arg(0)?, 16), nibbles()?, 1)
    }),
];

pub(in crate::library) const HALVES: &[&str] = &["f16", "bf16"];
const BYTE_FLOATS: &[&str] = &["e4m3", "e5m2"];
pub(in crate::library) const BYTE_INTEGERS: &[&str] = &["s8", "u8"];
pub(in crate::library) const NARROW_FLOATS: &[&str] = &["e4m3", "e5m2", "e3m2", "e2m3", "e2m1"];

pub(super) fn named(name: &str) -> Result<ElementType> {
    ElementType::named(name).ok_or_else(|| refusal(format!("there is no type {name}")))
}

fn nibbles() -> Result<[ElementType; 3]> {
    Ok([named("e2m1")?, named("e2m1")?, named("f32")?])
}

pub(in crate::library) fn is_among(element: &ElementType, names: &[&str]) -> bool {
    names.iter().any(|name| ElementType::named(name).as_ref() == Some(element))
}

fn one_of(op: &str, element: ElementType, names: &[&str]) -> Result<ElementType> {
    require(is_among(&element, names), || {
        format!("{op} takes {} here, not {element}", names.join(" or "))
    })?;
    Ok(element)
}

fn sums_of(half: &ElementType) -> &'static [&'static str] {
    if is_among(half, &["f16"]) { &["f16", "f32"] } else { &["f32"] }
}

/// As the names of C++'s atoms spell a type.
fn token(element: &ElementType) -> String {
    let names = ["f16", "bf16", "f32", "e4m3", "e5m2"].into_iter();
    names.filter(|name| is_among(element, &[name])).map(str::to_uppercase).collect()
}

fn warp_k(call: &Call, position: usize, depths: [i64; 2]) -> Result<i64> {
    let [m, n, k] = call.sizes(position)?;
    require([m, n] == [16, 8] && depths.contains(&k), || {
        let [shallow, deep] = depths;
        format!(
            "{} has the shapes (16,8,{shallow}) and (16,8,{deep}), not ({m},{n},{k})",
            call.name
        )
    })?;
    Ok(k)
}

pub(crate) fn warp_fp8(input: ElementType, sum: ElementType, k: i64) -> Result<MmaAtom> {
    let (a, c) = (token(&input), token(&sum));
    // Every MMA of bytes has the same layouts, and C++ has both depths only for integers.
    let model = MmaAtom::named(&format!("SM80_16x8x{k}_S32S8S8S32_TN"), &[]);
    let model = model.ok_or_else(|| refusal(format!("no MMA of bytes has K = {k}")))??;
    let mut atom = model.with_elements([input.clone(), input, sum]);
    atom.name.name = format!("SM89_16x8x{k}_{c}{a}{a}{c}_TN");
    Ok(atom)
}

fn require_depth(call: &Call, atom: MmaAtom, k: i64) -> Result<Value> {
    let own = atom.shape_mnk[2];
    require(k == own, || format!("the K of {} is {own}, not {k}", call.name))?;
    Ok(atom.into())
}

/// `types` are the positions of the types of A, B and C, which the other arguments follow.
fn warpgroup_op(call: &Call, types: [usize; 3], inputs: &[&str]) -> Result<Value> {
    let [a, b, c] = types.map(|position| call.arg(position));
    let (first, types) = (types[2] + 1, [one_of(call.name, a?, inputs)?, b?, c?]);
    let ([m, n, k], InRegisters(a_in_registers)) = (call.sizes(first)?, call.arg(first + 1)?);
    let atom = wgmma(types, [m, n], a_in_registers, majors(call, first + 2)?)?;
    require_depth(call, atom, k)
}

pub(super) fn majors(call: &Call, first: usize) -> Result<[Major; 2]> {
    Ok([call.arg::<MajorMode>(first)?.0, call.arg::<MajorMode>(first + 1)?.0])
}

pub(crate) fn wgmma(
    types: [ElementType; 3],
    [m, n]: [i64; 2],
    a_in_registers: bool,
    [a_major, b_major]: [Major; 2],
) -> Result<MmaAtom> {
    require(m == 64, || format!("the M of a wgmma is 64, not {m}"))?;
    require(types[0].bits() <= 16, || format!("the DSL has no wgmma for {}", types[0]))?;
    let request = WgmmaRequest {
        a_in_registers,
        sparse: false,
        tile_mnk: [m, n, 256 / types[0].bits()],
        types,
        // Registers have no major mode.
        majors: [if a_in_registers { Major::K } else { a_major }, b_major],
        extended_shapes: true,
    };
    let mut atom = request.select()?;
    require(atom.shape_mnk[1] == n, || format!("no wgmma for these types has N = {n}"))?;
    atom.caveat = None;
    respelled(atom)
}

/// The layouts of an atom of C++ in the DSL's form. They are the same functions.
pub(super) fn respelled(mut atom: MmaAtom) -> Result<MmaAtom> {
    match atom.operand(Operand::B).storage {
        _ if atom.is_sparse() => {}
        // The narrowest wgmma has no mode of size 1 for further columns.
        Storage::GmmaDescriptor(_) => {
            let sums = &atom.operand(Operand::C).values;
            let values = sums.get(&[1])?.flat_modes().into_iter().filter(|mode| !mode.extent.is(1));
            let sums = Layout::from_modes([sums.get(&[0])?, Layout::flat(values)]);
            atom = atom.with_values(Operand::C, sums);
        }
        // A lone thread block has a stride too.
        Storage::UmmaDescriptor(_) => {
            let blocks = atom.threads.size()?.value();
            for operand in Operand::ALL {
                let [rows, columns] = operand.axes().map(|axis| atom.shape_mnk[axis]);
                let share = rows / blocks;
                // (block, (row, column))
                let within = Layout::flat([Mode::fixed(share, 1), Mode::fixed(columns, rows)]);
                atom = atom.with_values(
                    operand,
                    Layout::from_modes([Layout::fixed(blocks, share), within]),
                );
            }
        }
        _ => {}
    }
    Ok(atom)
}

/// The `.kind` of a `tcgen05.mma`.
#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    Halves,
    Tf32,
    Integers,
    Narrow,
    ScaledNarrow,
    /// With the type of the scale factors, and how many elements share one.
    ScaledNibbles(ElementType, i64),
}

impl Kind {
    pub fn of_dense(input: &ElementType) -> Kind {
        match input.bits() {
            32 => Kind::Tf32,
            16 => Kind::Halves,
            _ if is_among(input, BYTE_INTEGERS) => Kind::Integers,
            _ => Kind::Narrow,
        }
    }

    /// What follows `SM100_MMA_` in C++, and the types of its inputs.
    fn family(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Kind::Halves => ("F16BF16", HALVES),
            Kind::Tf32 => ("TF32", &["tf32"]),
            Kind::Integers => ("S8", BYTE_INTEGERS),
            Kind::Narrow => ("F8F6F4", NARROW_FLOATS),
            Kind::ScaledNarrow => ("MXF8F6F4", NARROW_FLOATS),
            Kind::ScaledNibbles(..) => ("MXF4", &["e2m1"]),
        }
    }
}

pub(crate) struct Tcgen05 {
    pub kind: Kind,
    pub types: [ElementType; 3],
    pub shape_mn: [i64; 2],
    pub blocks: i64,
    pub a_in_tensor_memory: bool,
    pub majors: [Major; 2],
}

/// The shape is argument `first`, and the others follow it.
fn tcgen05_op(call: &Call, kind: Kind, types: [ElementType; 3], first: usize) -> Result<Value> {
    let ([m, n, k], CtaGroup(blocks)) = (call.sizes(first)?, call.arg(first + 1)?);
    let InTensorMemory(a_in_tensor_memory) = call.arg(first + 2)?;
    let has_majors = !matches!(kind, Kind::ScaledNibbles(..));
    let majors = if has_majors { majors(call, first + 3)? } else { [Major::K; 2] };
    let op = Tcgen05 { kind, types, shape_mn: [m, n], blocks, a_in_tensor_memory, majors };
    require_depth(call, op.atom(call.name)?, k)
}

impl Tcgen05 {
    pub fn atom(self, op: &str) -> Result<MmaAtom> {
        let Tcgen05 { kind, types, shape_mn: [m, n], blocks, a_in_tensor_memory, majors } = self;
        let (family, inputs) = kind.family();
        types[..2].iter().try_for_each(|input| one_of(op, input.clone(), inputs).map(drop))?;
        one_of(
            op,
            types[2].clone(),
            if kind == Kind::Integers { &["s32"] } else { &["f16", "f32"] },
        )?;
        let (scale, vector) = match &kind {
            Kind::ScaledNarrow => (Some(named("ue8m0")?), None),
            Kind::ScaledNibbles(scale, vector) => (Some(scale.clone()), Some(*vector)),
            _ => (None, None),
        };
        let heights = &[64 * blocks, 128 * blocks][usize::from(scale.is_some() && blocks == 1)..];
        require(heights.contains(&m), || {
            format!(
                "with a CTA group of {blocks}, the M of this MMA is one of {heights:?}, not {m}"
            )
        })?;
        let step = (8 * blocks) << i64::from(types[1].bits() == 8 && majors[1] == Major::Mn);
        require(n % step == 0 && n <= 256, || {
            format!("the N of this MMA is a multiple of {step} up to 256, not {n}")
        })?;

        // C++ allows fewer shapes, so this starts from its largest.
        let args = |m: i64, n: i64| {
            let types = types.iter().cloned().chain(scale.clone()).map(TemplateArg::Type);
            let sizes = [m, n].into_iter().chain(vector).map(TemplateArg::Int);
            types.chain(sizes).chain(majors.map(TemplateArg::Major)).collect::<Vec<_>>()
        };
        let pair = if blocks == 2 { "_2x1SM" } else { "" };
        let name =
            format!("SM100_MMA_{family}{pair}_{}S", if a_in_tensor_memory { 'T' } else { 'S' });
        let lacking = || refusal("cute-viz has no block-scaled MMA whose A is in tensor memory");
        let mut atom = MmaAtom::named(&name, &args(128 * blocks, 256)).ok_or_else(lacking)??;
        (atom.name.args, atom.shape_mnk) = (args(m, n), [m, n, atom.shape_mnk[2]]);
        respelled(atom)
    }
}
