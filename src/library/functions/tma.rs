//! Making TMA atoms, and cutting tensors into their instructions.

use crate::algebra::{
    AnyLayout, Coord, Int, Layout, Mode, Shape, Tiler, Tree, coalesce, composition,
    make_identity_layout, make_layout,
};
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, CopyOp, MAX_CLUSTER_BLOCKS, Operand, Tensor, TiledMma,
    Tma, TmaError, TmaJob, TmaOp, multicast_mask,
};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

/// Declares the global tensor `m` and the shared layout `s` for an example.
macro_rules! with_tile {
    ($example:literal) => {
        concat!(
            "auto m = make_tensor(make_gmem_ptr<float>(nullptr), make_shape(640,480)); \
             auto s = Layout<Shape<_32,_8>>{}; ",
            $example
        )
    };
}

/// The same with an SM100 MMA, `mma`, and `s` for its A or B.
macro_rules! with_mma {
    ($example:literal) => {
        concat!(
            "auto m = make_tensor(make_gmem_ptr<half_t>(nullptr), make_shape(640,480)); \
             auto mma = make_tiled_mma(SM100_MMA_F16BF16_SS<half_t, half_t, float, 64, 64, \
             UMMA::Major::MN, UMMA::Major::MN>{}); auto s = Layout<Shape<Shape<_64,_16>,_1,_1>>{}; ",
            $example
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "make_tma_copy<internal_type?>(op, gtensor, slayout, cta_tiler?, cluster_size?)",
        "A tiled copy whose threads are the blocks of a cluster. `info` gives its descriptor. A \
         lone fourth argument is the cluster's size.",
        with_tile!("make_tma_copy(SM90_TMA_LOAD{}, m, s).TiledLayout_TV"),
        |call| {
            let (tiler, cluster) = match call.arguments.len() {
                5 => (call.arg(3)?, call.optional(4)?),
                _ if !call.templates.is_empty() => {
                    let error = Diagnostic::new("CuTe takes an internal type only with all five arguments");
                    return Err(error.help("add the tiler and the cluster's size, as in Shape<_128,_64>{}, _1{}"));
                }
                _ => {
                    let whole = call.arg::<AnyLayout>(2)?.shape()?.product_each()?;
                    (Tiler::from_shape(&whole), call.optional(3)?)
                }
            };
            let shares = make_layout(&cluster.unwrap_or(Tree::Leaf(Int::ONE)))?;
            tiled(call, job(call, &tiler)?, &shares)
        },
    ),
    Function::new(
        "make_tma_atom<internal_type?>(op, gtensor, slayout, cta_tiler, cluster_size?)",
        "Just the atom, for `tma_partition`.",
        with_tile!("make_tma_atom(SM90_TMA_LOAD{}, m, s, shape(s)).ValLayoutSrc"),
        |call| {
            let blocks = if call.arguments.len() == 5 { size_of(call, 4, &[])? } else { 1 };
            atom(call, job(call, &call.arg(3)?)?, blocks)
        },
    ),
    Function::new(
        "make_tma_copy_A_sm90<internal_type?>(op, gtensor, slayout, tiler_mnk, cluster_shape?)",
        "The same tiled copy for an operand of a GEMM. The blocks that need one tile share its load.",
        with_tile!(
            "make_tma_copy_A_sm90(SM90_TMA_LOAD_MULTICAST{}, m, s, Shape<_32,_64,_8>{}, \
             Shape<_1,_2,_1>{}).TiledLayout_TV"
        ),
        |call| copy_sm90(call, Operand::A),
    )
    .siblings(&[
        ("make_tma_copy_B_sm90", |call| copy_sm90(call, Operand::B)),
        ("make_tma_copy_C_sm90", |call| copy_sm90(call, Operand::C)),
    ]),
    Function::new(
        "make_tma_copy_A_sm100<internal_type?>(op, gtensor, slayout, tiler_mnk, mma)",
        "The same for one block's share of an SM100 MMA.",
        with_mma!("make_tma_copy_A_sm100(SM90_TMA_LOAD{}, m, s, Shape<_64,_64,_16>{}, mma).Tiler_MN"),
        |call| copy_sm100(call, Operand::A),
    )
    .siblings(&[
        ("make_tma_copy_B_sm100", |call| copy_sm100(call, Operand::B)),
        ("make_tma_copy_C_sm100", |call| copy_sm100(call, Operand::C)),
    ]),
    Function::new(
        "make_tma_atom_A_sm100<internal_type?>(op, gtensor, slayout, tiler_mnk, mma, cluster_vmnk)",
        "Just the atom.",
        with_mma!(
            "make_tma_atom_A_sm100(SM90_TMA_LOAD{}, m, s, Shape<_64,_64,_16>{}, mma, \
             Layout<Shape<_1,_1,_1,_1>>{}).ValLayoutSrc"
        ),
        |call| atom_sm100(call, Operand::A),
    )
    .siblings(&[("make_tma_atom_B_sm100", |call| atom_sm100(call, Operand::B))]),
    Function::new(
        "get_tma_tensor(tma, shape)",
        "The global tensor as the coordinates that the descriptor takes.",
        with_tile!("make_tma_copy<double>(SM90_TMA_LOAD{}, m, s, shape(s), _1{}).get_tma_tensor(shape(m))"),
        |call| Ok(call.arg::<CopyAtom>(0)?.require_tma()?.coordinates(&call.arg(1)?)?.into()),
    ),
    Function::new(
        "tma_partition(atom, cta_coord, cta_layout, stensor?, gtensor?)",
        "The global and the shared tensor as ((element of a box, box), rest...). Without \
         multicast, leave out the block's coordinate and layout.",
        with_tile!(
            "auto tma = make_tma_atom(SM90_TMA_LOAD{}, m, s, shape(s)); get<0>(tma_partition(tma, \
             group_modes<0,2>(make_tensor(make_smem_ptr<float>(nullptr), s)), \
             zipped_divide(tma.get_tma_tensor(shape(m)), shape(s))))"
        ),
        |call| {
            let (block, shares, first) = match call.arguments.len() {
                3 => (Coord::at(Int::ZERO), Layout::unit(), 1),
                _ => (call.arg(1)?, call.arg(2)?, 3),
            };
            let (shared, global): (Tensor, Tensor) = (call.arg(first)?, call.arg(first + 1)?);
            let parts = call.arg::<CopyAtom>(0)?.tma_partition((&block, &shares), &shared, &global)?;
            Ok(Value::Tuple(parts.map(Value::from).into()))
        },
    ),
    Function::new(
        "create_tma_multicast_mask<modes...>(cta_layout, cta_coord)",
        "A bit for each block that differs from this one only in those modes.",
        "create_tma_multicast_mask<1>(Layout<Shape<_2,_4>>{}, make_coord(1,2))",
        |call| {
            let mut modes = call.path()?.into_iter();
            let coord = modes.try_fold(call.arg(1)?, |it: Coord, mode| it.replace(mode, Coord::ALL))?;
            Ok(Int::runtime(multicast_mask(&call.arg(0)?, &coord)?).into())
        },
    ),
    Function::new(
        "sm90_cluster_shape_to_tma_atom(blocks)",
        "CUTLASS's choice of a load: with multicast, unless one block needs the tile.",
        "sm90_cluster_shape_to_tma_atom(_2{})",
        |call| {
            let blocks = call.arg::<Int>(0)?.require_static("the choice of a TMA load")?;
            Ok(TmaOp::load(blocks != 1, 1).bare().into())
        },
    ),
    Function::new(
        "AuxTmaParams<strides, dimensions, swizzle>",
        "What the type of a TMA atom keeps of its descriptor, as compilers print it.",
        "Copy_Atom<Copy_Traits<SM90_TMA_LOAD, _4096, AuxTmaParams<tuple<E<0>>, \
         Layout<Shape<_128>, Stride<E<0>>>, Swizzle<0,4,3>>>, float>::NumValSrc",
        |call| Ok(Value::Tuple(call.rest(0)?)),
    ),
];

/// `Copy_Traits<op, bits, AuxTmaParams<...>>`.
pub(super) fn traits(call: &Call) -> Result<Value> {
    let (op, bits, parameters) = (operation(call)?, call.arg(1)?, call.arg::<Value>(2)?);
    let parts = if let Value::Tuple(parts) = &parameters { &parts[..] } else { &[] };
    let [strides, dimensions, swizzle] = parts else {
        return Err(parameters.mismatch("AuxTmaParams<strides, dimensions, swizzle>"));
    };
    let mode = Tma::mode_of(swizzle.to()?).map_err(AtomError::from)?;
    let dimensions: Layout = dimensions.to()?;
    let element_bits = (Int::fixed(bits) / dimensions.size()?)?.value();
    let tma = Tma::of_type(dimensions, strides.to()?, mode, element_bits);
    Ok(op.moving(bits, Some(tma.into())).into())
}

fn operation(call: &Call) -> Result<TmaOp> {
    match call.arg::<CopyOp>(0)?.instruction {
        CopyInstruction::Tma(op) => Ok(op),
        _ => Err(call.arguments[0].value.mismatch("a TMA operation such as SM90_TMA_LOAD{}")),
    }
}

fn job(call: &Call, tiler: &Tiler) -> Result<TmaJob> {
    let global: Tensor = call.arg(1)?;
    // From an index in the first tile to its coordinate in `global`.
    let tile = composition(&make_identity_layout(&global.layout.shape()?)?, tiler)?;
    let internal = call.optional_template(0)?;
    Ok(TmaJob { global, shared: call.arg(2)?, tile, multicast: 1, internal })
}

/// For a tiler of (M, N, K, ...), without the mode that the operand lacks.
fn operand_job(call: &Call, operand: Operand) -> Result<TmaJob> {
    let whole: Tiler = call.arg(3)?;
    whole.0.mode(operand.lacked_axis())?;
    let kept = (0..).zip(whole.0.modes()).filter(|(axis, _)| *axis != operand.lacked_axis());
    job(call, &Tiler(kept.map(|(_, mode)| mode.clone()).collect()))
}

fn mma_job(call: &Call, operand: Operand) -> Result<TmaJob> {
    if operation(call)? == TmaOp::REDUCE_ADD {
        return Err(Diagnostic::new(format!("{} takes loads and plain stores", call.name)));
    }
    let job = operand_job(call, operand)?;
    // The MMA's threads are the one or two blocks that share it.
    let tile = call.arg::<TiledMma>(4)?.first_share(operand, &job.tile)?;
    Ok(TmaJob { tile, ..job })
}

fn size_of(call: &Call, position: usize, path: &[usize]) -> Result<i64> {
    Ok(super::queries::shape_of(call, position)?.get(path)?.size()?.value())
}

fn copy_sm90(call: &Call, operand: Operand) -> Result<Value> {
    let shares = match operand {
        Operand::C if call.arguments.len() == 5 => {
            return Err(Diagnostic::new(format!(
                "{} takes no cluster: C is not shared",
                call.name
            )));
        }
        Operand::C => Layout::unit(),
        _ => make_layout(&Tree::Leaf(call.arg::<Shape>(4)?.mode(operand.lacked_axis())?.size()?))?,
    };
    tiled(call, operand_job(call, operand)?, &shares)
}

fn copy_sm100(call: &Call, operand: Operand) -> Result<Value> {
    let is_multicast = operation(call)?.is_multicast;
    let shares = match operand {
        Operand::C if is_multicast => {
            return Err(Diagnostic::new(format!(
                "{} takes no multicast: C is not shared",
                call.name
            )));
        }
        Operand::C => Layout::unit(),
        _ => {
            // (block of a pair, M, N, K): blocks take different shares only along the lacked axis.
            let blocks = call.arg::<TiledMma>(4)?.threads.shape();
            let share = |(mode, extent): (usize, &Shape)| {
                let differs = is_multicast && mode == operand.lacked_axis() + 1;
                Ok(Mode::new(extent.size()?, Int::fixed(differs.into())))
            };
            let modes: Result<Vec<Mode>> = blocks.modes().iter().enumerate().map(share).collect();
            coalesce(&Layout::flat(modes?))?
        }
    };
    tiled(call, mma_job(call, operand)?, &shares)
}

fn atom_sm100(call: &Call, operand: Operand) -> Result<Value> {
    let is_multicast = operation(call)?.is_multicast;
    let blocks = if is_multicast { size_of(call, 5, &[operand.lacked_axis() + 1])? } else { 1 };
    atom(call, mma_job(call, operand)?, blocks)
}

fn tiled(call: &Call, job: TmaJob, shares: &Layout) -> Result<Value> {
    let copy = job.tiled(operation(call)?, shares)?;
    judge(call, copy.atom.require_tma()?)?;
    Ok(copy.into())
}

fn atom(call: &Call, job: TmaJob, multicast: i64) -> Result<Value> {
    let atom = TmaJob { multicast, ..job }.atom(operation(call)?)?;
    judge(call, atom.require_tma()?)?;
    Ok(atom.into())
}

/// Refuses what fails an `assert` on the host, and warns of what only the driver notices.
fn judge(call: &Call, tma: &Tma) -> Result<()> {
    let blocks = tma.job.as_ref().map_or(1, |job| job.multicast);
    if blocks > MAX_CLUSTER_BLOCKS {
        let message = format!(
            "{blocks} blocks share this load, and a multicast reaches {MAX_CLUSTER_BLOCKS}"
        );
        call.warn(WarningKind::Surprise, Diagnostic::new(message).note("CuTe does not check this"));
    }
    let Err(error) = tma.valid_map() else { return Ok(()) };
    let explained = |error: TmaError| Diagnostic::from(AtomError::from(error));
    if error.escapes_cute() {
        let note = "CuTe does not check this, and cuTensorMapEncodeTiled refuses the descriptor";
        call.warn(WarningKind::Surprise, explained(error).note(note));
    } else if !tma.is_placeholder() {
        return Err(explained(error).note("it compiles, and fails an assert when the host runs"));
    }
    Ok(())
}
