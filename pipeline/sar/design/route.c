#include "pipeline/sar/design/route.h"

#include "pipeline/sar/design/compressor.h"

/* Reading more at a time only takes longer to pin, and leaves the caches. */
#define USEFUL_READ_BYTES ((size_t)64 << 20)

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

/* Bytes on each device, for each pulse of a read and for each pulse of a block. */
typedef struct {
    size_t read[2], block[2];
} pulse_bytes;

static pulse_bytes pulse_bytes_of(const imf_design *design) {
    const imf_echoes *echoes = design->echoes;
    const imf_route route = imf_route_of(design);
    const int last = route.count - 1;
    pulse_bytes bytes = {{[IMF_CPU] = IMF_FEED_SLOTS * route.input_bytes[0]}};
    for (int i = 0; i < last; i++) {
        const imf_device device = route.steps[i].device;
        if (imf_route_crosses(&route, i))
            bytes.read[device] += (device == IMF_GPU ? IMF_GPU_SLOTS : 1) * route.input_bytes[i];
        if (!imf_route_fills_block(&route, i))
            bytes.read[device] += route.input_bytes[i + 1];
    }
    const size_t geometry = sizeof(imf_pulse) + (echoes->couplings ? sizeof(imf_coupling) : 0) +
                            (echoes->beams ? sizeof(imf_beam) : 0);
    if (route.steps[last].device == IMF_GPU)
        bytes.block[IMF_GPU] = IMF_GPU_SLOTS * (route.input_bytes[last] + geometry);
    else if (!imf_route_fills_block(&route, -1))
        bytes.block[IMF_CPU] = route.input_bytes[last];
    return bytes;
}

/* Starts a blocking with what compression on the CPU needs, however few the pulses. */
static imf_blocking fixed_needs(const imf_design *design, size_t host_memory) {
    imf_blocking blocking = {.step_threads = design->request.threads};
    if (!design->compresses || design->request.compress_device != IMF_CPU)
        return blocking;
    const size_t scratch = imf_compress_cpu_scratch_size(&design->compression) * sizeof(float);
    const size_t wanted = IMF_MIN((size_t)blocking.step_threads, design->echoes->pulse_count);
    blocking.step_threads = (int)IMF_CLAMP(host_memory / scratch, 1, wanted);
    blocking.host_bytes = imf_compress_cpu_table_size(&design->compression) * sizeof(float) +
                          (size_t)blocking.step_threads * scratch;
    return blocking;
}

static imf_blocking blocking_of(const imf_design *design, size_t host_memory, size_t read_pulses,
                                size_t block_pulses) {
    const pulse_bytes bytes = pulse_bytes_of(design);
    imf_blocking blocking = fixed_needs(design, host_memory);
    blocking.block_pulses = IMF_MIN(block_pulses, design->echoes->pulse_count);
    blocking.read_pulses = IMF_MIN(read_pulses, blocking.block_pulses);
    blocking.host_bytes +=
        blocking.read_pulses * bytes.read[IMF_CPU] + blocking.block_pulses * bytes.block[IMF_CPU];
    blocking.gpu_bytes =
        blocking.read_pulses * bytes.read[IMF_GPU] + blocking.block_pulses * bytes.block[IMF_GPU];
    return blocking;
}

static size_t pulses_within(const size_t memory[2], size_t host_bytes, size_t gpu_bytes) {
    return IMF_MIN(host_bytes ? memory[IMF_CPU] / host_bytes : SIZE_MAX,
                   gpu_bytes ? memory[IMF_GPU] / gpu_bytes : SIZE_MAX);
}

/* Progress and cancelling come between blocks, so on the CPU one should take under a second. */
static size_t prompt_pulses(const imf_design *design) {
    const size_t pairs = ((size_t)1 << 30) * (size_t)design->request.threads;
    return design->request.backproject_device == IMF_CPU
               ? pairs / imf_grid_points(&design->backprojection.grid)
               : SIZE_MAX;
}

imf_blocking imf_blocking_for(const imf_design *design, size_t host_memory, size_t gpu_memory) {
    const size_t most_bytes = (size_t)1 << 30, run = (size_t)design->budget.run_length;
    const size_t memory[] = {IMF_MIN(host_memory, most_bytes), IMF_MIN(gpu_memory, most_bytes)};
    const pulse_bytes bytes = pulse_bytes_of(design);
    const size_t host = bytes.read[IMF_CPU] + bytes.block[IMF_CPU];
    /* Whole runs keep the CPU's sums the same whatever the budget. */
    size_t pulses = IMF_CLAMP(USEFUL_READ_BYTES / host, run, (size_t)1 << 16);
    pulses = IMF_MIN(pulses, IMF_MAX(prompt_pulses(design), run));
    pulses =
        IMF_MIN(pulses, pulses_within(memory, host, bytes.read[IMF_GPU] + bytes.block[IMF_GPU]));
    pulses = pulses >= run ? pulses / run * run : IMF_MAX(pulses, 1);
    return blocking_of(design, host_memory, pulses, pulses);
}

/* Each block costs the factorized method some work at its ends. On the GPU a large collection
 * still has a few, so that reading overlaps the work. */
static size_t longest_block(const imf_design *design, const pulse_bytes *bytes) {
    const size_t count = design->echoes->pulse_count;
    if (design->request.backproject_device == IMF_CPU)
        return ((size_t)4 << 30) / IMF_MAX(bytes->block[IMF_CPU], 1);
    const size_t sample_bytes = count * design->echoes->sample_count * sizeof(imf_complex);
    return IMF_DIV_UP(count, IMF_MIN(sample_bytes / ((size_t)512 << 20) + 1, 3));
}

imf_blocking imf_long_blocking_for(const imf_design *design, size_t host_memory,
                                   size_t gpu_memory) {
    const size_t count = design->echoes->pulse_count;
    const pulse_bytes bytes = pulse_bytes_of(design);
    const size_t quarters[] = {IMF_MIN(host_memory / 4, USEFUL_READ_BYTES), gpu_memory / 4};
    const size_t read =
        IMF_MAX(pulses_within(quarters, bytes.read[IMF_CPU], bytes.read[IMF_GPU]), 1);
    /* One thread's scratch is counted, so that the blocks do not depend on the threads. */
    const size_t taken[] = {fixed_needs(design, 0).host_bytes + read * bytes.read[IMF_CPU],
                            read * bytes.read[IMF_GPU]};
    const size_t left[] = {host_memory - IMF_MIN(taken[IMF_CPU], host_memory),
                           gpu_memory - IMF_MIN(taken[IMF_GPU], gpu_memory)};
    const size_t fitting =
        IMF_MAX(pulses_within(left, bytes.block[IMF_CPU], bytes.block[IMF_GPU]), 1);
    const size_t step = IMF_MIN(read, fitting);
    const size_t longest =
        IMF_MIN(fitting / step * step, IMF_MAX(longest_block(design, &bytes), 1));
    const size_t block = IMF_ROUND_UP(IMF_DIV_UP(count, IMF_DIV_UP(count, longest)), step);
    const size_t spare =
        left[IMF_CPU] - IMF_MIN(IMF_MIN(block, count) * bytes.block[IMF_CPU], left[IMF_CPU]);
    return blocking_of(design, spare, step, block);
}
