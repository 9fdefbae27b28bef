#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/cuda/launch.cuh"

/* What the user can do about the failures that are not imform's own; NULL for the rest. */
static const char *plain_cause(cudaError_t result) {
    const char *old_driver = "the NVIDIA driver is older than this build's CUDA; update the driver";
    int driver = 0;
    switch (result) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
            return "no NVIDIA driver is installed";
        return old_driver;
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
        return old_driver;
    case cudaErrorSystemDriverMismatch:
        return "the parts of the NVIDIA driver differ in version, as after an update; reboot";
    case cudaErrorLaunchTimeout:
        return "the display's watchdog stopped a kernel; set a lower --memory, or use another GPU";
    case cudaErrorNoDevice:
        return "the driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorMemoryAllocation:
        return "the GPU is out of memory; close what else uses it, or set a lower --memory";
    case cudaErrorDevicesUnavailable:
        return "the GPU is busy with a program that has it to itself; wait, or choose another";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return "this build has no code for the GPU; add it to CMAKE_CUDA_ARCHITECTURES and rebuild";
    default:
        return NULL;
    }
}

imf_status imf_cuda_check(cudaError_t result, const char *doing, imf_error *error) {
    if (result == cudaSuccess)
        return IMF_OK;
    (void)cudaGetLastError(); /* or the next launch would report this failure again */
    const char *cause = plain_cause(result);
    if (cause)
        return IMF_FAIL(error, IMF_ERROR_DEVICE, "%s", cause);
    return IMF_FAIL(error, IMF_ERROR_DEVICE, "the GPU failed while %s (%s); try --device cpu",
                    doing, cudaGetErrorString(result));
}

/* A release has nobody to report to; whatever made it fail shows in the next checked call. */
static void check_release(cudaError_t result) {
    if (result != cudaSuccess)
        (void)cudaGetLastError();
}

imf_status imf_gpu_count(int *count, imf_error *error) {
    *count = 0;
    return imf_cuda_check(cudaGetDeviceCount(count), "being counted", error);
}

/* Loading it shows whether the build has code for a GPU. */
static __global__ void probe_kernel() {}

imf_status imf_gpu_open(int index, imf_gpu *gpu, imf_error *error) {
    int count;
    IMF_TRY(imf_gpu_count(&count, error));
    if (index >= count)
        return IMF_FAIL(error, IMF_ERROR_DEVICE,
                        "this machine has %d, counted from 0; `imform devices` lists them", count);
    cudaDeviceProp properties;
    IMF_TRY(imf_cuda_check(cudaGetDeviceProperties(&properties, index), "starting", error));
    gpu->index = index;
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    gpu->major = properties.major;
    gpu->minor = properties.minor;
    gpu->multiprocessors = properties.multiProcessorCount;
    IMF_TRY(imf_gpu_select(gpu, error));
    cudaFuncAttributes attributes;
    IMF_TRY(imf_cuda_check(cudaFuncGetAttributes(&attributes, probe_kernel), "starting", error));
    return imf_cuda_check(cudaMemGetInfo(&gpu->free_memory, &gpu->total_memory), "starting", error);
}

imf_status imf_gpu_select(const imf_gpu *gpu, imf_error *error) {
    return imf_cuda_check(cudaSetDevice(gpu->index), "starting", error);
}

imf_status imf_gpu_alloc(void **memory, size_t bytes, imf_error *error) {
    *memory = NULL;
    return imf_cuda_check(cudaMalloc(memory, IMF_MAX(bytes, 1)), "allocating memory", error);
}

void imf_gpu_free(void *memory) {
    if (memory)
        check_release(cudaFree(memory));
}

/* Registering huge pages takes half the time of cudaMallocHost, and a sixth of it to release. */
imf_status imf_gpu_alloc_pinned(void **memory, size_t bytes, imf_error *error) {
    const size_t huge_page = (size_t)2 << 20;
    const size_t page = bytes >= huge_page / 2 ? huge_page : (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = IMF_ROUND_UP(IMF_MAX(bytes, 1), page);
    *memory = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(memory, page, size) != 0)
        return IMF_FAIL_MEMORY(error);
    if (page == huge_page)
        (void)madvise(*memory, size, MADV_HUGEPAGE); /* It is only a hint. */
    for (size_t at = 0; at < size; at += page)
        ((volatile char *)*memory)[at] =
            0; /* Faults inside the driver would hold up other threads. */
    const cudaError_t result = cudaHostRegister(*memory, size, cudaHostRegisterDefault);
    if (result == cudaSuccess)
        return IMF_OK;
    free(*memory);
    *memory = NULL;
    const imf_status status = imf_cuda_check(result, "pinning host memory", error);
    return result == cudaErrorMemoryAllocation ? IMF_FAIL_MEMORY(error) : status;
}

