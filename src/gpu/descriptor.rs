//! A read by wgmma: the descriptors that the analysis derives, and what the PTX manual says that
//! their 64 bits mean. The second shares no code with the first.

use super::mma::Mma;
use super::mover::Transport;
use super::number::Number;
use super::product::{Block, Product};
use crate::analysis::{Tile, numbers};
use crate::atoms::{Major, MatrixDescriptor, Operand};
use crate::hardware::{CHUNK_BYTES, SwizzleMode, TensorCore};
use crate::source::{Diagnostic, ErrorKind, Result};

const FIELD_MASK: u64 = (1 << 14) - 1;
/// The bytes of a line, for each value of the two highest bits.
const LINE_BYTES: [i64; 4] = [16, 128, 64, 32];
/// With more threads in its block, a warpgroup has no registers for the sums of 256 rows.
const MAX_ROOMY_THREADS: i64 = 384;

/// The tile as the B of one instruction for each of its descriptors. A and B have the same format.
pub(super) fn read<'a>(
    tile: &Tile,
    core: TensorCore,
    threads: i64,
    origin_bytes: i64,
) -> Result<(Transport<'a>, Product)> {
    if core != TensorCore::Wgmma {
        return Err(Diagnostic::new(format!("verify neither runs nor simulates {core}"))
            .help(format!("`cute-viz banks --read {core}` gives the descriptor that CuTe makes")));
    }
    let most_rows = if threads > MAX_ROOMY_THREADS { 64 } else { 256 };
    let all = tile.descriptors_up_to(core, most_rows).map_err(|misfit| {
        Diagnostic::new(format!("{core} cannot read the tile: {misfit}"))
            .of_kind(ErrorKind::Access)
            .help(misfit.remedy().unwrap_or("`cute-viz solve` looks for a layout that it can read"))
    })?;
    let along = |mode| Ok::<_, Diagnostic>(numbers(&all.indices.get(&[mode])?));
    let ([rows, k], [down, across, stages]) = (all.block, [along(0)?, along(1)?, along(2)?]);
    let (row_blocks, k_blocks) = (down.size() / rows, across.size() / k);
    let block = |number: i64| {
        let (top, left) = (number % row_blocks * rows, number / row_blocks % k_blocks * k);
        let stage = stages.at(number / row_blocks / k_blocks);
        Block {
            rows: (top..top + rows).map(|row| stage + down.at(row)).collect(),
            columns: (left..left + k).map(|column| across.at(column)).collect(),
            fragment: Vec::new(),
        }
    };
    let encoded = |number: i64| {
        let own = all.of_block(number);
        MatrixDescriptor { start: own.start + origin_bytes / CHUNK_BYTES, ..own }.encoded()
    };
    let number = Number::like(&tile.element).expect("a type that wgmma has");
    let mma = Mma::of_warpgroup(number, Operand::B, rows as usize);
    let transport =
        Transport::Descriptors(all.first.major, (0..all.count()).map(encoded).collect());
    Ok((transport, Product { mma, blocks: (0..all.count()).map(block).collect() }))
}

/// The descriptor of a B at address 0 that lies as [`Mma::positions`] says.
pub(super) fn of_selector(mma: Mma) -> u64 {
    let (core, major, mode) = (TensorCore::Wgmma, Major::K, SwizzleMode::NONE);
    let leading = mma.shape_mnk[1] as i64;
    MatrixDescriptor { core, major, mode, start: 0, leading, stride: 8 }.encoded()
}

/// A descriptor as the tensor core takes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fields {
    start_bytes: i64,
    leading_bytes: i64,
    stride_bytes: i64,
    mode: SwizzleMode,
}

impl Fields {
    pub fn of(bits: u64) -> Fields {
        let [start_bytes, leading_bytes, stride_bytes] =
            [0, 16, 32].map(|shift| (bits >> shift & FIELD_MASK) as i64 * CHUNK_BYTES);
        let mode = SwizzleMode::lines_of(LINE_BYTES[(bits >> 62) as usize]);
        Fields { start_bytes, leading_bytes, stride_bytes, mode }
    }

    /// Where the tensor core looks for an element, in elements. The operand is made of groups of 8
    /// adjacent lines, and the two offsets lead to the next group along the lines and across them.
    pub fn place(self, major: Major, element_bits: usize, [row, k]: [usize; 2]) -> usize {
        let (line, bit) = if major == Major::K { (row, k) } else { (k, row) };
        let (line, bit) = (line as i64, bit * element_bits);
        let (along, across) = match (major, self.mode) {
            (Major::Mn, SwizzleMode::NONE) => (self.stride_bytes, self.leading_bytes),
            _ => (self.leading_bytes, self.stride_bytes),
        };
        let (byte, width) = (bit as i64 / 8, self.mode.line_bytes);
        let group = self.start_bytes + byte / width * along + line / 8 * across;
        let address = swizzled(self.mode, group + line % 8 * width + byte % width);
        (8 * address as usize + bit % 8) / element_bits
    }
}

/// What the copy engine and the tensor core make of a shared address.
pub(super) fn swizzled(mode: SwizzleMode, address: i64) -> i64 {
    let SwizzleMode { line_bytes, chunk_bytes } = mode;
    address ^ (address / 128 % (line_bytes / chunk_bytes) * chunk_bytes)
}
