/* Units of a merge on the CPU. Vectors hold neighbouring bins, real and imaginary parts in turn.
 */
#include "kernels/cpu/vec.h"
#include "kernels/sar/merge/link.h"

enum {
    VECTOR_BINS = IMF_LANES / 2,
    SEGMENT_BINS = IMF_MOST_STRIPS * IMF_STRIP_BINS,
    HELD_VECTORS = IMF_MIN(IMF_STRIP_BINS / VECTOR_BINS, 8), /* sums that stay in registers */
    BATCH = 16                                               /* pulses that are aligned together */
};

static const float NEGLIGIBLE_TURNS = 1e-5f; /* -84 dB */

typedef struct {
    vfloat bins[SEGMENT_BINS / VECTOR_BINS];
} segment;

/* Taylor's series: good to 5e-6 at half a turn, and to the last bit near 0, as align() needs. */
IMF_INLINE vfloat cosine_of(vfloat turns) {
    const float rounder = 0x1.8p23f;
    const vfloat angle = (turns - (turns + rounder - rounder)) * (float)(2 * IMF_PI);
    const vfloat a = angle * angle, b = a * a;
    const vfloat low = (-1.0f / 2 + a * (1.0f / 24)) + b * (-1.0f / 720 + a * (1.0f / 40320));
    const vfloat high = (-1 / 3628800.0f + a * (1 / 479001600.0f)) + b * (-1 / 87178291200.0f);
    return 1.0f + a * (low + b * b * high);
}

IMF_INLINE vfloat swap_parts(vfloat value) {
#ifdef IMF_X86
    return IMF_X86(shuffle_ps)(value, value, 0xB1);
#else
    return (vfloat){value[1], value[0], value[3], value[2]};
#endif
}

IMF_INLINE vfloat shifted(const float taps[IMF_BIN_TAPS], const float *source) {
    return taps[0] * vf_load(source) + taps[1] * vf_load(source + 2) +
           taps[2] * vf_load(source + 4) + taps[3] * vf_load(source + 6);
}

/* Shifts and turns a pulse's bins. The rotors follow r[n + 1] = 2 cos(step) r[n] - r[n - 1]. */
IMF_INLINE void align(const imf_link *link, const float *source, int vectors, segment *aligned) {
    const vfloat turns = link->turns + link->ramp * vf_from_int(vi_lanes() >> 1);
    const vfloat quarter = 0.25f - 0.5f * vf_from_int(vi_lanes() & 1); /* gives -sine, +sine */
    const float taps[] = {link->taps[0], link->taps[1], link->taps[2], link->taps[3]};
    vfloat cosine = cosine_of(turns), sine = cosine_of(turns + quarter);
    if (fabsf(link->ramp) < NEGLIGIBLE_TURNS / SEGMENT_BINS) {
#pragma GCC unroll 2
        for (int vector = 0; vector < vectors; vector++, source += IMF_LANES) {
            const vfloat value = shifted(taps, source);
            aligned->bins[vector] = value * cosine + swap_parts(value) * sine;
        }
        return;
    }
    const vfloat step = vf_splat(link->ramp * (float)VECTOR_BINS), twice = 2.0f * cosine_of(step);
    vfloat odd_cosine = cosine_of(turns - step), odd_sine = cosine_of(turns + quarter - step);
    for (int vector = 0; vector < vectors; vector += 2, source += 2 * IMF_LANES) {
        const vfloat even = shifted(taps, source), odd = shifted(taps, source + IMF_LANES);
        odd_cosine = twice * cosine - odd_cosine;
        odd_sine = twice * sine - odd_sine;
        aligned->bins[vector] = even * cosine + swap_parts(even) * sine;
        aligned->bins[vector + 1] = odd * odd_cosine + swap_parts(odd) * odd_sine;
        cosine = twice * odd_cosine - cosine;
        sine = twice * odd_sine - sine;
    }
}

/* The bins that a link reads, in `spare` if they do not follow each other in the profile. */
IMF_INLINE const float *bins_of(const imf_unit *unit, const imf_link *link, int pulse,
                                imf_complex *spare) {
    const imf_complex *profile = unit->source + (size_t)pulse * unit->stride;
    const unsigned first = link->bin & unit->wrap_mask;
    const unsigned count = (unsigned)unit->bins + IMF_BIN_TAPS - 1;
    if ((size_t)first + count - 1 <= unit->last_bin)
        return &profile[first].re;
    for (unsigned bin = 0; bin < count;) {
        const unsigned at = (link->bin + bin) & unit->wrap_mask;
        const bool stored = at <= unit->last_bin;
        const unsigned run = IMF_MIN(count - bin, stored ? unit->last_bin - at + 1 : 0u - at);
        if (stored)
            memcpy(spare + bin, profile + at, run * sizeof *spare);
        else
            memset(spare + bin, 0, run * sizeof *spare);
        bin += run;
    }
    return &spare->re;
}

/* Adds to one node its shares of `count` pulses. */
IMF_INLINE void add_shares(float *row, int node, const imf_link *links, const segment *aligned,
                           int count, int vectors) {
    for (int first = 0; first < vectors; first += HELD_VECTORS, row += HELD_VECTORS * IMF_LANES) {
        vfloat sums[HELD_VECTORS];
#pragma GCC unroll 8
        for (int i = 0; i < HELD_VECTORS; i++)
            sums[i] = vf_load(row + i * IMF_LANES);
        for (int pulse = 0; pulse < count; pulse++) {
            const float share = links[pulse].shares[node - links[pulse].node];
#pragma GCC unroll 8
            for (int i = 0; i < HELD_VECTORS; i++)
                sums[i] += share * aligned[pulse].bins[first + i];
        }
#pragma GCC unroll 8
        for (int i = 0; i < HELD_VECTORS; i++)
            vf_store(row + i * IMF_LANES, sums[i]);
    }
}

