// Streams, events, copies and launches.
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "double.h"

struct Stream {
  Work *first, *last;
  long queued, done;
  int device;
  Graph* capture;
  Stream* next;
};

typedef struct {
  Stream* stream;
  long ticket, time;
  int device;
} Event;

// Neither streams nor events are ever freed, since queued work may point to them.
static Stream *streams, *null_streams[8];
static long clock_ns;

static Stream* new_stream(void) {
  Stream* stream = malloc(sizeof *stream);
  *stream = (Stream){.device = current_device, .next = streams};
  return streams = stream;
}

static Stream* or_null(Stream* stream) {
  if (!null_streams[current_device]) null_streams[current_device] = new_stream();
  return stream ? stream : null_streams[current_device];
}

int enqueue(Stream* stream, Work work) {
  stream = or_null(stream);
  if (stream->capture) return append(stream->capture, work);
  Work* kept = malloc(sizeof work);
  *kept = work;
  *(stream->first ? &stream->last->next : &stream->first) = kept;
  stream->last = kept;
  stream->queued++;
  return OK;
}

// A matrix product takes so long here that the wall clock would contradict a made-up time.
static long run(const Work* launch) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch->kernel->run(launch->arguments, launch->blocks);
  // A spin of a millisecond or more lasts its time, at 100 ticks a microsecond.
  if (!strcmp(launch->kernel->name, "spin") && launch->arguments[0] >= 100000)
    usleep(launch->arguments[0] / 100);
  clock_gettime(CLOCK_MONOTONIC, &end);
  if (!strstr(launch->kernel->name, "matmul")) return 500;
  return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

static int drain(Stream* stream, long ticket) {
  for (; stream->done < ticket; stream->done++) {
    Work* work = stream->first;
    stream->first = work->next;
    if (work->kind == COPY) memcpy(work->to, work->from, work->bytes), clock_ns += copy_ns;
    if (work->kind == FILL) memset(work->to, work->byte, work->bytes);
    if (work->kind == LAUNCH) clock_ns += run(work);
    if (work->kind == RECORD) *work->time = clock_ns;
    if (work->kind == WAIT) drain(work->other, work->ticket);
    if (work->is_corrupt) work->to[work->bytes / 2] ^= 0x10;
    free(work);
  }
  return OK;
}

int finish(Stream* stream) { return drain(or_null(stream), or_null(stream)->queued); }

int hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  ENTER;
  return *stream = new_stream(), flags > 1 ? INVALID_VALUE : OK;
}

int hipStreamDestroy(Stream* stream) {
  ENTER;
  return stream ? OK : INVALID_HANDLE;
}

// A query does no work, so only a wait changes its answer.
static int query(const Stream* stream, long ticket) {
  return stream->done >= ticket || has_fault("early_query") ? OK : NOT_READY;
}

int hipStreamQuery(Stream* stream) {
  ENTER;
  return query(or_null(stream), or_null(stream)->queued);
}

int hipStreamBeginCapture(Stream* stream, unsigned mode) {
  ENTER;
  return !stream || stream->capture || mode > 2 ? INVALID_VALUE : hipGraphCreate(&stream->capture, 0);
}

int hipStreamEndCapture(Stream* stream, Graph** graph) {
  ENTER;
  *graph = stream->capture;
  stream->capture = NULL;
  return *graph ? OK : INVALID_VALUE;
}

int hipStreamSynchronize(Stream* stream) {
  ENTER;
  return finish(stream);
}

int hipDeviceSynchronize(void) {
  ENTER;
  for (Stream* stream = streams; stream; stream = stream->next)
    if (stream->device == current_device) finish(stream);
  return OK;
}

int hipEventCreateWithFlags(Event** event, __attribute__((unused)) unsigned flags) {
  *event = malloc(sizeof **event);
  **event = (Event){.device = current_device};
  return OK;
}

int hipEventDestroy(Event* event) { return event ? OK : INVALID_HANDLE; }

int hipEventRecord(Event* event, Stream* stream) {
  ENTER;
  event->stream = or_null(stream);
  if (event->stream->device != event->device) return INVALID_HANDLE;
  event->ticket = event->stream->queued + 1;
  return enqueue(stream, (Work){.kind = RECORD, .time = &event->time});
}

int hipStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  ENTER;
  if (flags || !event->stream) return INVALID_VALUE;
  if (has_fault("drop_wait")) return OK;
  return enqueue(stream, (Work){.kind = WAIT, .other = event->stream, .ticket = event->ticket});
}

int hipEventSynchronize(Event* event) {
  ENTER;
  return has_fault("early_event") ? OK : drain(event->stream, event->ticket);
}

int hipEventQuery(Event* event) {
  ENTER;
  return event->stream ? query(event->stream, event->ticket) : OK;
}

int hipEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  ENTER;
  static int calls;
  const int lies = has_fault("negative_time") || (has_fault("negative_time_once") && !calls++);
  *milliseconds = (end->time - start->time) / (lies ? -1e6 : 1e6);
  return OK;
}

static int copy(Stream* stream, char* to, const char* from, size_t bytes, int is_upload) {
  const int is_corrupt = is_upload && has_fault("corrupt_upload");
  return enqueue(
      stream, (Work){.kind = COPY, .to = to, .from = from, .bytes = bytes, .is_corrupt = is_corrupt});
}

int hipMemcpyHtoD(void* to, void* from, size_t bytes) {
  ENTER;
  return copy(NULL, to, from, bytes, 1), finish(NULL);
}

int hipMemcpyDtoH(void* to, void* from, size_t bytes) {
  ENTER;
  return copy(NULL, to, from, bytes, 0), finish(NULL);
}

int hipMemcpyHtoDAsync(void* to, void* from, size_t bytes, Stream* stream) {
  ENTER;
  return copy(stream, to, from, bytes, 1);
}

int hipMemcpyDtoHAsync(void* to, void* from, size_t bytes, Stream* stream) {
  ENTER;
  return copy(stream, to, from, bytes, 0);
}

int hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, Stream* stream) {
  ENTER;
  return copy(stream, to, from, bytes, 0);
}

int hipMemsetD8Async(void* to, unsigned char byte, size_t bytes, Stream* stream) {
  ENTER;
  return enqueue(stream, (Work){.kind = FILL, .to = to, .byte = byte, .bytes = bytes});
}

// As particular as HIP 7.2's.
int hipMemcpyBatchAsync(void** to, void** from, size_t* sizes, size_t count, void* attributes,
                        size_t* indices, size_t attribute_count, size_t* failed, Stream* stream) {
  ENTER;
  if (!failed) return INVALID_VALUE;
  if (attributes || indices || attribute_count) return NOT_SUPPORTED;
  for (size_t i = 0; i < count; i++)
    copy(stream, to[i], from[has_fault("misplace_batch") ? count - 1 - i : i], sizes[i], 0);
  return OK;
}

Work launch_of(const Function* function, unsigned x, unsigned y, void** arguments) {
  Work work = {.kind = LAUNCH, .kernel = function->kernel, .blocks = {x, y}};
  for (int i = 0; i < function->kernel->arguments; i++) memcpy(&work.arguments[i], arguments[i], 8);
  return work;
}

int hipModuleLaunchKernel(const Function* function, unsigned x, unsigned y, unsigned z,
                          unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                          Stream* stream, void** arguments, void** extra) {
  ENTER;
  if (!x || !y || !z || threads * threads_y * threads_z == 0 || shared || extra) return INVALID_VALUE;
  if (function->device != or_null(stream)->device) return INVALID_HANDLE;
  return enqueue(stream, launch_of(function, x, y, arguments));
}
