//! A copy operation seen in elements of one type.

use std::fmt;

use crate::algebra::{Cast, Int, Layout};
use crate::atoms::{
    AtomError, CopyInstruction, CopyOp, Result, Side, TmaError, mode_size, require_threads,
};
use crate::hardware::{ElementType, ValueType};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CopyAtom {
    pub op: CopyOp,
    pub value_type: ValueType,
    /// Whether `with` has given a TMA load the barrier that it signals.
    pub(super) has_barrier: bool,
    pub(super) source: Layout,
    pub(super) destination: Layout,
}

impl CopyAtom {
    pub fn new(op: CopyOp, value_type: impl Into<ValueType>) -> Result<CopyAtom> {
        let atom = CopyAtom::unchecked(op, value_type.into())?;
        atom.require_whole_elements().map(|()| atom)
    }

    /// As the Python DSL makes it, even if an element then spans several threads.
    pub fn unchecked(op: CopyOp, value_type: ValueType) -> Result<CopyAtom> {
        if matches!(op.instruction, CopyInstruction::Tma(it) if it.printed_box.is_none())
            && op.tma.is_none()
        {
            return Err(TmaError::Bare { op: op.to_string() }.into());
        }
        require_threads(&op.source.bits)?;
        let (bits, per) = value_type.width();
        let in_elements = |side| op.port(side).bits.recast(per, bits);
        let (source, destination) = (in_elements(Side::Source)?, in_elements(Side::Destination)?);
        Ok(CopyAtom { op, value_type, has_barrier: false, source, destination })
    }

    pub fn with_barrier(self) -> CopyAtom {
        CopyAtom { has_barrier: true, ..self }
    }

    pub fn require_whole_elements(&self) -> Result<()> {
        for side in [Side::Source, Side::Destination] {
            if mode_size(self.values(side), 0)? != self.op.threads().size()? {
                let (op, (bits, _)) = (self.op.to_string(), self.value_type.width());
                return Err(AtomError::ElementTooWide { op, bits, side });
            }
        }
        Ok(())
    }

    /// The type of the elements, for an `operation` that knows only dense ones.
    pub fn require_element(&self, operation: &'static str) -> Result<&ElementType> {
        let sparse = || AtomError::NeedsDense { operation, found: self.value_type.clone() };
        self.value_type.as_dense().ok_or_else(sparse)
    }

    /// From (thread, value) to the element's place in the data: `ValLayoutSrc` or `ValLayoutDst`.
    pub fn values(&self, side: Side) -> &Layout {
        match side {
            Side::Source => &self.source,
            Side::Destination => &self.destination,
        }
    }

    /// `ValLayoutRef`.
    pub fn reference(&self) -> &Layout {
        self.values(self.op.reference)
    }

    /// How many elements one thread passes to one instruction.
    pub fn value_count(&self, side: Side) -> Result<Int> {
        mode_size(self.values(side), 1)
    }
}

impl fmt::Display for CopyAtom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Copy_Atom")?;
        writeln!(f, "  ThrID:        {}", self.op.threads())?;
        writeln!(f, "  ValLayoutSrc: {}", self.source)?;
        writeln!(f, "  ValLayoutDst: {}", self.destination)?;
        writeln!(f, "  ValLayoutRef: {}", self.reference())?;
        writeln!(f, "  ValueType:    {}b", self.value_type.printed_width())
    }
}
