//! An access as it is given, and as it is made on a tile.

use std::sync::Arc;

use super::{
    AccessError, Boxes, BulkRequest, Descriptors, Fit, Lanes, Misfit, Pattern, Result, Tile, Via,
};
use crate::atoms::{Place, Side};
use crate::hardware::banks::WORD_BYTES;
use crate::hardware::sectors::{LINE_BYTES, SECTOR_BYTES};
use crate::hardware::{Arch, Memory, Operation, SwizzleMode, TensorCore};

#[derive(Clone, Debug)]
pub(crate) struct GivenAccess {
    /// What reports call it, such as `ldmatrix`. It is safe to print.
    pub name: String,
    /// `Source` if the tile is read.
    pub side: Side,
    pub pattern: Pattern,
    pub via: Option<Via>,
}

#[derive(Clone, Debug)]
pub(crate) enum AccessKind {
    Lanes(Box<Lanes>),
    /// The copy engine.
    Bulk(BulkRequest, Box<Fit<Boxes>>),
    /// A tensor core that reads shared memory itself.
    Descriptor(TensorCore, Box<Fit<Descriptors>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub given: GivenAccess,
    /// What it takes its addresses from: its view if it has one, and else the tile.
    pub tile: Arc<Tile>,
    pub kind: AccessKind,
}

#[derive(Clone, Debug)]
pub(crate) struct AccessedTile {
    pub tile: Arc<Tile>,
    pub accesses: Vec<Access>,
}

impl GivenAccess {
    /// Checked against the layout, the place and the kind of memory.
    pub fn on(&self, tile: &Arc<Tile>, memory: Memory) -> Result<Access> {
        let tile = self.via.as_ref().map_or(tile, |via| &via.tile).clone();
        if memory == Memory::Global && matches!(self.pattern, Pattern::Distributed { .. }) {
            return Err(AccessError::GlobalTensor);
        }
        let kind = self.pattern.on(self.side, &tile)?;
        match &kind {
            AccessKind::Lanes(lanes) => lanes.require_memory(memory)?,
            _ if memory == Memory::Global => return Err(AccessError::NoLanes),
            _ => {}
        }
        Ok(Access { given: self.clone(), tile, kind })
    }

    /// The same access once the tile has the layout of `relaid`. Nothing if its view cannot follow.
    pub fn following(&self, relaid: &Tile) -> Option<GivenAccess> {
        let via = match &self.via {
            Some(via) => Some(via.following(relaid)?),
            None => None,
        };
        let mut following = GivenAccess { via, ..self.clone() };
        match &mut following.pattern {
            Pattern::Tma(request) => request.is_remade = true,
            Pattern::Distributed { is_padded, .. } => *is_padded = false,
            _ => {}
        }
        Some(following)
    }
}

impl Access {
    pub fn lanes(&self) -> Option<&Lanes> {
        match &self.kind {
            AccessKind::Lanes(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// `read` or `write`.
    pub fn verb(&self) -> &'static str {
        if self.given.side == Side::Source { "read" } else { "write" }
    }

    /// As in `read ldmatrix`.
    pub fn title(&self) -> String {
        format!("{} {}", self.verb(), self.given.name)
    }

    /// As in `ldmatrix.x4` or `TMA`.
    pub fn instruction(&self) -> String {
        match &self.kind {
            AccessKind::Lanes(lanes) => lanes.instruction.to_string(),
            AccessKind::Bulk(..) => "TMA".to_owned(),
            AccessKind::Descriptor(core, _) => core.to_string(),
        }
    }

    /// As `--instruction` spells it.
    pub fn mnemonic(&self) -> &'static str {
        match &self.kind {
            AccessKind::Lanes(lanes) => lanes.instruction.name(),
            AccessKind::Bulk(..) => "tma",
            AccessKind::Descriptor(core, _) => core.name(),
        }
    }

    /// What moves as one: a lane's vector, or a chunk of the engine's swizzles.
    pub fn width_bytes(&self) -> i64 {
        self.lanes().map_or(SwizzleMode::NONE.line_bytes, |lanes| lanes.instruction.width_bytes)
    }

    pub fn oldest_arch(&self) -> Arch {
        match &self.kind {
            AccessKind::Lanes(lanes) => Arch::oldest_with(lanes.instruction),
            AccessKind::Bulk(..) => self.boxes().map_or(Arch::TMA, |it| it.map.mode.oldest_arch()),
            AccessKind::Descriptor(core, _) => Arch::sm(core.generations().start),
        }
    }

    pub fn boxes(&self) -> Option<&Boxes> {
        if let AccessKind::Bulk(_, boxes) = &self.kind {
            boxes.as_ref().as_ref().ok()
        } else {
            None
        }
    }

    pub fn descriptors(&self) -> Option<&Descriptors> {
        if let AccessKind::Descriptor(_, all) = &self.kind {
            all.as_ref().as_ref().ok()
        } else {
            None
        }
    }

    /// Why the copy engine or the tensor core cannot use the layout.
    pub fn misfit(&self) -> Option<&Misfit> {
        match &self.kind {
            AccessKind::Lanes(_) => None,
            AccessKind::Bulk(_, boxes) => boxes.as_ref().as_ref().err(),
            AccessKind::Descriptor(_, descriptors) => descriptors.as_ref().as_ref().err(),
        }
    }

    /// The tile's index of what this access has at one of its own.
    pub fn element(&self, index: i64) -> Option<usize> {
        self.given.via.as_ref().map_or(Some(index as usize), |via| via.element(index as usize))
    }

    /// Whether each of its own indices is moved.
    pub fn coverage(&self) -> Vec<bool> {
        let size = self.tile.offsets().len();
        self.lanes().map_or_else(|| vec![true; size], |lanes| lanes.coverage(size))
    }

    /// The buffer can move by multiples of this, and nothing that is said of the access changes.
    fn period_bytes(&self, memory: Memory) -> i64 {
        let of_instruction = match (&self.kind, memory) {
            (_, Memory::Global) => LINE_BYTES,
            (AccessKind::Bulk(BulkRequest { mode, .. }, _), _) => {
                mode.or(self.tile.swizzle_mode()).unwrap_or(SwizzleMode::NONE).alignment_bytes()
            }
            (AccessKind::Descriptor(..), _) => match self.tile.swizzle_mode() {
                None | Some(SwizzleMode::NONE) => self.width_bytes(),
                Some(mode) => mode.alignment_bytes(),
            },
            (AccessKind::Lanes(lanes), _) => match lanes.instruction.operation {
                Operation::CpAsync { bypasses_l1: true } => SECTOR_BYTES,
                _ => lanes.instruction.width_bytes.max(WORD_BYTES),
            },
        };
        let of_pointer = self.tile.pointer().swizzle.map_or(1, |swizzle| 1 << swizzle.span_bits());
        of_instruction.max(of_pointer)
    }
}

impl AccessedTile {
    /// The alignment that a verdict rests on, unless the input vouches for it.
    pub fn assumed_alignment(&self, memory: Memory) -> Option<i64> {
        let assumed =
            |access: &Access| match (access.tile.pointer().place, access.period_bytes(memory)) {
                (Place::Unknown, needed) => Some(needed),
                (Place::Aligned(promised), needed) => (needed > promised).then_some(needed),
                (Place::At(_), _) => None,
            };
        self.accesses.iter().filter_map(assumed).max()
    }
}
