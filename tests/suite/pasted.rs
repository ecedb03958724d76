//! Text pasted from logs, compilers, Python and papers, and random damage to it.

use cute_viz::evaluate;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::readers::cases_in;
use crate::support::{run, run_with_input, seeded};

const CASES: &str = include_str!("../inputs/pasted.txt");

#[test]
fn pasted_text_gives_its_layout_or_says_what_is_wrong() {
    for (text, wanted) in cases_in(CASES) {
        match (evaluate(text), wanted) {
            (Ok(value), Ok(wanted)) => assert_eq!(value, wanted, "{text}"),
            (Err(error), Err(wanted)) => {
                assert!(error.to_string().contains(wanted), "{text}\n{error}")
            }
            (outcome, _) => panic!("{text}\nwanted {wanted:?}, got {outcome:?}"),
        }
    }
}

#[test]
fn flags_choose_among_layouts_and_fill_in_unknowns() {
    let log = b"sA: (_4,_8):(_8,_1)\nsB: (_8,_8):(_8,_1)\n";
    assert_eq!(run_with_input(&["eval", "--pick", "1"], log).output(), "(_4,_8):(_8,_1)\n");
    assert!(run_with_input(&["eval", "--pick", "3"], log).error().contains("from 1 to 2"));
    let unknowns = ["eval", "(?,4):(1,?{div=8})", "--unknown", "5", "--unknown", "-16"];
    assert_eq!(run(&unknowns).output(), "(5,4):(1,-16)\n");
    assert!(run(&unknowns[..4]).error().contains("this is number 2"));
    assert!(run(&[&unknowns[..5], &["12"]].concat()).error().contains("not a multiple of 8"));
    assert_eq!(run(&unknowns).stderr, "");
    for flag in ["--pick", "--unknown"] {
        assert_eq!(run(&["eval", "4:1", flag, "7"]).stderr.matches("is not used").count(), 1);
    }
}

const PIECES: &[&str] = &[
    "",
    "(",
    ")",
    "<",
    ">",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    "::",
    " o ",
    "_",
    "-",
    "0",
    "99999999999",
    "@",
    "?",
    "=",
    "\n",
    "\"",
    "'",
    "#",
    "//",
    "é",
    "\u{1b}",
    ";",
    ".",
    "*",
];

fn valid_inputs() -> Vec<&'static str> {
    let programs = [
        crate::files::HEADER,
        "logical_divide((8,6):(1,8), <4:2, 3>)",
        "slice_and_offset((_,3), Sw<2,1,2> o _8 o (_4,_8):(_8,_1))",
        "a = cute.make_layout((4, 8), stride=(8, 1))\ncute.coalesce(a, target_profile=(1, 1))",
        "make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, \
         make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}))",
    ];
    let blocks = [crate::printed::DSL_COPY, crate::printed::CPP_MMA];
    cases_in(CASES).map(|(text, _)| text).chain(programs).chain(blocks).collect()
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn damaged_input_is_answered_safely_and_within_the_budget(
        text in select(valid_inputs()),
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, select(PIECES)), 1..4),
    ) {
        let mut chars: Vec<char> = text.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(chars.len() + 1);
            chars.splice(start..(start + removed).min(chars.len()), inserted.chars());
        }
        let text = String::from_iter(chars);
        let answer = evaluate(&text).unwrap_or_else(|error| error.to_string());
        prop_assert!(!answer.contains("steps to evaluate"), "{:?}", text);
        prop_assert!(!answer.contains('\u{1b}'), "{:?}", text);
    }
}
