// C = A B on the matrix cores: fp16 inputs and fp32 sums, n by n. A is row-major and B is
// column-major, so both run along k.
//
// Only the step differs between chips: one wave loads two 16 by 16 operands from shared memory, and
// adds their product to a 16 by 16 tile of sums.

typedef unsigned long long u64;

// Eight numbers.
#ifdef __CUDACC__
struct alignas(16) Chunk {
  unsigned int words[4];
};
#else
// Clang keeps a struct that is only ever copied in scratch memory, and a vector in registers.
typedef unsigned int Chunk __attribute__((ext_vector_type(4)));
#endif

// Where a chunk of a 64-deep slice lies. The twist keeps rows out of each other's banks.
__device__ inline int slot(int row, int chunk) { return 8 * row + (chunk ^ row % 8); }

#if defined(__CUDACC__)  // mma, from sm_75

// RUN of a lane's sums lie side by side.
constexpr int WAVE = 32, SUMS = 8, RUN = 2;
typedef float Sums[SUMS];
typedef Chunk Operand;
__device__ inline int sum_row(int lane, int i) { return lane / 4 + 8 * (i / 2 % 2); }
__device__ inline int sum_col(int lane, int i) { return 8 * (i / 4) + 2 * (lane % 4) + i % 2; }

// The four 8 by 8 quarters go down first for A, and along k first for B.
__device__ __forceinline__ Operand load(const Chunk* rows, int lane, int k, bool is_b) {
  const int down = is_b ? lane / 16 : lane / 8 % 2, along = is_b ? lane / 8 % 2 : lane / 16;
  const unsigned at = __cvta_generic_to_shared(rows + slot(8 * down + lane % 8, 2 * k + along));
  Operand x;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(x.words[0]), "=r"(x.words[1]), "=r"(x.words[2]), "=r"(x.words[3])
               : "r"(at)
               : "memory");
  return x;
}

__device__ __forceinline__ void step(Sums& sums, const Operand& left, const Operand& right) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    float* d = sums + 4 * half;
    const unsigned int *a = left.words, *b = right.words + 2 * half;
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int k = 0; k < 2; ++k)
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(a[2 * k]), "r"(a[2 * k + 1]), "r"(b[k]));
#endif
  }
}

#else

// A lane holds HALVES numbers of one row of each operand.
#if defined(__GFX9__)  // MFMA on CDNA
constexpr int WAVE = 64, HALVES = 4, SUMS = 4;
#define MULTIPLY_ADD(a, b, sums) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0)
__device__ inline int sum_row(int lane, int i) { return 4 * (lane / 16) + i; }
#elif defined(__GFX11__)  // WMMA on RDNA 3, where both halves of a wave hold the same operands
constexpr int WAVE = 32, HALVES = 16, SUMS = 8;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
__device__ inline int sum_row(int lane, int i) { return 2 * i + lane / 16; }
#else  // WMMA on RDNA 4
constexpr int WAVE = 32, HALVES = 8, SUMS = 8;
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
__device__ inline int sum_row(int lane, int i) { return 8 * (lane / 16) + i; }
#endif

constexpr int RUN = 1;
typedef float Sums __attribute__((ext_vector_type(SUMS)));
typedef _Float16 Operand __attribute__((ext_vector_type(HALVES)));
__device__ inline int sum_col(int lane, int) { return lane % 16; }

// Any order of k gives the same sum as long as A and B agree, so a lane takes neighbouring numbers.
__device__ __forceinline__ Operand load(const Chunk* rows, int lane, int k, bool) {
  constexpr int PIECE = HALVES < 8 ? HALVES : 8;
  typedef _Float16 Piece __attribute__((ext_vector_type(PIECE), may_alias));
  Operand x;
#pragma unroll
  for (int i = 0; i < HALVES; i += PIECE) {
    const int at = 16 * k + lane / 16 * HALVES % 16 + i;
    const Piece piece = ((const Piece*)(rows + slot(lane % 16, at / 8)))[at % 8 / PIECE];
#pragma unroll
    for (int j = 0; j < PIECE; ++j) x[i + j] = piece[j];
  }
  return x;
}

__device__ __forceinline__ void step(Sums& sums, const Operand& left, const Operand& right) {
  sums = MULTIPLY_ADD(left, right, sums);
}

