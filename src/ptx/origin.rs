//! What a value comes from: why it is not known, and what it may point to.

use std::ops::{BitOr, BitOrAssign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    marks: u32,
    /// One bit for each parameter that was not given, and the last for all later ones.
    parameters: u64,
    /// In the same way, the arrays whose addresses went into it.
    arrays: u32,
}

/// Why something is not known, most telling first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// No block size is given or stated, or the kernel allows no more threads than these.
    Block {
        most_threads: Option<u64>,
    },
    /// The steps ran out, or calls or loops nest too deep.
    Limit,
    UnknownOpcode(String),
    /// A call through a pointer, or to a function whose body is not here.
    Call,
    /// The cost of this instruction has not been measured.
    Unmeasured(String),
    /// It may be another block's shared memory.
    Remote,
    /// Lanes update one word, which ptxas may do at once or one by one.
    Contended,
    /// An atomic operation that is a loop, whose rounds depend on timing.
    Retried,
    Misaligned,
    /// A wide load that has other conflicts if ptxas drops a part of it, whose use is not proven.
    Narrowed,
    /// What is loaded from memory, the clock, and the like.
    Data,
    /// The result of an instruction that is not computed.
    NotComputed,
    /// Parts of the launch that were not given.
    Launch {
        parameters: Vec<usize>,
        grid: bool,
    },
    /// The shape of a cluster, which only the launch knows.
    Cluster,
    /// A register or a variable that nothing has written.
    Unset,
}

const fn mark(bit: u32) -> Origin {
    Origin { marks: 1 << bit, ..Origin::NONE }
}

impl Origin {
    pub const NONE: Origin = Origin { marks: 0, parameters: 0, arrays: 0 };
    pub const DATA: Origin = mark(0);
    pub const NOT_COMPUTED: Origin = mark(1);
    pub const GRID: Origin = mark(2);
    pub const CLUSTER: Origin = mark(3);
    pub const LIMIT: Origin = mark(4);
    pub const UNSET: Origin = mark(5);
    const CAUSES: u32 = (1 << 6) - 1;
    /// A generic pointer to shared memory.
    pub const SHARED: Origin = mark(6);
    pub const LOCAL: Origin = mark(7);
    /// A pointer to a constant or a kernel's parameter.
    pub const CONSTANT: Origin = mark(8);
    /// It may point elsewhere too.
    pub const MIXED: Origin = mark(9);
    /// It went through `mapa`.
    pub const REMOTE: Origin = mark(10);

    pub fn parameter(number: usize) -> Origin {
        Origin { parameters: 1 << number.min(63), ..Origin::NONE }
    }

    pub fn array(number: usize) -> Origin {
        Origin { arrays: 1 << number.min(31), ..Origin::NONE }
    }

    pub fn has(self, marks: Origin) -> bool {
        self.marks & marks.marks != 0
    }

    pub fn without(self, marks: Origin) -> Origin {
        Origin { marks: self.marks & !marks.marks, ..self }
    }

    /// Only why it is not known.
    pub fn causes(self) -> Origin {
        Origin { marks: self.marks & Origin::CAUSES, arrays: 0, ..self }
    }

    /// Only what it may point to.
    pub fn targets(self) -> Origin {
        Origin { marks: self.marks & !Origin::CAUSES, parameters: 0, ..self }
    }

    /// Of a value that is one of two.
    pub fn or(self, other: Origin) -> Origin {
        let memories = (Origin::SHARED | Origin::LOCAL | Origin::CONSTANT).marks;
        let differ = (self.marks ^ other.marks) & memories != 0;
        self | other | if differ { Origin::MIXED } else { Origin::NONE }
    }

    pub fn has_array(self) -> bool {
        self.arrays != 0
    }

    pub fn only_array(self) -> Option<usize> {
        self.arrays.is_power_of_two().then(|| self.arrays.ilog2() as usize).filter(|&it| it < 31)
    }

    /// Whether an address of this origin may lie in an array. One that comes from none may lie in
    /// any.
    pub fn may_be_in(self, array: usize) -> bool {
        self.arrays == 0 || self.arrays & Origin::array(array).arrays != 0
    }

    /// Why a count is open. What the launch leaves out comes first, since the branches that
    /// depend on data may all have met again.
    pub fn doubt(self) -> Cause {
        let is_of_launch = self.parameters != 0 || self.has(Origin::GRID | Origin::CLUSTER);
        if is_of_launch {
            self.without(Origin::DATA | Origin::NOT_COMPUTED).cause()
        } else {
            self.cause()
        }
    }

    pub fn cause(self) -> Cause {
        let parameters: Vec<_> = (0..64).filter(|bit| self.parameters >> bit & 1 == 1).collect();
        let grid = self.has(Origin::GRID);
        if self.has(Origin::LIMIT) {
            Cause::Limit
        } else if self.has(Origin::DATA) {
            Cause::Data
        } else if grid || !parameters.is_empty() {
            Cause::Launch { parameters, grid }
        } else if self.has(Origin::NOT_COMPUTED) {
            Cause::NotComputed
        } else if self.has(Origin::CLUSTER) {
            Cause::Cluster
        } else {
            Cause::Unset
        }
    }
}

impl BitOr for Origin {
    type Output = Origin;

    fn bitor(self, other: Origin) -> Origin {
        Origin {
            marks: self.marks | other.marks,
            parameters: self.parameters | other.parameters,
            arrays: self.arrays | other.arrays,
        }
    }
}

impl BitOrAssign for Origin {
    fn bitor_assign(&mut self, other: Origin) {
        *self = *self | other;
    }
}
