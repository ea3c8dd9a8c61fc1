// C = A B on the matrix cores: fp16 inputs and fp32 sums, n by n. A is row-major and B is
// column-major, so both run along k.
//
// Only the step differs between chips: one wave adds the product of two 16 by 32 operands to a
// 16 by 16 tile. Any order of k gives the same sum as long as A and B agree, so each lane takes
// whole 16-byte chunks of a row instead of the scattered halves that the instructions name.

typedef unsigned long long u64;

struct alignas(16) Chunk {
  unsigned int words[4];
};

#if defined(__CUDA_ARCH__)  // mma, from sm_75

constexpr int WAVE = 32, CHUNKS = 2, SUMS = 8;
typedef float Sums[SUMS];
__device__ inline int operand_row(int lane, int i) { return lane / 4 + 8 * i; }
__device__ inline int operand_chunk(int lane, int) { return lane % 4; }
__device__ inline int sum_row(int lane, int i) { return lane / 4 + 8 * (i / 2 % 2); }
__device__ inline int sum_col(int lane, int i) { return 8 * (i / 4) + 2 * (lane % 4) + i % 2; }

__device__ __forceinline__ void step(Sums& sums, const Chunk* a, const Chunk* b) {
  constexpr int WORDS = __CUDA_ARCH__ >= 800 ? 2 : 1;
#pragma unroll
  for (int k = 0; k < 4; k += WORDS) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float* d = sums + 4 * half;
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a[0].words[k]), "r"(a[1].words[k]), "r"(a[0].words[k + 1]), "r"(a[1].words[k + 1]),
            "r"(b[half].words[k]), "r"(b[half].words[k + 1]));
#else
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a[0].words[k]), "r"(a[1].words[k]), "r"(b[half].words[k]));
#endif
    }
  }
}

#else

#if defined(__GFX9__)  // MFMA on CDNA, 64 lanes
constexpr int WAVE = 64, CHUNKS = 1, SUMS = 4;
#define MULTIPLY_ADD(a, b, sums) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0)
__device__ inline int operand_chunk(int lane, int) { return lane / 16; }
__device__ inline int sum_row(int lane, int i) { return 4 * (lane / 16) + i; }
#elif defined(__GFX11__)  // WMMA on RDNA 3, 32 lanes, whose two halves hold the same operands
constexpr int WAVE = 32, CHUNKS = 4, SUMS = 8;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
__device__ inline int operand_chunk(int, int i) { return i; }
__device__ inline int sum_row(int lane, int i) { return 2 * i + lane / 16; }
#else  // WMMA on RDNA 4, 32 lanes
constexpr int WAVE = 32, CHUNKS = 2, SUMS = 8;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
__device__ inline int operand_chunk(int lane, int i) { return 2 * i + lane / 16; }
__device__ inline int sum_row(int lane, int i) { return 8 * (lane / 16) + i; }
#endif

typedef float Sums __attribute__((ext_vector_type(SUMS)));
typedef _Float16 Operand __attribute__((ext_vector_type(4 * CHUNKS)));
__device__ inline int operand_row(int lane, int) { return lane % 16; }
__device__ inline int sum_col(int lane, int) { return lane % 16; }

__device__ __forceinline__ void step(Sums& sums, const Chunk* a, const Chunk* b) {
  Operand left[2], right[2];
  __builtin_memcpy(left, a, sizeof left);
  __builtin_memcpy(right, b, sizeof right);
  sums = MULTIPLY_ADD(left[0], right[0], sums);
  sums = MULTIPLY_ADD(left[1], right[1], sums);
}

#endif

// Where a chunk of a slice lies in shared memory. The twist keeps rows out of each other's banks.
__device__ inline int slot(int row, int chunk) { return 4 * row + (chunk ^ (row / 2 % 4)); }

