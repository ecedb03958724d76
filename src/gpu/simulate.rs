//! A round of a plan on the CPU, byte by byte.
//!
//! The instructions do what the PTX manual says of them, and consult no atom's layout, so a wrong
//! layout shows here as it does on a card.

use super::mover::{Threads, Transport};
use super::plan::{Buffers, Plan, Round};
use super::tags::POISON_BYTE;
use super::tma::Boxes;
use crate::analysis::Issued;
use crate::hardware::{BOX_ALIGNMENT_BYTES, Operation, WARP_LANES};

pub(super) fn copy(plan: &Plan, round: &Round, sources: &[Vec<u8>]) -> Buffers {
    let poisoned = |bytes| vec![vec![POISON_BYTE; bytes]; sources.len()];
    let mut images = poisoned(plan.image_bytes);
    let mut registers = poisoned(round.reader.register_file_bytes());
    let mut write = |shared: usize, global: usize| {
        images.iter_mut().zip(sources).for_each(|(image, source)| image[shared] = source[global])
    };
    match &round.writer.transport {
        Transport::Boxes(_, boxes) => for_each_box_byte(plan, boxes, &mut write),
        Transport::Threads(threads) => for_each_byte(plan, threads, &mut write),
    }
    for_each_byte(plan, round.reader, |shared, global| {
        registers.iter_mut().zip(&images).for_each(|(file, image)| file[global] = image[shared])
    });
    Buffers { images, registers }
}

/// Hands `visit` each byte that threads move: its place in the image, and in global memory.
fn for_each_byte(plan: &Plan, mover: &Threads, mut visit: impl FnMut(usize, usize)) {
    for Issued { warp, step, indices, lanes } in mover.lanes.issued(&mover.access.tile) {
        for (lane, index) in indices.iter().enumerate() {
            let Some(index) = *index else { continue };
            let global = mover.source_address(warp * WARP_LANES as i64 + lane as i64, step, index);
            for byte in 0..mover.register_bytes() {
                let (addresser, distance) = reached(lanes.instruction.operation, lane, byte);
                if let Some(address) = lanes.addresses[addresser] {
                    visit((plan.origin_bytes + address) as usize + distance, global + byte);
                }
            }
        }
    }
}

/// Which lane's address one byte of a lane's registers goes with, and how far behind it that is.
fn reached(operation: Operation, lane: usize, byte: usize) -> (usize, usize) {
    if let Operation::ByteMatrix { form, .. } = operation {
        return form.reached(lane, byte);
    }
    let Operation::Matrix { transposed, .. } = operation else { return (lane, byte) };
    // Each register belongs to one 8x8 matrix of 16 bits, and four lanes share a row of it.
    let (matrix, half) = (byte / 4, byte / 2 % 2);
    let (row, column) = (lane / 4, 2 * (lane % 4) + half);
    let (row, column) = if transposed { (column, row) } else { (row, column) };
    (8 * matrix + row, 2 * column + byte % 2)
}

fn for_each_box_byte(plan: &Plan, boxes: &Boxes, mut visit: impl FnMut(usize, usize)) {
    const CHUNK_BYTES: i64 = 16;
    let chunks_per_line = boxes.map.mode.line_bytes / CHUNK_BYTES;
    for (shared, global) in boxes.starts() {
        for byte in 0..boxes.box_bytes() {
            let (mut rest, mut source) = (byte, global);
            for (extent, stride) in &boxes.map.dimensions {
                source += rest % extent * stride;
                rest /= extent;
            }
            let address = plan.origin_bytes + shared + byte;
            let turn = address / BOX_ALIGNMENT_BYTES % chunks_per_line;
            visit((address ^ (turn * CHUNK_BYTES)) as usize, source as usize);
        }
    }
}
