"""The tests need the DSL, Triton, and in CUTE_ROOT pycute and tensor-layouts. None needs a GPU."""

import os
import sys
from pathlib import Path

import pytest

os.environ["CUTE_DSL_ARCH"] = "sm_90a"
os.environ["TRITON_DEFAULT_FP_FUSION"] = "1"
sys.path.append(os.environ["CUTE_ROOT"])


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """The compilers leave their files here."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
