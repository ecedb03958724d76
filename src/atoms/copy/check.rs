//! CuTe's `copy` of one thread's tensors: what it compiles to, and what would go wrong on a GPU.

use std::fmt;

use super::vectorize::in_bytes;
use crate::algebra::{Layout, Tree, coalesce};
use crate::atoms::tensor::require_shared;
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, Engine, Place, Result, Side, Space, Tensor, TmaOp,
    TmemCopy, TmemError, VectorWidth, gcd, is_static, mode_size,
};

/// A copy that CuTe compiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CheckedCopy {
    ptx: String,
    /// How often one thread issues the instruction.
    count: i64,
    width: VectorWidth,
    /// Faults that CuTe does not notice.
    pub hazards: Vec<String>,
}

impl CheckedCopy {
    /// `copy(atom, source, destination)`.
    pub fn new(atom: &CopyAtom, source: &Tensor, destination: &Tensor) -> Result<CheckedCopy> {
        atom.op.require_stated()?;
        if let CopyInstruction::AutoVectorizing { assumed_alignment_bits } = atom.op.instruction {
            return CheckedCopy::automatic(source, destination, Some(assumed_alignment_bits));
        }
        if let CopyInstruction::Tma(op) = atom.op.instruction {
            return CheckedCopy::by_tma(atom, op, source, destination);
        }
        if atom.value_type.as_dense().is_none() {
            let stored = &atom.value_type.stored;
            let dense = CopyAtom::new(atom.op.clone(), stored.clone())?;
            return CheckedCopy::new(&dense, &source.recast(stored)?, &destination.recast(stored)?);
        }
        let sides = vec![(Side::Source, source.clone()), (Side::Destination, destination.clone())];
        let operands = atom.operands(sides)?;
        // A lane of ldmatrix.x1 names a row of eight elements, and gets two.
        let calls = |side, it: &Tensor| -> Result<_> {
            let (size, each) = (it.layout.size()?.value(), atom.value_count(side)?.value());
            Ok((size % each == 0).then_some(size / each))
        };
        let (reads, writes) =
            (calls(Side::Source, source)?, calls(Side::Destination, destination)?);
        let mut hazards = size_hazard(source, destination)?;
        hazards.retain(|_| reads.is_none() || reads != writes);
        if atom.op.as_tmem().is_some() {
            // The sides differ in size: in tensor memory, a thread names the whole warp's data.
            hazards.clear();
        } else {
            require_addressable(source, destination)?;
        }
        for (side, values) in &operands {
            hazards.extend(atom.hazards(*side, values)?);
        }
        let is_store = matches!(atom.op.as_tmem(), Some(TmemCopy::Transfer(it)) if it.memory == Side::Destination);
        let (whole, (side, one)) =
            if is_store { (source, &operands[0]) } else { (destination, &operands[1]) };
        let per_call = one.layout.size()?.value();
        let bits = mode_size(&atom.op.port(*side).bits, 1)?.value();
        Ok(CheckedCopy {
            ptx: atom.op.ptx.clone(),
            count: whole.layout.size()?.value() / per_call.max(1),
            width: VectorWidth { bits, limit: None },
            hazards,
        })
    }

