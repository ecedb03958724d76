//! The instructions that ptxas makes of `ld.shared` and `st.shared`.
//!
//! It splits each access into elements, drops loaded ones that nothing uses, and joins neighbours
//! again where it can prove that they are aligned. So `s[4*t]` to `s[4*t+3]` are one load of 16
//! bytes with no conflict, and not four of 4 bytes with a 4-way conflict each.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::demand::{Demand, HIGH_WORD, LOW_WORD};
use super::flow::Flow;
use super::forms::{Addressed, Form};
use crate::ptx::module::{Function, Operand, Statement};
use crate::ptx::opcode::{Op, Space};

const WIDEST_BYTES: u32 = 16;

/// One instruction that a statement becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ptx) struct Piece {
    /// From the statement's own address.
    pub offset: u32,
    pub width_bytes: u32,
    /// The widest access in the PTX that it serves.
    pub written_bytes: u32,
    /// Whether its width rests on a word whose use is not proven.
    pub may_narrow: bool,
}

impl Piece {
    pub fn as_written(width_bytes: u32) -> Piece {
        Piece { offset: 0, width_bytes, written_bytes: width_bytes, may_narrow: false }
    }
}

#[derive(Clone, Copy)]
struct Element {
    statement: usize,
    /// Of the whole access that it is written in, which is aligned if the program is right.
    start: u32,
    width_bytes: u32,
    /// If it has two words and only one is used, the offset of that.
    only_word: Option<u32>,
    is_proven: bool,
}

/// Elements of one size at constant distances, by offset.
type Group = BTreeMap<u32, Element>;

#[derive(Default)]
struct Merger {
    /// By base, its zeros, the size of an element, and for stores the vector that they lie in.
    groups: BTreeMap<(u64, u32, u32, u32), Group>,
    are_loads: bool,
    pieces: HashMap<usize, Vec<Piece>>,
}

/// What becomes of each statement that ptxas may change. The others stay as they are written.
pub(super) fn pieces(
    function: &Function,
    flow: &Flow,
    addresses: &HashMap<usize, Addressed>,
    demand: &Demand,
) -> HashMap<usize, Vec<Piece>> {
    let mut merger = Merger::default();
    for block in flow.blocks() {
        for at in block {
            merger.meet(at, &function.statements[at], addresses.get(&at), demand);
        }
        merger.end_groups();
    }
    merger.pieces
}

/// [`Element::only_word`] and [`Element::is_proven`], for a register that takes so many bytes.
fn use_of(register: usize, bytes: u32, demand: &Demand) -> (Option<u32>, bool) {
    let (kept, proven) = (demand.kept[register], demand.proven[register]);
    match (bytes, kept) {
        (8, LOW_WORD) => (Some(0), proven != 0),
        (8, HIGH_WORD) => (Some(4), proven != 0),
        (8, _) => (None, proven == kept),
        _ => (None, proven != 0),
    }
}

