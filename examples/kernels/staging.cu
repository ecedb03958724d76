// A 64xK tile of halves, filled by cp.async and read by ldmatrix: once as A, and once transposed
// as B. Launch it with a block of 128. With BITS = 3 and K = 64 it has no conflicts.

#include <cute/tensor.hpp>

using namespace cute;

template <int K, int BITS>
__global__ void staging(const half_t* in, float* out) {
    static_assert(K % 64 == 0);
    using Rows = Layout<Shape<_64, Int<K>>, Stride<Int<K>, _1>>;
    using Columns = Layout<Shape<Int<K>, _64>, Stride<_1, Int<K>>>;
    __shared__ alignas(128) half_t buffer[64 * K];
    Tensor sA = make_tensor(make_smem_ptr(buffer), composition(Swizzle<BITS, 3, 3>{}, Rows{}));
    Tensor sAt = make_tensor(sA.data(), composition(Swizzle<BITS, 3, 3>{}, Columns{}));

    auto fill = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>{},
                                Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
    auto filler = fill.get_slice(threadIdx.x);
    copy(fill, filler.partition_S(make_tensor(make_gmem_ptr(in), Rows{})), filler.partition_D(sA));
    cp_async_fence();
    cp_async_wait<0>();
    __syncthreads();

    auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_4, _1, _1>>{},
                              Tile<_64, _16, _16>{});
    auto thread = mma.get_slice(threadIdx.x);
    Tensor rA = thread.partition_fragment_A(sA);
    Tensor rB = thread.partition_fragment_B(make_tensor(sA.data(), Columns{}));
    auto read_a = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
    auto read_b = make_tiled_copy_B(Copy_Atom<SM75_U16x8_LDSM_T, half_t>{}, mma);
    auto reader_a = read_a.get_slice(threadIdx.x);
    auto reader_b = read_b.get_slice(threadIdx.x);
    copy(read_a, reader_a.partition_S(sA), reader_a.retile_D(rA));
    copy(read_b, reader_b.partition_S(sAt), reader_b.retile_D(rB));

    Tensor sum = partition_fragment_C(mma, Shape<_64, Int<K>>{});
    clear(sum);
    for (int k = 0; k < 4; ++k) gemm(mma, rA(_, _, k), rB(_, _, k), sum);
    copy(sum, thread.partition_C(make_tensor(make_gmem_ptr(out), Rows{})));
}

template __global__ void staging<64, 0>(const half_t*, float*);
template __global__ void staging<64, 2>(const half_t*, float*);
template __global__ void staging<64, 3>(const half_t*, float*);
