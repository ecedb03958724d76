//! An access as users give it, and what it is on a tile.

use std::sync::Arc;

use super::subscripts::Subscripts;
use super::{AccessError, AccessKind, BulkRequest, Fit, Lanes, Misfit, Result, Slots, Tile};
use crate::algebra::{Layout, Mode, OffsetMap};
use crate::atoms::{CopyAtom, CopyOp, Distributed, Side, TiledCopy};
use crate::hardware::{Instruction, Operation, TensorCore, WARP_LANES};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// Repeated over the tile, as `partition_S` or `partition_D` does.
    Copy(Box<TiledCopy>),
    /// From (thread, value) to the tile's 1-D index.
    ThreadValues(Layout),
    /// One of Triton's tensors, and whether the tile's type says that it is padded.
    Distributed {
        tensor: Box<Distributed>,
        is_padded: bool,
    },
    /// From a coordinate to a thread, repeated over the tile as `local_partition` does.
    Threads(Layout),
    /// One warp, whose lanes step along mode 1 (rows) or mode 0. With no width, an element each.
    Sweep {
        along_rows: bool,
        width_bytes: Option<i64>,
    },
    /// One warp, in blocks of 8 rows of 16 bytes.
    Matrix {
        store: bool,
        matrices: usize,
        transposed: bool,
    },
    Subscripts(Arc<Subscripts>),
    Tma(BulkRequest),
    Descriptor(TensorCore),
}

/// Extents and their strides in the tile's 1-D index.
pub(super) type Modes = Vec<(i64, i64)>;

pub(super) fn layout_of(modes: &[(i64, i64)]) -> Layout {
    let kept = modes.iter().filter(|(extent, _)| *extent != 1);
    match Layout::flat(kept.map(|&(extent, stride)| Mode::fixed(extent, stride))) {
        layout if layout.rank() == 0 => Layout::unit(),
        layout => layout,
    }
}

pub(super) fn modes_of(layout: &Layout) -> Result<Modes> {
    let numbers =
        |mode: &Mode| Ok((mode.extent.value(), mode.stride.require_int("an access")?.value()));
    layout.flat_modes().iter().map(numbers).collect()
}

fn size_of(modes: &[(i64, i64)]) -> i64 {
    modes.iter().map(|(extent, _)| extent).product()
}

/// Which mode to halve, again and again, to gather `length` elements that are adjacent in `tile`.
/// There are fewer if the run ends sooner.
pub(super) fn adjacent_halves(values: &[(i64, i64)], tile: &Tile, length: i64) -> Vec<usize> {
    let (mut values, mut halves) = (values.to_vec(), Vec::new());
    while 1 << halves.len() < length {
        let continues = |&(extent, stride): &(i64, i64)| {
            extent % 2 == 0
                && (0..tile.map.size()).contains(&stride)
                && tile.map.before_stages(stride) == 1 << halves.len()
        };
        let Some(mode) = values.iter().position(continues) else { break };
        split_off(&mut values, &[mode]);
        halves.push(mode);
    }
    halves
}

/// Takes the lower factor of 2 out of each of the modes `halves`, and returns those factors.
pub(super) fn split_off(values: &mut [(i64, i64)], halves: &[usize]) -> Modes {
    let halve = |&mode: &usize| {
        let (extent, stride) = values[mode];
        values[mode] = (extent / 2, stride * 2);
        (2, stride)
    };
    halves.iter().map(halve).collect()
}

/// How many of the tile's elements fill `width_bits`.
pub(super) fn vector_length(tile: &Tile, width_bits: i64) -> Result<i64> {
    let element_bits = tile.element.bits();
    if width_bits % element_bits != 0 || width_bits % 8 != 0 {
        return Err(AccessError::PartialElements { width_bits, element: tile.element.clone() });
    }
    Ok(width_bits / element_bits)
}

