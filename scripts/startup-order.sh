#!/usr/bin/env bash
# Writes startup.ld from the functions that one `print` runs. Needs valgrind. A name that has gone
# stale is harmless, so run this only when the benchmark shows a slower start.
#
# usage: startup-order.sh [BINARY]    A release build with its symbols; by default a fresh one
set -euo pipefail
cd "$(dirname "$0")/.."

[[ $# == 1 ]] || CARGO_PROFILE_RELEASE_STRIP=false cargo build --quiet --locked --release
calls=$(mktemp)
trap 'rm "$calls"' EXIT
valgrind --quiet --tool=callgrind --demangle=no --callgrind-out-file="$calls" \
    "${1:-target/release/cute-viz}" print 'tile_to_shape(Sw<3,3,3> o (_8,_64):(_64,_1), (_128,_64))' >/dev/null
{
    echo '/* Written by scripts/startup-order.sh. */'
    echo 'SECTIONS { .text.startup : {'
    # The hashes in a name change with the compiler and its flags.
    sed -nE -e 's/^c?fn=\([0-9]+\) (_ZN.*17h)[0-9a-f]{16}E.*/*(.text*.\1*)/p' \
        -e 's/Cs[[:alnum:]]+_/Cs*_/g; s/^c?fn=\([0-9]+\) (_R[[:alnum:]_*]*).*/*(.text*.\1*)/p' "$calls" | LC_ALL=C sort -u
    echo '} } INSERT BEFORE .text;'
} >startup.ld
