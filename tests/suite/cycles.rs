//! The cycles and the order that `info` gives of a permutation.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{run, seeded};

fn permutation(layout: &str) -> Value {
    run(&["info", "--json", layout]).json()["permutation"].clone()
}

#[test]
fn a_transpose_has_order_two_and_other_layouts_have_no_cycles() {
    let wanted = json!({"order": 2, "cycle_lengths": [[1, 3], [2, 3]], "cycles": [[1, 3], [2, 6], [5, 7]], "complete": true});
    assert_eq!(permutation("(3,3):(3,1)"), wanted);
    assert!(
        run(&["info", "(3,3):(3,1)"]).output().contains("order 2: 3 fixed points, 3 cycles of 2\n")
    );
    for other in ["4:2", "(2,2):(1,0)", "(2,3):(3,0)", "4:-1", "(2,2):(1@0,1@1)"] {
        assert_eq!(permutation(other), Value::Null, "{other}");
    }
}

#[test]
fn large_layouts_are_cut_short_and_an_order_never_wraps() {
    assert!(run(&["info", "(4096,4096):(4096,1)"]).output().contains("not followed"));
    let found = permutation(OVERFLOWING);
    let lengths =
        found["cycle_lengths"].as_array().unwrap().iter().map(|it| it[0].as_u64().unwrap() as u128);
    let least_multiple = |order: u128, length| {
        (1..=length).map(|it| it * order).find(|it| it % length == 0).unwrap()
    };
    let mut orders = lengths.scan(1, |order, length| {
        *order = least_multiple(*order, length);
        Some(*order)
    });
    assert!(orders.any(|order| order >> 63 > 0));
    assert_eq!(json!([found["order"], found["complete"]]), json!([null, false]));
    assert!(run(&["info", OVERFLOWING]).output().lines().all(|line| line.len() <= 80));
}

const OVERFLOWING: &str = "(7,11,13,17):(187,1,1309,11)";

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_order_is_the_first_power_that_changes_nothing(
        extents in prop::array::uniform3(1..5_i64),
        ranks in Just(vec![0, 1, 2]).prop_shuffle(),
    ) {
        let ([a, b, c], [i, j, k]) = (extents, [ranks[0], ranks[1], ranks[2]]);
        let layout = format!("make_ordered_layout(({a},{b},{c}), ({i},{j},{k}))");
        let next: Vec<usize> = serde_json::from_value(run(&["eval", "--json", "--values", &layout]).json()["values"].clone()).unwrap();
        let found = permutation(&layout);
        let mut powers = std::iter::successors(Some(next.clone()), |it| Some(it.iter().map(|&at| next[at]).collect()));
        prop_assert_eq!(&found["order"], powers.position(|it| it.is_sorted()).unwrap() + 1);
        let mut rebuilt: Vec<_> = (0..next.len()).collect();
        for cycle in serde_json::from_value::<Vec<Vec<usize>>>(found["cycles"].clone()).unwrap() {
            cycle.iter().zip(cycle.iter().cycle().skip(1)).for_each(|(&at, &to)| rebuilt[at] = to);
        }
        prop_assert_eq!(rebuilt, next);
    }
}
