// A module that stands in for a library: 1 MiB of data, and 32 kernels besides the one that is run.

typedef unsigned long long u64;

__device__ u64 table[1 << 17] = {1};

// For one thread. It adds the right amount only if the module's data was loaded.
extern "C" __global__ void count(int* counter, u64 amount) { *counter += (int)(amount * table[0]); }

#define KERNEL(name) \
  extern "C" __global__ void name(u64* word) { *word = table[*word]; }
#define FOUR(name) KERNEL(name##0) KERNEL(name##1) KERNEL(name##2) KERNEL(name##3)
#define SIXTEEN(name) FOUR(name##0) FOUR(name##1) FOUR(name##2) FOUR(name##3)

SIXTEEN(unused_0)
SIXTEEN(unused_1)
