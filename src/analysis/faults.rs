//! Everything but a cost that makes a tile and its accesses wrong.

use foldhash::HashMap;
use serde::Serialize;

use super::properties::{Injectivity, injectivity};
use super::{Access, AccessKind, AccessedTile, Tile, engines, other_atoms};
use crate::atoms::Side;
use crate::hardware::{Arch, Instruction, MAX_BLOCK_THREADS, Memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FaultKind {
    StaticAssert,
    /// The architecture lacks an instruction, or so many threads in a block.
    Architecture,
    /// Threads pass the tile's edge, and nothing switches them off.
    Overrun,
    /// Two elements are written to one address.
    Collision,
    /// A view does not find the tile's elements.
    View,
    /// The copy engine cannot make the layout.
    Tma,
    /// No descriptor lets the tensor core read it.
    Descriptor,
    /// A swizzle takes a tile without gaps outside its own range of offsets.
    PastCosize,
    SharedLimit,
    /// An address is not a multiple of its access's width.
    Misaligned,
    /// CuTe does not compile it.
    Refused,
}

impl FaultKind {
    /// As in JSON.
    pub fn name(self) -> String {
        serde_json::to_value(self)
            .ok()
            .and_then(|it| Some(it.as_str()?.to_owned()))
            .unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// Where in the source it lies, if anywhere.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Frame {
    pub file: String,
    pub line: usize,
}

impl Fault {
    pub fn new(kind: FaultKind, message: String, help: impl Into<String>) -> Fault {
        Fault { kind, message, help: help.into(), frames: Vec::new() }
    }
}

/// What a verdict depends on, besides the tile and its accesses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conditions {
    pub arch: Arch,
    /// Whether lanes past the tile's edge are switched off, as `copy_if` does.
    pub is_predicated: bool,
    /// Those that reading the source has found.
    pub faults: Vec<Fault>,
}

impl Conditions {
    pub fn faults_of(&self, accessed: &AccessedTile, memory: Memory) -> Vec<Fault> {
        let (AccessedTile { tile, accesses }, mut faults) = (accessed, self.faults.clone());
        for (number, access) in (1..).zip(accesses) {
            let who = format!("access {number}");
            faults.extend(self.lacks_access(access, memory));
            faults.extend(overrun(access, &who).filter(|_| !self.is_predicated));
            faults.extend(crowd(access, &who).filter(|_| memory == Memory::Shared));
            faults.extend(misplaced_view(tile, access, &who));
            faults.extend(misfit(access));
        }
        faults.extend(collision(accessed));
        faults.extend(past_cosize(tile));
        faults.extend(self.exceeds(tile.bytes()).filter(|_| memory == Memory::Shared));
        let mut distinct = Vec::new();
        for fault in faults {
            if !distinct.contains(&fault) {
                distinct.push(fault);
            }
        }
        distinct
    }

    /// Those of one access of shared memory, taken alone. `who` names it.
    pub fn faults_of_site(&self, access: &Access, who: &str) -> Vec<Fault> {
        let alone = AccessedTile { tile: access.tile.clone(), accesses: vec![access.clone()] };
        let overrun = overrun(access, who).filter(|_| !self.is_predicated);
        let all = [
            self.lacks_access(access, Memory::Shared),
            overrun,
            crowd(access, who),
            misfit(access),
        ];
        all.into_iter().chain([collision(&alone)]).flatten().collect()
    }

    /// For an instruction that belongs to no tile.
    pub fn faults_of_instruction(&self, instruction: Instruction) -> Vec<Fault> {
        Vec::from_iter(self.lacks(&instruction.to_string(), Arch::oldest_with(instruction)))
    }

    /// Blackwell's tiles are judged as Blackwell's unless another card is named.
    fn lacks_access(&self, access: &Access, memory: Memory) -> Option<Fault> {
        let (instruction, arch) = (access.instruction(), self.arch);
        match &access.kind {
            AccessKind::Lanes(it) if arch.is_assumed && it.instruction.byte_form().is_some() => {
                None
            }
            AccessKind::Lanes(_) => {
                let mut fault = self.lacks(&instruction, access.oldest_arch())?;
                let others = other_atoms::for_tile(&access.given, &access.tile, memory, arch);
                fault.help.extend(others.map(|others| format!("; {others}")));
                Some(fault)
            }
            _ if arch.is_assumed => None,
            AccessKind::Descriptor(core, _) if arch.sm >= core.generations().end => {
                let help = "wgmma is for sm_90, and tcgen05 for sm_100 to sm_110";
                Some(Fault::new(FaultKind::Architecture, format!("{arch} has no {core}"), help))
            }
            AccessKind::Bulk(..) if arch.sm >= Arch::TMA.sm => {
                self.lacks("this mode of TMA", access.oldest_arch())
            }
            _ => self.lacks(&instruction, access.oldest_arch()),
        }
    }

    fn lacks(&self, instruction: &str, oldest: Arch) -> Option<Fault> {
        let message =
            format!("{instruction} needs {oldest}, and the architecture is {}", self.arch);
        let help = "use another instruction, or name your card with --arch";
        (self.arch.sm < oldest.sm).then(|| Fault::new(FaultKind::Architecture, message, help))
    }

    pub(super) fn exceeds(&self, bytes: i64) -> Option<Fault> {
        self.exceeded_by("the tile", bytes)
    }

    pub fn exceeded_by(&self, who: &str, bytes: i64) -> Option<Fault> {
        let arch = self.arch;
        let limit = match arch.shared_bytes() {
            Some(limit) if bytes > limit => format!("a block of {arch} can have {limit}"),
            None if bytes > Arch::LEAST_SHARED_BYTES => format!("the limit of {arch} is not known"),
            _ => return None,
        };
        let message = format!("{who} needs {bytes} bytes of shared memory, and {limit}");
        let help = "use a smaller tile or fewer stages, or name your card with --arch";
        Some(Fault::new(FaultKind::SharedLimit, message, help))
    }
}

fn misfit(access: &Access) -> Option<Fault> {
    let (misfit, is_tma) = (access.misfit()?, matches!(access.kind, AccessKind::Bulk(..)));
    let message = format!("{} the layout: {misfit}", engines::inability(&access.kind));
    let help = misfit.remedy().unwrap_or("`cute-viz solve` looks for one that it can");
    Some(Fault::new(if is_tma { FaultKind::Tma } else { FaultKind::Descriptor }, message, help))
}

fn overrun(access: &Access, who: &str) -> Option<Fault> {
    let (thread, bound) = access.lanes()?.first_overrun()?;
    let message = format!(
        "{who} overruns the tile: thread {thread} {}s past the {} elements of mode {}",
        access.verb(),
        bound.limit,
        bound.mode
    );
    let help = "make the threads' block divide the tile; or if the kernel switches those lanes off, \
                as copy_if does, say so with --predicated";
    Some(Fault::new(FaultKind::Overrun, message, help))
}

fn crowd(access: &Access, who: &str) -> Option<Fault> {
    let threads = Some(access.lanes()?.threads).filter(|&threads| threads > MAX_BLOCK_THREADS)?;
    let message = format!("{who} has {threads} threads, and a block at most {MAX_BLOCK_THREADS}");
    Some(Fault::new(FaultKind::Architecture, message, "give each thread more values"))
}

fn misplaced_view(tile: &Tile, access: &Access, who: &str) -> Option<Fault> {
    let view = &access.given.via.as_ref().filter(|via| !via.shares_coordinates())?.tile;
    (0..view.map.size()).find_map(|index| {
        let (message, help) = match access.element(index).map(|element| element as i64) {
            Some(element) if tile.address_bits(element) == view.address_bits(index) => return None,
            Some(element) => (
                format!(
                    "the view of {who} looks for element {} at byte {}, and the tile has it at {}",
                    tile.cell(element),
                    view.address(index),
                    tile.address(element)
                ),
                "give the view the tile's swizzle",
            ),
            None => (
                format!(
                    "the view of {who} has {} at byte {}, where the tile has no element",
                    view.cell(index),
                    view.address(index)
                ),
                "give the view the tile's offset and strides, or the whole buffer as the tile",
            ),
        };
        Some(Fault::new(FaultKind::View, message, help))
    })
}

/// Writes to the tile itself count together. A view has coordinates of its own.
fn collision(accessed: &AccessedTile) -> Option<Fault> {
    // Where TMA has boxes, elements that share an address are one in global memory too.
    let may_collide = |it: &&Access| it.given.side == Side::Destination && it.boxes().is_none();
    let writes = accessed.accesses.iter().filter(may_collide);
    let (direct, viewed): (Vec<_>, Vec<_>) = writes.partition(|it| it.given.via.is_none());
    let mut groups = std::iter::once(&direct[..]).chain(viewed.chunks(1));
    groups.find_map(|writes| {
        let tile = &writes.first()?.tile;
        if injectivity(&tile.map) == Injectivity::Injective {
            return None;
        }
        let mut owners = HashMap::default();
        let written = writes.iter().flat_map(|write| (0..).zip(write.coverage()));
        written.filter(|&(_, is_written)| is_written).find_map(|(index, _)| {
            let owner = *owners.entry(tile.offsets()[index as usize]).or_insert(index);
            (owner != index).then(|| {
                let message = format!(
                    "elements {} and {} are both written to byte {}",
                    tile.cell(owner),
                    tile.cell(index),
                    tile.address(index)
                );
                Fault::new(
                    FaultKind::Collision,
                    message,
                    "give the modes strides that do not overlap",
                )
            })
        })
    })
}

pub(crate) fn past_cosize(tile: &Tile) -> Option<Fault> {
    if tile.map.swizzles().is_empty() {
        return None;
    }
    let ends = |offsets: &[i64]| Some((*offsets.iter().min()?, *offsets.iter().max()?));
    let ((low, high), (least, greatest)) = (ends(&tile.unswizzled())?, ends(tile.offsets())?);
    let bits = tile.element.bits();
    let whole = tile.tensor.range_before_slicing_bits();
    let is_in_whole =
        whole.is_some_and(|(start, end)| start <= least * bits && greatest * bits < end);
    if (low <= least && greatest <= high) || is_in_whole || !tile.is_gap_free() {
        return None;
    }
    let (reached, cosize) = (if greatest > high { greatest } else { least }, high - low + 1);
    let from = if low == 0 { String::new() } else { format!(" from offset {low}") };
    let message = format!(
        "the swizzle reaches offset {reached}, outside the tile's cosize of {cosize}{from}"
    );
    let help = match low {
        0 => format!(
            "allocate {} bytes, or round the tile up to whole lines of the swizzle",
            tile.bytes()
        ),
        _ => "if the tile is part of a buffer under this swizzle, give the whole buffer".to_owned(),
    };
    Some(Fault::new(FaultKind::PastCosize, message, help))
}
