// Makes the inputs of the large vector addition and checks its result. On the host, either takes
// longer than measuring the addition does.

typedef unsigned long long u64;

// The same numbers as `Problem::input` in problem.rs.
__device__ inline float input(const unsigned which, const u64 index) {
  const unsigned product = (2 * (unsigned)index + which) * 0x9e3779b1u;
  return (int)((product ^ product >> 15) * 0x85ebca6bu) >> 12;
}

__device__ inline u64 first_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u64 grid_threads() { return (u64)gridDim.x * blockDim.x; }

extern "C" __global__ void make_inputs(float* a, float* b, u64 n) {
  for (u64 i = first_index(); i < n; i += grid_threads()) {
    a[i] = input(0, i);
    b[i] = input(1, i);
  }
}

// It computes the inputs anew, so wrong inputs do not pass either.
extern "C" __global__ void count_right_sums(const float* c, u64* count, u64 n) {
  u64 right = 0;
  for (u64 i = first_index(); i < n; i += grid_threads())
    right += c[i] == input(0, i) + input(1, i);
  atomicAdd(count, right);
}
