/* One tile of a backprojection on the CPU. */
#include "kernels/sar/backproject/lookup_simd.h"
#include "kernels/sar/backproject/models.h"
#include "kernels/sar/backproject/tile.h"

enum {
    MOST_SLOTS = IMF_PLANE_WIDTH * IMF_PLANE_CPU_ROWS,
    MOST_VECTORS = MOST_SLOTS / IMF_LANES,
    CACHE_LINE_BINS = 8
};

/* A tile's points lie in vectors. In the plane model a vector is part of a row, and vectors go down
 * the rows before they go across. */
typedef struct {
    const imf_backprojection *constants;
    const imf_tile *tile;
    int vectors;
    bool has_positions;
    double covered; /* the weight of the pulses whose beam held the whole tile */
    place_batch places;
    vcomplex sums[MOST_VECTORS];
    struct {
        vfloat x, y, z, n;
    } offsets[IMF_TILE_POINTS / IMF_LANES]; /* see models.h */
    double positions[3][MOST_SLOTS];        /* filled when the first exact pair needs them */
    uint32_t indices[MOST_SLOTS];           /* in the image; filled with them */
    double coverage[MOST_SLOTS];            /* from those pairs */
} tile_work;

IMF_INLINE imf_point point_in(const tile_work *work, int vector, int lane) {
    const int rows = work->tile->size[1];
    if (imf_is_plane_model(work->constants->model))
        return imf_tile_point(work->constants, work->tile, vector / rows * IMF_LANES + lane,
                              vector % rows, 0);
    return imf_tile_slot(work->constants, work->tile, vector * IMF_LANES + lane);
}

static void find_positions(tile_work *work) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const imf_point point = point_in(work, slot / IMF_LANES, slot % IMF_LANES);
        for (int axis = 0; axis < 3; axis++)
            work->positions[axis][slot] = point.at[axis];
        work->indices[slot] = point.real ? (uint32_t)point.index : IMF_NO_POINT;
        work->coverage[slot] = 0;
    }
    work->has_positions = true;
}

static void find_offsets(tile_work *work) {
    find_positions(work);
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const double x = work->positions[0][slot] - work->tile->centre[0];
        const double y = work->positions[1][slot] - work->tile->centre[1];
        const double z = work->positions[2][slot] - work->tile->centre[2];
        const int vector = slot / IMF_LANES, lane = slot % IMF_LANES;
        work->offsets[vector].x[lane] = (float)x;
        work->offsets[vector].y[lane] = (float)y;
        work->offsets[vector].z[lane] = (float)z;
        work->offsets[vector].n[lane] = (float)(x * x + y * y + z * z);
    }
}

/* A fast pair's profile, and how a bin counted from the centre bin becomes a tap in it. */
typedef struct {
    const imf_complex *bins;
    float weight;
    int32_t centre_tap, wrap_mask;
    const imf_look *edge; /* NULL, or the pulse whose beam's edge may cross the tile */
    uint32_t zero_tap;
} profile_view;

/* Adding this rounds a float32 below 2^22 to a whole number, which its low bits then hold. */
static const float ROUNDER = 0x1.8p23f;
static const int32_t ROUNDER_BITS = 0x4B400000;

/* Rounding position - 1/2 finds the bin below. A tie may leave a fraction of 1, which is as good.
 */
IMF_INLINE void store_place(place_batch *places, int vector, profile_view profile, vfloat position,
                            vfloat turns) {
    const vfloat rounded = position - 0.5f + ROUNDER;
    const vint taps = ((vint)rounded + (profile.centre_tap - ROUNDER_BITS)) & profile.wrap_mask;
    memcpy(places->taps + vector * IMF_LANES, &taps, sizeof taps);
    vf_store(places->fractions + vector * IMF_LANES, position - (rounded - ROUNDER));
    vf_store(places->turns + vector * IMF_LANES, turns - (turns + ROUNDER - ROUNDER));
}

/* Takes the points outside the beam out of a batch. */
static void clip_to_beam(tile_work *work, profile_view profile, int first_vector, int vectors) {
    const imf_look look = *profile.edge;
    const int first = first_vector * IMF_LANES;
    for (int i = 0; i < vectors * IMF_LANES; i++) {
        const double seen =
            imf_beam_sees(&look, work->positions[0][first + i], work->positions[1][first + i],
                          work->positions[2][first + i]);
        work->places.taps[i] = (int)seen ? work->places.taps[i] : profile.zero_tap;
        work->coverage[first + i] += seen * look.pulse.weight;
    }
}