impl Merger {
    fn meet(
        &mut self,
        at: usize,
        statement: &Statement,
        addressed: Option<&Addressed>,
        demand: &Demand,
    ) {
        let opcode = &statement.opcode;
        let is_wall = matches!(
            opcode.op,
            Op::Fence | Op::BlockVote | Op::Wait | Op::Call | Op::Engine(_) | Op::Unknown
        );
        if opcode.releases && !self.are_loads {
            self.end_groups();
        }
        if is_wall || opcode.is_subroutine {
            return self.end_groups();
        } else if !opcode.op.is_access() || !opcode.space.may_be_shared() {
            return;
        }
        let is_load = opcode.op.only_reads();
        let data = statement.operands.get(usize::from(!is_load)).map_or(&[][..], Operand::members);
        let is_used = |member: &Operand| match *member {
            Operand::Register(register) => !is_load || demand.kept[register as usize] != 0,
            Operand::Sink => false,
            _ => true,
        };
        let bytes = opcode.source.bytes() as u32;
        let width_bytes = bytes * opcode.length as u32;
        let is_plain = opcode.space != Space::Cluster && !opcode.is_ordered;
        let is_listed = data.len() == opcode.length;
        if opcode.op == Op::Load && is_plain && !is_listed {
            // Which parts of a vector register are used is not followed.
            self.pieces
                .insert(at, vec![Piece { may_narrow: true, ..Piece::as_written(width_bytes) }]);
        }
        let addressed = addressed.filter(|_| is_plain && is_listed);
        if addressed.is_some() && !data.iter().any(is_used) {
            self.pieces.insert(at, Vec::new());
            return;
        }
        let addressed =
            addressed.filter(|_| bytes > 1 && opcode.length <= 4 && width_bytes <= WIDEST_BYTES);
        // Only stores that follow each other into one vector are joined.
        let vector = |Form { zeros, offset, .. }| {
            if is_load { 0 } else { offset >> zeros.min((4 * bytes).min(WIDEST_BYTES).ilog2()) }
        };
        let key =
            addressed.map(|it| (it.address.base, it.address.zeros, bytes, vector(it.address)));
        let stands_alone = addressed.is_none_or(|it| it.is_guarded);
        let is_elsewhere = stands_alone || self.groups.keys().any(|&open| Some(open) != key);
        if is_load != self.are_loads || !is_load && is_elsewhere {
            self.end_groups();
        }
        self.are_loads = is_load;
        let Some((key, &Addressed { address, .. })) = key.zip(addressed) else { return };
        self.pieces.insert(at, Vec::new());
        let element = |member: &Operand| {
            let (only_word, is_proven) = match *member {
                Operand::Register(it) if is_load => use_of(it as usize, bytes, demand),
                _ => (None, true),
            };
            Element { statement: at, start: address.offset, width_bytes, only_word, is_proven }
        };
        let used = (0..).zip(data).filter(|(_, member)| is_used(member));
        let elements =
            used.map(|(place, it)| (address.offset.wrapping_add(place * bytes), element(it)));
        if stands_alone {
            return self.join(Form { zeros: 0, ..address }, bytes, elements.collect());
        }
        let group = self.groups.entry(key).or_default();
        for (offset, element) in elements {
            // The first load of an address serves the others, and the last store is the one to stay.
            match group.get_mut(&offset).filter(|_| is_load) {
                Some(first) => {
                    first.only_word = first.only_word.filter(|&it| Some(it) == element.only_word);
                    first.is_proven &= element.is_proven;
                }
                None => drop(group.insert(offset, element)),
            }
        }
    }

    fn end_groups(&mut self) {
        for ((base, zeros, bytes, _), group) in std::mem::take(&mut self.groups) {
            self.join(Form { base, zeros, offset: 0 }, bytes, group);
        }
    }

    fn join(&mut self, base: Form, bytes: u32, mut group: Group) {
        while let Some((&offset, &element)) = group.first_key_value() {
            let run = |length: u32| {
                let width_bytes = length * bytes;
                let origin = if element.width_bytes >= width_bytes {
                    element.start
                } else if base.zeros >= width_bytes.ilog2() {
                    0
                } else {
                    return None;
                };
                let start = offset.wrapping_sub(offset.wrapping_sub(origin) % width_bytes);
                let places = (0..length).map(|place| start.wrapping_add(place * bytes));
                let members: Vec<u32> = places.filter(|place| group.contains_key(place)).collect();
                let needed = if self.are_loads && length == 4 { 3 } else { length };
                (width_bytes <= WIDEST_BYTES
                    && members.len() as u32 >= needed
                    && members[0] == offset)
                    .then_some((start, width_bytes, members))
            };
            let (start, width_bytes, members) =
                run(4).or_else(|| run(2)).unwrap_or_else(|| match element.only_word {
                    Some(word) => (offset.wrapping_add(word), 4, vec![offset]),
                    None => (offset, bytes, vec![offset]),
                });
            let members: Vec<_> =
                members.iter().filter_map(|member| group.remove(member)).collect();
            let written_bytes = members.iter().fold(bytes, |widest, it| widest.max(it.width_bytes));
            // Three of four are loaded as all four.
            let proven = members.iter().filter(|it| it.is_proven).count();
            let may_narrow = width_bytes > 4 && proven < members.len().min(3);
            let members = members.into_iter();
            let leader = if self.are_loads {
                members.min_by_key(|it| it.statement)
            } else {
                members.max_by_key(|it| it.statement)
            };
            let leader = leader.unwrap_or(element);
            let piece = Piece {
                offset: start.wrapping_sub(leader.start),
                width_bytes,
                written_bytes,
                may_narrow,
            };
            self.pieces.entry(leader.statement).or_default().push(piece);
        }
    }
}
