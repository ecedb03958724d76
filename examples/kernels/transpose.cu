// One 32x32 tile, written by rows and read by columns. Launch it with a block of 32,8.
// -D SWIZZLED applies the fix that `cute-viz audit` gives.

__device__ int at(int i) {
#ifdef SWIZZLED
    return i ^ ((i >> 5) & 31);
#else
    return i;
#endif
}

__global__ void transpose(const float* in, float* out) {
    __shared__ float tile[32 * 32];
    for (int j = 0; j < 32; j += 8)
        tile[at((threadIdx.y + j) * 32 + threadIdx.x)] = in[(threadIdx.y + j) * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        out[(threadIdx.y + j) * 32 + threadIdx.x] = tile[at(threadIdx.x * 32 + threadIdx.y + j)];
}
