//! What a function does to shared memory, as either language's reader finds it.
//!
//! A partition stands for the accesses that are made through it. Any other use of shared memory is
//! kept too, with the reason why it cannot be judged.

use crate::algebra::{Coord, Int, Layout};
use crate::atoms::{
    CopyAtom, CopyInstruction, MmaAtom, Operand, Place, Pointer, Side, Space, Storage, Tensor,
    ThrMma, TiledCopy, TiledMma, VectorWidth,
};
use crate::hardware::TensorCore;
use crate::library::Value;
use crate::source::{Diagnostic, Result, Span};

/// Each `__shared__` array gets an address of its own, so that pointers tell which they are in.
const ARRAY_SPACING: i64 = 1 << 44;

pub(super) const TO_PTX: &str = "audit the kernel's PTX, which has every access";

/// The functions that hand out shared memory to threads, to the copy engine or to a tensor core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Partitioner {
    Copy(Side),
    Threads,
    Tma,
    Mma(Operand),
    /// Both steps at once. Registers take only their shape from the tensor.
    MmaFragment(Operand),
    /// Of a tensor that has the shape of a partition.
    Fragment(Operand),
}

impl Partitioner {
    pub fn named(name: &str) -> Option<Partitioner> {
        Some(match name {
            "partition_S" => Partitioner::Copy(Side::Source),
            "partition_D" => Partitioner::Copy(Side::Destination),
            "local_partition" => Partitioner::Threads,
            "tma_partition" => Partitioner::Tma,
            "partition_A" => Partitioner::Mma(Operand::A),
            "partition_B" => Partitioner::Mma(Operand::B),
            "partition_C" => Partitioner::Mma(Operand::C),
            "partition_fragment_A" => Partitioner::MmaFragment(Operand::A),
            "partition_fragment_B" => Partitioner::MmaFragment(Operand::B),
            "make_fragment_A" => Partitioner::Fragment(Operand::A),
            "make_fragment_B" => Partitioner::Fragment(Operand::B),
            _ => return None,
        })
    }

    pub fn gives_fragment(self) -> bool {
        matches!(self, Partitioner::MmaFragment(_) | Partitioner::Fragment(_))
    }

    /// `by` is the copy, the MMA or the layout of threads. Nothing if no memory is touched.
    pub fn mover(self, by: &Value, kept: Option<&Value>) -> Result<Option<Mover>> {
        let operand = match self {
            Partitioner::Threads => {
                return Ok(Some(Mover::Threads(by.to()?, kept.map(Value::to).transpose()?)));
            }
            Partitioner::Tma => return Ok(Some(Mover::Tma { atom: by.to()?, is_grouped: true })),
            Partitioner::Copy(_) => {
                let copy: TiledCopy = by.to()?;
                return Ok(Some(match copy.atom.op.instruction {
                    CopyInstruction::Tma(_) => Mover::Tma { atom: copy.atom, is_grouped: false },
                    _ => Mover::Copy(copy),
                }));
            }
            Partitioner::Mma(it) | Partitioner::MmaFragment(it) | Partitioner::Fragment(it) => it,
        };
        let atom: MmaAtom = by.to()?;
        let core = match atom.operand(operand).storage {
            Storage::GmmaDescriptor(_) => TensorCore::Wgmma,
            Storage::UmmaDescriptor(_) => TensorCore::Tcgen05,
            _ if self.gives_fragment() => return Ok(None),
            _ => return Ok(Some(Mover::Operand(by.to()?, operand))),
        };
        let mma = if matches!(self, Partitioner::Fragment(_)) { None } else { Some(by.to()?) };
        Ok(Some(Mover::Descriptor { core, atom, operand, mma }))
    }
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant)] // A kernel has a few dozen.
pub(crate) enum Mover {
    Copy(TiledCopy),
    /// A copy's partition, moved by a `copy` with no atom, or filled element by element.
    Values {
        copy: TiledCopy,
        is_by_element: bool,
    },
    /// An MMA's partition, moved in the same way.
    Operand(TiledMma, Operand),
    /// `local_partition`, with its projection.
    Threads(Layout, Option<Coord>),
    /// `is_grouped` says that mode 0 of the tensor is one whole stage.
    Tma {
        atom: CopyAtom,
        is_grouped: bool,
    },
    /// With no `mma`, the tensor is partitioned already.
    Descriptor {
        core: TensorCore,
        atom: MmaAtom,
        operand: Operand,
        mma: Option<TiledMma>,
    },
}

