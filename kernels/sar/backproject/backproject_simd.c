/* One tile of a backprojection on the CPU. */
#include "kernels/sar/backproject/staged_simd.h"
#include "kernels/sar/backproject/weights_simd.h"

enum { CACHE_LINE_BINS = 8 };

/* A patch that cannot be square is shorter along the axis on which the pulse's range changes more.
 */
static void lay_patches(tile_work *work, const imf_pulse *pulse) {
    const imf_leg leg = imf_middle_leg(pulse, work->tile->centre);
    double slopes[2] = {0, 0};
    for (int i = 0; i < 6; i++)
        slopes[i / 3] += leg.unit[i % 3] * work->chart.axes[i % 3].exact_step[i / 3];
    patch_layout *patches = &work->patches;
    patches->width_log2 =
        IMF_LANES == 16 || (IMF_LANES == 8 && fabs(slopes[0]) < fabs(slopes[1])) ? 2 : 1;
    patches->width = 1 << patches->width_log2;
    patches->height = IMF_LANES / patches->width;
    patches->across = IMF_DIV_UP(work->tile->size[0], patches->width);
    patches->down = IMF_DIV_UP(work->tile->size[1], patches->height);
    patches->i = vf_from_int((vi_lanes() & (patches->width - 1)) - work->tile->middle[0]);
    patches->j = vf_from_int((vi_lanes() >> patches->width_log2) - work->tile->middle[1]);
    work->vectors = 0;
    for (int column = 0; column < work->tile->size[0]; column += patches->width) {
        for (int row = 0; row < work->tile->size[1]; row += patches->height, work->vectors++) {
            patches->corners[work->vectors][0] = (uint8_t)column;
            patches->corners[work->vectors][1] = (uint8_t)row;
        }
    }
}

/* The columns and rows of a patch, counted from the tile's centre. */
IMF_INLINE vfloat columns_of(const tile_work *work, int vector) {
    return work->patches.i + (float)work->patches.corners[vector][0];
}

IMF_INLINE vfloat rows_of(const tile_work *work, int vector) {
    return work->patches.j + (float)work->patches.corners[vector][1];
}

static void find_positions(tile_work *work) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        double at[3];
        imf_cell_point(work->constants, work->tile, cell_in(work, slot), at);
        for (int axis = 0; axis < 3; axis++)
            work->positions[axis][slot] = at[axis];
        work->times[slot] = imf_times_at(&work->constants->apertures, at);
        work->coverage[slot] = 0;
    }
    work->has_positions = true;
}

static void find_plane_offsets(tile_work *work) {
    const imf_chart_axis *axes = work->chart.axes;
    for (int vector = 0; vector < work->vectors; vector++) {
        const vfloat i = columns_of(work, vector), j = rows_of(work, vector);
        const vfloat x = IMF_CHART_OFFSET(axes[0], i, j), y = IMF_CHART_OFFSET(axes[1], i, j);
        const vfloat z = IMF_CHART_OFFSET(axes[2], i, j);
        work->offsets[vector] = (offset_vector){x, y, z, x * x + y * y + z * z};
    }
    work->has_offsets = true;
}

static void find_offsets_and_indices(tile_work *work) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const imf_cell cell = cell_in(work, slot);
        const imf_offset offset = imf_cell_offset(work->constants, work->tile, &work->chart, cell);
        offset_vector *vector = &work->offsets[slot / IMF_LANES];
        vector->x[slot % IMF_LANES] = offset.x;
        vector->y[slot % IMF_LANES] = offset.y;
        vector->z[slot % IMF_LANES] = offset.z;
        vector->n[slot % IMF_LANES] = offset.n;
        work->indices[slot] =
            cell.real ? (uint32_t)imf_cell_index(work->constants, work->tile, cell) : IMF_NO_POINT;
    }
    work->has_offsets = true;
}

