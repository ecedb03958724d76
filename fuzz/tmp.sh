#!/usr/bin/env bash
# Fuzzes the parser and the evaluator for SECONDS (default 600). Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")/.."

# The seeds are the examples of every function, the pasted texts and the example files.
corpus=fuzz/corpus/evaluate
mkdir -p "$corpus"
awk -F' [|] ' -v corpus="$corpus" '/^[|] `/ { gsub(/`/, "", $3); print $3 > (corpus "/function-" NR) }' docs/functions.md
awk -v corpus="$corpus" '/^== / { file = corpus "/pasted-" NR; next } !/^(=>|!!) / { print > file }' tests/inputs/pasted.txt
cp  tests/inputs/tiles.h "$corpus"

# The crate's only unsafe code is the GPU driver, so no sanitizer is needed, and stable Rust will do.
cargo fuzz run --sanitizer none --debug-assertions evaluate -- \
    -max_total_time="${1:-600}" -timeout=5 -max_len=4096
