#include "pipeline/sar/design/survey.h"

#include "kernels/sar/backproject/models.h"

enum { TRIES_A_PAIR = 24 };

/* Nanoseconds, as measured on one Zen 3 core and on an H100. Those of weighting are estimates. */
typedef struct {
    double point[IMF_MODEL_COUNT];   /* with a linear look-up */
    double lookup[IMF_LOOKUP_COUNT]; /* more for each point */
    double bin[IMF_LOOKUP_COUNT];    /* for each bin under a tile */
    double pair, unseen_pair;
    double compressed_bin;
    double weighting[IMF_WEIGHTS_EXACT + 1]; /* more for each point */
} costs;

static const costs COSTS[] = {
    [IMF_CPU] = {{0.6, 0.63, 0.8, 0.68, 0.72, 1.1, 1.8},
                 {0, 0.42},
                 {0.2, 0.2},
                 70,
                 20,
                 1.2,
                 {0, 0.08, 0.5, 12}},
    [IMF_GPU] = {{0.68e-3, 0.75e-3, 1.3e-3, 0.94e-3, 0.96e-3, 1.7e-3, 10e-3},
                 {0, 0.45e-3, 0.2e-3},
                 {0.8e-3, 2.2e-3, 2.2e-3},
                 0.03,
                 0.03,
                 12e-3,
                 {0, 0.2e-3, 1.2e-3, 10e-3}},
};
/* A point in the CPU's staged loop, with a linear and with a cubic look-up. */
static const double STAGED_NS[] = {0.36, 0.48};
/* One pass of a warp's 16-byte loads through the GPU's shared memory, for each point. */
static const double SHARED_PASS_NS = 0.48e-3;

double imf_usual_point_ns(imf_device device) {
    return COSTS[device].point[IMF_MODEL_PLANE] + COSTS[device].lookup[IMF_LOOKUP_CUBIC] / 2;
}

/* Member `n` of a sequence that spreads evenly over `count` without keeping step with a grid. */
static size_t scattered(int n, double irrational, size_t count) {
    return (size_t)(fmod(0.5 + n * irrational, 1) * (double)count);
}

static size_t scattered_pulse(int n, const imf_echoes *echoes) {
    return scattered(n, (1 + sqrt(5)) / 2, echoes->pulse_count);
}

static bool may_see(const imf_design *design, size_t pulse, const imf_tile *tile,
                    const imf_chart *chart) {
    const imf_echoes *echoes = design->echoes;
    const imf_leg leg = imf_middle_leg(&echoes->pulses[pulse], tile->centre);
    imf_weight_model model;
    const imf_place_bounds bounds = imf_model_place(&model, &design->backprojection.apertures,
                                                    &echoes->beams[pulse], &leg, tile, chart);
    return !(fabsf(model.place) - bounds.swing > 1);
}

imf_tile_sample imf_sample_tiles(const imf_tiling *tiling, const imf_design *design) {
    const imf_backprojection *constants = &design->backprojection;
    const size_t tiles = imf_tiling_count(tiling, &constants->grid);
    imf_tile_sample sample = {.count = (int)IMF_CLAMP(tiles, 1, IMF_SAMPLED_TILES)};
    for (int i = 0; i < sample.count; i++) {
        const size_t index = tiles > IMF_SAMPLED_TILES ? scattered(i, M_SQRT2, tiles) : (size_t)i;
        sample.tiles[i] = imf_tiling_tile(tiling, constants, index);
        imf_chart_set(&sample.charts[i], constants, &sample.tiles[i]);
    }
    sample.pairs = IMF_SAMPLED_PAIRS / sample.count * sample.count;
    const int tries = design->echoes->beams ? TRIES_A_PAIR : 1;
    for (int n = 0; n < sample.pairs; n++) {
        for (int attempt = 0; attempt < tries; attempt++) {
            const size_t pulse = scattered_pulse(n * tries + attempt, design->echoes);
            const int tile = n % sample.count;
            const bool seen = !design->echoes->beams ||
                              may_see(design, pulse, &sample.tiles[tile], &sample.charts[tile]);
            sample.seen_share += seen;
            if (seen || attempt == 0)
                sample.pulses[n] = pulse;
        }
    }
    sample.seen_share = fmax(sample.seen_share, 1) / (sample.pairs * tries);
    return sample;
}

static double points_of(const imf_tile *tile) {
    return (double)tile->size[0] * tile->size[1] * tile->size[2];
}

/* A patch whose bins lie over more than 8 entries needs several passes, up to the 2.6 of random
 * places. */