IMF_INLINE void add_plane_by(tile_work *work, const imf_pair *pair, profile_view profile,
                             imf_range_model kind) {
    const int columns = work->tile->size[0], rows = work->tile->size[1];
    const int centre_column = columns / 2, centre_row = rows / 2;
    const imf_plane_model model = imf_plane_model_of(work->constants, kind, pair, centre_row, 1);
    vcomplex *sums = work->sums;
    for (int column = 0; column < columns; column += IMF_LANES, sums += rows) {
        const vfloat i = vf_min(vf_from_int(vi_lanes() + (column - centre_column)),
                                vf_splat((float)(columns - 1 - centre_column)));
        const vfloat phase[3] = IMF_CUBIC_IN_COLUMN(model.phase, i);
        const vfloat position[3] = IMF_CUBIC_IN_COLUMN(model.position, i);
        vfloat j = vf_splat((float)-centre_row);
        for (int row = 0; row < rows; row++, j += 1.0f) {
            const vfloat bins = position[0] + j * (position[1] + j * position[2]);
            store_place(&work->places, row, profile, bins,
                        kind == IMF_MODEL_PLANE
                            ? model.phase[0] + bins * model.phase[1]
                            : phase[0] + j * (phase[1] + j * (phase[2] + j * model.phase[9])));
        }
        if (profile.edge)
            clip_to_beam(work, profile, column / IMF_LANES * rows, rows);
        add_places(work->constants, &work->places, rows, profile.bins, profile.weight, sums);
    }
}

IMF_INLINE vfloat leg_change(imf_leg_model leg, vfloat x, vfloat y, vfloat z, vfloat n) {
    const vfloat growth = IMF_LEG_GROWTH(leg, x, y, z, n);
    return growth / (vf_sqrt(growth + leg.length * leg.length) + leg.length);
}

IMF_INLINE void add_points_by(tile_work *work, const imf_pair *pair, profile_view profile,
                              imf_range_model kind) {
    const imf_point_model model = imf_point_model_of(work->constants, kind, pair, 1);
    for (int first = 0; first < work->vectors; first += BATCH_VECTORS) {
        const int count = IMF_MIN(BATCH_VECTORS, work->vectors - first);
        for (int vector = 0; vector < count; vector++) {
            const vfloat x = work->offsets[first + vector].x, y = work->offsets[first + vector].y;
            const vfloat z = work->offsets[first + vector].z, n = work->offsets[first + vector].n;
            vfloat length, slope = vf_splat(model.phase_slope);
            if (kind == IMF_MODEL_SERIES) {
                const vfloat s = IMF_SERIES_VARIABLE(model, x, y, z, n);
                length = IMF_SERIES_POSITION(model, s);
            } else if (kind == IMF_MODEL_ROOT) {
                length = vf_sqrt(IMF_LEG_GROWTH(model.first, x, y, z, n) + model.first.length);
            } else {
                length = leg_change(model.first, x, y, z, n) + leg_change(model.second, x, y, z, n);
                slope += length * model.phase_curve;
            }
            store_place(&work->places, vector, profile,
                        kind == IMF_MODEL_SERIES ? length
                                                 : model.position + length * model.position_slope,
                        model.phase + length * slope);
        }
        if (profile.edge)
            clip_to_beam(work, profile, first, count);
        add_places(work->constants, &work->places, count, profile.bins, profile.weight,
                   work->sums + first);
    }
}

static void add_fast(tile_work *work, const imf_pair *pair, profile_view profile) {
    if (work->constants->model == IMF_MODEL_PLANE)
        add_plane_by(work, pair, profile, IMF_MODEL_PLANE);
    else if (work->constants->model == IMF_MODEL_FINE_PLANE)
        add_plane_by(work, pair, profile, IMF_MODEL_FINE_PLANE);
    else if (work->constants->model == IMF_MODEL_SERIES)
        add_points_by(work, pair, profile, IMF_MODEL_SERIES);
    else if (work->constants->model == IMF_MODEL_ROOT)
        add_points_by(work, pair, profile, IMF_MODEL_ROOT);
    else
        add_points_by(work, pair, profile, IMF_MODEL_LEGS);
}

/* Points that the pulse does not reach get `zero_tap`. */
IMF_INLINE void place_exactly(tile_work *work, imf_look look, int first, int count,
                              uint32_t zero_tap, bool periodic, bool general) {
    const imf_backprojection constants = *work->constants;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): find_positions has set them
        const imf_place place = imf_place_exactly(
            &constants, &look, work->positions[0][first + i], work->positions[1][first + i],
            work->positions[2][first + i], periodic, general, general);
        work->places.taps[i] = place.first_tap < 0 ? zero_tap : (uint32_t)place.first_tap;
        work->places.fractions[i] = place.fraction;
        work->places.turns[i] = place.turns;
        if (general)
            work->coverage[first + i] += place.seen * look.pulse.weight;
    }
}

static void add_exact(tile_work *work, const imf_look *look, const imf_complex *profile,
                      uint32_t zero_tap) {
    const bool periodic = work->constants->periodic;
    const bool general = work->constants->bistatic || look->directed;
    if (!work->has_positions)
        find_positions(work);
    for (int first = 0; first < work->vectors; first += BATCH_VECTORS) {
        const int vectors = IMF_MIN(BATCH_VECTORS, work->vectors - first);
        const int slot = first * IMF_LANES, count = vectors * IMF_LANES;
        if (periodic && general)
            place_exactly(work, *look, slot, count, zero_tap, true, true);
        else if (periodic)
            place_exactly(work, *look, slot, count, zero_tap, true, false);
        else if (general)
            place_exactly(work, *look, slot, count, zero_tap, false, true);
        else
            place_exactly(work, *look, slot, count, zero_tap, false, false);
        add_places(work->constants, &work->places, vectors, profile, (float)look->pulse.weight,
                   work->sums + first);
    }
}

