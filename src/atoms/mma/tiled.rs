//! An MMA atom repeated over warps and values, and each thread's share of the operands.

use std::fmt;

use crate::algebra::{
    AnyLayout, Coord, Int, Layout, Mode, Shape, Tiler, TilerMode, Tree, logical_divide,
    make_layout, right_inverse, tiled_product, zipped_divide,
};
use crate::atoms::{
    AtomError, MmaAtom, Operand, Result, Tensor, compose_first, mode_size, require_rank,
    require_threads,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TiledMma {
    pub atom: MmaAtom,
    /// From an atom's place along (M, N, K) to its number.
    pub atom_layout: Layout,
    /// For each of M, N and K: `_`, the tile's size, or a layout that also reorders it.
    pub permutation: Tiler,
    /// From (thread in an atom, M, N, K) to the thread's number: `ThrLayoutVMNK`.
    pub threads: Layout,
}

impl TiledMma {
    /// The type `TiledMMA<Atom, AtomLayout, Permutation>`, which wants all three modes of both.
    pub fn new(atom: MmaAtom, atom_layout: Layout, permutation: Tiler) -> Result<TiledMma> {
        let (layout_rank, permutation_rank) = (atom_layout.rank(), permutation.0.rank());
        for (what, found, rank) in [
            ("layout of atoms", atom_layout.to_string(), layout_rank),
            ("permutation", permutation.to_string(), permutation_rank),
        ] {
            if rank != 3 {
                return Err(AtomError::MmaRank { what, found, rank });
            }
        }
        permutation.shape().try_map(|extent| extent.require_static("a TiledMMA's permutation"))?;
        require_threads(&atom_layout)?;
        let threads = tiled_product(&atom.threads, &atom_layout.clone().into())?;
        Ok(TiledMma { atom, atom_layout, permutation, threads })
    }

    /// `make_tiled_mma`, which fills in whatever is left out.
    pub fn padded(atom: MmaAtom, atom_layout: &Layout, permutation: &Tiler) -> Result<TiledMma> {
        let permutation = Tiler(permutation.0.append(3, &Tiler::KEEP.0)?);
        TiledMma::new(atom, atom_layout.padded_to(3)?, permutation)
    }

    /// The atom on its own.
    pub fn single(atom: MmaAtom) -> Result<TiledMma> {
        TiledMma::padded(atom, &Layout::unit(), &Tiler::KEEP)
    }

    /// How many atoms run side by side along an axis of (M, N, K).
    fn atoms_along(&self, axis: usize) -> Result<Int> {
        mode_size(&self.threads, axis + 1)
    }

    /// The permutation of one axis, with `_` replaced by the size that the atoms cover.
    pub fn permutation_of(&self, axis: usize) -> Result<Tiler> {
        Ok(match self.permutation.0.mode(axis)? {
            Tree::Leaf(TilerMode::Keep) => {
                (Int::fixed(self.atom.shape_mnk[axis]) * self.atoms_along(axis)?)?.into()
            }
            given => Tiler(given.clone()),
        })
    }

    pub fn tile_size(&self, axis: usize) -> Result<Int> {
        Ok(self.permutation_of(axis)?.shape().size()?)
    }

    /// The rows and columns of an operand's tile: (M,K), (N,K) or (M,N).
    pub fn tile_shape(&self, operand: Operand) -> Result<Shape> {
        operand.axes().into_iter().map(|axis| self.tile_size(axis).map(Tree::Leaf)).collect()
    }

    /// `thrfrg_A`, `_B` or `_C`: `layout` as
    /// ((thread in an atom, (row of atoms, column of atoms)), (value, (repeats...))).
    pub fn thread_fragments(&self, operand: Operand, layout: &AnyLayout) -> Result<AnyLayout> {
        require_rank(layout, 2, "a tiled MMA")?;
        let axes = operand.axes();
        let [rows, columns] = axes;
        let permutation =
            Tiler::by_mode([self.permutation_of(rows)?, self.permutation_of(columns)?]);
        let one_atom =
            Tiler::from_shape(&Shape::fixed(&axes.map(|axis| self.atom.shape_mnk[axis])));
        let side_by_side = Tree::flat([self.atoms_along(rows)?, self.atoms_along(columns)?]);
        let by_thread = Tiler::by_mode([Tiler::KEEP, Tiler::from_shape(&side_by_side)]);
        Ok(layout.lift(|layout| {
            // ((row of a tile, tile down), (column of a tile, tile across), further modes...)
            let reordered = logical_divide(layout, &permutation)?;
            // (element of an atom, (atom down, atom across, further modes...))
            let atoms = zipped_divide(&reordered, &one_atom)?;
            // ((thread in an atom, value), (atom down, atom across, further modes...))
            let owned = compose_first(&atoms, self.atom.operand(operand).values.clone())?;
            // Neighbouring atoms go to other threads, and those beyond are the same threads' repeats.
            zipped_divide(&owned, &by_thread)
        })?)
    }

    /// `get_layoutA_TV`, `B` or `C`: from (thread, value) to the column-major index in a tile of
    /// the shape [`Self::tile_shape`].
    pub fn layout_tv(&self, operand: Operand) -> Result<Layout> {
        self.layout_tv_over(operand, &make_layout(&self.tile_shape(operand)?)?)
    }

    /// From (thread, value) to the offset in `tile`, which may hold the MMA's own several times.
    pub fn layout_tv_over(&self, operand: Operand, tile: &Layout) -> Result<Layout> {
        // ((thread in an atom, (row of atoms, column of atoms)), values)
        let fragments = self.thread_fragments(operand, &tile.clone().into())?;
        // ((thread in an atom, place of the atom in M, N and K), values)
        let by_place = self.with_sharers(operand, fragments.domain()?)?;
        // (thread, values)
        Ok(compose_first(&by_place, self.places_of_threads()?)?)
    }

    /// Atoms that differ only along N hold the same A, and along M the same B, so the operand's
    /// rows of atoms become (M, N). CuTe does not do the like for C, so there the atoms along K
    /// run on past the last column.
    fn with_sharers(&self, operand: Operand, fragments: &Layout) -> Result<Layout> {
        if operand == Operand::C {
            return Ok(fragments.clone());
        }
        let along = |axis| -> Result<Mode> {
            let moves = axis != operand.lacked_axis();
            Ok(Mode::new(self.atoms_along(axis)?, Int::fixed(moves.into())))
        };
        let rows = Layout::flat([along(0)?, along(1)?]);
        let atoms = Tiler::by_mode([rows.into(), Tiler::KEEP]);
        Ok(compose_first(fragments, Tiler::by_mode([Tiler::KEEP, atoms]))?)
    }

    /// From a thread's number to the index of its (thread in an atom, M, N, K). A thread that takes
    /// no part, as between Volta's quadpairs, repeats one that does.
    fn places_of_threads(&self) -> Result<Layout> {
        // (place, gap), to the thread's number
        let numbers = Layout::from_modes([self.threads.clone(), self.threads.complement(None)?]);
        // (place, gap), to the place
        let place = Layout::flat([Mode::new(self.threads.size()?, Int::ONE), Mode::fixed(1, 0)]);
        Ok(place.compose(&right_inverse(&numbers)?)?)
    }

    /// The (value, repeats...) of thread 0 in `layout`.
    pub fn first_share(&self, operand: Operand, layout: &Layout) -> Result<Layout> {
        let fragments = self.thread_fragments(operand, &layout.clone().into())?;
        let own = Coord::pair(Coord::ALL, Coord::all_of(layout.rank()));
        Ok(fragments.domain()?.slice(&Coord::pair(Coord::at(Int::ZERO), own))?)
    }

    /// `partition_shape_A`, `_B` or `_C`: the shape of one thread's share of `shape`.
    pub fn partition_shape(&self, operand: Operand, shape: &Shape) -> Result<Shape> {
        Ok(self.first_share(operand, &make_layout(shape)?)?.shape())
    }
}

impl fmt::Display for TiledMma {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "TiledMMA")?;
        writeln!(f, "  ThrLayoutVMNK:  {}", self.threads)?;
        writeln!(f, "  PermutationMNK: {}", self.permutation)?;
        self.atom.fmt(f)
    }
}

