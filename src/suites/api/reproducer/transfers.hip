//if memset
double measure() {
  const size_t bytes = $bytes;
  char* buffer = device_memory(bytes);
  hipStream_t stream = new_stream();
  auto fill = [&] {
    CHECK(hipMemsetAsync(buffer, 42, bytes, stream));
    CHECK(hipStreamSynchronize(stream));
  };
  const double micros = warm_median_of(30, [&] { return wall_time(fill); });
  verify(buffer, bytes, [](size_t) { return 42; });
  return micros;
}
//end
//if first_upload
// Each sample uploads a buffer that the runtime has never seen.
double measure() {
  const size_t bytes = $bytes;
  auto on_heap = [&] {
    char* buffer = pageable_memory(bytes);
    for (size_t i = 0; i < bytes; i++) buffer[i] = pattern(i);
    return buffer;
  };
  //if source=mapped_file
  FILE* file = tmpfile();
  require(file && fwrite(on_heap(), bytes, 1, file) && !fflush(file), "tmpfile", "it is not written");
  //end
  char* to = device_memory(bytes);
  const double micros = median_of(5, [&] {
    //if source=mapped_file
    void* from = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file), 0);
    require(from != MAP_FAILED, "mmap", "the file is not mapped");
    //else
    void* from = on_heap();
    //end
    const double time = wall_time([&] {
      CHECK(hipMemcpy(to, from, bytes, hipMemcpyDefault));
      CHECK(hipDeviceSynchronize());
    });
    //if source=mapped_file
    munmap(from, bytes);
    //else
    free(from);
    //end
    return time;
  });
  verify(to, bytes, pattern);
  return bytes / micros / 1e3;
}
//end
