// An attention kernel in CuTe, whose PTX is about as large as FlashAttention's forward kernel.
// It is compiled to be audited, and never run. Launch it with a block of 128.

#include <cute/tensor.hpp>

using namespace cute;

constexpr int ROWS = 128, KEYS = 64, HEAD = 128;

template <int Rows>
__device__ auto tile(half_t* start) {
    auto atom = composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, _64>, Stride<_64, _1>>{});
    return make_tensor(make_smem_ptr(start), tile_to_shape(atom, Shape<Int<Rows>, Int<HEAD>>{}));
}

template <int Rows, class Tile>
__device__ void fill(const half_t* from, Tile to) {
    auto copier = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>{},
                                  Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
    auto source = make_tensor(make_gmem_ptr(from), Shape<Int<Rows>, Int<HEAD>>{}, LayoutRight{});
    auto own = copier.get_slice(threadIdx.x);
    copy(copier, own.partition_S(source), own.partition_D(to));
}

// sum += A * B, with both read from shared memory.
template <class ReadB, class Mma, class A, class B, class Sum>
__device__ void multiply(Mma mma, A a, B b, Sum& sum) {
    auto left = mma.get_slice(threadIdx.x).partition_fragment_A(a);
    auto right = mma.get_slice(threadIdx.x).partition_fragment_B(b);
    auto read_a = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
    auto read_b = make_tiled_copy_B(Copy_Atom<ReadB, half_t>{}, mma);
    auto own_a = read_a.get_slice(threadIdx.x);
    auto own_b = read_b.get_slice(threadIdx.x);
    copy(read_a, own_a.partition_S(a), own_a.retile_D(left));
    copy(read_b, own_b.partition_S(b), own_b.retile_D(right));
    gemm(mma, left, right, sum);
}

extern "C" __global__ void attention(const half_t* q, const half_t* k, const half_t* v, half_t* out, int length) {
    extern __shared__ __align__(128) half_t pool[];
    auto queries = tile<ROWS>(pool);
    auto keys = tile<KEYS>(pool + ROWS * HEAD);
    auto values = tile<KEYS>(pool + (ROWS + KEYS) * HEAD);
    auto weights = local_tile(tile<ROWS>(pool + (ROWS + 2 * KEYS) * HEAD), Shape<Int<ROWS>, Int<KEYS>>{}, make_coord(_0{}, _0{}));
    auto turned = composition(values, Layout<Shape<Int<HEAD>, Int<KEYS>>, Stride<Int<KEYS>, _1>>{});
    auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_4, _1, _1>>{}, Tile<_64, _16, _16>{});
    auto own = mma.get_slice(threadIdx.x);
    auto sum = partition_fragment_C(mma, Shape<Int<ROWS>, Int<HEAD>>{});
    auto places = own.partition_C(make_identity_tensor(Shape<Int<ROWS>, Int<KEYS>>{}));
    clear(sum);
    fill<ROWS>(q + blockIdx.x * ROWS * HEAD, queries);

    auto round = [&](int first, bool is_masked) {
        fill<KEYS>(k + first * HEAD, keys);
        fill<KEYS>(v + first * HEAD, values);
        cp_async_wait<0>();
        __syncthreads();
        auto scores = partition_fragment_C(mma, Shape<Int<ROWS>, Int<KEYS>>{});
        clear(scores);
        multiply<SM75_U32x4_LDSM_N>(mma, queries, keys, scores);
        auto stored = own.partition_C(weights);
        CUTE_UNROLL
        for (int i = 0; i < size(scores); ++i) {
            const bool is_hidden = is_masked && first + get<1>(places(i)) > blockIdx.x * ROWS + get<0>(places(i));
            stored(i) = half_t(is_hidden ? 0.f : exp2f(scores(i)));
        }
        __syncthreads();
        multiply<SM75_U16x8_LDSM_T>(mma, weights, turned, sum);
        __syncthreads();
    };
    CUTE_UNROLL
    for (int last = 1; last <= 4; ++last) round(length - last * KEYS, true);
    for (int first = length - 5 * KEYS; first >= 0; first -= KEYS) round(first, false);

    auto result = make_tensor(make_gmem_ptr(out + blockIdx.x * ROWS * HEAD), Shape<Int<ROWS>, Int<HEAD>>{}, LayoutRight{});
    copy(sum, own.partition_C(result));
}
