#include "kernels/raw/pixel_grid.cuh"
#include "kernels/raw/store/sample.cuh"

static __global__ void store_kernel(const __grid_constant__ imf_planes in,
                                    const __grid_constant__ imf_destination destination) {
    int x, y;
    if (!imf_thread_pixel(destination.rect, &x, &y))
        return;
    for (int channel = 0; channel < destination.channels; channel++)
        imf_store_sample(&destination,
                         imf_destination_at(&destination, x, y) +
                             channel * destination.step_channel,
                         *imf_planes_at(&in, channel, x, y));
}

imf_status imf_store_gpu(const imf_gpu_stream *stream, const imf_planes *in,
                         const imf_destination *destination, imf_error *error) {
    return imf_gpu_launch(stream, store_kernel, imf_pixel_grid(destination->rect), error, *in,
                          *destination);
}
