//! The access that a TiledCopy makes: the instruction that CuTe issues, over the whole tile.

use super::pattern::{Modes, adjacent_halves, layout_of, modes_of, split_off, vector_length};
use super::{AccessError, Bound, Lanes, Result, Tile};
use crate::algebra::{Int, Layout, Mode, Shape, Tree, logical_divide, make_layout, right_inverse};
use crate::atoms::{CopyAtom, CopyInstruction, Side, TiledCopy, VectorWidth};
use crate::hardware::Operation;

/// The tile's modes, each rounded up to whole blocks of the copy and set so far apart that no two
/// can merge. Every stride of a partition of it then lies along one mode.
struct Frame {
    limits: Vec<i64>,
    layout: Layout,
    /// The rounded extent and the stride of each mode.
    modes: Modes,
}

impl Frame {
    fn new(copy: &TiledCopy, tile: &Tile) -> Result<Frame> {
        let limits = tile.extents.clone();
        // CuTe lets a tiler that is no tuple divide only a tile of one mode.
        let is_bare = copy.tiler.0.as_leaf().is_some();
        let ones = Shape::fixed(&vec![1; limits.len()]);
        // Dividing a single element brings in the gaps of a tiler with strides.
        let block = logical_divide(&make_layout(&ones)?, &copy.tiler)?.shape();
        let block = if is_bare { Tree::Leaf(block.size()?) } else { block.product_each()? };
        let (mut modes, mut stride) = (Vec::new(), Int::ONE);
        for (&limit, &step) in limits.iter().zip(block.leaves()) {
            let extent = (Int::fixed(limit).ceil_div(step)? * step)?;
            modes.push(Mode::fixed(extent.value(), stride.value()));
            stride = Int::product([stride, extent, Int::fixed(2)])?;
        }
        let layout = Layout::flat(modes);
        Ok(Frame { limits, modes: modes_of(&layout)?, layout })
    }

    /// `modes` of a partition, with each step along mode `n` of the tile counting `weight(n)`.
    fn weighted(&self, modes: &[(i64, i64)], weight: impl Fn(usize) -> i64) -> Modes {
        let sum = |step: i64| {
            let along = |(at, (extent, stride)): (usize, &(i64, i64))| {
                step / stride % (2 * extent) * weight(at)
            };
            self.modes.iter().enumerate().map(along).sum()
        };
        modes.iter().map(|&(extent, step)| (extent, sum(step))).collect()
    }

    fn in_indices(&self, modes: &[(i64, i64)]) -> Modes {
        self.weighted(modes, |mode| self.limits[..mode].iter().product())
    }

    /// One bound for each edge of the tile that `slots` pass.
    fn bounds(&self, slots: &Modes, vector: &Modes) -> Result<Vec<Bound>> {
        let reach = |modes: &Modes| modes.iter().map(|(size, step)| (size - 1) * step).sum::<i64>();
        let mut bounds = Vec::new();
        for (mode, &limit) in self.limits.iter().enumerate() {
            let along = |modes| self.weighted(modes, |at| i64::from(at == mode));
            let (slots, length) = (along(slots), reach(&along(vector)) + 1);
            if reach(&slots) + length <= limit {
                continue;
            } else if limit % length != 0 {
                return Err(AccessError::VectorOverEdge { mode, extent: limit, length });
            }
            bounds.push(Bound { mode, coordinate: layout_of(&slots), limit });
        }
        Ok(bounds)
    }
}

