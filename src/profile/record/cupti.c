// Records a process's kernels, copies and calls through CUPTI. CUDA's driver loads this library from
// CUDA_INJECTION64_PATH, and calls InitializeInjection.
//
// It finds CUPTI at run time and needs none of its headers: it reads only the leading members of each
// record, which are the same from CUDA 11.8 to 13.4. It writes the CSV that formats/csv_trace.rs reads.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEMCPY = 1, MEMSET = 2, DRIVER = 4, RUNTIME = 5, CONCURRENT_KERNEL = 10, PEER_MEMCPY = 22 };
enum { DRIVER_DOMAIN = 1, RUNTIME_DOMAIN = 2 };
enum { FLUSH_COMPLETED = 0, FLUSH_FORCED = 1 };

enum {
  BUFFER_BYTES = 1 << 20,
  // A process that is killed loses the records of about this long.
  FLUSH_PERIOD_US = 200 * 1000,
  // A long program is recorded up to here, which is about the same work on both sides.
  MOST_RECORDS = 4 * 1000 * 1000,
};

typedef struct {
  uint32_t kind, function;
  uint64_t start, end;
  uint32_t process, thread;
} Call;

// A memset has its value in place of the four bytes.
typedef struct {
  uint32_t kind;
  uint8_t direction, source, destination, flags;
  uint64_t bytes, start, end;
} Copy;

typedef struct {
  uint32_t kind;
  uint8_t cache, shared_memory_bank;
  uint16_t registers;
  uint32_t global_cache[2];
  uint64_t start, end, completed;
  uint32_t device, context, stream;
  int32_t grid[3], block[3], shared_memory[2];
  uint32_t scratch_per_thread, scratch, correlation;
  int64_t grid_id;
  const char* name;
} Kernel;

typedef void Request(uint8_t** buffer, size_t* size, size_t* most_records);
typedef void Complete(void* context, uint32_t stream, uint8_t* buffer, size_t size, size_t valid);

static struct {
  int (*register_callbacks)(Request*, Complete*);
  int (*enable)(uint32_t kind);
  int (*next_record)(uint8_t* buffer, size_t valid, uint32_t** record);
  int (*flush)(uint32_t flag);
  int (*function_name)(uint32_t domain, uint32_t function, const char** name);
} cupti;

static const char HEADER[] =
    "Kind,Kernel_Name,Start_Timestamp,End_Timestamp,Thread_Id,VGPR_Count,Scratch_Size,"
    "Grid_Size_X,Grid_Size_Y,Grid_Size_Z,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z\n";

static const char* folder;
static pid_t process;
static int file;
static long records;
static int has_exited;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;

static void report_failure(const char* reason) {
  char path[4096];
  snprintf(path, sizeof path, "%s/failure", folder);
  FILE* out = fopen(path, "w");
  if (!out) return;
  fputs(reason, out);
  fclose(out);
}

static void begin_row(FILE* out, const char* kind, const char* name, uint64_t start, uint64_t end) {
  fprintf(out, "%s,\"", kind);
  for (const char* at = name ? name : "unknown"; *at; at++) putc(*at == '"' ? '\'' : *at, out);
  fprintf(out, "\",%" PRIu64 ",%" PRIu64 ",", start, end);
}

// A record that had not ended at the last flush has no times.
static int has_times(uint64_t start, uint64_t end) { return start != 0 && end >= start; }

static void print_call(FILE* out, const Call* call) {
  if (!has_times(call->start, call->end)) return;
  const char* name = NULL;
  cupti.function_name(call->kind == DRIVER ? DRIVER_DOMAIN : RUNTIME_DOMAIN, call->function, &name);
  begin_row(out, "CUDA_RUNTIME_API", name, call->start, call->end);
  fprintf(out, "%" PRIu32 ",,,,,,,,\n", call->thread);
}

static void print_copy(FILE* out, const Copy* copy) {
  static const char* const directions[] = {NULL,   "HtoD", "DtoH", "HtoD", "DtoH", "DtoD",
                                           "DtoD", "DtoD", "DtoD", "HtoH", "PtoP"};
  if (!has_times(copy->start, copy->end)) return;
  int is_known = copy->direction < sizeof directions / sizeof *directions;
  const char* name = copy->kind == MEMSET ? "memset" : directions[is_known ? copy->direction : 0];
  begin_row(out, "MEMORY_COPY", name, copy->start, copy->end);
  fputs(",,,,,,,,\n", out);
}

static void print_kernel(FILE* out, const Kernel* kernel) {
  if (!has_times(kernel->start, kernel->end)) return;
  begin_row(out, "KERNEL_DISPATCH", kernel->name, kernel->start, kernel->end);
  fprintf(out, ",%d,%" PRIu32 ",%" PRId32 ",%" PRId32 ",%" PRId32 ",1,1,1\n", kernel->registers,
          kernel->scratch_per_thread, kernel->grid[0], kernel->grid[1], kernel->grid[2]);
}

// In one call, so that a process that is killed leaves whole rows.
static void write_text(const char* text, size_t length) {
  if (write(file, text, length) != (ssize_t)length) report_failure("cannot write the profile");
}

static void request_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
}

