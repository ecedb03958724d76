//! The access that a partition stands for, over all its threads.

use foldhash::HashSet;

use crate::algebra::{Coord, Int, Layout, Mode, Tiler, Tree, right_inverse};
use crate::analysis::{Access, AccessError, BulkRequest, Lanes, Pattern};
use crate::atoms::{
    CopyAtom, CopyInstruction, CopyOp, Place, Side, Tensor, ThrMma, TiledCopy, VectorWidth,
};
use crate::hardware::Operation;
use crate::read::survey::{ASSUMED_BITS, Mover, open_width};
use crate::source::{Diagnostic, Result};

/// The tensor as a tile: `tma_partition` has its matrix in one mode.
pub(super) fn tile_of(mover: &Mover, tensor: &Tensor) -> Result<Tensor> {
    let Mover::Tma { is_grouped: true, .. } = mover else { return Ok(tensor.clone()) };
    Ok(tensor.lift(|layout| {
        let modes = layout.modes();
        let stage = modes.iter().take(1).flat_map(Layout::modes);
        Ok(Layout::from_modes(stage.chain(modes.iter().skip(1).cloned())))
    })?)
}

/// With the side of it that the tensor is.
pub(super) fn pattern_of(mover: &Mover, side: Side, tensor: &Tensor) -> Result<(Pattern, Side)> {
    let plain = || -> Result<CopyAtom> {
        // The DSL's pointers promise an alignment, and it assumes no more.
        let is_promised =
            tensor.engine.stored().is_some_and(|it| matches!(it.place, Place::Aligned(_)));
        let op =
            if is_promised { CopyOp::widest_aligned() } else { CopyOp::automatic(ASSUMED_BITS) };
        Ok(CopyAtom::new(op, tensor.require_element("a copy")?)?)
    };
    let pattern = match mover {
        Mover::Copy(copy) => of_copy(copy.clone(), side, tensor)?,
        Mover::Values { copy, .. } if copy.atom.op.threads().size()?.value() > 1 => {
            return Err(open_width(
                "it is partitioned for a warp's instruction, and copied without it",
            ));
        }
        Mover::Values { copy, is_by_element } => {
            let copy = TiledCopy::new(plain()?, copy.thread_values.clone(), copy.tiler.clone())?;
            let part = copy.partition(side, tensor, Int::runtime(0))?;
            if *is_by_element && part.common_vector(&part)?.value() > 1 {
                let why = "the compiler decides how many of a thread's adjacent elements one instruction takes";
                return Err(Diagnostic::new(why).help("audit the kernel's PTX"));
            }
            of_copy(copy, side, tensor)?
        }
        Mover::Operand(mma, operand) => {
            let part = ThrMma::new(mma.clone(), Int::runtime(0))?.partition(*operand, tensor)?;
            require_one_width(&part, ASSUMED_BITS)?;
            Pattern::Copy(Box::new(TiledCopy::for_operand(plain()?, mma, *operand)?))
        }
        Mover::Threads(threads, kept) => of_threads(threads, kept.as_ref(), tensor)?,
        Mover::Tma { atom, .. } => {
            let CopyInstruction::Tma(op) = atom.op.instruction else {
                return Err(Diagnostic::new(format!("{} is no operation of TMA", atom.op)));
            };
            let printed = op.printed_box.map(|it| (it, atom.value_type.stored.clone()));
            let request = BulkRequest { printed, ..BulkRequest::of_atom(atom.op.tma.clone()) };
            return Ok((Pattern::Tma(request), op.shared));
        }
        Mover::Descriptor { core, .. } => Pattern::Descriptor(*core),
    };
    Ok((pattern, side))
}

/// A descriptor that suits the tile must also be the one that this MMA takes.
pub(super) fn require_fragment(mover: &Mover, tensor: &Tensor) -> Result<()> {
    let Mover::Descriptor { atom, operand, mma, .. } = mover else { return Ok(()) };
    let part = match mma {
        Some(mma) => ThrMma::new(mma.clone(), Int::runtime(0))?.partition(*operand, tensor)?,
        None => tensor.clone(),
    };
    Ok(atom.fragment(*operand, &part).map(drop)?)
}

fn of_copy(copy: TiledCopy, side: Side, tensor: &Tensor) -> Result<Pattern> {
    if let Some(assumed_bits) = copy.atom.op.assumed_alignment_bits() {
        require_one_width(&copy.partition(side, tensor, Int::runtime(0))?, assumed_bits)?;
    }
    Ok(Pattern::Copy(Box::new(copy)))
}

/// Kernels copy a part whole or slice by slice. Only vectors within mode 0 are the same either way.
fn require_one_width(part: &Tensor, assumed_bits: i64) -> Result<()> {
    let first = part.lift(|layout| layout.get(&[0]))?;
    let [whole, first] = [part, &first].map(|it| VectorWidth::against_registers(it, assumed_bits));
    if whole?.bits == first?.bits {
        return Ok(());
    }
    Err(open_width("a vector would span several modes of a thread's part"))
}

fn of_threads(threads: &Layout, kept: Option<&Coord>, tensor: &Tensor) -> Result<Pattern> {
    let own = kept.map_or(Ok(threads.clone()), |kept| threads.dice(kept))?;
    let Some(kept) = kept.filter(|_| own.size() != threads.size()) else {
        return Ok(Pattern::Threads(own));
    };
    // Threads that differ only in the modes which are left out share their elements.
    let inverse = right_inverse(threads)?;
    if inverse.size()?.value() != threads.size()?.value() {
        return Err(AccessError::NotThreads { layout: threads.to_string() }.into());
    }
    let (mut step, mut modes) = (1, Vec::new());
    for (mode, choice) in threads.modes().iter().zip(kept.modes()) {
        let extent = mode.size()?.value();
        let is_kept = match choice {
            Tree::Leaf(_) => *choice != Coord::ALL,
            Tree::Tuple(_) => return Err(Diagnostic::new("a nested projection is not followed")),
        };
        modes.push(Mode::fixed(extent, if is_kept { step } else { 0 }));
        step *= if is_kept { extent } else { 1 };
    }
    // (thread, one value), to the index in one block of threads
    let owners = Layout::from_modes([Layout::flat(modes).compose(&inverse)?, Layout::unit()]);
    let scalar = CopyAtom::new(CopyOp::automatic(8), tensor.require_element("an access")?)?;
    let tiler = Tiler::from_shape(&own.shape().product_each()?);
    Ok(Pattern::Copy(Box::new(TiledCopy::new(scalar, owners, tiler)?)))
}

/// Whether a thread has more adjacent elements than one of its plain loads or stores takes.
pub(super) fn may_be_merged(access: &Access) -> bool {
    let is_plain =
        |it: &&Lanes| matches!(it.instruction.operation, Operation::Load | Operation::Store);
    let Some(lanes) = access.lanes().filter(is_plain) else { return false };
    let width = lanes.instruction.width_bytes;
    let own = lanes.issued(&access.tile).take(lanes.steps as usize);
    let own: HashSet<_> = own.filter_map(|it| it.lanes.addresses[0]).collect();
    8 * width < ASSUMED_BITS && own.iter().any(|address| own.contains(&(address + width)))
}
