// The cases of measure.rs. See ../reproducer/mod.rs for the notation.

const size_t n = $n;
const size_t elements = $elements;

// Small whole numbers, so that every right result is exact.
float input(int which, size_t index) {
  const unsigned product = unsigned(2 * index + which) * 0x9e3779b1;
  return int((product ^ product >> 15) * 0x85ebca6b) >> (32 - $input_bits);
}

// The bits of a small whole number as an fp16.
unsigned short to_half(float value) {
  unsigned bits;
  memcpy(&bits, &value, sizeof bits);
  return value ? (bits >> 16 & 0x8000) | ((bits >> 13 & 0x3ffff) - (112 << 10)) : 0;
}

char* uploaded_input(int which) {
  //if is_half
  std::vector<unsigned short> values(elements);
  for (size_t i = 0; i < elements; i++) values[i] = to_half(input(which, i));
  //else
  std::vector<float> values(elements);
  for (size_t i = 0; i < elements; i++) values[i] = input(which, i);
  //end
  char* buffer = device_memory(elements * sizeof values[0]);
  CHECK(hipMemcpy(buffer, values.data(), elements * sizeof values[0], hipMemcpyDefault));
  return buffer;
}

void verify_result(const char* c) {
  std::vector<float> found(elements);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(found.data(), c, elements * sizeof(float), hipMemcpyDefault));
  //if is_sum
  for (size_t i = 0; i < n; i++) {
    require(found[i] == input(0, i) + input(1, i), "verification", "a sum is wrong");
  }
  //else
  // Each row's sum depends on every element of the row, and takes only n steps to predict.
  std::vector<double> b_row_sums(n);
  //if is_half
  for (size_t i = 0; i < elements; i++) b_row_sums[i % n] += input(1, i);  // b is column-major
  //else
  for (size_t i = 0; i < elements; i++) b_row_sums[i / n] += input(1, i);
  //end
  for (size_t row = 0; row < n; row++) {
    double error = 0;
    for (size_t k = 0; k < n; k++) error += found[row * n + k] - input(0, row * n + k) * b_row_sums[k];
    require(error == 0, "verification", "a row of the product is wrong");
  }
  //end
}

//if has_threads
const int threads = $threads;
std::atomic<int> arrivals{0};

// A barrier that spins, because waking a sleeping thread takes longer than the work.
void wait_for_all_threads() {
  const int everyone = (arrivals++ / threads + 1) * threads;
  while (arrivals < everyone) std::this_thread::yield();
}

//end
//if matmul_matrix_native_full
// This is the kernel for CDNA. On Hopper, hipsight runs another, which HIP cannot express.
//end
double measure() {
  char* a = uploaded_input(0);
  char* b = uploaded_input(1);
  char* c = device_memory(elements * sizeof(float));
  const int parts = $parts;
  const size_t tiles = elements / $tile_elements / parts;
  //if matmul_matrix_native_full
  // Every compute unit gets the same number of blocks. The extra ones compute the first tiles again.
  int units = 1;
  CHECK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  const size_t blocks = (tiles + units - 1) / units * units;
  //else
  const size_t blocks = tiles;
  //end
  auto launch = [&](int part, hipStream_t stream) {
    size_t size = n;
    size_t first_tile = part * blocks;
    void* arguments[] = {&a, &b, &c, &size, &first_tile};
    CHECK(hipLaunchKernel((void*)$kernel, blocks, $block_threads, arguments, 0, stream));
  };

  //if has_threads
  // The threads share the parts, each on its own stream. A sample ends when the last one is done.
  const int repeats = 10;
  std::vector<double> samples;
  auto work = [&](int thread, hipStream_t stream) {
    auto share = [&] {
      for (int part = thread; part < parts; part += threads) launch(part, stream);
      CHECK(hipStreamSynchronize(stream));
    };
    for (int sample = 0; sample <= $threaded_samples; sample++) {
      wait_for_all_threads();
      const double micros = wall_time([&] {
        repeat(repeats, share);
        wait_for_all_threads();
      });
      // The first sample is a warm-up.
      if (thread == 0 && sample > 0) samples.push_back(micros / repeats);
    }
  };
  std::vector<std::thread> others;
  for (int thread = 1; thread < threads; thread++) others.emplace_back(work, thread, new_stream());
  work(0, new_stream());
  for (std::thread& other : others) other.join();
  verify_result(c);
  return median(samples);
  //else
  hipStream_t stream = new_stream();
  const int launches = 4;
  auto burst = [&] { repeat(launches, [&] { launch(0, stream); }); };
  launch(0, stream);
  const double micros = median_of(5, [&] { return event_time(stream, burst); }) / launches;
  verify_result(c);
  //if is_sum
  return 3 * sizeof(float) * n / micros / 1e3;
  //else
  return 2.0 * n * n * n * blocks / tiles / micros / 1e6;
  //end
  //end
}
