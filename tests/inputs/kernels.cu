// Kernels whose wavefronts Nsight Compute has counted. The counts are in counts.txt.

#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;

#define KERNEL(name) extern "C" __global__ void name(const float* in, float* out, int n)
#define T ((int)threadIdx.x)

template <class Element>
__device__ void fill(Element* array, int length, const float* in) {
    for (int i = T; i < length; i += blockDim.x) array[i] = in[i];
    __syncthreads();
}

KERNEL(structs) {
    __shared__ struct { float field[6]; } items[128];
    for (int k = 0; k < 6; ++k) items[T].field[k] = in[T + 128 * k];
    __syncthreads();
    float product = 1;
    for (int k = 0; k < 6; ++k) product *= items[127 - T].field[k];
    out[T] = product;
}

KERNEL(scattered_stores) {
    __shared__ float s[1024];
    const float a = in[T], b = in[T + 128], c = in[T + 256];
    s[8 * T + 6] = a, s[8 * T + 7] = b, s[8 * T] = c, s[8 * T + 4] = a * b, s[8 * T + 1] = b * c;
    __syncthreads();
    out[T] = s[T];
}

KERNEL(early_exits) {
    __shared__ float s[2048];
    fill(s, 2048, in);
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < n; ++k) {
        if (k * 9 > T) break;
        if ((T + k) % 3 == 0) continue;
        sum += s[T * 16 + k];
    }
    if (T % 4 == 1) return;
    out[T] = sum + s[T * 8];
}

KERNEL(compaction) {
    __shared__ float s[1024];
    const bool keeps = T % 3 != 0;
    const int rank = __popc(__ballot_sync(~0u, keeps) & ((1u << T % 32) - 1));
    if (keeps) s[T / 32 * 256 + rank * 4] = in[T];
    __syncthreads();
    out[T] = s[T];
}

__device__ __noinline__ float pair(const float* from, int stride) {
    return from[T * stride] + from[T * stride + 1];
}

KERNEL(calls) {
    __shared__ float s[1100];
    fill(s, 1100, in);
    out[T] = pair(s, 2) + pair(in, 1) + pair(s + 8, 8);
}

KERNEL(atomics) {
    __shared__ int s[256];
    fill(s, 256, in);
    atomicAdd(&s[T / 4 * 8], 1);
    atomicMax(&s[T / 2 * 4], n + T);
    __syncthreads();
    out[T] = s[T];
}

KERNEL(wmma_columns) {
    __shared__ __align__(32) half a[640], b[1024];
    __shared__ __align__(32) float c[768];
    fill(a, 640, in), fill(b, 1024, in), fill(c, 768, in);
    fragment<matrix_a, 16, 16, 16, half, col_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    load_matrix_sync(left, a, 40), load_matrix_sync(right, b, 64);
    load_matrix_sync(sum, c, 48, mem_col_major);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 24, mem_row_major);
    __syncthreads();
    out[T] = c[T];
}

KERNEL(wmma_bf16) {
    __shared__ __align__(32) __nv_bfloat16 a[512], b[768];
    fill(a, 512, in), fill(b, 768, in);
    fragment<matrix_a, 16, 16, 16, __nv_bfloat16, col_major> left;
    fragment<matrix_b, 16, 16, 16, __nv_bfloat16, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(left, a, 32), load_matrix_sync(right, b, 48);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(out, sum, 16, mem_row_major);
}
