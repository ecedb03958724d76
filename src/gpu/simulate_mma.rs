//! The tensor core on the CPU. It takes and gives the same bytes as the kernels do.

use super::descriptor::Fields;
use super::mma::Mma;
use super::number::{cell, ones, set_cell};
use crate::atoms::{Major, Operand};

/// Each of `fragments` times each selector.
pub(super) fn multiply(mma: Mma, fragments: &[u8]) -> Vec<u8> {
    let matrices = |operand: Operand, bytes: &[u8]| -> Vec<Vec<f64>> {
        let (positions, [_, columns]) = (mma.positions(operand), mma.extents(operand));
        let row_major = |bytes: &[u8]| {
            let mut matrix = vec![0.0; positions.len()];
            for (place, [row, column]) in positions.iter().enumerate() {
                let raw = cell(bytes, place, mma.number.bits);
                matrix[row * columns + column] = mma.number.decode(raw);
            }
            matrix
        };
        bytes.chunks(mma.bytes(operand)).map(row_major).collect()
    };
    let (tested, selectors) =
        (matrices(mma.tested, fragments), matrices(mma.known(), &mma.selectors()));
    let (sums, sum, depth) = (mma.positions(Operand::C), mma.number.sum(), mma.shape_mnk[2]);
    let without_zeros = |row: &[f64]| -> Vec<(usize, f64)> {
        row.iter().copied().enumerate().filter(|&(_, factor)| factor != 0.0).collect()
    };
    let selectors: Vec<Vec<_>> =
        selectors.iter().map(|it| it.chunks(depth).map(without_zeros).collect()).collect();
    let mut products = Vec::with_capacity(tested.len() * mma.product_bytes());
    for block in &tested {
        // The terms that are left out still add NaN to the sum, if a row has one.
        let of_zeros: Vec<f64> =
            block.chunks(depth).map(|row| 0.0 * row.iter().sum::<f64>()).collect();
        for (selector, &[m, n]) in
            selectors.iter().flat_map(|it| sums.iter().map(move |at| (it, at)))
        {
            let (row, known) = if mma.tested == Operand::A { (m, n) } else { (n, m) };
            let terms = selector[known].iter().map(|(k, factor)| block[row * depth + k] * factor);
            let raw = sum.encode(of_zeros[row] + terms.sum::<f64>());
            products.extend(&raw.to_le_bytes()[..sum.bits / 8]);
        }
    }
    products
}

/// The B that wgmma finds in `image` through each descriptor, in the order that [`multiply`] takes.
pub(super) fn fetch(mma: Mma, major: Major, descriptors: &[u64], image: &[u8]) -> Vec<u8> {
    let (positions, bits) = (mma.positions(Operand::B), mma.number.bits);
    let places = descriptors.iter().flat_map(|&descriptor| {
        let fields = Fields::of(descriptor);
        positions.iter().map(move |&position| fields.place(major, bits, position))
    });
    let mut bytes = vec![0; descriptors.len() * mma.bytes(Operand::B)];
    for (to, from) in places.enumerate() {
        let is_inside = from * bits < 8 * image.len();
        set_cell(
            &mut bytes,
            to,
            bits,
            if is_inside { cell(image, from, bits) } else { ones(bits) },
        );
    }
    bytes
}
