#include "pipeline/sar/design/survey.h"

#include "kernels/sar/backproject/pair.h"

enum { PULSES_A_TILE = 4 };

/* Nanoseconds, as measured on one Zen 3 core and on an H100. The GPU's `clip` is an estimate. */
typedef struct {
    double point[IMF_MODEL_COUNT];   /* with a linear look-up */
    double lookup[IMF_LOOKUP_COUNT]; /* more for each point */
    double bin[IMF_LOOKUP_COUNT];    /* for each bin under a tile */
    double pair;
    double compressed_bin;
    double clip; /* more for each point of a tile that an edge of the beam may cross */
} costs;

static const costs COSTS[] = {
    [IMF_CPU] = {{0.6, 0.63, 0.68, 0.72, 1.1, 1.8}, {0, 0.42}, {0.2, 0.2}, 70, 1.2, 0.7},
    [IMF_GPU] = {{0.68e-3, 0.75e-3, 0.94e-3, 0.96e-3, 1.7e-3, 10e-3},
                 {0, 0.45e-3, 0.2e-3},
                 {0.8e-3, 2.2e-3, 2.2e-3},
                 0.03,
                 12e-3,
                 2e-3},
};
/* One pass of a warp's 16-byte loads through the GPU's shared memory, for each point. */
static const double SHARED_PASS_NS = 0.48e-3;

double imf_usual_point_ns(imf_device device) {
    return COSTS[device].point[IMF_MODEL_PLANE] + COSTS[device].lookup[IMF_LOOKUP_CUBIC] / 2;
}

/* Member `n` of a sequence that spreads evenly over `count` without keeping step with a grid. */
static size_t scattered(int n, double irrational, size_t count) {
    return (size_t)(fmod(0.5 + n * irrational, 1) * (double)count);
}

imf_tile_sample imf_sample_tiles(const imf_tiling *tiling, const imf_backprojection *constants) {
    const size_t tiles = imf_tiling_count(tiling, &constants->grid);
    imf_tile_sample sample = {.count = (int)IMF_MIN(tiles, IMF_SAMPLED_TILES)};
    for (int i = 0; i < sample.count; i++) {
        const size_t index = tiles > IMF_SAMPLED_TILES ? scattered(i, M_SQRT2, tiles) : (size_t)i;
        sample.tiles[i] = imf_tiling_tile(tiling, constants, index);
    }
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

static double pair_ns(const imf_design *design, const imf_tile *tile, const imf_pair *pair) {
    const imf_backprojection *constants = &design->backprojection;
    const bool on_gpu = design->request.backproject_device == IMF_GPU;
    const costs *cost = &COSTS[design->request.backproject_device];
    const double lookup = cost->lookup[constants->lookup];
    if (pair->kind == IMF_PAIR_EXACT) /* slower among fast pairs, so that ties go to all-exact */
        return cost->pair + points_of(tile) * (cost->point[IMF_MODEL_EXACT] + lookup) *
                                (constants->model == IMF_MODEL_EXACT ? 1 : 1.1);
    if (pair->kind != IMF_PAIR_FAST)
        return cost->pair;
    double points = points_of(tile), each = cost->point[constants->model] + lookup;
    if (on_gpu) {
        points = design->tiling.plane ? IMF_PLANE_WIDTH * IMF_PLANE_GPU_ROWS : IMF_TILE_POINTS;
        each += bank_conflict_ns(design, tile, pair->count);
    } else if (design->tiling.plane) {
        const int columns = IMF_ROUND_UP(tile->size[0], 8);
        points = columns * (tile->size[1] + 3); /* each column of vectors has its set-up */
    }
    return cost->pair + points * each + pair->count * cost->bin[constants->lookup];
}

double imf_survey(const imf_design *design, const imf_tile_sample *sample, double *exact_share) {
    const imf_backprojection *constants = &design->backprojection;
    const imf_pulse_block all = imf_block_of(design->echoes, 0, design->echoes->pulse_count, NULL);
    const int pairs = IMF_SAMPLED_TILES * PULSES_A_TILE / sample->count * sample->count;
    double ns = 0;
    int exact = 0, working = 0;
    for (int n = 0; n < pairs; n++) {
        const imf_tile *tile = &sample->tiles[n % sample->count];
        imf_look look = imf_look_of(constants, &all, scattered(n, (1 + sqrt(5)) / 2, all.count));
        look.pulse.weight = 1; /* or a sample of invalid pulses would make all designs look alike */
        imf_pair pair = {IMF_PAIR_UNSEEN};
        imf_pair_find(constants, constants->model, tile, &look, &pair);
        if (pair.kind == IMF_PAIR_UNSEEN) { /* and so would one that misses a narrow beam */
            look.beam = (imf_beam){.low = -2, .high = 2};
            imf_pair_find(constants, constants->model, tile, &look, &pair);
        }
        if (pair.kind == IMF_PAIR_EXACT && all.beams &&
            imf_pair_find_unclipped(constants, tile, look, &pair))
            ns += points_of(tile) * COSTS[design->request.backproject_device].clip;
        ns += pair_ns(design, tile, &pair);
        exact += pair.kind == IMF_PAIR_EXACT;
        working += pair.kind >= IMF_PAIR_FAST;
    }
    *exact_share = exact / (double)IMF_MAX(working, 1);
    const double compression = design->compresses * (double)constants->bins *
                               COSTS[design->request.compress_device].compressed_bin;
    return ns / pairs * (double)constants->tile_count + compression;
}
