#include "pipeline/sar/factorized/taps.h"

#include <math.h>

/* A least-squares error rises steeply at the end of its band, so the band is wider than its use.
 * Inside that use, n taps for a band b leave about sin(pi b / 2)^n. */
static const double WIDENING = 1.05;

double imf_highest_node_frequency(double error) {
    const double band = 2 / IMF_PI * asin(pow(fmin(error, 0.01) / 1.4, 1.0 / IMF_NODE_TAPS));
    return fmax(band, 0.1) / WIDENING; /* below that, float32 sets the error */
}

double imf_bin_taps_error(double highest) {
    return 0.62 * pow(sin(IMF_PI * highest * WIDENING / 2), IMF_BIN_TAPS);
}

/* Of two samples, for a flat spectrum. */
static double correlation(double band, double apart) {
    const double angle = 2 * IMF_PI * band * apart;
    return angle == 0 ? 1 : sin(angle) / angle;
}

typedef struct {
    double at[IMF_NODE_TAPS][IMF_NODE_TAPS];
} matrix;

/* Cholesky's factor of the taps' correlations. */
static matrix factor(int count, double band) {
    matrix lower = {0};
    for (int row = 0; row < count; row++) {
        for (int column = 0; column <= row; column++) {
            double rest = correlation(band, row - column) + (row == column ? 1e-13 : 0);
            for (int k = 0; k < column; k++)
                rest -= lower.at[row][k] * lower.at[column][k];
            lower.at[row][column] = row == column ? sqrt(rest) : rest / lower.at[column][column];
        }
    }
    return lower;
}

static void fill_table(float *table, int rows, int count, double band, double first_fraction) {
    const matrix lower = factor(count, band);
    const int before = count / 2 - 1;
    for (int row = 0; row < rows; row++, table += count) {
        const double place = before + first_fraction + (double)row / IMF_TAP_PHASES;
        double taps[IMF_NODE_TAPS] = {0};
        for (int tap = 0; tap < count; tap++) {
            taps[tap] = correlation(band, tap - place);
            for (int k = 0; k < tap; k++)
                taps[tap] -= lower.at[tap][k] * taps[k];
            taps[tap] /= lower.at[tap][tap];
        }
        for (int tap = count - 1; tap >= 0; tap--) {
            for (int k = tap + 1; k < count; k++)
                taps[tap] -= lower.at[k][tap] * taps[k];
            taps[tap] /= lower.at[tap][tap];
            table[tap] = (float)taps[tap];
        }
    }
}

void imf_merge_taps_fill(imf_merge_taps *taps, double highest_node, double highest_bin) {
    fill_table((float *)taps->nodes, IMF_COUNT(taps->nodes), IMF_NODE_TAPS, highest_node * WIDENING,
               -0.5);
    fill_table((float *)taps->bins, IMF_COUNT(taps->bins), IMF_BIN_TAPS,
               fmax(highest_bin * WIDENING, 0.02), 0);
}
