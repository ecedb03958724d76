#!/usr/bin/env bash
# Puts the CuTe Python DSL, Triton and the Python tools into an environment, once, and prints the
# path of its Python. The tests that run the real DSL read it as CUTE_DSL_PYTHON. None needs a GPU.
set -euo pipefail

if [[ -n ${CUTE_DSL_PYTHON:-} ]]; then
    echo "$CUTE_DSL_PYTHON"
    exit
fi

packages=(nvidia-cutlass-dsl==4.9.0 triton==3.9.0 maturin==1.17.1 mypy==2.5.0 ruff==0.17.8 pytest==9.2.0
    numpy==2.4.6 nbclient==0.11.0 ipykernel==7.4.0)
folder=$(cd "$(dirname "$0")/.." && pwd)/target/dsl
# The list is written last, so an install that was cut short, or of another list, is done again.
if [[ $(cat "$folder/packages" 2>/dev/null) != "${packages[*]}" ]]; then
    python3 -m venv --clear "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "${packages[@]}" >&2
    echo "${packages[*]}" >"$folder/packages"
fi
echo "$folder/bin/python"
