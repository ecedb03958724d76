//! TMA's atoms and boxes, and the descriptors of the tensor cores.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{run, seeded};

const HALVES: &str = "make_gmem_ptr<half_t>(nullptr)";

fn cpp(command: &str, program: &str) -> crate::support::Run {
    run(&[command, "--ints", "cpp", program])
}

fn matrix(strides: &str) -> String {
    format!("auto m = make_tensor({HALVES}, make_shape(768,640), make_stride({strides})); ")
}

fn atoms(name: &str, shape: &str) -> String {
    format!("tile_to_shape(GMMA::Layout_{name}_Atom<half_t>{{}}, {shape})")
}

fn banks(tile: &str, flags: &[&str]) -> Value {
    run(&[&["banks", tile, "--json"], flags].concat()).json()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no `{wanted}` in\n{text}");
}

#[test]
fn info_gives_the_descriptor_and_a_better_order() {
    let program = |order: &str| {
        let shared = atoms("MN_SW64", &format!("Shape<_96,_32>{{}}{order}"));
        format!("{}make_tma_copy(SM90_TMA_LOAD{{}}, m, {shared})", matrix("_1{}, 776"))
    };
    let answer = run(&["info", "--json", "--ints", "cpp", &program("")]).json();
    let descriptor = json!({"dims": [768, 640], "strides": [1552], "box": [32, 8], "swizzle": 64,
        "swizzle_base": 16, "element_bytes": 2});
    assert_eq!((&answer["descriptor"], &answer["tma_instructions"]), (&descriptor, &json!(12)));
    assert_has(&cpp("info", &program("")).output(), "4 times as large, for 3 instructions");
    let reordered = cpp("info", &program(", Step<_2,_1>{}")).output();
    assert!(reordered.contains("3 instructions") && !reordered.contains("tiled"), "{reordered}");
}

#[test]
fn an_atom_is_drawn_as_the_box_of_each_element() {
    let shared = "Layout<Shape<_8,_4>, Stride<_1,_8>>{}";
    let program = format!(
        "{}make_tma_copy(SM90_TMA_LOAD_MULTICAST{{}}, m, {shared}, _2{{}})",
        matrix("_1{}, 768")
    );
    let picture = cpp("print", &program).output().replace('│', " ");
    let row: Vec<_> =
        picture.lines().find(|it| it.starts_with('7')).unwrap().split_whitespace().collect();
    assert_eq!(row, ["7", "0", "0", "1", "1"], "{picture}");
}

#[test]
fn what_cute_asserts_is_refused_and_what_it_misses_warns() {
    let copy = |strides: &str, shared: &str| {
        cpp("eval", &format!("{}make_tma_copy(SM90_TMA_LOAD{{}}, m, {shared})", matrix(strides)))
    };
    let plain = "Layout<Shape<_32,_8>>{}";
    assert_has(&copy("640, _1{}", plain).error(), "Majorness");
    assert_has(&copy("_1{}, 772", plain).error(), "1544 bytes");
    assert_has(&copy("_1{}, 768", "Layout<Shape<_8,Int<320>>>{}").error(), "extent of 320");
    let in_elements = "composition(Swizzle<3,3,3>{}, Layout<Shape<_64,_8>>{})";
    assert_has(&copy("_1{}, 768", in_elements).error(), "no swizzle Sw<3,3,3>");

    let wide = "composition(Swizzle<1,4,3>{}, Layout<Shape<_64,_8>>{})";
    for (shared, rule) in [("Layout<Shape<_4,_8>>{}", "multiple of 16"), (wide, "at most 32")] {
        let run = copy("_1{}, 768", shared);
        assert!(run.status == 0 && run.stderr.contains(rule), "{run:?}");
    }
}

#[test]
fn a_stage_that_lost_its_flag_is_no_surprise_to_tma() {
    let stages =
        format!("{}auto s = {}; ", matrix("640, _1{}"), atoms("K_SW128", "Shape<_8,_64,_2>{}"));
    let atom = "make_tma_atom(SM90_TMA_LOAD{}, m, s(_,_,0), Shape<_8,_64>{})";
    assert_eq!(cpp("eval", &format!("{stages}{atom}")).stderr, "");
    let refusal = cpp("eval", &format!("{stages}{}", atom.replace("_8,_64", "_8,_32"))).error();
    assert!(refusal.starts_with("error: the tile has"), "{refusal}");
    assert_has(&cpp("eval", &format!("{stages}s(_,_,0)")).stderr, "breaks its law");
}

