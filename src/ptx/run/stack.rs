//! Each thread's own memory: `.local` variables, and the `.param` slots of calls.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::state::Join;
use crate::ptx::arithmetic::binary;
use crate::ptx::opcode::Type;
use crate::ptx::origin::Origin;
use crate::ptx::scalar::Binary;
use crate::ptx::value::{Choice, Lanes, Value, each, those};

/// With more, the stack is forgotten.
const MAX_CELLS: usize = 1 << 12;

#[derive(Clone, Default)]
pub(super) struct Stack {
    /// Values as they were stored, by address. No two overlap.
    cells: Rc<BTreeMap<u64, Value>>,
    /// What the other bytes may hold, if anything may have been written there.
    rest: Option<Origin>,
}

fn span(address: u64, value: &Value) -> Range<u64> {
    address..address + u64::from(value.bits / 8)
}

/// Each address that `lanes` give, with the lanes that give it.
fn by_address(address: &Value, mut lanes: Lanes) -> impl Iterator<Item = (u64, Lanes)> {
    std::iter::from_fn(move || {
        let first = address.number(each(lanes).next()?);
        let same = those(lanes, |lane| address.number(lane) == first);
        lanes &= !same;
        Some((u64::from(first as u32), same))
    })
}

fn byte_of(value: &Value, place: u64, lanes: Lanes) -> Value {
    let shift = Value::constant(32, 8 * place);
    binary(Binary::Shr, Type::unsigned(value.bits), lanes, value, &shift).cut(8, lanes)
}

impl Stack {
    pub fn cells(&self) -> usize {
        self.cells.len()
    }

    /// All that it may hold.
    pub fn origin(&self) -> Origin {
        self.cells.values().fold(self.rest.unwrap_or_default(), |origin, it| origin | it.origin)
    }

    /// After a store to an address that is not known.
    pub fn forget(&mut self, why: Origin) {
        *self = Stack { cells: Rc::default(), rest: Some(self.origin() | why | Origin::MIXED) };
    }

    /// Of frames that have ended.
    pub fn release(&mut self, addresses: Range<u64>) {
        let ended: Vec<u64> = self.cells.range(addresses).map(|(&address, _)| address).collect();
        ended.iter().for_each(|address| drop(Rc::make_mut(&mut self.cells).remove(address)));
    }

    fn overlapping(&self, bytes: Range<u64>) -> impl Iterator<Item = (u64, &Value)> {
        let near = self.cells.range(bytes.start.saturating_sub(7)..bytes.end);
        near.map(|(&at, cell)| (at, cell))
            .filter(move |&(at, cell)| span(at, cell).end > bytes.start)
    }

    fn read(&self, address: u64, bits: u32, lanes: Lanes) -> Value {
        if let Some(cell) = self.cells.get(&address).filter(|cell| cell.bits >= bits) {
            return cell.cut(bits, lanes);
        }
        let bytes = address..address + u64::from(bits / 8);
        if self.overlapping(bytes.clone()).next().is_none() {
            return self.rest.map_or(Value::UNSET, |origin| Value::unknown(bits, origin));
        }
        bytes.fold(Value::constant(bits, 0), |whole, at| {
            let byte = match self.overlapping(at..at + 1).next() {
                Some((start, cell)) => byte_of(cell, at - start, lanes),
                None => Value::unknown(8, self.rest.unwrap_or(Origin::UNSET)),
            };
            let (of, shift) = (Type::unsigned(bits), Value::constant(32, 8 * (at - address)));
            let placed = binary(Binary::Shl, of, lanes, &byte.cut(bits, lanes), &shift);
            binary(Binary::Add, of, lanes, &whole, &placed)
        })
    }

    fn write(&mut self, address: u64, value: Value, lanes: Lanes) {
        let own = span(address, &value);
        let covered: Vec<_> =
            self.overlapping(own.clone()).map(|(at, it)| (at, it.clone())).collect();
        let cells = Rc::make_mut(&mut self.cells);
        for (start, cell) in covered {
            cells.remove(&start);
            let kept = span(start, &cell).filter(|at| !own.contains(at));
            cells.extend(kept.map(|at| (at, byte_of(&cell, at - start, lanes))));
        }
        cells.insert(address, value);
        if cells.len() > MAX_CELLS {
            self.forget(Origin::DATA);
        }
    }

    pub fn load(&self, address: &Value, bits: u32, lanes: Lanes) -> Value {
        if address.known(lanes) != lanes {
            return Value::unknown(bits, self.origin() | address.origin.causes() | Origin::MIXED);
        }
        let parts = by_address(address, lanes).map(|(at, same)| (self.read(at, bits, same), same));
        let blend = |(whole, done): (Value, Lanes), (part, same): (Value, Lanes)| {
            (whole.or(&part, [done, same], Choice::Apart, Origin::NONE), done | same)
        };
        parts.reduce(blend).map_or(Value::UNSET, |(whole, _)| whole)
    }

    /// Of the `present` lanes, `sure` ones store and `lanes` may.
    pub fn store(
        &mut self,
        address: &Value,
        value: &Value,
        [present, lanes, sure]: [Lanes; 3],
        why: Origin,
    ) {
        if address.known(lanes) != lanes {
            return self.forget(value.origin | address.origin.causes());
        }
        for (at, same) in by_address(address, lanes) {
            let stored = match present & !(same & sure) {
                0 => value.clone(),
                kept => {
                    self.read(at, value.bits, present).or(value, [kept, same], Choice::Apart, why)
                }
            };
            self.write(at, stored, present);
        }
    }

    /// Says whether anything changed.
    pub fn join(&mut self, other: &Stack, join: Join) -> bool {
        let mut rest = self.rest.into_iter().chain(other.rest).reduce(|own, others| own | others);
        if Rc::ptr_eq(&self.cells, &other.cells) {
            return std::mem::replace(&mut self.rest, rest) != rest;
        }
        // Registers have the low places.
        let either = |at: u64, bits| {
            let [own, others] = [&*self, other].map(|it| it.read(at, bits, Lanes::MAX));
            (at, join(!at, &own, &others))
        };
        let mut cells: BTreeMap<_, _> =
            self.cells.iter().map(|(&at, it)| either(at, it.bits)).collect();
        for (&at, cell) in other.cells.iter() {
            let (own, first) = (span(at, cell), self.overlapping(span(at, cell)).next());
            match first {
                None => cells.extend([either(at, cell.bits)]),
                Some((start, first)) if start <= at && span(start, first).end >= own.end => {}
                Some(_) => rest = Some(rest.unwrap_or_default() | cell.origin | Origin::DATA),
            }
        }
        let changed = cells != *self.cells || rest != self.rest;
        *self = Stack { cells: Rc::new(cells), rest };
        changed
    }
}
