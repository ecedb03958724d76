"""Live objects of the real DSL, and compiled kernels."""

from collections.abc import Callable
from typing import Any

import cutlass
import numpy as np
import pytest
import triton
import triton.language as tl
from cutlass import cute
from cutlass.cute.nvgpu import cpasync, warp, warpgroup
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import cuteviz


def in_kernel(body: Callable[[], None], options: str = "") -> Any:
    """Compiles a kernel of 128 threads that calls `body`."""

    @cute.kernel
    def kernel() -> None:
        body()

    @cute.jit
    def launch() -> None:
        kernel().launch(grid=(1, 1, 1), block=(128, 1, 1))

    return cute.compile(launch, options=options)


def shared(layout: Any, dtype: Any = cutlass.Float16, swizzle: Any = None) -> Any:
    return cutlass.memory.SmemAllocator().allocate_tensor(dtype, layout, 1024, swizzle=swizzle)


def copies() -> tuple[Any, Any]:
    """The cp.async that fills a tile of 64 columns, and the ldmatrix that reads it as A."""
    fill = cute.make_copy_atom(cpasync.CopyG2SOp(), cutlass.Float16, num_bits_per_copy=128)
    threads, values = cute.make_layout((16, 8), stride=(8, 1)), cute.make_layout((1, 8))
    op = warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16))
    load = cute.make_copy_atom(warp.LdMatrix8x8x16bOp(False, 4), cutlass.Float16)
    return (
        cute.make_tiled_copy_tv(fill, threads, values),
        cute.make_tiled_copy_A(load, cute.make_tiled_mma(op, (4, 1, 1))),
    )


def test_results_outlive_the_trace() -> None:
    kept: list[Any] = []

    def body() -> None:
        fill, load = copies()
        rows = cute.make_layout((64, 64), stride=(64, 1))
        mine = load.get_slice(cute.arch.thread_idx()[0])
        for tile in (shared(rows), shared(rows, swizzle=cute.make_swizzle(3, 4, 3))):
            kept.append(cuteviz.banks(tile, write=fill, read=mine))
        kept.append(cuteviz.solve(rows, write=fill, read=load))
        kept.append(cuteviz.verify(tile, write=fill, read=load))

    in_kernel(body)
    plain, swizzled, solved, verified = kept
    assert [(it.instruction, it.worst_ways) for it in plain.accesses] == [
        ("cp.async", 1),
        ("ldmatrix", 8),
    ]
    assert swizzled.ok
    assert solved.best.layout == "Sw<3,3,3> o 0 o (64,64):(64,1)"
    assert (verified.ok, verified.elements) == (True, 4096)
    assert all("<svg" in result._repr_html_() for result in kept)


def test_a_tensor_that_cannot_be_read_so_is_not_ok() -> None:
    def body() -> None:
        padded, load = cute.make_layout((64, 64), stride=(72, 1)), copies()[1]
        assert cuteviz.banks(shared(padded), read=load).ok
        with pytest.raises(cuteviz.Refusal, match="promises 2"):
            cuteviz.banks(cute.make_tensor(shared(padded).iterator + 1, padded), read=load)
        with pytest.raises(cuteviz.Refusal, match="is in rmem"):
            cuteviz.banks(cute.make_rmem_tensor(padded, cutlass.Float16), read=load)

    in_kernel(body)


def test_the_layout_of_a_tensor_swizzles_elements() -> None:
    def body() -> None:
        rows = cute.make_layout((64, 64), stride=(64, 1))
        tile = shared(cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, rows))
        assert cuteviz.banks(tile.layout, read=copies()[1]).worst_ways == 2

    in_kernel(body)


def test_asking_adds_nothing_to_the_kernel() -> None:
    def ptx(ask: Callable[..., object]) -> str:
        def body() -> None:
            tile = shared(cute.make_layout((64, 64), stride=(64, 1)))
            ask(tile, write=copies()[0])
            cute.printf(tile[cute.arch.thread_idx()[0]])

        return str(in_kernel(body, "--keep-ptx").__ptx__)

    assert ptx(cuteviz.banks) == ptx(lambda *_, **__: None)


def test_the_architecture_is_that_of_the_trace() -> None:
    kept: list[Any] = []
    for arch in ("sm_80", "sm_90a"):
        in_kernel(
            lambda: kept.append(cuteviz.banks("(8,64):(72,1)", dtype="f16", write="stmatrix")),
            f"--gpu-arch {arch}",
        )
    assert [result.ok for result in kept] == [False, True]


def test_an_object_that_outlives_its_trace_is_refused() -> None:
    kept: list[Any] = []
    in_kernel(lambda: kept.extend([layout := cute.make_layout((4, 8)), cuteviz.text(layout)]))
    with pytest.raises(cuteviz.Refusal, match="outlived its trace"):
        cuteviz.info(kept[0])
    assert cuteviz.info(kept[1]).size == 32


