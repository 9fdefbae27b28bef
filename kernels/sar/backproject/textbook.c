#include "kernels/sar/backproject/textbook.h"

#include <math.h>

static void add_echo(const imf_backprojection *constants, const imf_pulse *pulse,
                     const imf_complex *profile, const double at[3], double *sum) {
    const double x = at[0] - pulse->tx[0], y = at[1] - pulse->tx[1], z = at[2] - pulse->tx[2];
    const double range = sqrt(x * x + y * y + z * z) - pulse->ref;
    const double position = range * constants->bins_per_m;
    if (position < 0 || position >= constants->bins - 1)
        return;
    const int bin = (int)position;
    const double fraction = position - bin;
    const double re = (1 - fraction) * profile[bin].re + fraction * profile[bin + 1].re;
    const double im = (1 - fraction) * profile[bin].im + fraction * profile[bin + 1].im;
    const double phase = 2 * IMF_PI * constants->turns_per_m * range;
    sum[0] += pulse->weight * (re * cos(phase) - im * sin(phase));
    sum[1] += pulse->weight * (re * sin(phase) + im * cos(phase));
}

void imf_textbook_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                      const size_t *indices, size_t count, double *values) {
    enum { GROUP = 1024 }; /* points that share each profile while it is in the cache */
    for (size_t first = 0; first < count; first += GROUP) {
        const size_t size = IMF_MIN((size_t)GROUP, count - first);
        double at[GROUP][3], *sums = values + 2 * first;
        for (size_t i = 0; i < size; i++) {
            imf_grid_point(&constants->grid, indices[first + i], at[i]);
            sums[2 * i] = sums[2 * i + 1] = 0;
        }
        for (size_t pulse = 0; pulse < block->count; pulse++)
            for (size_t i = 0; i < size; i++)
                add_echo(constants, &block->pulses[pulse],
                         block->profiles + pulse * constants->stride, at[i], sums + 2 * i);
    }
}