    /// One side is shared memory, and the other the descriptor's coordinates.
    fn by_tma(
        atom: &CopyAtom,
        op: TmaOp,
        source: &Tensor,
        destination: &Tensor,
    ) -> Result<CheckedCopy> {
        let is_load = op.shared == Side::Destination;
        let (shared, global) = if is_load { (destination, source) } else { (source, destination) };
        if is_load && !atom.has_barrier {
            return Err(AtomError::NoBarrier);
        }
        require_shared(&shared.engine, "a copy by TMA")?;
        if !matches!(global.engine, Engine::Coordinates(_)) {
            return Err(AtomError::NoCoordinates { found: global.engine.to_string() });
        }
        let sides = vec![(Side::Source, source.clone()), (Side::Destination, destination.clone())];
        let one_box = atom.peeled(sides)?.swap_remove(usize::from(is_load)).1;
        let (mut hazards, per_box) =
            (size_hazard(source, destination)?, atom.value_count(op.shared)?);
        let places = coalesce(one_box.layout.domain()?)?;
        let is_run = matches!(places.0, Tree::Leaf(run) if run.extent.value() == per_box.value() && run.stride.scale.value() == 1);
        if !is_run && per_box.value() > 1 {
            hazards.push(format!(
                "TMA moves a box as {} adjacent elements, but the {} has it at {places}",
                per_box.value(),
                op.shared
            ));
        }
        let bits = mode_size(&atom.op.port(op.shared).bits, 1)?.value();
        let count = shared.layout.size()?.value() / one_box.layout.size()?.value().max(1);
        Ok(CheckedCopy {
            ptx: atom.op.ptx.clone(),
            count,
            width: VectorWidth { bits, limit: None },
            hazards,
        })
    }

    /// A copy that assigns each element by itself.
    pub fn one_by_one(source: &Tensor, destination: &Tensor) -> Result<CheckedCopy> {
        let width =
            VectorWidth { bits: destination.require_element("a copy")?.bits(), limit: None };
        let (count, hazards) =
            (destination.layout.size()?.value(), size_hazard(source, destination)?);
        Ok(CheckedCopy { ptx: "ld, st".into(), count, width, hazards })
    }

    /// An auto-vectorizing copy. With no alignment given, CuTe assumes 128 bits of static layouts.
    pub fn automatic(
        source: &Tensor,
        destination: &Tensor,
        assumed_bits: Option<i64>,
    ) -> Result<CheckedCopy> {
        require_addressable(source, destination)?;
        let all_static =
            is_static(source.layout.domain()?) && is_static(destination.layout.domain()?);
        let assumed_bits = assumed_bits.unwrap_or(if all_static { 128 } else { 8 });
        let width = VectorWidth::between(source, destination, assumed_bits)?;
        let element_bits = destination.require_element("a copy")?.bits();
        let mut hazards = size_hazard(source, destination)?;
        if width.bits > element_bits {
            hazards.extend(vector_hazards(Side::Source, source, width.bits)?);
            hazards.extend(vector_hazards(Side::Destination, destination, width.bits)?);
        }
        let count = destination.layout.size()?.value() / (width.bits / element_bits);
        Ok(CheckedCopy { ptx: "ld, st".into(), count, width, hazards })
    }
}

impl CopyAtom {
    /// Of the values of one instruction.
    fn hazards(&self, side: Side, values: &Tensor) -> Result<Vec<String>> {
        let own = overrun_hazard(self, side, values)?
            .into_iter()
            .chain(space_hazard(self, side, values)?);
        Ok(own.chain(vector_hazards(side, values, self.op.port(side).unit_bits)?).collect())
    }

    /// Whether one side of a copy compiles, and has no fault that CuTe misses.
    pub fn is_sound_on(&self, side: Side, partition: &Tensor) -> bool {
        let operands = self.operands(vec![(side, partition.clone())]);
        operands.and_then(|it| self.hazards(side, &it[0].1)).is_ok_and(|found| found.is_empty())
    }
}

impl fmt::Display for CheckedCopy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {} a thread, with {}", self.count, in_bytes(self.width.bits), self.ptx)?;
        self.width.limit.iter().try_for_each(|limit| write!(f, "; no wider, because {limit}"))
    }
}

fn require_addressable(source: &Tensor, destination: &Tensor) -> Result<()> {
    if source.is_in_tmem() || destination.is_in_tmem() {
        return Err(TmemError::NotAddressable.into());
    }
    Ok(())
}

fn size_hazard(source: &Tensor, destination: &Tensor) -> Result<Vec<String>> {
    let (read, written) = (source.layout.size()?.value(), destination.layout.size()?.value());
    let hazard = format!("the source has {read} elements, but the destination has {written}");
    Ok(Vec::from_iter((read != written).then_some(hazard)))
}

