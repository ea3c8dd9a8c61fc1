// Many copies in one launch. A column of blocks takes one copy, of any size and alignment.

typedef unsigned long long u64;

struct Copy {
  char* to;
  const char* from;
  u64 bytes;
};

struct alignas(16) Sixteen {
  unsigned int words[4];
};

// Moves whole aligned Words, and single bytes before the first and after the last of them.
template <class Word>
__device__ void move(const Copy copy) {
  const u64 lane = (u64)blockIdx.y * blockDim.x + threadIdx.x;
  const u64 lanes = (u64)gridDim.y * blockDim.x;
  const u64 to_aligned = (0 - (u64)copy.to) % sizeof(Word);
  const u64 head = to_aligned < copy.bytes ? to_aligned : copy.bytes;
  const u64 words = (copy.bytes - head) / sizeof(Word);
  const u64 tail = head + words * sizeof(Word);

  Word* to = (Word*)(copy.to + head);
  const Word* from = (const Word*)(copy.from + head);
  for (u64 i = lane; i < words; i += lanes) to[i] = from[i];
  if (lane < head) copy.to[lane] = copy.from[lane];
  if (tail + lane < copy.bytes) copy.to[tail + lane] = copy.from[tail + lane];
}

extern "C" __global__ void gather(const Copy* copies) {
  const Copy copy = copies[blockIdx.x];
  const u64 skew = (u64)copy.to ^ (u64)copy.from;
  if (skew % 16 == 0) {
    move<Sixteen>(copy);
  } else if (skew % 4 == 0) {
    move<unsigned int>(copy);
  } else {
    move<char>(copy);
  }
}
