//! The flags that give one warp instruction by its addresses, for kernels written without CuTe.

use crate::query::raw::{INSTRUCTIONS, RawInstruction};

#[derive(clap::Args)]
#[command(next_help_heading = "One raw instruction, in place of a tile")]
pub(super) struct RawArgs {
    /// Each lane's byte address, with commas between; `_` is an inactive lane
    #[arg(long, value_name = "LIST", requires = "instruction", allow_hyphen_values = true,
        conflicts_with_all = ["read", "write", "dtype", "predicated", "files", "warp", "nth"])]
    addresses: Option<String>,
    /// What the lanes execute
    #[arg(long, value_name = "NAME", requires = "addresses", value_parser = INSTRUCTIONS)]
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
    pub fn instruction(&self) -> Option<RawInstruction> {
        let (addresses, name) = self.addresses.clone().zip(self.instruction.clone())?;
        Some(RawInstruction { addresses, name, width: self.width, matrices: self.matrices })
    }
}
