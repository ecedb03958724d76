//! Loads and stores: which memory a pointer leads to, and what is found there.

use super::compute::{Running, in_register};
use super::state::State;
use super::{Frame, Warp};
use crate::ptx::arithmetic::binary;
use crate::ptx::ledger::Spot;
use crate::ptx::module::{Home, Operand, Statement};
use crate::ptx::opcode::{Engine, Op, Opcode, Space, Type};
use crate::ptx::origin::{Cause, Origin};
use crate::ptx::scalar::Binary;
use crate::ptx::value::{Lanes, Value, each, identity, those};

// Addresses of our own choosing. Only those in shared memory reach a result.
pub(super) const STACK_START: u64 = 1 << 24;
const PARAMETERS_START: u64 = 1 << 30;
const CONSTANTS_START: u64 = 1 << 31;
/// The room that each parameter and each constant gets.
const STRIDE: u64 = 1 << 16;
const SHARED_WINDOW: u64 = 0x7a << 32;

pub(super) fn parameter_address(number: usize) -> u64 {
    PARAMETERS_START + number as u64 * STRIDE
}

pub(super) fn plus(address: &Value, bytes: u64, lanes: Lanes) -> Value {
    let of = Type::unsigned(address.bits);
    binary(Binary::Add, of, lanes, address, &Value::constant(of.bits, bytes))
}

/// `cvta`.
pub(super) fn recast(opcode: &Opcode, lanes: Lanes, pointer: Value) -> Value {
    let origin = pointer.origin;
    match (opcode.op, opcode.space) {
        (Op::ToGeneric, Space::Shared | Space::Cluster) => {
            let remote = if opcode.space == Space::Cluster { Origin::REMOTE } else { Origin::NONE };
            plus(&pointer, SHARED_WINDOW, lanes)
                .with_origin(origin.without(Origin::MIXED) | Origin::SHARED | remote)
        }
        (_, Space::Shared | Space::Cluster) => plus(&pointer, SHARED_WINDOW.wrapping_neg(), lanes)
            .with_origin(origin.without(Origin::SHARED)),
        (Op::ToGeneric, Space::Local) => pointer.with_origin(origin | Origin::LOCAL),
        (_, Space::Global) => pointer.with_origin(origin.causes()),
        _ => pointer,
    }
}

/// The lanes of an access that may be in shared memory, and whether they all are.
fn shared_lanes(space: Space, address: &Value, lanes: Lanes) -> (Lanes, bool) {
    match space {
        Space::Shared | Space::Cluster => (lanes, true),
        Space::Generic if address.origin.has(Origin::SHARED) => {
            let known = if address.origin.has(Origin::MIXED) { address.known(lanes) } else { 0 };
            let inside = those(known, |lane| address.number(lane) >> 32 == SHARED_WINDOW >> 32);
            (inside | lanes & !known, known == lanes || !address.origin.has(Origin::MIXED))
        }
        _ => (0, true),
    }
}

/// Where an access leads.
struct Target {
    address: Value,
    space: Space,
    /// The lanes that may be in shared memory.
    shared: Lanes,
    /// Whether it may be on the stack.
    is_local: bool,
}

impl Target {
    /// Whether it may be in another memory too.
    fn is_mixed(&self) -> bool {
        self.address.origin.has(Origin::MIXED)
    }

    /// The address of each element of a vector.
    fn elements(&self, running: &Running) -> impl Iterator<Item = Value> {
        let (bytes, lanes) = (running.statement.opcode.source.bytes(), running.guard.yes);
        (0..).map(move |place| plus(&self.address, place * bytes, lanes))
    }
}

impl Warp<'_, '_> {
    pub(super) fn address_of(&self, frame: &Frame, variable: usize, offset: u64) -> Value {
        let (start, origin) = match self.machine.module.variables[variable].home {
            Home::Frame(start) => (frame.start + start, Origin::LOCAL),
            Home::Formal(number) => {
                let origin = if frame.depth == 0 { Origin::CONSTANT } else { Origin::LOCAL };
                (frame.formals.get(number).copied().unwrap_or(0), origin)
            }
            Home::In(Space::Const) => {
                (CONSTANTS_START + variable as u64 * STRIDE, Origin::CONSTANT)
            }
            Home::In(_) => match self.machine.footprint.array_of(variable) {
                Some((number, array)) => (array.start, Origin::array(number)),
                None => return Value::common(64, identity((variable, offset)), Origin::DATA),
            },
        };
        Value::constant(64, start.wrapping_add(offset)).with_origin(origin)
    }

