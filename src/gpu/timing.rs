//! Measuring accesses without a profiler.
//!
//! The banks take a fixed number of cycles for a wavefront, so while they are saturated the clock
//! counts wavefronts. That number is measured first, on the ballast alone.

use foldhash::HashMap;

use super::Device;
use super::device::Launch;
use super::emit::{
    self, ASYNC_SLOTS, BALLAST_WAVEFRONTS, INACTIVE, ROUNDS, TRIALS, UNROLLED, WARPS,
};
use super::mover::Threads;
use super::outcome::{Disagreement, Measured, Outcome};
use super::plan::{BASE_ALIGNMENT_BYTES, Plan};
use crate::analysis::Issued;
use crate::hardware::banks::{WAVEFRONT_BYTES, WORD_BYTES};
use crate::hardware::{Arch, Instruction, Operation, WARP_LANES, WarpInstruction};
use crate::source::Result;

/// How often an unsteady measurement is taken before it is called inconclusive.
const ATTEMPTS: usize = 4;
/// How far the two best trials of a count may lie apart, in wavefronts.
const MAX_SPREAD: f64 = 0.1;
/// How far above a whole number a count may lie. The loop's overhead only ever adds.
const MAX_EXCESS: f64 = 0.4;
/// How far the two best trials of `cp.async` may lie apart, as a share of the better.
const MAX_RELATIVE_SPREAD: f64 = 0.05;

/// The cycles of one instruction of one warp, in the two fastest trials.
type Best = [f64; 2];

const WORD_LOAD: Instruction = Instruction { operation: Operation::Load, width_bytes: WORD_BYTES };

/// A card's clock as a counter of wavefronts.
struct Clock<'a> {
    device: &'a mut Device,
    /// Nothing, if the ballast alone gave no whole number.
    cycles_per_wavefront: Option<i64>,
}

/// Fills in what each given access measures.
pub(super) fn measure(device: &mut Device, plan: &Plan, outcome: &mut Outcome) -> Result<()> {
    let clock = &mut Clock::calibrated(device)?;
    for (number, mover) in plan.movers().filter_map(|it| it.number.zip(it.threads())) {
        let is_active = |issued: &Issued| issued.lanes.active().next().is_some();
        let issued: Vec<_> = mover.lanes.issued(&mover.access.tile).filter(is_active).collect();
        outcome.accesses[number].measured = match mover.lanes.instruction.operation {
            Operation::CpAsync { .. } => time_async(clock.device, plan, number, mover, &issued)?,
            _ => count_access(clock, plan, &issued)?,
        };
    }
    Ok(())
}

/// The wavefronts that the card takes for each pattern. Nothing for one that is unsteady, or that
/// the card cannot issue.
pub(crate) fn count_patterns(
    device: &mut Device,
    patterns: &[&WarpInstruction],
) -> Result<Vec<Option<i64>>> {
    const BATCH: usize = 1 << 12;
    let (mut counts, mut kinds) = (vec![None; patterns.len()], HashMap::<_, Vec<usize>>::default());
    for (number, &pattern) in patterns.iter().enumerate() {
        let (instruction, room) = (pattern.instruction, device.card.shared_bytes as i64);
        let has_rows = instruction.matrices().is_none_or(|it| pattern.active().count() == 8 * it);
        let fits =
            pattern.active().all(|(_, at)| (0..=room - instruction.width_bytes).contains(&at));
        if has_rows && fits && device.card.sm >= Arch::oldest_with(instruction).sm {
            kinds.entry(instruction).or_default().push(number);
        }
    }
    let clock = &mut Clock::calibrated(device)?;
    for batch in kinds.values().flat_map(|numbers| numbers.chunks(BATCH)) {
        let measured = clock.count(&batch.iter().map(|&it| patterns[it]).collect::<Vec<_>>(), 0)?;
        batch.iter().zip(measured).for_each(|(&number, count)| counts[number] = count);
    }
    let differs = |(it, count): (&&WarpInstruction, &Option<i64>)| {
        count.is_some_and(|count| count != it.cost().wavefronts)
    };
    if patterns.iter().zip(&counts).any(differs) && !clock.counts_wavefronts()? {
        counts.fill(None);
    }
    Ok(counts)
}

