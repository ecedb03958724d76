//! Triton's types as input. tests/outside/triton.rs holds them against the real Triton.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::readers::{folder, run_in, with_file};
use crate::support::{run, run_with_input, seeded};

const PIPELINE: &str = "tests/inputs/pipeline.ttgir";
const MMA: &str = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 1], instrShape = [16, 8]}>";

fn blocked(fields: &str) -> String {
    format!(
        "#ttg.blocked<{{sizePerThread = [1, 2], threadsPerWarp = [8, 4], warpsPerCTA = [1, 1], order = [1, 0]{fields}}}>"
    )
}

fn swizzled(shape: &str, [vector, per_phase, phases]: [u32; 3]) -> String {
    format!(
        "!ttg.memdesc<{shape}, #ttg.swizzled_shared<{{vec = {vector}, perPhase = {per_phase}, maxPhase = {phases}, order = [1, 0]}}>>"
    )
}

fn operand(shape: &str, index: u32) -> String {
    format!("tensor<{shape}, #ttg.dot_op<{{opIdx = {index}, parent = {MMA}, kWidth = 2}}>>")
}

fn in_pipeline(args: &[&str]) -> crate::support::Run {
    run(&[args, &["-f", PIPELINE]].concat())
}

fn instructions(report: &Value) -> Vec<String> {
    let name = |it: &Value| format!("{} {}", it["instruction"].as_str().unwrap(), it["width"]);
    report["accesses"].as_array().unwrap_or_else(|| panic!("{report}")).iter().map(name).collect()
}

#[test]
fn types_equal_the_layouts_that_cute_has_for_the_same_hardware() {
    let atom = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
    let nvmma =
        "#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = true, elementBitWidth = 16}>";
    let old = "#triton_gpu.shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0], hasLeadingOffset = false}>";
    let one_cta = blocked(", CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [1, 0]");
    let xored = "#ttg.shared_linear<{offset = [[0, 1], [0, 2], [1, 1], [2, 2]], block = []}, alignment = 16>";
    let padded = "#ttg.padded_shared<[8:+2] {order = [1, 0], shape = [4, 8]}>";
    for (triton, cute) in [
        (format!("tensor<16x8xf32, {MMA}>"), &*format!("{atom}.get_layoutC_TV()")),
        (operand("16x16xf16", 0), &format!("{atom}.get_layoutA_TV()")),
        (
            format!("!ttg.memdesc<128x16xf16, {nvmma}, #ttg.shared_memory>"),
            "tile_to_shape(GMMA::Layout_MN_SW128_Atom<half_t>{}, (128,16), (1,0))",
        ),
        (format!("tensor<16x64xf16, {old}>"), "Sw<3,3,3> o (16,64):(64,1)"),
        (format!("tensor<8x8x!tt.ptr<f8E4M3FNUZ, 1>, {one_cta}>"), "((4,8),2):((16,1),8)"),
        (format!("!ttg.memdesc<4x4xf32, {xored}>"), "Sw<2,0,2> o (4,4):(4,1)"),
        (format!("!ttg.memdesc<3x4x8xf32, {padded}>"), "(3,4,8):(40,10,1)"),
    ] {
        run(&["equal", &triton, cute]).output();
    }
}

