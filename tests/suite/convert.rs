//! Register conversions: real kernels' cases, and every answer against brute force.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Run, run, seeded};

const F16: &str = "SM80_16x8x16_F32F16F16F32_TN";
const FP8: &str = "SM89_16x8x32_F32E4M3E4M3F32_TN";

fn convert(from: &str, to: &str, flags: &[&str]) -> Run {
    run(&[&["convert", from, to], flags].concat())
}

#[track_caller]
fn answer(from: &str, to: &str, flags: &[&str]) -> Value {
    let answer = convert(from, to, &[flags, &["--json"]].concat()).json();
    assert!(answer["error"].is_null(), "{answer}");
    answer
}

fn numbers(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|it| it.as_i64().unwrap()).collect()
}

fn offsets(program: &str) -> Vec<i64> {
    numbers(&run(&["eval", "--json", "--values", program]).json()["values"])
}

fn tiled(atom: &str, warps: &str) -> String {
    format!("auto mma = make_tiled_mma({atom}{{}}, Layout<Shape<{warps}>>{{}}); ")
}

#[test]
fn the_f16_accumulator_feeds_the_next_a_for_free() {
    let alone = answer(F16, F16, &[]);
    assert_eq!(
        json!([alone["kind"], alone["free"], alone["tile"]]),
        json!(["same", true, [16, 16]])
    );
    let block = answer(&(tiled(F16, "_4,_1") + "mma"), "mma", &["--tile", "128x64"]);
    assert_eq!(json!([block["kind"], block["free"]]), json!(["registers", true]));
    assert_eq!(numbers(&block["permutation"])[..12], [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7]);
}

#[test]
fn the_fp8_accumulator_needs_shuffles_or_another_order_of_k() {
    let hopper = ["SM90_64x128x32_F32E4M3E4M3_SS_TN<>", "SM90_64x128x32_F32E4M3E4M3_RS_TN<>"];
    for [from, to] in [[FP8, FP8], hopper] {
        let found = answer(from, to, &[]);
        assert_eq!(json!([found["kind"], found["group"]]), json!(["shuffle", 4]));
        // FlashAttention-3 either shuffles within groups of four lanes, or exchanges the second
        // and the third pair of each eight sums and reorders V to match.
        let reordered = &found["k_permutation"];
        assert_eq!(json!([reordered["operand"], reordered["free"]]), json!(["B", true]));
        let exchanged = |v: i64| v - v % 8 + [0, 1, 4, 5, 2, 3, 6, 7][v as usize % 8];
        assert!((0..).zip(numbers(&reordered["permutation"])).all(|(v, it)| it == exchanged(v)));
        assert_eq!(offsets(reordered["layout"].as_str().unwrap()), numbers(&reordered["order"]));
        assert_reordering_holds(&found);
    }
}

/// Each thread has, where it is said to, the elements that it needs in the new order.
fn assert_reordering_holds(found: &Value) {
    let [from, to] = ["from", "to"].map(|side| offsets(found[side]["layout"].as_str().unwrap()));
    let (order, rows) = (numbers(&found["k_permutation"]["order"]), numbers(&found["tile"])[0]);
    assert!((0..order.len() as i64).all(|k| order.contains(&k)));
    let threads = found["to"]["threads"].as_i64().unwrap() as usize;
    for (at, element) in to.iter().enumerate() {
        let source = numbers(&found["k_permutation"]["sources"][at % threads][at / threads]);
        assert_eq!(source[0] as usize, at % threads);
        let wanted = element % rows + rows * order[(element / rows) as usize];
        assert_eq!(from[source[0] as usize + threads * source[1] as usize], wanted);
    }
}

#[test]
fn another_order_of_k_is_offered_only_where_it_is_sound() {
    let tf32 = "SM80_16x8x8_F32TF32TF32F32_TN";
    assert_reordering_holds(&answer(tf32, tf32, &["--tile", "32x24"]));
    let scaled = "SM120::BLOCKSCALED::SM120_16x8x32_TN_VS<float_e4m3_t, float_e4m3_t, float, float_ue8m0_t, 32>{}";
    for (to, flags) in [(scaled, &[][..]), (FP8, &["--transpose"])] {
        let found = answer(FP8, to, flags);
        assert_eq!(json!([found["kind"], found["k_permutation"]]), json!(["shuffle", null]));
    }
}

