//! Whether one thread's values form the vectors that an instruction moves, and if not, why.

use std::fmt;

use crate::algebra::{
    Cast, Coord, Int, Layout, Swizzle, Tree, coalesce, make_fragment_like, max_alignment,
    max_common_vector, nullspace,
};
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, Place, Result, Side, Tensor, TmemCopy, gcd, mode_size,
};

/// What ends a run of adjacent elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The stride would continue the run, but the compiler does not know it.
    RuntimeStride {
        stride: i64,
    },
    RuntimeExtent {
        extent: i64,
    },
    Gap {
        run: i64,
        stride: i64,
    },
    Swizzle(Swizzle),
    /// Runs start at multiples of only this many bits.
    Misaligned {
        step_bits: i64,
    },
    AssumedAlignment {
        bits: i64,
    },
    /// The thread has no more values, or the other side holds them in another order.
    Values {
        run: i64,
    },
    /// The two sides' types differ, or are narrower than a byte.
    ElementType,
}

impl Obstacle {
    /// The first obstacle among `values`, read in order, to a run of `wanted` elements.
    fn find(values: &Layout, swizzle: Option<Swizzle>, wanted: i64) -> Result<Obstacle> {
        let mut run = 1;
        for mode in coalesce(values)?.flat_modes().iter().filter(|mode| mode.extent.value() > 1) {
            let (extent, stride) = (mode.extent.value(), mode.stride.scale.value());
            match swizzle {
                _ if run >= wanted => break,
                Some(swizzle) if run == 1 << swizzle.base() => {
                    return Ok(Obstacle::Swizzle(swizzle));
                }
                _ if stride != run => return Ok(Obstacle::Gap { run, stride }),
                _ if !mode.stride.scale.is_static() => {
                    return Ok(Obstacle::RuntimeStride { stride });
                }
                _ if !mode.extent.is_static() => return Ok(Obstacle::RuntimeExtent { extent }),
                _ => run = run.saturating_mul(extent),
            }
        }
        Ok(match swizzle {
            Some(swizzle) if 1 << swizzle.base() < run.min(wanted) => Obstacle::Swizzle(swizzle),
            _ => Obstacle::Values { run },
        })
    }

    pub fn remedy(&self) -> String {
        match self {
            Obstacle::RuntimeStride { stride: value }
            | Obstacle::RuntimeExtent { extent: value } => {
                format!("make it static: _{value}, or Int<{value}>{{}} in C++")
            }
            Obstacle::Swizzle(_) => "raise the swizzle's M, or use a narrower atom".into(),
            Obstacle::Misaligned { .. } => "pad by whole vectors, or swizzle instead".into(),
            Obstacle::AssumedAlignment { .. } => {
                "use AutoVectorizingCopy, which assumes 128".into()
            }
            Obstacle::ElementType => "convert in registers, or recast both sides".into(),
            Obstacle::Gap { .. } | Obstacle::Values { .. } => {
                "lay each thread's values along the mode of stride 1, or use a narrower or \
                 transposing atom"
                    .into()
            }
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Obstacle::RuntimeStride { stride } => {
                write!(f, "the stride {stride} is a run-time value")
            }
            Obstacle::RuntimeExtent { extent } => {
                write!(f, "the extent {extent} is a run-time value")
            }
            Obstacle::Gap { run: 1, stride } => {
                write!(f, "a thread's values have the stride {stride}")
            }
            Obstacle::Gap { run, stride } => {
                write!(f, "after {run} adjacent values comes the stride {stride}")
            }
            Obstacle::Swizzle(swizzle) => {
                write!(
                    f,
                    "the swizzle {swizzle} keeps only runs of {} together",
                    1_i64 << swizzle.base()
                )
            }
            Obstacle::Misaligned { step_bits } => {
                write!(f, "its addresses are aligned to only {}", in_bytes(*step_bits))
            }
            Obstacle::AssumedAlignment { bits } => {
                write!(f, "the atom assumes {bits}-bit alignment")
            }
            Obstacle::Values { run } => {
                write!(f, "a thread's values are adjacent only in runs of {run}")
            }
            Obstacle::ElementType => {
                f.write_str("the elements are converted, or narrower than a byte")
            }
        }
    }
}

pub(super) fn in_bytes(bits: i64) -> String {
    match bits {
        8 => "1 byte".into(),
        _ if bits % 8 == 0 => format!("{} bytes", bits / 8),
        _ => format!("{bits} bits"),
    }
}

