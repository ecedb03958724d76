//! Some lanes of a warp at one point of a function, with all that they hold.

use std::rc::Rc;

use super::stack::Stack;
use crate::ptx::origin::Origin;
use crate::ptx::value::{Choice, Lanes, Value, identity};

/// Registers are shared between states in runs of this many, so that a branch copies few.
const RUN: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Registers(Vec<Rc<[Value; RUN]>>);

impl Registers {
    pub fn unset(count: usize) -> Registers {
        let shared = Rc::new([Value::UNSET; RUN]);
        Registers(vec![shared; count.div_ceil(RUN)])
    }

    pub fn get(&self, slot: u32) -> &Value {
        &self.0[slot as usize / RUN][slot as usize % RUN]
    }

    pub fn set(&mut self, slot: u32, value: Value) {
        Rc::make_mut(&mut self.0[slot as usize / RUN])[slot as usize % RUN] = value;
    }
}

#[derive(Clone)]
pub(super) struct State {
    /// Those that may be here. A lane that no other state has is here for certain.
    pub lanes: Lanes,
    pub registers: Registers,
    pub stack: Stack,
    /// The sides that it took of branches that lanes decide one by one, on what is not known. The
    /// two sides of a branch differ in the lowest bit.
    pub sides: Vec<u64>,
    /// Whether some of the lanes may be here without the others.
    pub is_ragged: bool,
    /// What it depends on that they are here.
    pub doubt: Origin,
}

/// Gives one of two values, for the register or the byte of the stack that the number stands for.
pub(super) type Join<'a> = &'a dyn Fn(u64, &Value, &Value) -> Value;

impl State {
    /// The work of copying or comparing it, in steps.
    pub fn weight(&self) -> u64 {
        (1 + self.registers.0.len() / 4 + self.stack.cells() + self.sides.len()) as u64
    }

    pub fn is_apart_from(&self, other: &State) -> bool {
        self.sides.iter().any(|side| other.sides.binary_search(&(side ^ 1)).is_ok())
    }

    /// Where two paths meet. `name` is a new one. Gives the steps that it took.
    pub fn merge(&mut self, other: &State, name: u64) -> u64 {
        let (lanes, why) = ([self.lanes, other.lanes], self.doubt | other.doubt);
        let is_together = self.lanes == other.lanes && !self.is_apart_from(other);
        let choice = if is_together { Choice::Together(name) } else { Choice::Apart };
        self.is_ragged |= !is_together && self.lanes & other.lanes != 0;
        self.join(other, &|_, own, others| own.or(others, lanes, choice, why)).0
    }

    /// Makes the state at the start of a round cover the `next` round's too. Each value that
    /// differs gets a term of its own, named after `name`. Gives the steps that it took, and
    /// whether anything changed.
    pub fn widen(&mut self, next: &State, name: u64, why: Origin) -> (u64, bool) {
        let lanes = [self.lanes, next.lanes];
        let (steps, changed) = self.join(next, &|place, own, others| {
            let either = own.or(others, lanes, Choice::Together(name), why);
            match either.term.filter(|_| either.term != own.term) {
                Some(term) => either.plus_term(identity((name, place)), term.zeros, term.valid),
                None => either,
            }
        });
        self.sides.clone_from(&next.sides);
        (steps, changed || self.lanes != lanes[0])
    }

    fn join(&mut self, other: &State, join: Join) -> (u64, bool) {
        let (mut steps, mut changed) = (self.weight(), self.stack.join(&other.stack, join));
        for (number, (own, others)) in
            self.registers.0.iter_mut().zip(&other.registers.0).enumerate()
        {
            if Rc::ptr_eq(own, others) {
                continue;
            }
            steps += 2;
            for at in 0..RUN {
                if own[at] != others[at] {
                    let either = join((number * RUN + at) as u64, &own[at], &others[at]);
                    steps += 1;
                    if either != own[at] {
                        changed = true;
                        Rc::make_mut(own)[at] = either;
                    }
                }
            }
        }
        self.lanes |= other.lanes;
        self.is_ragged |= other.is_ragged;
        self.doubt |= other.doubt;
        self.sides.extend(&other.sides);
        self.sides.sort_unstable();
        self.sides.dedup();
        (steps, changed)
    }
}
