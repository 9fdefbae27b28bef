#include "pipeline/sar/design/route.h"

#include "pipeline/sar/design/compressor.h"

static void add_step(imf_route *route, imf_pulse_step step, size_t input_values) {
    route->steps[route->count] = step;
    route->input_bytes[route->count++] = input_values * sizeof(imf_complex);
}

imf_route imf_route_of(const imf_design *design) {
    const imf_design_request *request = &design->request;
    const size_t samples = design->echoes->sample_count;
    imf_route route = {0};
    for (int i = 0; i < request->sample_steps.count; i++)
        add_step(&route, request->sample_steps.items[i], samples);
    if (design->compresses)
        add_step(&route, (imf_pulse_step){"compress", &imf_compression, request->compress_device},
                 samples);
    add_step(&route, (imf_pulse_step){"backproject", NULL, request->backproject_device},
             design->compresses ? design->backprojection.stride : samples);
    return route;
}

static imf_blocking blocking_of(const imf_design *design, size_t pulses) {
    const imf_echoes *echoes = design->echoes;
    const imf_route route = imf_route_of(design);
    const size_t geometry = sizeof(imf_pulse) + (echoes->couplings ? sizeof(imf_coupling) : 0) +
                            (echoes->beams ? sizeof(imf_beam) : 0);
    size_t bytes[2] = {[IMF_CPU] = IMF_FEED_SLOTS * route.input_bytes[0]};
    for (int i = 0; i < route.count; i++) {
        const imf_device device = route.steps[i].device;
        if (imf_route_crosses(&route, i))
            bytes[device] += device == IMF_GPU
                                 ? IMF_UPLOAD_SLOTS * (route.input_bytes[i] + geometry)
                                 : route.input_bytes[i];
        if (i + 1 < route.count)
            bytes[device] += route.input_bytes[i + 1];
    }
    return (imf_blocking){pulses, pulses * bytes[IMF_CPU], pulses * bytes[IMF_GPU]};
}

static size_t pulses_within(const imf_design *design, size_t host_memory, size_t gpu_memory,
                            size_t most_bytes) {
    const imf_blocking one = blocking_of(design, 1);
    const size_t pulses = IMF_MIN(host_memory, most_bytes) / one.host_bytes;
    return one.gpu_bytes ? IMF_MIN(pulses, IMF_MIN(gpu_memory, most_bytes) / one.gpu_bytes)
                         : pulses;
}

/* Progress and cancelling come between blocks, so on the CPU one should take under a second. */
static size_t prompt_pulses(const imf_design *design) {
    const size_t pairs = ((size_t)1 << 30) * (size_t)design->request.threads;
    return design->request.backproject_device == IMF_CPU
               ? pairs / imf_grid_points(&design->backprojection.grid)
               : SIZE_MAX;
}

imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory) {
    /* Larger blocks than this only take longer to pin and leave the caches. Whole runs keep the
     * CPU's sums the same whatever the budget. */
    const size_t useful_bytes = (size_t)32 << 20, run = (size_t)design->budget.run_length;
    size_t pulses =
        IMF_CLAMP(useful_bytes / blocking_of(design, 1).host_bytes, run, (size_t)1 << 16);
    pulses = IMF_MIN(pulses, IMF_MAX(prompt_pulses(design), run));
    pulses = IMF_MIN(pulses, pulses_within(design, host_memory, gpu_memory, (size_t)1 << 30));
    pulses = pulses >= run ? pulses / run * run : IMF_MAX(pulses, 1);
    return blocking_of(design, IMF_MIN(pulses, design->echoes->pulse_count));
}

imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory,
                                   size_t gpu_memory) {
    const size_t count = design->echoes->pulse_count;
    const size_t fitting = pulses_within(design, host_memory, gpu_memory, (size_t)4 << 30);
    const size_t blocks = IMF_DIV_UP(count, IMF_MAX(fitting, 1));
    return blocking_of(design, IMF_DIV_UP(count, blocks));
}
