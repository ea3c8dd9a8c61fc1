// A sample is the mean of this many calls, which is too few to fill any queue.
const int burst_calls = 16;

//if stream_create|stream_destroy
// Each stream is created, runs a kernel and is destroyed.
double measure() {
  Counter counter;
  return warm_median_of(10, [&] {
    hipStream_t stream;
    auto create = [&] { CHECK(hipStreamCreateWithFlags(&stream, 0)); };
    auto use = [&] {
      counter.launch(stream);
      CHECK(hipStreamSynchronize(stream));
      counter.expect(1);
    };
    auto destroy = [&] { CHECK(hipStreamDestroy(stream)); };
    //if stream_create
    const double micros = wall_time(create);
    use();
    destroy();
    return micros;
    //else
    create();
    use();
    return wall_time(destroy);
    //end
  });
}
//end
//if kernel_launch
double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  return warm_median_of(30, [&] {
    const double micros = wall_time([&] { repeat(burst_calls, [&] { counter.launch(stream); }); });
    CHECK(hipStreamSynchronize(stream));
    counter.expect(burst_calls);
    return micros / burst_calls;
  });
}
//end
//if event_record
// Each event follows a kernel, on each of the streams in turn. Only the events are waited for.
double measure() {
  Counter counter;
  std::vector<hipStream_t> streams($streams);
  std::vector<hipEvent_t> events(burst_calls);
  for (hipStream_t& stream : streams) stream = new_stream();
  for (hipEvent_t& event : events) event = new_event();
  return warm_median_of(20, [&] {
    double micros = 0;
    for (int i = 0; i < burst_calls; i++) {
      const int lane = i % streams.size();
      counter.launch(streams[lane], lane);
      micros += wall_time([&] { CHECK(hipEventRecord(events[i], streams[lane])); });
    }
    for (hipEvent_t event : events) CHECK(hipEventSynchronize(event));
    counter.expect(burst_calls);
    return micros / burst_calls;
  });
}
//end
//if event_query|stream_query
// Polls work that is still running.
double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  hipEvent_t event = new_event();
  //if event_query
  auto query = [&] { return hipEventQuery(event); };
  //else
  auto query = [&] { return hipStreamQuery(stream); };
  //end
  return warm_median_of(10, [&] {
    launch_long_kernel(stream, 500);
    counter.launch(stream);
    CHECK(hipEventRecord(event, stream));
    hipError_t status;
    const double micros = wall_time([&] { repeat(burst_calls, [&] { status = query(); }); });
    if (status != hipSuccess) CHECK(hipStreamSynchronize(stream));
    (void)hipGetLastError();  // "Not ready" may count as an error.
    counter.expect(1);
    CHECK(query());
    return micros / burst_calls;
  });
}
//end
//if stream_wait
// One stream waits for events of another that have not happened yet, and only it is waited for.
double measure() {
  Counter counter;
  hipStream_t leader = new_stream();
  hipStream_t follower = new_stream();
  std::vector<hipEvent_t> events(burst_calls);
  for (hipEvent_t& event : events) event = new_event();
  return warm_median_of(10, [&] {
    launch_long_kernel(leader, 500);
    double micros = 0;
    for (hipEvent_t event : events) {
      counter.launch(leader, 0);
      CHECK(hipEventRecord(event, leader));
      micros += wall_time([&] { CHECK(hipStreamWaitEvent(follower, event, 0)); });
    }
    counter.launch(follower, 1);
    CHECK(hipStreamSynchronize(follower));
    counter.expect(burst_calls + 1);
    return micros / burst_calls;
  });
}
//end
