//! Linear algebra over bits, where XOR is addition. Swizzles are linear, and so are layouts whose
//! modes fall on separate bits.

use crate::algebra::{OffsetMap, Stage};

/// All the XORs of some non-negative vectors.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subspace {
    /// Sorted, and each vector's highest bit is set in no other, so equal spaces have equal bases.
    basis: Vec<i64>,
}

impl Subspace {
    pub fn basis(&self) -> &[i64] {
        &self.basis
    }

    /// What is left of `vector` once the highest bit of each basis vector is cleared from it.
    pub fn reduced(&self, vector: i64) -> i64 {
        self.basis.iter().fold(vector, |rest, known| rest.min(rest ^ known))
    }

    pub fn contains(&self, vector: i64) -> bool {
        self.reduced(vector) == 0
    }

    pub fn insert(&mut self, vector: i64) {
        let new = self.reduced(vector);
        if new != 0 {
            self.basis.iter_mut().for_each(|known| *known = (*known).min(*known ^ new));
            self.basis.push(new);
            self.basis.sort_unstable();
        }
    }
}

impl FromIterator<i64> for Subspace {
    fn from_iter<I: IntoIterator<Item = i64>>(vectors: I) -> Subspace {
        let mut space = Subspace::default();
        vectors.into_iter().for_each(|vector| space.insert(vector));
        space
    }
}

/// The offset of each power-of-two index, if every other offset is the XOR of those of its bits.
pub(crate) fn columns(map: &OffsetMap) -> Option<Vec<i64>> {
    let only_swizzles = map.stages().iter().all(|stage| matches!(stage, Stage::Swizzle(_)));
    if map.size().count_ones() != 1 || !only_swizzles {
        return None;
    }
    let mut used = 0_i64;
    let column = |bit: u32| {
        // A sum is an XOR only while nothing carries.
        let offset = Some(map.before_stages(1 << bit)).filter(|&it| it >= 0 && it & used == 0)?;
        used |= offset;
        Some(map.finish(offset))
    };
    (0..map.size().ilog2()).map(column).collect()
}

/// The index of each power-of-two offset, if `columns` is a permutation of its own indices.
pub(crate) fn inverse(columns: &[i64]) -> Option<Vec<i64>> {
    let bits = columns.len();
    if 2 * bits >= 63 || columns.iter().any(|column| column >> bits != 0) {
        return None;
    }
    let graph: Subspace =
        columns.iter().enumerate().map(|(bit, to)| to << bits | 1 << bit).collect();
    let index =
        |(bit, pair): (usize, &i64)| (pair >> bits == 1 << bit).then_some(pair % (1 << bits));
    graph.basis.iter().enumerate().map(index).collect()
}