#[test]
fn every_spelling_of_an_operand_carries_its_tile() {
    let wanted = answer(FP8, FP8, &[])["sources"].clone();
    let dsl = "import cutlass\nfrom cutlass import cute\nop = cute.nvgpu.warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16))\n";
    let load = format!(
        "make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, float_e4m3_t>{{}}, make_tiled_mma({FP8}{{}}))"
    );
    for (from, to) in [
        (tiled(FP8, "_1") + "auto c = mma.get_layoutC_TV(); c", "mma.get_layoutA_TV()".to_owned()),
        (format!("MMA_Traits<{FP8}>::CLayout{{}}"), format!("MMA_Atom<{FP8}>::LayoutA_TV{{}}")),
        (format!("{dsl}cute.make_tiled_mma(op).tv_layout_C_tiled"), FP8.to_owned()),
        (format!("{dsl}cute.make_mma_atom(op).tv_layout_C"), load.clone()),
        (FP8.to_owned(), format!("{load}.get_layoutD_TV()")),
    ] {
        let found = answer(&from, &to, &[]);
        assert_eq!(found["sources"], wanted, "{from} to {to}");
        assert_eq!(found["k_permutation"]["operand"], "B", "{from} to {to}");
    }
}

#[test]
fn values_are_numbered_as_in_a_partition() {
    let mma = format!(
        "auto mma = make_tiled_mma({F16}{{}}, Layout<Shape<_2,_2>>{{}}, Tile<_32,_32,_16>{{}}); "
    );
    let found = answer(&format!("{mma}mma"), "mma", &["--operand", "b", "--tile", "64x64"]);
    for (side, operand) in [("from", 'C'), ("to", 'B')] {
        let all = offsets(found[side]["layout"].as_str().unwrap());
        let part = offsets(&format!(
            "{mma}mma.get_slice(77).partition_{operand}(make_tensor(counting_iterator<int>(0), Layout<Shape<_64,_64>>{{}}))"
        ));
        assert_eq!(all[77..].iter().step_by(128).copied().collect::<Vec<_>>(), part);
    }
}

#[test]
fn a_transpose_exchanges_rows_and_columns() {
    let bare = answer("(32,4):(1,32)", "(32,4):(4,1)", &["--tile", "4x32", "--transpose"]);
    assert_eq!(bare["kind"], "same");
    let mfma = "CDNA_16x16x16_F32F16F16_MFMA";
    assert_eq!(answer(mfma, mfma, &["--operand", "b", "--transpose"])["kind"], "same");
}

#[test]
fn tritons_tensors_are_sides_too() {
    let mma = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>";
    let sums = format!("tensor<64x32xf32, {mma}>");
    let operand = |shape: &str, at: u8, width: u8| {
        format!("tensor<{shape}, #ttg.dot_op<{{opIdx = {at}, parent = {mma}, kWidth = {width}}}>>")
    };
    assert_eq!(answer(&sums, &operand("64x32xf16", 0, 2), &[])["kind"], "same");
    let narrow = answer(&sums, &operand("64x32xf8E4M3FN", 0, 4), &[]);
    assert_reordering_holds(&narrow);
    let cute = tiled(FP8, "_4,_1") + "mma";
    assert_eq!(answer(&sums, &cute, &[])["sources"], narrow["sources"]);
    assert_eq!(answer(&sums, &operand("64x32xf16", 1, 2), &[])["shared"]["conflicts"], 0);
    let (b, of_cute) = (operand("32x32xf8E4M3FN", 1, 4), format!("{cute}.get_layoutB_TV()"));
    assert_eq!(answer(&of_cute, &b, &["--transpose"])["free"], true);
    assert!(convert(&of_cute, &b, &[]).stderr.contains("add --transpose"));
    assert!(
        convert(&sums, &operand("32x64xf16", 0, 2), &[])
            .error()
            .contains("is 32x64, and the tile is 64x32")
    );
}

