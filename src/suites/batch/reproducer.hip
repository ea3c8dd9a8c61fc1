// The cases of measure.rs. See ../reproducer/mod.rs for the notation.

//if is_gather|gather_any_alignment
// Returns a function that uploads the list of copies and launches the kernel.
auto gather_of(const std::vector<Copy>& copies, size_t longest, hipStream_t stream) {
  const size_t bytes = copies.size() * sizeof(Copy);
  char* list = (char*)memcpy(pinned_memory(bytes), copies.data(), bytes);
  char* uploaded = device_memory(bytes);
  const dim3 blocks(copies.size(), (longest + $bytes_per_block - 1) / $bytes_per_block);
  return [=] {
    CHECK(hipMemcpyAsync(uploaded, list, bytes, hipMemcpyDefault, stream));
    gather<<<blocks, $threads, 0, stream>>>((const Copy*)uploaded);
    CHECK(hipGetLastError());
  };
}
//end

//if gather_any_alignment
// Copies of odd sizes between odd offsets. The bytes between them must stay zero.
double measure() {
  const size_t bytes = $bytes;
  // The offset in the destination, the offset in the source, and the length.
  const size_t ranges[][3] = {
      $ranges
  };
  char* from = with_pattern(device_memory(bytes), bytes);
  char* to = device_memory(bytes);
  std::vector<Copy> copies;
  std::vector<char> expected(bytes);
  for (const size_t* range : ranges) {
    copies.push_back({to + range[0], from + range[1], range[2]});
    for (size_t i = 0; i < range[2]; i++) expected[range[0] + i] = pattern(range[1] + i);
  }
  gather_of(copies, bytes, new_stream())();
  verify(to, bytes, [&](size_t offset) { return expected[offset]; });
  return 0;
}
//else
const size_t bytes = $bytes;
const size_t copies = $copies;

//if is_broadcast
// Every copy has the same source.
size_t source_offset(size_t) { return 0; }
//else
size_t source_offset(size_t copy) { return copy * bytes; }
//end

// The time to queue all the copies and wait for them.
double measure() {
  //if is_peer
  enable_peers(0, 1);
  CHECK(hipSetDevice(1));
  //end
  char* to = $allocate_to(copies * bytes);
  //if is_peer
  CHECK(hipSetDevice(0));
  //end
  char* from = with_pattern($allocate_from(copies * bytes), copies * bytes);
  hipStream_t stream = new_stream();
  //if is_loop
  auto queue = [&](size_t count) {
    for (size_t i = 0; i < count; i++) {
      CHECK(hipMemcpyAsync(to + i * bytes, from + source_offset(i), bytes, hipMemcpyDefault, stream));
    }
  };
  //end
  //if is_batch
  std::vector<void*> destinations, sources;
  std::vector<size_t> sizes(copies, bytes);
  for (size_t i = 0; i < copies; i++) {
    destinations.push_back(to + i * bytes);
    sources.push_back(from + source_offset(i));
  }
  auto queue = [&](size_t count) {
    size_t failed;
    CHECK(hipMemcpyBatchAsync(destinations.data(), sources.data(), sizes.data(), count, nullptr,
                              nullptr, 0, &failed, stream));
  };
  //end
  //if is_gather
  std::vector<Copy> list;
  for (size_t i = 0; i < copies; i++) list.push_back({to + i * bytes, from + source_offset(i), bytes});
  auto queue_all = gather_of(list, bytes, stream);
  auto queue = [&](size_t) { queue_all(); };
  //end
  auto once = [&](size_t count) {
    queue(count);
    CHECK(hipStreamSynchronize(stream));
  };

  once($first_copies);
  const std::vector<double> times =
      samples_of($max_repeats, $budget, [&] { return wall_time([&] { once(copies); }); });
  const size_t warm_ups = std::min<size_t>(times.size() / 2, $max_warm_ups);

  verify(to, copies * bytes, [](size_t i) { return pattern(source_offset(i / bytes) + i % bytes); });
  return median({times.begin() + warm_ups, times.end()});
}
//end
