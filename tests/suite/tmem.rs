//! Tensor memory, and SM100's byte forms of `ldmatrix` and `stmatrix`.

use std::collections::HashSet;

use crate::support::{Run, run};

const EXAMPLE: &str = "examples/layouts/blackwell_tile.cute";

fn on_example(command: &str, args: &[&str]) -> Run {
    run(&[&[command, "-f", EXAMPLE], args].concat())
}

fn eval(program: &str) -> String {
    run(&["eval", "--ints", "cpp", program]).output().trim_end().to_owned()
}

/// The labels of a picture's row, by the number in its margin.
fn row(picture: &str, lane: usize) -> Vec<String> {
    let words = |line: &str| line.replace('│', " ").split_whitespace().map(str::to_owned).collect();
    let mut rows = picture.lines().map::<Vec<String>, _>(words);
    rows.find(|row| row.first() == Some(&lane.to_string())).expect("that lane")[1..].to_vec()
}

#[test]
fn a_pointer_keeps_its_place_in_a_column_in_the_top_bits() {
    assert_eq!(eval("make_tmem_ptr<half_t>(8) + 5"), "tmem_[16b](0x8000.000a)");
    assert_eq!(eval("make_tmem_ptr<half_t>() + 1 + 1"), "tmem_[16b](0x0000.0000)");
    assert_eq!(
        eval("make_tmem_ptr<uint8_t>() + TMEM::DP<uint8_t>{} * 3"),
        "tmem_[8b](0x0003.0000)"
    );
    let printed = "tmem_[16b](0x0060.0028) o (_4,_2):(_131072,_1)";
    assert_eq!(eval(printed), printed);
    assert_eq!(eval(run(&["eval", "--as", "cpp", printed]).output().trim_end()), printed);
}

#[test]
fn every_load_gives_each_cell_to_one_thread_of_the_warp_that_reaches_it() {
    for shape in ["32dp32b", "16dp32b", "16dp64b", "16dp128b", "16dp256b"] {
        let copy = format!(
            "make_tmem_copy(SM100_TMEM_LOAD_{shape}2x{{}}, \
             make_tensor<UMMA::tmem_frg_2sm<float>>(((_64,_32),_1,_1)))"
        );
        let (picture, mut seen) = (run(&["print", &copy]).output(), HashSet::new());
        for lane in 0..128 {
            for held in row(&picture, lane).chunks(2) {
                let thread: usize = held[0][1..].parse().unwrap();
                assert_eq!(thread / 32, lane / 32, "{shape}");
                assert!(seen.insert(held.to_vec()), "{shape}: {held:?}");
            }
        }
        assert_eq!(seen.len(), 64 * 32, "{shape}");
    }
}

#[test]
fn a_picture_names_the_element_in_each_lane_and_column() {
    let half_lanes = on_example("print", &["sums", "--cols", "5..7"]).output();
    assert_eq!(row(&half_lanes, 15), ["15,5", "15,6"]);
    assert_eq!(row(&half_lanes, 16), [".", "."]);
    assert_eq!(row(&half_lanes, 32), ["16,5", "16,6"]);
    // A pair puts the upper half of N below the lower, and a half takes a whole column.
    let pair = "make_tensor<UMMA::tmem_frg_2sm<half_t>>(((_64,_16),_1,_1))";
    let pair = run(&["print", pair, "--cols", "0..4"]).output();
    assert_eq!(row(&pair, 65), ["1,8", ".", "1,9", "."]);
    for format in ["svg", "latex"] {
        let figure = on_example(format, &["sums", "--rows", "32..34", "--cols", "0..2"]).output();
        assert!(figure.contains("17,1") && figure.contains("lane"), "{figure}");
    }
}

#[test]
fn info_counts_lanes_and_columns() {
    let moved = "make_tensor(sums.data() + 100, sums.layout())";
    let expected = serde_json::json!({
        "lanes": 64, "first_column": 100, "columns": 64, "allocation_columns": 256
    });
    assert_eq!(on_example("info", &[moved, "--json"]).json()["tensor_memory"], expected);
    let outside = on_example("info", &[&moved.replace("100", "460")]).error();
    assert!(outside.contains("column 512"), "{outside}");
}

#[test]
fn no_command_counts_banks_in_tensor_memory() {
    for command in ["banks", "solve", "sectors", "verify"] {
        for args in [["sums", "--read", "rows"], ["(64,64):(64,1)", "--write", "load"]] {
            let error = on_example(command, &args).error();
            assert!(error.contains("tensor memory, where"), "{command}: {error}");
        }
    }
}

#[test]
fn an_atom_that_leaves_the_tensor_is_refused_with_one_that_fits() {
    let copy = |op: &str| on_example("eval", &[&format!("make_tmem_copy({op}{{}}, sums)")]);
    let error = copy("SM100_TMEM_LOAD_32dp32b8x").error();
    let fitting = error.split("help: ").nth(1).and_then(|it| it.split(' ').next()).unwrap();
    assert!(copy(fitting).output().starts_with("TiledCopy"));
}

