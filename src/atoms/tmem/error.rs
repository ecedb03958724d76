//! Why something in tensor memory is refused.

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(crate) enum TmemError {
    #[error("{operation} needs a tensor in tensor memory, not behind {pointer}")]
    NotInTmem { operation: &'static str, pointer: String },
    #[error("{op} is no {wanted}")]
    WrongOperation { op: String, wanted: &'static str },
    #[error("the atom is for elements of {atom} bits, but the tensor's have {tensor}")]
    AtomWidth { atom: i64, tensor: i64 },
    #[error("{op} touches cells of tensor memory that {layout} does not hold")]
    Outside { op: String, layout: String, fitting: Option<String> },
    #[error("{op} moves the cells {wanted} of tensor memory, but this part of it is {found}")]
    WrongCells { op: String, wanted: String, found: String },
    #[error("{op} needs {wanted}, not {pointer}")]
    WrongPartner { op: String, wanted: &'static str, pointer: String },
    #[error("{layout} is no partition of a copy by {op}, whose mode 0 is (values, 1)")]
    NotPartitioned { op: String, layout: String },
    #[error("no ordinary load or store reaches tensor memory")]
    NotAddressable,
    #[error("{shape} takes {bytes} bytes, and tensor memory has 262144")]
    Capacity { shape: String, bytes: i64 },
    #[error("tensor memory has no fragment of the shape {shape}: {requirement}")]
    FragmentShape { shape: String, requirement: &'static str },
    #[error("these scale factors have no layout: {requirement}")]
    Scales { requirement: String },
    #[error("CUTLASS has no load from tensor memory for this: {requirement}")]
    NoChoice { requirement: String },
}

impl TmemError {
    pub fn cute_wording(&self) -> Option<&'static str> {
        use TmemError::*;
        Some(match self {
            NotInTmem { .. } => "Expected TMEM tensor",
            AtomWidth { .. } => "Expected a CopyAtom with the same type-width as the Tensor",
            Outside { .. } => {
                "The memory pointed to by AtomTVLayout does not exist in the DataLayout"
            }
            WrongCells { .. } => "to have the specific TMEM layout required by CopyOp",
            NotAddressable => "Attempting to dereference a tmem_ptr",
            Capacity { .. } => "Requesting more TMEM than is available",
            _ => return None,
        })
    }

    pub fn help(&self) -> Option<String> {
        use TmemError::*;
        Some(match self {
            NotInTmem { .. } => {
                "take it from an SM100 MMA's make_fragment_C, or build it on make_tmem_ptr".into()
            }
            WrongOperation { .. } => "`cute-viz atoms tcgen05` lists them".into(),
            Outside { fitting, .. } => format!("{} fits", fitting.as_ref()?),
            WrongCells { .. } => "partition the tensor with the copy from make_tmem_copy".into(),
            NotAddressable => "copy with the result of make_tmem_copy".into(),
            Capacity { .. } => "use fewer stages or a smaller tile".into(),
            _ => return None,
        })
    }
}