#[test]
fn the_type_of_an_atom_needs_no_extents_and_has_no_descriptor() {
    let program = format!(
        "using T = decltype(make_tma_copy(SM90_TMA_LOAD{{}}, make_tensor({HALVES}, \
         Shape<int,int>{{}}, Stride<int64_t,_1>{{}}), {})); T{{}}",
        atoms("K_SW64", "Shape<_16,_64>{}")
    );
    assert_has(&cpp("info", &program).output(), "32 x 16 before any multicast");
    assert!(run(&["info", "--json", &program]).json()["descriptor"].is_null());
}

#[test]
fn fractions_stay_exact_until_a_run_time_index_rounds_them() {
    for (program, value) in [
        ("(_8,_3):(_1/_4@0,_1@1)", "(_8,_3):(_1/_4@0,_1@1)"),
        ("zipped_divide(_16:_1/_4@0, _8)", "(_8,_2):(_1/_4@0,_2@0)"),
        ("E<1>{} * R<3,4>{}", "_3/_4@1"),
        ("R<3,4>{} * (E<1>{} * _2{})", "_3/_2@1"),
        ("coalesce((_2,_4):(_1/_4@0,_1/_2@0))", "_8:_1/_4@0"),
        ("auto a = (_8,_3):(_1/_4@0,_1@1); a(_6,_2)", "(_3/_2,_2)"),
        ("auto a = (_8,_3):(_1/_4@0,_1@1); a(6,2)", "(1,2)"),
    ] {
        assert_eq!(cpp("eval", program).output().trim(), value, "{program}");
    }
    assert_has(&cpp("eval", "R<1,0>{}").error(), "zero");
    assert_has(&cpp("eval", "composition((_8,_8):(_1,_8), _4:_1/_2@0)").error(), "fraction");
}

#[test]
fn an_atom_is_held_to_the_layout_that_it_is_made_for() {
    let [by_default, reordered, narrow] =
        [("MN_SW128", ""), ("MN_SW128", ", Step<_2,_1>{}"), ("MN_SW64", "")]
            .map(|(name, order)| atoms(name, &format!("Shape<_128,_16>{{}}{order}")));
    let [small_boxes, atom] = [&by_default, &reordered]
        .map(|it| format!("{}make_tma_copy(SM90_TMA_LOAD{{}}, m, {it})", matrix("_1{}, 768")));
    let judged = |tile: &str| banks(tile, &["--ints", "cpp", "--write", &atom]);
    assert_eq!(judged(&reordered)["ok"], true);
    assert_has(&judged(&by_default)["faults"].to_string(), "other boxes");
    for command in ["banks", "verify"] {
        run(&[command, &reordered, "--ints", "cpp", "--write", &small_boxes]).output();
    }
    assert_has(&judged(&narrow)["faults"].to_string(), "not the 128-byte swizzle one");
    assert_has(&run(&["banks", &by_default, "--ints", "cpp", "--read", &atom]).error(), "--write");
}

#[test]
fn the_type_of_an_atom_holds_a_tile_to_its_box() {
    let made_for = atoms("MN_SW128", "Shape<_128,_64>{}, Step<_2,_1>{}");
    let atom = format!(
        "decltype(make_tma_copy(SM90_TMA_LOAD{{}}, make_tensor({HALVES}, Shape<int,int>{{}}, \
         Stride<_1,int>{{}}), {made_for})){{}}"
    );
    let faults =
        |tile: &str| banks(tile, &["--ints", "cpp", "--write", &atom])["faults"].to_string();
    assert_eq!(faults(&made_for), "[]");
    assert_has(&faults(&atoms("MN_SW128", "Shape<_128,_64>{}")), "64 adjacent rows of 128 bytes");
    assert_has(&faults(&atoms("K_SW128", "Shape<_128,_64>{}")), "contiguous along mode 0");
}

