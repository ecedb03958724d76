// A 64x64 tile of halves, stored 16 bytes at a time and read by ldmatrix, as a GEMM reads A.
// Launch it with a block of 128. -D SWIZZLED applies the fix that `cute-viz audit` gives.

__device__ int at(int i) {
#ifdef SWIZZLED
    return i ^ ((i >> 3) & 56);
#else
    return i;
#endif
}

__global__ void fragments(const uint4* in, uint4* out) {
    __shared__ alignas(16) unsigned short tile[64 * 64];
    const int t = threadIdx.x, lane = t % 32, warp = t / 32;
    for (int j = 0; j < 4; ++j)
        *reinterpret_cast<uint4*>(&tile[at(8 * (t + 128 * j))]) = in[t + 128 * j];
    __syncthreads();
    for (int k = 0; k < 4; ++k) {
        const int i = (16 * warp + lane % 16) * 64 + 16 * k + lane / 16 * 8;
        const unsigned address = __cvta_generic_to_shared(&tile[at(i)]);
        uint4 r;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "r"(address));
        out[t + 128 * k] = r;
    }
}
