// Each thread reads four neighbouring floats. As written that is a 4-way conflict, but ptxas makes
// one load of 16 bytes of them, unless `first` hides their alignment. Launch it with a block of 64.

__global__ void aligned(const float* in, float* out) {
    __shared__ float row[256];
    const int t = threadIdx.x;
    for (int j = 0; j < 256; j += 64) row[t + j] = in[t + j];
    __syncthreads();
    out[t] = row[4 * t] * row[4 * t + 1] + row[4 * t + 2] * row[4 * t + 3];
}

__global__ void shifted(const float* in, float* out, int first) {
    __shared__ float row[320];
    const int t = threadIdx.x, i = first + 4 * t;
    for (int j = 0; j < 320; j += 64) row[t + j] = in[t + j];
    __syncthreads();
    out[t] = row[i] * row[i + 1] + row[i + 2] * row[i + 3];
}
