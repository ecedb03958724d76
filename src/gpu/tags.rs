//! The data that a copy moves: numbers that tell every element from every other.
//!
//! An element is one cell, or one for each 32 bits if it is wider, and a cell's tag is its number
//! in the tile. A cell too narrow for its tag carries it in several passes, a few bits in each.
//! For a tensor core those bits are a whole number in its type, which it multiplies exactly.

use super::number::{Number, cell, ones, set_cell};

/// What fills memory before a copy. No tag consists of ones alone.
pub(super) const POISON_BYTE: u8 = 0xff;

/// What a place in memory or in a register holds after all passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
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
    /// How much of its tag a cell carries in one pass.
    digit_bits: usize,
    /// With none, a cell's bits are its digit.
    number: Option<Number>,
}

impl Tags {
    pub fn new(elements: usize, element_bits: usize) -> Tags {
        let cell_bits = element_bits.min(32);
        let cells_per_element = element_bits / cell_bits;
        Tags { elements, cell_bits, cells_per_element, digit_bits: cell_bits, number: None }
    }

    pub fn of_numbers(elements: usize, number: Number) -> Tags {
        let (cell_bits, digit_bits) = (number.bits, number.exact_bits());
        Tags { elements, cell_bits, cells_per_element: 1, digit_bits, number: Some(number) }
    }

    pub fn passes(&self) -> usize {
        let tag_bits = (self.elements * self.cells_per_element).ilog2() as usize + 1;
        tag_bits.div_ceil(self.digit_bits)
    }

    /// A poisoned buffer for each pass, holding each `(place, index)`. Places count elements.
    pub fn encode(&self, bytes: usize, elements: &[(usize, usize)]) -> Vec<Vec<u8>> {
        let one_pass = |pass: usize| {
            let mut buffer = vec![POISON_BYTE; bytes];
            for &(place, index) in elements {
                for part in 0..self.cells_per_element {
                    let [place, tag] = [place, index].map(|it| it * self.cells_per_element + part);
                    let digit = tag as u64 >> (pass * self.digit_bits) & ones(self.digit_bits);
                    let raw = self.number.map_or(digit, |number| number.encode(digit as f64));
                    set_cell(&mut buffer, place, self.cell_bits, raw);
                }
            }
            buffer
        };
        (0..self.passes()).map(one_pass).collect()
    }

    /// What the buffers of all passes hold at `place`.
    pub fn decode(&self, passes: &[Vec<u8>], place: usize) -> Content {
        self.content(passes, |buffer, part| {
            let raw = cell(buffer, place * self.cells_per_element + part, self.cell_bits);
            self.number.map_or(Some(raw), |number| self.digit(number.decode(raw)))
        })
    }

    /// The element that the products of all passes show at `place`.
    pub fn decode_sum(&self, sum: Number, passes: &[Vec<u8>], place: usize) -> Content {
        self.content(passes, |buffer, _| self.digit(sum.decode(cell(buffer, place, sum.bits))))
    }

    /// Poison is not a number, or -1, and stands for the digit of ones alone.
    fn digit(&self, value: f64) -> Option<u64> {
        let largest = ones(self.digit_bits);
        if value.is_nan() || value == -1.0 {
            return Some(largest);
        }
        Some(value as u64).filter(|&digit| digit as f64 == value && digit <= largest)
    }

    fn content(&self, passes: &[Vec<u8>], digit: impl Fn(&[u8], usize) -> Option<u64>) -> Content {
        let tag = |part: usize| {
            let mut buffers = passes.iter().rev();
            buffers.try_fold(0, |tag, buffer| Some(tag << self.digit_bits | digit(buffer, part)?))
        };
        let mut parts = 0..self.cells_per_element;
        let index = tag(0).map_or(self.elements, |tag| tag as usize / self.cells_per_element);
        let is_own = |part| tag(part) == Some((index * self.cells_per_element + part) as u64);
        if index < self.elements && parts.clone().all(is_own) {
            Content::Element(index)
        } else if parts.all(|part| tag(part) == Some(ones(self.digit_bits * passes.len()))) {
            Content::Poison
        } else {
            Content::Garbled
        }
    }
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
