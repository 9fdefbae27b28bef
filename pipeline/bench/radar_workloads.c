#include "pipeline/bench/radar_workloads.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "kernels/sar/backproject/textbook.h"

/* Well-mixed bits for any counter (SplitMix64's output function). */
static uint64_t mixed(uint64_t counter) {
    uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

static imf_axis centred_axis(size_t count, double step) {
    return (imf_axis){-step * (double)(count - 1) / 2, step, count};
}

/* 9.6 GHz at 45 degrees of grazing, with the aperture and the band for a resolution of 0.25 m. */
static void fly_far(imf_radar_workload *workload, const imf_radar_case *which, imf_pulse *pulses) {
    const double aperture = which->circle ? 2 * IMF_PI : 0.088, bandwidth = 600e6;
    imf_echoes *echoes = &workload->echoes;
    echoes->carrier = 9.6e9;
    echoes->range_step = which->samples ? 0 : 0.0625;
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        const double azimuth = which->look_deg * IMF_PI / 180 +
                               aperture * ((double)p / (double)echoes->pulse_count - 0.5);
        const double ground = which->range_m * M_SQRT1_2;
        pulses[p] = (imf_pulse){.tx = {ground * cos(azimuth), ground * sin(azimuth), ground},
                                .ref = which->range_m - echoes->range_step * 4096,
                                .f0 = echoes->carrier - bandwidth / 2,
                                .df = bandwidth / (double)echoes->sample_count,
                                .weight = 1};
    }
}

/* 79 GHz, over a square of half a metre, with a Hamming window along each side. */
static void scan_near(imf_radar_workload *workload, size_t side, imf_pulse *pulses) {
    const imf_axis axis = centred_axis(side, 0.5 / (double)side);
    workload->echoes.carrier = 79e9;
    workload->echoes.range_step = 0.002;
    for (size_t p = 0; p < side * side; p++) {
        const double x = imf_axis_at(axis, p % side), y = imf_axis_at(axis, p / side);
        pulses[p] = (imf_pulse){.tx = {x, y, 0},
                                .weight = (0.54 + 0.46 * cos(4 * IMF_PI * x)) *
                                          (0.54 + 0.46 * cos(4 * IMF_PI * y))};
    }
}

static imf_status add_hills(imf_grid *grid, imf_arena *arena, imf_error *error) {
    double *heights = NULL;
    IMF_TRY(imf_arena_alloc(arena, IMF_ON_HOST, &heights, imf_grid_points(grid) * sizeof *heights,
                            error));
    for (size_t y = 0; y < grid->y.count; y++)
        for (size_t x = 0; x < grid->x.count; x++)
            heights[y * grid->x.count + x] =
                10 * sin(imf_axis_at(grid->x, x) / 40) * cos(imf_axis_at(grid->y, y) / 55);
    grid->heights = heights;
    return IMF_OK;
}

static imf_status shuffle_into_list(imf_grid *grid, imf_arena *arena, imf_error *error) {
    const size_t count = imf_grid_points(grid);
    double *voxels = NULL;
    IMF_TRY(imf_arena_alloc(arena, IMF_ON_HOST, &voxels, 3 * count * sizeof *voxels, error));
    for (size_t i = 0; i < count; i++) { /* Fisher and Yates, inside out */
        const size_t other = mixed(i) % (i + 1);
        memmove(voxels + 3 * i, voxels + 3 * other, 3 * sizeof *voxels);
        imf_grid_point(grid, i, voxels + 3 * other);
    }
    *grid = (imf_grid){{0, 1, count}, {0, 1, 1}, {0, 1, 1}, .voxels = voxels};
    return IMF_OK;
}

static imf_status make_grid(imf_grid *grid, const imf_radar_case *which, imf_workload_size size,
                            imf_arena *arena, imf_error *error) {
    const bool quick = size == IMF_WORKLOAD_QUICK;
    if (which->range_m == 0) {
        const imf_axis across = centred_axis(quick ? 20 : 50, 0.004);
        *grid = (imf_grid){across, across, {0.4, across.step, across.count}};
    } else {
        const imf_axis across = centred_axis(quick ? 128 : which->side ? which->side : 2048, 0.2);
        *grid = (imf_grid){across, across, {0, 1, 1}};
    }
    if (which->heights)
        return add_hills(grid, arena, error);
    return which->shuffled ? shuffle_into_list(grid, arena, error) : IMF_OK;
}

