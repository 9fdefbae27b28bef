/* Builds local tone's grid from a sample of the frame. At each node and level it finds the mean
 * brightness of the pixels that are near in both place and brightness, and the gain follows from
 * that mean. A region so moves as a whole, and keeps its detail. Brightness is counted in stops. */
#include "kernels/raw/local/local.h"

#include <math.h>
#include <stdlib.h>

#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/gain.h"
#include "pipeline/raw/stages/shading.h"

static const imf_param params[] = {
    {"shadows", IMF_PARAM_REAL, "AMOUNT", "0", 0, 1,
     .help = "Lift dark regions by up to 3 stops, keeping the detail within them."},
    {"recover", IMF_PARAM_REAL, "AMOUNT", "0", 0, 1,
     .help = "Bring down bright regions, such as a sky, keeping the detail within them."},
    {0},
};

enum { CELLS = 24, SAMPLES_A_CELL = 6, LEVELS = IMF_LOCAL_LEVELS, MOST_REACH = 9 };
/* Standard deviations of what counts as near: in cells, and in levels. */
static const double NEAR_CELLS = 1.5, NEAR_LEVELS = 2.8;
/* Every level has this share of a neighbourhood as its own, so what is rare follows one curve. */
static const double PRIOR = 0.003;
/* A gain changes by at most so many stops for each stop, and so never reverses a gradient. */
static const double STEEPEST = 0.7;

/* Samples' shares, and the same times their brightness. */
typedef struct {
    float weight, stops;
} tally;

typedef struct {
    int columns, rows; /* of nodes, which span the active area */
    tally *tallies;    /* [row][column][level] */
    double stops[LEVELS];
} histograms;

static double brightness_of(int level) {
    const int stop = level / IMF_LOCAL_LEVELS_A_STOP, part = level % IMF_LOCAL_LEVELS_A_STOP;
    return ldexp(1 + (double)part / IMF_LOCAL_LEVELS_A_STOP, IMF_LOCAL_DARKEST_STOP + stop);
}

static int level_near(double stops) {
    return (int)fmin(fmax((stops - IMF_LOCAL_DARKEST_STOP) * IMF_LOCAL_LEVELS_A_STOP + 0.3, 0),
                     LEVELS - 1);
}

/* What the kernel will find at a cell of the pattern, near enough. */
static double brightness_at(const imf_raw_setup *setup, int left, int top) {
    static const float weights[3] = IMF_LOCAL_WEIGHTS;
    const imf_raw_info *info = &setup->frame->info;
    double sums[4] = {0}, counts[4] = {0}, brightness = 0;
    for (int y = top; y < top + info->pattern_height; y++) {
        for (int x = left; x < left + info->pattern_width; x++) {
            for (int channel = 0; channel < imf_raw_channels(info); channel++) {
                const int colour = imf_raw_colour_at(info, x, y, channel);
                sums[colour] += fmin(imf_raw_level(setup->frame, x, y, channel), 1);
                counts[colour]++;
            }
        }
    }
    for (int colour = 0; colour < info->colours; colour++)
        for (int out = 0; out < 3; out++)
            brightness += weights[out] * setup->colour.matrix[out][colour] *
                          setup->colour.gains[colour] * sums[colour] / fmax(counts[colour], 1);
    return brightness * imf_shading_gain_near(setup, left, top);
}