static void add_batch(const imf_merge *merge, const imf_unit *unit, const imf_link *links,
                      const segment *aligned, int count) {
    const int end_node = IMF_MIN(links[count - 1].node + IMF_NODE_TAPS, unit->end_node);
    int first = 0, end = 0;
    for (int node = IMF_MAX(links[0].node, unit->first_node); node < end_node; node++) {
        while (end < count && links[end].node <= node)
            end++;
        while (first < end && links[first].node + IMF_NODE_TAPS <= node)
            first++;
        add_shares(&imf_unit_row(&merge->target, unit, node)->re, node, links + first,
                   aligned + first, end - first, unit->bins / VECTOR_BINS);
    }
}

static void prefetch(const imf_unit *unit, const imf_link *link, int pulse) {
    const imf_complex *profile = unit->source + (size_t)pulse * unit->stride;
    const unsigned first = imf_source_bin(unit, link->bin), line = 64 / sizeof *profile;
    const unsigned last = IMF_MIN(first + (unsigned)unit->bins, unit->last_bin);
    for (unsigned bin = first; bin <= last; bin += line)
        __builtin_prefetch(profile + bin, 0, 2);
}

static void add_segment(const imf_merge *merge, const imf_unit *unit,
                        const imf_alignment *alignments, imf_link *links, int first, int count) {
    segment aligned[BATCH];
    imf_complex spare[SEGMENT_BINS + IMF_BIN_TAPS];
    for (int i = 0; i < count; i++) {
        imf_link_to_segment(merge, unit, &alignments[i], &links[i]);
        prefetch(unit, &links[i], first + i);
    }
    for (int i = 0; i < count; i++)
        align(&links[i], bins_of(unit, &links[i], first + i, spare), unit->bins / VECTOR_BINS,
              &aligned[i]);
    add_batch(merge, unit, links, aligned, count);
}

void IMF_SIMD(imf_merge_units)(const imf_merge *merge, size_t index, int segments) {
    const int length = merge->target.shape.length;
    const int first_segment = (int)(index % (size_t)imf_segment_count(length));
    imf_unit unit = imf_unit_of(merge, index);
    const int bins = IMF_MIN(segments * unit.bins, length - unit.first_bin);
    for (int node = unit.first_node; node < unit.end_node; node++)
        memset(imf_unit_row(&merge->target, &unit, node), 0, (size_t)bins * sizeof(imf_complex));
    for (int first = unit.first_pulse; first < unit.end_pulse; first += BATCH) {
        const int count = IMF_MIN(BATCH, unit.end_pulse - first);
        imf_link links[BATCH];
        imf_alignment alignments[BATCH];
        for (int i = 0; i < count; i++)
            alignments[i] = imf_link_begin(merge, &unit, first + i, &links[i]);
        for (int i = 0; i < segments; i++) {
            imf_unit_set_segment(&unit, length, first_segment + i);
            add_segment(merge, &unit, alignments, links, first, count);
        }
    }
}

IMF_INLINE vfloat repeated(const imf_complex *value) {
    typedef int64_t pairs __attribute__((vector_size(sizeof(vfloat))));
    int64_t bits;
    memcpy(&bits, value, sizeof bits);
    return (vfloat)(bits + (pairs){0});
}

/* Straight lines between the new bins lie off the spline by a twelfth of its second difference, on
 * average, so the weights take that off beforehand. */
IMF_INLINE void refine_by(const imf_complex *bins, size_t count, int factor, imf_complex *fine) {
    enum { MOST_VECTORS = IMF_MOST_REFINEMENT / VECTOR_BINS };
    const int vectors = IMF_DIV_UP(factor, VECTOR_BINS); /* the next bin overwrites any excess */
    const float droop = 1.0f / (float)(12 * factor * factor);
    vfloat weights[MOST_VECTORS][4];
    for (int vector = 0; vector < vectors; vector++) {
        const vfloat f = vf_from_int((vi_lanes() >> 1) + vector * VECTOR_BINS) / (float)factor;
        const vfloat rest = 1.0f - f, spline[4] = IMF_SPLINE_WEIGHTS(f, rest);
        const vfloat curvature[4] = {rest, f - 2.0f * rest, rest - 2.0f * f, f};
        for (int tap = 0; tap < 4; tap++)
            weights[vector][tap] = spline[tap] - droop * curvature[tap];
    }
    vfloat a = repeated(bins), b = repeated(bins + 1), c = repeated(bins + 2);
    for (size_t bin = 1; bin + 2 < count; bin++) {
        const vfloat d = repeated(bins + bin + 2);
        for (int vector = 0; vector < vectors; vector++) {
            const vfloat *w = weights[vector];
            vf_store(&fine[bin * (size_t)factor].re + vector * IMF_LANES,
                     a * w[0] + b * w[1] + c * w[2] + d * w[3]);
        }
        a = b;
        b = c;
        c = d;
    }
}

void IMF_SIMD(imf_refine_bins)(const imf_complex *bins, size_t count, int factor,
                               imf_complex *fine) {
    if (factor == IMF_MOST_REFINEMENT)
        refine_by(bins, count, IMF_MOST_REFINEMENT, fine);
    else
        refine_by(bins, count, IMF_MOST_REFINEMENT / 2, fine);
}
