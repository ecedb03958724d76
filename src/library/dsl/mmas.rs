//! Tiled MMAs, their partitions and their fragments.

use super::call::as_cpp;
use super::copies::{as_layouts, of_tensor};
use super::enums::Member;
use super::tensors::{fragment_like, registers, tensor_at};
use super::{Call, Entry, entry, refusal, require};
use crate::algebra::{self, AnyLayout, Layout, Shape, Tiler, Tree};
use crate::atoms::{Major, MmaAtom, Operand, Share, Storage, TemplateArg, ThrMma, TiledMma};
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("make_mma_atom(op)", |call| Ok(call.arg::<MmaAtom>(0)?.into())),
    entry("make_tiled_mma(op_or_atom, atom_layout_mnk?, permutation_mnk?)", |call| {
        tiled(call.arg(0)?, call.optional(1)?, call.optional(2)?)
    }),
];

pub(super) const MEMBERS: &[Entry] = &[
    entry("op", |call| Ok(call.receiver::<MmaAtom>()?.into())),
    entry("thr_id", |call| Ok(call.receiver::<MmaAtom>()?.threads.into())),
    entry("shape_mnk", |call| Ok(Shape::fixed(&call.receiver::<MmaAtom>()?.shape_mnk).into())),
    entry("a_dtype", |call| element(call, Operand::A)),
    entry("b_dtype", |call| element(call, Operand::B)),
    entry("acc_dtype", |call| element(call, Operand::C)),
    entry("a_major_mode", |call| Ok(Member::Major(major(&call.receiver()?, Operand::A)?).into())),
    entry("b_major_mode", |call| Ok(Member::Major(major(&call.receiver()?, Operand::B)?).into())),
    entry("tv_layout_A", |call| of_atom(call, Operand::A)),
    entry("tv_layout_B", |call| of_atom(call, Operand::B)),
    entry("tv_layout_C", |call| of_atom(call, Operand::C)),
    entry("tv_layout_A_tiled", |call| of_tile(call, Operand::A)),
    entry("tv_layout_B_tiled", |call| of_tile(call, Operand::B)),
    entry("tv_layout_C_tiled", |call| of_tile(call, Operand::C)),
    entry("size", as_cpp),
    entry("thr_layout_vmnk", |call| Ok(call.receiver::<TiledMma>()?.threads.into())),
    entry("permutation_mnk", |call| as_layouts(&call.receiver::<TiledMma>()?.permutation)),
    entry("get_tile_size(mode_idx)", |call| {
        call.cpp_with("tile_size", [call.arg(0)?], [call.receiver()?])
    }),
    entry("get_slice(thr_idx)", |call| {
        call.cpp("get_slice", [call.receiver::<TiledMma>()?.into(), call.arg(0)?])
    }),
    entry("thr_idx", |call| Ok(call.receiver::<ThrMma>()?.thread.into())),
    entry("partition_A(input_mk)", of_tensor),
    entry("partition_B(input_nk)", of_tensor),
    entry("partition_C(input_mn)", of_tensor),
    entry("partition_shape_A(shape_mk)", |call| shape_of_part(call, Operand::A)),
    entry("partition_shape_B(shape_nk)", |call| shape_of_part(call, Operand::B)),
    entry("partition_shape_C(shape_mn)", |call| shape_of_part(call, Operand::C)),
    entry("make_fragment_A(input)", |call| fragment(call, Operand::A)),
    entry("make_fragment_B(input)", |call| fragment(call, Operand::B)),
    entry("make_fragment_C(input)", |call| fragment(call, Operand::C)),
];

/// Unlike C++'s, it fills in no missing mode.
pub(super) fn tiled(
    atom: MmaAtom,
    atoms: Option<Value>,
    permutation: Option<Tiler>,
) -> Result<Value> {
    let atoms: Layout = match atoms.unwrap_or(Shape::fixed(&[1; 3]).into()) {
        layout @ Value::Layout(_) => layout.to()?,
        shape => algebra::make_layout(&shape.to()?)?,
    };
    let permutation = permutation.unwrap_or(Tiler::by_mode([Tiler::KEEP; 3]));
    Ok(TiledMma::new(atom, atoms, permutation)?.into())
}

pub(super) fn major(atom: &MmaAtom, operand: Operand) -> Result<Major> {
    let stated =
        |arg: &TemplateArg| if let TemplateArg::Major(it) = arg { Some(*it) } else { None };
    let own = atom.name.args.iter().filter_map(stated).nth(operand as usize);
    // A wgmma that has no choice is K-major.
    let implied = matches!(atom.operand(Operand::B).storage, Storage::GmmaDescriptor(_));
    own.or(implied.then_some(Major::K))
        .ok_or_else(|| refusal(format!("{} has no major modes", atom.name)))
}

fn element(call: &Call, operand: Operand) -> Result<Value> {
    let atom: MmaAtom = call.receiver()?;
    atom.require_stated()?;
    Ok(Value::Type(atom.operand(operand).element.clone()))
}

fn of_atom(call: &Call, operand: Operand) -> Result<Value> {
    Ok(call.receiver::<MmaAtom>()?.layout_tv(operand)?.into())
}

fn of_tile(call: &Call, operand: Operand) -> Result<Value> {
    Ok(Share::Operand(Box::new(call.receiver()?), operand).layout_tv()?.into())
}

fn shape_of_part(call: &Call, operand: Operand) -> Result<Value> {
    Ok(partition_shape(&call.receiver()?, operand, &call.arg(0)?)?.into())
}

/// Each count of repeats is one number, however a permutation has split it.
pub(super) fn partition_shape(mma: &TiledMma, operand: Operand, shape: &Shape) -> Result<Shape> {
    let mut modes = mma.partition_shape(operand, shape)?.modes().to_vec();
    for repeats in modes.iter_mut().skip(1).take(2) {
        *repeats = Tree::Leaf(repeats.size()?);
    }
    Ok(Tree::Tuple(modes))
}

/// From a partitioned tensor or, unless it makes descriptors, from its layout or its shape.
fn fragment(call: &mut Call, operand: Operand) -> Result<Value> {
    let (atom, input): (MmaAtom, Value) = (call.receiver()?, call.arg(0)?);
    let layout = match input.to::<AnyLayout>() {
        Ok(layout) => layout.domain()?.clone(),
        Err(_) => algebra::make_layout(&input.to()?)?,
    };
    atom.require_stated()?;
    let own = atom.operand(operand);
    match own.storage {
        Storage::Registers if operand == Operand::C => {
            registers(own.element.clone(), algebra::make_layout(&layout.shape())?)
        }
        Storage::Registers => registers(own.element.clone(), fragment_like(&layout)?),
        Storage::TensorMemory => call.cpp(call.name, [atom.into(), layout.into()]),
        _ => {
            let tensor = tensor_at(call, 0)?;
            require(tensor.layout.as_plain().is_some(), || {
                format!(
                    "a descriptor needs the swizzle on the pointer, and it is in the layout {}",
                    tensor.layout
                )
            })?;
            as_cpp(call)
        }
    }
}
