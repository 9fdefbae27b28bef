#include "kernels/raw/demosaic/pattern/design.h"

#include <math.h>

/* A colour is the sum of a brightness that all share and a part of its own. Between two points,
 * either changes by a mean square of gain * distance^exponent. */
typedef struct {
    double gain, exponent;
    double stretch; /* how many times farther it stays the same along the edge than across it */
} variogram;

typedef struct {
    int edge_x, edge_y;
    variogram shared, own;
    double handicap; /* multiplies the misfit */
} model;

static const model SEPARATE = {1, 0, {0, 1, 1}, {1, 1.5, 1}, 1};
static const model LINEAR = {1, 0, {1, 1.2, 1}, {0.15, 1.3, 1}, 1};
/* Four edges, grey texture, and coloured texture. The numbers are fitted to photographs. */
static const model DIRECTIONAL[IMF_PATTERN_MODELS] = {
    {1, 0, {1, 1.9, 5.4}, {0.06, 1.9, 4}, 1},    {0, 1, {1, 1.9, 5.4}, {0.06, 1.9, 4}, 1},
    {1, 1, {1, 1.9, 3}, {0.075, 1.9, 6}, 1},     {1, -1, {1, 1.9, 3}, {0.075, 1.9, 6}, 1},
    {1, 0, {1, 1.9, 1}, {0.0014, 1.5, 1}, 0.96}, {1, 0, {1, 1.9, 1}, {4.5, 1.9, 1}, 1.1}};
static const double NOISE = 0.002; /* of a sample, in the variograms' units */

enum {
    TAPS = IMF_PATTERN_TAPS,
    CENTRE = TAPS / 2,
    SPAN = 2 * IMF_PATTERN_REACH, /* the greatest offset between two taps */
    MOST_UNKNOWNS = TAPS + 4,     /* the taps, and a Lagrange multiplier for each colour */
    MISFIT = MOST_UNKNOWNS + 4    /* the right-hand sides are the four colours, and then this */
};

/* A model's covariances, up to a constant, by offset and by whether the colours are the same. */
typedef struct {
    double at[2 * SPAN + 1][2 * SPAN + 1][2];
} covariances;

typedef struct {
    int x[TAPS], y[TAPS], colour[TAPS];
    int colours;
} neighbourhood;

typedef double equations[MOST_UNKNOWNS][MISFIT + 1];

static double change(const model *picture, variogram of, int dx, int dy) {
    const double length = hypot(picture->edge_x, picture->edge_y);
    const double along = (dx * picture->edge_x + dy * picture->edge_y) / length;
    const double across = (dy * picture->edge_x - dx * picture->edge_y) / length;
    return of.gain *
           pow(along * along / of.stretch + across * across * of.stretch, of.exponent / 2);
}

static void tabulate(const model *picture, covariances *table) {
    for (int dy = -SPAN; dy <= SPAN; dy++) {
        for (int dx = -SPAN; dx <= SPAN; dx++) {
            double *pair = table->at[SPAN + dy][SPAN + dx];
            pair[0] = -change(picture, picture->shared, dx, dy);
            pair[1] = pair[0] - change(picture, picture->own, dx, dy);
        }
    }
}

/* Between a tap and a colour at (x, y). */
static double covariance(const covariances *table, const neighbourhood *taps, int tap, int x, int y,
                         int colour) {
    return table->at[SPAN + taps->y[tap] - y][SPAN + taps->x[tap] - x][taps->colour[tap] == colour];
}

/* Returns whether every colour is among them. */
static bool find_taps(const imf_raw_info *info, int x, int y, neighbourhood *taps) {
    int tap = 0, seen = 0;
    taps->colours = info->colours;
    for (int dy = -IMF_PATTERN_REACH; dy <= IMF_PATTERN_REACH; dy++) {
        for (int dx = -IMF_PATTERN_REACH; dx <= IMF_PATTERN_REACH; dx++) {
            if (!imf_pattern_has_tap(dx, dy))
                continue;
            taps->x[tap] = dx, taps->y[tap] = dy;
            taps->colour[tap] = info->pattern[imf_modulo(y + dy, info->pattern_height)]
                                             [imf_modulo(x + dx, info->pattern_width)];
            seen |= 1 << taps->colour[tap++];
        }
    }
    return seen == (1 << info->colours) - 1;
}