impl Pattern {
    /// The access that this is on `tile`, checked against the tile's layout.
    pub fn on(&self, side: Side, tile: &Tile) -> Result<AccessKind> {
        let plain = if side == Side::Source { Operation::Load } else { Operation::Store };
        let blank = Lanes {
            side,
            instruction: Instruction { operation: plain, width_bytes: 16 },
            threads: 0,
            steps: 0,
            slots_per_step: 1,
            addressed: Slots::Layout(Layout::unit()),
            vector: Layout::unit(),
            bounds: Vec::new(),
            registers: None,
            width_limit: None,
        };
        let checked = |lanes: Lanes| lanes.check(tile).map(|()| lanes);
        Ok(AccessKind::Lanes(Box::new(match *self {
            Pattern::Tma(ref request) => {
                let job = request.atom.as_ref().and_then(|atom| atom.job.as_ref());
                if job.is_some_and(|job| job.global.require_element("TMA").is_err()) {
                    return Err(AccessError::SparseAtom);
                }
                let is_type = request.typed.is_some() || request.printed.is_some();
                if is_type && tile.map.modes().iter().any(|&(n, step)| n > 1 && step == 0) {
                    return Err(AccessError::BroadcastOfType);
                }
                let boxes = unambiguous(tile, |tile| tile.boxes(request))?;
                return Ok(AccessKind::Bulk(request.clone(), Box::new(boxes)));
            }
            Pattern::Descriptor(core) if side == Side::Destination => {
                return Err(AccessError::WrongSide { ptx: core.to_string(), memory: Side::Source });
            }
            Pattern::Descriptor(core) => {
                let descriptors = unambiguous(tile, |tile| tile.descriptors(core))?;
                return Ok(AccessKind::Descriptor(core, Box::new(descriptors)));
            }
            Pattern::Copy(ref copy) => blank.of_copy(copy, tile)?,
            Pattern::ThreadValues(ref layout) => blank.of_thread_values(layout, tile)?,
            Pattern::Distributed { ref tensor, is_padded } => {
                blank.of_distributed(tensor, is_padded, tile)?
            }
            Pattern::Subscripts(ref subscripts) => blank.of_subscripts(subscripts, tile)?,
            Pattern::Threads(ref layout) => blank.of_threads(layout, tile)?,
            Pattern::Sweep { along_rows, width_bytes } => {
                checked(blank.sweeping(along_rows, width_bytes, tile)?)?
            }
            Pattern::Matrix { store, matrices, transposed } => {
                let memory = if store { Side::Destination } else { Side::Source };
                let op = CopyOp::matrix(memory, matrices as i64, transposed);
                let atom = CopyAtom::new(op, tile.element.clone())?;
                checked(blank.with_atom(&atom)?.in_blocks(tile)?)?
            }
        })))
    }
}

impl Lanes {
    pub(super) fn issuing(self, operation: Operation, width_bytes: i64) -> Lanes {
        Lanes { instruction: Instruction { operation, width_bytes }, ..self }
    }

    pub(super) fn with_width(mut self, width_bits: i64) -> Lanes {
        self.instruction.width_bytes = width_bits / 8;
        self
    }

    pub(super) fn with_slots(
        self,
        threads: &[(i64, i64)],
        steps: &[(i64, i64)],
        vector: &Modes,
    ) -> Lanes {
        Lanes {
            threads: size_of(threads),
            slots_per_step: size_of(threads),
            steps: size_of(steps),
            addressed: Slots::Layout(layout_of(&[threads, steps].concat())),
            vector: layout_of(vector),
            ..self
        }
    }

    /// One warp takes `slots` in order.
    fn with_one_warp(self, slots: &Modes, vector: &Modes) -> Lanes {
        let slots_per_step = self.instruction.addressing_lanes() as i64;
        Lanes {
            threads: WARP_LANES as i64,
            slots_per_step,
            steps: (size_of(slots) + slots_per_step - 1) / slots_per_step,
            addressed: Slots::Layout(layout_of(slots)),
            vector: layout_of(vector),
            ..self
        }
    }

