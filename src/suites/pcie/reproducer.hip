// The cases of measure.rs. See ../reproducer/mod.rs for the notation.

const size_t bytes = $bytes;

//if bidirectional
// An upload and a download at once, each on its own stream. The figure counts both.
double measure() {
  hipStream_t up = new_stream();
  hipStream_t down = new_stream();
  char* host = with_pattern(pinned_memory(bytes), bytes);
  char* device = with_pattern(device_memory(bytes), bytes);
  char* uploaded = device_memory(bytes);
  char* downloaded = pinned_memory(bytes);
  auto both = [&] {
    CHECK(hipMemcpyAsync(uploaded, host, bytes, hipMemcpyDefault, up));
    CHECK(hipMemcpyAsync(downloaded, device, bytes, hipMemcpyDefault, down));
    CHECK(hipStreamSynchronize(up));
    CHECK(hipStreamSynchronize(down));
  };
  both();
  const double micros = median_of(3, [&] { return wall_time(both); });
  verify(uploaded, bytes, pattern);
  verify(downloaded, bytes, pattern);
  return 2 * bytes / micros / 1e3;
}
//else
double measure() {
  //if peer
  enable_peers($from, $to);
  CHECK(hipSetDevice($to));
  //end
  char* to = $allocate_to(bytes);
  //if peer
  CHECK(hipSetDevice($from));
  //end
  //if d2h_before_h2d
  // A memset makes the source, because nothing may be copied to the GPU first.
  char* from = device_memory(bytes);
  CHECK(hipMemset(from, 42, bytes));
  CHECK(hipDeviceSynchronize());
  //else
  char* from = with_pattern($allocate_from(bytes), bytes);
  //end
  //if is_blocking
  auto copy = [&](size_t length) { CHECK(hipMemcpy(to, from, length, hipMemcpyDefault)); };
  //else
  hipStream_t stream = new_stream();
  auto copy = [&](size_t length) {
    CHECK(hipMemcpyAsync(to, from, length, hipMemcpyDefault, stream));
    //if latency
    CHECK(hipStreamSynchronize(stream));
    //end
  };
  //end

  repeat($warm_ups, [&] { copy($warm_up_bytes); });
  //if latency
  const double micros = median_of($samples, [&] { return wall_time([&] { copy(bytes); }); });
  //else
  const int copies = $burst;
  auto burst = [&] { repeat(copies, [&] { copy(bytes); }); };
  const double micros = median_of($samples, [&] { return event_time($stream, burst); }) / copies;
  //end

  //if d2h_before_h2d
  verify(to, bytes, [](size_t) { return 42; });
  //else
  verify(to, bytes, pattern);
  //end
  //if latency|h2d_single
  return micros;
  //else
  //if d2d
  // Each byte is read and written.
  return 2 * bytes / micros / 1e3;
  //else
  return bytes / micros / 1e3;
  //end
  //end
}
//end
