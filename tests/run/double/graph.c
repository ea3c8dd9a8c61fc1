// Graphs. A launch queues the nodes in the order in which they were added.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "double.h"

// A node's handle is its index plus one.
typedef size_t NodeHandle;

typedef struct {
  Work work;
  size_t waits;
  NodeHandle* after;
} Node;

struct Graph {
  size_t count, room;
  Node* nodes;
};

typedef struct {
  unsigned block[3];
  void** extra;
  const Function* function;
  unsigned grid[3];
  void** arguments;
  unsigned shared_bytes;
} KernelNode;

typedef struct {
  struct {
    void* array;
    size_t position[3];
    char* address;
    size_t pitch, size[2];
  } from, to;
  size_t extent[3];
  unsigned kind;
} CopyNode;

typedef struct {
  char* to;
  unsigned element_bytes;
  size_t height, pitch;
  unsigned value;
  size_t width;
} FillNode;

int hipGraphCreate(Graph** graph, unsigned flags) {
  return *graph = calloc(1, sizeof **graph), flags ? INVALID_VALUE : OK;
}

int hipGraphDestroy(Graph* graph) {
  for (size_t i = 0; i < graph->count; i++) free(graph->nodes[i].after);
  return free(graph->nodes), free(graph), OK;
}

static int add(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits, Work work) {
  if (waits && !after) return INVALID_VALUE;
  if (graph->count == graph->room) {
    graph->room = 2 * graph->room + 16;
    graph->nodes = realloc(graph->nodes, graph->room * sizeof(Node));
  }
  NodeHandle* kept = waits ? memcpy(malloc(waits * sizeof *kept), after, waits * sizeof *kept) : NULL;
  graph->nodes[graph->count++] = (Node){work, waits, kept};
  return *node = graph->count, OK;
}

int append(Graph* graph, Work work) {
  NodeHandle node, last = graph->count;
  return add(&node, graph, &last, last > 0, work);
}

int hipGraphAddEmptyNode(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits) {
  return add(node, graph, after, waits, (Work){.kind = NOTHING});
}

int hipGraphAddKernelNode(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits,
                          const KernelNode* kernel) {
  Work work = launch_of(kernel->function, kernel->grid[0], kernel->grid[1], kernel->arguments);
  return add(node, graph, after, waits, work);
}

int hipGraphAddMemcpyNode1D(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits,
                            void* to, void* from, size_t bytes, unsigned kind) {
  ENTER;
  if (kind < 1 || kind > 3) return INVALID_VALUE;
  return add(node, graph, after, waits, (Work){.kind = COPY, .to = to, .from = from, .bytes = bytes});
}

int hipGraphAddMemcpyNode(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits,
                          const CopyNode* copy) {
  ENTER;
  const size_t bytes = copy->extent[0];
  if (copy->kind < 1 || copy->kind > 3 || copy->extent[1] != 1 || copy->extent[2] != 1 ||
      copy->from.pitch < bytes || copy->to.pitch < bytes)
    return INVALID_VALUE;
  Work work = {.kind = COPY, .to = copy->to.address, .from = copy->from.address, .bytes = bytes};
  return add(node, graph, after, waits, work);
}

int hipGraphAddMemsetNode(NodeHandle* node, Graph* graph, const NodeHandle* after, size_t waits,
                          const FillNode* fill) {
  ENTER;
  if (fill->element_bytes != 1 || fill->height != 1) return INVALID_VALUE;
  Work work = {.kind = FILL, .to = fill->to, .byte = fill->value, .bytes = fill->width};
  return add(node, graph, after, waits, work);
}

// An executable is a copy of the graph's work, without its edges.
int hipGraphInstantiateWithFlags(Graph** executable, Graph* graph, uint64_t flags) {
  ENTER;
  hipGraphCreate(executable, 0);
  for (size_t i = 0; i < graph->count; i++) append(*executable, graph->nodes[i].work);
  return flags ? INVALID_VALUE : OK;
}

int hipGraphExecUpdate(Graph* executable, Graph* graph, NodeHandle* culprit, int* outcome) {
  ENTER;
  if (!culprit || !outcome) return INVALID_VALUE;
  if (executable->count != graph->count) return UPDATE_FAILURE;
  // Each node costs 100 ns, or with the fault as much for every 16 nodes of the graph.
  take_time(100 * graph->count * (has_fault("quadratic_update") ? graph->count / 16 : 1));
  if (has_fault("drop_update")) return OK;
  for (size_t i = 0; i < graph->count; i++) executable->nodes[i].work = graph->nodes[i].work;
  return *outcome = 0, OK;
}

int hipGraphExecDestroy(Graph* executable) { return hipGraphDestroy(executable); }

int hipGraphLaunch(Graph* graph, Stream* stream) {
  ENTER;
  for (size_t i = 0; i < graph->count; i++) enqueue(stream, graph->nodes[i].work);
  return OK;
}

// A line for each node: what it does, then the nodes that it waits for.
int hipGraphDebugDotPrint(Graph* graph, const char* path, __attribute__((unused)) unsigned flags) {
  FILE* file = fopen(path, "w");
  if (!file) return INVALID_VALUE;
  for (Node* node = graph->nodes; node < graph->nodes + graph->count; node++) {
    const Work* work = &node->work;
    if (work->kind == LAUNCH) fprintf(file, "%s(%lu)", work->kernel->name, work->arguments[0]);
    if (work->kind == COPY) fprintf(file, "copy(%zu)", work->bytes);
    if (work->kind == FILL) fprintf(file, "fill(%zu)", work->bytes);
    if (work->kind == NOTHING) fprintf(file, "empty");
    for (size_t i = 0; i < node->waits; i++) fprintf(file, " %zu", node->after[i] - 1);
    fprintf(file, "\n");
  }
  return fclose(file);
}
