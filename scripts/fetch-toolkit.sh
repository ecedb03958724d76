#!/usr/bin/env bash
# Puts nvcc, ptxas and cuobjdump from PyPI into a folder, once, and prints the one to add to the PATH.
# The tests and the benchmark of `audit` need them. None of them needs a GPU.
set -euo pipefail

folder=$(cd "$(dirname "$0")/.." && pwd)/target/toolkit
programs=$folder/nvidia/cu13/bin
if [[ ! -x $programs/nvcc || ! -x $programs/cuobjdump ]]; then
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$folder" \
        nvidia-{cuda-nvcc,nvvm,cuda-crt,cuda-runtime,cuda-cccl}'==13.0.*' nvidia-cuda-cuobjdump >&2
fi
echo "$programs"