/* `rounded` is the bin below plus ROUNDER. A tie may leave a fraction of 1, which is as good. */
IMF_INLINE void store_place(place_batch *places, int vector, const profile_view *profile,
                            vfloat rounded, vfloat fraction, vfloat turns) {
    const vint taps = ((vint)rounded + (profile->centre_tap - ROUNDER_BITS)) & profile->wrap_mask;
    memcpy(places->taps + vector * IMF_LANES, &taps, sizeof taps);
    vf_store(places->fractions + vector * IMF_LANES, fraction);
    vf_store(places->turns + vector * IMF_LANES, wrapped(turns));
}

IMF_INLINE void store_position(place_batch *places, int vector, const profile_view *profile,
                               vfloat position, vfloat turns) {
    const vfloat rounded = position - 0.5f + ROUNDER;
    store_place(places, vector, profile, rounded, position - (rounded - ROUNDER), turns);
}

IMF_INLINE void add_batch(tile_work *work, const profile_view *profile, int first, int count) {
    add_places(work->constants, &work->places, count, profile->bins, profile->weight,
               profile->weights ? profile->weights + first : NULL, work->sums + first);
}

static void weigh_by_cubic(tile_work *work, profile_view *profile) {
    for (int vector = 0; vector < work->vectors; vector++) {
        const vfloat column[3] = IMF_CUBIC_IN_COLUMN(profile->cubic, columns_of(work, vector));
        work->weights[vector] = IMF_CUBIC_IN_ROW(column, profile->cubic, rows_of(work, vector));
    }
    profile->weights = work->weights;
}

/* A column of patches is never longer than a batch. Only the split model has `model`'s slopes. */
IMF_INLINE void add_plane_by(tile_work *work, imf_split_model model, profile_view profile,
                             imf_range_model kind) {
    const imf_plane_model rest = model.rest;
    const int down = work->patches.down;
    const float height = (float)work->patches.height;
    int first = 0, count = 0;
    if (profile.cubic)
        weigh_by_cubic(work, &profile);
    while (first < work->vectors) {
        const vfloat i = columns_of(work, first + count);
        const vfloat phase[3] = IMF_CUBIC_IN_COLUMN(rest.phase, i);
        const vfloat position[3] = IMF_CUBIC_IN_COLUMN(rest.position, i);
        vfloat j = work->patches.j;
        for (int row = 0; row < down; row++, count++, j += height) {
            if (kind == IMF_MODEL_SPLIT_PLANE) {
                const vfloat bins = i * model.position[0] + j * model.position[1];
                const vfloat more = IMF_CUBIC_IN_ROW(position, rest.position, j);
                const vfloat rounded = bins + more - 0.5f + ROUNDER;
                store_place(&work->places, count, &profile, rounded,
                            bins - (rounded - ROUNDER) + more,
                            wrapped(i * model.turns[0] + j * model.turns[1]) +
                                IMF_CUBIC_IN_ROW(phase, rest.phase, j));
                continue;
            }
            const vfloat bins = position[0] + j * (position[1] + j * position[2]);
            store_position(&work->places, count, &profile, bins,
                           kind == IMF_MODEL_PLANE ? rest.phase[0] + bins * rest.phase[1]
                                                   : IMF_CUBIC_IN_ROW(phase, rest.phase, j));
        }
        if (count + down > BATCH_VECTORS || first + count == work->vectors) {
            add_batch(work, &profile, first, count);
            first += count;
            count = 0;
        }
    }
}

static void add_plane(tile_work *work, const imf_pair *pair, const profile_view *profile) {
    const imf_backprojection *constants = work->constants;
    if (constants->model == IMF_MODEL_SPLIT_PLANE) {
        add_plane_by(work, imf_split_model_of(constants, pair, &work->chart, 1), *profile,
                     IMF_MODEL_SPLIT_PLANE);
        return;
    }
    const imf_split_model model = {
        imf_plane_model_of(constants, constants->model, pair, work->tile, &work->chart, 1)};
    if (add_staged(work, pair, model.rest, profile))
        return;
    if (constants->model == IMF_MODEL_PLANE)
        add_plane_by(work, model, *profile, IMF_MODEL_PLANE);
    else
        add_plane_by(work, model, *profile, IMF_MODEL_FINE_PLANE);
}

