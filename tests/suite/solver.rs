//! `solve`, held against a brute-force search that shares no code with it.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::naive::{is_injective, offsets, spell};
use crate::support::{run, seeded};

/// The tiles have `2^BITS` elements, laid out as one compact mode.
const BITS: usize = 10;

/// An access whose vector takes the lowest bits of an offset, and whose lanes take five others.
#[derive(Clone, Debug)]
struct Access {
    vector_bits: usize,
    /// The other bits: first those of the lane, then those of the step.
    order: Vec<usize>,
}

impl Access {
    fn layout(&self) -> String {
        let side = |bits: &[usize]| {
            let modes: Vec<_> = bits.iter().map(|bit| (2, 1 << bit)).collect();
            let text = spell(&modes);
            let (shape, stride) = text.split_once(':').unwrap();
            [shape.to_owned(), stride.to_owned()]
        };
        let values: Vec<usize> =
            (0..self.vector_bits).chain(self.order[5..].iter().copied()).collect();
        let ([threads, thread_strides], [values, value_strides]) =
            (side(&self.order[..5]), side(&values));
        format!("({threads},{values}):({thread_strides},{value_strides})")
    }

    /// Nothing if `offsets` breaks a vector. Every bank of every lane is counted.
    fn conflicts(&self, offsets: &[i64], element_bytes: i64) -> Option<i64> {
        let (length, width) = (1 << self.vector_bits, element_bytes << self.vector_bits);
        let is_whole =
            |run: &[i64]| run[0] % length == 0 && run.windows(2).all(|it| it[0] + 1 == it[1]);
        offsets.chunks(length as usize).all(is_whole).then_some(())?;
        let index = |slot: usize| {
            self.order.iter().enumerate().map(|(at, bit)| (slot >> at & 1) << bit).sum::<usize>()
        };
        let addresses: Vec<i64> =
            (0..1 << self.order.len()).map(|slot| offsets[index(slot)] * element_bytes).collect();
        let of_phase = |phase: &[i64]| {
            let mut words: Vec<i64> =
                phase.iter().flat_map(|at| at / 4..=(at + width - 1) / 4).collect();
            words.sort_unstable();
            words.dedup();
            let mut depths = [0; 32];
            words.iter().for_each(|word| depths[*word as usize % 32] += 1);
            depths.into_iter().max().unwrap() - 1
        };
        Some(addresses.chunks(128 / width.max(4) as usize).map(of_phase).sum())
    }
}

fn accesses(element_bytes: i64) -> impl Strategy<Value = Access> {
    let widest = (16 / element_bytes).ilog2() as usize;
    (0..=widest).prop_flat_map(move |vector_bits| {
        Just((vector_bits..BITS).collect::<Vec<_>>()).prop_shuffle().prop_map(move |mut order| {
            // If a step took the next bit, the vector would be wider.
            let next = order.iter().position(|&bit| bit == vector_bits).unwrap();
            if next >= 5 && vector_bits < widest {
                order.swap(next, next - 5);
            }
            Access { vector_bits, order }
        })
    })
}

/// The offsets under no swizzle, and under each one that stays inside the tile.
fn single_swizzles() -> Vec<Vec<i64>> {
    let (mut all, end) = (vec![offsets(format!("{}:1", 1 << BITS))], BITS as i64);
    for (bits, base) in (1..end).flat_map(|bits| (0..end).map(move |base| (bits, base))) {
        for shift in (bits..=end - base - bits).flat_map(|shift| [shift, -shift]) {
            all.push(offsets(format!("Sw<{bits},{base},{shift}> o {}:1", 1 << BITS)));
        }
    }
    all
}

