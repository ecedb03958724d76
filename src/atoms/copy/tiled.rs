//! A copy atom repeated over threads and values, and each thread's share of a tensor.

use std::fmt;

use crate::algebra::{
    self, AnyLayout, Coord, Int, Layout, Mode, Shape, Tiler, Tree, coalesce, composition, filter,
    left_inverse, logical_divide, make_layout, make_layout_like, raked_product, right_inverse,
    zipped_divide,
};
use crate::atoms::{
    AtomError, CopyAtom, Operand, Result, Side, Tensor, TiledMma, compose_first, mode_size,
    require_rank, require_static, require_threads,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TiledCopy {
    pub atom: CopyAtom,
    /// From (thread, value) to the index in one tile, on the atom's reference side.
    pub thread_values: Layout,
    /// Picks one tile out of a tensor.
    pub tiler: Tiler,
    pub made_for: MadeFor,
}

/// What a copy was made for. It is no part of the copy's type in CuTe, so it never makes two copies
/// differ.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct MadeFor {
    pub operand: Option<Box<(TiledMma, Operand)>>,
    /// A tensor in tensor memory.
    pub tensor: Option<Box<Tensor>>,
}

impl PartialEq for MadeFor {
    fn eq(&self, _: &MadeFor) -> bool {
        true
    }
}

impl TiledCopy {
    pub fn new(atom: CopyAtom, thread_values: Layout, tiler: Tiler) -> Result<TiledCopy> {
        require_threads(&thread_values)?;
        require_static(&thread_values, "a tiled copy")?;
        require_static(&make_layout(&tiler.shape())?, "a tiled copy")?;
        let op = atom.op.to_string();
        let counts = |mode| -> Result<_> {
            Ok((
                mode_size(&thread_values, mode)?.value(),
                mode_size(atom.reference(), mode)?.value(),
            ))
        };
        match (counts(0)?, counts(1)?) {
            ((tiled, atom), _) if tiled % atom != 0 => {
                Err(AtomError::TooFewThreads { op, tiled, atom })
            }
            (_, (tiled, atom)) if tiled % atom != 0 => {
                Err(AtomError::TooFewValues { op, tiled, atom })
            }
            _ => Ok(TiledCopy { atom, thread_values, tiler, made_for: MadeFor::default() }),
        }
    }

    /// `make_tiled_copy`: each thread of the grid `threads` takes one block laid out as `values`.
    pub fn from_grid(atom: CopyAtom, threads: &Layout, values: &Layout) -> Result<TiledCopy> {
        [threads, values].into_iter().try_for_each(require_threads)?;
        let (tile, thread_values) = TiledCopy::grid(threads, values)?;
        TiledCopy::new(atom, thread_values, Tiler::from_shape(&tile))
    }

    /// The tile that such a grid covers, and the layout from (thread, value) to its indices.
    pub fn grid(threads: &Layout, values: &Layout) -> Result<(Shape, Layout)> {
        // From the tile's coordinates to thread + threads * value.
        let owners = raked_product(threads, values)?;
        let counts = make_layout(&Tree::flat([threads.size()?, values.size()?]))?;
        Ok((owners.shape().product_each()?, right_inverse(&owners)?.compose(&counts)?))
    }

    /// `make_tiled_copy_A`, `_B` or `_C`: each thread takes what the MMA needs in its registers.
    pub fn for_operand(atom: CopyAtom, mma: &TiledMma, operand: Operand) -> Result<TiledCopy> {
        let tiler = Tiler::from_shape(&mma.tile_shape(operand)?);
        let made_for = MadeFor { operand: Some(Box::new((mma.clone(), operand))), tensor: None };
        Ok(TiledCopy { made_for, ..TiledCopy::new(atom, mma.layout_tv(operand)?, tiler)? })
    }

    /// `make_tiled_copy_S` or `_D`: each thread takes what it has on one side of `other`.
    pub fn matching(atom: CopyAtom, other: &TiledCopy, side: Side) -> Result<TiledCopy> {
        TiledCopy::new(atom, other.layout_tv(side)?, other.tiler.clone())
    }

    /// `make_tiled_copy_C_atom`: the smallest part of the MMA's C that one instruction a thread
    /// moves.
    pub fn for_one_instruction(atom: CopyAtom, mma: &TiledMma) -> Result<TiledCopy> {
        let whole = mma.layout_tv(Operand::C)?;
        let (held, moved) = (mode_size(&whole, 1)?, atom.value_count(Side::Source)?);
        if held.value() < moved.value() {
            let op = atom.op.to_string();
            return Err(AtomError::TooFewValues { op, tiled: held.value(), atom: moved.value() });
        }
        // (thread, value of its first instruction), to the index in C
        let first = whole.compose(&make_layout(&Tree::flat([mode_size(&whole, 0)?, moved]))?)?;
        TiledCopy::over_touched(atom, &first, &mma.tile_shape(Operand::C)?)
    }

