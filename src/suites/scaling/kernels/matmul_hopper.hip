// C = A B on Hopper's tensor cores: fp16 inputs and fp32 sums, n by n. A is row-major and B is
// column-major, so both run along k. n is a multiple of 256.
//
// A block computes 128 by 256 tiles of C, one after another. One producer thread copies 64-deep
// slices of A and B into a ring of shared-memory stages with TMA, the tensor copy engine. Two
// consumer warpgroups multiply them with wgmma, 64 rows each. The two blocks of a cluster work on
// tiles with the same columns, so each fetches half of B's slice and multicasts it to both.
//
// C leaves through TMA too, in strips of 32 columns. Most of a tile's strips wait in registers and
// are stored during the next tile, so that the tensor cores do not stand idle meanwhile.

typedef unsigned int u32;
typedef unsigned long long u64;

// All three maps have the 128-byte swizzle. A box is 64 by 128 for A and B, and 32 by 16 for C.
struct alignas(64) TensorMap {
  u64 opaque[16];
};

constexpr int ROWS = 128, COLS = 256, DEPTH = 64;
constexpr int CLUSTER = 2, STAGES = 4, CONSUMER_WARPS = 8;
constexpr int A_BYTES = 2 * ROWS * DEPTH, B_BYTES = 2 * COLS * DEPTH;
constexpr int STAGE_BYTES = A_BYTES + B_BYTES;
// A warp's part of a strip is 16 rows, and a thread has 16 of its sums.
constexpr int STRIPS = COLS / 32, STRIP_SUMS = 16, STRIP_BYTES = 16 * 32 * 4;
// A warp has two buffers for strips. The other strips are deferred to the next tile.
constexpr int STRIP_BUFFERS = 2, DEFERRED = STRIPS - STRIP_BUFFERS;

// The addresses of the parts of dynamic shared memory, which must be 226 KiB.
struct SharedMemory {
  u32 start;  // A multiple of 1,024, as the swizzle requires.
  __device__ u32 stage(int index) const { return start + index * STAGE_BYTES; }
  __device__ u32 strip_buffer(int index) const { return stage(STAGES) + index * STRIP_BYTES; }
  // The barrier that completes when a stage's bytes have arrived.
  __device__ u32 full(int index) const {
    return strip_buffer(CONSUMER_WARPS * STRIP_BUFFERS) + 8 * index;
  }
  // The barrier that completes when every consumer warp of the cluster has read a stage.
  __device__ u32 empty(int index) const { return full(STAGES + index); }
};

// A position in the ring. A barrier's parity flips each time that it completes.
struct Ring {
  u32 stage = 0, parity = 0;
  __device__ void advance() {
    if (++stage < STAGES) return;
    stage = 0;
    parity ^= 1;
  }
};

// The first row and column of a tile.
struct Corner {
  int row, col;
};

__device__ inline int tile_pairs(const int n) { return n / (CLUSTER * ROWS) * (n / COLS); }

// Pairs of tiles go down a band of up to 2,048 rows first, so that those in flight share their
// inputs in L2. Every other band runs backwards, and so starts on columns that are still there.
__device__ inline Corner corner(const int pair, const int n) {
  const int across = n / COLS;
  const int height = min(n & -n, 2048) / (CLUSTER * ROWS);
  const int band = pair / (height * across);
  const int step = pair / height % across;
  return {((band * height + pair % height) * CLUSTER + (int)blockIdx.x % CLUSTER) * ROWS,
          (band % 2 ? across - 1 - step : step) * COLS};
}

__device__ inline void wait(const u32 barrier, const u32 parity) {
  asm volatile(
      "{ .reg .pred done;"
      "  again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
      "  @!done bra again; }" ::"r"(barrier), "r"(parity)
      : "memory");
}

// One lane of the warp arrives on this barrier in each block of the cluster.
__device__ inline void arrive_in_cluster(const u32 barrier) {
  const u32 lane = threadIdx.x % 32;
  if (lane >= CLUSTER) return;
  asm volatile(
      "{ .reg .b32 remote;"
      "  mapa.shared::cluster.u32 remote, %0, %1;"
      "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier), "r"(lane)
      : "memory");
}

__device__ __forceinline__ void produce(const TensorMap& a, const TensorMap& b, const int n,
                                        const SharedMemory shared) {
  const int half = blockIdx.x % CLUSTER;
  const unsigned short both_blocks = 0b11;
  Ring ring;
#pragma unroll 1
  for (int pair = blockIdx.x / CLUSTER; pair < tile_pairs(n); pair += gridDim.x / CLUSTER) {
    const Corner tile = corner(pair, n);
#pragma unroll 1
    for (int k = 0; k < n; k += DEPTH, ring.advance()) {
      const u32 to = shared.stage(ring.stage);
      const u32 full = shared.full(ring.stage);
      wait(shared.empty(ring.stage), ring.parity ^ 1);
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full),
                   "n"(STAGE_BYTES)
                   : "memory");
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(&a), "r"(k), "r"(tile.row), "r"(full)
          : "memory");
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to + A_BYTES +
                                                                      half * B_BYTES / 2),
          "l"(&b), "r"(k), "r"(tile.col + half * COLS / 2), "r"(full), "h"(both_blocks)
          : "memory");
    }
  }
}

