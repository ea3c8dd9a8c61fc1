// The checks of measure.rs. See ../reproducer/mod.rs for the notation.

const size_t count = $elements;
const size_t bytes = count * sizeof(int);
const int expected = $expected_value;
const unsigned blocks = (count + 255) / 256;

int* device_ints() {
  char* memory = device_memory(bytes);
  CHECK(hipMemset(memory, 0xff, bytes));
  CHECK(hipDeviceSynchronize());
  return (int*)memory;
}

int* host_ints() { return (int*)memset(pinned_memory(bytes), 0xaf, bytes); }

void fill(int* to, int value, hipStream_t stream) {
  fill_ints<<<blocks, 256, 0, stream>>>(to, unsigned(value), count);
  CHECK(hipGetLastError());
}

// It starts at the end, where the last writes are most likely to be still in a cache.
void scan(const int* values) {
  for (size_t i = count; i-- > 0;) {
    const int value = values[i];
    if (value == expected) continue;
    fprintf(stderr, "index %zu is %d instead of %d\n", i, value, expected);
    require(false, "coherency", "a write was not seen");
  }
}

//if same_stream
// A copy must see what two kernels before it on its stream wrote.
double measure() {
  int* device = device_ints();
  int* host = host_ints();
  hipStream_t stream = new_stream();
  fill(device, -expected, stream);
  fill(device, expected, stream);
  CHECK(hipMemcpyAsync(host, device, bytes, hipMemcpyDefault, stream));
  CHECK(hipStreamSynchronize(stream));
  scan(host);
  return 0;
}
//end
//if cross_stream
// A copy must see what another stream wrote before a device-scope event.
double measure() {
  int* device = device_ints();
  int* host = host_ints();
  hipStream_t writer = new_stream();
  hipStream_t reader = new_stream();
  hipEvent_t written;
  CHECK(hipEventCreateWithFlags(&written, hipEventDisableTiming | hipEventReleaseToDevice));
  fill(device, -expected, writer);
  fill(device, expected, writer);
  CHECK(hipEventRecord(written, writer));
  CHECK(hipStreamWaitEvent(reader, written, 0));
  CHECK(hipMemcpyAsync(host, device, bytes, hipMemcpyDefault, reader));
  CHECK(hipStreamSynchronize(reader));
  scan(host);
  return 0;
}
//end
//if zero_copy
// The host must see what a kernel wrote to pinned memory.
double measure() {
  int* host = host_ints();
  hipStream_t stream = new_stream();
  fill(host, expected, stream);
  CHECK(hipStreamSynchronize(stream));
  scan(host);
  return 0;
}
//end
//if peer_copy|peer_kernel
// The first GPU writes the second one's memory, which the second then copies to the host.
double measure() {
  enable_peers(0, 1);
  CHECK(hipSetDevice(1));
  int* there = device_ints();
  int* host = host_ints();
  hipStream_t reader = new_stream();
  CHECK(hipSetDevice(0));
  int* here = device_ints();
  hipStream_t writer = new_stream();
  hipEvent_t written;
  CHECK(hipEventCreate(&written));
  fill(here, expected, writer);
  CHECK(hipStreamSynchronize(writer));

  //if peer_kernel
  copy_ints<<<blocks, 256, 0, writer>>>(there, here, count);
  CHECK(hipGetLastError());
  //else
  CHECK(hipMemcpyAsync(there, here, bytes, hipMemcpyDefault, writer));
  //end
  CHECK(hipEventRecord(written, writer));
  CHECK(hipSetDevice(1));
  CHECK(hipStreamWaitEvent(reader, written, 0));
  CHECK(hipMemcpyAsync(host, there, bytes, hipMemcpyDefault, reader));
  CHECK(hipStreamSynchronize(reader));
  scan(host);
  return 0;
}
//end