    /// `make_cotiled_copy`: the threads take the offsets `wanted` of a tensor laid out as `data`.
    pub fn cotiled(atom: CopyAtom, wanted: &Layout, data: &Layout) -> Result<TiledCopy> {
        require_static(data, "make_cotiled_copy")?;
        // An index past the end of these adds nothing, where it would run on in their last mode.
        let bounded = |layout: Layout| Layout::from_modes([layout, Layout::unit()]);
        // (thread, value), to the index in `data`
        let indices = bounded(left_inverse(data)?).compose(wanted)?;
        // An offset that `data` lacks comes back as another.
        let reached = bounded(data.clone()).compose(&indices.get(&[1])?)?;
        if coalesce(&reached)? != coalesce(&wanted.get(&[1])?)? {
            return Err(AtomError::NotCotiled {
                data: data.to_string(),
                wanted: wanted.to_string(),
            });
        }
        TiledCopy::over_touched(atom, &indices, &data.shape().product_each()?)
    }

    /// A copy whose tile is just those rows, columns and so on of `shape` that `indices` reaches.
    fn over_touched(atom: CopyAtom, indices: &Layout, shape: &Shape) -> Result<TiledCopy> {
        let tiler = Tiler::by_mode(touched(indices, shape)?.into_iter().map(Tiler::from));
        // From an index among the touched elements to its index in `shape`.
        let tile = composition(&make_layout(shape)?, &tiler)?;
        TiledCopy::new(atom, left_inverse(&tile)?.compose(indices)?, tiler)
    }

    pub fn thread_count(&self) -> Result<Int> {
        mode_size(&self.thread_values, 0)
    }

    /// From (thread, (value in an instruction, instruction)) to the index in one tile.
    ///
    /// An instruction takes a group of consecutive threads, and consecutive values of each. Within
    /// it the atom says which of those places a side has; between instructions the sides agree.
    fn ownership(&self, side: Side) -> Result<Layout> {
        let reference = self.atom.reference();
        let in_instructions = |mode: usize| -> Result<_> {
            let taken = Tiler::from(mode_size(reference, mode)?);
            Ok(halves(&logical_divide(&self.thread_values.get(&[mode])?, &taken)?)?)
        };
        let ([lanes, groups], [vector, instructions]) = (in_instructions(0)?, in_instructions(1)?);
        // (lane, value) of the reference side
        let first_instruction = Layout::from_modes([lanes, vector]);
        // (lane, value) of this side, to where the reference side has that element
        let counterpart = right_inverse(reference)?.compose(self.atom.values(side))?;
        let [lanes, vector] = halves(&first_instruction.compose(&counterpart)?)?;
        // ((lane, group), (value, instruction))
        let threads = coalesce(&Layout::from_modes([lanes, groups]))?;
        let values = Layout::from_modes([coalesce(&vector)?, coalesce(&instructions)?]);
        Ok(Layout::from_modes([threads, values]))
    }

    /// `tidfrg_S` or `tidfrg_D`: `layout` as (thread, (value, instruction), (which tile...)).
    pub fn thread_fragments(&self, side: Side, layout: &AnyLayout) -> Result<AnyLayout> {
        require_rank(layout, self.tiler.0.rank(), "a tiled copy")?;
        let ownership = self.ownership(side)?;
        Ok(layout.lift(|layout| split_tiles(&zipped_divide(layout, &self.tiler)?, &ownership))?)
    }

    /// `get_layoutS_TV` or `get_layoutD_TV`: from (thread, value) to the column-major index in a
    /// tile of the shape `self.tiler.shape()`.
    pub fn layout_tv(&self, side: Side) -> Result<Layout> {
        let tile = make_layout(&Tree::pair(self.tiler.shape(), Tree::Leaf(Int::ONE)))?;
        Ok(Layout(split_tiles(&tile, &self.ownership(side)?)?.0.take(0, 2)?))
    }

    /// `partition_S` or `partition_D`: one thread's ((value, instruction), which tile...).
    pub fn partition(&self, side: Side, tensor: &Tensor, thread: Int) -> Result<Tensor> {
        self.partitions(side, tensor)?(thread)
    }

    /// The same for any thread, with the work that they share done once.
    pub fn partitions(
        &self,
        side: Side,
        tensor: &Tensor,
    ) -> Result<impl Fn(Int) -> Result<Tensor>> {
        let rest = Coord::all_of(tensor.layout.rank()?);
        let all_threads = tensor.with_layout(self.thread_fragments(side, &tensor.layout)?);
        Ok(move |thread| {
            all_threads.slice(&[Coord::at(thread), Coord::ALL, rest.clone()].into_iter().collect())
        })
    }

