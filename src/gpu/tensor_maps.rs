//! Random TMA descriptors at the edges of every rule, to hold those rules against the driver.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Device;
use crate::hardware::{Arch, Format, MAX_BOX_BYTES, SwizzleMode, TensorMap};
use crate::source::Result;

const SAMPLES: usize = 200;
/// What a multiprocessor has besides the shared memory that one block can.
const RESERVED_BYTES: i64 = 1024;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct MapTrial {
    pub tried: usize,
    /// By the driver.
    pub accepted: usize,
    /// Each descriptor on which the driver and cute-viz differ, in words.
    pub disagreements: Vec<String>,
}

/// Nothing, if the card has no copy engine.
pub(crate) fn try_tensor_maps(device: &mut Device) -> Result<Option<MapTrial>> {
    if device.card.sm < Arch::TMA.sm {
        return Ok(None);
    }
    // The largest box is known only for cards with as much shared memory as an H100.
    let unknown = device.card.shared_bytes as i64 + RESERVED_BYTES + 1..=MAX_BOX_BYTES;
    let mut trial = MapTrial { tried: 0, accepted: 0, disagreements: Vec::new() };
    for map in samples().filter(|map| !unknown.contains(&map.box_bytes())) {
        let is_accepted = device.accepts(&map)?;
        trial.tried += 1;
        trial.accepted += usize::from(is_accepted);
        let opinions = match (is_accepted, map.breach()) {
            (true, Some(breach)) => format!("the driver accepts it, though {breach}"),
            (false, None) => "the driver refuses it, though it breaks no rule".to_owned(),
            _ => continue,
        };
        let TensorMap { format, extents, strides_bytes, box_extents, mode } = map;
        trial.disagreements.push(format!(
            "{extents:?} of {} bits, strides {strides_bytes:?}, box {box_extents:?}, {mode}: \
             {opinions}",
            format.bits
        ));
    }
    Ok(Some(trial))
}

/// Each is a valid descriptor with one thing moved to a limit, or just past it.
fn samples() -> impl Iterator<Item = TensorMap> {
    let mut draws = 0_u64;
    let mut pick = move |choices: &[i64]| {
        draws += 1;
        choices[xxh3_64(&draws.to_le_bytes()) as usize % choices.len()]
    };
    (0..SAMPLES).map(move |number| {
        let (rule, is_past) = (number / 2 % 10, number % 2 == 1);
        let edge = |last: i64, past: i64| if is_past { past } else { last };
        let (bytes, line_bytes) = (pick(&[1, 2, 4, 8]), pick(&[16, 32, 64, 128]));
        let rank = match rule {
            0 => edge(pick(&[1, 5]), 6),
            9 => 3,
            _ => pick(&[2, 3, 4, 5]),
        };
        let mut list = |choices: &[i64]| (0..rank).map(|_| pick(choices)).collect::<Vec<_>>();
        let mut map = TensorMap {
            format: Format { bits: 8 * bytes, is_padded: false },
            extents: list(&[1, 3, 64, 1000, 1 << 31]),
            strides_bytes: list(&[0, 16, 48, 4096, 1 << 39]).split_off(1),
            box_extents: list(&[1, 1, 2, 3]),
            mode: SwizzleMode::lines_of(line_bytes),
        };
        map.box_extents[0] = pick(&[16, line_bytes]) / bytes;
        let outer = (pick(&[0, 1, 2, 3]) % (rank - 1).max(1)) as usize;
        let any = outer + pick(&[0, 1]) as usize;
        match rule {
            1 => map.extents[any] = edge(1, 0),
            2 => map.extents[any] = edge(1 << 32, (1 << 32) + 1),
            3 => map.strides_bytes[outer] += edge(16, pick(&[1, 4, 8])),
            4 => map.strides_bytes[outer] = edge((1 << 40) - 16, 1 << 40),
            5 => map.box_extents[any.max(1)] = edge(1, 0),
            6 => (map.box_extents[0], map.box_extents[outer + 1]) = (16 / bytes, edge(256, 257)),
            7 => map.box_extents[0] = edge(16, 8) / bytes,
            8 => map.box_extents[0] = edge(line_bytes, line_bytes + 16) / bytes,
            9 => map.box_extents = [vec![16 / bytes], vec![edge(57, 58), 256]].concat(),
            _ => {}
        }
        map
    })
}

#[cfg(test)]
mod tests {
    use foldhash::HashSet;
    use std::mem::discriminant;

    use super::*;

    #[test]
    fn the_samples_lie_on_both_sides_of_every_rule() {
        let breaches: Vec<_> = samples().map(|map| map.breach()).collect();
        assert!(breaches.iter().step_by(2).all(Option::is_none));
        // Only a wide row with no swizzle is past an edge and still valid.
        assert!(breaches.iter().flatten().count() > SAMPLES * 9 / 20);
        // All but the rules for Blackwell's narrow formats.
        assert_eq!(breaches.iter().flatten().map(discriminant).collect::<HashSet<_>>().len(), 7);
        assert!(samples().any(|map| map.box_bytes() == MAX_BOX_BYTES));
    }
}
