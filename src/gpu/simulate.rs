//! A round of a plan on the CPU, byte by byte.
//!
//! The instructions do what the PTX manual says of them, and consult no atom's layout, so a wrong
//! layout shows here as it does on a card.

use super::descriptor::swizzled;
use super::mover::{Threads, Transport};
use super::plan::{Buffers, Plan, Round};
use super::simulate_mma::{fetch, multiply};
use super::tags::POISON_BYTE;
use super::tma::Bulk;
use crate::analysis::{Issued, Transfer};
use crate::hardware::{Operation, WARP_LANES};

pub(super) fn copy(plan: &Plan, round: &Round, sources: &[Vec<u8>]) -> Buffers {
    let poisoned = |bytes| vec![vec![POISON_BYTE; bytes]; sources.len()];
    let mut images = poisoned(plan.image_bytes);
    let mut registers = poisoned(round.reader.threads().map_or(0, Threads::register_file_bytes));
    let mut write = |shared: usize, global: usize| {
        images.iter_mut().zip(sources).for_each(|(image, source)| image[shared] = source[global])
    };
    match &round.writer.transport {
        Transport::Bulk(bulk) => for_each_box_byte(plan, bulk, &mut write),
        Transport::Threads(threads) => for_each_byte(plan, threads, &mut write),
        Transport::Descriptors(..) => unreachable!("wgmma only reads"),
    }
    let mut products = Vec::new();
    if let Some(reader) = round.reader.threads() {
        for_each_byte(plan, reader, |shared, global| {
            registers.iter_mut().zip(&images).for_each(|(file, image)| file[global] = image[shared])
        });
    } else if let Some((mma, major, descriptors)) = round.reader.descriptors() {
        products.extend(images.iter().map(|it| multiply(mma, &fetch(mma, major, descriptors, it))));
    }
    Buffers { images, registers, products }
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

/// From the descriptor and each instruction's coordinates alone. A box is packed, row after row.
fn for_each_box_byte(plan: &Plan, bulk: &Bulk, mut visit: impl FnMut(usize, usize)) {
    let (map, row_bytes) = (&bulk.map, bulk.map.row_bits() / 8);
    for Transfer { shared_bytes, coordinates } in &bulk.transfers {
        for row in 0..map.box_bytes() / row_bytes {
            let (mut rest, mut source) = (row, coordinates[0] * map.format.bits / 8);
            for (dimension, stride) in (1..).zip(&map.strides_bytes) {
                source += (coordinates[dimension] + rest % map.box_extents[dimension]) * stride;
                rest /= map.box_extents[dimension];
            }
            let start = plan.origin_bytes + shared_bytes + row * row_bytes;
            for byte in 0..row_bytes {
                visit(swizzled(map.mode, start + byte) as usize, (source + byte) as usize);
            }
        }
    }
}
