//! One warp instruction by its addresses, for kernels written without CuTe.

use crate::hardware::{Instruction, Operation, WarpInstruction};
use crate::source::{Diagnostic, Result};

pub(crate) const INSTRUCTIONS: [&str; 9] = [
    "ld",
    "st",
    "ldmatrix",
    "ldmatrix.trans",
    "stmatrix",
    "stmatrix.trans",
    "cp.async",
    "cp.async.ca",
    "cp.async.cg",
];

#[derive(Clone, Debug)]
pub(crate) struct RawInstruction {
    /// With commas between, and `_` for an inactive lane.
    pub addresses: String,
    /// One of [`INSTRUCTIONS`].
    pub name: String,
    pub width: Option<u8>,
    pub matrices: Option<usize>,
}

impl RawInstruction {
    pub(super) fn lanes(&self) -> Result<WarpInstruction> {
        let (addresses, name) = (&self.addresses, self.name.as_str());
        let operation = match (name, self.matrices) {
            ("ld", None) => Operation::Load,
            ("st", None) => Operation::Store,
            (_, None) if name.starts_with("cp") => {
                Operation::CpAsync { bypasses_l1: name.ends_with("cg") }
            }
            (_, None | Some(1 | 2 | 4)) if name.contains("matrix") => Operation::Matrix {
                store: name.starts_with("st"),
                matrices: self.matrices.unwrap_or(4),
                transposed: name.ends_with("trans"),
            },
            _ => {
                return Err(Diagnostic::new(
                    "--matrices is 1, 2 or 4, and only for ldmatrix and stmatrix",
                ));
            }
        };
        let width_bytes = match (self.width, operation) {
            (Some(bytes), _) => bytes.into(),
            (None, Operation::Matrix { .. } | Operation::CpAsync { bypasses_l1: true }) => 16,
            (None, _) => {
                return Err(Diagnostic::new(format!(
                    "{name} needs --width, the bytes that each lane moves"
                )));
            }
        };
        let address = |(lane, text): (usize, &str)| {
            let number = match text.trim() {
                "_" => return Ok(None),
                text => {
                    text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16))
                }
            };
            number
                .ok()
                .filter(|number| number >> 62 == 0)
                .map(|number| Some(number as i64))
                .ok_or_else(|| {
                    Diagnostic::new(format!(
                        "lane {lane}'s address `{text}` is no number of bytes from 0 to 2^62"
                    ))
                    .help("write addresses as 128 or 0x80, and an inactive lane as _")
                })
        };
        let addresses: Vec<_> =
            addresses.split(',').enumerate().map(address).collect::<Result<_>>()?;
        Ok(WarpInstruction::from_addresses(Instruction { operation, width_bytes }, &addresses)?)
    }
}
