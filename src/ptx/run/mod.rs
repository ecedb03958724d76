//! One warp through one kernel. This file follows the control flow.
//!
//! A branch on what is not known goes both ways. A loop that may or may not go on runs a few
//! rounds as they are. Then the state at its start is widened until it covers every later round.

mod call;
mod compute;
mod exchange;
mod issue;
mod memory;
mod special;
mod stack;
mod state;
pub(super) mod tables;

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::arithmetic::Split;
use super::footprint::Footprint;
use super::ledger::{Calls, Ledger};
use super::module::{Function, Module, Statement};
use super::opcode::Op;
use super::origin::Origin;
use super::plan::Plan;
use super::plan::flow::Stop;
use super::value::{Lanes, Value, those};
pub(super) use special::Position;
use state::{Registers, State};
use tables::Tables;

/// How many rounds that may not happen are run as they are, in a loop and in one inside that.
const PLAIN_ROUNDS: [u32; 2] = [4, 2];

/// What all warps of a kernel have in common.
pub(super) struct Machine<'a> {
    pub module: &'a Module,
    pub kernel: usize,
    pub footprint: &'a Footprint,
    pub parameters: &'a BTreeMap<usize, Vec<u8>>,
    pub calls: Calls,
    pub plans: HashMap<usize, Option<Rc<Plan>>>,
    pub steps: u64,
    /// Past this many steps every loop is widened, and past twice as many the run ends.
    pub patience: u64,
    /// What a pointer that is loaded from memory may point to.
    pub escaped: Origin,
}

/// The run has passed a limit.
pub(super) struct GaveUp;

pub(super) struct Warp<'a, 'm> {
    pub machine: &'a mut Machine<'m>,
    pub position: Position,
    pub ledger: &'a mut Ledger,
    pub tables: &'a mut Tables,
    /// The lanes that may have left the kernel.
    pub exited: Lanes,
    /// Those that may have reached `exit` in the block that is running.
    pub newly_exited: Lanes,
}

/// One call of a function.
struct Frame<'m> {
    function: &'m Function,
    plan: Rc<Plan>,
    /// Its number among the [`Calls`].
    call: usize,
    depth: usize,
    start: u64,
    /// The addresses of its results and parameters.
    formals: Vec<u64>,
    /// The lanes that may be in another state than the running one.
    elsewhere: Lanes,
}

/// A loop, since it was last entered.
#[derive(Clone, Default)]
struct Rounds {
    /// The lanes that may have left it.
    left: Lanes,
    doubtful: u32,
    /// The state that the last round started from, and the name of its terms.
    widened: Option<(State, u64)>,
    is_last: bool,
}

/// The states that wait at each stop. Two are kept apart, so that a side of an unknown branch is
/// whole again before it meets the other.
struct Waiting {
    states: BTreeMap<usize, Vec<State>>,
    loops: Vec<Rounds>,
}

impl Machine<'_> {
    fn plan(&mut self, function: usize) -> Result<Rc<Plan>, GaveUp> {
        let plan = || {
            Plan::new(self.module, &self.module.functions[function], self.footprint).map(Rc::new)
        };
        self.plans.entry(function).or_insert_with(plan).clone().ok_or(GaveUp)
    }

    /// One that no other unknown has. It is even.
    fn new_name(&mut self) -> u64 {
        self.steps += 1;
        2 * self.steps
    }
}

