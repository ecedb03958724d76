//! The instructions by which the lanes of a warp see each other.

use super::Warp;
use super::compute::Running;
use super::state::State;
use crate::hardware::WARP_LANES;
use crate::ptx::opcode::Exchange;
use crate::ptx::origin::Origin;
use crate::ptx::value::{Lanes, Value, each, those};

/// The lane that `lane` reads in `shfl`, and whether that is in range. Else it reads itself.
fn shuffled(exchange: Exchange, lane: usize, distance: u64, limits: u64) -> (usize, bool) {
    let field = |bits: u64| (bits % WARP_LANES as u64) as i64;
    let (own, distance, segment) = (lane as i64, field(distance), field(limits >> 8));
    let (first, bound) = (own & segment, own & segment | field(limits) & !segment);
    let other = match exchange {
        Exchange::Up => own - distance,
        Exchange::Down => own + distance,
        Exchange::Butterfly => own ^ distance,
        _ => first | distance & !segment,
    };
    let is_in_range = if exchange == Exchange::Up { other >= bound } else { other <= bound };
    (if is_in_range { other as usize } else { lane }, is_in_range)
}

impl Warp<'_, '_> {
    pub(super) fn exchange(&mut self, running: &Running, state: &mut State, exchange: Exchange) {
        let (name, operands) = (self.machine.new_name(), &running.statement.operands);
        let (lanes, of) = (running.guard.yes, running.statement.opcode.source);
        let read = |n: usize, bits| match operands.get(n) {
            Some(operand) => self.read(running.frame, state, operand, bits),
            None => Value::constant(32, Lanes::MAX.into()),
        };
        // Whether these very lanes take part, if any does.
        let is_whole =
            !state.is_ragged && (lanes & running.guard.no == 0 || running.guard.together.is_some());
        let doubt = if is_whole { Origin::NONE } else { state.doubt | running.doubt };
        let over_members =
            |members: Value, given: Value, bits, compute: &dyn Fn(Lanes, &Value) -> Option<u64>| {
                let origin = doubt | members.origin | given.origin;
                if is_whole && given.known(lanes) == lanes && members.known(lanes) == lanes {
                    let of_lane = |lane| compute(members.number(lane) as Lanes & lanes, &given);
                    Value::by_lane(bits, lanes, of_lane).with_origin(origin)
                } else if members.uniform(lanes).is_some() {
                    Value::common(bits, name, origin)
                } else {
                    Value::unknown(bits, origin)
                }
            };
        let holding = |members, given: &Value| those(members, |lane| given.number(lane) == 1);
        let vote = |bits, count: fn(Lanes, Lanes) -> u32| {
            let compute =
                |members, given: &Value| Some(count(holding(members, given), members).into());
            vec![over_members(read(2, 32), read(1, 1), bits, &compute)]
        };
        let values = match exchange {
            Exchange::All => vote(1, |holding, members| (holding == members).into()),
            Exchange::Any => vote(1, |holding, _| (holding != 0).into()),
            Exchange::Same => {
                vote(1, |holding, members| (holding == 0 || holding == members).into())
            }
            Exchange::Ballot => vote(32, |holding, _| holding),
            Exchange::Reduce(op) => {
                vec![over_members(read(2, 32), read(1, 32), 32, &|members, given| {
                    each(members)
                        .map(|lane| Some(given.number(lane)))
                        .reduce(|a, b| op.of(a?, b?, of))?
                })]
            }
            Exchange::ActiveMask => {
                vec![over_members(read(1, 32), read(1, 32), 32, &|members, _| Some(members.into()))]
            }
            Exchange::Elect => {
                let lowest = |members, _: &Value| Some(each(members).next()? as u64);
                let leader = over_members(read(1, 32), read(1, 32), 32, &lowest);
                let is_leader = |lane| Some((leader.number(lane) == lane as u64).into());
                let elected =
                    Value::by_lane(1, leader.known(lanes), is_leader).with_origin(leader.origin);
                vec![leader, elected]
            }
            _ => shuffle(exchange, lanes, name, [read(1, 32), read(2, 32), read(3, 32)]).into(),
        };
        for (result, value) in operands[0].members().iter().zip(values) {
            Self::write(running, state, result, value);
        }
    }
}

fn shuffle(
    exchange: Exchange,
    lanes: Lanes,
    name: u64,
    [given, distance, limits]: [Value; 3],
) -> [Value; 2] {
    let (routed, why) =
        (distance.known(lanes) & limits.known(lanes), (distance.origin | limits.origin).causes());
    let route = |lane| shuffled(exchange, lane, distance.number(lane), limits.number(lane));
    let is_in_range = Value::by_lane(1, routed, |lane| Some(route(lane).1.into())).with_origin(why);
    let first = each(lanes).next().map(|lane| route(lane).0);
    let is_broadcast = if routed == lanes {
        each(lanes).all(|lane| Some(route(lane).0) == first)
    } else {
        let is_whole_warp = limits.as_constant(lanes) == Some(WARP_LANES as u64 - 1);
        exchange == Exchange::Index && is_whole_warp && distance.uniform(lanes).is_some()
    };
    let number = |lane| Some(route(lane).0).filter(|it| (lanes & !given.unknown) >> it & 1 == 1);
    let mut value = Value::by_lane(32, routed, |lane| number(lane).map(|it| given.number(it)));
    value.term = given.term;
    let mut origin = given.origin | why;
    if routed == lanes && each(lanes).any(|lane| lanes >> route(lane).0 & 1 == 0) {
        // What an absent lane gives is not defined.
        origin |= Origin::DATA;
    }
    if given.uniform(lanes).is_some() && lanes == Lanes::MAX {
        value = given;
    } else if is_broadcast && value.uniform(lanes).is_none() {
        value = Value::common(32, name, origin);
    }
    [value.with_origin(origin), is_in_range]
}
