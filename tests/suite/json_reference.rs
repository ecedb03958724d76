//! `docs/json.md` has every field that a command writes, and no other.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::docs::commands;
use crate::support::run;

/// Between them, these reach every field that needs no GPU. ` | ` parts the arguments.
const COMMANDS: &[&str] = &[
    "atoms | ldmatrix",
    "audit | examples/kernels/transpose.ptx | --block=32,8",
    "audit | -f | examples/kernels/staging.cu | --in=staging<64,2>",
    "banks | -f | examples/kernels/traits.h | --in=Traits<64,64> | Smem | --write=Fill",
    "banks | Sw<3,3,3> o (9,40):(40,1) | --dtype=f16 | --write=rows:16",
    "banks | GMMA::Layout_K_SW128_Atom<half_t>{} | --write=tma | --read=wgmma",
    "convert | SM89_16x8x32_F32E4M3E4M3F32_TN | SM89_16x8x32_F32E4M3E4M3F32_TN",
    "convert | (64,64):(1,64) | (64,64):(64,1) | --tile=64x64",
    "equal | (2,2):(1,2) | (2,2):(2,1)",
    "eval | (3,5):(5,60) o (2,2):(2,1) | --values",
    "eval | missing",
    "explain | (4,6):(1,5) o 3:6",
    "info | (2,2):(2,1)",
    "info | -f | examples/layouts/blackwell_tile.cute | sums",
    "info | -f | examples/layouts/tma_load.cute | load",
    "info | -f | tests/inputs/tiles.h | --in=Traits<64>",
    "sectors | (8,8):(64,1) | --dtype=f32 | --read=rows",
    "solve | float s[32][32] | --write=s[0][tid] | --read=s[tid*32] via 1024:1",
    "solve | -f | examples/kernels/transpose.ttgir | %tile | --write=%rows | --read=%columns",
    "verify | (2,4):(3,1) | --dtype=f32 | --write=rows",
    "verify | --suite",
];

const SHARED: &str = "Shared";
const NEEDS_A_GPU: &str = "With a GPU";

/// From each heading to the names in the Field column of its table.
fn reference() -> BTreeMap<&'static str, BTreeSet<String>> {
    let sections = include_str!("../../docs/json.md").split("\n## ").skip(1);
    let fields = |section: &str| {
        let rows = section.lines().skip_while(|line| !line.starts_with("| In | Field |"));
        let cells = rows.map_while(|row| row.split('|').nth(2));
        cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
    };
    sections.map(|section| (section.lines().next().unwrap(), fields(section))).collect()
}

fn collect_keys(value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            keys.extend(fields.keys().cloned());
            fields.values().for_each(|inner| collect_keys(inner, keys));
        }
        Value::Array(items) => items.iter().for_each(|inner| collect_keys(inner, keys)),
        _ => {}
    }
}

#[test]
fn the_reference_lists_exactly_the_fields_that_are_written() {
    let mut written = BTreeMap::new();
    for command in COMMANDS {
        let arguments: Vec<_> = command.split(" | ").chain(["--json"]).collect();
        collect_keys(&run(&arguments).json(), written.entry(arguments[0]).or_default());
    }

    let mut reference = reference();
    reference.remove(NEEDS_A_GPU).unwrap();
    let shared = reference.remove(SHARED).unwrap();
    assert_eq!(Vec::from_iter(reference.keys()), Vec::from_iter(written.keys()));

    let none = BTreeSet::new();
    for (command, keys) in &written {
        let own = &reference[command];
        assert_eq!(&(keys - own) - &shared, none, "{command} writes fields that the page lacks");
        assert_eq!(own - keys, none, "{command} never wrote these fields of the page");
    }
    let all: BTreeSet<_> = written.into_values().flatten().collect();
    assert_eq!(&shared - &all, none, "no command wrote these shared fields");
}

#[test]
fn every_command_that_takes_json_has_a_section() {
    let reference = reference();
    for (command, _) in commands() {
        let takes_json = run(&[&command, "--help"]).output().contains("  --json");
        assert_eq!(takes_json, reference.contains_key(command.as_str()), "{command}");
    }
}
