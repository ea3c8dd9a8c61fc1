// Kernels whose effect shows that a call did its work.

typedef unsigned long long u64;

// For one thread.
extern "C" __global__ void count(int* counter, u64 amount) { *counter += (int)amount; }

__device__ inline u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void add_one(u64* words, u64 length) {
  const u64 i = thread_index();
  if (i < length) words[i] += 1;
}

extern "C" __global__ void add_one_atomically(u64* words, u64 length) {
  const u64 i = thread_index();
  if (i < length) atomicAdd(words + i, 1ull);
}
