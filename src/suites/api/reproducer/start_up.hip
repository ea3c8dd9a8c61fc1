//if library_load
// This program has HIP loaded already. So it times a shell that loads the same library, less a shell
// that does not. Unlike hipsight's figure, that includes the library's unloading.
double measure() {
  char line[4096];
  char* library = nullptr;
  FILE* maps = fopen("/proc/self/maps", "r");
  while (maps && !library && fgets(line, sizeof line, maps)) {
    if (strstr(line, "libamdhip64")) library = strtok(strchr(line, '/'), "\n");
  }
  require(library, "libamdhip64", "it is not mapped");
  auto start_shell = [] { require(system("exit") == 0, "a shell", "it did not start"); };
  const double without = wall_time(start_shell);
  setenv("LD_PRELOAD", library, 1);
  const double with = wall_time(start_shell);
  CHECK(hipInit(0));
  return with - without;
}
//end
//if init
double measure() {
  return wall_time([] { CHECK(hipInit(0)); });
}
//end
//if first_touch
// The first work of a process, which pays for the context and the first queue.
double measure() {
  CHECK(hipInit(0));
  void* memory;
  const double micros = wall_time([&] {
    CHECK(hipSetDevice(0));
    CHECK(hipMalloc(&memory, 256));
    CHECK(hipMemsetAsync(memory, 42, 256, nullptr));
    CHECK(hipDeviceSynchronize());
  });
  verify((char*)memory, 256, [](size_t) { return 42; });
  return micros;
}
//end
//if module_load|first_launch
const char* module_source =
    "#include <hip/hip_runtime.h>\n"
    $module_source;

// Has the hipcc on the path compile the module for this machine's GPU.
std::vector<char> compile_module() {
  setenv("MODULE_SOURCE", module_source, 1);
  FILE* output = popen(
      "DIR=$(mktemp -d) && cd $DIR && printenv MODULE_SOURCE >module.hip &&"
      "hipcc --genco module.hip -o module.co >&2 && cat module.co && rm -r $DIR", "r");
  std::vector<char> code;
  for (int byte; output && (byte = fgetc(output)) != EOF;) code.push_back(byte);
  require(output && pclose(output) == 0, "hipcc --genco", "the module did not compile");
  return code;
}

const std::vector<char> image = compile_module();

// Each sample loads the module anew. A runtime that loads lazily does its work at the first launch.
double measure() {
  int* counter = (int*)pinned_memory(sizeof(int));
  hipStream_t stream = new_stream();
  return warm_median_of(30, [&] {
    hipModule_t module;
    auto load = [&] { CHECK(hipModuleLoadData(&module, image.data())); };
    auto first_launch = [&] {
      hipFunction_t kernel;
      size_t amount = 1;
      void* arguments[] = {&counter, &amount};
      CHECK(hipModuleGetFunction(&kernel, module, "count"));
      CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
      CHECK(hipStreamSynchronize(stream));
    };
    *counter = 0;
    //if module_load
    const double micros = wall_time(load);
    first_launch();
    //else
    load();
    const double micros = wall_time(first_launch);
    //end
    require(*counter == 1, "verification", "the module's kernel did not run");
    return micros;
  });
}
//end