impl Clock<'_> {
    /// Times the ballast's own load, so that the kernel issues nothing else.
    fn calibrated(device: &mut Device) -> Result<Clock<'_>> {
        let address = |lane| Some((lane % BALLAST_WAVEFRONTS) as i64 * WAVEFRONT_BYTES);
        let ballast =
            WarpInstruction { instruction: WORD_LOAD, addresses: std::array::from_fn(address) };
        let cycles_per_wavefront = time(device, &[&ballast], 0, cycles_per_wavefront)?[0];
        Ok(Clock { device, cycles_per_wavefront })
    }

    /// The wavefronts of each pattern of one instruction, where they are steady.
    fn count(&mut self, patterns: &[&WarpInstruction], origin: i64) -> Result<Vec<Option<i64>>> {
        match self.cycles_per_wavefront {
            Some(rate) => time(self.device, patterns, origin, |best| wavefronts(best, rate)),
            None => Ok(vec![None; patterns.len()]),
        }
    }

    /// Whether a load of all banks reads as 1 wavefront, and a load of one bank as 32.
    fn counts_wavefronts(&mut self) -> Result<bool> {
        let patterns = [WORD_BYTES, WAVEFRONT_BYTES].map(|stride| WarpInstruction {
            instruction: WORD_LOAD,
            addresses: std::array::from_fn(|lane| Some(lane as i64 * stride)),
        });
        Ok(self.count(&patterns.each_ref(), 0)? == [Some(1), Some(WARP_LANES as i64)])
    }
}

fn count_access(clock: &mut Clock, plan: &Plan, issued: &[Issued]) -> Result<Measured> {
    if clock.cycles_per_wavefront.is_none() {
        let why = "here a wavefront takes no steady, whole number of cycles".to_owned();
        return Ok(Measured::Inconclusive { why });
    }
    let distinct = distinct(issued);
    let patterns: Vec<_> = distinct.iter().map(|(first, _)| &first.lanes).collect();
    let measured = compare(&distinct, &clock.count(&patterns, plan.origin_bytes)?);
    // Under a debugger, or where wavefronts differ in their cycles, the rule is not the one to blame.
    if !measured.disagreements().is_empty() && !clock.counts_wavefronts()? {
        let why = "here the clock miscounts even two known patterns".to_owned();
        return Ok(Measured::Inconclusive { why });
    }
    Ok(measured)
}

/// The first instruction with each pattern of addresses, and how many have it.
fn distinct(issued: &[Issued]) -> Vec<(&Issued, i64)> {
    let (mut distinct, mut positions) = (Vec::new(), HashMap::default());
    for issued in issued {
        let position = *positions.entry(&issued.lanes).or_insert_with(|| {
            distinct.push((issued, 0));
            distinct.len() - 1
        });
        distinct[position].1 += 1;
    }
    distinct
}

/// Holds each count against the bank rule. One steady disagreement outweighs any unsteady counts.
fn compare(distinct: &[(&Issued, i64)], counts: &[Option<i64>]) -> Measured {
    let (mut total, mut disagreements, patterns) = (Some(0), Vec::new(), distinct.len());
    for (&(Issued { warp, step, lanes, .. }, times), &count) in distinct.iter().zip(counts) {
        total = total.zip(count).map(|(total, count)| total + count * times);
        let predicted = lanes.cost().wavefronts;
        if let Some(measured) = count.filter(|&count| count != predicted) {
            let (warp, step, addresses) = (*warp, *step, lanes.addresses);
            disagreements.push(Disagreement { warp, step, addresses, predicted, measured });
        }
    }
    if total.is_none() && disagreements.is_empty() {
        let unsteady = counts.iter().filter(|count| count.is_none()).count();
        let why = format!("{unsteady} of {patterns} patterns were unsteady in {ATTEMPTS} attempts");
        return Measured::Inconclusive { why };
    }
    Measured::Wavefronts { total, patterns, disagreements }
}