impl<'m> Warp<'_, 'm> {
    pub fn run(&mut self) -> Result<(), GaveUp> {
        let (module, kernel) = (self.machine.module, self.machine.kernel);
        let (function, plan) = (&module.functions[kernel], self.machine.plan(kernel)?);
        let formals = (0..function.formals.len()).map(memory::parameter_address).collect();
        let state = State {
            lanes: self.position.lanes(),
            registers: Registers::unset(plan.slot_count),
            stack: Default::default(),
            sides: Vec::new(),
            is_ragged: false,
            doubt: Origin::NONE,
        };
        let start = memory::STACK_START;
        let frame = Frame { function, plan, call: 0, depth: 0, start, formals, elsewhere: 0 };
        self.function(frame, state).map(drop)
    }

    /// Gives the state in which lanes return, if any do.
    fn function(&mut self, mut frame: Frame<'m>, entry: State) -> Result<Option<State>, GaveUp> {
        let (plan, outside) = (frame.plan.clone(), frame.elsewhere);
        let loops = vec![Rounds::default(); plan.flow.loops.len()];
        self.machine.steps += loops.len() as u64 + entry.weight();
        let mut waiting = Waiting { states: BTreeMap::from([(0, vec![entry])]), loops };
        while let Some((at, states)) = waiting.states.pop_first() {
            if self.machine.steps / 2 > self.machine.patience {
                return Err(GaveUp);
            }
            let Some(mut state) = self.merged(states) else { continue };
            let others = || waiting.states.values().flatten();
            frame.elsewhere = others().fold(outside, |lanes, it| lanes | it.lanes);
            self.machine.steps += 1 + (waiting.states.len() * (1 + state.sides.len()) / 8) as u64;
            state
                .sides
                .retain(|side| others().any(|it| it.sides.binary_search(&(side ^ 1)).is_ok()));
            if state.lanes & (frame.elsewhere | self.exited) == 0 {
                (state.is_ragged, state.doubt) = (false, Origin::NONE);
            }
            match &plan.flow.stops[at] {
                Stop::End => return Ok(Some(state)),
                &Stop::Latch(number) => {
                    let mut outer = plan.flow.loops_of(at).skip(1);
                    let is_inner = outer.any(|(outer, _)| waiting.loops[outer].doubtful > 0);
                    let rounds = &mut waiting.loops[number];
                    if let Some(state) = self.next_round(rounds, state, is_inner) {
                        waiting.states.insert(plan.flow.loops[number].stops.start, vec![state]);
                    }
                }
                Stop::Block { statements, targets, next } => {
                    let (exited, mut branch) = (std::mem::take(&mut self.newly_exited), None);
                    for &step in &plan.steps[at] {
                        let statement = &frame.function.statements[step];
                        if statement.opcode.op.ends_block() {
                            branch = Some(statement);
                        } else if state.lanes != 0 {
                            self.step(&frame, &mut state, step)?;
                        }
                    }
                    self.machine.steps += plan.steps[at].len().max(statements.len() / 64) as u64;
                    let mut ways = Vec::new();
                    if state.lanes != 0 {
                        self.branch(&frame, state, branch, (targets, *next), &mut ways);
                    }
                    // Lanes may also have left the kernel here, or in a call.
                    let gone = self.newly_exited;
                    self.newly_exited |= exited;
                    plan.flow.loops_of(at).for_each(|(it, _)| waiting.loops[it].left |= gone);
                    for (target, state) in ways {
                        self.send(&frame, &mut waiting, [at, target], state);
                    }
                }
            }
        }
        Ok(None)
    }

    fn merged(&mut self, states: Vec<State>) -> Option<State> {
        states.into_iter().reduce(|mut state, other| {
            let name = self.machine.new_name();
            self.machine.steps += state.merge(&other, name);
            state
        })
    }

    fn send(&mut self, frame: &Frame, waiting: &mut Waiting, [from, to]: [usize; 2], state: State) {
        let flow = &frame.plan.flow;
        for (number, _) in flow.loops_of(from).take_while(|(_, it)| !it.stops.contains(&to)) {
            waiting.loops[number].left |= state.lanes;
        }
        for (number, _) in flow.loops_of(to).take_while(|(_, it)| !it.stops.contains(&from)) {
            waiting.loops[number] = Rounds::default();
        }
        if frame.depth == 0 && matches!(flow.stops[to], Stop::End) {
            self.exited |= state.lanes;
            return;
        }
        let states = waiting.states.entry(to).or_default();
        if states.last().is_some_and(|last| last.lanes & state.lanes == 0) {
            let both = states.pop().into_iter().chain([state]).collect();
            states.extend(self.merged(both));
        } else {
            *states = self.merged(std::mem::take(states)).into_iter().chain([state]).collect();
        }
    }

    /// Adds the stops that the lanes go to after a block, each with their state.
    fn branch(
        &mut self,
        frame: &Frame,
        mut state: State,
        branch: Option<&Statement>,
        (targets, next): (&[usize], usize),
        ways: &mut Vec<(usize, State)>,
    ) {
        let Some(branch) = branch else { return ways.push((next, state)) };
        if let Some(guard) = &branch.guard {
            let condition = self.read(frame, &state, guard, 1);
            let [taken, stayed] = self.fork(state, Split::new(&condition, Lanes::MAX), &condition);
            ways.extend(stayed.map(|stayed| (next, stayed)));
            let Some(taken) = taken else { return };
            state = taken;
        }
        // A launch that reaches `trap` fails, so what it costs does not matter.
        if branch.opcode.op == Op::Exit {
            self.exited |= state.lanes;
            self.newly_exited |= state.lanes;
        }
        let Some((&last, earlier)) = targets.split_last() else { return };
        let index = branch.operands.first().filter(|_| !earlier.is_empty());
        let index = index.map_or(Value::UNSET, |index| self.read(frame, &state, index, 32));
        for (number, &target) in (0..).zip(earlier) {
            let known = index.known(state.lanes);
            let chosen = those(known, |lane| index.number(lane) == number);
            let split = Split { yes: chosen | !known, no: !chosen, together: None };
            let [taken, rest] = self.fork(state, split, &index);
            ways.extend(taken.map(|taken| (target, taken)));
            let Some(rest) = rest else { return };
            state = rest;
        }
        ways.push((last, state));
    }

    fn fork(&mut self, mut state: State, split: Split, condition: &Value) -> [Option<State>; 2] {
        let (yes, no) = (split.yes & state.lanes, split.no & state.lanes);
        if yes == 0 || no == 0 {
            return if no == 0 { [Some(state), None] } else { [None, Some(state)] };
        }
        self.machine.steps += state.weight();
        let is_open = yes & no != 0;
        let is_apart = is_open && condition.uniform(state.lanes).is_none();
        state.is_ragged |= is_apart;
        if is_open {
            state.doubt |= condition.origin.causes();
        }
        let name = self.machine.new_name();
        [(state.clone(), yes, name), (state, no, name ^ 1)].map(|(mut state, lanes, side)| {
            state.sides.extend(is_apart.then_some(side));
            Some(State { lanes, ..state })
        })
    }

    /// The state to start another round with, unless those that have run cover it.
    fn next_round(
        &mut self,
        rounds: &mut Rounds,
        mut state: State,
        is_inner: bool,
    ) -> Option<State> {
        let is_late = self.machine.steps > self.machine.patience;
        if is_late {
            self.ledger.is_cut_short = true;
            state.doubt |= Origin::LIMIT;
        }
        rounds.doubtful += u32::from(is_late || state.lanes & rounds.left != 0);
        if rounds.doubtful < PLAIN_ROUNDS[usize::from(is_inner)] {
            return Some(state);
        }
        let Some((mut widened, mut name)) = rounds.widened.take() else {
            rounds.widened = Some((state.clone(), self.machine.new_name()));
            return Some(state);
        };
        let (steps, changed) = widened.widen(&state, name, state.doubt);
        self.machine.steps += steps;
        if !changed {
            if rounds.is_last || !widened.is_ragged {
                return None;
            }
            // Lanes leave in different rounds. One more, under other names, shows where they meet
            // again that their terms are not the same.
            name = self.machine.new_name();
            widened.widen(&state, name, state.doubt);
        }
        rounds.is_last = !changed;
        rounds.widened = Some((widened.clone(), name));
        Some(widened)
    }
}
