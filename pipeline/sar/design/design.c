#include "pipeline/sar/design/design.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/sar/design/apertures.h"
#include "pipeline/sar/design/survey.h"
#include "pipeline/sar/design/voxel_order.h"

imf_pulse_block imf_block_of(const imf_echoes *echoes, size_t first, size_t count,
                             const imf_complex *profiles) {
    return (imf_pulse_block){profiles, echoes->pulses + first,
                             echoes->couplings ? echoes->couplings + first : NULL,
                             echoes->beams ? echoes->beams + first : NULL, count};
}

static bool is_bistatic(const imf_echoes *echoes) {
    for (size_t i = 0; i < echoes->pulse_count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (echoes->pulses[i].tx[axis] != echoes->pulses[i].rx[axis])
                return true;
    return false;
}

static imf_status find_scale(imf_design *design, imf_error *error) {
    const imf_echoes *echoes = design->echoes;
    double across = 0, along = design->compresses ? 0 : 1;
    for (size_t i = 0; i < echoes->pulse_count; i++)
        across += echoes->pulses[i].weight;
    for (size_t k = 0; design->compresses && k < imf_frequency_count(echoes); k++)
        along += echoes->window ? echoes->window[k] : 1;
    if (across * along == 0 || !isfinite(across * along))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the weights sum to %g, so there is no image; check --weights, --window "
                        "and which pulses are marked valid",
                        across * along);
    design->scale = echoes->beams ? 1 / along : 1 / (across * along);
    return IMF_OK;
}

/* The constants that follow from the data alone. */
static imf_backprojection constants_of(const imf_echoes *echoes, const imf_grid *grid) {
    const double per_hz = -echoes->sign * 2 / IMF_LIGHT_SPEED; /* turns a metre */
    imf_backprojection constants = {.grid = *grid,
                                    .periodic = echoes->range_step == 0,
                                    .bistatic = is_bistatic(echoes),
                                    .max_range = echoes->max_range,
                                    .slices = 1,
                                    .apertures = imf_apertures_of(echoes, grid)};
    if (constants.periodic) {
        constants.turns_per_m_hz = per_hz;
        constants.turns_per_m2 = -per_hz * echoes->chirp_slope / IMF_LIGHT_SPEED;
        constants.centre_sample = (int)(imf_frequency_count(echoes) / 2);
    } else {
        constants.bins_per_m = 1 / echoes->range_step;
        constants.turns_per_m = per_hz * echoes->carrier;
    }
    return constants;
}

static void set_lookup(imf_design *design, imf_lookup lookup, imf_error_budget budget) {
    imf_backprojection *constants = &design->backprojection;
    design->budget = budget;
    constants->lookup = lookup;
    constants->bins = budget.bins;
    constants->stride = design->compresses ? imf_profile_stride(budget.bins) : (size_t)budget.bins;
    /* The profile of a single frequency is flat, so any bin will do. */
    constants->bins_per_m_hz =
        imf_frequency_count(design->echoes) > 1 ? constants->turns_per_m_hz * budget.bins : 0;
    constants->fine_sine = budget.fine_sine;
    constants->budget = (float)budget.model;
    constants->bin_slope = (float)budget.bin_slope;
    constants->run_length = budget.run_length;
}

static void set_model(imf_design *design, imf_range_model model, const imf_tiling *tiling) {
    imf_backprojection *constants = &design->backprojection;
    design->tiling = *tiling;
    constants->model = model;
    constants->tile_count = imf_tiling_count(tiling, &constants->grid);
    memcpy(constants->patch_log2, tiling->patch_log2, sizeof constants->patch_log2);
    const int table = !imf_is_plane_model(model) ? IMF_TILE_GPU_BINS
                      : design->echoes->beams    ? IMF_PLANE_GPU_BEAM_BINS
                                                 : IMF_PLANE_GPU_BINS;
    constants->most_bins = design->request.backproject_device == IMF_CPU ? 1 << 16
                           : constants->lookup == IMF_LOOKUP_CUBIC       ? table / 2
                                                                         : table;
}

static bool model_applies(const imf_design *design, imf_range_model model, imf_lookup lookup,
                          bool plane_tiles) {
    const imf_backprojection *constants = &design->backprojection;
    if (plane_tiles != imf_is_plane_model(model) || design->request.barred_models >> model & 1)
        return false;
    if (model == IMF_MODEL_SPLIT_PLANE && design->request.backproject_device == IMF_GPU &&
        (design->echoes->beams || lookup == IMF_LOOKUP_PACKED))
        return false; /* the GPU has no such kernels */
    return plane_tiles || !constants->bistatic || model >= IMF_MODEL_LEGS;
}

typedef struct {
    imf_design design;
    double ns;
} candidate;

/* Tries every look-up and model on one tiling. */
static void try_tiling(const imf_design *base, const imf_tiling *tiling, candidate *best) {
    const imf_tile_sample sample = imf_sample_tiles(tiling, base);
    const int lookups =
        base->request.backproject_device == IMF_GPU ? IMF_LOOKUP_COUNT : IMF_LOOKUP_PACKED;
    for (int option = 0; option < 2 * lookups; option++) {
        const imf_lookup lookup = (imf_lookup)(option / 2);
        if (base->request.barred_lookups >> lookup & 1)
            continue;
        const imf_error_budget budget = imf_error_budget_for(
            base->echoes, base->request.accuracy_db + base->margin_db, lookup, option % 2);
        for (imf_range_model model = 0; budget.bins > 0 && model < IMF_MODEL_COUNT; model++) {
            if (!model_applies(base, model, lookup, tiling->plane))
                continue;
            imf_design trial = *base;
            set_lookup(&trial, lookup, budget);
            set_model(&trial, model, tiling);
            trial.survey = imf_survey(&trial, &sample);
            const double ns = trial.survey.backprojection_ns + trial.survey.compression_ns;
            if (ns < best->ns)
                *best = (candidate){trial, ns};
        }
    }
}

