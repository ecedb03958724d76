//! Refused operations name their numbers and CuTe's wording, and offer something that works.

use crate::support::run;

/// Every call that an error offers, which must then evaluate without a warning.
#[track_caller]
fn assert_suggestion_works(error: &str) {
    let help = error
        .lines()
        .find(|line| line.contains("help:") && line.contains("works"))
        .unwrap_or_else(|| panic!("{error}"));
    let offered = help.rsplit(": ").next().unwrap();
    let run = run(&["eval", offered]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{offered}");
}

#[test]
fn a_refusal_names_the_numbers_and_offers_a_working_neighbour() {
    for (expression, first_line, wording) in [
        (
            "(4,6):(1,5) o 3:6",
            "a stride of 6 does not fit mode 0 of (4,6):(1,5), of size 4",
            "Stride Divisibility",
        ),
        ("(4,6):(1,5) o 6:1", "6 elements are not a multiple of the 4", "Shape Divisibility"),
        ("complement((4,2):(1,2), 16)", "the stride 2 falls inside the 4 offsets", "Non-injective"),
        (
            "left_inverse((2,2):(2,5))",
            "the stride 5 is not a multiple of the smaller stride 2",
            "Left inverse divisibility",
        ),
        (
            "tile_to_shape((8,64):(64,1), (8,96))",
            "in mode 1, the block's size 64 does not divide the target's size 96",
            "does not divide",
        ),
        ("upcast<4>((8,8):(1,10))", "neither it nor the stride 10", "Divisibility condition"),
        ("(((4,6),2):((1,5),64)).compose(3:6, 2:1)", "a stride of 6", "Stride Divisibility"),
        ("Sw<3,0,2>", "3 bits moved by 2 overlap", "abs(SShift)"),
    ] {
        let error = run(&["eval", expression]).error();
        assert!(error.lines().next().unwrap().contains(first_line), "{error}");
        assert!(error.contains(wording), "{error}");
        assert_suggestion_works(&error);
    }
}

#[test]
fn a_refusal_says_which_run_time_integers_to_make_static() {
    for (expression, advice) in [
        ("complement((_4,_2):(_1,16), 64)", "make the run-time 16 static"),
        ("left_inverse((7,_2,_2):(_1,14,56))", "make the run-time 14 and 56 static"),
    ] {
        let error = run(&["eval", expression]).error();
        assert!(error.contains(advice), "{error}");
        assert_suggestion_works(&error);
    }
}

#[test]
fn explain_shows_the_steps_up_to_the_one_that_fails() {
    insta::assert_snapshot!(run(&["explain", "zipped_divide((8,6):(1,10), (4,2))"]).output());
    let failed = run(&["explain", "logical_divide((4,6):(1,5), 6:1)"]);
    insta::assert_snapshot!(failed.stdout);
    insta::assert_snapshot!(failed.error());
}

#[test]
fn a_run_time_offset_can_be_neither_cast_nor_inverted() {
    for function in ["upcast<2>", "downcast<2>", "right_inverse", "left_inverse"] {
        let with_offset =
            |offset| run(&["eval", &format!("{function}(Sw<1,1,2> o {offset} o _16:_1)")]);
        assert!(with_offset("4").error().contains("the run-time 4"));
        assert_eq!(with_offset("_4").status, 0);
    }
}

#[test]
fn without_a_terminal_the_explorer_refuses_and_the_bare_command_helps() {
    assert!(run(&["explore", "8:1"]).error().contains("the explorer needs a terminal"));
    assert!(run(&[]).output().contains("Usage:"));
}
