//! A generation of GPU: the instructions that it has, and the shared memory that a block can have.

use std::fmt;
use std::str::FromStr;

use super::{Instruction, Operation};

pub(crate) const MAX_BLOCK_THREADS: i64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arch {
    /// 90 for sm_90.
    pub sm: u32,
    /// `a` for the features of this very chip, and `f` for those of its family.
    suffix: Option<char>,
    /// Whether it stands in for a card that the user has not named.
    pub is_assumed: bool,
}

impl Arch {
    /// The oldest with the copy engine.
    pub const TMA: Arch = Arch::sm(90);
    /// What a block can have on any GPU.
    pub const LEAST_SHARED_BYTES: i64 = 48 << 10;

    pub const fn sm(sm: u32) -> Arch {
        Arch { sm, suffix: None, is_assumed: false }
    }

    pub fn oldest_with(instruction: Instruction) -> Arch {
        Arch::sm(match instruction.operation {
            Operation::Load | Operation::Store if instruction.width_bytes > 16 => 100,
            Operation::Load | Operation::Store => 30,
            Operation::Matrix { store: false, .. } => 75,
            Operation::ByteMatrix { .. } => 100,
            Operation::CpAsync { .. } => 80,
            Operation::Matrix { store: true, .. } => 90,
        })
    }

    /// The most that a block can opt in to. Nothing for a generation that is not known.
    pub fn shared_bytes(self) -> Option<i64> {
        match self.sm {
            ..70 => Some(Arch::LEAST_SHARED_BYTES),
            70 | 72 => Some(96 << 10),
            75 => Some(64 << 10),
            80 | 87 => Some(163 << 10),
            86 | 89 | 120 | 121 => Some(99 << 10),
            90 | 100 | 101 | 103 | 110 => Some(227 << 10),
            _ => None,
        }
    }

    /// What nvcc defines when it compiles for this architecture, as `NAME` or `NAME=VALUE`.
    pub fn macros(self) -> Vec<String> {
        let (sm, version) = (self.sm, 10 * self.sm);
        let mut macros = vec![format!("__CUDA_ARCH__={version}")];
        if self.suffix.is_some() {
            macros.push(format!("__CUDA_ARCH_FAMILY_SPECIFIC__={version}"));
        }
        if self.suffix == Some('a') {
            macros.push(format!("__CUDA_ARCH_SPECIFIC__={version}"));
            macros.push(format!("__CUDA_ARCH_FEAT_SM{sm}_ALL"));
        }
        macros
    }
}

impl Default for Arch {
    /// The one on which the bank rule is measured.
    fn default() -> Arch {
        Arch { is_assumed: true, ..Arch::sm(90) }
    }
}

impl FromStr for Arch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Arch, Self::Err> {
        let text = text.strip_prefix("sm_").or(text.strip_prefix("sm")).unwrap_or(text);
        let suffix = text.chars().last().filter(|last| matches!(last, 'a' | 'f'));
        match text.strip_suffix(['a', 'f']).unwrap_or(text).parse() {
            Ok(sm @ 30..300) => Ok(Arch { suffix, ..Arch::sm(sm) }),
            Ok(version @ 300..3000) if version % 10 == 0 => {
                Ok(Arch { suffix, ..Arch::sm(version / 10) })
            }
            _ => Err("expected a compute capability such as 80, 90a or sm_100"),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.sm)?;
        self.suffix.map_or(Ok(()), |suffix| write!(f, "{suffix}"))
    }
}
