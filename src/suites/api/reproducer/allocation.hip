//if malloc|free
hipError_t allocate(void** memory, size_t bytes) { return hipMalloc(memory, bytes); }
hipError_t release(void* memory) { return hipFree(memory); }
//end
//if malloc_async|free_async
hipError_t allocate(void** memory, size_t bytes) { return hipMallocAsync(memory, bytes, nullptr); }
hipError_t release(void* memory) { return hipFreeAsync(memory, nullptr); }
//end
//if host_malloc|host_free
hipError_t allocate(void** memory, size_t bytes) { return hipHostMalloc(memory, bytes, 0); }
hipError_t release(void* memory) { return hipHostFree(memory); }
//end
//if host_register|host_unregister
hipError_t allocate(void** memory, size_t bytes) { return hipHostRegister(*memory, bytes, 0); }
hipError_t release(void* memory) { return hipHostUnregister(memory); }

void* new_pages(size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
}
//end
//if malloc_managed|free_managed
hipError_t allocate(void** memory, size_t bytes) { return hipMallocManaged(memory, bytes); }
hipError_t release(void* memory) { return hipFree(memory); }
//end
//if malloc|free|malloc_async|free_async|host_malloc|host_free|host_register|host_unregister|malloc_managed|free_managed

// Each sample allocates a buffer, has the GPU write its last bytes, and frees it.
double measure() {
  const size_t bytes = $bytes;
  //if malloc_async|free_async
  // By default a pool returns its memory at every wait, which applications that use one turn off.
  hipMemPool_t pool;
  uint64_t never = UINT64_MAX;
  CHECK(hipDeviceGetDefaultMemPool(&pool, 0));
  CHECK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &never));
  //end
  // While this is held, the runtime has a block for small buffers.
  //if host_register|host_unregister
  void* held = new_pages(4096);
  //else
  void* held;
  //end
  CHECK(allocate(&held, 4096));
  int byte = 0;
  return warm_median_of(7, [&] {
    //if host_register|host_unregister
    void* memory = new_pages(bytes);
    //else
    void* memory;
    //end
    //if malloc|malloc_async|host_malloc|host_register|malloc_managed
    const double micros = wall_time([&] { CHECK(allocate(&memory, bytes)); });
    //else
    CHECK(allocate(&memory, bytes));
    //end
    char* end = (char*)memory + bytes - 256;
    byte = byte % 127 + 1;
    CHECK(hipMemsetAsync(end, byte, 256, nullptr));
    //if malloc|free|malloc_async|free_async
    verify(end, 256, [&](size_t) { return byte; });
    //else
    CHECK(hipDeviceSynchronize());
    for (int i = 0; i < 256; i++) require(end[i] == byte, "verification", "a write is missing");
    //end
    //if malloc|malloc_async|host_malloc|host_register|malloc_managed
    CHECK(release(memory));
    //else
    const double micros = wall_time([&] { CHECK(release(memory)); });
    //end
    //if host_register|host_unregister
    munmap(memory, bytes);
    //end
    return micros;
  });
}
//end