/// Whether a list of names, with spaces between them, has this one.
pub(super) fn lists(list: &str, name: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|it| it == name.as_bytes())
}

/// Whether inline assembly has an instruction by which lanes access shared memory.
pub(super) fn has_shared_instruction(text: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '.');
    words.any(|word| {
        // An escape such as `\n` may stand just before the mnemonic.
        let is_named =
            |name| word.split('.').next().is_some_and(|it| it == name || it.get(1..) == Some(name));
        let is_plain = ["ld", "st", "atom", "red", "cp"].into_iter().any(is_named);
        (is_plain
            && word.contains(".shared")
            && !word.contains(".bulk")
            && !word.contains(".mbarrier"))
            || (["ldmatrix", "stmatrix"].into_iter().any(is_named) && word.contains(".sync"))
    })
}

pub(super) const ASSEMBLY: &str = "inline assembly accesses shared memory";

/// The array that a pointer of the DSL's lies in, and the byte from which its offset counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Home {
    pub array: usize,
    pub offset: i64,
}

/// Where a use is written.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    /// Innermost first.
    pub frames: Vec<Span>,
    /// The variable that holds the memory.
    pub variable: Option<String>,
    pub home: Option<Home>,
    /// False under a condition that is not decided.
    pub is_certain: bool,
    /// What would decide the innermost such condition.
    pub decider: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct SharedUse {
    pub written: Written,
    /// The function that is called, or what else is done.
    pub what: String,
    pub side: Side,
    pub made: Result<(Mover, Tensor)>,
    /// Whether anything is moved through it, as far as is known.
    is_issued: bool,
    /// False if its index is seen not to give each warp the lanes of one warp, in order.
    keeps_lanes: bool,
}

impl SharedUse {
    /// What it is made from, if that decides which lane accesses what.
    pub fn judgeable(&self) -> Result<&(Mover, Tensor)> {
        let made = self.made.as_ref().map_err(Diagnostic::clone)?;
        let has_lanes = match &made.0 {
            Mover::Tma { .. } | Mover::Descriptor { .. } => false,
            Mover::Copy(copy) => copy.thread_count()?.value() > 1,
            _ => true,
        };
        if has_lanes && !self.keeps_lanes {
            let why =
                "the thread index of this partition is not seen to keep a warp's lanes in order";
            return Err(Diagnostic::new(why).help(TO_PTX));
        }
        Ok(made)
    }
}

/// How a thread's part is used.
pub(super) enum Motion {
    /// By `copy` with this atom, if it is known.
    Atom(Option<Box<CopyAtom>>),
    /// By `copy` with no atom, or by a function of CuTe's that calls that.
    Plain,
    /// By `clear` or `fill`, or the DSL's `load` or `store`.
    Filled,
    Element,
    /// It is given to code that is not followed.
    Handed,
}

/// What `copy` takes static tensors to be aligned to, if it is given no atom.
pub(crate) const ASSUMED_BITS: i64 = 128;

/// The vectors in which an auto-vectorizing copy would move a part to or from registers.
pub(super) struct AssumedWidth {
    part: Tensor,
    /// Nothing for a `copy` with no atom.
    alignment_bits: Option<i64>,
    bits: i64,
}

impl AssumedWidth {
    fn of(part: Tensor, alignment_bits: Option<i64>) -> Option<AssumedWidth> {
        let width = VectorWidth::against_registers(&part, alignment_bits.unwrap_or(ASSUMED_BITS));
        let bits = width.ok()?.bits;
        (bits > part.element()?.bits()).then_some(AssumedWidth { part, alignment_bits, bits })
    }