/// Returns how often the solver beat every single swizzle.
fn compare_with_brute_force(pairs: u32) -> u32 {
    let (swizzles, better, free) = (single_swizzles(), Cell::new(0), Cell::new(0));
    let types = prop::sample::select(&[("i8", 1), ("f16", 2), ("f32", 4), ("f64", 8)][..]);
    let cases = types
        .prop_flat_map(|(dtype, bytes)| (Just((dtype, bytes)), accesses(bytes), accesses(bytes)));
    let outcome = TestRunner::new(seeded(pairs)).run(&cases, |((dtype, bytes), write, read)| {
        let both = |offsets: &[i64]| {
            Some(write.conflicts(offsets, bytes)? + read.conflicts(offsets, bytes)?)
        };
        let brute = swizzles.iter().filter_map(|offsets| both(offsets)).min().unwrap();
        let answer = solve(&[
            &format!("_{}:_1", 1 << BITS),
            "--dtype",
            dtype,
            "--write",
            &write.layout(),
            "--read",
            &read.layout(),
        ]);
        let best = &answer["solutions"][0];
        let offsets = offsets(best["layout"].as_str().unwrap());
        prop_assert!(is_injective(&offsets) && best["bytes"] == bytes << BITS, "{best}");
        let conflicts = both(&offsets).expect("the solution keeps the vectors");
        prop_assert!(
            conflicts <= brute && best["conflicts"] == conflicts,
            "{best}, {conflicts}, {brute}"
        );
        // With two accesses, only a wider vector can force a conflict.
        prop_assert!(
            conflicts == 0 || answer["obstacles"][0].as_str().unwrap().contains("vectors whole")
        );
        better.set(better.get() + u32::from(conflicts < brute));
        free.set(free.get() + u32::from(conflicts == 0));
        Ok(())
    });
    outcome.unwrap();
    println!(
        "of {pairs} pairs, {} became conflict-free, and a chain beat every swizzle on {}",
        free.get(),
        better.get()
    );
    better.get()
}

/// There is always one.
#[track_caller]
fn solutions(answer: &Value) -> &[Value] {
    let all = answer["solutions"].as_array().filter(|all| !all.is_empty());
    all.unwrap_or_else(|| panic!("no solution in {answer}"))
}

fn solve(args: &[&str]) -> Value {
    run(&[&["solve", "--json"], args].concat()).json()
}

#[test]
fn the_solver_is_never_worse_than_brute_force() {
    assert!(compare_with_brute_force(8) > 0);
}

#[test]
#[ignore = "takes minutes without --release"]
fn the_solver_is_never_worse_than_brute_force_on_1000_pairs() {
    assert!(compare_with_brute_force(1000) > 0);
}

#[test]
fn a_swizzle_comes_before_a_padding_that_costs_bytes() {
    let answer =
        solve(&["(32,32):(32,1)", "--dtype", "f32", "--write", "rows", "--read", "columns"]);
    let brief = |at: usize| {
        ["layout", "kind", "conflicts", "bytes"].map(|key| &answer["solutions"][at][key])
    };
    assert_eq!(json!(brief(0)), json!(["Sw<5,0,5> o 0 o (32,32):(32,1)", "swizzle", 0, 4096]));
    assert_eq!(json!(brief(1)), json!(["(32,32):(33,1)", "padding", 0, 4220]));
}

#[test]
fn a_tiles_gaps_are_closed_only_to_remove_conflicts() {
    let transposed =
        |tile| solve(&[tile, "--dtype", "f32", "--write", "rows", "--read", "columns"]);
    let answer = transposed("(32,32):(34,1)");
    assert_eq!(answer["solutions"][0]["layout"], "Sw<1,0,5> o 0 o (32,32):(34,1)");
    assert_eq!(answer["solutions"][0]["conflicts"], 0);
    assert_eq!(answer["repacked"]["layout"], "Sw<5,0,5> o 0 o (32,32):(32,1)");
    assert_eq!(transposed("(32,32):(33,1)")["solutions"][0]["layout"], "(32,32):(33,1)");

    let answer =
        solve(&["(64,64):(72,1)", "--dtype", "f16", "--write", "tma", "--read", "ldmatrix"]);
    assert_eq!(
        answer["solutions"][0]["layout"],
        "Sw<3,4,3> o smem_ptr[16b](unset) o (64,64):(64,1)"
    );
    assert_eq!(answer["repacked"], json!(null));
}

