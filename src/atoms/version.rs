//! The releases of CuTe, and the one table of what they answer differently.
//!
//! What a later release only adds, such as an atom, is known under every version and is not listed.

use std::str::FromStr;

use super::Result;
use crate::algebra::{AnyLayout, Coord, Offset, Point, PointerFlag};

/// CUTLASS 4.`minor`.`patch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    minor: u8,
    patch: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// `tile_atom_to_shape_SFA` and `_SFB` add no batch mode to a problem that has none.
    UnbatchedScaleFactors,
    /// The four-bit `SM80_16x8x32` has the PTX manual's B layout.
    FourBitB,
    /// `SM100_MMA_F8F6F4_SS` and `_2x1SM_SS` take their template arguments themselves.
    NarrowUmmaTemplates,
    /// A slice of a flagged layout keeps the swizzle whole, and at a static offset of 0 the flag.
    FlaggedSlices,
    /// `ss_smem_selector`'s last MN-major choice goes by the whole of a nested extent.
    NestedInterleave,
}

impl Change {
    fn since(self) -> Version {
        let (minor, patch) = match self {
            Change::UnbatchedScaleFactors => (4, 0),
            Change::FourBitB => (5, 0),
            Change::NarrowUmmaTemplates => (5, 1),
            Change::FlaggedSlices | Change::NestedInterleave => (6, 0),
        };
        Version { minor, patch }
    }
}

impl Version {
    const OLDEST: Version = Version { minor: 2, patch: 0 };
    const NEWEST_MINOR: u8 = 7;
    /// Stands for the last patch of a series.
    const LAST: u8 = u8::MAX;

    pub fn has(self, change: Change) -> bool {
        self >= change.since()
    }

    /// [`AnyLayout::slice_and_offset`] as this release has it.
    pub fn slice_and_offset(self, layout: &AnyLayout, coord: &Coord) -> Result<(AnyLayout, Point)> {
        match layout.as_swizzled() {
            Some((swizzle, flag @ Offset::Flag(PointerFlag { sparsity: None, .. }), inner))
                if self.has(Change::FlaggedSlices) =>
            {
                let (slice, start) = inner.slice_and_offset(coord)?;
                let start = start.require_int("a composed layout's offset")?;
                let offset = if start.is(0) { flag } else { Offset::Int(start) };
                Ok((AnyLayout::composed(swizzle, offset, slice), Point::ZERO))
            }
            _ => Ok(layout.slice_and_offset(coord)?),
        }
    }
}

impl Default for Version {
    fn default() -> Version {
        Version::OLDEST
    }
}

/// `4.5` for the last of its series, `4.5.0`, the tag `v4.5.0` or PyPI's `4.5.0.0`.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Version, String> {
        let parts = text.strip_prefix('v').unwrap_or(text).split('.');
        let numbers: Option<Vec<u8>> = parts.map(|part| part.parse::<u8>().ok()).collect();
        let version = match numbers.as_deref() {
            Some(&[4, minor]) => Some(Version { minor, patch: Version::LAST }),
            Some(&[4, minor, patch] | &[4, minor, patch, _]) => Some(Version { minor, patch }),
            _ => None,
        };
        let (oldest, newest) = (Version::OLDEST.minor, Version::NEWEST_MINOR);
        version.filter(|version| (oldest..=newest).contains(&version.minor)).ok_or_else(|| {
            format!(
                "expected a release of CUTLASS from 4.{oldest} to 4.{newest}, such as 4.5 or 4.5.1"
            )
        })
    }
}
