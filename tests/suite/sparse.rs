//! Sparse elements: their layouts count logical elements, and their addresses stored ones.

use proptest::prelude::*;

use crate::support::{run, seeded};

fn eval(text: &str) -> String {
    run(&["eval", "--ints", "cpp", text]).output().trim_end().to_owned()
}

fn offsets(text: &str) -> Vec<i64> {
    let answer = run(&["eval", "--json", "--values=4096", text]).json();
    answer["values"].as_array().unwrap().iter().map(|it| it.as_i64().unwrap()).collect()
}

const TILE: &str = "make_tensor(make_smem_ptr<sparse_elem<2, half_t>>(nullptr), \
                    GMMA::Layout_K_SW64_SpAtom<half_t, 2>{})";

proptest! {
    #![proptest_config(seeded(12))]

    /// The dense atom is what is stored, so logical column `k` is its column `k / sparsity`.
    #[test]
    fn a_logical_element_lies_at_the_stored_one(
        atom in prop::sample::select(&["K_INTER", "K_SW32", "K_SW128", "MN_SW64", "MN_SW128"][..]),
        stored in prop::sample::select(&["half_t", "uint8_t", "tfloat32_t"][..]),
        sparsity in prop::sample::select(&[2_usize, 4][..]),
    ) {
        let dense = format!("GMMA::Layout_{atom}_Atom<{stored}>{{}}");
        let rows: usize = eval(&format!("size<0>({dense})"))[1..].parse().unwrap();
        let dense = offsets(&format!("make_tensor(make_smem_ptr<{stored}>(nullptr), {dense})"));
        let expected: Vec<_> = dense.chunks(rows).flat_map(|column| column.repeat(sparsity)).collect();
        let pointer = format!("make_smem_ptr<sparse_elem<{sparsity}, {stored}>>(nullptr)");
        let layout = format!("GMMA::Layout_{atom}_SpAtom<{stored}, {sparsity}>{{}}");
        let tensor = format!("make_tensor({pointer}, {layout})");
        prop_assert_eq!(&offsets(&tensor), &expected);
        prop_assert_eq!(&offsets(&format!("as_position_independent_swizzle_tensor({tensor})")), &expected);
        prop_assert_eq!(offsets(&format!("recast<{stored}>({tensor})")), dense);
    }
}

#[test]
fn widths_may_be_fractions() {
    assert_eq!(eval("sizeof_bits_v<sparse_elem<2, half_t>>"), "_8");
    assert_eq!(eval("sizeof_bits_v<sparse_elem<32, uint8_t>>"), "_1/_4");
    let words = "recast<uint32_t>(make_tensor<sparse_elem<16, uint8_t>>(_128:_1)).layout()";
    assert_eq!(eval(words), "_2:_1");
}

#[test]
fn a_printed_sparse_tensor_reads_back() {
    let row = format!("{TILE}(3,_)");
    assert!(eval(&row).starts_with("Sw<2,4,3>_smem_sparse<2>_ptr[_8b](0xc0) o "), "{}", eval(&row));
    let narrow = "gmem_sparse<16>_ptr[_1/_2b](0x40) o _64:_1";
    assert_eq!(eval(narrow), narrow);
    assert_eq!(offsets(&eval(TILE)), offsets(TILE));
    assert_eq!(eval(&run(&["eval", "--as", "cpp", &row]).output()), eval(&row));
}

#[test]
fn a_picture_shows_stored_offsets() {
    for subject in [TILE, "GMMA::Layout_K_SW64_SpAtom<half_t, 2>{}"] {
        let picture = run(&["print", subject, "--rows", "2..3", "--cols", "0..4"]).output();
        let cells: Vec<_> =
            picture.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
        assert!(cells.windows(4).any(|row| row == ["72", "72", "73", "73"]), "{picture}");
    }
}

#[test]
fn what_needs_an_address_for_each_element_says_how_to_get_one() {
    for tile in [TILE, "GMMA::Layout_K_SW64_SpAtom<half_t, 2>{}"] {
        for command in ["banks", "solve", "verify"] {
            let error = run(&[command, tile, "--read", "ldmatrix"]).error();
            let advised = error.rsplit_once("give ").unwrap().1.trim().replace("TILE", tile);
            let verdict = run(&["banks", &advised, "--read", "ldmatrix", "--json"]).json();
            assert_eq!(verdict["ok"], true, "{advised}");
        }
    }
    assert!(run(&["equal", TILE, TILE]).error().contains("recast"));
}

#[test]
fn sparse_and_dense_do_not_mix() {
    let pointer = "make_smem_ptr<sparse_elem<2, half_t>>(nullptr)";
    for (text, cause) in [
        (format!("{pointer} + 3"), "multiples of 2"),
        (
            format!("make_tensor({pointer}, GMMA::Layout_K_SW64_Atom<uint8_t>{{}})"),
            "dense elements",
        ),
        (
            format!("make_tensor({pointer}, GMMA::Layout_K_SW64_SpAtom<half_t, 4>{{}})"),
            "sparsity 4",
        ),
        (format!("make_tensor(raw_pointer_cast({pointer}), _8:_1)"), "bare pointer"),
        ("Copy_Atom<UniversalCopy<sparse_elem<2, half_t>>, half_t>{}".into(), "sparse type"),
    ] {
        let error = run(&["eval", &text]).error();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_engine_stores_one_element_for_several() {
    let source = "using E = sparse_elem<8, uint8_t>;
        struct Storage { ArrayEngine<E, 1024> meta; array_aligned<E, 16> bare; float last; };
        __global__ void kernel() {
            extern __shared__ char memory[];
            Storage& storage = *reinterpret_cast<Storage*>(memory);
            auto meta = make_tensor(make_smem_ptr(storage.meta.begin()), Layout<_1024>{});
        }";
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("storage.cu");
    std::fs::write(&file, source).unwrap();
    let ask = |text| run(&["eval", "-f", file.to_str().unwrap(), "--in", "kernel", text]).output();
    assert_eq!(ask("sizeof(Storage)"), "_160\n");
    assert_eq!(ask("recast<uint8_t>(meta).layout()"), "_128:_1\n");
}
