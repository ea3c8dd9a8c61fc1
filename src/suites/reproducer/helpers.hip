// What any reproducer may use. Each gets only the definitions that it needs.

#include <hip/hip_runtime.h>
//if is_host_bound
#include <sched.h>
//end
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

//if is_host_bound
// The cycles of one turn of a loop that fills the core's ports. They nearly double while another
// thread shares the core. A chain of multiplications, three cycles each, gives the clock.
double loop_cycles() {
#if defined(__x86_64__) && !defined(__HIP_DEVICE_COMPILE__)
  auto cycle = [] {
    unsigned x = 3, turns = 600;
    return wall_time([&] {
      asm volatile(".p2align 6\n1: imul %0,%0; imul %0,%0; imul %0,%0; imul %0,%0; dec %1; jnz 1b"
                   : "+r"(x), "+r"(turns));
    }) / (600 * 4 * 3);
  };
  auto turn = [] {
    unsigned long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, turns = 3500;
    return wall_time([&] {
      asm volatile(".p2align 6\n1: xor %8,%0; xor %8,%1; xor %8,%2; xor %8,%3; xor %8,%4; xor %8,%5;"
                   "xor %8,%6; xor %8,%7; dec %8; jnz 1b"
                   : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h), "+r"(turns));
    }) / 3500;
  };
  const double before = cycle();
  const double micros = median({turn(), turn(), turn()});
  return micros / std::min(before, cycle());
#else
  return 1;  // There is no loop for this processor, so every block counts.
#endif
}

// Moves this thread to the next processor that it may use, and leaves it free to move again.
void next_core() {
  cpu_set_t allowed, only;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  int cpu = sched_getcpu();
  do cpu = (cpu + 1) % CPU_SETSIZE;
  while (!CPU_ISSET(cpu, &allowed));
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

// Whether this thread has its core to itself. The first call finds the loop's best time.
bool is_undisturbed() {
  static double best = 1e9;
  for (static int visits = 0; visits < 64; visits++) {
    next_core();
    std::vector<double> readings(9);
    for (double& reading : readings) reading = loop_cycles();
    best = std::min(best, median(readings));
  }
  return loop_cycles() <= $tolerance * best;
}

// Takes samples until there are `count`, or until they have taken `budget` microseconds. They are taken
// in blocks. A block whose core was shared is taken again on another, for up to a second in all.
template <class Take>
std::vector<double> samples_of(size_t count, double budget, Take take) {
  std::vector<double> kept;
  double spent = 0, lost = 0;
  is_undisturbed();
  while (kept.size() < count && spent < budget) {
    bool is_cold = false;
    while (lost < 1e6 && !is_undisturbed()) {
      lost += wall_time(next_core) + 20;
      is_cold = true;
    }
    std::vector<double> block;
    double micros = 0;
    while (micros < $block_micros && kept.size() + block.size() < count) {
      micros += wall_time([&] { block.push_back(take()); });
    }
    if (lost < 1e6 && ((is_cold && micros < $cold_block_micros) || !is_undisturbed())) {
      lost += micros;
      continue;
    }
    kept.insert(kept.end(), block.begin(), block.end());
    spent += micros;
  }
  if (lost >= 1e6) fputs("Another thread shared the core, so this round may be slow.\n", stderr);
  return kept;
}

template <class Take>
double median_of(size_t count, Take take) {
  return median(samples_of(count, 1e99, take));
}
//else
template <class Take>
double median_of(size_t count, Take take) {
  std::vector<double> samples(count);
  for (double& sample : samples) sample = take();
  return median(samples);
}
//end