/* The next pulse most likely needs the same bins of its own profile. */
static void prefetch_next(const tile_work *work, const imf_pair *pair, profile_view profile) {
    if (pair->count > work->vectors * IMF_LANES)
        return;
    for (int bin = 0; bin < pair->count + CACHE_LINE_BINS; bin += CACHE_LINE_BINS)
        __builtin_prefetch(profile.bins + work->constants->stride +
                               ((profile.centre_tap + pair->lowest + bin) & profile.wrap_mask),
                           0, 2);
}

/* Returns whether the pulse added to the sums. */
static bool add_pulse(tile_work *work, const imf_pulse_block *block, size_t pulse) {
    const imf_backprojection *constants = work->constants;
    const imf_complex *bins = block->profiles + pulse * constants->stride;
    const imf_look look = imf_look_of(constants, block, pulse);
    imf_pair pair = {IMF_PAIR_UNSEEN};
    imf_pair_find(constants, constants->model, work->tile, &look, &pair);
    const bool edge = pair.kind == IMF_PAIR_EXACT && block->beams &&
                      imf_pair_find_unclipped(constants, work->tile, look, &pair);
    const uint32_t zero_tap = (uint32_t)((block->count - pulse) * constants->stride);
    if (edge && !work->has_positions)
        find_positions(work);
    if (pair.kind == IMF_PAIR_EXACT)
        add_exact(work, &look, bins, zero_tap);
    else if (pair.kind != IMF_PAIR_UNSEEN && !edge)
        work->covered += look.pulse.weight;
    if (pair.kind == IMF_PAIR_FAST) {
        const profile_view profile = {bins,
                                      (float)look.pulse.weight,
                                      pair.centre_tap,
                                      constants->periodic ? constants->bins - 1 : -1,
                                      edge ? &look : NULL,
                                      zero_tap};
        if (pulse + 1 < block->count)
            prefetch_next(work, &pair, profile);
        add_fast(work, &pair, profile);
    }
    return pair.kind == IMF_PAIR_FAST || pair.kind == IMF_PAIR_EXACT;
}

/* Row by row, as the image lies in memory. */
static void add_plane_to_image(const tile_work *work, const imf_sums *sums) {
    const int columns = work->tile->size[0], rows = work->tile->size[1];
    for (int row = 0; row < rows; row++) {
        const size_t start = point_in(work, row, 0).index;
        for (int column = 0; column < columns; column++) {
            const vcomplex *sum = &work->sums[column / IMF_LANES * rows + row];
            imf_sums_add(sums, start + (size_t)column, sum->re[column % IMF_LANES],
                         sum->im[column % IMF_LANES]);
        }
    }
}

static void add_points_to_image(const tile_work *work, const imf_sums *sums) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const vcomplex *sum = &work->sums[slot / IMF_LANES];
        if (work->indices[slot] != IMF_NO_POINT)
            imf_sums_add(sums, work->indices[slot], sum->re[slot % IMF_LANES],
                         sum->im[slot % IMF_LANES]);
    }
}

static void add_to_image(tile_work *work, const imf_sums *sums) {
    if (imf_is_plane_model(work->constants->model))
        add_plane_to_image(work, sums);
    else
        add_points_to_image(work, sums);
    memset(work->sums, 0, (size_t)work->vectors * sizeof *work->sums);
}

static void add_coverage(const tile_work *work, double *coverage) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const imf_point point = point_in(work, slot / IMF_LANES, slot % IMF_LANES);
        if (point.real)
            coverage[point.index] +=
                work->covered + (work->has_positions ? work->coverage[slot] : 0);
    }
}

void IMF_SIMD(imf_backproject_tile)(const imf_backprojection *constants, const imf_tile *tile,
                                    const imf_pulse_block *block, const imf_sums *sums) {
    tile_work work; /* too large to clear as a whole */
    work.constants = constants;
    work.tile = tile;
    work.has_positions = false;
    work.covered = 0;
    if (imf_is_plane_model(constants->model)) {
        work.vectors = IMF_DIV_UP(tile->size[0], IMF_LANES) * tile->size[1];
    } else {
        work.vectors = IMF_DIV_UP(imf_tile_slots(constants, tile), IMF_LANES);
        find_offsets(&work);
    }
    memset(work.sums, 0, sizeof work.sums);
    for (size_t pulse = 0; pulse < block->count;) {
        const size_t run_end = IMF_MIN(block->count, pulse + (size_t)constants->run_length);
        bool added = false;
        for (; pulse < run_end; pulse++)
            added |= add_pulse(&work, block, pulse);
        if (added)
            add_to_image(&work, sums);
    }
    if (sums->coverage)
        add_coverage(&work, sums->coverage);
}
