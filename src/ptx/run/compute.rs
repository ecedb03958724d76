//! One statement: its operands, its guard, and the instructions that stay within a lane.

use super::state::State;
use super::{Frame, GaveUp, Warp};
use crate::ptx::arithmetic::{Split, binary, converted, exact, opaque, selected};
use crate::ptx::module::{Operand, Statement};
use crate::ptx::opcode::{Number, Op, Opcode, Type};
use crate::ptx::origin::{Cause, Origin};
use crate::ptx::scalar::{Binary, Scalar, ones, widened};
use crate::ptx::value::{Choice, Lanes, Value};

/// A statement that some lanes are running.
pub(super) struct Running<'a> {
    pub frame: &'a Frame<'a>,
    pub at: usize,
    pub statement: &'a Statement,
    /// `yes` are the lanes that may run it.
    pub guard: Split,
    /// What the guard depends on, if it is not known.
    pub doubt: Origin,
}

const PREDICATE: Type = Type::unsigned(1);

impl<'m> Warp<'_, 'm> {
    pub(super) fn step(
        &mut self,
        frame: &Frame<'m>,
        state: &mut State,
        at: usize,
    ) -> Result<(), GaveUp> {
        let statement = &frame.function.statements[at];
        if statement.opcode.op == Op::Call {
            return self.call(frame, state, at);
        }
        let (mut guard, mut doubt) =
            (Split { yes: state.lanes, no: 0, together: None }, Origin::NONE);
        if let Some(operand) = &statement.guard {
            let condition = self.read(frame, state, operand, 1);
            (guard, doubt) = (Split::new(&condition, state.lanes), condition.origin.causes());
        }
        if guard.yes == 0 {
            return Ok(());
        }
        let running = &Running { frame, at, statement, guard, doubt };
        match statement.opcode.op {
            op if op.is_access() => self.access(running, state),
            Op::Exchange(exchange) => self.exchange(running, state, exchange),
            Op::Engine(engine) => self.use_engine(running, state, engine),
            Op::Unknown => {
                self.refuse(frame, at, Cause::UnknownOpcode(statement.opcode.mnemonic.clone()));
                self.machine.escaped |= Origin::SHARED | Origin::LOCAL;
                state.stack.forget(self.loaded());
                statement.operands.iter().for_each(|operand| self.spoil(frame, state, operand));
            }
            _ => self.compute(running, state),
        }
        Ok(())
    }

    /// An operand in `bits` bits, for the lanes of `state`.
    pub(super) fn read(&self, frame: &Frame, state: &State, operand: &Operand, bits: u32) -> Value {
        let (lanes, bits) = (state.lanes, bits.min(64));
        let value = match *operand {
            Operand::Register(register) => {
                match frame.plan.slots[register as usize].map(|slot| state.registers.get(slot)) {
                    Some(value) if value.bits > 0 => return value.cut(bits, lanes),
                    _ => return Value::unknown(bits, Origin::UNSET),
                }
            }
            Operand::Negated(register) => {
                let plain = self.read(frame, state, &Operand::Register(register), 1);
                binary(Binary::Xor, PREDICATE, lanes, &plain, &Value::constant(1, 1))
            }
            Operand::Integer(number) if bits == 1 => Value::constant(1, (number != 0).into()),
            Operand::Integer(number) => Value::constant(bits, number),
            Operand::Float(number) if bits == 32 => {
                Value::constant(32, (number as f32).to_bits().into())
            }
            Operand::Float(number) => Value::constant(64, number.to_bits()),
            Operand::Special(special) => self
                .position
                .read(special, !(self.machine.steps << 20) ^ std::ptr::from_ref(operand) as u64),
            Operand::Variable(number, offset) => self.address_of(frame, number, offset),
            Operand::Address(ref parts, offset) => {
                let base = self.read(frame, state, &parts[0], bits);
                binary(
                    Binary::Add,
                    Type::unsigned(bits),
                    lanes,
                    &base,
                    &Value::constant(bits, offset),
                )
            }
            Operand::List(ref parts) => {
                let (each, of) = (bits / parts.len().max(1) as u32, Type::unsigned(bits));
                (0..).zip(parts).fold(Value::constant(bits, 0), |whole, (place, part)| {
                    let part = self.read(frame, state, part, each.max(1)).cut(bits, lanes);
                    let shift = Value::constant(32, u64::from(each) * place);
                    binary(
                        Binary::Add,
                        of,
                        lanes,
                        &whole,
                        &binary(Binary::Shl, of, lanes, &part, &shift),
                    )
                })
            }
            Operand::Function(number) => Value::common(bits, !(number as u64), Origin::DATA),
            Operand::Label(_) | Operand::Sink | Operand::Opaque => Value::unknown(
                bits,
                Origin::NOT_COMPUTED | Origin::SHARED | Origin::LOCAL | Origin::MIXED,
            ),
        };
        value.cut(bits, lanes)
    }

    /// Whether anything that matters reads this result.
    pub(super) fn is_wanted(frame: &Frame, result: &Operand) -> bool {
        matches!(*result, Operand::Register(it) if frame.plan.slots[it as usize].is_some())
    }

    /// Lanes that the guard may switch off keep what they had.
    pub(super) fn write(running: &Running, state: &mut State, result: &Operand, value: Value) {
        let Operand::Register(register) = *result else { return };
        let Some(slot) = running.frame.plan.slots[register as usize] else { return };
        let Split { yes, no, together } = running.guard;
        let choice = together.map_or(Choice::Apart, Choice::Together);
        let value = match no {
            0 => value,
            _ => state.registers.get(slot).or(&value, [no, yes], choice, running.doubt),
        };
        state.registers.set(slot, value);
    }

    /// Makes an operand that may have been written unknown.
    pub(super) fn spoil(&self, frame: &Frame, state: &mut State, operand: &Operand) {
        let spoilt = Value::unknown(64, self.loaded());
        operand.each_register(|register| {
            frame.plan.slots[register]
                .into_iter()
                .for_each(|it| state.registers.set(it, spoilt.clone()));
        });
        if let Operand::Variable(number, _) = *operand {
            let start = self.address_of(frame, number, 0).number(0);
            let bytes = self.machine.module.variables[number].bytes.unwrap_or(0);
            for address in (start..start + bytes.min(1 << 12)).step_by(8) {
                let part =
                    Value::unknown(8 * (start + bytes - address).min(8) as u32, spoilt.origin);
                state.stack.store(
                    &Value::constant(64, address),
                    &part,
                    [state.lanes; 3],
                    Origin::NONE,
                );
            }
        }
    }

    fn compute(&mut self, running: &Running, state: &mut State) {
        let Running { frame, statement, .. } = *running;
        let Some(results) = statement.results().first().map(Operand::members) else { return };
        let (opcode, lanes) = (&*statement.opcode, running.guard.yes);
        let Opcode { result, source, .. } = *opcode;
        let read = |n: usize, bits| self.read(frame, state, &statement.operands[n], bits);
        let apply = |op, a: &Value, b: &Value| binary(op, source, lanes, a, b);
        let constant = |number| Value::constant(source.bits, number);
        let mut second = None;
        let value = match opcode.op {
            Op::Move => read(1, source.bits),
            Op::Binary(op) => apply(
                op,
                &read(1, source.bits),
                &read(2, if op.is_shift() { 32 } else { source.bits }),
            ),
            Op::Product { half, is_wide } => {
                let of = Type { bits: source.bits << u32::from(is_wide), ..source };
                let [a, b] =
                    [1, 2].map(|n| converted(&read(n, source.bits), source, of.bits, lanes));
                let product = binary(half, of, lanes, &a, &b);
                match statement.operands.len() {
                    3 => product,
                    _ => binary(Binary::Add, of, lanes, &product, &read(3, of.bits)),
                }
            }
            Op::Not => apply(Binary::Sub, &constant(u64::MAX), &read(1, source.bits)),
            Op::Negate => apply(Binary::Sub, &constant(0), &read(1, source.bits)),
            Op::Convert => in_register(
                converted(&read(1, source.bits), source, result.bits, lanes),
                result,
                lanes,
            ),
            Op::Compare(test, with) => {
                let [a, b] = [1, 2].map(|n| read(n, source.bits));
                let holds = exact((test, source), 1, lanes, [&a, &b], |[a, b]| {
                    Some(test.of(a, b, source).into())
                });
                let holds = holds.clone().with_origin(holds.origin.causes());
                let combined = |outcome: Value| match with {
                    Some(op) => binary(op, PREDICATE, lanes, &outcome, &read(3, 1)),
                    None => outcome,
                };
                let fails =
                    || binary(Binary::Xor, PREDICATE, lanes, &holds, &Value::constant(1, 1));
                second = (results.len() > 1).then(|| combined(fails()));
                combined(holds)
            }
            Op::Select => {
                selected(&read(3, 1), lanes, &read(1, source.bits), &read(2, source.bits))
            }
            Op::Extract => extracted(source, lanes, [read(1, source.bits), read(2, 8), read(3, 8)]),
            Op::Insert => {
                let [place, length] = [3, 4].map(|n| read(n, 8).cut(32, lanes));
                let shifted = |value: &Value, by| apply(Binary::Shl, value, by);
                let not = |value: &Value| apply(Binary::Sub, &constant(u64::MAX), value);
                let mask = shifted(&not(&shifted(&constant(u64::MAX), &length)), &place);
                let field = apply(Binary::And, &shifted(&read(1, source.bits), &place), &mask);
                apply(Binary::Add, &field, &apply(Binary::And, &read(2, source.bits), &not(&mask)))
            }
            Op::Scalar(scalar) => {
                let operands = [1, 2, 3, 4].map(|n| {
                    let value = read(n.min(scalar.arity()), source.bits);
                    // nvcc fills the bytes that it does not need from registers that it never writes.
                    let is_filler =
                        scalar == Scalar::Permute && value == Value::unknown(32, Origin::UNSET);
                    if is_filler { constant(0) } else { value }
                });
                let (bits, compute) =
                    (scalar.result_bits(result), |it| scalar.of(it, result, source));
                in_register(
                    exact(&opcode.mnemonic, bits, lanes, operands.each_ref(), compute),
                    result,
                    lanes,
                )
            }
            Op::ToGeneric | Op::FromGeneric => {
                super::memory::recast(opcode, lanes, read(1, source.bits))
            }
            Op::Remote => {
                let origin = read(1, source.bits).origin | Origin::REMOTE | Origin::DATA;
                Value::unknown(source.bits, origin)
            }
            Op::Pure | Op::Derived => {
                let mut operands = Vec::new();
                for operand in statement.sources() {
                    operand.each_leaf(&mut |leaf| operands.push(self.read(frame, state, leaf, 64)));
                }
                let operands: Vec<_> = operands.iter().collect();
                for (place, result) in results.iter().enumerate() {
                    let mut value = opaque((&opcode.mnemonic, place), 64, lanes, &operands);
                    if opcode.op == Op::Derived {
                        value = Value::unknown(64, value.origin | Origin::NOT_COMPUTED);
                    }
                    Self::write(running, state, result, value);
                }
                return;
            }
            Op::Wait if frame.plan.spins.contains(&running.at) => Value::constant(1, 1),
            Op::Wait => {
                let barrier = read(1, 64);
                opaque((self.machine.steps, running.at), 1, lanes, &[&barrier])
                    .with_origin(Origin::DATA)
            }
            Op::BlockVote => Value::common(result.bits, self.machine.new_name(), Origin::DATA),
            _ => {
                let spoilt = Value::unknown(64, self.loaded());
                return results
                    .iter()
                    .for_each(|it| Self::write(running, state, it, spoilt.clone()));
            }
        };
        match (results, second) {
            ([only], _) => Self::write(running, state, only, value),
            ([first, other], Some(second)) => {
                Self::write(running, state, first, value);
                Self::write(running, state, other, second);
            }
            // `mov` takes a register apart.
            (parts, _) => {
                let (each, of) =
                    (value.bits / parts.len().max(1) as u32, Type::unsigned(value.bits));
                for (place, part) in (0..).zip(parts) {
                    let shift = Value::constant(32, u64::from(each) * place);
                    let own =
                        binary(Binary::Shr, of, lanes, &value, &shift).cut(each.max(1), lanes);
                    Self::write(running, state, part, own);
                }
            }
        }
    }
}

/// `ld` and `cvt` may write a register that is wider than their type, and fill it with the sign.
pub(super) fn in_register(value: Value, of: Type, lanes: Lanes) -> Value {
    let is_narrow = of.number == Number::Signed && (1..64).contains(&value.bits);
    if is_narrow { value.extended(64, lanes, true) } else { value }
}

/// `bfe`.
fn extracted(of: Type, lanes: Lanes, [whole, place, length]: [Value; 3]) -> Value {
    if let (Number::Unsigned, Some(length)) = (of.number, length.as_constant(lanes)) {
        let shifted = binary(Binary::Shr, of, lanes, &whole, &place.cut(32, lanes));
        return binary(
            Binary::And,
            of,
            lanes,
            &shifted,
            &Value::constant(of.bits, ones(length as u32)),
        );
    }
    exact(
        (Binary::Shr, of, ()),
        of.bits,
        lanes,
        [&whole, &place, &length],
        |[whole, place, length]| {
            let (shifted, bits) = (widened(whole, of) >> place.min(64), length.min(64) as u32);
            Some(if bits == 0 { 0 } else { widened(shifted as u64, Type { bits, ..of }) as u64 })
        },
    )
}
