// Kernels that do next to nothing, for the graph and coherency suites.

typedef unsigned long long u64;

extern "C" __global__ void nothing() {}

__device__ inline u64 ticks_now() {
#ifdef __CUDA_ARCH__
  return clock64();
#else
  return wall_clock64();
#endif
}

// Stands in for one of PyFR's kernels.
extern "C" __global__ void spin(u64 ticks) {
  for (const u64 until = ticks_now() + ticks; ticks_now() < until;) {
  }
}

__device__ inline u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void fill_ints(int* to, u64 value, u64 count) {
  const u64 i = thread_index();
  if (i < count) to[i] = (int)value;
}

extern "C" __global__ void copy_ints(int* to, const int* from, u64 count) {
  const u64 i = thread_index();
  if (i < count) to[i] = from[i];
}