#[test]
fn a_multicast_past_the_mask_warns() {
    let load = |blocks| {
        let shared = "Layout<Shape<_64,_64>>{}";
        let made =
            format!("make_tma_copy(SM90_TMA_LOAD_MULTICAST{{}}, m, {shared}, _{blocks}{{}})");
        cpp("eval", &(matrix("_1{}, 768") + &made)).stderr
    };
    assert_eq!(load(16), "");
    assert_has(&load(32), "a multicast reaches 16");
}

#[test]
fn an_atom_is_found_in_a_tile_of_any_form() {
    let stage = atoms("K_SW64", "Shape<_128,_32>{}");
    let atom = format!("{}make_tma_copy(SM90_TMA_LOAD{{}}, m, {stage})", matrix("640, _1{}"));
    let judged = |command, tile: &str| run(&[command, tile, "--ints", "cpp", "--write", &atom]);
    let staged = atoms("K_SW64", "Shape<_128,_32,_3>{}");
    let partitioned =
        "UMMA::tile_to_mma_shape(UMMA::Layout_K_SW64_Atom<half_t>{}, ((_64,_16),_2,_2,_3))";
    for (tile, copies) in [
        (partitioned, "3 stages"),
        (
            &format!("group_modes<0,2>(make_tensor(make_smem_ptr<half_t>(nullptr), {staged}))"),
            "3 stages",
        ),
        (&atoms("K_SW64", "Shape<_256,_96>{}"), "6 parts"),
    ] {
        assert_has(&judged("banks", tile).output(), &format!("{copies} takes 1 instruction"));
        assert_has(&judged("verify", tile).output(), "elements are right");
    }
    assert_has(&judged("banks", &atoms("K_SW64", "Shape<_64,_64>{}")).stdout, "another shape");
    assert_has(&judged("banks", &atoms("K_SW64", "Shape<_192,_32>{}")).stdout, "do not make up");
    let repeated = "Sw<2,4,3> o smem_ptr[16b](unset) o (_128,_32,_2):(_32,_1,_0)";
    assert_has(&judged("banks", repeated).stdout, "overlap");
}

#[test]
fn what_cannot_be_read_as_a_matrix_of_dense_elements_is_refused() {
    let tile = format!(
        "make_tensor(make_smem_ptr<half_t>(nullptr), {})",
        atoms("K_SW64", "Shape<_128,_32,_3>{}")
    );
    let load = format!(
        "{}make_tma_copy(SM90_TMA_LOAD{{}}, m, {tile}(_,_,0).layout())",
        matrix("640, _1{}")
    );
    let refusal =
        |tile: &str, side, access| run(&["banks", "--ints", "cpp", tile, side, access]).error();
    let grouped = format!("group_modes<0,2>({tile})");
    assert_has(&refusal(&grouped, "--write", "tma"), "may be a whole stage");
    assert_has(&refusal(&grouped, "--read", "wgmma"), "may be a whole stage");
    let by_box = format!("{load}.get_slice(0).partition_D({tile})");
    assert_has(&refusal(&by_box, "--write", "tma"), "may be a whole stage");
    let mma = "make_tiled_mma(SM90_64x8x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{})";
    let fragment = format!("{mma}.get_slice(0).partition_fragment_A({tile})");
    assert_has(&refusal(&fragment, "--read", "wgmma"), "holds descriptors");
    let sparse = "make_tma_copy<half_t>(SM90_TMA_LOAD{}, make_tensor(make_gmem_ptr<sparse_elem<2, \
                  half_t>>(nullptr), make_shape(64,64), make_stride(64,_1{})), \
                  GMMA::Layout_K_SW64_SpAtom<half_t, 2>{}, Shape<_8,_64>{}, _1{})";
    assert_has(&refusal(&atoms("K_SW64", "Shape<_8,_32>{}"), "--write", sparse), "sparse elements");
}