/* What is estimated is the mean over a square with this side. */
static void set_up(equations rows, const covariances *table, const neighbourhood *taps, int side) {
    for (int tap = 0; tap < TAPS; tap++) {
        for (int other = 0; other < TAPS; other++)
            rows[tap][other] =
                covariance(table, taps, tap, taps->x[other], taps->y[other], taps->colour[other]);
        rows[tap][tap] += NOISE;
        rows[tap][TAPS + taps->colour[tap]] = rows[TAPS + taps->colour[tap]][tap] = 1;
        for (int colour = 0; colour < taps->colours; colour++)
            for (int i = 0; i < side * side; i++)
                rows[tap][MOST_UNKNOWNS + colour] +=
                    covariance(table, taps, tap, i % side, i / side, colour) / (side * side);
    }
    for (int colour = 0; colour < taps->colours; colour++)
        rows[TAPS + colour][MOST_UNKNOWNS + colour] = 1;
    /* A column of the inverse is the error of predicting that sample from the others. */
    rows[CENTRE][MISFIT] = 1;
}

/* Gauss-Jordan elimination. The right-hand sides become the solutions. */
static void solve(equations rows, int count) {
    for (int step = 0; step < count; step++) {
        int pivot = step;
        for (int row = step + 1; row < count; row++)
            pivot = fabs(rows[row][step]) > fabs(rows[pivot][step]) ? row : pivot;
        const double scale = 1 / rows[pivot][step];
        for (int i = step; i <= MISFIT; i++) {
            const double value = rows[pivot][i] * scale;
            rows[pivot][i] = rows[step][i];
            rows[step][i] = value;
        }
        for (int row = 0; row < count; row++) {
            const double factor = row == step ? 0 : rows[row][step];
            for (int i = step; i <= MISFIT; i++)
                rows[row][i] -= factor * rows[step][i];
        }
    }
}

static void keep_filters(equations rows, double handicap, int index, imf_pattern_site *site) {
    /* A sample that is the only one of its colour cannot be predicted, and says nothing. */
    const double scale = rows[CENTRE][MISFIT] > 1e-9 ? handicap / rows[CENTRE][MISFIT] : 0;
    for (int tap = 0; tap < TAPS; tap++) {
        for (int colour = 0; colour < 4; colour++)
            site->colours[colour].taps[tap][index] = (float)rows[tap][MOST_UNKNOWNS + colour];
        site->misfit.taps[tap][index] = (float)(scale * rows[tap][MISFIT]);
    }
}

bool imf_pattern_design(const imf_raw_info *info, imf_pattern_method method,
                        imf_pattern_site *sites) {
    const bool directional = method == IMF_PATTERN_DIRECTIONAL, half = method == IMF_PATTERN_HALF;
    const model *models = directional                      ? DIRECTIONAL
                          : method == IMF_PATTERN_SEPARATE ? &SEPARATE
                                                           : &LINEAR;
    for (int index = 0; index < (directional ? IMF_PATTERN_MODELS : 1); index++) {
        covariances table;
        tabulate(&models[index], &table);
        for (int i = 0; i < info->pattern_width * info->pattern_height; i++) {
            neighbourhood taps;
            if (!find_taps(info, i % info->pattern_width, i / info->pattern_width, &taps))
                return false;
            equations rows = {{0}};
            set_up(rows, &table, &taps, half ? 2 : 1);
            solve(rows, TAPS + info->colours);
            keep_filters(rows, models[index].handicap, index, &sites[i]);
            sites[i].kept = half ? -1 : taps.colour[CENTRE];
        }
    }
    return true;
}
