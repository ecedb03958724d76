//! `info` and `equal`, held against plain enumeration.

use proptest::prelude::*;
use serde_json::json;

use crate::naive::*;
use crate::support::{run, seeded};

/// A layout under up to two swizzles, with an offset beneath them.
fn swizzled(modes: impl Strategy<Value = Modes>) -> impl Strategy<Value = String> {
    (modes, prop::collection::vec(swizzles(), 0..=2), prop::sample::select(&[0, 0, 0, 2, 5][..]))
        .prop_map(|(modes, swizzles, start)| {
            if swizzles.is_empty() {
                return spell(&modes);
            }
            format!("{} o _{start} o {}", swizzles.join(" o _0 o "), spell(&modes))
        })
}

/// Layouts of one size that are often, but not always, the same function.
fn near_twins() -> impl Strategy<Value = [String; 2]> {
    let modes = prop_oneof![any_modes(), bit_modes(), nested_modes(&[2, 3, 6, 8], &[1, 1, 2])];
    (modes, 0..4_usize, 0..6_usize, swizzles(), swizzles()).prop_map(
        |(modes, at, change, one, other)| {
            let (mut changed, at) = (modes.clone(), at % modes.len());
            let (extent, stride) = modes[at];
            if extent % 2 == 0 {
                changed.splice(
                    at..=at,
                    [(2, stride), (extent / 2, 2 * stride + i64::from(change == 1) * 64)],
                );
            } else if change == 1 {
                changed.rotate_left(1);
            }
            let (left, right) = (spell(&modes), spell(&changed));
            match change {
                0 | 1 => [
                    format!("{one} o _0 o {left}"),
                    format!("{one} o _0 o {other} o _0 o {other} o _0 o {right}"),
                ],
                2 => [left, format!("{one} o _0 o {right}")],
                3 => [format!("{one} o _0 o {left}"), format!("{other} o _0 o {right}")],
                4 => [left, spell(&changed.into_iter().rev().collect::<Modes>())],
                _ => [left, right],
            }
        },
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn info_agrees_with_enumeration(layout in swizzled(prop_oneof![any_modes(), bit_modes(), compact_modes()])) {
        let (answer, all) = (run(&["info", "--json", &layout]).json(), offsets(&layout));
        let mut distinct = sorted(all.clone());
        distinct.dedup();
        let (least, greatest, count) = (distinct[0], distinct[distinct.len() - 1], distinct.len() as i64);
        let facts = ["injective", "distinct_offsets", "min_offset", "max_offset", "gaps"].map(|key| &answer[key]);
        prop_assert_eq!(json!(facts), json!([is_injective(&all), count, least, greatest, greatest - least + 1 - count]));
        if let Some(columns) = answer["bit_columns"].as_array() {
            for (index, &offset) in all.iter().enumerate() {
                let set = columns.iter().enumerate().filter(|(bit, _)| index >> bit & 1 == 1);
                prop_assert_eq!(set.fold(0, |sum, (_, column)| sum ^ column.as_i64().unwrap()), offset);
            }
        }
    }

    #[test]
    fn the_collision_that_info_names_is_one(modes in any_modes()) {
        let layout = spell(&modes);
        let text = run(&["info", &layout]).output();
        prop_assert_eq!(text.contains("no: "), !is_injective(&offsets(&layout)), "{}", text);
        if let Some((_, rest)) = text.split_once("no: ") {
            let words: Vec<&str> = rest.split_whitespace().collect();
            prop_assert_ne!(words[0], words[2]);
            for coordinate in [words[0], words[2]] {
                let offset = cute_viz::evaluate(&format!("({layout})({})", coordinate.trim_matches(['(', ')']))).unwrap();
                prop_assert_eq!(offset.trim_start_matches('_'), words[5]);
            }
        }
    }

    #[test]
    fn equal_finds_the_first_difference([left, right] in near_twins()) {
        let first = offsets(&left).iter().zip(offsets(&right)).position(|(left, right)| *left != right);
        let run = run(&["equal", "--json", &left, &right]);
        prop_assert_eq!(run.status, i32::from(first.is_some()));
        prop_assert_eq!(&run.json()["difference"]["index"], &json!(first));
    }
}

#[test]
fn huge_layouts_are_answered_from_their_structure() {
    let fact = |layout, key: &str| run(&["info", "--json", layout]).json()[key].clone();
    assert_eq!(fact("Sw<3,3,3> o (65536,65536):(65536,1)", "gaps"), 0);
    assert_eq!(fact("(65536,65536):(65537,65536)", "injective"), true);
    assert_eq!(fact("(65537,65536):(65535,65536)", "injective"), false);
    let difference =
        |left, right| run(&["equal", "--json", left, right]).json()["difference"]["index"].clone();
    let odd = "Sw<3,3,3> o (65535,65537):(1,65536)";
    assert_eq!(difference(odd, "Sw<1,5,3> o Sw<2,3,3> o (65535,65537):(1,65536)"), json!(null));
    assert_eq!(difference("4294967296:1", "Sw<1,0,31> o 4294967296:1"), 1_i64 << 31);
}

#[test]
fn flagged_layouts_compare_by_their_true_addresses() {
    let flagged = "Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)";
    assert_eq!(run(&["equal", flagged, "Sw<3,3,3> o (8,64):(64,1)"]).status, 0);
    let differing = run(&["equal", flagged, "Sw<3,4,3> o (8,64):(64,1)"]);
    assert_eq!(differing.status, 1);
    assert!(differing.stdout.contains("(1,0), index 1, where A gives 72 and B gives 64"));
    assert_eq!(run(&["equal", "8:1", "9:1"]).status, 1);
    assert_eq!(run(&["equal", "(4,8):(1@0,1@1)", "((2,2),8):((1@0,2@0),1@1)"]).status, 0);
}

#[test]
fn the_widest_vector_respects_padding_and_swizzles() {
    let widest = |layout| run(&["info", "--json", layout]).json()["widest_vector"].clone();
    let layouts =
        ["(8,64):(64,1)", "(8,64):(68,1)", "Sw<2,3,3> o (8,64):(64,1)", "(8,6):(16,1)", "8:2"];
    assert_eq!(json!(layouts.map(widest)), json!([64, 4, 8, 2, 1]));
}

#[test]
fn a_file_that_ends_in_no_expression_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tiles.h");
    std::fs::write(
        &path,
        "using A = Layout<_8>;\ntemplate <int N> struct T { using B = Layout<Int<N>>; };",
    )
    .unwrap();
    let listing = |more: &[&str]| {
        run(&[&["info", "--json", "-f", path.to_str().unwrap()], more].concat()).json()
    };
    assert_eq!(listing(&[])["values"], json!([{"name": "A", "kind": "layout", "text": "_8:_1"}]));
    assert_eq!(listing(&[])["scopes"], json!(["T<N>"]));
    assert_eq!(listing(&["--in", "T<4>"])["values"][0]["text"], "_4:_1");
}

#[test]
fn info_refuses_every_kind_of_empty_layout() {
    for layout in [
        "(4,0):(1,4)",
        "(4,0):(1@0,1@1)",
        "0:1@0",
        "make_identity_tensor((4,0))",
        "Sw<1,0,1> o (4,0):(1,4)",
        "ZipLayout((4,0):(1@0,1@1), (4,0):(1,4))",
    ] {
        assert!(run(&["info", layout]).error().contains("a mode of size 0"), "{layout}");
    }
}