/// A tiled MMA as one thread sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ThrMma {
    pub mma: TiledMma,
    pub thread: Int,
    /// The thread's (place in its atom, M, N, K).
    place: Shape,
}

impl ThrMma {
    pub fn new(mma: TiledMma, thread: Int) -> Result<ThrMma> {
        let place = mma.threads.flat_coord_of(thread)?;
        Ok(ThrMma { mma, thread, place })
    }

    /// `partition_A`, `_B` or `_C`: this thread's (value, repeats...).
    pub fn partition(&self, operand: Operand, tensor: &Tensor) -> Result<Tensor> {
        let fragments = self.mma.thread_fragments(operand, &tensor.layout)?;
        let atom = self.place.select(&operand.axes().map(|axis| axis + 1))?;
        // (thread in an atom, (row of atoms, column of atoms))
        let thread = Coord::from_shape(&Tree::pair(self.place.mode(0)?.clone(), atom));
        let repeats = Coord::all_of(fragments.domain()?.get(&[1, 1])?.rank());
        tensor.with_layout(fragments).slice(&Coord::pair(thread, Coord::pair(Coord::ALL, repeats)))
    }
}

impl fmt::Display for ThrMma {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ThrMMA\n  Thr VMNK: {}\n{}", self.place, self.mma)
    }
}