/// The width that an auto-vectorizing copy gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct VectorWidth {
    pub bits: i64,
    /// What keeps it below 128 bits.
    pub limit: Option<Obstacle>,
}

const WIDEST_BITS: i64 = 128;

impl VectorWidth {
    /// What CuTe can prove about both tensors, given the alignment that the atom assumes.
    pub fn between(
        source: &Tensor,
        destination: &Tensor,
        assumed_bits: i64,
    ) -> Result<VectorWidth> {
        let element_bits = destination.require_element("a copy")?.bits();
        let run = source.common_vector(destination)?.value();
        if run == 0 {
            return Ok(VectorWidth { bits: element_bits, limit: Some(Obstacle::ElementType) });
        }
        let run_bits = gcd(run.saturating_mul(element_bits), WIDEST_BITS);
        let aligned_bits = match run {
            1 => WIDEST_BITS,
            _ => gcd(source.provable_alignment_bits()?, destination.provable_alignment_bits()?),
        };
        let (aligned_bits, assumed_bits) = if assumed_bits == super::op::NOT_ASSUMED {
            let starts = gcd(source.start_alignment_bits(), destination.start_alignment_bits());
            (gcd(aligned_bits, starts), WIDEST_BITS)
        } else {
            (aligned_bits, assumed_bits)
        };
        let bits = gcd(gcd(run_bits, aligned_bits), assumed_bits).max(element_bits);
        let limit = if bits >= WIDEST_BITS {
            None
        } else if run_bits <= bits {
            let wanted = WIDEST_BITS / element_bits;
            let of = |side: &Tensor| {
                Obstacle::find(side.layout.domain()?, side.swizzle_of_elements(), wanted)
            };
            let mut obstacles = [of(source)?, of(destination)?].into_iter();
            let specific = obstacles.find(|obstacle| !matches!(obstacle, Obstacle::Values { .. }));
            specific.or(Some(Obstacle::Values { run }))
        } else if assumed_bits <= bits {
            Some(Obstacle::AssumedAlignment { bits: assumed_bits })
        } else {
            Some(Obstacle::Misaligned { step_bits: gcd(aligned_bits, WIDEST_BITS) })
        };
        Ok(VectorWidth { bits, limit })
    }

    /// The width between one thread's partition and a register fragment made like it.
    pub fn against_registers(partition: &Tensor, assumed_bits: i64) -> Result<VectorWidth> {
        let layout = make_fragment_like(partition.layout.domain()?)?;
        let element = partition.require_element("a copy")?;
        let registers = Tensor::in_memory(crate::atoms::Space::Generic, element, layout.into())?;
        VectorWidth::between(partition, &registers, assumed_bits)
    }
}

impl Tensor {
    /// What divides the first address of this part and of every other thread's; 0 if anything does.
    fn start_alignment_bits(&self) -> i64 {
        let Some(pointer) = self.engine.as_pointer() else { return 0 };
        let place_bits = match pointer.place {
            Place::Unknown => 0,
            Place::Aligned(bytes) | Place::At(bytes) => bytes % WIDEST_BITS * 8,
        };
        gcd(gcd(place_bits, pointer.offset_bits), self.sliced_away.step_bits)
    }

    /// CuTe's `max_common_vector` of tensors, which is 0 unless both hold one type of whole bytes.
    pub fn common_vector(&self, other: &Tensor) -> Result<Int> {
        match (self.engine.as_pointer(), other.engine.as_pointer()) {
            (Some(own), Some(theirs))
                if own.element == theirs.element && own.element.bits() >= 8 =>
            {
                Ok(max_common_vector(&self.layout, &other.layout)?)
            }
            _ => Ok(Int::ZERO),
        }
    }

    /// CuTe's `max_alignment` of a tensor. It trusts the pointer and every run-time stride.
    pub fn provable_alignment_bits(&self) -> Result<i64> {
        let swizzle = self.engine.as_pointer().and_then(|pointer| pointer.swizzle);
        let bits = self.require_element("max_alignment")?.bits();
        let of_layout = max_alignment(&self.layout)?.value().saturating_mul(bits);
        Ok(gcd(swizzle.map_or(0, |swizzle| 8 << swizzle.base()), of_layout))
    }
}