#[test]
fn elements_that_are_one_in_both_memories_move_once() {
    let shared = "Layout<Shape<_32,Shape<_16,_3>>, Stride<_1,Stride<_0,_64>>>{}";
    let load = |stride: &str| {
        format!(
            "make_tma_atom(SM90_TMA_LOAD{{}}, make_tensor(make_gmem_ptr<float>(nullptr), make_shape(96, \
             make_shape(_16{{}},9)), make_stride(_1{{}}, make_stride({stride},96))), {shared}, Shape<_32,_48>{{}})"
        )
    };
    let answer = run(&["info", "--json", "--ints", "cpp", &load("_0{}")]).json();
    assert_eq!(answer["tma_instructions"], 3);
    let window = ["--rows", "0..1", "--cols", "15..18"];
    let picture = run(&[&["print", "--ints", "cpp", &load("_0{}")], &window[..]].concat()).output();
    assert!(picture.contains("0  0│ 1 1"), "{picture}");
    let judged =
        |stride| banks(shared, &["--ints", "cpp", "--dtype", "f32", "--write", &load(stride)]);
    assert_eq!(judged("_0{}")["ok"], true);
    assert_has(&judged("864")["faults"].to_string(), "overlap");
    let typed = format!("decltype({}){{}}", load("_0{}"));
    let refusal =
        run(&["banks", shared, "--ints", "cpp", "--dtype", "f32", "--write", &typed]).error();
    assert_has(&refusal, "give the atom itself");
}

#[test]
fn the_order_that_is_advised_compiles_and_gives_its_count() {
    let advice = run(&["banks", &atoms("MN_SW64", "(96,32,2)"), "--write", "tma"]).output();
    assert_has(&advice, "Step<_2,_1,_3>, a box is 4 times as large, for 3 instructions");
    let reordered = atoms("MN_SW64", "(96,32,2), Step<_2,_1,_3>{}");
    assert_has(&run(&["banks", &reordered, "--write", "tma"]).output(), "takes 3 instructions");
}

#[test]
fn an_operand_is_an_a_if_it_has_an_instructions_rows() {
    for (tile, flags, role) in [
        ("Sw<3,3,3> o (320,64):(64,1)", ["f16", "wgmma"], "as A or B"),
        ("Sw<3,3,3> o (96,64):(64,1)", ["f16", "wgmma"], "as B"),
        ("Sw<3,5,3> o (64,256):(256,1)", ["e2m1", "tcgen05"], "as B"),
    ] {
        assert_has(&run(&["banks", tile, "--dtype", flags[0], "--read", flags[1]]).output(), role);
    }
}

#[test]
fn a_transactions_bytes_are_the_size_of_an_owning_tensor() {
    let like = |element, layout| {
        format!("make_tensor_like(make_tensor(make_smem_ptr<{element}>(nullptr), {layout}))")
    };
    for (element, layout, bytes) in [
        ("half_t", "GMMA::Layout_K_SW64_Atom<half_t>{}", "512"),
        ("half_t", "Layout<_9>{}", "32"),
        ("uint4_t", "Layout<_5>{}", "3"),
    ] {
        assert_eq!(
            cpp("eval", &format!("sizeof({})", like(element, layout))).output().trim(),
            bytes
        );
    }
    let view = format!("sizeof({}(_,0))", like("float", "Layout<Shape<_8,_2>>{}"));
    assert_has(&cpp("eval", &view).error(), "does not know the size");
}

#[test]
fn solve_pages_an_mmas_partition() {
    let flags = ["--dtype", "f16", "--write", "tma", "--read", "tcgen05", "--json"];
    let answer = run(&[&["solve", "((64,16),2,8):((128,1),8192,16)"], &flags[..]].concat()).json();
    let found = answer["solutions"][0]["layout"].as_str().unwrap();
    let cutes = "UMMA::tile_to_mma_shape(UMMA::Layout_K_SW128_Atom<half_t>{}, ((_64,_16),_2,_8))";
    assert_has(&run(&["equal", found, cutes]).output(), "equal at all");
}

