//! Which bits of each register some effect depends on. ptxas drops the words that hold none.
//!
//! After `cvt.u32.u64 x, d` only the low word of `d` is needed, so a load of `d` takes 4 bytes.

use super::idle::Idle;
use super::uses::Uses;
use crate::ptx::module::{Operand, Statement};
use crate::ptx::opcode::{Op, Space};
use crate::ptx::scalar::{Binary, ones};

pub(super) const LOW_WORD: u64 = u32::MAX as u64;
pub(super) const HIGH_WORD: u64 = !LOW_WORD;
const ALL: u64 = u64::MAX;

/// A mask for each register, of whole words.
pub(super) struct Demand {
    /// What ptxas is predicted to keep.
    pub kept: Vec<u64>,
    /// What it keeps even if it sees through calls, selects and all that is [`Idle`].
    pub proven: Vec<u64>,
}

impl Demand {
    pub fn new(statements: &[Statement], uses: &Uses) -> Demand {
        let idle = Idle::new(statements, uses);
        let [kept, mut proven] = [None, Some(&idle)].map(|idle| masks(statements, uses, idle));
        let loads = statements.iter().enumerate().filter(|(_, it)| it.opcode.op == Op::Load);
        for (at, load) in loads {
            for result in load.results() {
                result.each_register(|register| {
                    // Which of its values a use of one word of a register reads is not known.
                    let is_reused =
                        load.opcode.source.bits == 64 && uses.writers[register].len() > 1;
                    if is_reused || idle.is_lost(at, register) {
                        proven[register] = 0;
                    }
                });
            }
        }
        Demand { kept, proven }
    }
}

/// Who reads the parts of one is not followed.
fn writes_vector_register(statement: &Statement) -> bool {
    statement.results().iter().flat_map(Operand::members).any(|it| *it == Operand::Opaque)
}

/// Whether it does more than write results whose readers are known.
fn has_effect(statement: &Statement) -> bool {
    match statement.opcode.op {
        _ if statement.opcode.sets_carry || writes_vector_register(statement) => true,
        Op::Load => statement.opcode.is_ordered,
        Op::Call | Op::Unknown | Op::Engine(_) | Op::Wait | Op::BlockVote => true,
        op => op.is_access() || statement.results().is_empty(),
    }
}

fn is_dropped(statement: &Statement, at: usize, idle: &Idle) -> bool {
    let is_lost =
        matches!(*statement.results(), [Operand::Register(it)] if idle.is_lost(at, it as usize));
    !idle.can_run(at) || is_lost && !has_effect(statement)
}

fn whole_words(bits: u64) -> u64 {
    [LOW_WORD, HIGH_WORD].into_iter().filter(|word| bits & word != 0).sum()
}

/// With `idle`, only the uses that are proven count.
fn masks(statements: &[Statement], uses: &Uses, idle: Option<&Idle>) -> Vec<u64> {
    let mut masks = vec![0; uses.writers.len()];
    let mut is_waiting: Vec<bool> = statements.iter().map(has_effect).collect();
    let mut waiting: Vec<usize> = (0..statements.len()).filter(|&at| is_waiting[at]).collect();
    while let Some(at) = waiting.pop() {
        is_waiting[at] = false;
        let statement = &statements[at];
        if idle.is_some_and(|idle| is_dropped(statement, at, idle)) {
            continue;
        }
        let wanted = if has_effect(statement) { ALL } else { wanted(statement, &masks) };
        let mut need = |operand: &Operand, bits: u64| {
            let bits = if idle.is_some() { bits } else { whole_words(bits) };
            operand.each_register(|register| {
                if bits & !masks[register] != 0 {
                    masks[register] |= bits;
                    let writers = uses.writers[register].iter();
                    waiting.extend(
                        writers.filter(|&&it| !std::mem::replace(&mut is_waiting[it], true)),
                    );
                }
            });
        };
        statement.guard.iter().for_each(|guard| need(guard, ALL));
        for (place, source) in statement.sources().iter().enumerate() {
            let is_open = idle.is_some_and(|idle| may_be_folded(statement, place, idle));
            let bits = if is_open { 0 } else { needed(statement, place, wanted) };
            match halves(statement, source) {
                Some([low, high]) => {
                    need(low, bits & LOW_WORD);
                    need(high, bits >> 32);
                }
                None => need(source, bits),
            }
        }
    }
    masks.into_iter().map(whole_words).collect()
}

