// The percentage of one core that all threads of the process use during `work`. Small values differ
// by large factors between identical runs, so they count as one.
template <class Work>
double processor_use(Work work) {
  const clock_t before = clock();
  const double micros = wall_time(work);
  const double busy_micros = 1e6 * (clock() - before) / CLOCKS_PER_SEC;
  return std::max(100 * busy_micros / micros, $least_processor_use);
}

//if idle_cpu
// A kernel runs first, because that is what starts the runtime's threads.
double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  counter.launch(stream);
  CHECK(hipStreamSynchronize(stream));
  counter.expect(1);
  return median_of(3, [] { return processor_use([] { usleep(20000); }); });
}
//end
//if wait_cpu
// A wait for a kernel of 10 ms on the null stream.
double measure() {
  Counter counter;
  //if wait=stream
  auto wait_for_work = [] { CHECK(hipStreamSynchronize(nullptr)); };
  //end
  //if wait=copy
  char* from = pageable_memory(4096);
  char* to = device_memory(4096);
  auto wait_for_work = [&] {
    CHECK(hipMemcpy(to, from, 4096, hipMemcpyDefault));
    CHECK(hipStreamSynchronize(nullptr));
  };
  //end
  //if wait=blocking_event
  hipEvent_t event;
  CHECK(hipEventCreateWithFlags(&event, hipEventBlockingSync));
  auto wait_for_work = [&] {
    CHECK(hipEventRecord(event, nullptr));
    CHECK(hipEventSynchronize(event));
  };
  //end
  return warm_median_of(3, [&] {
    launch_long_kernel(nullptr, 10000);
    counter.launch(nullptr);
    const double percent = processor_use(wait_for_work);
    counter.expect(1);
    return percent;
  });
}
//end
//if wait_beside_work
// A short kernel and the wait for it, while a long kernel runs on another stream.
double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  hipStream_t other = new_stream();
  return warm_median_of(5, [&] {
    launch_long_kernel(other, $other_work_micros);
    const double micros = wall_time([&] {
      counter.launch(stream);
      CHECK(hipStreamSynchronize(stream));
    });
    counter.expect(1);
    CHECK(hipStreamSynchronize(other));
    return micros;
  });
}
//end
//if launch_beside_wait
// A launch call on a stream for whose long kernel another thread is waiting.
double measure() {
  Counter counter;
  hipStream_t stream = new_stream();
  return warm_median_of(5, [&] {
    std::atomic<bool> has_started{false};
    // This thread launches both, so that the stream's state stays in its cache.
    launch_long_kernel(stream, $other_work_micros);
    std::thread waiter([&] {
      has_started = true;
      CHECK(hipStreamSynchronize(stream));
    });
    while (!has_started) std::this_thread::yield();
    // The other thread gets time to enter its wait. Sleeping would slow the processor down.
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds($other_work_micros / 4);
    while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
    const double micros = wall_time([&] { counter.launch(stream); });
    waiter.join();
    CHECK(hipStreamSynchronize(stream));
    counter.expect(1);
    return micros;
  });
}
//end
