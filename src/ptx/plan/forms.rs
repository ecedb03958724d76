//! What ptxas can prove of an address: that it differs from another by a constant, and how it is
//! aligned. It is less than what is true: a right shift, a shuffle or a parameter proves nothing.

use std::hash::Hash;

use foldhash::HashMap;

use super::flow::Flow;
use super::uses::Uses;
use crate::ptx::footprint::Footprint;
use crate::ptx::module::{Function, Operand, Statement};
use crate::ptx::opcode::{Op, Space, Type};
use crate::ptx::scalar::Binary;
use crate::ptx::value::identity;

/// Alignments settle in two or three. After this many, none is claimed for a loop's variable.
const MAX_PASSES: usize = 12;

/// `base + offset`, in the 32 bits that a shared address has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    /// Each unknown stands as a random number, so sums of the same multiples are equal.
    pub base: u64,
    /// The trailing zeros of the base.
    pub zeros: u32,
    pub offset: u32,
}

impl Form {
    fn constant(offset: u64) -> Form {
        Form { base: 0, zeros: 32, offset: offset as u32 }
    }

    fn unknown(name: impl Hash, zeros: u32) -> Form {
        Form { base: identity(name) | 1, zeros: zeros.min(32), offset: 0 }
    }

    fn as_constant(self) -> Option<u32> {
        (self.base == 0).then_some(self.offset)
    }

    fn own_zeros(self) -> u32 {
        self.zeros.min(self.offset.trailing_zeros())
    }

    fn plus(self, other: Form) -> Form {
        Form {
            base: self.base.wrapping_add(other.base),
            zeros: self.zeros.min(other.zeros),
            offset: self.offset.wrapping_add(other.offset),
        }
    }

    fn times(self, factor: u32) -> Form {
        Form {
            base: self.base.wrapping_mul(i64::from(factor as i32) as u64),
            zeros: (self.zeros + factor.trailing_zeros()).min(32),
            offset: self.offset.wrapping_mul(factor),
        }
    }

    fn combined(op: Binary, a: Form, b: Form, of: Type) -> Form {
        let (least, most) = (a.own_zeros().min(b.own_zeros()), a.own_zeros().max(b.own_zeros()));
        let unknown = |zeros| Form::unknown((op, a, b), zeros);
        let fits_below = |small: u32, other: Form| {
            32 - small.leading_zeros() <= other.zeros && small & other.offset == 0
        };
        match (op, a.as_constant(), b.as_constant()) {
            (Binary::Add, ..) => a.plus(b),

            (Binary::Mul, _, Some(factor)) => a.times(factor),
            (Binary::Mul, Some(factor), _) => b.times(factor),
            (Binary::Shl, _, Some(shift)) => a.times(1_u32.checked_shl(shift).unwrap_or(0)),
            (_, Some(a), Some(b)) if of.bits <= 32 => {
                op.of(a.into(), b.into(), of).map_or_else(|| unknown(0), Form::constant)
            }
            (Binary::Or, _, Some(small)) if fits_below(small, a) => a.plus(b),
            (Binary::Or, Some(small), _) if fits_below(small, b) => a.plus(b),
            (Binary::Or | Binary::Xor, ..) => unknown(least),
            (Binary::And, ..) => unknown(most),
            (Binary::Rem, _, Some(modulus)) if modulus.is_power_of_two() => unknown(least),
            (Binary::Mul, ..) => unknown(least + most),
            (Binary::Shl, ..) => unknown(a.own_zeros()),
            _ => unknown(0),
        }
    }
}

/// What is known of one access.
#[derive(Clone, Copy)]
pub(super) struct Addressed {
    pub address: Form,
    pub is_guarded: bool,
}

struct Walk<'a> {
    uses: &'a Uses<'a>,
    footprint: &'a Footprint,
    /// With the block that wrote it.
    forms: Vec<Option<(Form, usize)>>,
    /// The zeros that all values of a register have.
    zeros: Vec<u32>,
    block: usize,
}