#[test]
fn the_tiles_own_swizzle_is_replaced_and_its_form_kept() {
    let best = |tile| {
        solve(&[tile, "--dtype", "f16", "--write", "rows:16", "--read", "ldmatrix"])["solutions"][0]
            .clone()
    };
    assert_eq!(best("Sw<1,3,3> o (64,64):(64,1)")["layout"], "Sw<3,3,3> o 0 o (64,64):(64,1)");
    // This swizzle splits the vectors, so the tile cannot be judged as it is.
    assert_eq!(best("Sw<3,1,3> o (64,64):(64,1)")["layout"], "Sw<3,3,3> o 0 o (64,64):(64,1)");
    let flagged = best("Sw<1,4,3> o smem_ptr[16b](unset) o (64,64):(64,1)");
    assert_eq!(flagged["layout"], "Sw<3,4,3> o smem_ptr[16b](unset) o (64,64):(64,1)");
    assert_eq!(flagged["tma"], true);
}

#[test]
fn tma_confines_the_search_to_its_modes() {
    let tile = ["(32,32):(32,1)", "--dtype", "f32", "--read", "columns", "--write"];
    let answer = solve(&[&tile[..], &["tma"]].concat());
    assert!(solutions(&answer).iter().all(|it| it["tma"] == true));
    let obstacles = answer["obstacles"].to_string();
    assert!(obstacles.contains("vectors whole") && !obstacles.contains("asked"), "{answer}");

    let tile = ["(64,64):(64,1)", "--dtype", "f16", "--read", "ldmatrix", "--write", "tma:64"];
    assert_eq!(solve(&tile)["solutions"][0]["page_bytes"], 64);
    let refusal = |access| run(&["solve", "(8,4):(4,1)", "--dtype", "f16", "--write", access]);
    assert!(refusal("tma").error().contains("any layout of this tile: a row of a box has 8"));
    assert!(refusal("tma:64").error().contains("not the 64-byte swizzle one"));
}

#[test]
fn what_tma_cannot_make_is_named_with_the_reason() {
    // Four rows are no whole atom, so pages are no way out.
    let answer =
        solve(&["(4,256):(256,1)", "--dtype", "f16", "--write", "tma", "--read", "columns:16"]);
    let obstacle = answer["obstacles"][0].as_str().unwrap();
    assert!(obstacle.contains("but TMA cannot make it: its swizzle"), "{answer}");
}

#[test]
fn long_rows_are_cut_into_the_hardwares_atoms_for_tma() {
    for (tile, dtype, tma, atom, shape) in [
        ("(64,128):(128,1)", "half_t", "tma", "K_SW128", "(64,128)"),
        ("(64,128):(136,1)", "half_t", "tma:64", "K_SW64", "(64,128)"),
        ("(16,128):(128,1)", "half_t", "tma:32", "K_SW32", "(16,128)"),
        ("(16,64,3):(64,1,1024)", "float", "tma", "K_SW128", "(16,64,3)"),
        ("(16,(32,4)):(32,(1,512))", "half_t", "tma:128", "K_SW128", "(16,128)"),
        ("(128,32):(1,128)", "half_t", "tma", "MN_SW128", "(128,32), Step<_2,_1>{}"),
    ] {
        let flags = ["--dtype", dtype, "--write", tma, "--read", "ldmatrix"];
        let answer = solve(&[&[tile], &flags[..]].concat());
        let (best, layout) = (&answer["solutions"][0], &answer["solutions"][0]["layout"]);
        assert!(best["conflicts"] == 0 && best["page_bytes"].is_i64(), "{answer}");
        let atoms = format!("tile_to_shape(GMMA::Layout_{atom}_Atom<{dtype}>{{}}, {shape})");
        run(&["equal", layout.as_str().unwrap(), &atoms]).output();
        for solution in solutions(&answer) {
            assert!(!solution["layout"].as_str().unwrap().contains(" o 0 o "), "{answer}");
            run(&[&["verify", solution["layout"].as_str().unwrap()], &flags[..]].concat()).output();
        }
        let text = run(&[&["solve", tile], &flags[..]].concat()).output();
        assert!(text.contains("order of elements changes") && text.contains("a box is"), "{text}");
    }
}

