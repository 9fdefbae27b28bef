/* --demosaic learned: the weights, and what the network is told about the noise. */
#include <math.h>

#include "base/memory.h"
#include "kernels/raw/learned/network.h"
#include "kernels/raw/linearize/linearize.h"
#include "kernels/raw/linearize/shading.h"
#include "pipeline/core/data.h"
#include "pipeline/raw/stages/demosaic.h"
#include "pipeline/raw/stages/noise.h"

/* The pedestal keeps noise away from the root's steep part. docs/training.md has the trade-off. */
static const double LEAST_PEDESTAL = 0.001, PEDESTAL_FOR_UNKNOWN_NOISE = 0.08;

/* Kept from frame to frame. */
typedef struct {
    imf_net_filters filters;
    imf_net_gains gains;
    const imf_data_file *weights; /* that the filters were made from */
} kept_tables;

/* The gains of the 2 x 2 sites from (x, y) on, found by shading a faint light and no light. */
static void probe_shading(const imf_raw_setup *setup, int x, int y, float gains[3]) {
    const imf_raw_info *info = &setup->frame->info;
    const imf_raw_step *linearize = setup->first_step;
    const float faint = 1.0F / 1024;
    imf_raw_call call = {.samples = {.width = info->width, .height = info->height},
                         .constants = linearize->constants};
    for (int table = 0; table < IMF_MAX_TABLES; table++)
        call.tables[table] = linearize->tables[table].data;
    for (int row = y; row < y + 2; row++) {
        float lit[2 + IMF_ROW_SLACK] = {faint, faint}, dark[2 + IMF_ROW_SLACK] = {0};
        imf_shade_row_baseline(&call, &(imf_planes){lit, .rect = {x, row, 2, 1}}, 0, row);
        imf_shade_row_baseline(&call, &(imf_planes){dark, .rect = {x, row, 2, 1}}, 0, row);
        for (int i = 0; i < 2; i++)
            gains[imf_raw_colour_at(info, x + i, row, 0)] = IMF_MAX(lit[i] - dark[i], 0) / faint;
    }
}

static void describe_shading(const imf_raw_setup *setup, imf_net_constants *k,
                             imf_net_gains *gains) {
    const int last = IMF_NET_GAIN_NODES - 1;
    const int64_t width = setup->frame->info.width - 2, height = setup->frame->info.height - 2;
    k->nodes_a_column = (float)last / (float)IMF_MAX(width, 1);
    k->nodes_a_row = (float)last / (float)IMF_MAX(height, 1);
    for (int row = 0; row <= last; row++)
        for (int column = 0; column <= last; column++)
            probe_shading(setup, (int)(width * column / last), (int)(height * row / last),
                          gains->values[row][column]);
}

static void describe_noise(const imf_raw_setup *setup, imf_net_constants *k, kept_tables *kept,
                           imf_raw_step *step) {
    imf_noise noise[4];
    /* Told of too little noise, the network would sharpen the rest as detail. So a low amount puts
     * grain back instead: at the lowest, as much as there is without denoising. */
    const double amount = imf_option_real(setup->options, "denoise");
    k->grain = (float)(0.65 * fmax(1 - amount, 0));
    imf_noise_to_remove(setup, fmax(amount, 1), noise);
    k->pedestal = 0;
    for (int colour = 0; colour < 3; colour++) {
        const double below_black = 3 * sqrt(noise[colour].read) + noise[colour].shot;
        k->pedestal = fmaxf(k->pedestal, (float)(LEAST_PEDESTAL + below_black));
        k->shot[colour] = (float)noise[colour].shot;
        k->read[colour] = (float)noise[colour].read;
    }
    if (!setup->first_step->tables[IMF_TABLE_SHADING].data)
        return;
    describe_shading(setup, k, &kept->gains);
    step->tables[IMF_NET_TABLE_GAINS] = (imf_raw_table){&kept->gains, sizeof kept->gains};
}

imf_status imf_prepare_learned(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {
        IMF_SIMD_TABLE(imf_demosaic_learned), imf_demosaic_learned_gpu,
        .cpu_scratch = {1, IMF_NET_CPU_SCRATCH_ROWS}, .gpu_scratch = {IMF_NET_GPU_SCRATCH_PLANES}};
    imf_net_constants k = {.denoises = imf_option_real(setup->options, "denoise") > 0,
                           .pedestal = (float)PEDESTAL_FOR_UNKNOWN_NOISE};
    const imf_data_file *weights =
        imf_data_find("networks/%s.f16", k.denoises ? "denoise" : "demosaic");
    if (!weights || weights->size != IMF_NET_WEIGHTS * sizeof(uint16_t))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "this build's data/networks does not fit --demosaic learned; restore "
                        "those files and build again, or use --demosaic best");
    kept_tables *kept = *setup->kept;
    if (!kept) {
        kept = *setup->kept = imf_host_alloc(1, sizeof *kept);
        if (!kept)
            return IMF_FAIL_MEMORY(error);
        kept->weights = NULL;
    }
    if (kept->weights != weights)
        imf_net_make_filters((const uint16_t *)(const void *)weights->bytes, &kept->filters);
    kept->weights = weights;
    step->tables[IMF_NET_TABLE_WEIGHTS] = (imf_raw_table){weights->bytes, weights->size};
    step->tables[IMF_NET_TABLE_FILTERS] = (imf_raw_table){&kept->filters, sizeof kept->filters};
    if (k.denoises)
        describe_noise(setup, &k, kept, step);
    step->kernel = &kernel;
    step->cell = imf_bayer_cell(&setup->frame->info, IMF_NET_BLOCK);
    step->halo = IMF_NET_HALO;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

imf_status imf_prepare_learned_otherwise(const imf_raw_setup *setup, imf_raw_step *step,
                                         imf_error *error) {
    imf_warn(&setup->warnings,
             "--demosaic learned is for Bayer sensors, so this one is developed as with best");
    return imf_prepare_pattern_directional(setup, step, error);
}
