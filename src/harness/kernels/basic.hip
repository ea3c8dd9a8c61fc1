// Small kernels that any suite may use.

typedef unsigned long long u64;

extern "C" __global__ void nothing() {}

__device__ inline u64 ticks_now() {
#ifdef __CUDA_ARCH__
  return clock64();
#else
  return wall_clock64();
#endif
}

// Keeps the GPU busy for a given time.
extern "C" __global__ void spin(u64 ticks) {
  const u64 until = ticks_now() + ticks;
#ifndef __CUDA_ARCH__
  // A real clock ticks within a few reads. rocjitsu's for RDNA stands still while a kernel runs.
#pragma unroll 1
  for (int reads = 0; ticks_now() + ticks == until; ++reads) {
    if (reads == 1000) return;
  }
#endif
  while (ticks_now() < until) {
  }
}

__device__ inline u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

// Adds to `sum` the number of words that are as `pattern_word` in contents.rs makes them.
extern "C" __global__ void count_pattern(const u64* words, u64 count, u64 mask, u64* sum) {
  u64 right = 0;
  for (u64 i = thread_index(); i < count; i += (u64)gridDim.x * blockDim.x) {
    const u64 product = ((i & mask) + 1) * 0x9e3779b97f4a7c15;
    right += words[i] == ((product ^ product >> 32) * 0xd6e8feb86659fd93 | 0x0101010101010101);
  }
  atomicAdd(sum, right);
}
