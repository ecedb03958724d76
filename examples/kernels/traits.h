// The layouts and copies of a GEMM's A tile, as a kernel's traits would hold them.
// Its swizzle suits rows of 64 halves. With rows of 128, ldmatrix has 2-way conflicts:
//   cute-viz banks -f examples/kernels/traits.h --in 'Traits<64,128>' Smem --write Fill --read Load

#pragma once

#include <cute/tensor.hpp>

using namespace cute;

template <int ROWS, int DEPTH, class Element = half_t>
struct Traits {
    static_assert(ROWS % 64 == 0 && DEPTH % 64 == 0, "the copies cover 64x64 elements at a time");

    using Rows = Layout<Shape<Int<ROWS>, Int<DEPTH>>, Stride<Int<DEPTH>, _1>>;
    using Smem = decltype(composition(Swizzle<3, 3, 3>{}, Rows{}));

    // Four warps, each with 16 rows of its own.
    using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_4, _1, _1>>{}));

    // From global to shared memory, 16 bytes a thread.
    using Fill = decltype(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, Element>{},
                                          Layout<Shape<_16, _8>, Stride<_8, _1>>{},
                                          Layout<Shape<_1, _8>>{}));

    // From shared memory to the MMA's registers.
    using Load = decltype(make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, Element>{}, Mma{}));
};