IMF_INLINE vfloat leg_change(imf_leg_model leg, offset_vector at) {
    const vfloat growth = IMF_LEG_GROWTH(leg, at.x, at.y, at.z, at.n);
    return growth / (vf_sqrt(growth + leg.length * leg.length) + leg.length);
}

IMF_INLINE void add_points_by(tile_work *work, const imf_pair *pair, profile_view profile,
                              imf_range_model kind) {
    const imf_point_model model = imf_point_model_of(work->constants, kind, pair, 1);
    for (int first = 0; first < work->vectors; first += BATCH_VECTORS) {
        const int count = IMF_MIN(BATCH_VECTORS, work->vectors - first);
        for (int vector = 0; vector < count; vector++) {
            const offset_vector at = work->offsets[first + vector];
            vfloat length, slope = vf_splat(model.phase_slope);
            if (kind == IMF_MODEL_SERIES) {
                const vfloat s = IMF_SERIES_VARIABLE(model, at.x, at.y, at.z, at.n);
                length = IMF_SERIES_POSITION(model, s);
            } else if (kind == IMF_MODEL_ROOT) {
                length = vf_sqrt(IMF_LEG_GROWTH(model.first, at.x, at.y, at.z, at.n) +
                                 model.first.length);
            } else {
                length = leg_change(model.first, at) + leg_change(model.second, at);
                slope += length * model.phase_curve;
            }
            store_position(
                &work->places, vector, &profile,
                kind == IMF_MODEL_SERIES ? length : model.position + length * model.position_slope,
                model.phase + length * slope);
        }
        add_batch(work, &profile, first, count);
    }
}

static void add_fast(tile_work *work, const imf_look *look, const imf_pair *pair,
                     profile_view profile) {
    const imf_range_model model = work->constants->model;
    float cubic[IMF_CUBIC_TERMS];
    if (pair->weighting == IMF_WEIGHTS_SMOOTH && imf_is_plane_model(model)) {
        imf_weight_cubic(&pair->weights, &work->chart, cubic);
        for (int term = 0; term < IMF_CUBIC_TERMS; term++)
            work->common_coverage[term] += look->coverage * cubic[term];
        profile.cubic = cubic;
    } else if (pair->weighting != IMF_WEIGHTS_EVEN) {
        if (!work->has_offsets)
            find_plane_offsets(work);
        weigh_points(work, look, pair);
        profile.weights = work->weights;
    }
    if (imf_is_plane_model(model))
        add_plane(work, pair, &profile);
    else if (model == IMF_MODEL_SERIES)
        add_points_by(work, pair, profile, IMF_MODEL_SERIES);
    else if (model == IMF_MODEL_ROOT)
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
    }
}

static void weigh_exactly(tile_work *work, const imf_look *look) {
    for (int slot = 0; slot < work->vectors * IMF_LANES; slot++) {
        const double at[3] = {work->positions[0][slot], work->positions[1][slot],
                              work->positions[2][slot]};
        const double weight =
            imf_weigh_exactly(&work->constants->apertures, look, work->times[slot], at);
        work->weights[slot / IMF_LANES][slot % IMF_LANES] = (float)weight;
        work->coverage[slot] += weight * look->coverage;
    }
}

static void add_exact(tile_work *work, const imf_look *look, const imf_pair *pair,
                      profile_view profile) {
    const bool periodic = work->constants->periodic;
    const bool general = work->constants->bistatic || look->coupled;
    const uint32_t zero_tap = (uint32_t)(profile.readable - IMF_PROFILE_PADDING);
    if (!work->has_positions)
        find_positions(work);
    if (pair->weighting != IMF_WEIGHTS_EVEN) {
        weigh_exactly(work, look);
        profile.weights = work->weights;
    }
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
        add_batch(work, &profile, first, vectors);
    }
}