    /// With the widest vector that is aligned and unbroken for every thread.
    fn of_thread_values(self, layout: &Layout, tile: &Tile) -> Result<Lanes> {
        let modes = layout.modes();
        let Some((threads, values)) = modes.split_first().filter(|(_, values)| !values.is_empty())
        else {
            return Err(AccessError::NotThreadValues { layout: layout.to_string() });
        };
        OffsetMap::new(&layout.clone().into())?;
        let (threads, values) =
            (modes_of(threads)?, modes_of(&Layout::from_modes(values.to_vec()))?);
        let halves = adjacent_halves(&values, tile, 128 / tile.element.bits());
        let with_halves = |count: usize| {
            let (mut steps, width_bits) = (values.clone(), tile.element.bits() << count);
            vector_length(tile, width_bits)?;
            let vector = split_off(&mut steps, &halves[..count]);
            let access = self.clone().with_width(width_bits).with_slots(&threads, &steps, &vector);
            access.check(tile).map(|()| access)
        };
        let widest = (1..=halves.len()).rev().find_map(|count| with_halves(count).ok());
        widest.map_or_else(|| with_halves(0), Ok)
    }

    fn sweeping(self, along_rows: bool, width_bytes: Option<i64>, tile: &Tile) -> Result<Lanes> {
        let width_bits = width_bytes.map_or(tile.element.bits(), |bytes| 8 * bytes);
        let (mut modes, _, vector) = in_vectors(tile, width_bits)?;
        if along_rows && modes.len() > 1 {
            modes.swap(0, 1);
        }
        Ok(self.with_width(width_bits).with_one_warp(&modes.concat(), &vector))
    }

    /// The rows of a matrix run across the contiguous mode.
    fn in_blocks(self, tile: &Tile) -> Result<Lanes> {
        let (mut modes, contiguous, vector) = in_vectors(tile, 128)?;
        if contiguous == 0 && modes.len() > 1 {
            modes.swap(0, 1);
        }
        let (instruction, slots) = (self.instruction, modes.concat());
        let (rows, matrices) = (size_of(&modes[0]), size_of(&slots) / 8);
        if rows % 8 != 0 {
            return Err(AccessError::PartialMatrix { instruction, rows });
        }
        if 8 * matrices % instruction.addressing_lanes() as i64 != 0 {
            return Err(AccessError::LeftOverMatrices { instruction, matrices });
        }
        Ok(self.with_one_warp(&slots, &vector))
    }
}

/// Each top-level mode of the tile counted in vectors, the number of the contiguous one, and the
/// vector.
fn in_vectors(tile: &Tile, width_bits: i64) -> Result<(Vec<Modes>, usize, Modes)> {
    let length = vector_length(tile, width_bits)?;
    let mut stride = 1;
    let mut leaves = |mode: &Layout| -> Modes {
        let indexed = |leaf: &Mode| {
            stride *= leaf.extent.value();
            (leaf.extent.value(), stride / leaf.extent.value())
        };
        mode.flat_modes().iter().map(indexed).collect()
    };
    let mut modes: Vec<Modes> = tile.domain().modes().iter().map(&mut leaves).collect();
    let runs = modes.iter().map(|mode| adjacent_halves(mode, tile, length)).enumerate();
    let (contiguous, halves) =
        runs.rev().max_by_key(|(_, halves)| halves.len()).unwrap_or_default();
    if 1 << halves.len() < length {
        let run = 1 << halves.len();
        return Err(AccessError::NoVector { bytes: width_bits / 8, length, run });
    }
    let vector = modes.get_mut(contiguous).map_or(Vec::new(), |mode| split_off(mode, &halves));
    Ok((modes, contiguous, vector))
}

/// The verdict on a tile, unless it is a misfit that another reading of the modes might not have.
fn unambiguous<T>(tile: &Tile, judge: impl Fn(&Tile) -> Fit<T>) -> Result<Fit<T>> {
    match judge(tile) {
        Err(Misfit::Grouped) => Err(AccessError::Grouped),
        Err(_) if tile.ungrouped().is_some_and(|it| judge(&it).is_ok()) => {
            Err(AccessError::Grouped)
        }
        verdict => Ok(verdict),
    }
}
