// What several of the sources in this folder use. See ../../reproducer/mod.rs for the notation.

template <class Take>
double warm_median_of(size_t samples, Take take) {
  take();
  return median_of(samples, take);
}

hipEvent_t new_event() {
  hipEvent_t event;
  CHECK(hipEventCreate(&event));
  return event;
}

// Counts the kernels that have run. It is in pinned memory, so reading it needs no further wait.
struct Counter {
  static const int SLOTS = 16;
  int* slots = (int*)pinned_memory(SLOTS * sizeof(int));
  int verified = 0;

  void launch(hipStream_t stream, int slot = 0, int amount = 1) {
    count<<<1, 1, 0, stream>>>(slots + slot, amount);
  }

  void expect(int added) {
    int total = 0;
    for (int slot = 0; slot < SLOTS; slot++) total += ((volatile int*)slots)[slot];
    CHECK(hipGetLastError());
    require(total == (verified += added), "verification", "the kernels' count is wrong");
  }
};

void launch_long_kernel(hipStream_t stream, double micros) {
  static const double ticks_per_micro = spin_ticks(1e6) / 1e6;
  spin<<<1, 64, 0, stream>>>(micros * ticks_per_micro);
}

