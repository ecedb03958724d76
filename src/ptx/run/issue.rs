//! The instructions that one access to shared memory becomes, on their way into the ledger.

use super::Warp;
use super::compute::Running;
use super::memory::plus;
use super::state::State;
use crate::hardware::{Instruction, Operation};
use crate::ptx::arithmetic::binary;
use crate::ptx::ledger::{Issue, Kind, Spot};
use crate::ptx::module::Operand;
use crate::ptx::opcode::{Op, Space, Type};
use crate::ptx::origin::{Cause, Origin};
use crate::ptx::plan::merge::Piece;
use crate::ptx::scalar::Binary;
use crate::ptx::value::{Lanes, Value};
use crate::ptx::wmma::Fragment;

/// One instruction that an access becomes.
struct Part {
    kind: Kind,
    address: Value,
    element_bytes: u64,
    /// Only `ld` and `st` have one.
    piece: Option<Piece>,
}

impl Warp<'_, '_> {
    /// Unless it `is_sure`, the address may lie in another memory.
    pub(super) fn issue(
        &mut self,
        running: &Running,
        state: &State,
        address: &Value,
        lanes: Lanes,
        is_sure: bool,
    ) {
        let Running { frame, at, statement, .. } = *running;
        let (opcode, spot) = (&*statement.opcode, Spot { call: frame.call, statement: at });
        if opcode.space == Space::Cluster || address.origin.has(Origin::REMOTE) {
            return self.ledger.refuse(spot, address.origin, Cause::Remote);
        }
        let Some(parts) = self.parts(running, state, address, lanes) else {
            let cause = Cause::Unmeasured(opcode.mnemonic.clone());
            return self.ledger.refuse(spot, address.origin, cause);
        };
        let doubts = [
            (lanes & (frame.elsewhere | self.exited) != 0, state.doubt),
            (lanes & running.guard.no != 0, running.doubt),
            (!is_sure, address.origin.causes()),
        ];
        let doubt = doubts.into_iter().filter(|it| it.0).map(|it| it.1).reduce(|a, b| a | b);
        for Part { kind, ref address, element_bytes, piece } in parts {
            self.machine.steps += 4;
            let warp = self.position.warp;
            let issue = Issue { spot, kind, address, lanes, warp, doubt, piece, element_bytes };
            self.ledger.record(&issue, self.machine.footprint);
        }
    }

    /// Nothing if its cost has not been measured.
    fn parts(
        &self,
        running: &Running,
        state: &State,
        address: &Value,
        lanes: Lanes,
    ) -> Option<Vec<Part>> {
        let Running { frame, at, statement, .. } = *running;
        let (opcode, operands) = (&*statement.opcode, &statement.operands[..]);
        let element_bytes = opcode.source.bytes();
        let written_bytes = element_bytes * opcode.length as u64;
        let kind = |operation, bytes: u64| {
            Kind::Lanes(Instruction { operation, width_bytes: bytes as i64 })
        };
        let whole = |kind, element_bytes| {
            vec![Part { kind, address: address.clone(), element_bytes, piece: None }]
        };
        Some(match (opcode.op, operands) {
            (Op::Load | Op::Store, _) if written_bytes <= 16 => {
                let operation =
                    if opcode.op == Op::Load { Operation::Load } else { Operation::Store };
                let part = |piece: &Piece| Part {
                    kind: kind(operation, piece.width_bytes.into()),
                    address: plus(address, piece.offset.into(), lanes),
                    element_bytes,
                    piece: Some(*piece),
                };
                match frame.plan.pieces.get(&at) {
                    Some(pieces) => pieces.iter().map(part).collect(),
                    None => vec![part(&Piece::as_written(written_bytes as u32))],
                }
            }
            (Op::Atomic { is_native, adds }, _) if written_bytes <= 16 => {
                let mut is_used = false;
                for result in statement.results() {
                    result.each_register(|register| is_used |= frame.plan.live[register]);
                }
                let is_of_one = operands.last() == Some(&Operand::Integer(1));
                let counts = is_native && adds && is_of_one && !is_used;
                let width_bytes = written_bytes as i64;
                whole(Kind::Atomic { width_bytes, is_native, counts }, element_bytes)
            }
            (Op::Lanes(operation @ Operation::Matrix { .. }), _) => {
                whole(kind(operation, 16), element_bytes)
            }
            (Op::Lanes(copy), &[_, _, Operand::Integer(bytes @ (4 | 8 | 16)), ..]) => {
                whole(kind(copy, bytes), bytes)
            }
            (Op::Fragment(fragment), [_, _, stride]) => {
                of_fragment(fragment, address, &self.read(frame, state, stride, 32), lanes)
            }
            _ => return None,
        })
    }
}

/// `stride` is in elements.
fn of_fragment(fragment: Fragment, address: &Value, stride: &Value, lanes: Lanes) -> Vec<Part> {
    let (of, element_bytes) = (Type::unsigned(32), fragment.element_bytes);
    let part = |&start: &(u64, u64)| {
        let bytes = |pick: fn((u64, u64)) -> u64| {
            let own = |lane| pick(fragment.place_of(lane as u64)) + pick(start);
            Value::by_lane(32, lanes, |lane| Some(own(lane) * element_bytes))
        };
        let down = binary(Binary::Mul, of, lanes, &bytes(|(line, _)| line), stride);
        let offset = binary(Binary::Add, of, lanes, &down, &bytes(|(_, element)| element));
        let address = binary(Binary::Add, of, lanes, address, &offset);
        Part { kind: Kind::Lanes(fragment.instruction), address, element_bytes, piece: None }
    };
    fragment.starts.iter().map(part).collect()
}