    /// `other` is the part on the copy's other side.
    pub fn is_allowed_by(&self, other: Result<Tensor>) -> Result<()> {
        let other = other?;
        let is_static = Value::Layout(other.layout.clone()).is_static();
        let alignment = self.alignment_bits.unwrap_or(if is_static { ASSUMED_BITS } else { 8 });
        if VectorWidth::between(&self.part, &other, alignment)?.bits == self.bits {
            return Ok(());
        }
        Err(open_width("the copy's other side may not allow the same vectors"))
    }
}

pub(crate) fn open_width(why: &str) -> Diagnostic {
    Diagnostic::new(format!("the width of its accesses is not known: {why}"))
        .help("copy with an atom of a fixed width, or audit the kernel's PTX")
}

#[derive(Clone, Debug)]
pub(crate) struct SharedArray {
    pub name: String,
    /// Nothing for the dynamic array, or where the size is not known.
    pub bytes: Option<i64>,
    /// Whether it is a `__shared__` variable with a size of its own.
    pub is_static: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Survey {
    uses: Vec<SharedUse>,
    pub arrays: Vec<SharedArray>,
    /// The function's name, where it is defined.
    pub start: Option<Span>,
    pub is_python: bool,
}

impl Survey {
    pub fn uses(&self) -> impl Iterator<Item = &SharedUse> {
        self.uses.iter().filter(|it| it.is_issued)
    }

    pub(super) fn place_of_array(number: usize) -> Place {
        Place::At((number as i64 + 1) * ARRAY_SPACING)
    }

    /// The number of the array that starts there.
    pub fn array_at(place: Place) -> Option<usize> {
        let Place::At(address) = place else { return None };
        (address > 0 && address % ARRAY_SPACING == 0)
            .then(|| (address / ARRAY_SPACING - 1) as usize)
    }

    /// Nothing for a pointer that could lead anywhere.
    pub(super) fn is_shared(value: &Value) -> Option<bool> {
        let engine = match value {
            Value::Tensor(tensor) => &tensor.engine,
            Value::Engine(engine) => engine,
            _ => return Some(false),
        };
        match engine.stored() {
            Some(it) if it.space == Space::Shared || Survey::array_at(it.place).is_some() => {
                Some(true)
            }
            Some(it) if it.space == Space::Generic => None,
            _ => Some(false),
        }
    }

    /// The number of the partition, by which its uses are told.
    pub(super) fn partition(
        &mut self,
        written: Written,
        (what, partitioner): (&str, Partitioner),
        made: Result<(Mover, Tensor)>,
        keeps_lanes: bool,
    ) -> usize {
        let side = if let Partitioner::Copy(side) = partitioner { side } else { Side::Source };
        let is_issued = match &made {
            Ok((Mover::Operand(..) | Mover::Threads(..), _)) => false,
            // The other side of such an instruction gives only a shape.
            Ok((Mover::Copy(copy), _)) => match copy.atom.op.instruction {
                CopyInstruction::Matrix { memory, .. }
                | CopyInstruction::ByteMatrix { memory, .. } => memory == side,
                _ => true,
            },
            _ => true,
        };
        self.add(SharedUse { written, what: what.to_owned(), side, made, is_issued, keeps_lanes })
    }

    pub(super) fn unknown(&mut self, written: Written, what: &str, why: Diagnostic) {
        let made = Err(if why.has_help() { why } else { why.help(TO_PTX) });
        let (what, side) = (what.to_owned(), Side::Source);
        self.add(SharedUse { written, what, side, made, is_issued: true, keeps_lanes: true });
    }

    /// A use that a loop or a second call repeats is listed once.
    fn add(&mut self, new: SharedUse) -> usize {
        let is_same = |old: &SharedUse| {
            (old.side, &old.what, &old.written.variable, old.written.home)
                == (new.side, &new.what, &new.written.variable, new.written.home)
                && old.keeps_lanes == new.keeps_lanes
                && old.written.frames[0].place() == new.written.frames[0].place()
                && match (&old.made, &new.made) {
                    (Ok(old), Ok(new)) => old == new,
                    (old, new) => old.is_err() && new.is_err(),
                }
        };
        let Some(number) = self.uses.iter().position(is_same) else {
            self.uses.push(new);
            return self.uses.len() - 1;
        };
        self.uses[number].is_issued |= new.is_issued;
        self.uses[number].written.is_certain |= new.written.is_certain;
        number
    }