// A block of DOWN by ACROSS waves computes a ROWS by COLS tile of C. Slices 32 deep pass through
// two shared buffers: the next is fetched into registers while this one is multiplied.
template <int ROWS, int COLS, int DOWN, int ACROSS>
__device__ __forceinline__ void multiply(const Chunk* __restrict__ a, const Chunk* __restrict__ b,
                                         float* __restrict__ c, const int n, const int tile) {
  constexpr int STEP = DOWN * ACROSS * WAVE / 4, A_LOADS = ROWS / STEP, B_LOADS = COLS / STEP;
  constexpr int TILES_DOWN = ROWS / DOWN / 16, TILES_ACROSS = COLS / ACROSS / 16;
  __shared__ Chunk a_slice[2][4 * ROWS];
  __shared__ Chunk b_slice[2][4 * COLS];

  const int lane = threadIdx.x % WAVE, wave = threadIdx.x / WAVE;
  const int wave_row = wave / ACROSS * (ROWS / DOWN), wave_col = wave % ACROSS * (COLS / ACROSS);
  const int first_row = tile / (n / COLS) * ROWS, first_col = tile % (n / COLS) * COLS;
  const int row = threadIdx.x / 4, chunk = threadIdx.x % 4, pitch = n / 8;
  a += (u64)(first_row + row) * pitch + chunk;
  b += (u64)(first_col + row) * pitch + chunk;

  Chunk a_next[A_LOADS], b_next[B_LOADS];
  auto fetch = [&] {
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) a_next[i] = a[i * STEP * pitch];
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_next[i] = b[i * STEP * pitch];
    a += 4;
    b += 4;
  };
  auto publish = [&](const int buffer) {
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) a_slice[buffer][slot(row, chunk) + 4 * i * STEP] = a_next[i];
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_slice[buffer][slot(row, chunk) + 4 * i * STEP] = b_next[i];
    __syncthreads();
  };
  auto load = [&](Chunk* operand, const Chunk* slice, const int first) {
#pragma unroll
    for (int i = 0; i < CHUNKS; ++i)
      operand[i] = slice[4 * first + slot(operand_row(lane, i), operand_chunk(lane, i))];
  };

  Sums sums[TILES_DOWN][TILES_ACROSS] = {};
  fetch();
  publish(0);
  for (int left = n / 32 - 1, buffer = 0; left >= 0; --left, buffer ^= 1) {
    if (left) fetch();
    Chunk rows[TILES_DOWN][CHUNKS], columns[CHUNKS];
#pragma unroll
    for (int i = 0; i < TILES_DOWN; ++i) load(rows[i], a_slice[buffer], wave_row + 16 * i);
#pragma unroll
    for (int j = 0; j < TILES_ACROSS; ++j) {
      load(columns, b_slice[buffer], wave_col + 16 * j);
#pragma unroll
      for (int i = 0; i < TILES_DOWN; ++i) step(sums[i][j], rows[i], columns);
    }
    if (left) publish(buffer ^ 1);
  }

  c += (u64)(first_row + wave_row) * n + first_col + wave_col;
#pragma unroll
  for (int i = 0; i < TILES_DOWN; ++i) {
#pragma unroll
    for (int j = 0; j < TILES_ACROSS; ++j) {
#pragma unroll
      for (int s = 0; s < SUMS; ++s)
        c[(16 * i + sum_row(lane, s)) * n + 16 * j + sum_col(lane, s)] = sums[i][j][s];
    }
  }
}

// 64 threads are one wave or two.
extern "C" __global__ void __launch_bounds__(64)
    matmul_matrix(const Chunk* a, const Chunk* b, float* c, u64 n, u64 first_tile) {
  multiply<16, 32, 1, 64 / WAVE>(a, b, c, n, first_tile + blockIdx.x);
}

extern "C" __global__ void __launch_bounds__(256)
    matmul_matrix_full(const Chunk* a, const Chunk* b, float* c, u64 n, u64 first_tile) {
  multiply<128, 256, 2, 128 / WAVE>(a, b, c, n, first_tile + blockIdx.x);
}