#[test]
fn the_order_of_elements_changes_only_for_tma_and_only_to_remove_conflicts() {
    for (tile, write) in [("(64,128):(128,1)", "rows:16"), ("(64,64):(64,1)", "tma")] {
        let answer = solve(&[tile, "--dtype", "f16", "--write", write, "--read", "ldmatrix"]);
        assert!(solutions(&answer).iter().all(|it| it["page_bytes"].is_null()), "{answer}");
    }
}

#[test]
fn what_stands_in_the_way_is_named() {
    let text = run(&[
        "solve",
        "(32,32):(32,1)",
        "--dtype",
        "f32",
        "--write",
        "rows:16",
        "--read",
        "columns",
    ])
    .output();
    assert!(text.starts_with("96 conflicts left") && text.contains("at least 4-way"), "{text}");
}

#[test]
fn every_solution_of_an_odd_tile_is_what_it_claims() {
    for tile in ["(33,48):(48,1)", "(24,40):(40,1)", "(96,24,3):(1,96,2304)", "(20,12):(-12,1)"] {
        let flags = ["--dtype", "f16", "--write", "rows:4", "--read", "columns"];
        for solution in solutions(&solve(&[&[tile], &flags[..]].concat())) {
            let layout = solution["layout"].as_str().unwrap();
            let offsets = offsets(layout);
            assert!(is_injective(&offsets), "{layout}");
            assert!(
                2 * offsets.iter().max().unwrap() < solution["bytes"].as_i64().unwrap(),
                "{solution}"
            );
            let after = run(&[&["banks", "--json", layout], &flags[..]].concat()).json();
            assert_eq!(after["conflicts"], solution["conflicts"], "{layout}");
        }
    }
}

#[test]
fn a_misaligned_tile_is_solved_with_its_gaps_closed() {
    for tile in ["(64,64):(68,1)", "Sw<3,3,3> o (64,64):(68,1)"] {
        let answer = solve(&[tile, "--dtype", "f16", "--read", "ldmatrix"]);
        assert_eq!(answer["solutions"][0]["layout"], "Sw<3,3,3> o 0 o (64,64):(64,1)");
        assert_eq!(solutions(&answer).last().unwrap()["kind"], "padding");
        assert!(answer["before"].is_null() && answer["fault"].is_string(), "{answer}");
    }
    // Closing the gaps is the whole cure here, and the given tile gets no credit for it.
    let text = run(&["solve", "(8,64):(68,1)", "--dtype", "f16", "--read", "rows:16"]).output();
    assert!(text.starts_with("conflict-free with (8,64):(64,1);"), "{text}");
    assert!(text.contains("misaligned address") && !text.contains("before"), "{text}");
    let overlapping = ["solve", "(64,64):(60,1)", "--dtype", "f16", "--read", "ldmatrix"];
    assert!(run(&overlapping).error().contains("misaligned address"));
}

#[test]
fn a_tile_that_tma_cannot_make_is_not_called_good_already() {
    let flags = ["--dtype", "f16", "--write", "tma", "--read", "ldmatrix"];
    let text = run(&[&["solve", "(64,64):(72,1)"], &flags[..]].concat()).output();
    assert!(text.starts_with("conflict-free with Sw<3,4,3> o smem_ptr[16b](unset) o"), "{text}");
}
