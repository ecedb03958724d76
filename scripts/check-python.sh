#!/usr/bin/env bash
# Lints the Python, builds the wheel, and tries it in a fresh environment outside the checkout: the
# README's example, the tests and the notebook. No step needs a GPU.
#
# usage: check-python.sh [PROFILE]    Cargo's profile for the wheel's binary; by default dev
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD
tools=$(scripts/fetch-dsl.sh)
CUTE_ROOT=$(scripts/fetch-peers.sh)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export CUTE_ROOT CUTE_DSL_ARCH=sm_90a PYTHONDONTWRITEBYTECODE=1

sources=(python tests/outside/fixtures)
"$tools" -m ruff check --quiet --no-cache --config python/pyproject.toml "${sources[@]}"
"$tools" -m ruff format --quiet --no-cache --config python/pyproject.toml --diff "${sources[@]}"
"$tools" -m mypy --config-file python/pyproject.toml --cache-dir target/mypy python/src python/tests tests/outside/fixtures

(cd python && "$tools" -m maturin build --quiet --profile "${1:-dev}" --target-dir ../target --out "$scratch/wheels")

cd "$scratch"
"$tools" -m venv --without-pip fresh
fresh=$scratch/fresh/bin/python
"$tools" -m pip --python "$fresh" install --quiet --disable-pip-version-check --no-index wheels/*.whl

# Alone, with no other package and nothing on the path.
PATH='' "$fresh" -c 'import cuteviz; assert cuteviz.banks("32:1", dtype="f32", read="rows").ok'
fresh/bin/cute-viz --version

# The DSL and the tools are lent to it, since they take a gigabyte.
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
echo "import site; site.addsitedir(r'$("$tools" -c "$packages")')" >"$("$fresh" -c "$packages")/tools.pth"

# The example says in its comments what it prints.
awk '/^```/ { inside = ($0 == "```python"); next } inside' "$root/README.md" >example.py
sed -n 's/.*print(.*  # //p' example.py >expected.txt
test -s expected.txt
"$fresh" example.py | diff expected.txt -

"$fresh" -m pytest --quiet -p no:cacheprovider "$root/python/tests"

cp "$root/python/examples/tour.ipynb" .
PATH=$scratch/fresh/bin:$PATH "$fresh" - <<'PYTHON'
import nbclient, nbformat

notebook = nbformat.read("tour.ipynb", as_version=4)
assert not any(cell.get("outputs") for cell in notebook.cells), "store it without outputs"
nbclient.execute(notebook)
outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
pictures = sum("image/svg+xml" in output.get("data", {}) for output in outputs)
assert pictures == 5, f"the notebook drew {pictures} pictures"
print(f"the notebook drew {pictures} pictures")
PYTHON