/// What `read` makes of the cycles of each pattern of one instruction, ballast included.
fn time(
    device: &mut Device,
    patterns: &[&WarpInstruction],
    origin: i64,
    read: impl Fn(Best) -> Option<i64>,
) -> Result<Vec<Option<i64>>> {
    let Some(first) = patterns.first() else { return Ok(Vec::new()) };
    let kernel = emit::bank_timing(first.instruction);
    until_steady(patterns.len(), |pending| {
        let addresses = pending.iter().flat_map(|&number| patterns[number].addresses);
        let table: Vec<_> = addresses.flat_map(|address| entry(address, origin)).collect();
        // With all the shared memory that it may have, a block has its multiprocessor to itself.
        let launch = Launch {
            kernel: &kernel,
            blocks: pending.len(),
            shared_bytes: device.card.shared_bytes,
            input: &table,
            output_bytes: 4 * TRIALS * pending.len(),
            tensor_map: None,
        };
        let output = device.run(&launch)?;
        Ok(output.chunks(4 * TRIALS).map(|trials| read(best_of(trials))).collect())
    })
}

/// Takes `count` measurements, and again those that `attempt` gives no value for.
fn until_steady<T: Copy>(
    count: usize,
    mut attempt: impl FnMut(&[usize]) -> Result<Vec<Option<T>>>,
) -> Result<Vec<Option<T>>> {
    let mut values = vec![None; count];
    for _ in 0..ATTEMPTS {
        let pending: Vec<_> = (0..count).filter(|&number| values[number].is_none()).collect();
        if !pending.is_empty() {
            pending.iter().zip(attempt(&pending)?).for_each(|(&at, value)| values[at] = value);
        }
    }
    Ok(values)
}

fn entry(address: Option<i64>, origin_bytes: i64) -> [u8; 4] {
    address.map_or(INACTIVE, |address| (origin_bytes + address) as i32).to_le_bytes()
}

fn best_of(trials: &[u8]) -> Best {
    let mut cycles: Vec<_> =
        trials.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    cycles.sort_unstable();
    [cycles[0], cycles[1]].map(|cycles| f64::from(cycles) / (WARPS * ROUNDS * UNROLLED) as f64)
}

/// The whole number that both trials lie just above.
fn steady([best, second]: Best) -> Option<i64> {
    let whole = (best + MAX_SPREAD).floor();
    (second - best <= MAX_SPREAD && best - whole <= MAX_EXCESS).then_some(whole as i64)
}

/// From the cycles of two ballasts. It is rounded, or the loop's overhead would scale every count.
fn cycles_per_wavefront(ballasts: Best) -> Option<i64> {
    let rate = (ballasts[0] / (2 * BALLAST_WAVEFRONTS) as f64).round().max(1.0) as i64;
    (wavefronts(ballasts, rate)? == BALLAST_WAVEFRONTS as i64).then_some(rate)
}

fn wavefronts(cycles: Best, cycles_per_wavefront: i64) -> Option<i64> {
    Some(steady(cycles.map(|it| it / cycles_per_wavefront as f64))? - BALLAST_WAVEFRONTS as i64)
}