static imf_status choose(imf_design *design, imf_error *error) {
    candidate best = {.ns = INFINITY};
    const imf_tiling plane = imf_tiling_for_plane(design->request.backproject_device == IMF_GPU);
    const imf_grid *grid = &design->backprojection.grid;
    if (!grid->heights && !grid->voxels) /* A plane tile's middle may lie outside the grid. */
        try_tiling(design, &plane, &best);
    for (int points = IMF_TILE_POINTS; points >= 64; points /= 4) {
        const imf_tiling tiling = imf_tiling_for_points(grid, points);
        try_tiling(design, &tiling, &best);
        if (best.ns < INFINITY && best.design.survey.exact_share == 0)
            break; /* smaller tiles only help where larger ones are too wrong */
    }
    if (best.ns == INFINITY)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "%zu samples a pulse at --accuracy %g need more than the limit of %d range "
                        "bins; lower the accuracy, or use a part of the band",
                        imf_frequency_count(design->echoes), design->request.accuracy_db,
                        IMF_MOST_BINS);
    *design = best.design;
    return IMF_OK;
}

static imf_status fill_tables(imf_design *design, imf_error *error) {
    imf_backprojection *constants = &design->backprojection;
    const size_t samples = imf_frequency_count(design->echoes);
    if (design->request.without_tiles)
        constants->tile_count = 0;
    constants->tiles = design->tiles = calloc(constants->tile_count + 1, sizeof(imf_tile));
    design->gains = design->compresses ? calloc(samples, sizeof(float)) : NULL;
    if (!design->tiles || (design->compresses && !design->gains))
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(design->request.threads) if (constants->tile_count > 256)
    for (size_t i = 0; i < constants->tile_count; i++)
        design->tiles[i] = imf_tiling_tile(&design->tiling, constants, i);
    if (design->compresses) {
        imf_equalised_gains(design->echoes, constants->lookup, constants->bins, design->gains);
        design->compression = (imf_range_compression){(int)samples, constants->centre_sample,
                                                      constants->bins, design->gains};
    }
    return IMF_OK;
}

imf_status imf_design_create(imf_design *design, const imf_design_request *request,
                             const imf_echoes *echoes, const imf_grid *grid, imf_error *error) {
    *design = (imf_design){.request = *request,
                           .echoes = echoes,
                           .margin_db = imf_dark_grid_margin_db(echoes, grid, request->accuracy_db),
                           .compresses = echoes->range_step == 0,
                           .backprojection = constants_of(echoes, grid)};
    IMF_TRY(find_scale(design, error));
    if (grid->voxels)
        IMF_TRY(
            imf_voxel_order(grid->voxels, grid->x.count, request->threads, &design->order, error));
    design->backprojection.order = design->order;
    IMF_TRY(choose(design, error));
    return fill_tables(design, error);
}

void imf_design_free(imf_design *design) {
    free(design->gains);
    free(design->order);
    free(design->tiles);
    *design = (imf_design){0};
}

void imf_design_describe_profiles(const imf_design *design, imf_text *text) {
    static const char *const lookups[] = {"linear", "cubic spline",
                                          "cubic spline cut to a parabola"};
    const imf_backprojection *constants = &design->backprojection;
    if (design->compresses)
        imf_text_add(text, "  upsampling     %.3g: %zu samples to %d bins\n",
                     constants->bins / (double)imf_frequency_count(design->echoes),
                     imf_frequency_count(design->echoes), constants->bins);
    else
        imf_text_add(text, "  upsampling     none: ready profiles of %d bins\n", constants->bins);
    imf_text_add(text, "  interpolation  %s", lookups[constants->lookup]);
    if (design->budget.interpolation > 0)
        imf_text_add(text, ", error at most %.1f dB", 20 * log10(design->budget.interpolation));
    imf_text_add(text, "\n");
}

void imf_design_describe(const imf_design *design, imf_text *text) {
    static const char *const models[] = {"a cubic in the pixel indices",
                                         "a cubic each for range and phase",
                                         "a split cubic each for range and phase",
                                         "a series",
                                         "a square root",
                                         "a square root for each leg"};
    const imf_backprojection *constants = &design->backprojection;
    const int *size = design->tiling.size;
    imf_text_add(text, "  accuracy       %g dB", design->request.accuracy_db);
    if (design->margin_db >= 0.5)
        imf_text_add(text, ", and %.0f dB more for so small a grid", design->margin_db);
    imf_text_add(text, "\n");
    imf_design_describe_profiles(design, text);
    imf_text_add(text, "  tiles          %zu of %d x %d x %d points\n", constants->tile_count,
                 size[0], size[1], size[2]);
    if (constants->model == IMF_MODEL_EXACT) {
        imf_text_add(text, "  arithmetic     float64 ranges and phases for every point\n");
        return;
    }
    imf_text_add(text,
                 "  arithmetic     float64 for each tile, and inside it %s in float32, error at "
                 "most %.1f dB\n"
                 "                 float64 for every point in about %.0f%% of the work\n",
                 models[constants->model], 20 * log10(design->budget.model),
                 100 * design->survey.exact_share);
}
