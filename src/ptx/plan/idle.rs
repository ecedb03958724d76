//! The statements and the results that ptxas drops, since constants or a later write make them idle.

use foldhash::HashSet;

use super::flow::labels;
use super::uses::Uses;
use crate::ptx::module::{Operand, Statement};
use crate::ptx::opcode::Op;
use crate::ptx::scalar::ones;

pub(super) struct Idle {
    /// For each register, the one number that it ever holds.
    constants: Vec<Option<u64>>,
    /// For each statement, whether guards and branches on constants let it run.
    can_run: Vec<bool>,
    /// Statements, each with a register that its block writes again before anything reads it.
    overwritten: HashSet<(usize, usize)>,
}

impl Idle {
    pub fn new(statements: &[Statement], uses: &Uses) -> Idle {
        let mut idle = Idle {
            constants: vec![None; uses.writers.len()],
            can_run: vec![false; statements.len()],
            overwritten: overwritten(statements, uses),
        };
        for statement in statements.iter().filter(|it| it.guard.is_none()) {
            if let &[Operand::Register(register)] = statement.results()
                && uses.writers[register as usize].len() == 1
            {
                idle.constants[register as usize] = idle.folded(statement);
            }
        }
        idle.mark_what_can_run(statements);
        idle
    }

    pub fn can_run(&self, statement: usize) -> bool {
        self.can_run[statement]
    }

    /// Whether nothing reads what the statement writes to the register.
    pub fn is_lost(&self, statement: usize, register: usize) -> bool {
        self.overwritten.contains(&(statement, register))
    }

    pub fn constant(&self, operand: &Operand) -> Option<u64> {
        match *operand {
            Operand::Integer(number) => Some(number),
            Operand::Register(register) => self.constants[register as usize],
            Operand::Negated(register) => Some((self.constants[register as usize]? == 0).into()),
            _ => None,
        }
    }

    fn folded(&self, statement: &Statement) -> Option<u64> {
        let (of, sources) = (statement.opcode.source, statement.sources());
        let source = |place: usize| {
            let number = self.constant(&sources[place])?;
            Some(if of.bits == 1 { (number != 0).into() } else { number & ones(of.bits) })
        };
        match statement.opcode.op {
            _ if !of.is_integer() => None,
            Op::Move => source(0),
            Op::Not => Some(!source(0)? & ones(of.bits)),
            Op::Binary(op) => op.of(source(0)?, source(1)?, of),
            Op::Compare(test, None) if sources[0] == sources[1] => Some(test.of(0, 0, of).into()),
            Op::Compare(test, None) => Some(test.of(source(0)?, source(1)?, of).into()),
            _ => None,
        }
    }

    fn mark_what_can_run(&mut self, statements: &[Statement]) {
        let (mut is_reached, mut waiting) = (vec![false; statements.len()], vec![0]);
        while let Some(at) = waiting.pop() {
            if at == statements.len() || std::mem::replace(&mut is_reached[at], true) {
                continue;
            }
            let statement = &statements[at];
            let guard = statement.guard.as_ref().map_or(Some(1), |guard| self.constant(guard));
            self.can_run[at] = guard != Some(0);
            if self.can_run[at] {
                waiting.extend(labels(statement));
            }
            if !statement.opcode.op.ends_block() || guard.is_none_or(|it| it == 0) {
                waiting.push(at + 1);
            }
        }
    }
}

fn overwritten(statements: &[Statement], uses: &Uses) -> HashSet<(usize, usize)> {
    // Going backwards: the registers that are written next, and not read before that.
    let (mut doomed, mut found) = (HashSet::default(), HashSet::default());
    for (at, statement) in statements.iter().enumerate().rev() {
        if statement.opcode.op.ends_block() && !doomed.is_empty() {
            doomed = HashSet::default();
        }
        for result in statement.results() {
            result.each_register(|register| {
                if doomed.contains(&register) {
                    found.insert((at, register));
                } else if statement.guard.is_none() && uses.writers[register].len() > 1 {
                    doomed.insert(register);
                }
            });
        }
        for source in statement.sources().iter().chain(&statement.guard) {
            source.each_register(|register| _ = doomed.remove(&register));
        }
    }
    found
}
