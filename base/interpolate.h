#ifndef IMF_BASE_INTERPOLATE_H
#define IMF_BASE_INTERPOLATE_H

/* Turns the values at `count` nodes into the terms of the polynomial through them, lowest power
 * first, by Newton's divided differences. The values lie `stride` apart. */
static inline void imf_interpolate(const double *nodes, int count, double *values, int stride) {
    for (int order = 1; order < count; order++)
        for (int i = count - 1; i >= order; i--)
            values[i * stride] =
                (values[i * stride] - values[(i - 1) * stride]) / (nodes[i] - nodes[i - order]);
    for (int node = count - 2; node >= 0; node--)
        for (int i = node; i < count - 1; i++)
            values[i * stride] -= nodes[node] * values[(i + 1) * stride];
}

#endif
