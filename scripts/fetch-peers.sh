#!/usr/bin/env bash
# Puts C++ CuTe, ptxas and tensor-layouts from PyPI into a folder, once, and prints its path.
# The tests that compare with real CuTe and the benchmark read it as CUTE_ROOT.
set -euo pipefail

folder=${CUTE_ROOT:-$(cd "$(dirname "$0")/.." && pwd)/target/peers}
if [[ ! -d $folder/tensor_layouts || ! -d $folder/cutlass_library ]]; then
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$folder" \
        nvidia-cutlass==4.2.0.0 nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12 \
        tensor-layouts==0.3.2 >&2
fi
echo "$folder"
