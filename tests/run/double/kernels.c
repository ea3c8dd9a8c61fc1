// The compiler, modules, and what each kernel is meant to compute. "Code" is the source itself.
#include <stdlib.h>
#include <string.h>

#include "double.h"

#define KERNEL(name) \
  static void name(__attribute__((unused)) const uint64_t* in, __attribute__((unused)) const unsigned blocks[2])

KERNEL(nothing) {}

KERNEL(fill_ints) {
  for (uint64_t i = 0; i < in[2] && i < blocks[0] * 256UL; i++) ((int*)in[0])[i] = (int)in[1];
}

KERNEL(copy_ints) { memcpy((void*)in[0], (void*)in[1], 4 * in[2]); }

KERNEL(count_pattern) {
  for (uint64_t i = 0; i < in[1]; i++) {
    const uint64_t product = ((i & in[2]) + 1) * 0x9e3779b97f4a7c15;
    const uint64_t word = (product ^ product >> 32) * 0xd6e8feb86659fd93 | 0x0101010101010101;
    *(uint64_t*)in[3] += ((uint64_t*)in[0])[i] == word;
  }
}

KERNEL(count) { *(int*)in[0] += (int)in[1]; }

KERNEL(add_one) {
  for (uint64_t i = 0; i < in[1]; i++) ((uint64_t*)in[0])[i]++;
}

KERNEL(add_one_atomically) {
  const int drops = has_fault("drop_atomics") || has_fault("no_link_atomics");
  if (!drops || !is_managed((void*)in[0])) add_one(in, blocks);
}

KERNEL(gather) {
  const uint64_t(*copies)[3] = (void*)in[0];
  for (unsigned i = 0; i < blocks[0]; i++)
    memcpy((void*)copies[i][0], (void*)copies[i][1], copies[i][2]);
}

static float spoiled(uint64_t index) { return index == 77 && has_fault("wrong_kernel"); }

KERNEL(vector_add) {
  const float *a = (void*)in[0], *b = (void*)in[1];
  for (uint64_t i = in[4] * 1024; i < (in[4] + blocks[0]) * 1024 && i < in[3]; i++)
    ((float*)in[2])[i] = a[i] + b[i] + spoiled(i);
}

static float vector_input(unsigned which, uint64_t index) {
  const unsigned product = (2 * (unsigned)index + which) * 0x9e3779b1u;
  return (int)((product ^ product >> 15) * 0x85ebca6bu) >> 12;
}

KERNEL(make_inputs) {
  for (unsigned which = 0; which < 2; which++) {
    for (uint64_t i = 0; i < in[2]; i++) ((float*)in[which])[i] = vector_input(which, i);
  }
}

KERNEL(count_right_sums) {
  for (uint64_t i = 0; i < in[2]; i++)
    *(uint64_t*)in[1] += ((float*)in[0])[i] == vector_input(0, i) + vector_input(1, i);
}

// Enough for the small whole numbers of the inputs.
static float from_half(uint16_t bits) {
  const float size = bits << 1 & 0xffff ? (1024 + (bits & 1023)) * (1L << (bits >> 10 & 31)) : 0;
  return (bits >> 15 ? -size : size) / (1 << 25);
}

static void multiply(const uint64_t* in, unsigned tiles, int rows, int columns, int is_half) {
  const uint64_t n = in[3], across = n / columns;
  for (uint64_t at = in[4] * rows * columns; at < (in[4] + tiles) * rows * columns; at++) {
    const uint64_t tile = at / (rows * columns) % (n / rows * across);
    const uint64_t row = tile / across * rows + at / columns % rows;
    const uint64_t column = tile % across * columns + at % columns;
    float sum = spoiled(row * n + column);
    for (uint64_t k = 0; k < n; k++)
      sum += is_half ? from_half(((uint16_t*)in[0])[row * n + k]) *
                           from_half(((uint16_t*)in[1])[column * n + k])
                     : ((float*)in[0])[row * n + k] * ((float*)in[1])[k * n + column];
    ((float*)in[2])[row * n + column] = sum;
  }
}

KERNEL(matmul_tiled) { multiply(in, blocks[0], 16, 64, 0); }
KERNEL(matmul_tiled_full) { multiply(in, blocks[0], 128, 128, 0); }
KERNEL(matmul_matrix) { multiply(in, blocks[0], 16, 32, 1); }
KERNEL(matmul_matrix_full) { multiply(in, blocks[0], 256, 128, 1); }
KERNEL(matmul_matrix_native_full) { multiply(in, blocks[0], 256, 256, 1); }

static const Kernel KERNELS[] = {
    {"nothing", 0, nothing},
    {"spin", 1, nothing},
    {"fill_ints", 3, fill_ints},
    {"copy_ints", 3, copy_ints},
    {"count_pattern", 4, count_pattern},
    {"count", 2, count},
    {"add_one", 2, add_one},
    {"add_one_atomically", 2, add_one_atomically},
    {"gather", 1, gather},
    {"vector_add", 5, vector_add},
    {"make_inputs", 3, make_inputs},
    {"count_right_sums", 3, count_right_sums},
    {"matmul_tiled", 5, matmul_tiled},
    {"matmul_tiled_full", 5, matmul_tiled_full},
    {"matmul_matrix", 5, matmul_matrix},
    {"matmul_matrix_full", 5, matmul_matrix_full},
    {"matmul_matrix_native_full", 5, matmul_matrix_native_full},
};

typedef struct {
  const char* code;
  int device;
} Module;

int hipModuleLoadData(Module** module, const char* code) {
  ENTER;
  *module = malloc(sizeof **module);
  **module = (Module){code, current_device};
  return OK;
}

int hipModuleGetFunction(Function** function, const Module* module, const char* name) {
  ENTER;
  for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++) {
    if (strcmp(KERNELS[i].name, name) || !strstr(module->code, name)) continue;
    *function = malloc(sizeof **function);
    **function = (Function){&KERNELS[i], module->device};
    return OK;
  }
  return NOT_FOUND;
}

int hiprtcCreateProgram(char** program, const char* source, const char* name, int headers) {
  return *program = strdup(source), name && !headers ? OK : INVALID_VALUE;
}

int hiprtcCompileProgram(const char* program, int count, const char** options) {
  ENTER;
  return program && count && !strncmp(options[0], "--offload-arch=gfx", 18) ? OK : INVALID_VALUE;
}

int hiprtcDestroyProgram(char** program) { return free(*program), OK; }
int hiprtcGetCodeSize(const char* program, size_t* size) { return *size = strlen(program), OK; }
int hiprtcGetCode(const char* program, char* code) { return strcpy(code, program), OK; }
