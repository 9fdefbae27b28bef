#include "tests/faults/fake_cuda.h"

#include <atomic>
#include <cuda_runtime.h>
#include <stdlib.h>
#include <string.h>
#include <utility>

static std::atomic<long> countdown, held;
static std::atomic<const char *> failed_call;
static cudaError_t planted;
static thread_local cudaError_t last_error;

void fake_cuda_fail_after(long count, gpu_trouble trouble) {
    static const cudaError_t errors[GPU_TROUBLE_COUNT] = {
        cudaErrorMemoryAllocation, cudaErrorDevicesUnavailable, cudaErrorNoKernelImageForDevice,
        cudaErrorIllegalAddress};
    planted = errors[trouble];
    failed_call = nullptr;
    countdown = count;
}

const char *fake_cuda_failed_call(void) {
    return failed_call;
}

long fake_cuda_held(void) {
    return held;
}

static cudaError_t verdict(const char *call) {
    if (countdown-- == 0)
        failed_call = strstr(call, "cuda");
    else if (!failed_call || planted != cudaErrorIllegalAddress)
        return cudaSuccess;
    return last_error = planted;
}

template <typename Handle>
static cudaError_t acquire(Handle *handle, size_t bytes, const char *call) {
    const cudaError_t result = verdict(call);
    if (result == cudaSuccess) {
        *handle = (Handle)calloc(bytes, 1);
        held++;
    }
    return result;
}

static cudaError_t release(void *handle) {
    free(handle);
    held--;
    return cudaSuccess;
}

/* Fills in an answer, and gives the verdict. */
#define ANSWER(assignments) return (assignments), verdict(__func__)

extern "C" {
cudaError_t __wrap_cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}
cudaError_t __wrap_cudaGetDeviceCount(int *count) {
    ANSWER(*count = 1);
}
cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp *facts, int) {
    ANSWER((*facts = {}, facts->multiProcessorCount = 4));
}
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp *facts, int gpu) {
    return __wrap_cudaGetDeviceProperties(facts, gpu);
}
cudaError_t __wrap_cudaMemGetInfo(size_t *unused, size_t *total) {
    ANSWER(*unused = *total = 1 << 30);
}
cudaError_t __wrap_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks) {
    ANSWER(*blocks = 1);
}
cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes *facts) {
    ANSWER(*facts = {});
}
cudaError_t __wrap_cudaEventElapsedTime(float *ms) {
    ANSWER(*ms = 1);
}
cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t bytes) {
    ANSWER(memcpy(to, from, bytes));
}
cudaError_t __wrap_cudaMemsetAsync(void *to, int byte, size_t bytes) {
    ANSWER(memset(to, byte, bytes));
}

cudaError_t __wrap_cudaMalloc(void **memory, size_t bytes) {
    return acquire(memory, bytes, __func__);
}
cudaError_t __wrap_cudaHostRegister() {
    held++;
    return cudaSuccess;
}
cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t *stream) {
    return acquire(stream, 1, __func__);
}
cudaError_t __wrap_cudaEventCreateWithFlags(cudaEvent_t *event) {
    return acquire(event, 1, __func__);
}
cudaError_t __wrap_cudaFree(void *memory) {
    return release(memory);
}
cudaError_t __wrap_cudaHostUnregister() {
    return release(nullptr);
}
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t stream) {
    return release(stream);
}
cudaError_t __wrap_cudaEventDestroy(cudaEvent_t event) {
    return release(event);
}

cudaError_t __wrap_cudaSetDevice() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaFuncSetAttribute() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaMemcpy2DAsync() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaEventRecord() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaEventSynchronize() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaStreamWaitEvent() {
    return verdict(__func__);
}
cudaError_t __wrap_cudaStreamSynchronize() {
    return verdict(__func__);
}
}

/* A launch begins with this, and goes no further unless it returns 0. */
extern "C" unsigned __wrap___cudaPushCallConfiguration() {
    (void)verdict(__func__);
    return 1;
}