#[test]
fn what_is_not_modelled_is_refused_with_its_cause() {
    let tensor = |layout: &str| format!("tensor<8x8xf16, {layout}>");
    let memdesc = |layout: &str| format!("!ttg.memdesc<8x64xi8, {layout}>");
    let linear = |first: &str| {
        let lanes = "lane = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]]";
        tensor(&format!("#ttg.linear<{{register = [{first}], {lanes}, warp = [], block = []}}>"))
    };
    let nvmma =
        |fields: &str| memdesc(&format!("#ttg.nvmma_shared<{{transposed = false, {fields}}}>"));
    for (text, cause) in [
        (tensor(&blocked(", CGALayout = [[1, 0]]")), "several CTAs"),
        (tensor(&blocked(", CTAsPerCGA = [2, 1]")), "several CTAs"),
        (tensor(&blocked(", skew = 2")), "`skew`"),
        (tensor(&blocked(", order = [0, 1]")), "`order`"),
        (tensor(&blocked("").replace("[8, 4]", "[8, 8]")), "NVIDIA's have 32"),
        (tensor(&blocked("").replace("[1, 0]", "[1, 1]")), "each dimension once"),
        (tensor(&blocked("")).replace("8x8", "8x24"), "no power of two"),
        (tensor(&blocked("")).replace("8x8", "8"), "one entry for each dimension"),
        (tensor("#ttg.amd_mfma<{version = 3}>"), "#ttg.amd_mfma is no layout"),
        (tensor("#ttg.generic_linear<{register = []}>"), "#ttg.generic_linear is no layout"),
        (tensor(&MMA.replace("Major = 2", "Major = 1")), "version 1"),
        (tensor("#blocked"), "`#blocked` is not defined"),
        (
            format!("#a = #ttg.slice<{{dim = 0, parent = #a}}>\n{}", tensor("#a")),
            "made from itself",
        ),
        (format!("#a = {MMA}\n#a = {}\n{}", blocked(""), tensor("#a")), "two definitions"),
        (format!("#a = #b1\n#a = #b\n#b1 = {MMA}\n{}", tensor("#a")), "two definitions"),
        (format!("right_inverse({})", tensor(MMA)), "without `right_inverse`"),
        (format!("size(\n{}\n)", tensor(MMA)), "without `size`"),
        (format!("{}(3, 1)", tensor(MMA)), "without `3`"),
        (format!("Sw<1,1,2> o {}", swizzled("8x8xf16", [1, 1, 1])), "without `Sw<1,1,2>`"),
        (swizzled("2x8x8xf16", [1, 1, 1]).replace(">>", ">, 3x8x8>"), "does not say where"),
        (swizzled("4x8x8xf16", [1, 1, 1]).replace(">>", ">, 3x8x8>"), "does not fit"),
        (
            format!(
                "module {{ttg.target = \"cuda:80\"}}\nmodule {{ttg.target = \"cuda:90\"}}\n{}",
                tensor(MMA)
            ),
            "different GPUs",
        ),
        ("tensor<8x8xf16>".to_owned(), "has no layout"),
        (blocked(""), "no shape"),
        (linear("[1, 1]"), "several dimensions"),
        (linear("[0, 2]"), "repeats or leaves out"),
        (nvmma("swizzlingByteWidth = 128, elementBitWidth = 8"), "8 rows of 128 elements"),
        (nvmma("swizzlingByteWidth = 32, elementBitWidth = 16"), "8-bit elements"),
        (nvmma("swizzlingByteWidth = 32, elementBitWidth = 8, fp4Padded = true"), "fp4Padded"),
        (memdesc("#ttg.shared<{order = [1, 0], hasLeadingOffset = true}>"), "nvmma_shared"),
        (memdesc("#ttg.padded_shared<[64:+3] {order = [1, 0]}>"), "powers of two"),
        (memdesc("#ttg.shared_linear<{offset = [[0, 1], [0, 1]]}>"), "one offset"),
        (swizzled("8x16xf16", [8, 1, 8]).replace(">>", ">, mutable, 8x64>"), "does not say where"),
        (
            format!("module attributes {{ttg.target = \"hip:gfx942\"}} {{\n{}", tensor(MMA)),
            "NVIDIA's GPUs",
        ),
    ] {
        let error = run(&["eval", &text]).error();
        assert!(error.contains(cause), "{text}\n{error}");
    }
}

#[test]
fn a_type_that_is_cut_short_is_an_error() {
    let whole = operand("16x16x!tt.ptr<f16>", 0);
    for end in (1..whole.len()).step_by(3) {
        run(&["eval", &whole[..end]]).error();
    }
}

#[test]
fn what_is_copied_along_with_a_type_changes_nothing() {
    let tensor = format!("tensor<16x8xf32, {MMA}>");
    let alone = run(&["eval", &tensor]).output();
    for text in [
        format!("-> {tensor} loc(#loc7)"),
        format!("({tensor}), // the sum"),
        format!("```mlir\r\n#mma = {MMA}\r\ntensor<16x8xf32, #mma>\r\n```\r\n"),
        format!("k.ttgir:12:  scf.yield %n, %sum#1 : i32, {tensor}"),
    ] {
        assert_eq!(run_with_input(&["eval", "-"], text.as_bytes()).output(), alone, "{text}");
    }
    assert_eq!(run(&["eval", &format!("8:1 // as {tensor}")]).output(), "8:1\n");
}

#[test]
fn an_alias_that_two_files_use_names_neither() {
    let file = |name, layout: &str| {
        format!("#a = {layout}\n{name} = arith.negf %x : tensor<16x8xf32, #a>")
    };
    let (one, other) = (file("%one", MMA), file("%other", &blocked("")));
    let files = folder(&[("1.ttgir", &one), ("2.ttgir", &other)]);
    let answer = run_in(&files, &["eval", "-f", "%/1.ttgir", "-f", "%/2.ttgir", "#a"]);
    assert!(answer.error().contains("stands for 2 types"));
}