/* Counts each sample at its nearest node and level. */
static void count_samples(const imf_raw_setup *setup, double exposure, const histograms *grid) {
    const imf_raw_info *info = &setup->frame->info;
    const int across = SAMPLES_A_CELL * (grid->columns - 1),
              down = SAMPLES_A_CELL * (grid->rows - 1);
    double brightened[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        brightened[level] = log2(imf_mean_table_gain(setup, brightness_of(level) / exposure));
    for (int i = 0; i < across * down; i++) {
        const int column = i % across, row = i / across;
        const int x = (int)((column + 0.5) / across * (info->width - info->pattern_width + 1));
        const int y = (int)((row + 0.5) / down * (info->height - info->pattern_height + 1));
        double stops = log2(fmax(exposure * brightness_at(setup, x, y), brightness_of(0)));
        stops += brightened[level_near(stops)];
        const int node = (row + SAMPLES_A_CELL / 2) / SAMPLES_A_CELL * grid->columns +
                         (column + SAMPLES_A_CELL / 2) / SAMPLES_A_CELL;
        tally *bin = &grid->tallies[node * LEVELS + level_near(stops)];
        bin->weight += 1;
        bin->stops += (float)IMF_CLAMP(stops, grid->stops[0], grid->stops[LEVELS - 1]);
    }
}

/* A Gaussian along the axis that has `length` entries, `step` apart. */
static void blur(const tally *from, tally *to, int count, int step, int length, double sigma) {
    const int reach = IMF_MIN((int)ceil(3 * sigma), MOST_REACH);
    float weights[MOST_REACH + 1];
    for (int d = 0; d <= reach; d++)
        weights[d] = (float)exp(-0.5 * d * d / (sigma * sigma));
    for (int i = 0; i < count; i++) {
        const int place = i / step % length;
        tally sum = {0};
        for (int d = IMF_MAX(-reach, -place); d <= IMF_MIN(reach, length - 1 - place); d++) {
            sum.weight += weights[abs(d)] * from[i + d * step].weight;
            sum.stops += weights[abs(d)] * from[i + d * step].stops;
        }
        to[i] = sum;
    }
}

/* Near 0 well below 0, and near `stops` well above. */
static double excess(double stops) {
    return 0.5 * log2(1 + exp2(2 * stops));
}

typedef struct {
    double shadows, recover;
} amounts;

/* How far a region of this brightness moves. The standard curve takes 2^-3.3 to middle grey. */
static double lift_of(amounts asked, double stops) {
    return asked.shadows * 3 * tanh(0.2 * excess(-3.3 - stops)) -
           asked.recover * 0.6 * excess(stops + 2.2);
}

/* Takes the mean of the two nearest profiles that are nowhere too steep, from above and below. */
static void limit_slopes(const double *stops, double *lifts) {
    double upper[LEVELS], lower[LEVELS];
    memcpy(upper, lifts, sizeof upper);
    memcpy(lower, lifts, sizeof lower);
    for (int i = 1; i < 2 * LEVELS - 1; i++) { /* upwards, and down again */
        const int level = i < LEVELS ? i : 2 * LEVELS - 2 - i,
                  before = i < LEVELS ? level - 1 : level + 1;
        const double most = STEEPEST * fabs(stops[level] - stops[before]);
        upper[level] = IMF_MAX(upper[level], upper[before] - most);
        lower[level] = IMF_MIN(lower[level], lower[before] + most);
    }
    for (int level = 0; level < LEVELS; level++)
        lifts[level] = (upper[level] + lower[level]) / 2;
}

static void set_gains(const histograms *grid, amounts asked, const tally *node, float *gains) {
    double total = 0, lifts[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        total += node[level].weight;
    const double prior = PRIOR * total / (sqrt(2 * IMF_PI) * NEAR_LEVELS);
    for (int level = 0; level < LEVELS; level++)
        lifts[level] = lift_of(asked, (node[level].stops + prior * grid->stops[level]) /
                                          (node[level].weight + prior));
    limit_slopes(grid->stops, lifts);
    for (int level = 0; level < LEVELS; level++)
        gains[level] = exp2f((float)lifts[level]);
}

static imf_status make_gains(const imf_raw_setup *setup, amounts asked, histograms *grid,
                             imf_raw_step *step, imf_error *error) {
    const int nodes = grid->rows * grid->columns, count = nodes * LEVELS;
    float *gains = malloc(count * sizeof *gains);
    step->tables[0] = (imf_raw_table){gains, count * sizeof *gains, gains};
    grid->tallies = gains ? calloc(2 * (size_t)count, sizeof *grid->tallies) : NULL;
    if (!grid->tallies)
        return IMF_FAIL_MEMORY(error);
    tally *blurred = grid->tallies + count;
    for (int level = 0; level < LEVELS; level++)
        grid->stops[level] = log2(brightness_of(level));
    count_samples(setup, step->shape.exposure, grid);
    blur(grid->tallies, blurred, count, 1, LEVELS, NEAR_LEVELS);
    blur(blurred, grid->tallies, count, LEVELS, grid->columns, NEAR_CELLS);
    blur(grid->tallies, blurred, count, LEVELS * grid->columns, grid->rows, NEAR_CELLS);
    for (int node = 0; node < nodes; node++)
        set_gains(grid, asked, blurred + node * LEVELS, gains + node * LEVELS);
    free(grid->tallies);
    return IMF_OK;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_local), imf_local_gpu,
                                          .in_place = true};
    const amounts asked = {imf_option_real(setup->options, "shadows"),
                           imf_option_real(setup->options, "recover")};
    if (asked.shadows == 0 && asked.recover == 0)
        return IMF_OK;
    const imf_raw_info *info = &setup->frame->info;
    const double side = (double)IMF_MAX(info->width, info->height) / CELLS;
    const int across = (int)fmax(round(info->width / side), 1),
              down = (int)fmax(round(info->height / side), 1);
    histograms grid = {across + 1, down + 1};
    IMF_TRY(make_gains(setup, asked, &grid, step, error));
    const imf_region active = step->shape.active;
    const imf_local_constants k = {
        {imf_node_axis_of(active.x, active.width, 0, 1.0 / across, grid.columns),
         imf_node_axis_of(active.y, active.height, 0, 1.0 / down, grid.rows), LEVELS}};
    step->kernel = &kernel;
    step->shape.white *= (float)exp2(lift_of(asked, log2f(step->shape.white)));
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_local = {
    {"local", "linear RGB", "evened linear RGB", params, .tolerance = 2e-3}, prepare};
