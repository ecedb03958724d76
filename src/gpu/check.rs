//! Judging a copy: its hazards before it runs, and its data afterwards.
//!
//! What is expected comes from logical coordinates and the host's algebra alone.

use std::fmt;

use foldhash::HashMap;

use super::mover::{Held, Mover};
use super::outcome::{Example, Finding, FindingKind, Outcome};
use super::plan::{Buffers, Plan, Round};
use super::product::Product;
use super::tags::Content;
use crate::analysis::{Access, Tile};
use crate::hardware::WARP_LANES;

/// How many examples a finding names.
const MAX_EXAMPLES: usize = 4;

/// Gathers the findings of one kind that one mover has.
struct Tally<'a> {
    finding: Finding,
    is_wrong: Vec<bool>,
    tile: &'a Tile,
}

impl<'a> Tally<'a> {
    fn new(kind: FindingKind, access: &Access, tile: &'a Tile) -> Tally<'a> {
        let finding = Finding { kind, access: access.title(), count: 0, examples: vec![] };
        Tally { finding, is_wrong: vec![false; tile.offsets().len()], tile }
    }

    /// Counts each element once. `describe` is given its coordinate and its byte address.
    fn add(&mut self, index: usize, describe: impl FnOnce(&str, i64) -> (Option<i64>, String)) {
        if std::mem::replace(&mut self.is_wrong[index], true) {
            return;
        }
        self.finding.count += 1;
        if self.finding.examples.len() < MAX_EXAMPLES {
            let (element, address) =
                (self.tile.cell(index as i64), self.tile.address(index as i64));
            let (thread, text) = describe(&element, address);
            self.finding.examples.push(Example { element, address, thread, text });
        }
    }

    fn file(self, outcome: &mut Outcome) {
        if self.finding.count > 0 {
            outcome.is_wrong.iter_mut().zip(self.is_wrong).for_each(|(all, own)| *all |= own);
            outcome.findings.push(self.finding);
        }
    }
}

/// Finds the elements that a writer leaves out, and those that it puts in one place.
pub(super) fn hazards(plan: &Plan, outcome: &mut Outcome) {
    let is_missed = missed(plan);
    for writer in &plan.writers {
        let (tile, threads) = (plan.tile, writers_of(plan.tile, writer));
        let (mut unwritten, mut racing) = (
            Tally::new(FindingKind::Unwritten, writer.access, tile),
            Tally::new(FindingKind::Race, writer.access, tile),
        );
        let mut owners = vec![None::<u32>; places(plan)];
        for index in 0..threads.len() {
            if threads[index] == Writer::Nobody {
                if !writer.is_statement() || is_missed[index] {
                    unwritten.add(index, |cell, at| {
                        (None, format!("no thread writes {cell}, at byte {at}"))
                    });
                }
                continue;
            }
            let owner = *owners[place(plan, index)].get_or_insert(index as u32) as usize;
            if owner != index {
                racing.add(index, |cell, at| {
                    let (first, [by_first, by]) =
                        (tile.cell(owner as i64), [owner, index].map(|it| threads[it]));
                    (
                        threads[index].thread(),
                        format!("at byte {at}, {by_first} writes {first} and {by} writes {cell}"),
                    )
                });
                racing.finding.count += usize::from(!racing.is_wrong[owner]);
                racing.is_wrong[owner] = true;
            }
        }
        if writer.is_statement() {
            rival_threads(writer, &mut racing);
        }
        unwritten.file(outcome);
        racing.file(outcome);
    }
}

/// A copy's threads bring the same value to an element, but each thread of a statement has its own.
/// There may be a barrier between two rounds, and none within one.
fn rival_threads(writer: &Mover, racing: &mut Tally) {
    let mut first = HashMap::default();
    for Held { thread, step, index, .. } in writer.threads().into_iter().flat_map(|it| it.held()) {
        let Some(element) = writer.access.element(index) else { continue };
        let rival = *first.entry((step, element)).or_insert(thread);
        if rival != thread {
            racing.add(element, |cell, at| {
                let text = format!("at byte {at}, threads {rival} and {thread} both write {cell} in instruction {step}");
                (Some(thread), text)
            });
        }
    }
}

/// The elements that a given access reads and none writes. A copy must fill its tile, but a
/// statement with subscripts may leave the padding, or a part for another statement.
fn missed(plan: &Plan) -> Vec<bool> {
    let mut is_missed = vec![false; plan.tile.offsets().len()];
    let readers = plan.readers.iter().filter(|it| it.number.is_some());
    for (mover, value) in
        readers.map(|it| (it, true)).chain(plan.writers.iter().map(|it| (it, false)))
    {
        let moved = (0..).zip(mover.access.coverage()).filter(|&(_, is_moved)| is_moved);
        moved
            .filter_map(|(index, _)| mover.access.element(index))
            .for_each(|at| is_missed[at] = value);
    }
    is_missed
}

/// Checks the image, the registers and the products of the movers that no earlier round had.
pub(super) fn data(plan: &Plan, round: &Round, buffers: &Buffers, outcome: &mut Outcome) {
    if round.checks_image {
        image(plan, round, &buffers.images, outcome);
    }
    if round.checks_reader {
        registers(plan, round, &buffers.registers, outcome);
        products(plan, round, &buffers.products, outcome);
    }
}

fn image(plan: &Plan, round: &Round, images: &[Vec<u8>], outcome: &mut Outcome) {
    let writer = round.writer;
    let (tile, threads) = (plan.tile, writers_of(plan.tile, writer));
    let mut tally = Tally::new(FindingKind::Image, writer.access, tile);
    let mut is_gap = vec![true; places(plan)];
    for index in by_rows(tile).filter(|&index| threads[index] != Writer::Nobody) {
        is_gap[place(plan, index)] = false;
        let found = round.tags.decode(images, place(plan, index));
        if found != Content::Element(index) {
            tally.add(index, |cell, at| {
                let (by, found) = (threads[index], named(tile, found));
                (
                    threads[index].thread(),
                    format!("{by} should put {cell} at byte {at}, which holds {found}"),
                )
            });
        }
    }
    tally.file(outcome);

    let mut strays = Tally::new(FindingKind::Stray, writer.access, tile).finding;
    for gap in (0..is_gap.len()).filter(|&place| is_gap[place]) {
        let found = round.tags.decode(images, gap);
        strays.count += usize::from(found != Content::Poison);
        if found != Content::Poison && strays.examples.len() < MAX_EXAMPLES {
            let address = gap as i64 * tile.element.bits() / 8 - plan.origin_bytes;
            let element = named(tile, found);
            let text = format!("byte {address} is no part of the tile, and holds {element}");
            strays.examples.push(Example { element, address, thread: None, text });
        }
    }
    outcome.findings.extend((strays.count > 0).then_some(strays));
}

fn registers(plan: &Plan, round: &Round, registers: &[Vec<u8>], outcome: &mut Outcome) {
    let Some(reader) = round.reader.threads() else { return };
    let mut tally = Tally::new(FindingKind::Registers, reader.access, plan.tile);
    let writers = writers_of(plan.tile, round.writer);
    for Held { thread, step, value, place, index } in reader.held() {
        let element = reader.access.element(index).filter(|&at| writers[at] != Writer::Nobody);
        let Some(element) = element else { continue };
        let (found, at) = (round.tags.decode(registers, place), reader.access.tile.address(index));
        outcome.is_read[element] = true;
        if found != Content::Element(element) {
            tally.add(element, |cell, _| {
                let (found, lane) = (named(plan.tile, found), thread % WARP_LANES as i64);
                let lane = if lane == thread { String::new() } else { format!(" (lane {lane})") };
                let text = format!(
                    "thread {thread}{lane}, instruction {step}, value {value}: wanted {cell} from \
                     byte {at}, got {found}"
                );
                (Some(thread), text)
            });
        }
    }
    tally.file(outcome);
}

/// By logical coordinates, each entry of a product with a selector equals one element of the tile.
fn products(plan: &Plan, round: &Round, products: &[Vec<u8>], outcome: &mut Outcome) {
    let (access, Some(Product { mma, blocks })) = (round.reader.access, round.reader.product())
    else {
        return;
    };
    let mut tally = Tally::new(FindingKind::Product, access, plan.tile);
    let writers = writers_of(plan.tile, round.writer);
    let (revealed, sum) = (mma.revealed(), mma.number.sum());
    for (block, first) in blocks.iter().zip((0..).step_by(8 * mma.product_bytes() / sum.bits)) {
        for &(place, [row, column]) in &revealed {
            let element = access.element(block.rows[row] + block.columns[column]);
            let Some(element) = element.filter(|&at| writers[at] != Writer::Nobody) else {
                continue;
            };
            let found = round.tags.decode_sum(sum, products, first + place);
            outcome.is_read[element] = true;
            if found != Content::Element(element) {
                tally.add(element, |cell, _| {
                    let (found, operand) = (named(plan.tile, found), mma.tested);
                    (None, format!("for {cell} of {operand}, {mma} multiplied {found}"))
                });
            }
        }
    }
    tally.file(outcome);
}

/// The tile's indices with mode 0 slowest, as a picture is read.
fn by_rows(tile: &Tile) -> impl Iterator<Item = usize> {
    let (size, rows) = (tile.offsets().len(), tile.extents.first().map_or(1, |&it| it as usize));
    (0..rows).flat_map(move |row| (row..size).step_by(rows))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Nobody,
    Engine,
    Thread(i64),
}

impl Writer {
    fn thread(self) -> Option<i64> {
        if let Writer::Thread(thread) = self { Some(thread) } else { None }
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Writer::Nobody => f.write_str("no thread"),
            Writer::Engine => f.write_str("TMA"),
            Writer::Thread(thread) => write!(f, "thread {thread}"),
        }
    }
}