    /// The origin of what comes out of memory that is not followed.
    pub(super) fn loaded(&self) -> Origin {
        let escaped = self.machine.escaped;
        Origin::DATA | if escaped == Origin::NONE { escaped } else { escaped | Origin::MIXED }
    }

    /// Notes an instruction that may do anything to shared memory.
    pub(super) fn refuse(&mut self, frame: &Frame, at: usize, cause: Cause) {
        self.tables.spoil(Origin::NONE);
        self.ledger.refuse(Spot { call: frame.call, statement: at }, Origin::NONE, cause);
    }

    pub(super) fn use_engine(&mut self, running: &Running, state: &mut State, engine: Engine) {
        let Statement { opcode, operands, .. } = running.statement;
        // The operand that is sure to be in shared memory. Others count if they come from an array.
        let principal = match engine {
            Engine::Tma => usize::from(opcode.space == Space::Global),
            Engine::TensorCore => 2.min(operands.len().saturating_sub(1)),
            Engine::Barrier => running.statement.results().len(),
        };
        for (place, operand) in
            operands.iter().enumerate().filter(|it| !matches!(it.1, Operand::List(_)))
        {
            let origin = self.read(running.frame, state, operand, 64).origin.targets();
            if place == principal || origin.has_array() {
                self.tables.spoil(origin);
                self.ledger.engines.insert((engine, origin));
            }
        }
        for result in running.statement.results().iter().flat_map(Operand::members) {
            Self::write(running, state, result, Value::unknown(64, Origin::DATA));
        }
    }

    pub(super) fn access(&mut self, running: &Running, state: &mut State) {
        let Running { frame, statement, .. } = *running;
        let (opcode, lanes) = (&*statement.opcode, running.guard.yes);
        let Some(operand @ Operand::Address(parts, _)) = statement.address() else { return };
        let mut address =
            self.read(frame, state, operand, if opcode.space == Space::Shared { 32 } else { 64 });
        let names_array = matches!(parts[0], Operand::Variable(it, _) if self.machine.footprint.array_of(it).is_some());
        let space = if names_array { Space::Shared } else { opcode.space };
        let (shared, is_surely_shared) = shared_lanes(space, &address, lanes);
        if shared != 0 {
            self.issue(running, state, &address.cut(32, state.lanes), shared, is_surely_shared);
        }
        if space != Space::Generic {
            address.origin = address.origin.without(Origin::SHARED | Origin::MIXED);
        }
        let is_local = space == Space::Local
            || matches!(space, Space::Param | Space::Generic) && address.origin.has(Origin::LOCAL);
        let target = Target { address, space, shared, is_local };
        // The parts of a vector register are not followed.
        let lists_elements = || statement.operands[1].members().len() == opcode.length;
        if opcode.op == Op::Store && opcode.source.bits <= 64 && lists_elements() {
            return self.store(running, state, &target);
        } else if !opcode.op.only_reads() {
            self.store_anything(running, state, &target);
        }
        self.load(running, state, &target);
    }

    fn store(&mut self, running: &Running, state: &mut State, target: &Target) {
        let Running { frame, statement, .. } = *running;
        let (bits, lanes) = (8 * statement.opcode.source.bytes() as u32, running.guard.yes);
        for (at, member) in target.elements(running).zip(statement.operands[1].members()) {
            let value = self.read(frame, state, member, bits);
            if target.is_local && !target.is_mixed() {
                let sure = lanes & !running.guard.no;
                state.stack.store(&at, &value, [state.lanes, lanes, sure], running.doubt);
                continue;
            } else if target.is_local {
                state.stack.forget(value.origin | Origin::DATA);
            }
            self.let_escape(value.origin);
            if target.shared != 0 && frame.plan.follows_contents {
                self.tables.store(&at, &value, target.shared);
            }
        }
    }

