//! The data that a copy moves: numbers that tell every element from every other.
//!
//! An element is one cell, or one for each 32 bits if it is wider, and a cell's tag is its number
//! in the tile. A cell too narrow for its tag carries it in several passes, a few bits in each.

/// What fills memory before a copy. No tag consists of ones alone.
pub(super) const POISON_BYTE: u8 = 0xff;

/// What a place in memory or in a register holds after all passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// The element of this 1-D index.
    Element(usize),
    /// Nothing wrote it.
    Poison,
    /// Parts of several elements.
    Garbled,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tags {
    elements: usize,
    cell_bits: usize,
    cells_per_element: usize,
}

impl Tags {
    pub fn new(elements: usize, element_bits: usize) -> Tags {
        let cell_bits = element_bits.min(32);
        Tags { elements, cell_bits, cells_per_element: element_bits / cell_bits }
    }

    pub fn passes(&self) -> usize {
        let tag_bits = (self.elements * self.cells_per_element).ilog2() as usize + 1;
        tag_bits.div_ceil(self.cell_bits)
    }

    /// A poisoned buffer for each pass, holding each `(place, index)`. Places count elements.
    pub fn encode(&self, bytes: usize, elements: &[(usize, usize)]) -> Vec<Vec<u8>> {
        let one_pass = |pass: usize| {
            let mut buffer = vec![POISON_BYTE; bytes];
            for &(place, index) in elements {
                for cell in 0..self.cells_per_element {
                    let part = (index * self.cells_per_element + cell) >> (pass * self.cell_bits);
                    let (span, shift) = self.locate(place, cell);
                    let cleared = (!(part as u64) & ones(self.cell_bits)) << shift;
                    for (byte, cleared) in buffer[span].iter_mut().zip(cleared.to_le_bytes()) {
                        *byte &= !cleared;
                    }
                }
            }
            buffer
        };
        (0..self.passes()).map(one_pass).collect()
    }

    /// What the buffers of all passes hold at `place`.
    pub fn decode(&self, passes: &[Vec<u8>], place: usize) -> Content {
        let tag = |cell: usize| {
            let (span, shift) = self.locate(place, cell);
            passes.iter().rev().fold(0, |tag, buffer| {
                let word = buffer[span.clone()].iter().rfold(0, |w, &b| w << 8 | u64::from(b));
                tag << self.cell_bits | word >> shift & ones(self.cell_bits)
            })
        };
        let mut cells = 0..self.cells_per_element;
        let index = tag(0) as usize / self.cells_per_element;
        let is_part = |cell| tag(cell) == (index * self.cells_per_element + cell) as u64;
        if index < self.elements && cells.clone().all(is_part) {
            Content::Element(index)
        } else if cells.all(|cell| tag(cell) == ones(self.cell_bits * passes.len())) {
            Content::Poison
        } else {
            Content::Garbled
        }
    }

    /// The bytes that a cell touches, and its first bit in them.
    fn locate(&self, place: usize, cell: usize) -> (std::ops::Range<usize>, usize) {
        let bit = (place * self.cells_per_element + cell) * self.cell_bits;
        (bit / 8..(bit + self.cell_bits).div_ceil(8), bit % 8)
    }
}

fn ones(bits: usize) -> u64 {
    (1 << bits) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_element_looks_like_another_or_like_poison() {
        for bits in [1, 2, 4, 6, 8, 16, 32, 64, 128] {
            for count in [1, 15, 16, 255, 256, 257, 1000] {
                let tags = Tags::new(count, bits);
                let reversed: Vec<_> = (0..count).map(|index| (count - index, index)).collect();
                let passes = tags.encode(((count + 1) * bits).div_ceil(8), &reversed);
                assert_eq!(tags.decode(&passes, 0), Content::Poison, "{count} of {bits} bits");
                for (place, index) in reversed {
                    assert_eq!(tags.decode(&passes, place), Content::Element(index));
                }
            }
        }
    }

    #[test]
    fn halves_of_a_wide_element_cannot_be_swapped() {
        let tags = Tags::new(4, 64);
        let mut passes = tags.encode(8, &[(0, 2)]);
        passes[0].rotate_left(4);
        assert_eq!(tags.decode(&passes, 0), Content::Garbled);
    }
}