#[test]
fn a_tensor_core_reads_only_its_own_types_modes_and_generations() {
    let wide = "tile_to_shape(UMMA::Layout_MN_SW128_32B_Atom<float>{}, (64,16))";
    let partitioned =
        "UMMA::tile_to_mma_shape(UMMA::Layout_K_SW64_Atom<half_t>{}, ((_64,_16),_2,_4,_3))";
    for (tile, flags, fault) in [
        ("Sw<3,1,3> o (64,16):(16,1)", "--dtype f64 --read wgmma", "no operands of double"),
        ("Sw<3,2,3> o (32,8):(1,32)", "--dtype tf32 --read wgmma", "must be along K"),
        ("Sw<3,2,3> o (32,8):(1,32)", "--dtype tf32 --read tcgen05", "have no 128-byte swizzle"),
        ("Sw<3,3,3> o (12,64):(64,1)", "--dtype f16 --read wgmma", "blocks of 8 x 16"),
        ("Sw<3,3,3> o (64,64):(64,1)", "--dtype f16 --read wgmma --arch 100a", "has no wgmma"),
        ("Sw<3,3,3> o (64,64):(64,1)", "--dtype f16 --read tcgen05 --arch 90a", "needs sm_100"),
        ("(8,128):(128,1)", "--dtype float_e3m2_t --read tcgen05", "takes a byte"),
        ("(8,128):(128,1)", "--dtype float_e3m2_t --write tma", "takes a byte"),
        (&atoms("K_INTER", "(128,8,3)"), "--write tma", ""),
        ("Sw<3,2,3> o ((64,32)):((32,1))", "--dtype f32 --write tma", ""),
        (wide, "--write tma --arch 90", "needs sm_100"),
        (wide, "--write tma --read tcgen05", ""),
        (partitioned, "--write tma --read tcgen05", ""),
    ] {
        let answer = banks(tile, &flags.split(' ').collect::<Vec<_>>());
        assert_eq!(answer["ok"], fault.is_empty(), "{tile} {flags}: {answer}");
        assert_has(&answer["faults"].to_string(), fault);
    }
}

#[test]
fn solve_prefers_fewer_instructions() {
    let tile = atoms("MN_SW128", "(128,64)");
    let answer = run(&["solve", &tile, "--write", "tma", "--read", "wgmma", "--json"]).json();
    let counts: Vec<_> = answer["solutions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["tma_instructions"].as_i64())
        .collect();
    assert!(counts[0] == Some(2) && counts.contains(&Some(16)) && counts.is_sorted(), "{answer}");
}

proptest! {
    #![proptest_config(seeded(40))]

    /// Every tiling of a hardware atom has boxes that cover it, and the offsets between its groups
    /// of lines that its own layout has.
    #[test]
    fn tiled_atoms_have_the_boxes_and_offsets_of_their_layouts(
        (name, line) in prop::sample::select(vec![("INTER", 8), ("SW32", 16), ("SW64", 32), ("SW128", 64)]),
        is_k_major: bool,
        k_first: bool,
        rows in prop::sample::select(vec![128, 192, 256]),
        k in prop::sample::select(vec![64, 128]),
    ) {
        let order = if k_first { "Step<_2,_1,_3>{}" } else { "Step<_1,_2,_3>{}" };
        let major = if is_k_major { "K" } else { "MN" };
        let tile = atoms(&format!("{major}_{name}"), &format!("({rows},{k},2), {order}"));
        let answer = banks(&tile, &["--write", "tma", "--read", "wgmma"]);
        let (tma, descriptor) = (&answer["accesses"][0], &answer["accesses"][1]["descriptor"]);
        let [width, height] = [0, 1].map(|axis| tma["box"][axis].as_i64().unwrap());
        prop_assert_eq!(width, line);
        prop_assert_eq!(width * height * tma["tma_instructions"].as_i64().unwrap(), rows * k);

        let bytes_to = |row: i64, k: i64| {
            let offset = run(&["eval", &format!("{tile}.layout_b()({row},{k},0)")]).output();
            json!(2 * offset.trim().trim_start_matches('_').parse::<i64>().unwrap())
        };
        let (leading, stride) = match (is_k_major, name) {
            (true, _) | (_, "INTER") => (bytes_to(0, 8), bytes_to(8, 0)),
            _ => (bytes_to(line, 0), bytes_to(0, 8)),
        };
        prop_assert_eq!((&descriptor["leading_bytes"], &descriptor["stride_bytes"]), (&leading, &stride));
        prop_assert_eq!(&descriptor["major"], major);
    }
}
