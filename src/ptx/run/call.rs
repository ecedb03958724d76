//! Calls. A callee reads its parameters from the caller's own slots.

use super::state::{Registers, State};
use super::{Frame, GaveUp, Warp};
use crate::ptx::arithmetic::Split;
use crate::ptx::footprint::{FAILED_ASSERTION, SYSTEM_CALLS};
use crate::ptx::module::Operand;
use crate::ptx::origin::{Cause, Origin};
use crate::ptx::value::Lanes;

const MAX_CALL_DEPTH: usize = 64;

impl<'m> Warp<'_, 'm> {
    pub(super) fn call(
        &mut self,
        frame: &Frame<'m>,
        state: &mut State,
        at: usize,
    ) -> Result<(), GaveUp> {
        let (module, statement) = (self.machine.module, &frame.function.statements[at]);
        let mut stayed = None;
        if let Some(guard) = &statement.guard {
            let condition = self.read(frame, state, guard, 1);
            let [taken, rest] =
                self.fork(state.clone(), Split::new(&condition, Lanes::MAX), &condition);
            let Some(taken) = taken else { return Ok(()) };
            (*state, stayed) = (taken, rest);
        }
        let lists = statement.operands.iter().filter(|it| matches!(it, Operand::List(_)));
        let slot = |it| self.read(frame, state, it, 64).as_constant(state.lanes).unwrap_or(0);
        let formals: Vec<u64> = lists.flat_map(Operand::members).map(slot).collect();
        let callee = statement.callee().map(|number| (number, &module.functions[number]));
        match callee {
            Some((number, function))
                if function.can_run
                    && function.formals.len() == formals.len()
                    && frame.depth < MAX_CALL_DEPTH
                    && !self.machine.calls.is_inside(frame.call, number) =>
            {
                let plan = self.machine.plan(number)?;
                let registers = Registers::unset(plan.slot_count);
                let entry = State { registers, sides: Vec::new(), ..state.clone() };
                let start = (frame.start + frame.function.frame_bytes).next_multiple_of(128);
                let elsewhere = frame.elsewhere | stayed.as_ref().map_or(0, |it| it.lanes);
                let (call, depth) =
                    (self.machine.calls.enter(frame.call, at, number), frame.depth + 1);
                let callee = Frame { function, plan, call, depth, start, formals, elsewhere };
                match self.function(callee, entry)? {
                    Some(State { lanes, stack, is_ragged, doubt, .. }) => {
                        (state.lanes, state.stack) = (lanes, stack);
                        (state.is_ragged, state.doubt) = (is_ragged, doubt);
                        state.stack.release(start..u64::MAX);
                    }
                    None => state.lanes = 0,
                }
            }
            Some((_, function)) if function.name == FAILED_ASSERTION => state.lanes = 0,
            _ => {
                if !callee.is_some_and(|(_, it)| SYSTEM_CALLS.contains(&it.name.as_str())) {
                    self.refuse(frame, at, Cause::Call);
                    self.machine.escaped |= Origin::SHARED | Origin::LOCAL;
                    state.stack.forget(self.loaded());
                }
                for result in statement.results().iter().flat_map(Operand::members) {
                    self.spoil(frame, state, result);
                }
            }
        }
        if let Some(stayed) = stayed {
            let sides = [state.clone(), stayed].into_iter().filter(|it| it.lanes != 0);
            *state = self.merged(sides.collect()).unwrap_or_else(|| state.clone());
        }
        Ok(())
    }
}
