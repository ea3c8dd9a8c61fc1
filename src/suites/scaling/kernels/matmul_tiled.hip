// C = A B in fp32, all n by n and row-major. A block computes a ROWS by COLS tile of C.
//
// Slices of A and B that are DEPTH deep pass through two shared buffers: the next slice is fetched
// into registers while this one is multiplied. Likewise, a thread reads its operands for the next k
// while it multiplies those of this one. Its results are GROUPS_DOWN by GROUPS_ACROSS groups of 4
// by 4, spread across the tile so that neighbouring threads read neighbouring 16 bytes.

typedef unsigned long long u64;

#ifdef __CUDACC__
struct alignas(16) Four {
  float at[4];
};
#else
// Clang keeps a struct that is copied as bytes in scratch memory, and a vector in registers.
struct Four {
  typedef float Vector __attribute__((ext_vector_type(4)));
  Vector at;
  __device__ void operator=(const Four& other) { at = other.at; }
};
#endif

template <int ROWS, int COLS, int DEPTH, int GROUPS_DOWN, int GROUPS_ACROSS, int PADDING>
__device__ __forceinline__ void multiply(const float* __restrict__ a, const float* __restrict__ b,
                                         float* __restrict__ c, const int n, const int tile) {
  constexpr int DOWN = ROWS / 4 / GROUPS_DOWN, ACROSS = COLS / 4 / GROUPS_ACROSS;
  constexpr int THREADS = DOWN * ACROSS;
  constexpr int A_LOADS = ROWS * DEPTH / 4 / THREADS, B_LOADS = COLS * DEPTH / 4 / THREADS;
  // A is stored transposed; the padding spreads those stores over the banks.
  __shared__ Four a_slice[2][DEPTH][ROWS / 4 + PADDING];
  __shared__ Four b_slice[2][DEPTH][COLS / 4];

  const int thread = threadIdx.x;
  // 32 neighbouring threads cover 4 by 8 groups, which needs the fewest shared-memory reads.
  const int x = thread / 32 % (ACROSS / 8) * 8 + thread % 8;
  const int y = thread / 32 / (ACROSS / 8) * 4 + thread % 32 / 8;
  const int first_row = tile / (n / COLS) * ROWS, first_col = tile % (n / COLS) * COLS;

  constexpr int A_STEP = THREADS / (DEPTH / 4), B_STEP = THREADS / (COLS / 4);
  const int a_row = thread / (DEPTH / 4), a_k = thread % (DEPTH / 4) * 4;
  const int b_k = thread / (COLS / 4), b_col = thread % (COLS / 4);
  a += (u64)(first_row + a_row) * n + a_k;
  b += (u64)b_k * n + first_col + 4 * b_col;

  Four a_next[A_LOADS], b_next[B_LOADS];
  auto fetch = [&] {
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) a_next[i] = *(const Four*)(a + i * A_STEP * n);
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_next[i] = *(const Four*)(b + i * B_STEP * n);
    a += DEPTH;
    b += DEPTH * n;
  };
  auto publish = [&](const int buffer) {
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) {
#pragma unroll
      for (int k = 0; k < 4; ++k)
        ((float*)a_slice[buffer][a_k + k])[a_row + i * A_STEP] = a_next[i].at[k];
    }
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_slice[buffer][b_k + i * B_STEP][b_col] = b_next[i];
    __syncthreads();
  };

  // There are two sets of operands, for even and for odd k.
  Four column[2][GROUPS_DOWN], row[2][GROUPS_ACROSS];
  auto read = [&](const int set, const int buffer, const int k) {
#pragma unroll
    for (int g = 0; g < GROUPS_DOWN; ++g) column[set][g] = a_slice[buffer][k][y + g * DOWN];
#pragma unroll
    for (int g = 0; g < GROUPS_ACROSS; ++g) row[set][g] = b_slice[buffer][k][x + g * ACROSS];
  };
  Four sums[4 * GROUPS_DOWN][GROUPS_ACROSS] = {};
  auto add = [&](const int set) {
#pragma unroll
    for (int i = 0; i < 4 * GROUPS_DOWN; ++i) {
#pragma unroll
      for (int step = 0; step < 4 * GROUPS_ACROSS; ++step) {
        // Odd rows run backwards, so each product shares an operand with the one before it.
        const int j = i % 2 ? 4 * GROUPS_ACROSS - 1 - step : step;
        sums[i][j / 4].at[j % 4] += column[set][i / 4].at[i % 4] * row[set][j / 4].at[j % 4];
      }
    }
  };

  fetch();
  publish(0);
  read(0, 0, 0);
  fetch();
#pragma unroll 1
  for (int left = n / DEPTH - 1, buffer = 0; left >= 0; --left) {
#ifdef __CUDACC__
#pragma unroll
#else  // Unrolled whole, it needs more than AMD's 256 registers.
#pragma unroll 1
#endif
    for (int k = 0; k < DEPTH - 2; k += 2) {
      read(1, buffer, k + 1);
      add(0);
      read(0, buffer, k + 2);
      add(1);
    }
    read(1, buffer, DEPTH - 1);
    add(0);
    // The last k is multiplied after the barrier, while the next slice's first k is read. After
    // the last slice, what is published and read here is not used.
    publish(buffer ^= 1);
    if (left > 1) fetch();
    read(0, buffer, 0);
    add(1);
  }

#pragma unroll
  for (int i = 0; i < 4 * GROUPS_DOWN; ++i) {
    const u64 c_row = first_row + 4 * (y + i / 4 * DOWN) + i % 4;
#pragma unroll
    for (int g = 0; g < GROUPS_ACROSS; ++g)
      *(Four*)(c + c_row * n + first_col + 4 * (x + g * ACROSS)) = sums[i][g];
  }
}

extern "C" __global__ void __launch_bounds__(64)
    matmul_tiled(const float* a, const float* b, float* c, u64 n, u64 first_tile) {
  multiply<16, 64, 16, 1, 1, 1>(a, b, c, n, first_tile + blockIdx.x);
}

extern "C" __global__ void __launch_bounds__(128, 2)
    matmul_tiled_full(const float* a, const float* b, float* c, u64 n, u64 first_tile) {
#ifdef __CUDACC__
  multiply<128, 128, 16, 2, 4, 1>(a, b, c, n, first_tile + blockIdx.x);
#else  // In exactly 16 KiB, four blocks share a CDNA compute unit, which gives each SIMD two waves.
  multiply<128, 128, 8, 2, 4, 0>(a, b, c, n, first_tile + blockIdx.x);
#endif
}
