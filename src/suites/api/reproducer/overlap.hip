//if copy_overlap
// An upload and the wait for it.
double measure() {
  const size_t bytes = $bytes;
  char* from = with_pattern(pinned_memory(bytes), bytes);
  char* to = device_memory(bytes);
  hipStream_t stream = new_stream();
  hipStream_t other = new_stream();
  const double micros = warm_median_of(5, [&] {
    //if beside=kernel
    launch_long_kernel(other, $other_work_micros);
    //end
    const double time = wall_time([&] {
      CHECK(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream));
      CHECK(hipStreamSynchronize(stream));
    });
    CHECK(hipStreamSynchronize(other));
    return time;
  });
  verify(to, bytes, pattern);
  return bytes / micros / 1e3;
}
//end
//if peer_overlap
// Copies between two GPUs, each on a stream of its sender. The figure is their sum.
double measure() {
  const size_t bytes = $bytes;
  //if direction=both_ways
  const int senders = 2;
  //else
  const int senders = 1;
  //end
  hipStream_t streams[senders];
  char *from[senders], *to[senders];
  enable_peers(0, 1);
  for (int i = 0; i < senders; i++) {
    CHECK(hipSetDevice(1 - i));
    to[i] = device_memory(bytes);
    CHECK(hipSetDevice(i));
    from[i] = with_pattern(device_memory(bytes), bytes);
    streams[i] = new_stream();
  }
  auto copy = [&] {
    for (int i = 0; i < senders; i++) {
      CHECK(hipMemcpyAsync(to[i], from[i], bytes, hipMemcpyDefault, streams[i]));
    }
    for (hipStream_t stream : streams) CHECK(hipStreamSynchronize(stream));
  };
  const double micros = warm_median_of(3, [&] { return wall_time(copy); });
  for (char* destination : to) verify(destination, bytes, pattern);
  return senders * bytes / micros / 1e3;
}
//end