    /// For a write whose values are not followed.
    fn store_anything(&mut self, running: &Running, state: &mut State, target: &Target) {
        let Running { frame, statement, .. } = *running;
        for operand in statement.sources().iter().filter(|it| !matches!(it, Operand::Address(..))) {
            operand.each_leaf(&mut |it| self.let_escape(self.read(frame, state, it, 64).origin));
        }
        if target.shared != 0 {
            self.tables.spoil(target.address.origin);
        }
        if target.is_local {
            state.stack.forget(self.loaded());
        }
    }

    /// Writes the results of an access.
    fn load(&mut self, running: &Running, state: &mut State, target: &Target) {
        let Running { frame, statement, .. } = *running;
        let (opcode, lanes) = (&*statement.opcode, running.guard.yes);
        let Target { ref address, space, shared, is_local } = *target;
        let bits = 8 * opcode.source.bytes() as u32;
        let is_followed = opcode.op == Op::Load && bits <= 64;
        let results = statement.results().iter().flat_map(Operand::members);
        for (at, result) in
            target.elements(running).zip(results).filter(|(_, it)| Self::is_wanted(frame, it))
        {
            let found = match space {
                _ if !is_followed || target.is_mixed() || space == Space::Cluster => None,
                _ if is_local => Some(state.stack.load(&at, bits, lanes)),
                _ if shared == lanes => self.tables.load(&at, bits, lanes),
                _ if address.origin.has(Origin::CONSTANT) => self.constant(&at, bits, lanes),
                _ => None,
            };
            let value = found.unwrap_or_else(|| {
                // However narrow, it may be a piece of a pointer.
                let held =
                    if is_local { state.stack.origin() | Origin::MIXED } else { Origin::NONE };
                let origin = held | self.loaded();
                if is_followed && !is_local && at.uniform(lanes).is_some() {
                    Value::common(bits, self.machine.new_name(), origin)
                } else {
                    Value::unknown(bits.min(64), origin)
                }
            });
            Self::write(running, state, result, in_register(value, opcode.source, lanes));
        }
    }

    fn let_escape(&mut self, origin: Origin) {
        if origin.has(Origin::SHARED | Origin::LOCAL) {
            self.machine.escaped |= origin.targets();
        }
    }

    /// From a kernel's parameter, or from a constant that has an initialiser.
    fn constant(&mut self, address: &Value, bits: u32, lanes: Lanes) -> Option<Value> {
        let number_in = |bytes: &[u8], offset: u64, rest: Option<u8>| {
            (0..u64::from(bits / 8)).try_fold(0, |number, place| {
                let byte = bytes.get((offset + place) as usize).copied().or(rest)?;
                Some(number | u64::from(byte) << (8 * place))
            })
        };
        let parameter = |at: u64| {
            (PARAMETERS_START..CONSTANTS_START)
                .contains(&at)
                .then(|| ((at - PARAMETERS_START) / STRIDE) as usize)
        };
        let variables = &self.machine.module.variables;
        let initialised = |at: u64| {
            let number = (at.checked_sub(CONSTANTS_START)? / STRIDE) as usize;
            Some((number, variables.get(number)?.initial.as_ref()?))
        };
        let value =
            Value::of_numbers(bits, address.known(lanes), [address], |[at]| match parameter(at) {
                Some(number) => number_in(self.machine.parameters.get(&number)?, at % STRIDE, None),
                None => number_in(initialised(at)?.1, at % STRIDE, Some(0)),
            });
        let read = each(address.known(lanes)).filter_map(|lane| initialised(address.number(lane)));
        self.ledger.constants.extend(read.map(|(number, _)| number));
        if value.unknown & lanes == 0 {
            return Some(value.with_origin(Origin::NONE));
        }
        let at = address.as_constant(lanes);
        let missing = at.and_then(parameter).map(Origin::parameter);
        let origin = missing.or((address.known(lanes) != lanes).then(|| address.origin.causes()))?;
        Some(match address.uniform(lanes) {
            Some(at) => Value::common(bits, identity((at, bits)), origin),
            None => Value::unknown(bits, origin),
        })
    }
}