static double bank_conflict_ns(const imf_design *design, const imf_tile *tile, int bins) {
    const int extents = (tile->half[0] > 0) + (tile->half[1] > 0) + (tile->half[2] > 0);
    const double spread = bins * pow(IMF_PATCH_POINTS / points_of(tile), 1.0 / IMF_MAX(extents, 1));
    const int loads = design->backprojection.lookup == IMF_LOOKUP_CUBIC ? 2 : 1;
    return loads * SHARED_PASS_NS * (IMF_CLAMP(spread / 9, 1, 2.6) - 1);
}

/* Whether the CPU's patches span few enough bins for its staged loop. */
static bool is_staged(const imf_design *design, const imf_tile *tile, const imf_chart *chart,
                      const imf_pair *pair) {
    const imf_backprojection *constants = &design->backprojection;
    if (constants->model > IMF_MODEL_FINE_PLANE || constants->fine_sine ||
        design->request.isa == IMF_ISA_BASELINE)
        return false;
    const imf_plane_model model =
        imf_plane_model_of(constants, IMF_MODEL_PLANE, pair, tile, chart, 1);
    if (design->request.isa == IMF_ISA_AVX512)
        return imf_patch_bins(&model, tile, 4, 4) < IMF_AVX512_PATCH_BINS + 1;
    return fminf(imf_patch_bins(&model, tile, 4, 2), imf_patch_bins(&model, tile, 2, 4)) <
           IMF_AVX2_PATCH_BINS + 1;
}

static double pair_ns(const imf_design *design, const imf_tile *tile, const imf_chart *chart,
                      const imf_pair *pair) {
    const imf_backprojection *constants = &design->backprojection;
    const bool on_gpu = design->request.backproject_device == IMF_GPU;
    const costs *cost = &COSTS[design->request.backproject_device];
    const double lookup = cost->lookup[constants->lookup];
    const double weighting =
        cost->weighting[pair->kind == IMF_PAIR_EXACT && pair->weighting != IMF_WEIGHTS_EVEN
                            ? IMF_WEIGHTS_EXACT
                            : pair->weighting];
    if (pair->kind == IMF_PAIR_EXACT) /* slower among fast pairs, so that ties go to all-exact */
        return cost->pair + points_of(tile) * (cost->point[IMF_MODEL_EXACT] + lookup + weighting) *
                                (constants->model == IMF_MODEL_EXACT ? 1 : 1.1);
    if (pair->kind != IMF_PAIR_FAST)
        return cost->pair;
    double points = points_of(tile), each = cost->point[constants->model] + lookup;
    if (on_gpu) {
        points = design->tiling.plane ? IMF_PLANE_WIDTH * IMF_PLANE_GPU_ROWS : IMF_TILE_POINTS;
        each += bank_conflict_ns(design, tile, pair->count);
    } else if (design->tiling.plane) {
        points = 2.0 * tile->middle[0] * (2 * tile->middle[1] + 3); /* a column has its set-up */
        if (is_staged(design, tile, chart, pair))
            each = STAGED_NS[constants->lookup] + cost->point[constants->model] -
                   cost->point[IMF_MODEL_PLANE];
    }
    return cost->pair + points * (each + weighting) + pair->count * cost->bin[constants->lookup];
}

imf_prediction imf_survey(const imf_design *design, const imf_tile_sample *sample) {
    const imf_backprojection *constants = &design->backprojection;
    const imf_pulse_block all = imf_block_of(design->echoes, 0, design->echoes->pulse_count, NULL);
    double ns = 0;
    int exact = 0, working = 0;
    for (int n = 0; n < sample->pairs; n++) {
        const imf_tile *tile = &sample->tiles[n % sample->count];
        const imf_chart *chart = &sample->charts[n % sample->count];
        imf_look look = imf_look_of(constants, &all, sample->pulses[n]);
        look.pulse.weight = 1; /* or a sample of invalid pulses would make all designs look alike */
        imf_pair pair = {IMF_PAIR_UNSEEN};
        imf_pair_find(constants, constants->model, tile, chart, &look, &pair);
        if (pair.kind == IMF_PAIR_UNSEEN) { /* and so would one that misses a narrow beam */
            look.limited = false;
            imf_pair_find(constants, constants->model, tile, chart, &look, &pair);
        }
        ns += pair_ns(design, tile, chart, &pair);
        exact += pair.kind == IMF_PAIR_EXACT;
        working += pair.kind >= IMF_PAIR_FAST;
    }
    const double unseen_ns = COSTS[design->request.backproject_device].unseen_pair;
    const double mean_ns =
        sample->seen_share * ns / sample->pairs + (1 - sample->seen_share) * unseen_ns;
    return (imf_prediction){mean_ns * (double)constants->tile_count,
                            design->compresses * (double)constants->bins *
                                COSTS[design->request.compress_device].compressed_bin,
                            exact / (double)IMF_MAX(working, 1)};
}