/// Those of `{low, high}`, in a `mov` of 64 bits.
fn halves<'a>(statement: &Statement, operand: &'a Operand) -> Option<&'a [Operand; 2]> {
    let is_move = statement.opcode.op == Op::Move && statement.opcode.source.bits == 64;
    operand.members().try_into().ok().filter(|_| is_move)
}

/// The bits of its result that are needed.
fn wanted(statement: &Statement, masks: &[u64]) -> u64 {
    let of = |operand: &Operand| {
        let mut bits = 0;
        operand.each_register(|register| bits |= masks[register]);
        bits
    };
    let Some(result) = statement.results().first() else { return ALL };
    match (halves(statement, result), result) {
        (Some([low, high]), _) => of(low) & LOW_WORD | of(high) << 32,
        (None, Operand::Register(_)) => of(result),
        _ => ALL,
    }
}

/// The bits of one of its sources that the `wanted` ones of its result depend on.
fn needed(statement: &Statement, place: usize, wanted: u64) -> u64 {
    let (opcode, sources) = (&statement.opcode, statement.sources());
    let up_to_highest = ones(64 - wanted.leading_zeros());
    let shifted_down =
        |by: u64| (wanted << by) | if wanted.leading_zeros() < by as u32 { 1 << 63 } else { 0 };
    match (opcode.op, place, sources) {
        _ if wanted == 0 => 0,
        _ if matches!(sources[place], Operand::Address(..)) => {
            if opcode.space == Space::Shared && matches!(opcode.op, Op::Load | Op::Store) {
                LOW_WORD
            } else {
                ALL
            }
        }
        (Op::Store, ..) => ones(opcode.source.bits),
        (Op::Convert, ..) if opcode.result.bits < 64 => {
            ones(opcode.result.bits.min(opcode.source.bits))
        }
        (Op::Convert, ..) => ones(opcode.source.bits),
        _ if opcode.source.bits != 64 => ALL,
        (Op::Move, 0, [source]) if source.members().len() <= 2 => wanted,
        (Op::Select, 0 | 1, _) => wanted,
        (Op::Binary(Binary::And), 0, &[_, Operand::Integer(mask)]) => wanted & mask,
        (Op::Binary(Binary::Or), 0, &[_, Operand::Integer(mask)]) => wanted & !mask,
        (Op::Binary(Binary::And | Binary::Or | Binary::Xor) | Op::Not, ..) => wanted,
        (Op::Binary(Binary::Shl), 0, &[_, Operand::Integer(by @ ..64)]) => wanted >> by,
        (Op::Binary(Binary::Shr), 0, &[_, Operand::Integer(by @ ..64)]) => shifted_down(by),
        (Op::Extract, 0, &[_, Operand::Integer(from @ ..64), Operand::Integer(length @ ..64)]) => {
            ones(length as u32) << from
        }
        (Op::Binary(Binary::Add | Binary::Sub) | Op::Negate, ..) => up_to_highest,
        (Op::Product { half: Binary::Mul, .. }, ..) => up_to_highest,
        (Op::Compare(test, None), 0, [_, Operand::Integer(0), ..])
            if test.with_zero_reads_only_sign(opcode.source) =>
        {
            1 << 63
        }
        _ => ALL,
    }
}

/// Whether ptxas may find out that less of a source is needed than [`needed`] says.
fn may_be_folded(statement: &Statement, place: usize, idle: &Idle) -> bool {
    let (opcode, sources) = (&statement.opcode, statement.sources());
    let has_constant = matches!(sources.get(1), Some(Operand::Integer(_)));
    let is_times_zero = || place < 2 && idle.constant(&sources[1 - place]) == Some(0);
    match opcode.op {
        _ if writes_vector_register(statement) && !opcode.op.is_access() => true,
        Op::Binary(Binary::And) | Op::Product { .. } if is_times_zero() => true,
        Op::Select => place < 2,
        Op::Store => place > 0 && matches!(opcode.space, Space::Param | Space::Local),
        Op::Call => true,
        _ if opcode.source.bits < 64 => false,
        Op::Move => statement.operands.iter().any(|it| it.members().len() > 2),
        Op::Binary(Binary::And | Binary::Or | Binary::Shl | Binary::Shr) | Op::Extract => {
            !has_constant
        }
        Op::Insert => true,
        Op::Pure => opcode.source.is_integer() || opcode.source.bits > 64,
        _ => false,
    }
}
