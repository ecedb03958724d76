//! Which registers matter to the shared addresses of a program.

use crate::ptx::footprint::Footprint;
use crate::ptx::module::{Function, Operand, Statement};
use crate::ptx::opcode::{Op, Space};
use crate::ptx::scalar::Binary;

pub(super) struct Uses<'a> {
    statements: &'a [Statement],
    /// The statements that write each register.
    pub writers: Vec<Vec<usize>>,
    /// How often each is read.
    reads: Vec<u32>,
}

/// Whether it has to run even if its results do not matter.
pub(super) fn is_followed(statement: &Statement, footprint: &Footprint) -> bool {
    let opcode = &statement.opcode;
    match opcode.op {
        // A pointer to shared memory may be left there, whole or in pieces.
        op if op.is_access() && opcode.space == Space::Global => {
            let is_whole = opcode.source.bits >= 64 && opcode.source.is_integer();
            !op.only_reads() && (is_whole || footprint.makes_generic_pointer)
        }
        op if op.is_access() => opcode.space.may_be_shared() || !op.only_reads(),
        op => op.ends_block() || matches!(op, Op::Call | Op::Unknown | Op::Engine(_)),
    }
}

impl<'a> Uses<'a> {
    pub fn new(function: &'a Function) -> Uses<'a> {
        let mut writers = vec![Vec::new(); function.registers];
        let mut reads = vec![0; function.registers];
        for (at, statement) in function.statements.iter().enumerate() {
            statement
                .sources()
                .iter()
                .for_each(|it| it.each_register(|register| reads[register] += 1));
            for result in statement.results() {
                result.each_register(|register| writers[register].push(at));
            }
        }
        Uses { statements: &function.statements, writers, reads }
    }

    /// Whether it holds a product or a left shift that is read in one place.
    pub fn is_lone_product(&self, register: usize) -> bool {
        let scales = |&writer: &usize| {
            matches!(
                self.statements[writer].opcode.op,
                Op::Product { .. } | Op::Binary(Binary::Shl)
            )
        };
        self.reads[register] == 1 && self.writers[register].iter().all(scales)
    }

    /// The registers that branches and shared addresses depend on. What is stored in shared memory
    /// counts only `with_contents`.
    pub fn relevant(&self, footprint: &Footprint, with_contents: bool) -> Vec<bool> {
        let needed = |statement: &'a Statement| {
            let Statement { opcode, operands, guard, .. } = statement;
            let operands: &[Operand] = match opcode.op {
                Op::Store if opcode.space == Space::Shared && !with_contents => &operands[..1],
                _ => statement.sources(),
            };
            // The lists of the others hold numbers to compute with.
            let takes_lists = matches!(opcode.op, Op::Store | Op::Call | Op::Unknown);
            let is_needed = move |it: &&Operand| takes_lists || !matches!(it, Operand::List(_));
            operands.iter().filter(is_needed).chain(guard)
        };
        let roots = self.statements.iter().filter(|it| is_followed(it, footprint)).flat_map(needed);
        self.closure(roots)
    }

    fn closure<'o>(&self, roots: impl Iterator<Item = &'o Operand>) -> Vec<bool> {
        let (mut marked, mut waiting) = (vec![false; self.writers.len()], Vec::new());
        let mut is_visited = vec![false; self.statements.len()];
        roots.for_each(|root| root.each_register(|register| waiting.push(register)));
        while let Some(register) = waiting.pop() {
            if std::mem::replace(&mut marked[register], true) {
                continue;
            }
            for &writer in &self.writers[register] {
                let statement = &self.statements[writer];
                if !std::mem::replace(&mut is_visited[writer], true) {
                    let reads = !matches!(statement.opcode.op, Op::Varying | Op::Engine(_));
                    let sources = if reads { statement.sources() } else { &[] };
                    for source in sources.iter().chain(&statement.guard) {
                        source.each_register(|register| waiting.push(register));
                    }
                }
            }
        }
        marked
    }
}
