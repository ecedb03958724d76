"""A Hopper tile in the Python DSL, filled by cp.async and read by ldmatrix."""

import cutlass
import cutlass.utils.hopper_helpers as sm90_utils
from cutlass import cute, utils
from cutlass.cute.nvgpu import cpasync, warp


class StagedTile:
    def __init__(self, dtype: type[cutlass.Numeric], stages: int = 4) -> None:
        self.dtype = dtype
        self.stages = stages
        self.tile_mnk = (128, 128, 64)

    @cute.jit
    def __call__(self) -> None:
        order = utils.LayoutEnum.ROW_MAJOR
        layout = sm90_utils.make_smem_layout_a(order, self.tile_mnk, self.dtype, self.stages)
        self.kernel(layout).launch(grid=(1, 1, 1), block=(128, 1, 1))

    @cute.kernel
    def kernel(self, layout: cute.ComposedLayout) -> None:
        tidx, _, _ = cute.arch.thread_idx()
        sA = utils.SmemAllocator().allocate_tensor(self.dtype, layout.outer, 1024, layout.inner)
        stage = sA[None, None, 0]

        move = cute.make_copy_atom(cpasync.CopyG2SOp(), self.dtype, num_bits_per_copy=128)
        threads = cute.make_layout((16, 8), stride=(8, 1))
        fill = cute.make_tiled_copy_tv(move, threads, cute.make_layout((1, 8)))

        op = warp.MmaF16BF16Op(self.dtype, cutlass.Float32, (16, 8, 16))
        matrices = cute.make_copy_atom(warp.LdMatrix8x8x16bOp(num_matrices=4), self.dtype)
        load = cute.make_tiled_copy_A(matrices, cute.make_tiled_mma(op, (4, 1, 1)))

        print(fill.get_slice(tidx).partition_D(stage), load.get_slice(tidx).partition_S(stage))
