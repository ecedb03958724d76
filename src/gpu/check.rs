//! Judging a copy: its hazards before it runs, and its data afterwards.
//!
//! What is expected comes from logical coordinates and the host's algebra alone.

use super::plan::{Held, Mover, Outcome, Plan, Round};
use super::report::{Example, Fault, Finding, Report};
use super::tags::Content;
use crate::analysis::{Tile, WARP_LANES};

/// How many examples a finding names.
const MAX_EXAMPLES: usize = 4;

/// Gathers the faults of one kind that one mover has.
struct Tally<'a> {
    finding: Finding,
    is_wrong: Vec<bool>,
    tile: &'a Tile,
}

impl<'a> Tally<'a> {
    fn new(fault: Fault, mover: &Mover<'a>) -> Tally<'a> {
        let finding = Finding { fault, access: mover.label.clone(), count: 0, examples: vec![] };
        Tally { finding, is_wrong: vec![false; mover.tile.offsets().len()], tile: mover.tile }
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

    fn file(self, report: &mut Report) {
        if self.finding.count > 0 {
            report.is_wrong.iter_mut().zip(self.is_wrong).for_each(|(all, own)| *all |= own);
            report.findings.push(self.finding);
        }
    }
}

/// Finds the elements that a writer leaves out, and those that it puts in one place.
pub(super) fn hazards(plan: &Plan, report: &mut Report) {
    for writer in &plan.writers {
        let (tile, threads) = (writer.tile, writing_threads(writer));
        let is_written = |index: usize| writer.boxes().is_some() || threads[index].is_some();
        let (mut unwritten, mut racing) =
            (Tally::new(Fault::Unwritten, writer), Tally::new(Fault::Race, writer));
        let mut owners = vec![None::<u32>; places(plan)];
        for index in 0..threads.len() {
            if !is_written(index) {
                unwritten.add(index, |cell, at| {
                    (None, format!("no thread writes {cell}, at byte {at}"))
                });
                continue;
            }
            let owner = *owners[place(plan, index)].get_or_insert(index as u32) as usize;
            if owner != index {
                racing.add(index, |cell, at| {
                    let (first, [by_first, by]) =
                        (tile.cell(owner as i64), [owner, index].map(|it| who(threads[it])));
                    (
                        threads[index],
                        format!("at byte {at}, {by_first} writes {first} and {by} writes {cell}"),
                    )
                });
                racing.finding.count += usize::from(!racing.is_wrong[owner]);
                racing.is_wrong[owner] = true;
            }
        }
        unwritten.file(report);
        racing.file(report);
    }
}

/// Checks the image and the registers of the movers that no earlier round had.
pub(super) fn data(plan: &Plan, round: &Round, outcome: &Outcome, report: &mut Report) {
    if round.number < plan.writers.len() {
        image(plan, round.writer, &outcome.images, report);
    }
    if round.number < plan.readers.len() {
        registers(plan, round.reader, &outcome.registers, report);
    }
}

fn image(plan: &Plan, writer: &Mover, images: &[Vec<u8>], report: &mut Report) {
    let (tile, threads) = (writer.tile, writing_threads(writer));
    let mut tally = Tally::new(Fault::Image, writer);
    let mut is_gap = vec![true; places(plan)];
    for index in by_rows(tile) {
        is_gap[place(plan, index)] = false;
        let found = plan.tags.decode(images, place(plan, index));
        if found != Content::Element(index) {
            tally.add(index, |cell, at| {
                let (by, found) = (who(threads[index]), named(tile, found));
                (
                    threads[index],
                    format!("{by} should put {cell} at byte {at}, which holds {found}"),
                )
            });
        }
    }
    tally.file(report);

    let mut strays = Tally::new(Fault::Stray, writer).finding;
    for gap in (0..is_gap.len()).filter(|&place| is_gap[place]) {
        let found = plan.tags.decode(images, gap);
        strays.count += usize::from(found != Content::Poison);
        if found != Content::Poison && strays.examples.len() < MAX_EXAMPLES {
            let address = gap as i64 * tile.element.bits() / 8 - plan.origin_bytes;
            let element = named(tile, found);
            let text = format!("byte {address} is no part of the tile, and holds {element}");
            strays.examples.push(Example { element, address, thread: None, text });
        }
    }
    report.findings.extend((strays.count > 0).then_some(strays));
}

fn registers(plan: &Plan, reader: &Mover, registers: &[Vec<u8>], report: &mut Report) {
    let mut tally = Tally::new(Fault::Registers, reader);
    for Held { thread, step, value, place, index } in reader.held() {
        let found = plan.tags.decode(registers, place);
        if found != Content::Element(index) {
            tally.add(index, |cell, at| {
                let (found, lane) = (named(reader.tile, found), thread % WARP_LANES as i64);
                let lane = if lane == thread { String::new() } else { format!(" (lane {lane})") };
                let text = format!(
                    "thread {thread}{lane}, instruction {step}, value {value}: wanted {cell} from \
                     byte {at}, got {found}"
                );
                (Some(thread), text)
            });
        }
    }
    tally.file(report);
}

/// The tile's indices with mode 0 slowest, as a picture is read.
fn by_rows(tile: &Tile) -> impl Iterator<Item = usize> {
    let (size, rows) = (tile.offsets().len(), tile.extents.first().map_or(1, |&it| it as usize));
    (0..rows).flat_map(move |row| (row..size).step_by(rows))
}

/// A thread that writes each index. Threads that write the same element write the same value.
fn writing_threads(writer: &Mover) -> Vec<Option<i64>> {
    let mut threads = vec![None; writer.tile.offsets().len()];
    writer.held().for_each(|held| _ = threads[held.index].get_or_insert(held.thread));
    threads
}

/// How many elements the image has room for.
fn places(plan: &Plan) -> usize {
    8 * plan.image_bytes / plan.request.tile.element.bits() as usize
}

/// Where the tile's layout puts an index in the image, in elements.
fn place(plan: &Plan, index: usize) -> usize {
    let tile = &plan.request.tile;
    (8 * plan.origin_bytes / tile.element.bits() + tile.offsets()[index]) as usize
}

fn who(thread: Option<i64>) -> String {
    thread.map_or("TMA".to_owned(), |thread| format!("thread {thread}"))
}

fn named(tile: &Tile, content: Content) -> String {
    match content {
        Content::Element(index) => tile.cell(index as i64),
        Content::Poison => "what nothing wrote".to_owned(),
        Content::Garbled => "parts of several elements".to_owned(),
    }
}
