// The cases of measure.rs. See ../reproducer/mod.rs for the notation.

//if empty_kernels
// One empty kernel on each stream, and then a wait for all of them.
double measure() {
  std::vector<hipStream_t> streams($streams);
  for (hipStream_t& stream : streams) stream = new_stream();
  auto once = [&] {
    for (hipStream_t stream : streams) nothing<<<1, 64, 0, stream>>>();
    for (hipStream_t stream : streams) CHECK(hipStreamSynchronize(stream));
  };
  repeat($warm_ups, once);
  CHECK(hipGetLastError());
  return median_of($launches, [&] { return wall_time(once); });
}
//else
enum Work { $works };

struct Node {
  Work work;
  const char* after;  // the indices of the nodes that it waits for
  //if has_buffers
  size_t bytes;
  char *to, *from;
  //end
};

$shapes

struct Workload {
  std::vector<Node> nodes;
  //if is_spinning
  unsigned long long ticks;
  //end
};

template <size_t COUNT>
Workload prepare(const Node (&nodes)[COUNT]) {
  Workload workload{{nodes, nodes + COUNT}};
  //if is_spinning
  workload.ticks = spin_ticks($kernel_micros);
  //end
  //if has_buffers
  for (Node& node : workload.nodes) {
    if (node.bytes == 0) continue;
    //if Upload
    node.from = (node.work == Upload ? pinned_memory : device_memory)(node.bytes);
    //else
    node.from = device_memory(node.bytes);
    //end
    //if Download
    node.to = (node.work == Download ? pinned_memory : device_memory)(node.bytes);
    //else
    node.to = device_memory(node.bytes);
    //end
    with_pattern(node.from, node.bytes);
  }
  //end
  return workload;
}

//if has_buffers
void verify_buffers(const Workload& workload) {
  for (const Node& node : workload.nodes) {
    //if Memset
    if (node.work == Memset) {
      verify(node.to, node.bytes, [](size_t) { return $fill_byte; });
      continue;
    }
    //end
    if (node.bytes) verify(node.to, node.bytes, pattern);
  }
}
//end

// Queues the nodes one by one, without a graph.
void queue_plainly(const Workload& workload, hipStream_t stream) {
  //if Kernel|has_buffers
  for (const Node& node : workload.nodes) {
    //if Kernel
    //if is_spinning
    if (node.work == Kernel) spin<<<1, 64, 0, stream>>>(workload.ticks);
    //else
    if (node.work == Kernel) nothing<<<1, 64, 0, stream>>>();
    //end
    //end
    //if Memset
    if (node.work == Memset) {
      CHECK(hipMemsetAsync(node.to, $fill_byte, node.bytes, stream));
      continue;
    }
    //end
    //if has_buffers
    if (node.bytes) CHECK(hipMemcpyAsync(node.to, node.from, node.bytes, hipMemcpyDefault, stream));
    //end
  }
  //end
  CHECK(hipGetLastError());
}

hipGraph_t build(Workload& workload) {
  hipGraph_t graph;
  CHECK(hipGraphCreate(&graph, 0));
  std::vector<hipGraphNode_t> handles;
  for (const Node& node : workload.nodes) {
    std::vector<hipGraphNode_t> after;
    for (char* text = (char*)node.after; *text;) after.push_back(handles[strtol(text, &text, 10)]);
    hipGraphNode_t handle;
    switch (node.work) {
      //if Kernel
      case Kernel: {
        hipKernelNodeParams kernel{};
        //if is_spinning
        void* arguments[] = {&workload.ticks};
        kernel.func = (void*)spin;
        kernel.kernelParams = arguments;
        //else
        kernel.func = (void*)nothing;
        //end
        kernel.gridDim = dim3(1);
        kernel.blockDim = dim3(64);
        CHECK(hipGraphAddKernelNode(&handle, graph, after.data(), after.size(), &kernel));
        break;
      }
      //end
      //if Copy3D
      case Copy3D: {
        hipMemcpy3DParms copy{};
        copy.srcPtr = make_hipPitchedPtr(node.from, node.bytes, 1, 1);
        copy.dstPtr = make_hipPitchedPtr(node.to, node.bytes, 1, 1);
        copy.extent = make_hipExtent(node.bytes, 1, 1);
        copy.kind = hipMemcpyDeviceToDevice;
        CHECK(hipGraphAddMemcpyNode(&handle, graph, after.data(), after.size(), &copy));
        break;
      }
      //end
      //if Memset
      case Memset: {
        hipMemsetParams fill{};
        fill.dst = node.to;
        fill.value = $fill_byte;
        fill.elementSize = fill.height = 1;
        fill.width = node.bytes;
        CHECK(hipGraphAddMemsetNode(&handle, graph, after.data(), after.size(), &fill));
        break;
      }
      //end
      //if Empty
      case Empty:
        CHECK(hipGraphAddEmptyNode(&handle, graph, after.data(), after.size()));
        break;
      //end
      //if Copy|Upload|Download
      default:
        CHECK(hipGraphAddMemcpyNode1D(&handle, graph, after.data(), after.size(), node.to,
                                      node.from, node.bytes, hipMemcpyDefault));
      //end
    }
    handles.push_back(handle);
  }
  return graph;
}

hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t executable;
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  return executable;
}

// The time of the launch call alone, on a stream that is idle.
double launch_call(hipGraphExec_t executable, hipStream_t stream) {
  const double micros = wall_time([&] { CHECK(hipGraphLaunch(executable, stream)); });
  CHECK(hipStreamSynchronize(stream));
  return micros;
}

// Makes a new graph, and launches it `warm_ups` times before the launch that counts.
double time_new_graph(Workload& workload, hipStream_t stream, int warm_ups) {
  hipGraph_t graph = build(workload);
  hipGraphExec_t executable;
  //if instantiate
  const double micros = wall_time([&] { executable = instantiate(graph); });
  repeat(warm_ups + 1, [&] { launch_call(executable, stream); });
  //else
  executable = instantiate(graph);
  repeat(warm_ups, [&] { launch_call(executable, stream); });
  const double micros = launch_call(executable, stream);
  //end
  CHECK(hipGraphExecDestroy(executable));
  CHECK(hipGraphDestroy(graph));
  return micros;
}

//if rk4_launch
// A step launches the three graphs in each of its stages and then waits. The figure is per launch.
double measure() {
  Workload workloads[] = {$workloads};
  hipStream_t stream = new_stream();
  //if is_plain
  auto stage = [&] {
    for (const Workload& workload : workloads) queue_plainly(workload, stream);
  };
  //else
  std::vector<hipGraphExec_t> executables;
  for (Workload& workload : workloads) executables.push_back(instantiate(build(workload)));
  auto stage = [&] {
    for (hipGraphExec_t executable : executables) CHECK(hipGraphLaunch(executable, stream));
  };
  //end
  auto step = [&] {
    repeat($stages, stage);
    CHECK(hipStreamSynchronize(stream));
  };
  repeat($step_warm_ups, step);
  const double micros = median_of($steps, [&] { return wall_time(step); });
  for (const Workload& workload : workloads) verify_buffers(workload);
  return micros / ($stages * 3);
}
//else
double measure() {
  Workload workload = $workloads;
  hipStream_t stream = new_stream();
  //if process_first_launch
  // Loading the kernel and making the stream's queue are not the graph's costs.
  queue_plainly(workload, stream);
  CHECK(hipStreamSynchronize(stream));
  const double micros = time_new_graph(workload, stream, 0);
  //end
  //if traced_launch
  const double micros = time_new_graph(workload, stream, 1);
  //end
  //if instantiate|first_launch|warm_first_launch
  // The first graph of a process costs more than the rest.
  time_new_graph(workload, stream, 0);
  //if warm_first_launch
  const double micros = median_of($new_graphs, [&] { return time_new_graph(workload, stream, $warm_ups); });
  //else
  const double micros = median_of($new_graphs, [&] { return time_new_graph(workload, stream, 0); });
  //end
  //end
  //if launch_call|device_time
  hipGraphExec_t executable = instantiate(build(workload));
  repeat($warm_ups, [&] { launch_call(executable, stream); });
  //end
  //if launch_call
  const double micros = median_of($launches, [&] { return launch_call(executable, stream); });
  //end
  //if device_time
  const int launches = $burst;
  auto burst = [&] { repeat(launches, [&] { CHECK(hipGraphLaunch(executable, stream)); }); };
  const double micros = median_of($bursts, [&] { return event_time(stream, burst); }) / launches;
  //end
  //if round_trip|shape
  //if is_plain
  auto launch = [&] { queue_plainly(workload, stream); };
  //else
  hipGraphExec_t executable = instantiate(build(workload));
  auto launch = [&] { CHECK(hipGraphLaunch(executable, stream)); };
  //end
  auto round_trip = [&] {
    launch();
    CHECK(hipStreamSynchronize(stream));
  };
  repeat($warm_ups, round_trip);
  const double micros = median_of($round_trips, [&] { return wall_time(round_trip); });
  //end
  //if has_buffers
  verify_buffers(workload);
  //end
  return micros;
}
//end
//end
