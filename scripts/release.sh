#!/usr/bin/env bash
# Builds this machine's wheel and archive into FOLDER, and tries both away from the checkout.
#
# usage: release.sh FOLDER [TAG]    With TAG, it must be v and the crate's version
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

root=$PWD
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
target=$(rustc -vV | sed -n 's/^host: //p')
if [[ ${2:-v$version} != "v$version" ]]; then
    echo "error: the tag is $2, but the crate's version is $version" >&2
    exit 1
fi

python=python3 programs=bin suffix='' tools=('maturin>=1.9,<2') portable=()
case $target in
*windows*) python=python programs=Scripts suffix=.exe ;;
# Zig links against an old glibc, so that the binary runs on any Linux that CUDA does.
*linux*) tools+=('ziglang==0.14.*') portable=(--zig --compatibility manylinux2014) ;;
esac

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"$python" -m venv "$scratch/tools"
PATH=$scratch/tools/$programs:$PATH
python -m pip install --quiet --disable-pip-version-check "${tools[@]}"
(cd python && maturin build --release --target "$target" ${portable[@]+"${portable[@]}"} --out "$scratch/wheel")

cd "$scratch"
python -m pip install --quiet --disable-pip-version-check --no-index wheel/*.whl
python -c 'import cuteviz; assert cuteviz.banks("(32,32):(32,1)", dtype="f32", read="columns").worst_ways == 32'

# The archive holds the wheel's own binary.
name=cute-viz-$version-$target
mkdir "$name"
cp "tools/$programs/cute-viz$suffix" "$root"/{README.md,CHANGELOG.md,LICENSE,NOTICE.md} "$name"
cp -R "$root"/{docs,examples} "$name"
(
    cd "$name"
    [[ $(./cute-viz --version) == "cute-viz $version" ]] || exit 1
    report=$(./cute-viz audit examples/kernels/transpose.ptx --block 32,8)
    [[ $report == *32-way* ]] || exit 1
    ./cute-viz svg 'Sw<3,3,3>' -o ../figure.png
)
if [[ -n $suffix ]]; then
    python -m zipfile --create "$out/$name.zip" "$name"
else
    tar -czf "$out/$name.tar.gz" "$name"
fi
cp wheel/*.whl "$out"
ls "$out"