static imf_status read_workload(void *source, size_t first, size_t count, imf_complex *samples,
                                imf_error *error) {
    (void)error;
    const imf_radar_workload *workload = source;
    const size_t length = workload->echoes.sample_count;
    memcpy(samples, workload->data + first * length, count * length * sizeof *samples);
    return IMF_OK;
}

imf_status imf_radar_workload_create(imf_radar_workload *workload, const imf_radar_case *which,
                                     imf_workload_size size, int threads, imf_arena *arena,
                                     imf_error *error) {
    static const size_t scan_sides[] = {500, 80, 6}, far_pulses[] = {4096, 256, 16};
    const bool near = which->range_m == 0;
    const size_t count = near ? scan_sides[size] * scan_sides[size]
                         : which->pulses && size != IMF_WORKLOAD_QUICK ? which->pulses
                                                                       : far_pulses[size];
    const size_t length = which->samples ? which->samples : near ? 1024 : 8192;
    imf_pulse *pulses = NULL;
    imf_complex *data = NULL;
    IMF_TRY(imf_arena_alloc(arena, IMF_ON_HOST, &pulses, count * sizeof *pulses, error));
    IMF_TRY(imf_arena_alloc(arena, IMF_ON_HOST, &data,
                            (count * length + IMF_PROFILE_PADDING) * sizeof *data, error));
    *workload = (imf_radar_workload){{count, length, pulses, .sign = -1, .max_range = INFINITY},
                                     .data = data};
    workload->echoes.read = read_workload;
    workload->echoes.source = workload;
    if (near)
        scan_near(workload, scan_sides[size], pulses);
    else
        fly_far(workload, which, pulses);
    for (size_t p = 0; p < count; p++)
        memcpy(pulses[p].rx, pulses[p].tx, sizeof pulses[p].rx);
#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < count * length; i++) {
        const uint64_t bits = mixed(i);
        data[i] =
            (imf_complex){(float)(int32_t)bits * 0x1p-31f, (float)(int32_t)(bits >> 32) * 0x1p-31f};
    }
    memset(data + count * length, 0, IMF_PROFILE_PADDING * sizeof *data);
    return make_grid(&workload->grid, which, size, arena, error);
}

static void sum_frequencies(const imf_radar_workload *workload, size_t index, double *value) {
    const imf_echoes *echoes = &workload->echoes;
    double at[3];
    double complex sum = 0;
    imf_grid_point(&workload->grid, index, at);
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        const imf_pulse *pulse = &echoes->pulses[p];
        const imf_complex *samples = workload->data + p * echoes->sample_count;
        const double range =
            hypot(hypot(at[0] - pulse->tx[0], at[1] - pulse->tx[1]), at[2] - pulse->tx[2]) -
            pulse->ref;
        const double complex per_hz = 4 * I * IMF_PI * range / IMF_LIGHT_SPEED;
        const double complex step = cexp(per_hz * pulse->df);
        double complex echo = 0;
        for (size_t k = echoes->sample_count; k-- > 0;)
            echo = echo * step + (samples[k].re + I * samples[k].im);
        sum += pulse->weight * echo * cexp(per_hz * pulse->f0);
    }
    value[0] = creal(sum);
    value[1] = cimag(sum);
}

void imf_radar_truth_find(imf_radar_truth *truth, const imf_radar_workload *workload,
                          const imf_design *design, int threads) {
    const imf_pulse_block all =
        imf_block_of(&workload->echoes, 0, workload->echoes.pulse_count, workload->data);
    const size_t group = design->compresses ? 1 : 16; /* the sum over frequency is far slower */
    truth->count = IMF_CHECKED_POINTS / 16 * group;
    for (size_t i = 0; i < truth->count; i++)
        truth->indices[i] = mixed(~i) % imf_grid_points(&workload->grid);
#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < truth->count; i += group) {
        if (design->compresses)
            sum_frequencies(workload, truth->indices[i], truth->values + 2 * i);
        else
            imf_textbook_cpu(&design->backprojection, &all, truth->indices + i, group,
                             truth->values + 2 * i);
    }
}

double imf_radar_error_db(const imf_radar_truth *truth, const imf_complex *image, double scale) {
    double wrong = 0, energy = 0;
    for (size_t i = 0; i < truth->count; i++) {
        const double re = truth->values[2 * i] * scale, im = truth->values[2 * i + 1] * scale;
        const imf_complex found = image[truth->indices[i]];
        wrong += pow(found.re - re, 2) + pow(found.im - im, 2);
        energy += re * re + im * im;
    }
    return 10 * log10(wrong / energy);
}