    /// Regroups a fragment that something else partitioned into the modes of [`Self::partition`].
    ///
    /// The fragment is (value in a block, block along mode 0, block along mode 1, ...). A thread's
    /// values of one tile come a block at a time, in this copy's order. Where a block lies in the
    /// tile, among the others of its thread, says which of the fragment's it is.
    pub fn retile(&self, fragment: &AnyLayout) -> Result<AnyLayout> {
        let block = mode_size(fragment.domain()?, 0)?;
        let starts = self.block_starts(block.require_static("retile")?)?;
        let mut held = vec![block];
        for coordinates in touched(&starts, &self.tiler.shape().product_each()?)? {
            held.push(coordinates.size()?);
        }
        // (value in a block, block), to the index in `held`: the other threads' gaps are closed
        let closed_up = make_layout_like(&starts)?.scaled(block)?;
        let values = Layout::from_modes([make_layout(&Tree::Leaf(block))?, closed_up]);
        // (value in an instruction, instruction)
        let values = logical_divide(&values, &mode_size(self.atom.reference(), 1)?.into())?;
        // (values, (1, tile along mode 0, tile along mode 1, ...))
        let tiles = Tiler::by_mode(held.into_iter().map(Tiler::from));
        let tiled =
            fragment.lift(|it| compose_first(&zipped_divide(it, &tiles)?, values.clone()))?;
        // (values, tile along mode 0, tile along mode 1, ...)
        let each_tile = Coord::at(Int::ZERO).append(fragment.rank()?, &Coord::ALL)?;
        Ok(tiled.slice_and_offset(&Coord::pair(Coord::ALL, each_tile))?.0)
    }

    /// From the number of one of a thread's blocks to its first index in the tile.
    fn block_starts(&self, block: i64) -> Result<Layout> {
        let ([threads, values], shape) = (halves(&self.thread_values)?, self.tiler.shape());
        let uneven = || {
            let (copy, tile) = (self.thread_values.to_string(), shape.to_string());
            AtomError::UnevenBlocks { copy, tile, block }
        };
        let in_tile = block.min(values.size()?.value());
        // (value in a block, block)
        let blocks = logical_divide(&values, &Int::fixed(in_tile).into()).map_err(|_| uneven())?;
        // Threads that hold the same elements count as one.
        let shares = Layout::from_modes([filter(&threads)?, blocks.clone()]);
        if block.checked_rem(in_tile) != Some(0) || !covers_along_axes(&shares, &shape)? {
            return Err(uneven());
        }
        Ok(blocks.get(&[1])?)
    }
}

/// Whether `indices` reaches each index of `shape` once, with no step that is partly along one
/// axis and partly along the next.
fn covers_along_axes(indices: &Layout, shape: &Shape) -> algebra::Result<bool> {
    let (size, axes) = (shape.size()?, make_layout(&shape.product_each()?)?.flat_modes());
    let is_along = |step: &Mode, axis: &Mode| {
        let [step, axis] = [step, axis].map(|it| it.stride.scale.value());
        step.max(axis).checked_rem(step.min(axis)).is_none_or(|rest| rest == 0)
    };
    Ok(indices.size()? == size
        && right_inverse(indices)?.size()? == size
        && indices.flat_modes().iter().all(|step| axes.iter().all(|axis| is_along(step, axis))))
}

/// For each axis of `shape`, the coordinates along it that `indices` reaches.
fn touched(indices: &Layout, shape: &Shape) -> algebra::Result<Vec<Layout>> {
    let along = |axis: usize| {
        let keep =
            |(at, &extent): (usize, &Int)| Mode::new(extent, Int::fixed((at == axis).into()));
        // From an index of `shape` to its coordinate along this axis.
        let onto_axis = Layout::flat(shape.leaves().into_iter().enumerate().map(keep));
        filter(&onto_axis.compose(indices)?)
    };
    (0..shape.rank()).map(along).collect()
}

fn halves(pair: &Layout) -> algebra::Result<[Layout; 2]> {
    Ok([pair.get(&[0])?, pair.get(&[1])?])
}

/// Turns (index in a tile, which tile) into (thread, values, which tile).
fn split_tiles(tiles: &Layout, ownership: &Layout) -> algebra::Result<Layout> {
    compose_first(tiles, ownership.clone())?.slice(&Coord::pair(Coord::all_of(2), Coord::ALL))
}

impl fmt::Display for TiledCopy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "TiledCopy")?;
        writeln!(f, "  Tiler_MN:       {}", self.tiler)?;
        writeln!(f, "  TiledLayout_TV: {}", self.thread_values)?;
        self.atom.fmt(f)
    }
}

/// A tiled copy as one thread sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ThrCopy {
    pub copy: TiledCopy,
    pub thread: Int,
}

impl fmt::Display for ThrCopy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ThrCopy\n  ThrIdx: {}\n{}", self.thread, self.copy)
    }
}