/// The address of each `ld` and `st` that may be shared, by its statement. `steps` are those that
/// bear on addresses.
pub(super) fn addresses(
    function: &Function,
    flow: &Flow,
    uses: &Uses,
    footprint: &Footprint,
    is_step: &[bool],
) -> HashMap<usize, Addressed> {
    let registers = function.registers;
    let mut walk = Walk { uses, footprint, forms: vec![], zeros: vec![32; registers], block: 0 };
    for pass in 1.. {
        let (before, mut addresses) = (walk.zeros.clone(), HashMap::default());
        walk.forms = vec![None; registers];
        for block in flow.blocks() {
            walk.block = block.start;
            for at in block.filter(|&at| is_step[at]) {
                let statement = &function.statements[at];
                if let (Op::Load | Op::Store, Some(address)) =
                    (statement.opcode.op, statement.address())
                {
                    let is_open =
                        |guard| walk.read(guard).as_constant().is_none_or(|it| it & 1 == 0);
                    let is_guarded = statement.guard.as_ref().is_some_and(is_open);
                    addresses.insert(at, Addressed { address: walk.read(address), is_guarded });
                }
                walk.step(at, statement);
            }
        }
        if walk.zeros == before {
            return addresses;
        } else if pass == MAX_PASSES {
            walk.zeros.fill(0);
        }
    }
    unreachable!("once no zeros are left, a pass changes none")
}

impl Walk<'_> {
    fn read(&self, operand: &Operand) -> Form {
        match *operand {
            Operand::Integer(number) => Form::constant(number),
            Operand::Special(special) => Form::unknown(special, 0),
            Operand::Variable(number, offset) => match self.footprint.array_of(number) {
                Some((number, array)) => Form::unknown((number, ()), array.start.trailing_zeros())
                    .plus(Form::constant(offset)),
                None => Form::unknown(number, 0).plus(Form::constant(offset)),
            },
            Operand::Address(ref parts, offset) => {
                self.read(&parts[0]).plus(Form::constant(offset))
            }
            Operand::Register(register) => {
                let register = register as usize;
                let is_fixed = self.uses.writers[register].len() == 1;
                match self.forms[register] {
                    Some((form, block)) if is_fixed || block == self.block => form,
                    _ if is_fixed => Form::unknown((register, self.block), 0),
                    _ => Form::unknown((register, self.block), self.zeros[register] % 32),
                }
            }
            _ => Form::unknown(std::ptr::from_ref(operand), 0),
        }
    }

    /// It proves nothing, unless ptxas folds it into the product that it takes away.
    fn difference(&self, from: Form, taken: &Operand) -> Form {
        let is_folded =
            matches!(*taken, Operand::Register(it) if self.uses.is_lone_product(it as usize));
        match self.read(taken) {
            form if form.as_constant().is_some() => from.plus(form.times(u32::MAX)),
            form => {
                let zeros = if is_folded && from.as_constant().is_some() {
                    from.own_zeros().min(form.own_zeros())
                } else {
                    0
                };
                Form::unknown((from, form), zeros)
            }
        }
    }

    fn step(&mut self, at: usize, statement: &Statement) {
        let Some(result) = statement.results().first() else { return };
        let (opcode, source) = (&statement.opcode, |n: usize| self.read(&statement.operands[n]));
        let combined = |op, a, b| Form::combined(op, a, b, opcode.source);
        let form = match opcode.op {
            _ if !matches!(result, Operand::Register(_)) => None,
            Op::Move => Some(source(1)),
            Op::ToGeneric | Op::FromGeneric if opcode.space == Space::Shared => Some(source(1)),
            Op::Convert if opcode.source.bits.min(opcode.result.bits) >= 32 => Some(source(1)),
            Op::Convert => Some(Form::unknown((opcode.source, source(1)), source(1).own_zeros())),
            Op::Binary(Binary::Sub) => Some(self.difference(source(1), &statement.operands[2])),
            Op::Negate => Some(self.difference(Form::constant(0), &statement.operands[1])),
            Op::Binary(op) => Some(combined(op, source(1), source(2))),
            Op::Insert => {
                let field = combined(Binary::Shl, source(1), source(3));
                Some(Form::unknown(at, field.own_zeros().min(source(2).own_zeros())))
            }
            Op::Product { half, .. } => {
                let addend =
                    statement.operands.get(3).map_or(Form::constant(0), |it| self.read(it));
                Some(combined(half, source(1), source(2)).plus(addend))
            }
            Op::Select => Some(Form::unknown(at, source(1).own_zeros().min(source(2).own_zeros()))),
            _ => None,
        };
        for result in statement.results() {
            result.each_register(|register| {
                let own = form.unwrap_or_else(|| Form::unknown((at, register, ()), 0));
                // 31 stands for all, so that a register which nothing has written yet has none.
                self.zeros[register] = self.zeros[register].min(own.own_zeros()).min(31);
                let either = Form::unknown((at, register, ()), self.zeros[register]);
                let form = if statement.guard.is_some() { either } else { own };
                self.forms[register] = Some((form, self.block));
            });
        }
    }
}
