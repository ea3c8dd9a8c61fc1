//if prefetch|managed_first_access|kernel_access
const size_t bytes = $bytes;
const size_t words = bytes / sizeof(u64);

// Every word is zero.
u64* new_words() {
  //if memory=device
  return (u64*)device_memory(bytes);
  //else
  void* memory;
  CHECK(hipMallocManaged(&memory, bytes));
  return (u64*)memset(memory, 0, bytes);
  //end
}

void add_one_to_each(u64* buffer, hipStream_t stream) {
  //if access=atomic
  add_one_atomically<<<(words + 255) / 256, 256, 0, stream>>>(buffer, words);
  //else
  add_one<<<(words + 255) / 256, 256, 0, stream>>>(buffer, words);
  //end
}

void verify_passes(u64* buffer, int passes) {
  verify((char*)buffer, bytes, [&](size_t offset) { return u64(passes) >> offset % 8 * 8; });
}
//end
//if prefetch

// Each sample moves the memory to the GPU, changes it there and moves it back.
double measure() {
  u64* buffer = new_words();
  hipStream_t stream = new_stream();
  auto prefetch = [&](int device) {
    return wall_time([&] {
      CHECK(hipMemPrefetchAsync(buffer, bytes, device, stream));
      CHECK(hipStreamSynchronize(stream));
    });
  };
  int passes = 0;
  const double micros = warm_median_of(5, [&] {
    passes++;
    //if direction=h2d
    const double time = prefetch(0);
    //else
    prefetch(0);
    //end
    add_one_to_each(buffer, stream);
    CHECK(hipStreamSynchronize(stream));
    //if direction=h2d
    prefetch(hipCpuDeviceId);
    return time;
    //else
    return prefetch(hipCpuDeviceId);
    //end
  });
  verify_passes(buffer, passes);
  return bytes / micros / 1e3;
}
//end
//if managed_first_access

// A kernel on memory that the host has just written.
double measure() {
  u64* buffer = new_words();
  hipStream_t stream = new_stream();
  const double micros = warm_median_of(5, [&] {
    memset(buffer, 0, bytes);
    return wall_time([&] {
      add_one_to_each(buffer, stream);
      CHECK(hipStreamSynchronize(stream));
    });
  });
  verify_passes(buffer, 1);
  return bytes / micros / 1e3;
}
//end
//if kernel_access

// Kernels in a row, with no access by the host between them.
double measure() {
  u64* buffer = new_words();
  hipStream_t stream = new_stream();
  const int launches = 4;
  int passes = 0;
  auto burst = [&] {
    passes += launches;
    repeat(launches, [&] { add_one_to_each(buffer, stream); });
    CHECK(hipStreamSynchronize(stream));
  };
  const double micros = warm_median_of(50, [&] { return wall_time(burst); });
  verify_passes(buffer, passes);
  return micros / launches;
}
//end
