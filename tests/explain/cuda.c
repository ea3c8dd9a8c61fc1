// A stand-in for CUPTI and, with PROGRAM defined, for a program and the driver that it loads.
//
// The records are written at the offsets that CUPTI's headers give, with no struct in common with
// the library under test.

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef PROGRAM

int main(int count, char** arguments) {
  (void)arguments;
  const char* injected = getenv("CUDA_INJECTION64_PATH");
  if (!injected) return 0;
  ((int (*)(void))dlsym(dlopen(injected, RTLD_NOW), "InitializeInjection"))();
  if (count == 1) return 0;
  // It ends without its exit handlers, once its records have been asked for.
  volatile int* has_flushed = dlsym(dlopen("libcupti.so.13", RTLD_NOW), "has_flushed");
  while (!*has_flushed) usleep(1000);
  raise(SIGKILL);
}

#else

enum { RECORD_BYTES = 160, RECORDS = 3 };
#define PUT(type, offset, value) memcpy(at + (offset), &(type){value}, sizeof(type))

int has_flushed;
static void (*request)(uint8_t**, size_t*, size_t*);
static void (*complete)(void*, uint32_t, uint8_t*, size_t, size_t);

int cuptiActivityRegisterCallbacks(void* on_request, void* on_complete) {
  request = on_request;
  complete = on_complete;
  return 0;
}

int cuptiActivityEnable(uint32_t kind) { return kind == 0; }

int cuptiGetCallbackName(uint32_t domain, uint32_t function, const char** name) {
  *name = domain == 2 && function == 211 ? "cudaLaunchKernel_v7000" : "wrong";
  return 0;
}

int cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid, uint8_t** record) {
  *record = *record ? *record + RECORD_BYTES : buffer;
  return *record < buffer + valid ? 0 : 12;
}

int cuptiActivityFlushAll(uint32_t flag) {
  (void)flag;
  if (has_flushed) return 0;
  uint8_t* buffer;
  size_t size, most;
  request(&buffer, &size, &most);
  memset(buffer, 0, RECORDS * RECORD_BYTES);
  uint64_t end = 2000 + atoi(getenv("KERNEL_NS"));

  uint8_t* at = buffer;
  PUT(uint32_t, 0, 5), PUT(uint32_t, 4, 211), PUT(uint64_t, 8, 1000), PUT(uint64_t, 16, 2000);
  at += RECORD_BYTES;
  PUT(uint32_t, 0, 10), PUT(uint16_t, 6, 40), PUT(uint64_t, 16, 2000), PUT(uint64_t, 24, end);
  PUT(int32_t, 52, 3), PUT(int32_t, 56, 2), PUT(int32_t, 60, 1), PUT(uint32_t, 84, 16);
  PUT(const char*, 104, "_Z5saxpyiPf");
  at += RECORD_BYTES;
  PUT(uint32_t, 0, 1), PUT(uint8_t, 4, 2), PUT(uint64_t, 16, end), PUT(uint64_t, 24, end + 500);

  complete(NULL, 0, buffer, size, RECORDS * RECORD_BYTES);
  has_flushed = 1;
  return 0;
}

#endif