impl Lanes {
    /// Takes the operation of `atom`, which must have memory on this access's side.
    pub(super) fn with_atom(self, atom: &CopyAtom) -> Result<Lanes> {
        atom.require_whole_elements()?;
        let op = atom.op.to_string();
        match atom.op.instruction {
            CopyInstruction::Matrix { memory, .. }
            | CopyInstruction::ByteMatrix { memory, .. }
            | CopyInstruction::Global256 { memory }
                if memory != self.side =>
            {
                Err(AccessError::WrongSide { ptx: atom.op.ptx.clone(), memory })
            }
            CopyInstruction::Matrix { memory, matrices, transposed } => {
                let store = memory == Side::Destination;
                let held = atom.values(if store { Side::Source } else { Side::Destination });
                let operation =
                    Operation::Matrix { store, matrices: matrices as usize, transposed };
                Ok(Lanes { registers: Some(held.clone()), ..self.issuing(operation, 16) })
            }
            CopyInstruction::CpAsync { bytes, bypasses_l1, .. } => {
                Ok(self.issuing(Operation::CpAsync { bypasses_l1 }, bytes))
            }
            CopyInstruction::ByteMatrix { memory, form, rows } => {
                let held = if memory == Side::Source { Side::Destination } else { Side::Source };
                // From (element, lane) to the data, whose rows need not be in the lanes' order.
                let addressed = Layout(atom.values(memory).0.select(&[1, 0])?);
                let registers = Some(right_inverse(&addressed)?.compose(atom.values(held))?);
                let operation = Operation::ByteMatrix { form, rows: rows as usize };
                Ok(Lanes { registers, ..self.issuing(operation, 16) })
            }
            // Whichever it is, it loads as wide.
            CopyInstruction::Unstated { plain_bits: Some(_) } if self.side == Side::Source => {
                Ok(self)
            }
            CopyInstruction::Unstated { .. } => Ok(atom.op.require_stated().map(|()| self)?),
            CopyInstruction::Tmem(_) => {
                Err(AccessError::TensorMemory { what: format!("{op} is for") })
            }
            CopyInstruction::RegisterOnly => Err(AccessError::NoMemory { op }),
            _ => Ok(self),
        }
    }

    pub(super) fn of_copy(self, copy: &TiledCopy, tile: &Tile) -> Result<Lanes> {
        // The Python DSL also makes copies that do not fill their atoms.
        TiledCopy::new(copy.atom.clone(), copy.thread_values.clone(), copy.tiler.clone())?;
        let (side, mut access) = (self.side, self.with_atom(&copy.atom)?);
        let partition = copy.partition(side, &tile.tensor, Int::runtime(0)).map_err(|error| {
            let is_swizzled = tile.tensor.layout.as_composed().is_some();
            AccessError::NoPartition { is_swizzled, error: Box::new(error) }
        })?;
        let frame = Frame::new(copy, tile)?;
        let fragments = copy.thread_fragments(side, &frame.layout.clone().into())?;
        let part = |path: &[usize]| modes_of(&fragments.domain()?.get(path)?);
        let (threads, mut vector) = (part(&[0])?, part(&[1, 0])?);
        let mut steps = [part(&[1, 1])?, part(&[2])?].concat();
        let mut width_bits = copy.atom.value_count(side)?.value() * tile.element.bits();
        let layout = &tile.tensor.layout;
        let is_automatic =
            matches!(copy.atom.op.instruction, CopyInstruction::AutoVectorizing { .. });
        let is_chained = layout.as_composed().is_some_and(|it| it.outer.as_composed().is_some());
        if is_chained && (is_automatic || copy.atom.op.port(side).unit_bits != tile.element.bits())
        {
            return Err(AccessError::VectorsOfChain { op: copy.atom.op.to_string() });
        }
        if let CopyInstruction::AutoVectorizing { assumed_alignment_bits } =
            copy.atom.op.instruction
        {
            let width = VectorWidth::against_registers(&partition, assumed_alignment_bits)?;
            (width_bits, access.width_limit) = (width.bits, width.limit);
            let length = vector_length(tile, width_bits)?;
            let halves = adjacent_halves(&frame.in_indices(&steps), tile, length);
            if 1 << halves.len() < length {
                return Err(AccessError::NoVector {
                    bytes: width_bits / 8,
                    length,
                    run: 1 << halves.len(),
                });
            }
            vector = split_off(&mut steps, &halves);
        }
        vector_length(tile, width_bits)?;
        access.bounds = frame.bounds(&[&threads[..], &steps].concat(), &vector)?;
        let [threads, steps, vector] =
            [threads, steps, vector].map(|modes| frame.in_indices(&modes));
        let access = access.with_width(width_bits).with_slots(&threads, &steps, &vector);
        match (copy.atom.check_vectorizes(side, &partition), access.check(tile)) {
            // An address says more than CuTe's complaint about a stride.
            (Err(_), Err(error)) if error.is_misalignment() => return Err(error),
            (compiles, runs) => compiles.map_err(AccessError::from).and(runs)?,
        }
        let partition = copy.partitions(side, &tile.tensor)?;
        access.check_partitions(tile, partition).map(|()| access)
    }
}