    /// If not, it is listed as unknown, whatever else is done with it.
    pub(super) fn is_known(&self, part: usize) -> bool {
        self.uses[part].made.is_ok()
    }

    /// A partition is unknown unless this holds.
    pub(super) fn require(&mut self, part: usize, condition: Result<()>) {
        if let Err(why) = condition {
            (self.uses[part].made, self.uses[part].is_issued) = (Err(why), true);
        }
    }

    /// Nothing if the motion has a width of its own, or moves single elements anyway.
    pub(super) fn assumed_width(&self, part: usize, motion: &Motion) -> Option<AssumedWidth> {
        let (SharedUse { side, made: Ok((mover, tensor)), .. }, first) =
            (&self.uses[part], Int::runtime(0))
        else {
            return None;
        };
        let alignment_bits = match motion {
            Motion::Plain => None,
            Motion::Atom(Some(atom)) => Some(atom.op.assumed_alignment_bits()?),
            _ => return None,
        };
        let part = match mover {
            Mover::Copy(copy) => copy.partition(*side, tensor, first),
            Mover::Operand(mma, it) => ThrMma::new(mma.clone(), first).ok()?.partition(*it, tensor),
            _ => return None,
        };
        AssumedWidth::of(part.ok()?, alignment_bits)
    }

    pub(super) fn pointer_of(&self, part: usize) -> Option<&Pointer> {
        self.uses[part].made.as_ref().ok()?.1.engine.as_pointer()
    }

    /// Whether a piece of a part is still accessed as the partition says. It is not if lanes pick
    /// different pieces, or if it cuts mode 0, from which the vectors are made.
    pub(super) fn survives_slice(&self, part: usize, varies: bool, cuts_vectors: bool) -> bool {
        match self.uses[part].made {
            Err(_) | Ok((Mover::Tma { .. } | Mover::Descriptor { .. }, _)) => true,
            Ok((Mover::Threads(..), _)) => !varies,
            _ => !varies && !cuts_vectors,
        }
    }

    /// A part is used, with the memory as this side.
    pub(super) fn moved(&mut self, part: usize, side: Side, motion: Motion, at: Written) {
        let own = self.uses[part].clone();
        let Ok((mover, tensor)) = &own.made else { return };
        let written =
            Written { variable: own.written.variable.clone(), home: own.written.home, ..at };
        let is_own = |atom: &CopyAtom, copy: &TiledCopy| atom.op == copy.atom.op;
        let why = match (mover, &motion) {
            (Mover::Threads(..), Motion::Plain | Motion::Filled | Motion::Element)
            | (Mover::Operand(..), Motion::Plain) => {
                self.add(SharedUse { side, is_issued: true, ..own });
                return;
            }
            (_, Motion::Element) | (Mover::Operand(..), Motion::Filled) => {
                "a thread's part is accessed element by element"
            }
            (Mover::Tma { .. } | Mover::Descriptor { .. }, Motion::Atom(_) | Motion::Plain) => {
                return;
            }
            (Mover::Copy(copy), Motion::Plain | Motion::Filled) => {
                let is_by_element = matches!(motion, Motion::Filled);
                let values = Mover::Values { copy: copy.clone(), is_by_element };
                let (made, what) = (Ok((values, tensor.clone())), "access".to_owned());
                self.add(SharedUse { written, what, side, made, is_issued: true, ..own });
                return;
            }
            (Mover::Copy(copy), Motion::Atom(Some(atom))) if is_own(atom, copy) => {
                let written = if side == own.side { own.written.clone() } else { written };
                self.add(SharedUse { written, side, is_issued: true, ..own });
                return;
            }
            (_, Motion::Atom(None)) => {
                "a thread's part is moved by something that is not known to be a Copy_Atom"
            }
            (_, Motion::Atom(_)) => "a thread's part is moved by an atom that did not partition it",
            _ => "a thread's part is given to code that cute-viz does not follow",
        };
        self.unknown(written, "access", Diagnostic::new(why));
    }
}
