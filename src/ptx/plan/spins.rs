//! Tests of an `mbarrier` that are only repeated until they succeed. They are taken to succeed at
//! once. Any other test may go either way.

use foldhash::HashSet;

use super::flow::labels;
use crate::ptx::module::{Operand, Statement};
use crate::ptx::opcode::Op;

/// The statements of such a loop.
const MAX_LENGTH: usize = 8;

pub(super) fn spins(statements: &[Statement]) -> HashSet<usize> {
    let mut spins = HashSet::default();
    for (last, statement) in statements.iter().enumerate() {
        let Some(first) =
            labels(statement).next().filter(|&it| it <= last && last - it < MAX_LENGTH)
        else {
            continue;
        };
        let only_waits = |it: &Statement| match it.opcode.op {
            Op::Branch => labels(it).all(|target| target == first || target == last + 1),
            Op::Wait | Op::Select | Op::Compare(..) | Op::Not | Op::Nothing => true,
            // A copy may carry a value from one round to the next.
            Op::Move => it
                .sources()
                .iter()
                .all(|source| matches!(source, Operand::Integer(_) | Operand::Variable(..))),
            _ => false,
        };
        if statements[first..=last].iter().all(only_waits) {
            spins.extend((first..=last).filter(|&at| statements[at].opcode.op == Op::Wait));
        }
    }
    spins
}