#endif

struct alignas(4 * RUN) Run {
  float at[RUN];
};

// A block of DOWN by ACROSS waves computes a ROWS by COLS tile of C. Slices are 64 deep, so that a
// row is a whole cache line, and only one fits in shared memory. The next waits in registers, and
// is stored while the last quarter of this one is multiplied.
template <int ROWS, int COLS, int DOWN, int ACROSS>
__device__ __forceinline__ void multiply(const Chunk* __restrict__ a, const Chunk* __restrict__ b,
                                         float* __restrict__ c, const int n, const int tile) {
  constexpr int STEP = DOWN * ACROSS * WAVE / 8, A_LOADS = ROWS / STEP, B_LOADS = COLS / STEP;
  constexpr int TILES_DOWN = ROWS / DOWN / 16, TILES_ACROSS = COLS / ACROSS / 16;
  __shared__ Chunk a_slice[8 * ROWS];
  __shared__ Chunk b_slice[8 * COLS];

  const int lane = threadIdx.x % WAVE, wave = threadIdx.x / WAVE;
  const int wave_row = wave / ACROSS * (ROWS / DOWN), wave_col = wave % ACROSS * (COLS / ACROSS);
  // Tiles go down a band of 2,048 rows first, so that those in flight share their inputs in cache.
  const int band = (n < 2048 ? n : 2048) / ROWS, in_band = band * (n / COLS);
  const int first_row = (tile / in_band * band + tile % band) * ROWS;
  const int first_col = tile % in_band / band * COLS;
  const int row = threadIdx.x / 8, chunk = threadIdx.x % 8, pitch = n / 8;
  a += (u64)(first_row + row) * pitch + chunk;
  b += (u64)(first_col + row) * pitch + chunk;

  Chunk a_next[A_LOADS], b_next[B_LOADS];
  // The last slice is fetched again rather than not at all, which keeps branches out of the loop.
  auto fetch = [&](const int slice) {
    const int at = 8 * (slice < n / 64 ? slice : n / 64 - 1);
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) a_next[i] = a[at + i * STEP * pitch];
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_next[i] = b[at + i * STEP * pitch];
  };
  auto publish = [&] {
#pragma unroll
    for (int i = 0; i < A_LOADS; ++i) a_slice[slot(row, chunk) + 8 * i * STEP] = a_next[i];
#pragma unroll
    for (int i = 0; i < B_LOADS; ++i) b_slice[slot(row, chunk) + 8 * i * STEP] = b_next[i];
  };

  Sums sums[TILES_DOWN][TILES_ACROSS] = {};
  fetch(0);
  publish();
  fetch(1);
#pragma unroll 1
  for (int slice = 0; slice < n / 64; ++slice) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      Operand rows[TILES_DOWN], columns[TILES_ACROSS];
#pragma unroll
      for (int i = 0; i < TILES_DOWN; ++i)
        rows[i] = load(a_slice + 8 * (wave_row + 16 * i), lane, k, false);
#pragma unroll
      for (int j = 0; j < TILES_ACROSS; ++j)
        columns[j] = load(b_slice + 8 * (wave_col + 16 * j), lane, k, true);
      if (k == 3) {
        __syncthreads();
        publish();
        fetch(slice + 2);
      }
#pragma unroll
      for (int j = 0; j < TILES_ACROSS; ++j) {
#pragma unroll
        for (int i = 0; i < TILES_DOWN; ++i) step(sums[i][j], rows[i], columns[j]);
      }
    }
  }

  c += (u64)(first_row + wave_row) * n + first_col + wave_col;
#pragma unroll
  for (int i = 0; i < TILES_DOWN; ++i) {
#pragma unroll
    for (int j = 0; j < TILES_ACROSS; ++j) {
#pragma unroll
      for (int s = 0; s < SUMS; s += RUN) {
        Run run;
#pragma unroll
        for (int r = 0; r < RUN; ++r) run.at[r] = sums[i][j][s + r];
        *(Run*)(c + (16 * i + sum_row(lane, s)) * n + 16 * j + sum_col(lane, s)) = run;
      }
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
  multiply<256, 128, 128 / WAVE, 2>(a, b, c, n, first_tile + blockIdx.x);
}
