//! Global memory moves in sectors, four to a line.

use std::ops::Add;

use serde::Serialize;

use super::WarpInstruction;

/// The least that moves between L2 and L1.
pub(crate) const SECTOR_BYTES: i64 = 32;
pub(crate) const LINE_BYTES: i64 = 128;

/// What one instruction touches, or the sum over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Traffic {
    pub sectors: i64,
    /// The fewest sectors that could hold the bytes of each instruction.
    pub ideal_sectors: i64,
    pub lines: i64,
    pub ideal_lines: i64,
    /// Distinct within each instruction.
    pub bytes: i64,
}

impl Traffic {
    pub fn of(lanes: &WarpInstruction) -> Traffic {
        let mut starts: Vec<i64> = lanes.active().map(|(_, address)| address).collect();
        starts.sort_unstable();
        // An aligned vector never crosses a sector.
        let count = |unit: i64| {
            starts.chunk_by(|left, right| left.div_euclid(unit) == right.div_euclid(unit)).count()
                as i64
        };
        let bytes = count(1) * lanes.instruction.width_bytes;
        Traffic {
            sectors: count(SECTOR_BYTES),
            ideal_sectors: (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES,
            lines: count(LINE_BYTES),
            ideal_lines: (bytes + LINE_BYTES - 1) / LINE_BYTES,
            bytes,
        }
    }

    pub fn excess_sectors(self) -> i64 {
        self.sectors - self.ideal_sectors
    }

    /// The share of the moved bytes that were asked for, from 0 to 1.
    pub fn efficiency(self) -> f64 {
        self.bytes as f64 / (self.sectors * SECTOR_BYTES).max(1) as f64
    }
}

impl Add for Traffic {
    type Output = Traffic;

    fn add(self, other: Traffic) -> Traffic {
        Traffic {
            sectors: self.sectors + other.sectors,
            ideal_sectors: self.ideal_sectors + other.ideal_sectors,
            lines: self.lines + other.lines,
            ideal_lines: self.ideal_lines + other.ideal_lines,
            bytes: self.bytes + other.bytes,
        }
    }
}