def test_show_displays_inside_a_trace(capsys: pytest.CaptureFixture[str]) -> None:
    def body() -> None:
        cuteviz.show(copies()[0].get_slice(127))
        cuteviz.show(cute.make_swizzle(1, 0, -2))

    in_kernel(body)
    assert "T127" in capsys.readouterr().out


def test_a_helpers_layout_and_a_tma_atom() -> None:
    kept: list[Any] = []

    def body() -> None:
        def tile(kind: Any) -> Any:
            atom = warpgroup.make_smem_layout_atom(kind, cutlass.Float16)
            return cute.tile_to_shape(atom, (128, 64), (0, 1))

        kinds = warpgroup.SmemLayoutAtomKind
        wide, narrow = tile(kinds.K_SW128), tile(kinds.K_SW64)
        pointer = cute.make_ptr(cutlass.Float16, 0, cutlass.AddressSpace.gmem, assumed_align=16)
        matrix = cute.make_tensor(pointer, cute.make_layout((512, 256), stride=(256, 1)))
        op = cpasync.CopyBulkTensorTileG2SOp()
        tma = cpasync.make_tiled_tma_atom(op, matrix, wide, (128, 64))[0]
        for layout in (wide, narrow):
            kept.append(cuteviz.banks(layout, write=tma, read="wgmma"))

    @cute.jit
    def host() -> None:
        body()

    with pytest.warns(cuteviz.CuteVizWarning):
        cute.compile(host)
    assert [result.ok for result in kept] == [True, False]
    assert "read as a swizzle of bytes" in "".join(it.message for it in kept[0].warnings)


def test_run_time_extents_need_values() -> None:
    fake = cute.runtime.make_fake_compact_tensor
    tensor = fake(cutlass.Float32, (cute.sym_int(), 8), stride_order=(1, 0))
    with pytest.raises(cuteviz.Refusal, match="run-time integer"):
        cuteviz.info(tensor)
    assert cuteviz.info(tensor, unknown=[5]).layout == "(5,8):(8,1)"


def test_a_tensor_of_the_host_says_which_memory_it_is_in() -> None:
    fake = cute.runtime.make_fake_compact_tensor
    array = cute.runtime.from_dlpack(np.zeros((32, 32), np.float32))
    for tensor in (fake(cutlass.Float32, (32, 32)), array):
        assert cuteviz.info(tensor).size == 1024
        with pytest.raises(cuteviz.Refusal, match="only shared memory has banks"):
            cuteviz.banks(tensor, read="rows")
    tile = fake(cutlass.Float32, (32, 32), memspace=cutlass.AddressSpace.smem)
    assert "smem" in cuteviz.text(tile)
    assert cuteviz.banks(tile, read="rows").worst_ways == 32


def test_a_boolean_takes_a_byte() -> None:
    def body() -> None:
        rows = cute.make_layout((32, 128), stride=(128, 1))
        assert cuteviz.banks(rows, dtype=cutlass.Boolean, read="columns").worst_ways == 32
        assert cuteviz.banks(shared(rows, cutlass.Boolean), read="columns").worst_ways == 32

    in_kernel(body)


def test_audit_takes_a_kernel_of_the_dsl() -> None:
    def transpose() -> None:
        tile = shared(cute.make_layout((128, 32), stride=(32, 1)), cutlass.Float32)
        thread = cute.arch.thread_idx()[0]
        tile[thread, 0] = cutlass.Float32(thread)
        cute.arch.barrier()
        cute.printf(tile[0, thread % 32])

    audited = cuteviz.audit(in_kernel(transpose, "--keep-ptx"))
    assert [(it.instruction, it.worst_ways) for it in audited.sites] == [("st", 32), ("ld", 1)]
    with pytest.raises(cuteviz.Refusal, match="--keep-ptx"):
        cuteviz.audit(in_kernel(transpose))


@triton.jit
def triton_transpose(source, target):  # type: ignore[no-untyped-def]
    cells = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(target + cells, tl.trans(tl.load(source + cells)))


def test_audit_takes_a_kernel_of_triton() -> None:
    source = ASTSource(triton_transpose, {"source": "*fp32", "target": "*fp32"})
    audited = cuteviz.audit(triton.compile(source, target=GPUTarget("cuda", 90, 32)))
    assert audited.kernels[0].name == "triton_transpose"
    assert {site.verdict for site in audited.sites} == {"conflict-free"}


def test_convert_takes_live_mmas_and_copies() -> None:
    kinds: list[str] = []

    def body() -> None:
        op = warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16))
        stacked, square = (cute.make_tiled_mma(op, warps) for warps in [(4, 1, 1), (2, 2, 1)])
        _, load = copies()
        pairs = [(stacked, stacked), (square, square), (load, load)]
        kinds.extend(cuteviz.convert(*pair).kind for pair in pairs)
        with pytest.raises(cuteviz.Refusal, match="an MMA for --operand"):
            cuteviz.convert(stacked, load, operand="B")

    in_kernel(body)
    assert kinds == ["same", "shared", "same"]
