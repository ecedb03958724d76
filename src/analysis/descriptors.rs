//! The descriptors through which wgmma or tcgen05 reads a tile.

use super::matrix::INSTRUCTION_K_BITS;
use super::{Fit, Misfit, Tile};
use crate::algebra::{self, Cast, Layout, OffsetMap, Shape, Tiler, zipped_divide};
use crate::atoms::{FIELD_LIMIT, Irregularity, Major, MatrixDescriptor};
use crate::hardware::{CHUNK_BYTES, TensorCore};

const CHUNK_BITS: i64 = 8 * CHUNK_BYTES;
/// The rows of an instruction's B are a multiple of the first, up to the second.
const ROWS: [i64; 2] = [8, 256];

#[derive(Clone, Debug)]
pub(crate) struct Descriptors {
    /// Of the first block. Its start counts from a multiple of 1,024 bytes.
    pub first: MatrixDescriptor,
    /// The most rows that one instruction can take, and its K. Fewer groups of 8 rows do as well.
    pub block: [i64; 2],
    /// Whether it is made of the blocks of an instruction's A too.
    pub serves_as_a: bool,
    /// From (row, k, stage) to the tile's 1-D index.
    pub indices: Layout,
    /// From the number of a block to its distance from the first, in elements. Blocks are counted
    /// along the rows, then along K, then through the stages.
    steps: OffsetMap,
    element_bits: i64,
}

impl Descriptors {
    /// Of all stages.
    pub fn count(&self) -> i64 {
        self.steps.size()
    }

    pub fn of_block(&self, number: i64) -> MatrixDescriptor {
        let start = self.first.start + self.steps.at(number) * self.element_bits / CHUNK_BITS;
        MatrixDescriptor { start, ..self.first }
    }
}

impl Tile {
    /// For the tile as an operand (M or N, K, stages...).
    pub fn descriptors(&self, core: TensorCore) -> Fit<Descriptors> {
        self.descriptors_up_to(core, ROWS[1])
    }

    /// The same, for instructions of at most `most_rows`.
    pub fn descriptors_up_to(&self, core: TensorCore, most_rows: i64) -> Fit<Descriptors> {
        let (element, bits) = (self.element.clone(), self.element.bits());
        if core == TensorCore::Tcgen05 {
            self.require_unpadded()?;
        }
        if !core.has_operands_of(&element) {
            return Err(Misfit::Type(element));
        }
        let [offsets, indices] = self.as_operand()?;
        let size = |mode| Ok::<_, Misfit>(offsets.get(&[mode])?.size()?.value());
        let (extents, k) = ([size(0)?, size(1)?], INSTRUCTION_K_BITS / bits);
        if extents[0] % ROWS[0] != 0 || extents[1] % k != 0 {
            return Err(Misfit::Blocks { extents, k });
        }
        let is_contiguous = |mode| Ok::<_, Misfit>(map(&offsets.get(&[mode])?)?.at(1) == 1);
        let major = match (is_contiguous(0)?, is_contiguous(1)?) {
            (_, true) => Major::K,
            (true, _) if core.transposes(bits) => Major::Mn,
            (true, _) => return Err(Misfit::Transposed(element)),
            _ => return Err(Misfit::NoRun),
        };
        let mode = self.swizzle_mode().ok_or(Misfit::Swizzle)?;
        if !core.has_mode(mode, major == Major::Mn, bits) {
            return Err(Misfit::Mode { major, element, mode });
        }
        self.starts_at_multiple_of(CHUNK_BYTES)?;
        self.is_in_phase_with(mode)?;
        let in_blocks_of = |rows: i64| {
            // ((row, k), (blocks...))
            let cut = zipped_divide(&offsets, &Tiler::from_shape(&Shape::fixed(&[rows, k])));
            let cut = cut.map_err(|_| Irregularity::Uneven(mode.lines()))?;
            let (block, steps) = (cut.get(&[0])?, map(&cut.get(&[1])?)?);
            let lines = Irregularity::Lines(mode.line_bytes);
            let chunks = block.recast(bits, CHUNK_BITS).map_err(|_| lines)?;
            let first = MatrixDescriptor::of_block(core, major, mode.swizzle(), &chunks)?;
            let first = MatrixDescriptor { start: self.start_bits() / CHUNK_BITS, ..first };
            let (block, indices) = ([rows, k], indices.clone());
            let serves_as_a = rows % core.rows_of_a(bits) == 0;
            let found =
                Descriptors { first, block, serves_as_a, indices, steps, element_bits: bits };
            found.require_true_to(&offsets).map(|()| found)
        };
        let mut rows = (ROWS[0]..=most_rows)
            .rev()
            .filter(|&it| core.takes_rows(&element, it) && extents[0] % it == 0);
        let most = in_blocks_of(rows.next().unwrap_or(ROWS[0]));
        let most =
            most.or_else(|misfit| rows.find_map(|it| in_blocks_of(it).ok()).ok_or(misfit))?;
        let of_a = core.rows_of_a(bits);
        let serves_as_a =
            most.serves_as_a || (extents[0] % of_a == 0 && in_blocks_of(of_a).is_ok());
        Ok(Descriptors { serves_as_a, ..most })
    }
}

fn map(layout: &Layout) -> algebra::Result<OffsetMap> {
    OffsetMap::new(&layout.clone().into())
}

impl Descriptors {
    /// CuTe's casts and divisions round without a word, so each row and each column is looked up as
    /// the hardware would. `offsets` goes from (row, k, stage) to elements.
    fn require_true_to(&self, offsets: &Layout) -> Fit<()> {
        let (first, bits) = (self.first, self.element_bits);
        let (lines, mut blocks_before) = (Irregularity::Lines(first.mode.line_bytes), 1);
        for (axis, &length) in self.block.iter().enumerate() {
            let along = map(&offsets.get(&[axis])?)?;
            let is_found = |at: i64| {
                let mut within = [0; 2];
                within[axis] = at % length;
                let block = self.steps.at(at / length * blocks_before);
                (along.at(at) - block) * bits == first.offset_bits(within, bits)
            };
            if !(0..along.size()).all(is_found) {
                return Err(lines.into());
            }
            blocks_before *= along.size() / length;
        }
        if self.steps.modes().iter().any(|(n, step)| *n > 1 && step * bits % CHUNK_BITS != 0) {
            return Err(lines.into());
        }
        // A line is swizzled as a whole, so a block's part of one cannot run over into the next.
        let along = self.block[usize::from(first.major == Major::K)] * bits / CHUNK_BITS;
        let line = first.mode.line_bytes / CHUNK_BYTES;
        let starts = || (0..self.count()).map(|number| self.of_block(number).start);
        if starts().any(|start| start.rem_euclid(line) + along.min(line) > line) {
            return Err(lines.into());
        }
        let mut fields = starts().chain([first.leading, first.stride]);
        if fields.all(|it| (0..FIELD_LIMIT).contains(&it)) { Ok(()) } else { Err(Misfit::Reach) }
    }
}