/* The next pulse most likely needs the same bins of its own profile. */
static void prefetch_next(const tile_work *work, const imf_pair *pair,
                          const profile_view *profile) {
    if (pair->count > work->vectors * IMF_LANES)
        return;
    for (int bin = 0; bin < pair->count + CACHE_LINE_BINS; bin += CACHE_LINE_BINS)
        __builtin_prefetch(profile->bins + work->constants->stride +
                               ((profile->centre_tap + pair->lowest + bin) & profile->wrap_mask),
                           0, 2);
}

/* Returns whether the pulse added to the sums or the coverage. */
static bool add_pulse(tile_work *work, const imf_pulse_block *block, size_t pulse) {
    const imf_backprojection *constants = work->constants;
    const imf_look look = imf_look_of(constants, block, pulse);
    imf_pair pair;
    pair.centre_tap = 0;
    imf_pair_find(constants, constants->model, work->tile, &work->chart, &look, &pair);
    if (pair.kind == IMF_PAIR_UNSEEN)
        return false;
    const profile_view profile = {block->profiles + pulse * constants->stride,
                                  (float)look.pulse.weight, pair.centre_tap,
                                  constants->periodic ? constants->bins - 1 : -1,
                                  (block->count - pulse) * constants->stride + IMF_PROFILE_PADDING};
    if (pair.weighting == IMF_WEIGHTS_EVEN)
        work->common_coverage[0] += look.coverage;
    if (pair.kind == IMF_PAIR_EXACT)
        add_exact(work, &look, &pair, profile);
    if (pair.kind == IMF_PAIR_FAST) {
        if (pulse + 1 < block->count)
            prefetch_next(work, &pair, &profile);
        add_fast(work, &look, &pair, profile);
    }
    return pair.kind != IMF_PAIR_EMPTY || look.limited;
}

/* Row by row, as the image lies in memory. */
static void add_plane_to_image(const tile_work *work, const imf_sums *sums) {
    const patch_layout *patches = &work->patches;
    const int columns = work->tile->size[0], rows = work->tile->size[1];
    for (int row = 0; row < rows; row++) {
        const size_t start =
            imf_cell_index(work->constants, work->tile, imf_tile_cell(work->tile, 0, row, 0));
        const vcomplex *first = work->sums + row / patches->height;
        const int first_lane = row % patches->height * patches->width;
        for (int column = 0; column < columns; column++) {
            const vcomplex *sum = first + (column >> patches->width_log2) * patches->down;
            const int lane = first_lane + (column & (patches->width - 1));
            imf_sums_add(sums, start + (size_t)column, sum->re[lane], sum->im[lane]);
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
    if (sums->coverage)
        add_coverage(work, sums->coverage);
}

static void begin_tile(tile_work *work, const imf_backprojection *constants, const imf_tile *tile,
                       const imf_pulse *middle_pulse) {
    work->constants = constants;
    work->tile = tile;
    work->has_offsets = work->has_positions = work->has_run_coverage = false;
    memset(work->common_coverage, 0, sizeof work->common_coverage);
    imf_chart_set(&work->chart, constants, tile);
    if (imf_is_plane_model(constants->model)) {
        lay_patches(work, middle_pulse);
        prepare_staging(work);
    } else {
        work->vectors = IMF_DIV_UP(imf_tile_slots(constants, tile), IMF_LANES);
        find_offsets_and_indices(work);
    }
    memset(work->sums, 0, (size_t)work->vectors * sizeof *work->sums);
}

void IMF_SIMD(imf_backproject_tile)(const imf_backprojection *constants, const imf_tile *tile,
                                    const imf_pulse_block *block, imf_pulse_list pulses,
                                    const imf_sums *sums) {
    if (pulses.count == 0)
        return;
    tile_work work; /* too large to clear as a whole */
    begin_tile(&work, constants, tile, &block->pulses[imf_listed_pulse(pulses, pulses.count / 2)]);
    for (int index = 0; index < pulses.count;) {
        const int run_end = IMF_MIN(pulses.count, index + constants->run_length);
        bool added = false;
        for (; index < run_end; index++)
            added |= add_pulse(&work, block, (size_t)imf_listed_pulse(pulses, index));
        if (added)
            add_to_image(&work, sums);
    }
}