// wgmma's description of an operand: its address, 1,024 bytes from one group of eight rows to the
// next, and the 128-byte swizzle. Addresses and distances are in units of 16 bytes.
__device__ inline u64 descriptor(const u32 address) {
  return (address & 0x3ffff) / 16 | 1ull << 16 | 1024ull / 16 << 32 | 1ull << 62;
}

#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)

// Starts to add the product of 64 rows of A and 256 columns of B, 16 deep, to a warpgroup's sums.
__device__ __forceinline__ void multiply_add(float (&sums)[128], const u64 a, const u64 b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 { "
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
      "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "
      "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "
      "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, "
      "%74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "
      "%92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, "
      "%108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, "
      "%123, %124, %125, %126, %127 "
      "}, %128, %129, 1, 1, 1, 0, 0;"
      : SUMS_64(0), SUMS_64(64)
      : "l"(a), "l"(b));
}

// Writes a warp's 16 rows of one strip of a tile, through the buffer that was used longer ago.
__device__ __forceinline__ void store_strip(const TensorMap& c, const SharedMemory shared,
                                            const Corner tile, const int strip, const float* sums) {
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const u32 buffer = shared.strip_buffer(warp * STRIP_BUFFERS + strip % STRIP_BUFFERS);
  if (lane == 0)
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(STRIP_BUFFERS - 1) : "memory");
  __syncwarp();
#pragma unroll
  for (int i = 0; i < STRIP_SUMS / 2; ++i) {
    const int row = lane / 4 + i % 2 * 8;
    const int swizzled_chunk = (i / 2 * 2 + lane % 4 / 2) ^ lane / 4;
    const u32 to = buffer + 128 * row + 16 * swizzled_chunk + lane % 2 * 8;
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(to), "f"(sums[2 * i]),
                 "f"(sums[2 * i + 1])
                 : "memory");
  }
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncwarp();
  if (lane != 0) return;
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" ::"l"(&c), "r"(tile.col + 32 * strip),
      "r"(tile.row + 16 * warp), "r"(buffer)
      : "memory");
}

__device__ __forceinline__ void consume(const TensorMap& c, const int n, const SharedMemory shared,
                                        const int warpgroup) {
  const int slices = n / DEPTH;
  Ring ring;
  Corner previous_tile = {-1, 0};
  float deferred[DEFERRED][STRIP_SUMS];
#pragma unroll 1
  for (int pair = blockIdx.x / CLUSTER; pair < tile_pairs(n); pair += gridDim.x / CLUSTER) {
    float sums[STRIPS * STRIP_SUMS] = {};
    u32 previous_stage = 0;
#pragma unroll 1
    for (int slice = 0; slice < slices; ++slice, ring.advance()) {
      const u64 a = descriptor(shared.stage(ring.stage) + warpgroup * A_BYTES / 2);
      const u64 b = descriptor(shared.stage(ring.stage) + A_BYTES);
      wait(shared.full(ring.stage), ring.parity);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int k = 0; k < DEPTH / 16; ++k) multiply_add(sums, a + 2 * k, b + 2 * k);
      // This slice stays in flight, and the wait is for the one before it.
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"
                   ::: "memory");
      if (slice > 0) arrive_in_cluster(shared.empty(previous_stage));
      previous_stage = ring.stage;
      if (previous_tile.row < 0) continue;
#pragma unroll
      for (int s = 0; s < DEFERRED; ++s) {
        if (slice == (s + 1) * slices / STRIPS)
          store_strip(c, shared, previous_tile, STRIP_BUFFERS + s, deferred[s]);
      }
    }
    // Naming the sums keeps the compiler from reading them before the wait.
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS_64(0), SUMS_64(64)::"memory");
    arrive_in_cluster(shared.empty(previous_stage));

    previous_tile = corner(pair, n);
#pragma unroll
    for (int s = 0; s < STRIP_BUFFERS; ++s)
      store_strip(c, shared, previous_tile, s, sums + s * STRIP_SUMS);
#pragma unroll
    for (int i = 0; i < DEFERRED * STRIP_SUMS; ++i)
      deferred[i / STRIP_SUMS][i % STRIP_SUMS] = sums[STRIP_BUFFERS * STRIP_SUMS + i];
  }
#pragma unroll
  for (int s = 0; s < DEFERRED; ++s)
    store_strip(c, shared, previous_tile, STRIP_BUFFERS + s, deferred[s]);
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// The grid is any even number of blocks, up to one for each tile.
extern "C" __global__ void __launch_bounds__(384, 1) __cluster_dims__(CLUSTER, 1, 1)
    matmul_matrix_native_full(const __grid_constant__ TensorMap a,
                              const __grid_constant__ TensorMap b,
                              const __grid_constant__ TensorMap c, u64 n) {
  extern __shared__ char dynamic[];
  const SharedMemory shared = {((u32)__cvta_generic_to_shared(dynamic) + 1023) / 1024 * 1024};
  // The shuffle tells the compiler that the whole warp has one value.
  const int warpgroup = __shfl_sync(~0u, threadIdx.x / 128, 0);
  if (threadIdx.x == 0) {
    for (int stage = 0; stage < STAGES; ++stage) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared.full(stage)));
      asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared.empty(stage)),
                   "n"(CONSUMER_WARPS * CLUSTER));
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");

  // The producer's warpgroup hands most of its registers to the consumers.
  if (warpgroup == 2) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    if (threadIdx.x == 256) produce(a, b, n, shared);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    consume(c, n, shared, warpgroup);
  }
  // A block must not end while the other may still arrive on its barriers.
  __syncwarp();
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}
