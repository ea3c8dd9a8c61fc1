// What any reproducer may use. Each gets only the definitions that it needs.

#include <hip/hip_runtime.h>
//if maps_memory
#include <sys/mman.h>
//end
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
//if has_threads
#include <atomic>
//end
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
//if has_threads
#include <thread>
//end
#include <vector>

void require(bool holds, const char* subject, const char* otherwise) {
  if (holds) return;
  fprintf(stderr, "FAILED: %s: %s\n", subject, otherwise);
  exit(1);
}

void check(hipError_t status, const char* call) {
  if (status != hipSuccess) require(false, call, hipGetErrorString(status));
}
#define CHECK(call) check(call, #call)

hipStream_t new_stream() {
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  return stream;
}

// Lets each of two GPUs reach the other's memory.
void enable_peers(int first, int second) {
  CHECK(hipSetDevice(second));
  CHECK(hipDeviceEnablePeerAccess(first, 0));
  CHECK(hipSetDevice(first));
  CHECK(hipDeviceEnablePeerAccess(second, 0));
}

// The ticks that the spin kernel counts in this many microseconds.
unsigned long long spin_ticks(double micros) {
  int khz = 0;
  CHECK(hipDeviceGetAttribute(&khz, hipDeviceAttributeWallClockRate, 0));
  // Some releases report 0 for a clock that runs at 100 MHz.
  return micros * (khz ? khz : 100000) / 1e3;
}

char* device_memory(size_t bytes) {
  void* memory;
  CHECK(hipMalloc(&memory, bytes));
  CHECK(hipMemset(memory, 0, bytes));
  CHECK(hipDeviceSynchronize());
  return (char*)memory;
}

char* pinned_memory(size_t bytes) {
  void* memory;
  CHECK(hipHostMalloc(&memory, bytes, hipHostMallocDefault));
  return (char*)memset(memory, 0, bytes);
}

// Every page is written, so that no timed copy pays for its first use.
char* pageable_memory(size_t bytes) {
  void* memory = malloc(bytes);
  require(memory, "malloc", "out of memory");
  return (char*)memset(memory, 255, bytes);
}

char pattern(size_t offset) { return 1 + offset % 251; }

char* with_pattern(char* buffer, size_t bytes) {
  std::vector<char> contents(bytes);
  for (size_t i = 0; i < bytes; i++) contents[i] = pattern(i);
  CHECK(hipMemcpy(buffer, contents.data(), bytes, hipMemcpyDefault));
  CHECK(hipDeviceSynchronize());
  return buffer;
}

// Fails unless each byte of the buffer is `expected(offset)`.
template <class Expected>
void verify(const char* buffer, size_t bytes, Expected expected) {
  std::vector<char> found(bytes);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(found.data(), buffer, bytes, hipMemcpyDefault));
  size_t wrong = 0;
  for (size_t i = 0; i < bytes; i++) wrong += found[i] != char(expected(i));
  require(wrong == 0, "verification", "the destination has wrong bytes");
}

// Microseconds on the host's clock.
template <class Work>
double wall_time(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const auto end = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::micro>(end - start).count();
}

// Microseconds between two events on the stream that does the work.
template <class Work>
double event_time(hipStream_t stream, Work work) {
  static hipEvent_t start, end;
  if (!start) CHECK(hipEventCreate(&start));
  if (!end) CHECK(hipEventCreate(&end));
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipEventRecord(start, stream));
  work();
  CHECK(hipEventRecord(end, stream));
  CHECK(hipEventSynchronize(end));
  float millis;
  CHECK(hipEventElapsedTime(&millis, start, end));
  return 1e3 * millis;
}

template <class Work>
void repeat(size_t count, Work work) {
  for (size_t i = 0; i < count; i++) work();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <class Take>
double median_of(size_t count, Take take) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = take();
  return median(samples);
}
