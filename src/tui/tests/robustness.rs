//! No input and no size of screen or layout brings the explorer down, or slows its frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::tui::state::Tone;

const PROGRAMS: &[&str] = &[
    TRANSPOSE[0],
    ATTENTION[0],
    MMA,
    "",
    "1:0",
    "24:-1",
    "Sw<2,1,-3>",
    "Sw<1,0,2> o Sw<2,2,2> o 5 o (8,8,2,3):(8,1,64,0)",
    "(65536,65536):(65536,1)",
    "9223372036854775807:0",
    "(3037000499,3037000499):(0,0)",
    "make_identity_layout((4,(2,3)))",
    "<4:2, (2,3):(1,8)>",
    "logical_divide(24:1, 4:2)",
    "(4,6):(1,5) o 3:6",
    "Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}",
    "make_tensor(make_smem_ptr<half_t>(nullptr), GMMA::Layout_K_SW128_Atom<half_t>{})",
    "size(8:1)",
    "// 漢字 e\u{301} \u{1b}]0;title\u{7} \u{202e}\n漢 = (2,2)",
    "3,5",
    "T1 V1",
];
const ACCESSES: &[&str] = &[
    "",
    TRANSPOSE[1],
    ATTENTION[1],
    "f16; write tma; read ldmatrix.x1",
    "e2m1; read (40,2):(2,1)",
];

#[derive(Clone, Debug)]
enum Input {
    Event(Event),
    /// From now on answers and tasks lag, or they catch up.
    Slow(bool),
}

fn inputs() -> impl Strategy<Value = Input> {
    use MouseEventKind::*;
    let names: Vec<_> = keys::BINDINGS.iter().flat_map(keys::Binding::names).collect();
    let left = MouseButton::Left;
    let kinds =
        vec![Down(left), Down(left), Drag(left), ScrollUp, ScrollDown, ScrollLeft, ScrollRight];
    let sizes = prop_oneof![(0..12_u16, 0..12_u16), (0..170_u16, 0..50_u16), Just((150, 30))];
    let events = prop_oneof![
        30 => select(names).prop_map(key),
        4 => Just(key("Esc")),
        2 => any::<char>().prop_map(|letter| Event::Key(KeyCode::Char(letter).into())),
        2 => select(PROGRAMS).prop_map(|text| Event::Paste(text.into())),
        5 => (select(kinds), 0..150_u16, 0..30_u16).prop_map(|(kind, x, y)| mouse(kind, x, y)),
        2 => sizes.prop_map(|(width, height)| Event::Resize(width, height)),
    ];
    prop_oneof![20 => events.prop_map(Input::Event), 1 => any::<bool>().prop_map(Input::Slow)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        max_shrink_time: 10_000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_input_never_panics_nor_puts_a_control_character_on_the_screen(
        program in select(PROGRAMS),
        accesses in select(ACCESSES),
        colors in select(vec![Colors::None, Colors::Indexed, Colors::True]),
        inputs in prop::collection::vec(inputs(), 50),
    ) {
        let (mut driver, mut lags) = (Driver::new([program, accesses]), false);
        (driver.state.colors, driver.is_slow) = (colors, true);
        for input in inputs {
            match input {
                Input::Event(event) => _ = driver.send(event),
                Input::Slow(is_slow) => lags = is_slow,
            }
            // This test writes no file and opens no card.
            if let Some("writing" | "verifying on the GPU") = driver.state.busy {
                driver.pending.retain(|effect| !matches!(effect, Effect::Task(_)));
                update(&mut driver.state, Message::Notice(Tone::Plain, String::new()));
            }
            if !lags {
                driver.catch_up();
            }
            let screen = driver.screen();
            prop_assert!(screen.chars().all(|it| it == '\n' || !(it.is_control() || it == '\u{202e}')), "{}", screen);
        }
    }
}

#[test]
fn the_verdict_is_in_view_on_every_pane_down_to_a_tiny_screen() {
    for opener in ["1", "2", "3", "4", "?", "s", "e ("] {
        let mut driver = Driver::new(TRANSPOSE);
        driver.press(opener);
        for (width, height) in [(30, 5), (40, 10), (80, 24), (300, 90)] {
            driver.send(Event::Resize(width, height)).shows("32-way conflict");
        }
    }
}

/// How many cells are computed for one key and one drawing.
fn cells_of_a_frame(layout: &str, zoom: &str, (width, height): (u16, u16)) -> usize {
    let (mut driver, count) = (Driver::of(layout), Arc::new(AtomicUsize::new(0)));
    driver.state.colors = Colors::True;
    driver.send(Event::Resize(width, height)).press(zoom).press("End");
    let (grid, counted) = (&mut driver.state.sheet.as_mut().unwrap().scene.grids[0], count.clone());
    *grid = grid.clone().repainted(move |_, _, _| _ = counted.fetch_add(1, Ordering::Relaxed));
    driver.press("↑").frame();
    count.load(Ordering::Relaxed)
}

#[test]
fn a_frame_of_four_billion_elements_computes_at_most_twice_the_cells_of_64_by_64() {
    for (zoom, size) in [("+", (80, 24)), ("+", (200, 60)), ("-", (200, 60)), ("- -", (80, 24))] {
        let [small, huge] = ["Sw<3,3,3> o (64,64):(64,1)", "Sw<3,3,3> o (65536,65536):(65536,1)"]
            .map(|layout| cells_of_a_frame(layout, zoom, size));
        assert!((1..=2 * small).contains(&huge), "zoom {zoom} at {size:?}: {small} and {huge}");
    }
}