#[test]
fn a_copy_needs_the_atoms_own_cells_and_registers() {
    let copy = |arguments: &str| {
        let parts = "auto own = load.get_slice(70).partition_S(sums); \
                     auto held = make_tensor<float>(shape(load.get_slice(70).partition_D(sums)));";
        on_example("eval", &[&format!("{parts} copy({arguments})")])
    };
    assert!(copy("load, own, held").output().starts_with("2 x 64 bytes a thread, with tcgen05.ld"));
    assert!(copy("held, own").error().contains("no ordinary load or store"));
    let packed = "load, make_tensor(own.data(), make_layout(shape(own))), held";
    assert!(copy(packed).error().contains("moves the cells"));
    let shared = "load, own, make_tensor(make_smem_ptr<float>(nullptr), held.layout())";
    assert!(copy(shared).error().contains("needs registers"));
}

#[test]
fn a_kernels_parameter_can_come_from_its_callers_variable_of_that_name() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("kernel.cu");
    let source = "template <class T> void kernel(T sums) {
          Tensor placed = sums;
          placed.data() = allocate();
          auto own = placed(cute::block_rank_in_cluster(), _);
        }
        void host(int n) {
          Tensor sums = make_tensor(make_tmem_ptr<float>(), Shape<_8,_4>{}, Stride<_65536,_1>{});
          auto rows = make_layout(n);
          cutlass::launch_kernel_on_cluster(parameters, (void const*) kernel, sums, rows);
        }";
    std::fs::write(&file, source).unwrap();
    let eval = |args: &[&str]| run(&[&["eval", "-f", file.to_str().unwrap()], args].concat());
    assert_eq!(eval(&["--in", "host", "-Dn=5", "rows"]).output(), "5:_1\n");
    let own = eval(&["--in", "kernel", "-Dsums=host::sums", "-Dblock_rank_in_cluster=3", "own"]);
    assert!(own.stderr.contains("counts as lane 0") && !own.stderr.contains("not used"), "{own:?}");
    assert_eq!(own.output(), "tmem_[32b](0x0003.0000) o (_4):(_1)\n");
}

#[test]
fn a_source_that_is_copied_four_times_is_not_called_too_small() {
    let program = "auto held = make_tensor(make_tmem_ptr<uint8_t>(), \
                   Layout<Shape<_32,_16,_4>, Stride<_262144,_1,Int<8388608>>>{}); \
                   make_utccp_copy(SM100_UTCCP_4x32dp128bit_1cta{}, group_modes<0,3>(held))\
                   .get_slice(0).partition_S(group_modes<0,2>(make_tensor(\
                   make_smem_ptr<uint8_t>(nullptr), Shape<_32,_16>{}, Stride<_16,_1>{})))";
    let partition = run(&["eval", program]);
    assert_eq!((partition.status, &partition.stderr[..]), (0, ""));
}

fn byte_copy(op: &str) -> String {
    format!(
        "make_tiled_copy_C(Copy_Atom<SM100_{op}, uint8_t>{{}}, make_tiled_mma(\
         SM80_16x8x8_F32F16F16F32_TN{{}}, Layout<Shape<_2,_1>>{{}}, Tile<_32,_32,_8>{{}}))"
    )
}

#[test]
fn byte_matrices_deliver_what_their_atoms_say() {
    let tile = "(_128,_32):(_1,_128)";
    for (store, load) in [("U8x4", "U8x8"), ("U8x8", "U8x16"), ("U8x16", "U8x8")] {
        let (store, load) =
            (byte_copy(&format!("{store}_STSM_T")), byte_copy(&format!("{load}_LDSM_T")));
        // Against plain accesses, so that a mistake in both directions cannot cancel.
        for access in [["--write", &store], ["--read", &load]] {
            let report = run(&[&["verify", tile, "--json"], &access[..]].concat()).json();
            assert_eq!((&report["ok"], &report["elements_read"]), (&true.into(), &4096.into()));
        }
    }
}

#[test]
fn byte_matrices_are_counted_as_unmeasured() {
    let load = byte_copy("U8x16_LDSM_T");
    let banks =
        |args: &[&str]| run(&[&["banks", "(_128,_32):(_1,_144)", "--read", &load], args].concat());
    assert!(banks(&[]).stdout.contains("not measured on hardware"));
    for command in ["solve", "verify"] {
        let report = run(&[command, "(_128,_32):(_1,_144)", "--read", &load]);
        assert!(report.stdout.contains("not measured on hardware"), "{command}");
    }
    // A phase reads the columns 0, 1, 8, 9, 2, 3, 10 and 11, and 8 apart is the same banks.
    assert!(banks(&[]).stdout.starts_with("2-way conflict"));
    assert!(banks(&["--arch", "90"]).stdout.contains("needs sm_100"));
    let unpack = "make_tiled_copy_A(Copy_Atom<SM100_SU4_DU8x16_x4_LDSM_N, uint8_t>{}, \
                  make_tiled_mma(SM80_16x8x32_S32S8S8S32_TN{}))";
    assert_eq!(run(&["banks", "(_16,_32):(_48,_1)", "--read", unpack]).status, 0);
    assert!(run(&["verify", "(_16,_32):(_48,_1)", "--read", unpack]).error().contains("unpacks"));
}