/// The mean cycles of a warp's `cp.async`, while eight warps copy the tile over and over.
///
/// Every copy reads a replica of its own from L2, as a kernel reads tile after tile. A tile with
/// fewer instructions than a batch is repeated in shared memory too.
fn time_async(
    device: &mut Device,
    plan: &Plan,
    number: usize,
    mover: &Threads,
    issued: &[Issued],
) -> Result<Measured> {
    const TABLE_BYTES: usize = 8 * ASYNC_SLOTS * WARP_LANES;
    const _: () = assert!(TABLE_BYTES.is_multiple_of(BASE_ALIGNMENT_BYTES));
    let kernel = emit::timing(number, mover);
    let [(across, beside), (_, below)] = mover.replicas();
    let replica_start = |number: i64| number % across * beside + number / across * below;
    let repeats = ASYNC_SLOTS.div_ceil(issued.len());
    let replicas = (ROUNDS * repeats) as i64;
    let tile_bytes = plan.image_bytes.next_multiple_of(BASE_ALIGNMENT_BYTES);
    let tiles = repeats.min(device.card.shared_bytes / tile_bytes).max(1);
    let mut input = vec![0; TABLE_BYTES + (replica_start(replicas - 1) + below) as usize];
    // One launch for each batch, so that blocks do not compete for L2.
    let mut time_batch = |batch: usize| {
        let (first, mut table) = (batch * ASYNC_SLOTS, Vec::new());
        for slot in 0..ASYNC_SLOTS {
            let Issued { warp, step, indices, lanes } = &issued[(first + slot) % issued.len()];
            let repeat = slot / issued.len();
            let start = TABLE_BYTES as i64 + replica_start((repeat * ROUNDS) as i64);
            let origin = plan.origin_bytes + (repeat % tiles * tile_bytes) as i64;
            for (lane, index) in indices.iter().enumerate() {
                let thread = warp * WARP_LANES as i64 + lane as i64;
                let source = index.map(|index| mover.source_address(thread, *step, index) as i64);
                table.extend(entry(lanes.addresses[lane], origin));
                table.extend(entry(source, start));
            }
        }
        input[..TABLE_BYTES].copy_from_slice(&table);
        let [best, second] = best_of(&device.run(&Launch {
            kernel: &kernel,
            blocks: 1,
            shared_bytes: (tiles - 1) * tile_bytes + plan.image_bytes,
            input: &input,
            output_bytes: 4 * TRIALS,
            tensor_map: None,
        })?);
        let share = ASYNC_SLOTS.min(issued.len() - first);
        Ok((second - best <= best * MAX_RELATIVE_SPREAD).then_some(best * share as f64))
    };
    let cycles = until_steady(issued.len().div_ceil(ASYNC_SLOTS), |pending| {
        pending.iter().map(|&batch| time_batch(batch)).collect()
    })?;
    Ok(match cycles.into_iter().sum::<Option<f64>>() {
        Some(total) => Measured::Cycles {
            each: total / issued.len() as f64,
            pitch_bytes: mover.matrix.as_ref().map(|matrix| matrix.pitch_bytes),
        },
        None => {
            Measured::Inconclusive { why: format!("its time was unsteady in {ATTEMPTS} attempts") }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_steady_when_two_trials_agree_just_above_a_whole_number() {
        assert_eq!(wavefronts([12.08, 12.1], 1), Some(4));
        assert_eq!(wavefronts([11.98, 12.0], 1), Some(4));
        assert_eq!(wavefronts([12.08, 13.08], 1), None);
        assert_eq!(wavefronts([12.6, 12.6], 1), None);
    }

    #[test]
    fn the_ballast_alone_gives_the_cycles_of_a_wavefront() {
        for (overhead, rate) in [(0.07, 1), (0.3, 2), (-0.1, 4)] {
            let trials =
                |count: i64| [0.0, 0.05].map(|it| ((count + 8) * rate) as f64 + overhead + it);
            assert_eq!(cycles_per_wavefront(trials(8)), Some(rate));
            for count in [1, 4, 32] {
                assert_eq!(wavefronts(trials(count), rate), Some(count));
            }
        }
        for ballasts in [[8.0, 8.0], [17.05, 17.05], [24.0, 24.0], [32.1, 33.0]] {
            assert_eq!(cycles_per_wavefront(ballasts), None, "{ballasts:?}");
        }
        // Half a wavefront is no count.
        assert_eq!(wavefronts([17.1, 17.1], 2), None);
    }

    #[test]
    fn only_what_is_unsteady_is_measured_again_and_not_for_ever() {
        let mut asked = Vec::new();
        let values = until_steady(3, |pending| {
            asked.push(pending.to_vec());
            let steady = |&number: &usize| (number < asked.len().min(2)).then_some(number);
            Ok(pending.iter().map(steady).collect())
        });
        assert_eq!(values.unwrap(), [Some(0), Some(1), None]);
        assert_eq!(asked, [vec![0, 1, 2], vec![1, 2], vec![2], vec![2]]);
    }

    #[test]
    fn counts_agree_disagree_or_are_inconclusive() {
        let issued = [4, 8, 4].map(|stride| {
            let addresses = std::array::from_fn(|lane| Some(lane as i64 * stride));
            let lanes = WarpInstruction { instruction: WORD_LOAD, addresses };
            Issued { warp: 0, step: stride, indices: addresses, lanes }
        });
        let judged = |counts: [Option<i64>; 2]| match compare(&distinct(&issued), &counts) {
            Measured::Wavefronts { total, disagreements, .. } => {
                Some((total, disagreements.iter().map(|it| it.step).collect::<Vec<_>>()))
            }
            _ => None,
        };
        assert_eq!(judged([Some(1), Some(2)]), Some((Some(4), vec![])));
        assert_eq!(judged([Some(1), Some(3)]), Some((Some(5), vec![8])));
        assert_eq!(judged([None, Some(3)]), Some((None, vec![8])));
        assert_eq!(judged([None, Some(2)]), None);
    }
}