#[test]
fn a_loop_that_is_cut_short_names_no_variable() {
    let text = format!("%a = scf.for -> (tensor<16x8xf32, {MMA}>) iter_args");
    assert!(with_file("k.ttgir", text, &["eval", "x"]).error().contains("unknown name"));
}

#[test]
fn a_line_with_two_types_needs_a_pick() {
    let (tile, tensor) = (swizzled("16x16xf16", [1, 1, 1]), operand("16x16xf16", 0));
    let line = format!(
        "%1 = ttg.local_load %0 : {tile} -> {tensor} loc(\"tensor<2xi8>\") // tensor<4xi8>"
    );
    assert!(run(&["eval", &line]).error().contains("holds 2 types"));
    let picked = run_with_input(&["eval", "-", "--pick", "2"], line.as_bytes());
    assert_eq!((&picked.stdout, &*picked.stderr), (&run(&["eval", &tensor]).output(), ""));
}

#[test]
fn a_files_values_have_the_types_of_their_operations_results() {
    let listing = in_pipeline(&["info", "--json"]).json();
    let names =
        |list: &str| Vec::from_iter(listing[list].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(
        json!(names("values")),
        json!([
            "%pointers",
            "%stages",
            "%stage",
            "%copy",
            "%half",
            "%loop#1",
            "%carried",
            "%a",
            "%t@14",
            "%t@18",
            "%loaded",
            "%wide",
            "%narrow",
            "%again#1",
            "%sum.0",
            "%later"
        ])
    );
    assert_eq!(names("skipped"), ["%quarter"]);
    for (name, first_row) in [
        ("%loaded", "of half_t"),
        ("%wide", "of float"),
        ("%pointers", "of pointers"),
        ("%narrow", "of half_t"),
        ("%sum.0", "of float"),
    ] {
        assert!(in_pipeline(&["info", name]).output().lines().next().unwrap().ends_with(first_row));
    }
    in_pipeline(&["equal", "%half", "Sw<2,3,3> o 16 o (32,16):(32,1)"]).output();
    in_pipeline(&["equal", "%later", "Sw<2,3,3> o 1024 o (2,32,32):(1024,32,1)"]).output();
    assert!(in_pipeline(&["eval", "%t"]).error().contains("%t@18"));
    assert!(in_pipeline(&["eval", "#shared"]).error().contains("%stages"));
    assert!(in_pipeline(&["eval", "stage"]).error().contains("`%stage`"));
    in_pipeline(&["equal", "#mma", "tensor<32x8xf32, #mma>"]).output();
}

#[test]
fn a_pipelines_copy_and_slice_are_judged_and_verified() {
    let accesses = ["--json", "%stages", "--write", "%copy", "--read", "%a via %half"];
    let report = in_pipeline(&[&["banks"], &accesses[..]].concat()).json();
    assert_eq!(instructions(&report), ["cp.async 16", "ldmatrix 16"]);
    // Three stages of 2,048 bytes are written, and half of one is read.
    assert_eq!((&report["wavefronts"], &report["ok"]), (&json!(48 + 8), &json!(true)));
    let verified = in_pipeline(&[&["verify"], &accesses[..]].concat()).json();
    assert_eq!((&verified["elements_read"], &verified["ok"]), (&json!(512), &json!(true)));
    for (args, cause) in [
        (["banks", "%stage", "--read", "%a"], "the tensor is 32x16, but the tile is 32x32"),
        (["banks", "%stage", "--read", "%pointers"], "a tensor of pointers"),
        (["banks", "%a", "--read", "rows"], "is in registers"),
        (["banks", "%stage", "--read", "wgmma"], "which of its dimensions is K"),
        (["sectors", "(32,32):(32,1)", "--read", "%loaded"], "global memory"),
    ] {
        assert!(in_pipeline(&args).error().contains(cause), "{args:?}");
    }
}

#[test]
fn the_instruction_follows_the_layouts_and_the_target() {
    let chosen = |tile: &str, tensor: &str, arch: &str| {
        instructions(
            &run(&["banks", tile, "--read", tensor, "--write", tensor, "--arch", arch, "--json"])
                .json(),
        )
    };
    let (plain, a, b) =
        (swizzled("16x16xf16", [1, 1, 1]), operand("16x16xf16", 0), operand("16x16xf16", 1));
    assert_eq!(chosen(&plain, &a, "90"), ["ldmatrix 16", "stmatrix 16"]);
    assert_eq!(chosen(&plain, &b, "80"), ["ldmatrix.trans 16", "st 2"]);
    assert_eq!(chosen(&swizzled("16x16xf16", [1, 1, 8]), &a, "90"), ["ld 2", "st 2"]);
    // No offset shows this padding.
    let padded =
        "!ttg.memdesc<16x16xf16, #ttg.padded_shared<[256:+8] {order = [1, 0], shape = [16, 16]}>>";
    assert_eq!(chosen(padded, &a, "90"), ["ld 4", "st 4"]);
    let bytes = [swizzled("32x32xi8", [1, 1, 1]), operand("32x32xi8", 1)];
    assert!(
        run(&["banks", &bytes[0], "--read", &bytes[1], "--arch", "100"])
            .error()
            .contains("cannot know")
    );
}

#[test]
fn the_usual_swizzles_are_written_as_triton_writes_them() {
    let first = |accesses: &[&str]| {
        let tile = swizzled("2x32x64xf16", [1, 1, 1]);
        run(&[&["solve", "--json", &tile], accesses].concat()).json()["solutions"][0]["triton"]
            .clone()
    };
    assert_eq!(
        first(&["--read", &operand("32x64xf16", 1)]),
        "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>"
    );
    assert_eq!(
        first(&["--read", &operand("32x64xf16", 0), "--write", "tma"]),
        "#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>"
    );
}

#[test]
fn a_padded_memdesc_is_solved_without_its_padding() {
    let tile =
        "!ttg.memdesc<32x64xf16, #ttg.padded_shared<[256:+8] {order = [1, 0], shape = [32, 64]}>>";
    let report = run(&["solve", "--json", tile, "--read", &operand("32x64xf16", 0)]).json();
    let best = &report["solutions"][0];
    assert_eq!((&report["before"]["worst_ways"], &best["conflicts"]), (&json!(4), &json!(0)));
    assert_eq!((&best["bytes"], &best["whole_buffer"]), (&json!(4096), &json!(false)));
    assert!(best["triton"].as_str().unwrap().starts_with("#ttg.swizzled_shared"));
}

/// A tensor of 32 x 32 whose five lanes and five registers take these bits of the index.
fn spread_over(bits: &[usize]) -> String {
    let bases: Vec<_> = bits.iter().map(|bit| [(1 << bit) % 32, (1 << bit) / 32]).collect();
    let (lanes, registers) = bases.split_at(5);
    format!(
        "tensor<32x32xf32, #ttg.linear<{{register = {registers:?}, lane = {lanes:?}, warp = [], block = []}}>>"
    )
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_solutions_attribute_reads_back_with_its_layout_and_its_cost(
        orders in proptest::array::uniform2(Just(Vec::from_iter(0..10)).prop_shuffle())
    ) {
        let [written, read] = orders.map(|bits| spread_over(&bits));
        let ask = |command, tile: &str| run(&[command, tile, "--write", &written, "--read", &read, "--json"]).json();
        let report = ask("solve", &swizzled("32x32xf32", [1, 1, 1]));
        for solution in report["solutions"].as_array().unwrap() {
            let Some(attribute) = solution["triton"].as_str() else {
                // Triton pads only by powers of two.
                prop_assert_eq!(&solution["kind"], "padding");
                continue;
            };
            let tile = format!("!ttg.memdesc<32x32xf32, {attribute}>");
            run(&["equal", &tile, solution["layout"].as_str().unwrap()]).output();
            prop_assert_eq!(&ask("banks", &tile)["wavefronts"], &solution["wavefronts"]);
        }
    }
}

#[test]
fn tensors_of_other_tiles_or_other_threads_do_not_compare() {
    let tensor = |shape: &str, warps: u32| {
        format!(
            "tensor<{shape}xf32, #ttg.blocked<{{sizePerThread = [1, 1], threadsPerWarp = [32, 1], \
             warpsPerCTA = [{warps}, 1], order = [0, 1]}}>>"
        )
    };
    run(&["equal", &tensor("256x4", 4), &tensor("256x4", 4)]).output();
    for other in [tensor("256x4", 8), tensor("512x2", 4)] {
        let error = run(&["equal", &tensor("256x4", 4), &other]).error();
        assert!(error.contains("128 threads over 256"), "{error}");
    }
}
