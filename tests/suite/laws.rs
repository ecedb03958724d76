//! Each operation's law, held against the naive evaluator.

use cute_viz::algebra::*;
use cute_viz::{any_layout, evaluate, layout};
use proptest::prelude::*;

use crate::naive::*;
use crate::support::{run, seeded};

fn parsed(modes: &Modes) -> Layout {
    layout(&spell(modes)).unwrap()
}

fn size(layout: &Layout) -> usize {
    layout.size().unwrap().value() as usize
}

/// Whether `result` has the size of `inner` and reads `outer` through it, inside `outer`'s domain.
fn is_composition(outer: impl ToString, inner: impl ToString, result: impl ToString) -> bool {
    let (outer, inner, result) = (offsets(outer), offsets(inner), offsets(result));
    let agrees = |(&index, offset)| {
        usize::try_from(index)
            .ok()
            .and_then(|index| outer.get(index))
            .is_none_or(|wanted| wanted == offset)
    };
    inner.len() == result.len() && inner.iter().zip(&result).all(agrees)
}

/// The result, and whether the command warned of a broken law; nothing if it refused.
fn evaluated(expression: &str) -> Option<(String, bool)> {
    let run = run(&["eval", "--json", expression]);
    assert!(matches!(run.status, 0 | 2), "{run:#?}");
    (run.status == 0).then(|| {
        let answer = run.json();
        let warned =
            answer["warnings"].as_array().unwrap().iter().any(|warning| warning["kind"] == "law");
        (answer["text"].as_str().unwrap().to_owned(), warned)
    })
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn printing_then_parsing_gives_the_same_value(modes in any_modes(), swizzle in swizzles(), offset in -8..64_i64, runtime in 0..4_usize) {
        let text = format!("{swizzle} o _{offset} o {}", spell(&modes).replacen('_', "", runtime));
        let value = any_layout(&text).unwrap();
        prop_assert_eq!(value.to_string(), text);
        prop_assert_eq!(any_layout(&value.to_string()).unwrap(), value);
    }

    #[test]
    fn offset_map_agrees_one_by_one_and_in_blocks(modes in any_modes(), swizzle in swizzles(), offset in 0..3_i64, long in 1..700_i64) {
        let modes = [modes, vec![(long, 3)]].concat();
        let text = format!("{swizzle} o _{offset} o {}", spell(&modes));
        let map = OffsetMap::new(&any_layout(&text).unwrap()).unwrap();
        let mut listed = Vec::new();
        map.for_each_block(|block| listed.extend_from_slice(block));
        prop_assert_eq!(map.at(map.size() / 2), listed[listed.len() / 2]);
        prop_assert!(listed == offsets(&text), "{}", text);
    }

    /// Modes on separate bits take the XOR path, and the others carry in some blocks or in all.
    #[test]
    fn every_block_of_a_chain_agrees_with_at(modes in nested_modes(&[2, 3, 4, 8], &[1, 1, 2]), long in prop::sample::select(&[1, 64, 263, 512][..]), stride in prop::sample::select(&[1, 1 << 16, -(1 << 16)][..]), place in 0..3_usize, chain in prop::collection::vec(swizzles(), 0..3)) {
        let mut modes = modes[..modes.len().min(2)].to_vec();
        modes.insert(place.min(modes.len()), (long, stride));
        let text = [chain, vec![spell(&modes)]].concat().join(" o ");
        let map = OffsetMap::new(&any_layout(&text).unwrap()).unwrap();
        let mut listed = Vec::new();
        map.for_each_block(|block| listed.extend_from_slice(block));
        prop_assert!(listed.into_iter().eq((0..map.size()).map(|index| map.at(index))), "{}", text);
    }

    #[test]
    fn coalesce_keeps_the_function(modes in any_modes()) {
        let (before, after) = (parsed(&modes), coalesce(&parsed(&modes)).unwrap());
        prop_assert!(after.depth() <= 1);
        prop_assert_eq!(offsets(&after), offsets(&before));
        prop_assert_eq!(coalesce(&after).unwrap(), after);
    }

    #[test]
    fn filter_keeps_the_set_of_offsets(modes in any_modes()) {
        let set = |layout: &Layout| offsets(layout).into_iter().collect::<std::collections::BTreeSet<_>>();
        prop_assert_eq!(set(&filter(&parsed(&modes)).unwrap()), set(&parsed(&modes)));
    }

    #[test]
    fn composition_reads_one_layout_through_another(outer in bit_modes(), inner in bit_modes()) {
        let result = composition(&parsed(&outer), &parsed(&inner).into()).unwrap();
        prop_assert!(is_composition(spell(&outer), spell(&inner), &result), "{}", result);
    }

    #[test]
    fn complement_fills_the_gaps(modes in nested_modes(&[1, 2, 3], &[1, 2, 3]), target in 1..200_i64) {
        let rest = complement(&parsed(&modes), Int::fixed(target)).unwrap();
        let whole = sorted(offsets(spell(&[modes, crate::naive::modes(&rest)].concat())));
        prop_assert!(offsets(&rest).is_sorted());
        prop_assert!(whole.len() as i64 >= target && whole.iter().copied().eq(0..whole.len() as i64), "{}", rest);
    }

    #[test]
    fn right_inverse_is_undone_by_the_layout(modes in any_modes()) {
        let (forward, back) = (offsets(spell(&modes)), offsets(right_inverse(&parsed(&modes)).unwrap()));
        prop_assert!(back.iter().map(|&index| forward[index as usize]).eq(0..back.len() as i64));
    }

    #[test]
    fn right_inverse_of_a_permutation_is_whole(modes in compact_modes()) {
        prop_assert_eq!(size(&right_inverse(&parsed(&modes)).unwrap()), size(&parsed(&modes)));
    }

    #[test]
    fn left_inverse_undoes_the_layout(modes in nested_modes(&[1, 2, 3], &[1, 2, 3])) {
        let (forward, back) = (offsets(spell(&modes)), offsets(left_inverse(&parsed(&modes)).unwrap()));
        prop_assert!(forward.iter().map(|&offset| back[offset as usize]).eq(0..forward.len() as i64));
    }

    #[test]
    fn divides_keep_every_element(tile in bit_modes(), whole in bit_modes()) {
        // The last mode makes the layout large enough for any tile.
        let whole = parsed(&[whole, vec![(tile.iter().map(|mode| mode.0 * mode.1).max().unwrap(), 4096)]].concat());
        for divide in [logical_divide, zipped_divide, tiled_divide, flat_divide] {
            let tiles = offsets(divide(&whole, &parsed(&tile).into()).unwrap());
            let first: Vec<_> = offsets(spell(&tile)).iter().map(|&index| index as usize).collect();
            let all = offsets(&whole);
            prop_assert!(first.iter().map(|&index| all[index]).eq(tiles[..first.len()].iter().copied()));
            prop_assert!(sorted(tiles) == sorted(all));
        }
    }

    #[test]
    fn products_repeat_the_block_without_overlap(block in bit_modes(), pattern in nested_modes(&[1, 2], &[1, 2])) {
        let (block, pattern) = (parsed(&block), parsed(&pattern));
        let logical = offsets(logical_product(&block, &pattern.clone().into()).unwrap());
        prop_assert_eq!(&logical[..size(&block)], offsets(&block));
        prop_assert!(is_injective(&logical) && logical.len() == size(&block) * size(&pattern));
        for product in [zipped_product, tiled_product, flat_product] {
            prop_assert!(offsets(product(&block, &pattern.clone().into()).unwrap()) == logical);
        }
        for product in [blocked_product, raked_product] {
            prop_assert!(sorted(offsets(product(&block, &pattern).unwrap())) == sorted(logical.clone()));
        }
    }

    #[test]
    fn a_swizzled_slice_has_the_offsets_of_its_column(swizzle in swizzles(), modes in bit_modes(), column in 0..4_usize, mark in "_?") {
        let span = modes.iter().map(|mode| mode.0 * mode.1).max().unwrap();
        let rows = spell(&modes.iter().map(|&(extent, stride)| (extent, 2 * stride)).collect::<Modes>());
        let tile = format!("{swizzle} o make_layout({rows}, (_2,_2):(_1,_{}))", 2 * span);
        let part = |index| evaluate(&format!("get<{index}>(slice_and_offset((_,{mark}{column}), {tile}))")).unwrap();
        let start: i64 = part(1).trim_start_matches('_').parse().unwrap();
        let (whole, slice) = (offsets(evaluate(&tile).unwrap()), offsets(part(0)));
        prop_assert!(slice.iter().map(|offset| offset + start).eq(whole[column * slice.len()..][..slice.len()].iter().copied()));
    }

    #[test]
    fn downcast_splits_each_element_and_upcast_joins_it(swizzle in swizzles(), rest in bit_modes()) {
        let modes = [vec![(2, 1)], rest.iter().map(|&(extent, stride)| (extent, 2 * stride)).collect()].concat();
        let tile = evaluate(&format!("{swizzle} o {}", spell(&modes))).unwrap();
        let quarters: Vec<_> = offsets(&tile).iter().flat_map(|offset| 4 * offset..4 * offset + 4).collect();
        prop_assert_eq!(offsets(evaluate(&format!("downcast<4>({tile})")).unwrap()), quarters);
        prop_assert_eq!(evaluate(&format!("upcast<4>(downcast<4>({tile}))")).unwrap(), tile);
    }

    #[test]
    fn a_composition_warns_exactly_when_it_is_wrong(outer in any_modes(), inner in prop::collection::vec((1..=4_i64, 0..=6_i64), 1..=3), runtime in 0..3_usize) {
        let (outer, inner) = (spell(&outer).replacen('_', "", runtime), spell(&inner));
        let accepted = evaluated(&format!("composition({outer}, {inner})"));
        prop_assume!(accepted.is_some());
        let (result, warned) = accepted.unwrap();
        prop_assert_eq!(warned, !is_composition(&outer, &inner, &result), "{} o {} = {}", outer, inner, result);
    }

    #[test]
    fn a_left_inverse_warns_exactly_when_it_is_wrong(modes in prop::collection::vec((1..=5_i64, prop::sample::select(&[0, 1, 2, 4, 8, 16][..])), 1..=3)) {
        let (result, warned) = evaluated(&format!("left_inverse({})", spell(&modes))).unwrap();
        let mut extended = crate::naive::modes(&result);
        extended.last_mut().unwrap().0 = 200;
        let (forward, back) = (offsets(spell(&modes)), offsets(spell(&extended)));
        let lawful = forward.iter().all(|&offset| forward.get(back[offset as usize] as usize) == Some(&offset));
        prop_assert_eq!(warned, !lawful, "{}", result);
    }
}

