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
        let doubts = [
            (lanes & (frame.elsewhere | self.exited) != 0, state.doubt),
            (lanes & running.guard.no != 0, running.doubt),
            (!is_sure, address.origin.causes()),
        ];
        let doubt = doubts.into_iter().filter(|it| it.0).map(|it| it.1).reduce(|a, b| a | b);
        let written_bytes = opcode.source.bytes() * opcode.length as u64;
        let of = |operation, bytes: u64| Instruction { operation, width_bytes: bytes as i64 };
        let (mut issues, mut pieces) = (Vec::with_capacity(1), Vec::new());
        let mut element_bytes = opcode.source.bytes();
        let unmeasured = || Cause::Unmeasured(opcode.mnemonic.clone());
        let refusal = match opcode.op {
            _ if opcode.space == Space::Cluster || address.origin.has(Origin::REMOTE) => {
                Some(Cause::Remote)
            }
            Op::Load | Op::Store if written_bytes <= 16 => {
                let operation =
                    if opcode.op == Op::Load { Operation::Load } else { Operation::Store };
                let width_bytes = written_bytes as u32;
                let whole = [Piece {
                    offset: 0,
                    width_bytes,
                    written_bytes: width_bytes,
                    may_narrow: false,
                }];
                for piece in frame.plan.pieces.get(&at).map_or(&whole[..], Vec::as_slice) {
                    let kind = Kind::Lanes(of(operation, piece.width_bytes.into()));
                    pieces.push(*piece);
                    issues.push((kind, plus(address, piece.offset.into(), lanes)));
                }
                None
            }
            Op::Atomic { is_native, adds } if written_bytes <= 16 => {
                let mut is_used = false;
                statement
                    .results()
                    .iter()
                    .for_each(|it| it.each_register(|it| is_used |= frame.plan.live[it]));
                let is_of_one = statement.operands.last() == Some(&Operand::Integer(1));
                let counts = is_native && adds && is_of_one && !is_used;
                issues.push((
                    Kind::Atomic { width_bytes: written_bytes as i64, is_native, counts },
                    address.clone(),
                ));
                None
            }
            Op::Lanes(operation @ Operation::Matrix { .. }) => {
                issues.push((Kind::Lanes(of(operation, 16)), address.clone()));
                None
            }
            Op::Lanes(operation) => match statement.operands[2] {
                Operand::Integer(bytes @ (4 | 8 | 16)) => {
                    element_bytes = bytes;
                    issues.push((Kind::Lanes(of(operation, bytes)), address.clone()));
                    None
                }
                _ => Some(unmeasured()),
            },
            Op::Fragment(fragment) if statement.operands.len() == 3 => {
                let (of, stride) =
                    (Type::unsigned(32), self.read(frame, state, &statement.operands[2], 32));
                element_bytes = fragment.element_bytes;
                for &(line, element) in fragment.starts {
                    let bytes = |pick: fn((u64, u64)) -> u64| {
                        let own =
                            |lane| pick(fragment.place_of(lane as u64)) + pick((line, element));
                        Value::by_lane(32, lanes, |lane| Some(own(lane) * element_bytes))
                    };
                    let down = binary(Binary::Mul, of, lanes, &bytes(|it| it.0), &stride);
                    let offset = binary(Binary::Add, of, lanes, &down, &bytes(|it| it.1));
                    issues.push((
                        Kind::Lanes(fragment.instruction),
                        binary(Binary::Add, of, lanes, address, &offset),
                    ));
                }
                None
            }
            _ => Some(unmeasured()),
        };
        if let Some(cause) = refusal {
            self.ledger.refuse(spot, address.origin, cause);
        }
        for (number, (kind, address)) in issues.iter().enumerate() {
            let written_bytes = pieces.get(number).map(|it| it.written_bytes.into());
            let may_narrow = pieces.get(number).is_some_and(|it| it.may_narrow);
            self.machine.steps += 4;
            let (kind, warp) = (*kind, self.position.warp);
            let issue = Issue {
                spot,
                kind,
                address,
                lanes,
                warp,
                doubt,
                written_bytes,
                may_narrow,
                element_bytes,
            };
            self.ledger.record(&issue, self.machine.layout);
        }
    }
}
