//! The flags that give one warp instruction by its addresses, for kernels written without CuTe.

use crate::analysis::{Instruction, Operation, WarpInstruction};
use crate::source::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "One raw instruction, in place of a tile")]
pub(super) struct RawArgs {
    /// Each lane's byte address, with commas between; `_` is an inactive lane
    #[arg(long, value_name = "LIST", requires = "instruction", allow_hyphen_values = true,
        conflicts_with_all = ["read", "write", "dtype", "files", "warp", "step"])]
    addresses: Option<String>,
    /// What the lanes execute
    #[arg(long, value_name = "NAME", requires = "addresses", value_parser = [
        "ld", "st", "ldmatrix", "ldmatrix.trans", "stmatrix", "stmatrix.trans", "cp.async", "cp.async.ca", "cp.async.cg"])]
    instruction: Option<String>,
    /// The bytes that each lane moves; 16 for a matrix instruction
    #[arg(long, value_name = "BYTES", requires = "addresses")]
    width: Option<u8>,
    /// The matrices of ldmatrix or stmatrix: 1, 2 or 4 [default: 4]
    #[arg(long, value_name = "N", requires = "addresses")]
    matrices: Option<usize>,
}

impl RawArgs {
    /// The instruction, if one is given.
    pub fn lanes(&self) -> Result<Option<WarpInstruction>> {
        let given = self.addresses.as_ref().zip(self.instruction.as_ref());
        given.map(|(addresses, name)| self.read(addresses, name)).transpose()
    }

    fn read(&self, addresses: &str, name: &str) -> Result<WarpInstruction> {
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
