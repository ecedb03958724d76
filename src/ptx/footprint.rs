//! What one kernel reaches, and where its variables lie.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::module::{Home, Module, Operand, Special, Statement};
use super::opcode::{Op, Space};

/// The system keeps the bytes before this.
const FIRST_SHARED_BYTE: u64 = 1024;
const DYNAMIC_ALIGNMENT: u64 = 16;

/// What the driver supplies. They touch shared memory only through a pointer that they are given.
pub(super) const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", FAILED_ASSERTION];
pub(super) const FAILED_ASSERTION: &str = "__assertfail";

/// A variable in shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Array {
    pub symbol: String,
    pub start: u64,
    /// Nothing for the dynamic array.
    pub bytes: Option<u64>,
}

#[derive(Default)]
pub(super) struct Footprint {
    /// By rising address. All the names of the dynamic array are one.
    pub arrays: Vec<Array>,
    by_variable: HashMap<usize, usize>,
    /// The first statement that may access shared memory by lanes, with its function.
    pub first_access: Option<(usize, usize)>,
    /// Whether it has a `cvta` from shared memory.
    pub makes_generic_pointer: bool,
    /// The axes of `%tid` that it reads.
    pub thread_axes: [bool; 3],
}

impl Footprint {
    pub fn new(module: &Module, kernel: usize) -> Footprint {
        let (mut functions, mut waiting) = (BTreeSet::from([kernel]), vec![kernel]);
        let (mut variables, mut footprint) = (BTreeSet::new(), Footprint::default());
        let mut first_generic = None;
        while let Some(function) = waiting.pop() {
            for (at, statement) in module.functions[function].statements.iter().enumerate() {
                let Statement { opcode, operands, .. } = statement;
                for operand in operands {
                    operand.each_leaf(&mut |leaf| match *leaf {
                        Operand::Variable(number, _) => drop(variables.insert(number)),
                        Operand::Function(callee) if functions.insert(callee) => {
                            waiting.push(callee)
                        }
                        Operand::Special(Special::Thread(axis)) => {
                            footprint.thread_axes[axis] = true
                        }
                        _ => {}
                    });
                }
                let is_followed = |callee: usize| {
                    let callee = &module.functions[callee];
                    callee.can_run || SYSTEM_CALLS.contains(&callee.name.as_str())
                };
                let is_shared = matches!(opcode.space, Space::Shared | Space::Cluster);
                let is_access = match opcode.op {
                    Op::Call => !statement.callee().is_some_and(is_followed),
                    op => op == Op::Unknown || op.is_access() && is_shared,
                };
                if is_access {
                    footprint.first_access.get_or_insert((function, at));
                } else if opcode.op.is_access() && opcode.space == Space::Generic {
                    first_generic.get_or_insert((function, at));
                }
                footprint.makes_generic_pointer |= opcode.op == Op::ToGeneric && is_shared;
            }
        }
        variables.retain(|&number| module.variables[number].home == Home::In(Space::Shared));
        let has_pointer = footprint.makes_generic_pointer || !variables.is_empty();
        footprint.first_access = footprint.first_access.or(first_generic.filter(|_| has_pointer));
        footprint.place(module, variables);
        footprint
    }

    fn place(&mut self, module: &Module, variables: BTreeSet<usize>) {
        let (fixed, dynamic): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|&number| module.variables[number].bytes.is_some());
        let mut end = FIRST_SHARED_BYTE;
        let names = fixed.chunks(1).chain([&dynamic[..]]).filter(|names| !names.is_empty());
        for names in names {
            let first = &module.variables[names[0]];
            let least = if first.bytes.is_some() { 1 } else { DYNAMIC_ALIGNMENT };
            let alignment =
                names.iter().map(|&it| module.variables[it].alignment).fold(least, u64::max);
            let start = end.next_multiple_of(alignment);
            end = (start + first.bytes.unwrap_or(0)).min(u32::MAX.into());
            self.by_variable.extend(names.iter().map(|&name| (name, self.arrays.len())));
            self.arrays.push(Array { symbol: first.name.clone(), start, bytes: first.bytes });
        }
    }

    /// With its number.
    pub fn array_of(&self, variable: usize) -> Option<(usize, &Array)> {
        self.by_variable.get(&variable).map(|&number| (number, &self.arrays[number]))
    }

    pub fn array_at(&self, address: u64) -> Option<usize> {
        let number = self.arrays.partition_point(|array| array.start <= address).checked_sub(1)?;
        let Array { start, bytes, .. } = self.arrays[number];
        bytes.is_none_or(|bytes| address < start + bytes).then_some(number)
    }
}
