//! The MMA that printed layouts describe. They partition as the real one does, but name no types.

use super::atom::OperandLayout;
use crate::algebra::{Int, Layout, Mode, Tiler, Tree, right_inverse};
use crate::atoms::{
    AtomError, MmaAtom, OpName, Operand, Result, TiledMma, require_static, require_threads,
};
use crate::hardware::ElementType;

impl MmaAtom {
    /// `values` go from (thread, value) to the index in A, B and C.
    pub fn printed(shape_mnk: [i64; 3], threads: Layout, values: [Layout; 3]) -> Result<MmaAtom> {
        for layout in values.iter().chain([&threads]) {
            require_threads(layout)?;
            require_static(layout, "an MMA atom")?;
        }
        for (operand, layout) in Operand::ALL.into_iter().zip(&values) {
            let [rows, columns] = operand.axes().map(|axis| shape_mnk[axis]);
            let fits = layout.rank() == 2
                && layout.get(&[0])?.size()? == threads.size()?
                && rows > 0
                && layout.cosize()?.value() <= rows.saturating_mul(columns);
            if !fits {
                let layout = layout.to_string();
                return Err(AtomError::PrintedMisfit {
                    layout,
                    other: "the atom's threads and shape",
                });
            }
        }
        let unknown = ElementType::opaque("unknown", 32);
        let operands = values.map(|values| OperandLayout::in_registers(values, &unknown));
        let atom = MmaAtom::new(OpName::new("a printed atom", &[]), shape_mnk, threads, operands);
        Ok(MmaAtom { is_stated: false, ..atom })
    }

    /// For whatever depends on the types of the operands, or on where they are.
    pub fn require_stated(&self) -> Result<()> {
        if self.is_stated { Ok(()) } else { Err(AtomError::UnstatedMma) }
    }
}

impl TiledMma {
    /// The one whose `ThrLayoutVMNK` is `threads`.
    pub fn with_threads(atom: MmaAtom, threads: Layout, permutation: Tiler) -> Result<TiledMma> {
        require_threads(&threads)?;
        let misfit =
            || AtomError::PrintedMisfit { layout: threads.to_string(), other: "the atom's ThrID" };
        if threads.rank() != 4 {
            return Err(misfit());
        }
        // From a thread to (thread in its atom, atom), as one index.
        let gaps = atom.threads.complement(Some(&Tree::Leaf(threads.cosize()?)))?;
        let places = right_inverse(&Layout::from_modes([atom.threads.clone(), gaps]))?;
        let per_atom = atom.threads.size()?.value();
        let in_atoms = |mode: &Mode| -> Result<Mode> {
            let place = places.at(mode.stride.as_int().ok_or_else(misfit)?)?;
            Ok(Mode::new(mode.extent, Int::fixed(place.value() / per_atom)))
        };
        let atom_layout = Layout(threads.0.take(1, 4)?.try_map(in_atoms)?);
        let mma = TiledMma::new(atom, atom_layout, permutation)?;
        let moving = |layout: &Layout| {
            let modes = layout.flat_modes().into_iter();
            modes.filter(|mode| !mode.extent.is(1)).collect::<Vec<_>>()
        };
        if moving(&mma.threads) != moving(&threads) {
            return Err(misfit());
        }
        Ok(TiledMma { threads, ..mma })
    }
}
