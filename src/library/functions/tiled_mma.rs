//! Building a tiled MMA, and asking what each thread holds.

use super::queries::shape_of;
use super::with_layout;
use crate::algebra::{Int, Layout, Shape, Tiler, make_layout, trace};
use crate::atoms::{MmaAtom, Operand, Share, ThrCopy, ThrMma, TiledMma};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

/// Declares `mma` for an example.
macro_rules! with_mma {
    ($example:literal) => {
        concat!(
            "auto mma = make_tiled_mma(SM80_16x8x8_F32F16F16F32_TN{}, Layout<Shape<_2,_2>>{}); ",
            $example
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "make_tiled_mma(op, atom_layout_mnk?, permutation_mnk?)",
        "Repeats an MMA over warps as the layout says, and over values up to the sizes in the \
         permutation.",
        with_mma!("mma.get_thr_layout_vmnk()"),
        |call| {
            let atoms = match call.optional::<Shape>(1) {
                Ok(shape) => make_layout(&shape.unwrap_or(Shape::fixed(&[1; 3])))?,
                Err(_) => call.arg(1)?,
            };
            Ok(TiledMma::padded(call.arg(0)?, &atoms, &call.optional(2)?.unwrap_or(Tiler::KEEP))?
                .into())
        },
    ),
    Function::new(
        "TiledMMA<atom, atom_layout, permutation?>",
        "The same as a type, which needs all three modes.",
        "size(TiledMMA<MMA_Atom<UniversalFMA<float>>, Layout<Shape<_16,_16,_1>>>{})",
        |call| {
            let permutation = call.optional(2)?.unwrap_or(Tiler::by_mode([Tiler::KEEP; 3]));
            Ok(TiledMma::new(call.arg(0)?, call.arg::<Layout>(1)?, permutation)?.into())
        },
    ),
    Function::new(
        "get_slice(tiled, thr_idx)",
        "A tiled copy or MMA as one thread sees it.",
        with_mma!("mma.get_slice(37)"),
        slice,
    )
    .aliases(&["get_thread_slice"]),
    Function::new(
        "tile_size<modes...>(tiled)",
        "The size of a tiled copy's or MMA's tile, or of one mode of it. `size` counts their \
         threads.",
        with_mma!("tile_size<1>(mma)"),
        |call| Ok(tile_shape(call)?.get(&call.path()?)?.size()?.into()),
    )
    .aliases(&["tile_size_mnk"]),
    Function::new(
        "tile_shape(tiled)",
        "The shape of that tile.",
        with_mma!("tile_shape(mma)"),
        |call| Ok(tile_shape(call)?.into()),
    ),
    Function::new(
        "permutation_mnk<mode>(mma)",
        "The permutation of M, N or K.",
        with_mma!("mma.permutation_mnk<0>()"),
        |call| Ok(call.arg::<TiledMma>(0)?.permutation_of(call.template(0)?)?.into()),
    ),
    Function::new(
        "get_thr_layout_vmnk(mma)",
        "From (thread in an atom, M, N, K) to the thread's number.",
        with_mma!("mma.get_thr_layout_vmnk()"),
        |call| Ok(call.arg::<TiledMma>(0)?.threads.into()),
    ),
    Function::new(
        "get_layoutA_TV(mma)",
        "From (thread, value) to the column-major index in the tile of A (M,K), B (N,K) or C \
         (M,N).",
        with_mma!("mma.get_layoutA_TV()"),
        |call| layout_tv(call, Operand::A),
    )
    .siblings(&[
        ("get_layoutB_TV", |call| layout_tv(call, Operand::B)),
        ("get_layoutC_TV", |call| layout_tv(call, Operand::C)),
    ]),
    Function::new(
        "thrfrg_A(mma, layout)",
        "A layout as (threads, (values, repeats)).",
        with_mma!("mma.thrfrg_A((_32,_8):(_8,_1))"),
        |call| thread_fragments(call, Operand::A),
    )
    .siblings(&[
        ("thrfrg_B", |call| thread_fragments(call, Operand::B)),
        ("thrfrg_C", |call| thread_fragments(call, Operand::C)),
    ]),
    Function::new(
        "partition_A(thr_mma, tensor)",
        "One thread's part of an operand: (values, repeats down, repeats across, ...).",
        with_mma!("mma.get_slice(5).partition_A(make_identity_tensor((_64,_16)))"),
        |call| partition(call, Operand::A),
    )
    .siblings(&[
        ("partition_B", |call| partition(call, Operand::B)),
        ("partition_C", |call| partition(call, Operand::C)),
    ]),
    Function::new(
        "partition_shape_A(mma, shape)",
        "The shape of that part.",
        with_mma!("partition_shape_A(mma, (_64,_16))"),
        |call| partition_shape(call, Operand::A),
    )
    .siblings(&[
        ("partition_shape_B", |call| partition_shape(call, Operand::B)),
        ("partition_shape_C", |call| partition_shape(call, Operand::C)),
    ]),
    Function::new(
        "make_fragment_A(mma, partition)",
        "The registers for a partition, or the descriptors if the MMA reads shared memory itself.",
        with_mma!("mma.make_fragment_A(mma.get_slice(0).partition_A((_64,_16):(_16,_1))).layout()"),
        |call| fragment(call, Operand::A),
    )
    .siblings(&[
        ("make_fragment_B", |call| fragment(call, Operand::B)),
        ("make_fragment_C", |call| fragment(call, Operand::C)),
    ]),
    Function::new(
        "partition_fragment_A(thr_mma, tensor)",
        "Both steps at once. For C, a tiled MMA and a shape will do.",
        with_mma!("partition_fragment_C(mma, (_64,_64)).layout()"),
        |call| partitioned_fragment(call, Operand::A),
    )
    .siblings(&[
        ("partition_fragment_B", |call| partitioned_fragment(call, Operand::B)),
        ("partition_fragment_C", |call| partitioned_fragment(call, Operand::C)),
    ]),
];

fn layout_tv(call: &Call, operand: Operand) -> Result<Value> {
    Ok(Share::Operand(Box::new(call.arg(0)?), operand).layout_tv()?.into())
}

fn thread_fragments(call: &Call, operand: Operand) -> Result<Value> {
    let mma: TiledMma = call.arg(0)?;
    with_layout(call, 1, |layout| Ok(mma.thread_fragments(operand, layout)?))
}

fn partition(call: &Call, operand: Operand) -> Result<Value> {
    let slice: ThrMma = call.arg(0)?;
    warn_if_ragged(call, &Tiler::from_shape(&slice.mma.tile_shape(operand)?))?;
    Ok(slice.partition(operand, &call.arg(1)?)?.into())
}

fn partition_shape(call: &Call, operand: Operand) -> Result<Value> {
    Ok(call.arg::<TiledMma>(0)?.partition_shape(operand, &shape_of(call, 1)?)?.into())
}

/// A shape does for C, and for an operand in tensor memory.
fn fragment(call: &Call, operand: Operand) -> Result<Value> {
    let atom: MmaAtom = call.arg(0)?;
    if let Ok(shape) = call.arg::<Shape>(1)
        && (operand == Operand::C || atom.tmem_fragment(operand).is_some())
    {
        return Ok(atom.shaped(operand, &shape)?.into());
    }
    Ok(atom.fragment(operand, &call.arg(1)?)?.into())
}

fn partitioned_fragment(call: &Call, operand: Operand) -> Result<Value> {
    let mma: TiledMma = call.arg(0)?;
    if let (Operand::C, Ok(shape)) = (operand, call.arg::<Shape>(1)) {
        return Ok(mma.atom.accumulators(&mma.partition_shape(operand, &shape)?)?.into());
    }
    let partition = call.arg::<ThrMma>(0)?.partition(operand, &call.arg(1)?)?;
    Ok(mma.atom.fragment(operand, &partition)?.into())
}

/// CuTe rounds the number of tiles up without a word.
pub(super) fn warn_if_ragged(call: &Call, tiler: &Tiler) -> Result<()> {
    let shape = shape_of(call, 1)?;
    if trace::unrecorded(|| tiler.evenly_divides(&shape)).is_ok_and(|even| even.value() == 0) {
        let message =
            format!("tiles of {tiler} do not divide {shape}, so some threads reach past its edge");
        let help = "mask those accesses, or use a tile that divides the tensor";
        call.warn(WarningKind::Surprise, Diagnostic::new(message).help(help));
    }
    Ok(())
}

fn tile_shape(call: &Call) -> Result<Shape> {
    if let Ok(copy) = call.arg::<crate::atoms::TiledCopy>(0) {
        return Ok(copy.tiler.shape());
    }
    let mma: TiledMma = call.arg(0)?;
    (0..3).map(|axis| Ok(Shape::Leaf(mma.tile_size(axis)?))).collect()
}

fn slice(call: &Call) -> Result<Value> {
    let thread: Int = call.arg(1)?;
    let (count, slice) = match call.arg(0)? {
        Value::TiledCopy(copy) => (copy.thread_count()?, ThrCopy { copy: *copy, thread }.into()),
        Value::TiledMma(mma) => (mma.threads.cosize()?, ThrMma::new(*mma, thread)?.into()),
        other => return Err(other.mismatch("a tiled copy or a tiled MMA")),
    };
    if !(0..count.value()).contains(&thread.value()) {
        let message =
            format!("thread {} is not among the {} that take part", thread.value(), count.value());
        call.warn(WarningKind::Surprise, Diagnostic::new(message));
    }
    Ok(slice)
}
