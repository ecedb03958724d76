#!/usr/bin/env bash
# Fuzzes TARGET for SECONDS (default 600): `evaluate` (the default) is notation and pasted text,
# `cpp`, `python` and `triton` are those files, and `audit` is PTX.
# Needs `cargo install --locked cargo-fuzz`.
#
# Usage: fuzz/run.sh [SECONDS [TARGET]]
set -euo pipefail
cd "$(dirname "$0")/.."

target=${2:-evaluate}
corpus=fuzz/corpus/$target
mkdir -p "$corpus"
if [[ $target == audit ]]; then
    cp examples/kernels/*.ptx tests/inputs/*.ptx "$corpus"
elif [[ $target == triton ]]; then
    cp fuzz/*.ttgir tests/inputs/*.ttgir "$corpus"
elif [[ $target != evaluate ]]; then
    awk -v corpus="$corpus" '/^== / { file = corpus "/case-" NR; next } !/^(=>|!!) / { print > file }' "tests/inputs/$target.txt"
else
    # The seeds are the examples of every function, the pasted texts and the example files.
    awk -F' [|] ' -v corpus="$corpus" '/^[|] `/ { gsub(/`/, "", $3); print $3 > (corpus "/function-" NR) }' docs/functions.md
    awk -v corpus="$corpus" '/^== / { file = corpus "/pasted-" NR; next } !/^(=>|!!) / { print > file }' tests/inputs/pasted.txt
    cp examples/layouts/*.cute tests/inputs/tiles.h fuzz/*.ttgir "$corpus"
fi

# The targets reach none of the crate's unsafe code, so no sanitizer is needed, and stable Rust will do.
cargo fuzz run --sanitizer none --debug-assertions "$target" -- \
    -max_total_time="${1:-600}" -timeout=20 -max_len=4096