impl CopyAtom {
    /// Checks, as CuTe does at compile time, that one thread's partition of one side forms the
    /// atom's operands. An auto-vectorizing atom accepts anything.
    pub fn check_vectorizes(&self, side: Side, partition: &Tensor) -> Result<()> {
        match self.op.instruction {
            CopyInstruction::AutoVectorizing { .. } => Ok(()),
            _ => self.operands(vec![(side, partition.clone())]).map(drop),
        }
    }

    /// Peels repeats off the sides until one instruction's operands are left, and checks those.
    pub(super) fn operands(&self, sides: Vec<(Side, Tensor)>) -> Result<Vec<(Side, Tensor)>> {
        let sides = self.peeled(sides)?;
        sides.iter().try_for_each(|(side, values)| self.require_units(*side, values))?;
        Ok(sides)
    }

    pub(super) fn peeled(&self, mut sides: Vec<(Side, Tensor)>) -> Result<Vec<(Side, Tensor)>> {
        loop {
            if let [(_, source), (_, destination)] = &sides[..] {
                require_matching(source.layout.domain()?, destination.layout.domain()?)?;
            }
            let mut whole = false;
            for (side, tensor) in &mut sides {
                let rank = tensor.layout.rank()?;
                if rank > 1 {
                    let grouped = tensor.lift(|layout| layout.0.group(1, rank).map(Layout))?;
                    *tensor =
                        grouped.slice(&Coord::pair(Coord::ALL, Coord::at(Int::runtime(0))))?;
                }
                whole |= tensor.layout.size()? == self.value_count(*side)?;
            }
            if whole {
                return Ok(sides);
            }
            for (side, tensor) in &mut sides {
                if let Tree::Leaf(mode) = tensor.layout.domain()?.0 {
                    let (op, wanted) = (self.op.to_string(), self.value_count(*side)?);
                    return Err(AtomError::PartitionMismatch {
                        op,
                        side: *side,
                        wanted,
                        found: mode.extent,
                    });
                }
                *tensor = tensor.lift(|layout| layout.get(&[0]))?;
            }
        }
    }

    fn require_units(&self, side: Side, values: &Tensor) -> Result<()> {
        if let Some(copy) = self.op.as_tmem() {
            copy.check_operand(side, values)?;
            if side == copy.memory() || matches!(copy, TmemCopy::FromShared(_)) {
                return Ok(());
            }
        }
        let (port, element_bits) = (self.op.port(side), values.require_element("a copy")?.bits());
        let units = (mode_size(&port.bits, 1)? / Int::fixed(port.unit_bits))?;
        let recast = values.layout.recast(element_bits, port.unit_bits);
        if recast.and_then(|layout| layout.size()) == Ok(units) {
            return Ok(());
        }
        let (op, found) = (self.op.to_string(), values.layout.size()?);
        let wanted = (mode_size(&port.bits, 1)? / Int::fixed(element_bits))?;
        if found.value() != wanted.value() {
            return Err(AtomError::PartitionMismatch { op, side, wanted, found });
        }
        let (layout, run) = (values.layout.domain()?, port.unit_bits / element_bits);
        let obstacle = match Obstacle::find(layout, values.swizzle_of_elements(), run)? {
            // Each unit is contiguous, so it is the step from one to the next that fails.
            Obstacle::Values { run: adjacent } if adjacent >= run => Obstacle::Misaligned {
                step_bits: gcd(values.provable_alignment_bits()?, port.unit_bits),
            },
            obstacle => obstacle,
        };
        let values = values.layout.to_string();
        Err(AtomError::NotVectorizable { op, side, values, bits: port.unit_bits, obstacle })
    }
}

/// Both sides must repeat the instruction equally often, and never write one place from two.
fn require_matching(source: &Layout, destination: &Layout) -> Result<()> {
    let (from, to) = (source.to_string(), destination.to_string());
    if source.rank() != destination.rank() {
        return Err(AtomError::CopyMismatch { what: "ranks", from, to });
    }
    if source.rank() == 1 || !source.shape().is_static() || !destination.shape().is_static() {
        return Ok(());
    }
    let repeats = |side: &Layout| side.0.take(1, side.rank()).map(Layout);
    let (read, written) = (repeats(source)?, repeats(destination)?);
    if read.size()? != written.size()? {
        return Err(AtomError::CopyMismatch { what: "numbers of repeats", from, to });
    }
    let is_one_source = read.compose(&nullspace(&written)?)?.cosize()?.is(1);
    if is_one_source { Ok(()) } else { Err(AtomError::AmbiguousScatter { from, to }) }
}
