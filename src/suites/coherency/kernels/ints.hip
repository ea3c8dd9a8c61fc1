// Writes arrays of integers, one element a thread.

typedef unsigned long long u64;

__device__ inline u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void fill_ints(int* to, u64 value, u64 count) {
  const u64 i = thread_index();
  if (i < count) to[i] = (int)value;
}

extern "C" __global__ void copy_ints(int* to, const int* from, u64 count) {
  const u64 i = thread_index();
  if (i < count) to[i] = from[i];
}
