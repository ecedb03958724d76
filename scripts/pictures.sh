#!/usr/bin/env bash
# Makes the pictures in docs/images from the real program. Needs tmux, rsvg-convert, ImageMagick's
# convert and the font DejaVu Sans Mono. CUTE_VIZ names a binary to use in place of a fresh build.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${CUTE_VIZ:-} ]]; then
    cargo build --quiet --locked
    CUTE_VIZ=$PWD/target/debug/cute-viz
fi
scratch=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$scratch/socket" "$@"; }
trap 'terminal kill-server; rm -r "$scratch"' EXIT
terminal start-server \; set-option -g exit-empty off
mkdir -p docs/images

# NAME OPTION...: the SVG on standard input, as a PNG with a palette.
save() {
    rsvg-convert --background-color white "${@:2}" | convert - -strip +dither -colors 255 "PNG8:docs/images/$1.png"
}

# COLUMNS ROWS ARGUMENT...
explore() {
    columns=$1 rows=$2
    terminal new-session -d -x "$columns" -y "$rows" \
        env COLORTERM=truecolor CUTE_VIZ_HISTORY= "$CUTE_VIZ" explore --color always "${@:3}"
    press 'q quit'
}

# TEXT KEY...: presses the keys, and waits until the screen has the text.
press() {
    terminal send-keys -- "${@:2}"
    for _ in {1..100}; do
        sleep 0.1
        [[ $(terminal capture-pane -p) != *"$1"* ]] || return 0
    done
    echo "error: the explorer never showed '$1'" >&2
    return 1
}

# NAME: the explorer's screen.
photograph() {
    terminal capture-pane -e -N -p |
        LC_ALL=C awk -v columns="$columns" -v rows="$rows" -v ink='#dddddd' -v paper='#1b1b1f' \
            -f scripts/screen_to_svg.awk | save "$1"
    terminal kill-session
}

explore 164 30 'Sw<2,3,3> o (64,64):(64,1)' --dtype f16 --write rows:16 --read ldmatrix
press 'coordinate (5,0)' g 5,0 Enter
photograph explorer

explore 80 24 'Sw<2,3,3> o (64,64):(64,1)' --dtype f16 --read ldmatrix
press 'memory order' D
photograph explorer-memory

explore 180 42 'make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})'
press 'thread 5' g 9,3 Enter
photograph explorer-mma

explore 80 24 '(4,6):(1,5) o 3:6'
press 'offsets asked for' 3
photograph explorer-steps

"$CUTE_VIZ" svg 'Sw<3,3,3> o (64,64):(64,1)' --dtype f16 --read ldmatrix.x1 --before-after | save heatmap --zoom 1.5

# NAME ARGUMENT...
figure() {
    "$CUTE_VIZ" svg "${@:2}" | save "$1" --zoom 1.5
}

figure divide --operands 'logical_divide((9,(4,8)):(59,(13,1)), <3:3,(2,4):(1,8)>)'
figure raked --operands 'raked_product((2,5):(5,1), (3,4):(1,3))'
figure memory 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16 --view memory --before-after
figure access 'Sw<2,3,3> o (16,64):(64,1)' --dtype f16 --read ldmatrix.x2 --view memory