/// CuTe rounds a side's values up to whole registers, so too few of them compile.
fn overrun_hazard(atom: &CopyAtom, side: Side, values: &Tensor) -> Result<Option<String>> {
    let moved = mode_size(&atom.op.port(side).bits, 1)?.value();
    let held =
        values.layout.size()?.value().saturating_mul(values.require_element("a copy")?.bits());
    Ok((held < moved).then(|| {
        let (moved, held) = (in_bytes(moved), in_bytes(held));
        format!(
            "{} moves {moved} at once, but the {side} has {held} there, so it runs past them",
            atom.op
        )
    }))
}

fn space_hazard(atom: &CopyAtom, side: Side, tensor: &Tensor) -> Result<Option<String>> {
    use CopyInstruction::*;
    let (wanted, space) = match atom.op.instruction {
        CpAsync { .. } if side == Side::Source => (Space::Global, "global"),
        CpAsync { .. } => (Space::Shared, "shared"),
        Matrix { memory, .. } | ByteMatrix { memory, .. } if memory == side => {
            (Space::Shared, "shared")
        }
        Global256 { memory } if memory == side => (Space::Global, "global"),
        _ => return Ok(None),
    };
    let (found, pointer) =
        (tensor.engine.as_pointer().map(|pointer| pointer.space), tensor.engine.to_string());
    match (found, atom.op.instruction) {
        (Some(found), _) if found == wanted => Ok(None),
        (_, CpAsync { zero_fill: true, .. }) => {
            Err(AtomError::WrongSpace { operation: "cp.async", space, pointer })
        }
        (Some(Space::Generic) | None, _) => Ok(None),
        _ => {
            Ok(Some(format!("the {side} of {} must be in {space} memory, not {pointer}", atom.op)))
        }
    }
}

/// Whether vectors of `unit_bits` are aligned and unbroken, for this thread and for those whose
/// parts were sliced away.
fn vector_hazards(side: Side, values: &Tensor, unit_bits: i64) -> Result<Vec<String>> {
    let Some(pointer) = values.engine.as_pointer() else { return Ok(Vec::new()) };
    let (element_bits, mut hazards) = (pointer.element.bits(), Vec::new());
    let vector = in_bytes(unit_bits);
    let swizzles =
        [(pointer.swizzle, 8), (values.layout.as_swizzled().map(|parts| parts.0), element_bits)];
    for (swizzle, bits) in swizzles {
        if let Some(swizzle) = swizzle.filter(|swizzle| bits << swizzle.base() < unit_bits) {
            hazards.push(format!(
                "{swizzle} reorders the inside of the {side}'s vectors of {vector}, which CuTe \
                 moves whole, so the data will be scrambled"
            ));
        }
    }
    let steps = gcd(
        values.sliced_away.step_bits,
        steps_bits(values.layout.domain()?, element_bits, unit_bits)?,
    );
    let place_bits = match pointer.place {
        Place::Unknown => 0,
        Place::Aligned(bytes) | Place::At(bytes) => bytes % unit_bits * 8,
    };
    let start_bits = match pointer.place {
        Place::At(_) => place_bits + pointer.offset_bits % unit_bits,
        _ => gcd(place_bits, pointer.offset_bits),
    };
    let aligned_bits = gcd(gcd(start_bits, steps), unit_bits);
    if matches!(pointer.space, Space::Global | Space::Shared) && aligned_bits < unit_bits {
        hazards.push(format!(
            "the {side} is misaligned: its vectors of {vector} start at multiples of only {}. \
             CuTe compiles this, and a GPU faults",
            in_bytes(aligned_bits)
        ));
    }
    Ok(hazards)
}

/// The gcd of the strides that lead from one vector to another.
fn steps_bits(values: &Layout, element_bits: i64, unit_bits: i64) -> Result<i64> {
    let modes = coalesce(values)?.flat_modes().into_iter().filter(|mode| mode.extent.value() > 1);
    let strides = modes.map(|mode| mode.stride.scale.value().saturating_mul(element_bits));
    Ok(strides.filter(|stride| stride.saturating_abs() >= unit_bits).fold(0, gcd))
}
