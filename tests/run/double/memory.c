// Memory of every kind, which is all the process's own.
#include <stdlib.h>
#include <sys/mman.h>

#include "double.h"

typedef enum { DEVICE, PINNED, REGISTERED, POOLED, MANAGED } Origin;

typedef struct Block {
  void* address;
  size_t bytes;
  Origin origin;
  struct Block* next;
} Block;

static Block* blocks;

// The link that points to the block at this address, or else the end of the list.
static Block** find(const void* address) {
  Block** link = &blocks;
  while (*link && (*link)->address != address) link = &(*link)->next;
  return link;
}

static int remember(void* address, size_t bytes, Origin origin) {
  if (!address) return OUT_OF_MEMORY;
  Block* block = malloc(sizeof *block);
  *block = (Block){address, bytes, origin, blocks};
  return blocks = block, OK;
}

static int allocate(void** address, size_t bytes, Origin origin) {
  if (origin != PINNED && bytes > (size_t)setting("DOUBLE_MEMORY", 1L << 30)) return OUT_OF_MEMORY;
  // Shared pages keep their contents when they are unmapped, as if they had moved to a GPU.
  *address = origin == MANAGED
                 ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                 : malloc(bytes);
  return remember(*address == MAP_FAILED ? NULL : *address, bytes, origin);
}

int is_managed(const void* address) { return *find(address) && (*find(address))->origin == MANAGED; }

// Memory must be given back by the call that matches its origin.
static int release(void* address, Origin origin) {
  Block **link = find(address), *block = *link;
  if (!block || block->origin != origin) return INVALID_VALUE;
  if (has_fault("drop_free") && origin != REGISTERED) return OK;
  *link = block->next;
  if (origin == MANAGED) munmap(address, block->bytes);
  else if (origin != REGISTERED) free(address);
  return free(block), OK;
}

int hipMalloc(void** address, size_t bytes) {
  ENTER;
  return allocate(address, bytes, DEVICE);
}

int hipMallocManaged(void** address, size_t bytes, unsigned flags) {
  ENTER;
  return flags == 1 ? allocate(address, bytes, MANAGED) : INVALID_VALUE;
}

int hipFree(void* address) {
  ENTER;
  return release(address, is_managed(address) ? MANAGED : DEVICE);
}

int hipHostMalloc(void** address, size_t bytes, __attribute__((unused)) unsigned flags) {
  ENTER;
  return allocate(address, bytes, PINNED);
}

int hipHostFree(void* address) {
  ENTER;
  return release(address, PINNED);
}

int hipHostRegister(void* address, size_t bytes, __attribute__((unused)) unsigned flags) {
  ENTER;
  return *find(address) ? ALREADY_REGISTERED : remember(address, bytes, REGISTERED);
}

int hipHostUnregister(void* address) {
  ENTER;
  return release(address, REGISTERED);
}

int hipMallocAsync(void** address, size_t bytes, __attribute__((unused)) Stream* stream) {
  ENTER;
  return allocate(address, bytes, POOLED);
}

int hipFreeAsync(void* address, Stream* stream) {
  ENTER;
  return finish(stream), release(address, POOLED);
}

int hipDeviceGetDefaultMemPool(void** pool, __attribute__((unused)) int device) {
  return *pool = &blocks, OK;
}

int hipMemPoolSetAttribute(void* pool, unsigned attribute, void* value) {
  return pool == &blocks && attribute == 4 && value ? OK : INVALID_VALUE;
}

int hipHostGetDevicePointer(void** mapped, void* host, unsigned flags) {
  return *mapped = host, flags ? INVALID_VALUE : OK;
}

int hipMemGetAddressRange(void** start, size_t* bytes, void* address) {
  ENTER;
  const Block* block = *find(address);
  return block ? (*start = block->address, *bytes = block->bytes, OK) : NOT_FOUND;
}

int hipMemPrefetchAsync(void* address, size_t bytes, int device, Stream* stream) {
  ENTER;
  const Block* block = *find(address);
  if (!block || bytes > block->bytes || device < -1) return INVALID_VALUE;
  if (device >= 0 && !has_fault("pages_stay")) madvise(address, bytes, MADV_DONTNEED);
  return enqueue(stream, (Work){.kind = NOTHING});
}