static void write_buffer(void* context, uint32_t stream, uint8_t* buffer, size_t size, size_t valid) {
  (void)context, (void)stream, (void)size;
  char* text = NULL;
  size_t length = 0;
  FILE* out = open_memstream(&text, &length);
  pthread_mutex_lock(&writing);
  if (out) {
    uint32_t* record = NULL;
    while (records < MOST_RECORDS && cupti.next_record(buffer, valid, &record) == 0) {
      records++;
      switch (*record) {
        case DRIVER:
        case RUNTIME: print_call(out, (Call*)record); break;
        case MEMCPY:
        case MEMSET:
        case PEER_MEMCPY: print_copy(out, (Copy*)record); break;
        case CONCURRENT_KERNEL: print_kernel(out, (Kernel*)record); break;
      }
    }
    fclose(out);
    write_text(text, length);
  }
  pthread_mutex_unlock(&writing);
  free(text);
  free(buffer);
}

static void flush(uint32_t flag) {
  pthread_mutex_lock(&flushing);
  if (!has_exited) cupti.flush(flag);
  has_exited |= flag == FLUSH_FORCED;
  pthread_mutex_unlock(&flushing);
}

// A server, or a worker of Python's multiprocessing, ends without running its exit handlers.
static void* flush_periodically(void* unused) {
  for (;;) {
    usleep(FLUSH_PERIOD_US);
    flush(FLUSH_COMPLETED);
  }
  return unused;
}

static void flush_at_exit(void) {
  if (getpid() == process) flush(FLUSH_FORCED);
}

static void start_flushing(void) {
  // The program's signals must go to its own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, flush_periodically, NULL) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  atexit(flush_at_exit);
}

typedef struct {
  const char* name;
  const char* path;
} Search;

static int match_library(struct dl_phdr_info* library, size_t size, void* data) {
  (void)size;
  Search* search = data;
  if (strstr(library->dlpi_name, search->name)) search->path = library->dlpi_name;
  return search->path != NULL;
}

static const char* loaded_library(const char* name) {
  Search search = {name, NULL};
  dl_iterate_phdr(match_library, &search);
  return search.path;
}

// Looks in a toolkit's or a wheel's places, from the first `length` bytes of `base`.
static void* open_under(const char* base, int length) {
  static const char* const places[] = {".", "lib64", "extras/CUPTI/lib64", "../extras/CUPTI/lib64",
                                       "../../../extras/CUPTI/lib64", "../../cuda_cupti/lib"};
  void* library = NULL;
  for (size_t at = 0; !library && at < sizeof places / sizeof *places; at++) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%.*s/%s/libcupti.so*", length, base, places[at]);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0) library = dlopen(found.gl_pathv[0], RTLD_NOW);
    globfree(&found);
  }
  return library;
}

// The program's own comes first, and then the one that belongs to its runtime.
static void* open_cupti(void) {
  static const char* const names[] = {"libcupti.so", "libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"};
  const char* own = loaded_library("/libcupti.so");
  void* library = own ? dlopen(own, RTLD_NOW) : NULL;
  const char* runtime = loaded_library("/libcudart.so");
  if (!library && runtime) library = open_under(runtime, strrchr(runtime, '/') - runtime);
  for (size_t at = 0; !library && at < sizeof names / sizeof *names; at++) {
    library = dlopen(names[at], RTLD_NOW);
  }
  const char* toolkit = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : "/usr/local/cuda";
  return library ? library : open_under(toolkit, strlen(toolkit));
}

static int find_functions(void* library) {
  return (*(void**)&cupti.register_callbacks = dlsym(library, "cuptiActivityRegisterCallbacks")) &&
         (*(void**)&cupti.enable = dlsym(library, "cuptiActivityEnable")) &&
         (*(void**)&cupti.next_record = dlsym(library, "cuptiActivityGetNextRecord")) &&
         (*(void**)&cupti.flush = dlsym(library, "cuptiActivityFlushAll")) &&
         (*(void**)&cupti.function_name = dlsym(library, "cuptiGetCallbackName"));
}

// Returns CUPTI's error, or 0.
static int start_recording(void) {
  static const uint32_t kinds[] = {CONCURRENT_KERNEL, MEMCPY, PEER_MEMCPY, MEMSET, RUNTIME, DRIVER};
  int error = cupti.register_callbacks(request_buffer, write_buffer);
  for (size_t at = 0; !error && at < sizeof kinds / sizeof *kinds; at++) error = cupti.enable(kinds[at]);
  return error;
}

// It always reports success, since the program must run whether or not it is recorded.
int InitializeInjection(void) {
  folder = getenv("HIPSIGHT_PROFILE_FOLDER");
  if (!folder || process == getpid()) return 1;
  process = getpid();
  void* library = open_cupti();
  if (!library || !find_functions(library)) {
    report_failure(
        "CUPTI was not found: it comes with CUDA's toolkit, and in the wheel nvidia-cuda-cupti. Put "
        "the folder of libcupti.so on LD_LIBRARY_PATH");
    return 1;
  }
  char text[4096];
  snprintf(text, sizeof text, "%s/XXXXXX.csv", folder);
  file = mkostemps(text, strlen(".csv"), O_CLOEXEC);
  if (file < 0) return 1;
  write_text(HEADER, strlen(HEADER));
  int error = start_recording();
  if (error) {
    snprintf(text, sizeof text, "CUPTI refuses to record, with error %d: another profiler may be in use", error);
    report_failure(text);
  } else {
    start_flushing();
  }
  return 1;
}
