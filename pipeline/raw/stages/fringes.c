#include "kernels/raw/fringes/fringes.h"

#include <math.h>

#include "pipeline/raw/stages/stage.h"

static const imf_param params[] = {
    {"fringes", IMF_PARAM_CHOICE, "auto|keep", "keep",
     .help = "auto measures in each frame how far the lens has moved red and blue from green "
             "(lateral chromatic aberration), and moves them back."},
    {0},
};

/* In pixels: how far outwards the colour lies at the corners, and how far it is off as a whole. */
static json_t *shift_json(const imf_colour_shift *shift) {
    return json_pack("{sfsfsf}", "radial", round(100 * (shift->radial[0] + shift->radial[1])) / 100,
                     "x", round(100 * shift->offset[0]) / 100, "y",
                     round(100 * shift->offset[1]) / 100);
}

static imf_fringes_constants constants_of(const imf_fringes *fringes, imf_rect crop, float white) {
    const double radius = hypot(crop.width, crop.height) / 2;
    const double longer = IMF_MAX(crop.width, crop.height) / (2 * radius);
    imf_fringes_constants k = {(float)(crop.x + (crop.width - 1) / 2.0),
                               (float)(crop.y + (crop.height - 1) / 2.0), .white = white};
    for (int i = 0; i < 2; i++) {
        const double *radial = fringes->colours[i].radial, *offset = fringes->colours[i].offset;
        k.scale[i][0] = (float)(radial[0] / radius);
        k.scale[i][1] = (float)(radial[1] / pow(radius, 3));
        k.offset[i][0] = (float)offset[0];
        k.offset[i][1] = (float)offset[1];
        const double farthest = longer * fmax(fabs(radial[0]), fabs(radial[0] + radial[1])) +
                                fmax(fabs(offset[0]), fabs(offset[1]));
        k.shift = (int)IMF_CLAMP(ceil(farthest), k.shift, IMF_FRINGES_MAX_SHIFT);
    }
    return k;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_fringes), imf_fringes_gpu,
                                          .cpu_scratch = {2}, .gpu_scratch = {2}};
    const imf_raw_info *info = &setup->frame->info;
    imf_fringes *fringes = &step->shape.fringes;
    if (strcmp(imf_option_text(setup->options, "fringes"), "auto") != 0 || info->colours == 1)
        return IMF_OK;
    if (info->colours == 4) {
        imf_warn(&setup->warnings,
                 "it has four colours, whose fringes --fringes auto leaves alone");
        return IMF_OK;
    }
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_measure_fringes(setup->frame, setup->threads, fringes, error));
    imf_task_record_cpu(setup->task, (imf_work){"measure fringes", 1, "frame"}, start_ms);
    imf_task_detail(setup->task, "fringes_px",
                    json_pack("{soso}", "red", shift_json(&fringes->colours[0]), "blue",
                              shift_json(&fringes->colours[1])));
    if (!fringes->found || info->kind != IMF_SENSOR_BAYER)
        return IMF_OK; /* geometry moves the colours of other sensors */
    const imf_fringes_constants k = constants_of(fringes, info->crop, step->shape.white);
    step->kernel = &kernel;
    step->cell = imf_bayer_cell(info, 2);
    step->halo = 2 * imf_fringes_reach(&k) + IMF_FRINGES_GREEN_HALO;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_fringes = {
    {"fringes", "balanced samples", "aligned samples", params, .tolerance = 1e-3}, prepare};
