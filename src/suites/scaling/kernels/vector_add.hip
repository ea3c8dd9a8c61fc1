// c = a + b, four floats a thread, so that each access is 16 bytes wide.

typedef unsigned long long u64;

struct alignas(16) Four {
  float x, y, z, w;
};

// n is a multiple of four times the block's threads. The grid starts at tile first_tile.
extern "C" __global__ void vector_add(const Four* __restrict__ a, const Four* __restrict__ b,
                                      Four* __restrict__ c, u64 n, u64 first_tile) {
  const u64 i = (first_tile + blockIdx.x) * blockDim.x + threadIdx.x;
  if (4 * i >= n) return;
  const Four left = a[i], right = b[i];
  c[i] = Four{left.x + right.x, left.y + right.y, left.z + right.z, left.w + right.w};
}