#[test]
fn a_broken_law_keeps_the_result_and_gives_a_counterexample() {
    for (expression, result, counterexample) in [
        ("(3,5):(5,60) o (2,2):(2,1)", "(2,2):(10,5)", "R(3) is 15 where A(B(3)) = A(3) is 60"),
        ("size(coalesce((3,5):(5,60) o (2,2):(2,1)))", "4", "R(3) is 15"),
        ("composition((4,_5):(_5,_1), 5)", "(4,1):(_5,1)", "has 4 elements, not 5"),
        ("logical_divide(12:1, (2,2):(1,3))", "((2,2),2):((1,3),6)", "no tile holds index 2"),
        ("logical_product(2:-1, 4:1)", "(2,(-1,-4)):(-1,(1,-2))", "a mode of size -2"),
        (
            "((3,4):(1@0,1@1)) o (2,2):(2,1)",
            "(2,2):(2@0,1@0)",
            "R(3) is (3) where A(B(3)) = A(3) is (0,1)",
        ),
        (
            "slice((_,1), Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1))",
            "((2,4)):((64,144))",
            "element 1 is at 65 where the layout has it at 73",
        ),
        (
            "(3,65536,65536):(1,4,262144) o (65536,65536):(3,2)",
            "(65536,(2,32768)):(4,(2,4))",
            "A(131070) is 174760",
        ),
    ] {
        let run = run(&["eval", expression]);
        assert_eq!(run.stdout.trim_end(), result, "{run:#?}");
        assert!(run.stderr.to_lowercase().contains(&counterexample.to_lowercase()), "{run:#?}");
    }
}

#[test]
fn a_huge_layout_is_proved_from_its_structure_or_said_to_be_sampled() {
    let sampled = |expression| run(&["eval", "--json", expression]).json()["laws_sampled"].clone();
    assert_eq!(sampled("zipped_divide((65536,65536):(65536,1), (128,64))"), false);
    assert_eq!(sampled("right_inverse(Sw<3,3,3> o (8192,8192):(8192,1))"), true);
    let broken = "(3,100000):(1,4) o (2,100000,2):(2,3,1)";
    assert!(evaluated(broken).unwrap().1);
}