/// The first to write each of the tile's indices. Those that follow write the same value.
fn writers_of(tile: &Tile, mover: &Mover) -> Vec<Writer> {
    let mut writers = vec![Writer::Nobody; tile.offsets().len()];
    let mut note = |index: i64, writer: Writer| match mover.access.element(index) {
        Some(element) if writers[element] == Writer::Nobody => writers[element] = writer,
        _ => {}
    };
    match mover.threads() {
        Some(threads) => threads.held().for_each(|it| note(it.index, Writer::Thread(it.thread))),
        None => (0..mover.access.tile.map.size()).for_each(|index| note(index, Writer::Engine)),
    }
    writers
}

/// How many elements the image has room for.
fn places(plan: &Plan) -> usize {
    8 * plan.image_bytes / plan.tile.element.bits() as usize
}

/// Where the tile's layout puts an index in the image, in elements.
fn place(plan: &Plan, index: usize) -> usize {
    ((8 * plan.origin_bytes + plan.tile.address_bits(index as i64)) / plan.tile.element.bits())
        as usize
}

fn named(tile: &Tile, content: Content) -> String {
    match content {
        Content::Element(index) => tile.cell(index as i64),
        Content::Poison => "what nothing wrote".to_owned(),
        Content::Garbled => "parts of several elements".to_owned(),
    }
}
