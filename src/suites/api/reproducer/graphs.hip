//if graph_capture|graph_update
const int nodes = $nodes;

// A chain of kernels that each add `amount` to the counter.
hipGraph_t capture(Counter& counter, hipStream_t stream, int amount) {
  hipGraph_t graph;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  repeat(nodes, [&] { counter.launch(stream, 0, amount); });
  CHECK(hipStreamEndCapture(stream, &graph));
  return graph;
}

double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  hipGraph_t graph = capture(counter, stream, 1);
  hipGraphExec_t executable;
  auto run = [&](int amount) {
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    counter.expect(amount * nodes);
  };
  //if graph_capture
  const double micros = median_of(10, [&] {
    hipGraph_t earlier = graph;
    const double time = wall_time([&] { graph = capture(counter, stream, 1); });
    CHECK(hipGraphDestroy(earlier));
    return time;
  });
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  run(1);
  //else
  // The updates alternate between two graphs, so that each changes every node.
  hipGraph_t replacements[] = {capture(counter, stream, 2), capture(counter, stream, 3)};
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  run(1);
  int turn = 0;
  const double micros = warm_median_of(10, [&] {
    hipGraphNode_t culprit;
    hipGraphExecUpdateResult outcome;
    turn = 1 - turn;
    return wall_time([&] {
      CHECK(hipGraphExecUpdate(executable, replacements[turn], &culprit, &outcome));
    });
  });
  run(2 + turn);
  //end
  return micros;
}
//end
