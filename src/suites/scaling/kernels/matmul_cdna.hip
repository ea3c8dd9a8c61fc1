// C = A B on CDNA's matrix cores: fp16 inputs and fp32 sums, n by n. A is row-major and B is
// column-major, so both run along k. n is a multiple of 256.
//
// A block of eight waves computes a 256 by 256 tile of C. Slices of A and B pass through two LDS
// buffers: the next slice is fetched and stored while this one is multiplied, so a slice costs one
// barrier.
//
// A compute unit holds one block. To give every unit the same work, a launch may have more blocks
// than C has tiles. The extra ones compute the first tiles again.

typedef unsigned long long u64;
// Eight neighbours along k, which is one 16-byte access.
typedef _Float16 Chunk __attribute__((ext_vector_type(8)));
typedef float Sums __attribute__((ext_vector_type(4)));

// multiply_add adds the product of two 16 by 32 operands to a 16 by 16 tile of sums. CHUNKS is the
// depth of a slice: as deep as two buffers of it fit in LDS.
#ifdef __gfx950__
constexpr int CHUNKS = 8;
__device__ inline Sums multiply_add(const Chunk x, const Chunk y, const Sums sums) {
  return __builtin_amdgcn_mfma_f32_16x16x32_f16(x, y, sums, 0, 0, 0);
}
#else
constexpr int CHUNKS = 4;
__device__ inline Sums multiply_add(const Chunk x, const Chunk y, Sums sums) {
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(x.lo, y.lo, sums, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x16f16(x.hi, y.hi, sums, 0, 0, 0);
}
#endif

constexpr int SIDE = 256, THREADS = 512;
// A wave computes 128 by 64 results, as tiles of 16 by 16.
constexpr int TILES_DOWN = 8, TILES_ACROSS = 4;
// The rows of a slice that the block fetches at once, and how often it does so.
constexpr int STEP = THREADS / CHUNKS, LOADS = SIDE / STEP;

// Where a chunk lies in a slice. Sixteen rows are stored in the order in which a wave reads them,
// and the XOR spreads the stores of one row over the banks.
__device__ inline int slot(const int row, const int chunk) {
  return 16 * (row / 16 * CHUNKS + chunk) + (row % 16 ^ chunk * 8 / CHUNKS);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul_matrix_native_full(const Chunk* __restrict__ a, const Chunk* __restrict__ b,
                              float* __restrict__ c, u64 side, u64 first_tile) {
  __shared__ Chunk a_slice[2][SIDE * CHUNKS];
  __shared__ Chunk b_slice[2][SIDE * CHUNKS];

  const int n = side;
  const int tile = int(first_tile + blockIdx.x) % (n / SIDE * (n / SIDE));
  const int first_row = tile / (n / SIDE) * SIDE, first_col = tile % (n / SIDE) * SIDE;
  const int lane = threadIdx.x % 64;
  // Reading one lane keeps what depends only on the wave in scalar registers.
  const int wave = __builtin_amdgcn_readfirstlane(threadIdx.x / 64);
  const int wave_row = wave / 4 * 16 * TILES_DOWN, wave_col = wave % 4 * 16 * TILES_ACROSS;
  const int row = threadIdx.x / CHUNKS, chunk = threadIdx.x % CHUNKS;
  const int pitch = n / 8;
  a += (u64)(first_row + row) * pitch + chunk;
  b += (u64)(first_col + row) * pitch + chunk;

  Chunk a_next[LOADS], b_next[LOADS];
  auto fetch = [&] {
#pragma unroll
    for (int i = 0; i < LOADS; ++i) {
      a_next[i] = a[i * STEP * pitch];
      b_next[i] = b[i * STEP * pitch];
    }
    a += CHUNKS;
    b += CHUNKS;
  };
  auto publish = [&](const int buffer) {
#pragma unroll
    for (int i = 0; i < LOADS; ++i) {
      a_slice[buffer][slot(row, chunk) + i * STEP * CHUNKS] = a_next[i];
      b_slice[buffer][slot(row, chunk) + i * STEP * CHUNKS] = b_next[i];
    }
    __syncthreads();
  };

  Sums sums[TILES_DOWN][TILES_ACROSS] = {};
  fetch();
  publish(0);
#pragma unroll 1
  for (int left = pitch / CHUNKS - 1, buffer = 0; left >= 0; --left, buffer ^= 1) {
    if (left) fetch();
#pragma unroll
    for (int k = 0; k < CHUNKS; k += 4) {
      const int own = slot(lane % 16, k + lane / 16);
      Chunk columns[TILES_ACROSS];
#pragma unroll
      for (int j = 0; j < TILES_ACROSS; ++j)
        columns[j] = b_slice[buffer][(wave_col + 16 * j) * CHUNKS + own];
#pragma unroll
      for (int i = 0; i < TILES_DOWN; ++i) {
        const Chunk rows = a_slice[buffer][(wave_row + 16 * i) * CHUNKS + own];
        // With B as the first operand, a lane's four sums are neighbours in one row of C.
#pragma unroll
        for (int j = 0; j < TILES_ACROSS; ++j)
          sums[i][j] = multiply_add(columns[j], rows, sums[i][j]);
      }
    }
    if (left) publish(buffer ^ 1);
  }

  c += (u64)(first_row + wave_row + lane % 16) * n + first_col + wave_col + lane / 16 * 4;
#pragma unroll
  for (int i = 0; i < TILES_DOWN; ++i) {
#pragma unroll
    for (int j = 0; j < TILES_ACROSS; ++j) *(Sums*)(c + 16 * i * n + 16 * j) = sums[i][j];
  }
}
