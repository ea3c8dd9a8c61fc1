// Graphs. A launch queues the nodes in the order in which they were added.
#include <stdio.h>
#include <stdlib.h>

#include "double.h"

typedef struct {
  Work work;
  size_t waits, after[8];
} Node;

typedef struct {
  size_t count;
  Node nodes[256];
} Graph;

typedef struct {
  unsigned block[3];
  void** extra;
  const Function* function;
  unsigned grid[3];
  void** arguments;
  unsigned shared_bytes;
} KernelNode;

int hipGraphCreate(Graph** graph, unsigned flags) {
  return *graph = calloc(1, sizeof **graph), flags ? INVALID_VALUE : OK;
}

int hipGraphDestroy(Graph* graph) { return free(graph), OK; }

static int add(Node** node, Graph* graph, Node* const* after, size_t waits, Work work) {
  if (graph->count == 256 || waits > 8 || (waits && !after)) return INVALID_VALUE;
  *node = &graph->nodes[graph->count++];
  **node = (Node){.work = work, .waits = waits};
  for (size_t i = 0; i < waits; i++) (*node)->after[i] = after[i] - graph->nodes;
  return OK;
}

int hipGraphAddEmptyNode(Node** node, Graph* graph, Node* const* after, size_t waits) {
  return add(node, graph, after, waits, (Work){.kind = NOTHING});
}

int hipGraphAddKernelNode(Node** node, Graph* graph, Node* const* after, size_t waits,
                          const KernelNode* kernel) {
  Work work = launch_of(kernel->function, kernel->grid[0], kernel->grid[1], kernel->arguments);
  return add(node, graph, after, waits, work);
}

int hipGraphAddMemcpyNode1D(Node** node, Graph* graph, Node* const* after, size_t waits, void* to,
                            void* from, size_t bytes, unsigned kind) {
  if (kind != 3) return INVALID_VALUE;
  return add(node, graph, after, waits, (Work){.kind = COPY, .to = to, .from = from, .bytes = bytes});
}

int hipGraphInstantiateWithFlags(Graph** executable, Graph* graph, uint64_t flags) {
  ENTER;
  return *executable = graph, flags ? INVALID_VALUE : OK;
}

int hipGraphExecDestroy(Graph* executable) { return executable ? OK : INVALID_HANDLE; }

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
    if (work->kind == NOTHING) fprintf(file, "empty");
    for (size_t i = 0; i < node->waits; i++) fprintf(file, " %zu", node->after[i]);
    fprintf(file, "\n");
  }
  return fclose(file);
}
