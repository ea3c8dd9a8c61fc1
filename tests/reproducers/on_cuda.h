// Lets nvcc build a reproducer, so that its figure can be compared with hipsight's on an NVIDIA GPU.
// It adds the names that the reference programs' hip/hip_runtime.h, in SHIM, lacks:
//
//   nvcc -O2 -std=c++17 -arch=native -x cu -I SHIM -include on_cuda.h reproducer.hip -lcuda
#pragma once
#include <cuda.h>
#include <hip/hip_runtime.h>

using hipFunction_t = CUfunction;
using hipGraphExecUpdateResult = cudaGraphExecUpdateResultInfo;
using hipMemPool_t = cudaMemPool_t;
using hipMemsetParams = cudaMemsetParams;
using hipModule_t = CUmodule;

#define hipMemcpyDefault cudaMemcpyDefault
#define hipCpuDeviceId cudaCpuDeviceId
#define hipEventBlockingSync cudaEventBlockingSync
#define hipEventDisableTiming cudaEventDisableTiming
#define hipMemPoolAttrReleaseThreshold cudaMemPoolAttrReleaseThreshold
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipDeviceEnablePeerAccess cudaDeviceEnablePeerAccess
#define hipDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool
#define hipEventCreateWithFlags cudaEventCreateWithFlags
#define hipEventQuery cudaEventQuery
#define hipFreeAsync cudaFreeAsync
#define hipGetLastError cudaGetLastError
#define hipGraphAddMemcpyNode1D cudaGraphAddMemcpyNode1D
#define hipGraphAddMemsetNode cudaGraphAddMemsetNode
#define hipHostRegister cudaHostRegister
#define hipHostUnregister cudaHostUnregister
#define hipLaunchKernel cudaLaunchKernel
#define hipMallocAsync cudaMallocAsync
#define hipMallocManaged cudaMallocManaged
#define hipMemPoolSetAttribute cudaMemPoolSetAttribute
#define hipMemsetAsync cudaMemsetAsync
#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamQuery cudaStreamQuery
#define hipStreamWaitEvent cudaStreamWaitEvent

// The driver's errors have the same numbers as the runtime's.
#define hipInit(...) cudaError_t(cuInit(__VA_ARGS__))
#define hipModuleGetFunction(...) cudaError_t(cuModuleGetFunction(__VA_ARGS__))
#define hipModuleLaunchKernel(...) cudaError_t(cuLaunchKernel(__VA_ARGS__))
#define hipModuleLoadData(...) cudaError_t(cuModuleLoadData(__VA_ARGS__))

// CUDA's events have no scope, and its kernels read the multiprocessor's clock.
#define hipEventReleaseToDevice 0
#define hipDeviceAttributeWallClockRate cudaDevAttrClockRate
#define hipDeviceAttributeMultiprocessorCount cudaDevAttrMultiProcessorCount
#define wall_clock64 clock64

inline hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t*,
                                     hipGraphExecUpdateResult* outcome) {
  return cudaGraphExecUpdate(executable, graph, outcome);
}

inline hipError_t hipMemPrefetchAsync(void* memory, size_t bytes, int device, hipStream_t stream) {
  const auto type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  return cudaMemPrefetchAsync(memory, bytes, {type, device}, 0, stream);
}
