// Faults and devices.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "double.h"

__thread int current_device;
long copy_ns;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int is_set_to(const char* variable, const char* value) {
  return getenv(variable) && !strcmp(getenv(variable), value);
}

int has_fault(const char* name) { return is_set_to("DOUBLE_FAULT", name); }

long setting(const char* name, long otherwise) {
  return getenv(name) ? atol(getenv(name)) : otherwise;
}

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

void take_time(long nanoseconds) {
  for (const long end = now_ns() + nanoseconds; now_ns() < end;) {
  }
}

// Gives the number of lines that were there before.
static int log_line(const char* word, long number) {
  FILE* log = getenv("DOUBLE_LOG") ? fopen(getenv("DOUBLE_LOG"), "a+") : NULL;
  if (!log) return 0;
  int lines = 0;
  for (int c; (c = fgetc(log)) != EOF;) lines += c == '\n';
  fprintf(log, "%s %ld\n", word, number);
  fclose(log);
  return lines;
}

int enter(const char* function) {
  if (is_set_to("DOUBLE_CRASH", function)) {
    fprintf(stderr, "the double crashes in %s\n", function);
    abort();
  }
  if (is_set_to("DOUBLE_HANG", function)) {
    log_line("hang", getpid());
    for (;;) pause();
  }
  pthread_mutex_lock(&lock);
  take_time(CALL_NS);
  if (is_set_to("DOUBLE_SLOW", function)) usleep(10000);
  return is_set_to("DOUBLE_FAIL", function) ? setting("DOUBLE_CODE", INVALID_VALUE) : OK;
}

void leave(__attribute__((unused)) int* unused) { pthread_mutex_unlock(&lock); }

static void* spin_for_ever(void* unused) {
  for (;;) take_time(CALL_NS);
  return unused;
}

int hipInit(unsigned flags) {
  ENTER;
  take_time(1000 * CALL_NS);
  pthread_t thread;
  if (has_fault("idle_spin")) pthread_create(&thread, NULL, spin_for_ever, NULL);
  // Real runtimes chatter on both outputs, and not always in whole lines.
  printf("the double starts");
  fflush(stdout);
  if (getenv("AMD_LOG_LEVEL")) fprintf(stderr, "\nlog level %s\n", getenv("AMD_LOG_LEVEL"));
  copy_ns = setting("DOUBLE_COPY_NS", 1000);
  if (log_line("start", copy_ns) % 2) copy_ns += copy_ns * setting("DOUBLE_JITTER", 0) / 100;
  return flags ? INVALID_VALUE : setting("DOUBLE_DEVICES", 2) ? OK : NO_DEVICE;
}

const char* hipGetErrorName(int code) { return code == NO_DEVICE ? "hipErrorNoDevice" : "hipError"; }

int hipRuntimeGetVersion(int* version) { return *version = 70253211, OK; }
int hipGetDeviceCount(int* count) { return *count = setting("DOUBLE_DEVICES", 2), OK; }
int hipDeviceGet(int* device, int index) { return *device = index, OK; }
int hipSetDevice(int device) { return current_device = device, OK; }
int hipDeviceCanAccessPeer(int* can, int device, int peer) { return *can = device != peer, OK; }

int hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  ENTER;
  static int is_enabled[8][8];
  return flags ? INVALID_VALUE : is_enabled[current_device][peer]++ ? 704 : OK;
}

int hipDeviceGetName(char* name, int length, __attribute__((unused)) int device) {
  const char* known = has_fault("stock_name") ? "AMD Radeon Graphics" : "Test Double";
  return snprintf(name, length, "%s", has_fault("no_name") ? "" : known), OK;
}

int hipDeviceGetPCIBusId(char* address, int length, int device) {
  return snprintf(address, length, "0000:C%d:00.0", device), OK;
}

int hipDeviceTotalMem(size_t* bytes, __attribute__((unused)) int device) {
  return *bytes = setting("DOUBLE_MEMORY", 1L << 30), OK;
}

int hipDeviceGetAttribute(int* value, unsigned attribute, __attribute__((unused)) int device) {
  switch (attribute) {
    case 5: return *value = 2100000, OK;
    case 9:
    case 88: return *value = !has_fault("plain_memory"), OK;
    case 15: return *value = !has_fault("no_link_atomics"), OK;
    case 16: return *value = 0, OK;
    case 59: return *value = 8192, OK;
    case 60: return *value = 1300000, OK;
    case 63: return *value = 304, OK;
    case 10017: return *value = has_fault("zero_clock_rate") ? 0 : 100000, OK;
    default: return INVALID_VALUE;
  }
}

static int describe(char* properties, size_t size, size_t architecture_at) {
  memset(properties, 0, size);
  const char* architecture = getenv("DOUBLE_ARCH");
  strcpy(properties + architecture_at, architecture ? architecture : "gfx942:sramecc+:xnack-");
  return OK;
}

int hipGetDevicePropertiesR0600(char* properties, __attribute__((unused)) int device) {
  ENTER;
  return describe(properties, 1472, 1160);
}

int hipGetDeviceProperties(char* properties, __attribute__((unused)) int device) {
  ENTER;
  return describe(properties, 792, 396);
}