#[test]
fn banks_confirms_the_tile_that_is_solved() {
    let square = tiled(F16, "_2,_2") + "mma";
    for (from, to, flags) in [
        (square.as_str(), "mma", &["--tile", "64x64"][..]),
        (&square, "mma", &["--transpose", "--dtype", "f32", "--arch", "80"]),
        ("(64,64):(1,64)", "(64,64):(64,1)", &[]),
        ("(64,32):(1,64)", "(64,32):(1,64)", &["--transpose", "--tile", "32x64"]),
    ] {
        let shared = answer(from, to, flags)["shared"].clone();
        let words = shared["command"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let counted = run(&words.chain(["--json"]).collect::<Vec<_>>()).json();
        assert_eq!(json!([counted["ok"], counted["conflicts"]]), json!([true, 0]), "{shared}");
        assert_eq!(counted["wavefronts"], shared["wavefronts"]);
    }
}

#[test]
fn tiles_are_never_guessed_in_silence() {
    assert!(convert(F16, "(32,8):(8,1)", &[]).error().contains("its tile is not FROM's of 16x8"));
    assert!(convert(F16, "(32,4):(4,1)", &[]).stderr.contains("taken to index FROM's tile"));
    assert!(convert("(32,8):(8,1)", "(32,4):(4,1)", &[]).stderr.contains("TO only 128"));
    let computed = format!("flatten(MMA_Atom<{F16}>::CLayout{{}})");
    assert!(convert(&computed, F16, &[]).error().contains("FROM is a bare layout"));
}

#[test]
fn what_cannot_be_converted_is_refused_with_the_reason() {
    let load = format!(
        "make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{{}}, make_tiled_mma({F16}{{}})).get_layoutS_TV()"
    );
    let split = tiled(F16, "_1,_1,_2") + "mma";
    for (from, to, flags, reason) in [
        (
            "(32,2):(1,32)",
            "(32,4):(4,1)",
            &["--tile", "16x8"][..],
            "element (0,4), which no thread holds",
        ),
        (F16, "SM90_64x64x32_F32E4M3E4M3_SS_TN<>", &[], "not from registers"),
        (&load, F16, &[], "it is in memory"),
        (&split, F16, &[], "partial sum"),
        ("SM70_8x8x4_F32F16F16F32_TN", F16, &[], "take no part"),
        (F16, F16, &["--tile", "16x24"], "is not made of those"),
        ("(32,4):(4,-1)", "(32,4):(4,1)", &[], "outside the tile"),
        ("(4096,4096):(1,4096)", "(32,4):(4,1)", &[], "more than the 1048576"),
        (F16, F16, &["--tile", "4294967296x4294967296"], "more than the 1048576"),
        ("32:1", F16, &[], "(32,1):(1,0)"),
        ("(32,4):(4,1)", "(32,4):(4,1)", &["--transpose"], "rows and columns"),
    ] {
        let error = convert(from, to, flags).error();
        assert!(error.contains(reason), "no `{reason}` in {error}");
    }
}

#[test]
fn the_answer_fits_a_screen_and_equal_points_to_it() {
    let square = tiled(FP8, "_2,_2") + "mma";
    for text in [convert(FP8, FP8, &["--tile", "64x64"]), convert(&square, "mma", &[])] {
        let text = text.output();
        let lines: usize = text.lines().map(|line| line.len().div_ceil(80).max(1)).sum();
        assert!(lines <= 24 && text.contains("\nFROM\n") && text.contains("\nTO\n"), "{text}");
    }
    let [c, a] = ['C', 'A'].map(|operand| format!("MMA_Atom<{F16}>::{operand}Layout{{}}"));
    assert!(run(&["equal", &c, &a]).stdout.contains("cute-viz convert"));
    assert!(run(&["equal", F16, F16]).error().contains("cute-viz convert"));
}

/// The modes of the threads and of the values, as (extent, stride).
type Side = [Vec<(i64, i64)>; 2];

fn spelled(side: &Side) -> String {
    let half = |pick: fn(&(i64, i64)) -> i64| {
        let list = |modes: &Vec<_>| {
            modes.iter().map(|it| pick(it).to_string()).collect::<Vec<_>>().join(",")
        };
        format!("(({}),({}))", list(&side[0]), list(&side[1]))
    };
    format!("{}:{}", half(|it| it.0), half(|it| it.1))
}

/// Each thread's elements.
fn held([threads, values]: &Side) -> Vec<Vec<i64>> {
    let sums = |modes: &[(i64, i64)]| {
        let step = |sums: Vec<i64>, &(extent, stride): &(i64, i64)| {
            (0..extent).flat_map(|at| sums.iter().map(move |sum| sum + at * stride)).collect()
        };
        modes.iter().fold(vec![0], step)
    };
    let values = sums(values);
    sums(threads).iter().map(|first| values.iter().map(|it| first + it).collect()).collect()
}

/// FROM has seven digits of a tile and two more that repeat it. TO exchanges some of the nine, and
/// may repeat or overlap in one more.
fn sides() -> impl Strategy<Value = [Side; 2]> {
    let digits = prop_oneof![Just(2), Just(3)].prop_flat_map(|last| {
        let own = (0..6).map(|bit| (2, 1 << bit)).chain([(last, 64), (2, 0), (2, 0)]);
        Just(own.collect::<Vec<_>>()).prop_shuffle()
    });
    let exchanges = (0..7_usize).prop_flat_map(|low| prop::collection::vec((low..9, low..9), 0..4));
    let change = prop::option::weighted(0.3, (0..9_usize, 0..3_i64));
    (digits, exchanges, change, 5..7_usize).prop_map(|(from, exchanges, change, cut)| {
        let mut to = from.clone();
        exchanges.into_iter().for_each(|(left, right)| to.swap(left, right));
        change.into_iter().for_each(|(at, stride)| to[at].1 = stride);
        [from, to].map(|modes| [modes[..cut].to_vec(), modes[cut..].to_vec()])
    })
}

/// The C expression at these threads and values, by the C++ reader.
fn evaluated<'a>(formula: &str, slots: impl Iterator<Item = &'a (usize, usize)>) -> Vec<i64> {
    let cells: Vec<_> = slots.map(|(t, v)| format!("f({t},{v})")).collect();
    let program = format!(
        "constexpr int f(int t, int v) {{ return {formula}; }}\nmake_tuple({})",
        cells.join(",")
    );
    let text = run(&["eval", &program]).output();
    text.trim().trim_matches(['(', ')']).split(',').map(|it| it.parse().unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn conversions_agree_with_brute_force(sides in sides()) {
        let ([from, to], [from_text, to_text]) = (sides.each_ref().map(held), sides.each_ref().map(spelled));
        let found = convert(&from_text, &to_text, &["--json"]).json();
        let distance = |thread: usize, value: usize, element: &i64| {
            let holders = || (0..from.len()).filter(|&other| from[other].contains(element));
            let tests = [
                from.get(thread).and_then(|own| own.get(value)) == Some(element),
                holders().any(|other| other == thread),
                holders().any(|other| other / 32 == thread / 32),
                holders().count() > 0,
            ];
            tests.iter().position(|&holds| holds).unwrap_or(4)
        };
        let slots: Vec<_> = (0..to[0].len()).flat_map(|v| (0..to.len()).map(move |t| (t, v))).collect();
        let farthest = slots.iter().map(|&(t, v)| distance(t, v, &to[t][v])).max().unwrap();
        if farthest == 4 {
            prop_assert!(found["error"]["message"].as_str().unwrap().contains("no thread holds"));
            return Ok(());
        }
        prop_assert_eq!(&found["kind"], ["same", "registers", "shuffle", "shared"][farthest]);
        let sources: Vec<_> = slots.iter().map(|&(t, v)| numbers(&found["sources"][t][v])).collect();
        for (&(t, v), source) in slots.iter().zip(&sources) {
            let (thread, value) = (source[0] as usize, source[1] as usize);
            prop_assert_eq!(from[thread][value], to[t][v]);
            let travelled = [(thread, value) == (t, v), thread == t, thread / 32 == t / 32, true];
            prop_assert_eq!(travelled.iter().position(|&it| it), Some(distance(t, v, &to[t][v])));
        }
        for (field, part, modulus) in [("source_lane", 0, 32), ("source_value", 1, i64::MAX)] {
            if let Some(formula) = found[field].as_str() {
                let wanted: Vec<_> = sources.iter().step_by(13).map(|it| it[part] % modulus).collect();
                prop_assert_eq!(evaluated(formula, slots.iter().step_by(13)), wanted);
            } else {
                let is_binary = |side: &Side| side.concat().iter().all(|it| it.0 == 2);
                let is_linear = sides.iter().all(is_binary) && to.concat().iter().max() == from.concat().iter().max();
                prop_assert!(farthest == 3 || !is_linear, "no {}", field);
            }
        }
    }
}
