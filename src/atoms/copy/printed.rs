//! The atom that printed layouts describe. They name no instruction, and several may print alike.

use crate::algebra::{Int, Layout, Mode, coalesce};
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, CopyOp, OpName, Port, Result, Side, TemplateArg,
    mode_size, require_static, require_threads,
};
use crate::hardware::ElementType;

/// Each layout goes from (thread, value) to an element's place in the data.
pub(crate) struct PrintedCopyAtom {
    pub element: ElementType,
    pub source: Layout,
    pub destination: Layout,
    /// The Python DSL does not print it.
    pub reference: Option<Layout>,
}

impl PrintedCopyAtom {
    /// The only atom that prints so, or else one that partitions alike and has no instruction.
    pub fn atom(self) -> Result<CopyAtom> {
        for layout in [&self.source, &self.destination].into_iter().chain(&self.reference) {
            require_threads(layout)?;
            require_static(layout, "a copy atom")?;
            layout.get(&[1])?;
        }
        if mode_size(&self.source, 0)?.is(1) && is_alike(&self.source, &self.destination) {
            return self.of_one_thread();
        }
        // The DSL has these too, each with unpacking forms that print alike.
        let squares = [1, 2].map(CopyOp::square_byte_matrices);
        let alike: Vec<_> = CopyOp::listings()
            .iter()
            .filter_map(|listing| CopyOp::named(&listing.name, &[])?.ok())
            .chain(squares.clone())
            .filter_map(|op| CopyAtom::new(op, self.element.clone()).ok())
            .filter(|atom| self.describes(atom))
            .collect();
        let sides = [Side::Source, Side::Destination];
        let is_reference = |side: &Side| match &self.reference {
            Some(reference) => is_alike(reference, self.values(*side)),
            None if is_alike(&self.source, &self.destination) => true,
            None => !alike.is_empty() && alike.iter().all(|atom| atom.op.reference == *side),
        };
        match (&alike[..], sides.into_iter().find(is_reference)) {
            ([only], _) if !squares.contains(&only.op) => Ok(only.clone()),
            (_, Some(reference)) => self.unstated(reference, None),
            (_, None) => Err(AtomError::UnknownPrintedAtom),
        }
    }

    fn values(&self, side: Side) -> &Layout {
        if side == Side::Source { &self.source } else { &self.destination }
    }

    fn describes(&self, atom: &CopyAtom) -> bool {
        let is_for_bytes = matches!(atom.op.instruction, CopyInstruction::ByteMatrix { .. });
        (!is_for_bytes || self.element.bits() <= 8)
            && is_alike(atom.values(Side::Source), &self.source)
            && is_alike(atom.values(Side::Destination), &self.destination)
            && self.reference.iter().all(|reference| is_alike(atom.reference(), reference))
    }

    fn of_one_thread(self) -> Result<CopyAtom> {
        let values = self.source.get(&[1])?;
        let bits = values.size()?.value().saturating_mul(self.element.bits());
        // An atom that leaves its width to the compiler prints one value, with a stride of 0.
        let has_width = values.flat_modes().iter().all(|mode| mode.stride.scale.is(1));
        let plain = ElementType::unsigned(bits).filter(|_| has_width && bits <= 128);
        // Nothing but a plain load and store moves fewer than 4 bytes.
        if let Some(unit) = plain.clone().filter(|_| bits < 32)
            && let Some(op) = CopyOp::named("UniversalCopy", &[TemplateArg::Type(unit)])
        {
            return CopyAtom::new(op?, self.element);
        }
        self.unstated(Side::Source, plain.map(|unit| unit.bits()))
    }

    fn unstated(self, reference: Side, plain_bits: Option<i64>) -> Result<CopyAtom> {
        let bits = self.element.bits();
        let port = |layout: &Layout| -> Result<Port> {
            let scaled = |mode: &Mode| -> Result<Mode> {
                let step = mode.stride.as_int().unwrap_or(Int::ZERO);
                Ok(Mode::new(mode.extent, (step * Int::fixed(bits))?))
            };
            let starts = Layout(layout.0.try_map(scaled)?);
            // (thread, (bit of an element, element))
            let values = Layout::from_modes([Layout::fixed(bits, 1), starts.get(&[1])?]);
            let bits_of_threads = Layout::from_modes([starts.get(&[0])?, coalesce(&values)?]);
            Ok(Port { bits: bits_of_threads, unit_bits: plain_bits.unwrap_or(bits) })
        };
        let op = CopyOp {
            name: OpName::new("a printed atom", &[]),
            instruction: CopyInstruction::Unstated { plain_bits },
            ptx: String::new(),
            architecture: "any",
            source: port(&self.source)?,
            destination: port(&self.destination)?,
            reference,
            tma: None,
        };
        let PrintedCopyAtom { element, source, destination, .. } = self;
        Ok(CopyAtom { op, value_type: element.into(), has_barrier: false, source, destination })
    }
}

/// Whether they are the same function of (thread, value).
fn is_alike(left: &Layout, right: &Layout) -> bool {
    let simplest = |layout: &Layout| -> Option<Vec<Layout>> {
        layout.modes().iter().map(|mode| coalesce(mode).ok()).collect()
    };
    simplest(left).is_some_and(|modes| Some(modes) == simplest(right))
}

impl CopyOp {
    /// For whatever depends on the instruction.
    pub fn require_stated(&self) -> Result<()> {
        match self.instruction {
            CopyInstruction::Unstated { plain_bits } => {
                Err(AtomError::UnstatedCopy { is_plain_or_async: plain_bits.is_some() })
            }
            _ => Ok(()),
        }
    }
}
