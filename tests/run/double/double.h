// A stand-in for HIP and hiprtc that runs on the processor, for tests. It has two devices.
//
// Work waits in its stream until something waits for it, so a missing wait gives wrong data every
// time. Events read a made-up clock that only copies and kernels move, so their times repeat.
//
// Variables steer it:
//   DOUBLE_CRASH, DOUBLE_HANG  a function that aborts, or never returns
//   DOUBLE_SLOW                a function that takes 10 ms longer
//   DOUBLE_FAIL                a function that returns DOUBLE_CODE
//   DOUBLE_FAULT               corrupt_upload, misplace_batch, wrong_kernel, drop_wait, negative_time,
//                              negative_time_once, zero_clock_rate, no_name, stock_name, plain_memory
//                              (no pool and no migration), drop_free, drop_update, quadratic_update,
//                              early_query, early_event, idle_spin, pages_stay (a prefetch moves
//                              nothing), drop_atomics (on managed memory) or no_link_atomics (the
//                              same, and the device says so)
//   DOUBLE_DEVICES, DOUBLE_MEMORY, DOUBLE_ARCH
//   DOUBLE_COPY_NS             what a copy costs on the made-up clock
//   DOUBLE_JITTER              the percentage by which that grows in every second process
//   DOUBLE_LOG                 a file that gets a line for each process, and for each hang
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_HANDLE = 400 };
enum { NOT_FOUND = 500, NOT_READY = 600, ALREADY_REGISTERED = 712, NOT_SUPPORTED = 801 };
enum { UPDATE_FAILURE = 910 };

// What a call costs on the real clock, so that the time of hipsight's own code is small beside it.
enum { CALL_NS = 2000 };

// A function begins with this, which applies the faults, takes the one lock and spends CALL_NS.
#define ENTER                                                  \
  __attribute__((cleanup(leave))) int code_ = enter(__func__); \
  if (code_) return code_
int enter(const char* function);
void leave(int* unused);
int has_fault(const char* name);
long setting(const char* name, long otherwise);
// Keeps the processor busy, on the real clock.
void take_time(long nanoseconds);

extern __thread int current_device;
extern long copy_ns;

typedef struct {
  const char* name;
  int arguments;
  void (*run)(const uint64_t* arguments, const unsigned blocks[2]);
} Kernel;

typedef struct {
  const Kernel* kernel;
  int device;
} Function;

typedef struct Stream Stream;
typedef struct Graph Graph;

typedef struct Work {
  enum { NOTHING, COPY, FILL, LAUNCH, RECORD, WAIT } kind;
  char* to;
  const char* from;
  size_t bytes;
  int is_corrupt, byte;
  const Kernel* kernel;
  uint64_t arguments[6];
  unsigned blocks[2];
  long* time;
  // For WAIT: this stream must have done this much.
  Stream* other;
  long ticket;
  struct Work* next;
} Work;

int hipGraphCreate(Graph** graph, unsigned flags);
// Adds a node that waits for the last one.
int append(Graph* graph, Work work);
int is_managed(const void* address);
int finish(Stream* stream);
int enqueue(Stream* stream, Work work);
Work launch_of(const Function* function, unsigned x, unsigned y, void** arguments);
