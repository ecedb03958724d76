//! The copy atoms that are offered in place of one that does not fit: all that do, and no others.

use crate::support::{Run, run};

const MMA: &str = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
const LOADS: [&str; 10] = [
    "SM75_U16x8_LDSM_T",
    "SM75_U16x4_LDSM_T",
    "SM75_U16x2_LDSM_T",
    "SM75_U32x4_LDSM_N",
    "SM75_U32x2_LDSM_N",
    "SM75_U32x1_LDSM_N",
    "UniversalCopy<uint128_t>",
    "UniversalCopy<uint64_t>",
    "UniversalCopy<uint32_t>",
    "UniversalCopy<uint16_t>",
];

fn copy(operand: char, atom: &str) -> String {
    format!("make_tiled_copy_{operand}(Copy_Atom<{atom}, half_t>{{}}, {MMA})")
}

/// The names after `lead`.
#[track_caller]
fn offered(run: &Run, lead: &str) -> Vec<String> {
    let text = format!("{}{}", run.stderr, run.stdout);
    let (_, rest) = text.split_once(lead).unwrap_or_else(|| panic!("no `{lead}` in {text}"));
    rest.lines().next().unwrap().split(", ").map(str::to_owned).collect()
}

fn passing(works: impl Fn(&str) -> bool) -> Vec<&'static str> {
    LOADS.into_iter().filter(|atom| works(atom)).collect()
}

#[test]
fn banks_offers_just_the_atoms_that_it_accepts() {
    for (tile, atom, arch) in [
        ("(16,64):(1,16)", "SM75_U32x4_LDSM_N", "90"),
        ("(16,64):(64,1)", "SM75_U16x8_LDSM_T", "90"),
        ("(16,64):(68,1)", "SM75_U32x4_LDSM_N", "90"),
        ("(16,64):(64,1)", "SM75_U32x4_LDSM_N", "70"),
    ] {
        let banks = |atom: &str| run(&["banks", tile, "--arch", arch, "--read", &copy('A', atom)]);
        let works = |atom: &str| banks(atom).status == 0 && !banks(atom).stdout.contains("not ok");
        assert_eq!(offered(&banks(atom), "fit the copy and the tile: "), passing(works), "{tile}");
    }
}

#[test]
fn no_atom_is_offered_that_the_memory_does_not_have() {
    let asynchronous = copy('A', "SM80_CP_ASYNC_CACHEALWAYS<uint128_t>");
    for (command, flag, access) in [
        ("sectors", "--read", &copy('A', "SM75_U16x8_LDSM_T")),
        ("sectors", "--write", &asynchronous),
        ("banks", "--read", &asynchronous),
    ] {
        let refusal = run(&[command, "(16,64):(64,1)", flag, access]);
        assert_eq!(
            offered(&refusal, "fit the copy and the tile: "),
            LOADS[8..],
            "{command} {flag}"
        );
    }
}

#[test]
fn an_atom_that_an_mma_does_not_fill_gets_a_list_for_each_major() {
    let refusal = run(&["eval", &copy('B', "SM75_U32x4_LDSM_N")]);
    for (axis, tile) in [('K', "(8,16):(16,1)"), ('N', "(8,16):(1,8)")] {
        let works = |atom: &str| run(&["banks", tile, "--read", &copy('B', atom)]).status == 0;
        assert_eq!(offered(&refusal, &format!("along {axis}: ")), passing(works));
    }
    let old = run(&["eval", "--arch=80", &copy('C', "SM90_U32x4_STSM_N")]);
    assert_eq!(offered(&old, "along N: "), LOADS[8..]);
    let part = copy('C', "SM90_U32x4_STSM_N").replace("_C(", "_C_atom(");
    assert_eq!(offered(&run(&["eval", &part]), "along N: ")[0], "SM90_U32x2_STSM_N");
}

/// The narrow ldmatrix forms name more elements than they deliver, which is no fault.
#[test]
fn copy_offers_the_atoms_with_which_it_compiles_and_is_sound() {
    for tile in ["(_16,_64):(_1,_16)", "(_16,_64):(_68,_1)"] {
        let checked = |atom: &str| {
            let program = format!(
                "auto tc = {}; auto thread = tc.get_slice(1);
                 auto s = make_tensor(make_smem_ptr<half_t>(nullptr), {tile});
                 auto r = {MMA}.get_slice(1).partition_fragment_A(make_tensor<half_t>((_16,_64):(_64,_1)));
                 copy(tc, thread.partition_S(s)(_,_,0), thread.retile_D(r)(_,_,0))",
                copy('A', atom)
            );
            run(&["eval", &program])
        };
        let wanted = passing(|atom| checked(atom).stderr.is_empty());
        assert_eq!(offered(&checked("SM75_U32x4_LDSM_N"), "fits its tensors: "), wanted);
    }
}

#[test]
fn a_plain_atom_that_does_not_fit_an_mma_is_offered_the_matrix_atoms() {
    let refusal = run(&["eval", &copy('B', "UniversalCopy<uint128_t>")]);
    for (axis, tile) in [('K', "(8,16):(16,1)"), ('N', "(8,16):(1,8)")] {
        let banks = |atom: &str| run(&["banks", tile, "--read", &copy('B', atom)]);
        let works = passing(|atom| banks(atom).status == 0);
        assert!(works[0].contains("LDSM"));
        assert_eq!(offered(&refusal, &format!("along {axis}: ")), works);
    }
    let wide = |flag, operand, tile| {
        let refusal = run(&["banks", tile, flag, &copy(operand, "UniversalCopy<uint64_t>")]);
        offered(&refusal, "fit the copy and the tile: ").remove(0)
    };
    assert_eq!(wide("--read", 'A', "(16,16):(16,1)"), "SM75_U32x4_LDSM_N");
    assert_eq!(wide("--write", 'C', "(16,8):(8,1)"), "SM90_U32x2_STSM_N");
    let store = |arch| run(&["eval", arch, &copy('C', "UniversalCopy<uint128_t>")]);
    assert_eq!(offered(&store("--arch=90"), "along N: ")[0], "SM90_U32x2_STSM_N");
    assert_eq!(offered(&store("--arch=80"), "along N: "), LOADS[8..]);
}
