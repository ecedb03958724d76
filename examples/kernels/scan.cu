// An exclusive prefix sum of 512 numbers up and down a tree, whose strides double at each level.
// Launch it with a block of 256. -D SWIZZLED applies the fix that `cute-viz audit` gives.

__device__ int at(int i) {
#ifdef SWIZZLED
    return i ^ ((i >> 5) & 15);
#else
    return i;
#endif
}

__global__ void scan(const int* in, int* out) {
    __shared__ int sums[512];
    const int t = threadIdx.x;
    sums[at(t)] = in[t];
    sums[at(t + 256)] = in[t + 256];
    for (int stride = 1; stride < 512; stride *= 2) {
        __syncthreads();
        const int right = 2 * stride * (t + 1) - 1;
        if (right < 512) sums[at(right)] += sums[at(right - stride)];
    }
    if (t == 0) sums[at(511)] = 0;
    for (int stride = 256; stride > 0; stride /= 2) {
        __syncthreads();
        const int right = 2 * stride * (t + 1) - 1;
        if (right < 512) {
            const int left = sums[at(right - stride)], own = sums[at(right)];
            sums[at(right - stride)] = own;
            sums[at(right)] = own + left;
        }
    }
    __syncthreads();
    out[t] = sums[at(t)];
    out[t + 256] = sums[at(t + 256)];
}