void imf_gpu_free_pinned(void *memory) {
    if (memory)
        check_release(cudaHostUnregister(memory));
    free(memory);
}

imf_status imf_gpu_stream_create(imf_gpu_stream *stream, const imf_gpu *gpu, imf_error *error) {
    cudaStream_t handle = NULL;
    IMF_TRY(imf_gpu_select(gpu, error));
    IMF_TRY(imf_cuda_check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking),
                           "creating a stream", error));
    *stream = {handle, gpu, false};
    return IMF_OK;
}

void imf_gpu_stream_destroy(imf_gpu_stream *stream) {
    if (!stream->handle)
        return;
    check_release(cudaStreamSynchronize(imf_cuda_stream(stream)));
    check_release(cudaStreamDestroy(imf_cuda_stream(stream)));
    stream->handle = NULL;
}

imf_status imf_gpu_finish(const imf_gpu_stream *stream, imf_error *error) {
    return imf_cuda_check(cudaStreamSynchronize(imf_cuda_stream(stream)), "working", error);
}

imf_status imf_gpu_copy(const imf_gpu_stream *stream, void *target, const void *source,
                        size_t bytes, imf_error *error) {
    if (stream->rehearsing)
        return IMF_OK;
    return imf_cuda_check(
        cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, imf_cuda_stream(stream)),
        "copying", error);
}

imf_status imf_gpu_copy_rows(const imf_gpu_stream *stream, void *target, size_t target_stride,
                             const void *source, size_t source_stride, size_t row_bytes,
                             size_t rows, imf_error *error) {
    if (stream->rehearsing)
        return IMF_OK;
    return imf_cuda_check(cudaMemcpy2DAsync(target, target_stride, source, source_stride, row_bytes,
                                            rows, cudaMemcpyDefault, imf_cuda_stream(stream)),
                          "copying", error);
}

imf_status imf_gpu_fill(const imf_gpu_stream *stream, void *target, int byte, size_t bytes,
                        imf_error *error) {
    if (stream->rehearsing)
        return IMF_OK;
    return imf_cuda_check(cudaMemsetAsync(target, byte, bytes, imf_cuda_stream(stream)),
                          "clearing memory", error);
}

imf_status imf_gpu_event_create(imf_gpu_event **event, imf_error *error) {
    /* Blocking, so that a waiting thread leaves its core to those that decode and encode. */
    return imf_cuda_check(cudaEventCreateWithFlags((cudaEvent_t *)event, cudaEventBlockingSync),
                          "creating an event", error);
}

void imf_gpu_event_destroy(imf_gpu_event *event) {
    if (event)
        check_release(cudaEventDestroy((cudaEvent_t)event));
}

imf_status imf_gpu_event_record(const imf_gpu_stream *stream, imf_gpu_event *event,
                                imf_error *error) {
    return imf_cuda_check(cudaEventRecord((cudaEvent_t)event, imf_cuda_stream(stream)),
                          "recording an event", error);
}

imf_status imf_gpu_stream_await(const imf_gpu_stream *stream, imf_gpu_event *event,
                                imf_error *error) {
    return imf_cuda_check(cudaStreamWaitEvent(imf_cuda_stream(stream), (cudaEvent_t)event, 0),
                          "ordering its work", error);
}

imf_status imf_gpu_event_await(imf_gpu_event *event, imf_error *error) {
    return imf_cuda_check(cudaEventSynchronize((cudaEvent_t)event), "working", error);
}

imf_status imf_gpu_event_ms(imf_gpu_event *from, imf_gpu_event *to, double *ms, imf_error *error) {
    float elapsed = 0;
    IMF_TRY(imf_cuda_check(cudaEventElapsedTime(&elapsed, (cudaEvent_t)from, (cudaEvent_t)to),
                           "reading its clock", error));
    *ms = elapsed;
    return IMF_OK;
}
