/* The points that one GPU thread owns under each range model, and how it adds a pulse to them. */
#ifndef IMF_KERNELS_SAR_THREADS_CUH
#define IMF_KERNELS_SAR_THREADS_CUH

#include "kernels/sar/backproject/lookup.cuh"
#include "kernels/sar/backproject/models.h"

/* All threads of a block must call it. */
static __device__ __forceinline__ void
share_chart(imf_chart &chart, const imf_backprojection &constants, const imf_tile &tile) {
    if (threadIdx.x < IMF_CHART_PARTS)
        imf_chart_set_part(&chart, &constants, &tile, (int)threadIdx.x);
    __syncthreads();
}

/* A cubic in the row, for one column. Rows +j and -j share its even terms. */
struct row_cubic {
    float terms[4];

    /* Counts j from `shift`, by Horner's scheme. Unless CUBED, it leaves out j^3. */
    template <bool CUBED>
    static __device__ __forceinline__ row_cubic of(const float *cubic, float i, float shift) {
        float t[3] = IMF_CUBIC_IN_COLUMN(cubic, i);
        if constexpr (CUBED) {
            t[2] += shift * cubic[9], t[1] += shift * t[2], t[0] += shift * t[1];
            t[2] += shift * cubic[9], t[1] += shift * t[2];
            t[2] += shift * cubic[9];
        } else {
            t[1] += shift * t[2], t[0] += shift * t[1];
            t[1] += shift * t[2];
        }
        return {{t[0], t[1], t[2], CUBED ? cubic[9] : 0}};
    }

    template <bool CUBED> __device__ __forceinline__ float at(float j) const {
        return fmaf(j, CUBED ? terms[1] + j * j * terms[3] : terms[1], terms[0] + j * j * terms[2]);
    }
};

/* A thread owns every fourth pixel of one column. The eight threads that share an access to shared
 * memory form a patch of 4 x 2 pixels: whatever the look direction, their bins lie close enough
 * together to fall in different banks. */
template <imf_range_model KIND> struct plane_thread {
    using model_type = imf_plane_model;
    static constexpr imf_range_model MODEL = KIND;
    static constexpr int THREADS = 256, ROW_STEP = THREADS / IMF_PLANE_WIDTH;
    static constexpr int POINTS = IMF_PLANE_GPU_ROWS / ROW_STEP, UNROLL = 1;
    static constexpr int ENTRIES = IMF_PLANE_GPU_BINS, BLOCKS = 3, FILL_LANES = 32;
    static constexpr bool WEIGHS = false;
    float i, shift; /* its pixels are at j = shift - 30, shift - 26, ... shift + 30 */
    unsigned first_index, index_step;
    int real_points;

    static __device__ int column() {
        return (int)(threadIdx.x % 128 / 8 * 4 + threadIdx.x % 4);
    }
    static __device__ int first_row() {
        return (int)(threadIdx.x / 4 % 2 + threadIdx.x / 128 * 2);
    }
    /* j less the shift. */
    static __device__ constexpr float row_of(int which) {
        return (float)(ROW_STEP * which) - (IMF_PLANE_GPU_ROWS - ROW_STEP) / 2.0f;
    }
    /* Points in an order in which rows +j and -j follow each other. */
    static __device__ constexpr int in_pairs(int turn) {
        return turn % 2 ? POINTS / 2 - 1 - turn / 2 : POINTS / 2 + turn / 2;
    }
    static __device__ imf_cell cell(const imf_backprojection &, const imf_tile &tile, int which) {
        return imf_tile_cell(&tile, column(), ROW_STEP * which + first_row(), 0);
    }
    static __device__ model_type model_of(const imf_backprojection &constants, const imf_pair &pair,
                                          const imf_tile &tile, const imf_chart &chart,
                                          float position_shift) {
        model_type model = imf_plane_model_of(&constants, KIND, &pair, &tile, &chart, 2 * IMF_PI);
        model.position[0] += position_shift;
        if (KIND == IMF_MODEL_PLANE)
            model.phase[0] -= position_shift * model.phase[1];
        return model;
    }

    __device__ plane_thread(const imf_backprojection &constants, const imf_tile &tile,
                            const imf_chart &) {
        i = (float)(min(column(), tile.size[0] - 1) - tile.middle[0]);
        shift = (float)first_row() - ROW_STEP / 2.0f;
        first_index = (unsigned)imf_cell_index(&constants, &tile, cell(constants, tile, 0));
        index_step = ROW_STEP * (unsigned)constants.grid.x.count;
        real_points =
            column() < tile.size[0] ? (tile.size[1] + ROW_STEP - 1 - first_row()) / ROW_STEP : 0;
    }

    __device__ unsigned index(int which) const {
        return which < real_points ? first_index + which * index_step : IMF_NO_POINT;
    }

    __device__ __forceinline__ imf_offset offset(const imf_chart &chart, int which) const {
        const float j = shift + row_of(which);
        const float x = IMF_CHART_OFFSET(chart.axes[0], i, j);
        const float y = IMF_CHART_OFFSET(chart.axes[1], i, j);
        const float z = IMF_CHART_OFFSET(chart.axes[2], i, j);
        return {x, y, z, x * x + y * y + z * z};
    }

    template <int TABLE, imf_lookup LOOKUP, typename WEIGHTS>
    __device__ __forceinline__ void add(float2 (&sums)[POINTS], const model_type &model,
                                        unsigned origin, const WEIGHTS &weights) const {
        const row_cubic phase = row_cubic::of<true>(model.phase, i, shift);
        const row_cubic position = row_cubic::of<false>(model.position, i, shift);
#pragma unroll
        for (int turn = 0; turn < POINTS; turn++) {
            const int which = in_pairs(turn);
            const float bins = position.at<false>(row_of(which));
            const float radians = KIND == IMF_MODEL_PLANE
                                      ? fmaf(bins, model.phase[1], model.phase[0])
                                      : phase.at<true>(row_of(which));
            add_point<TABLE, LOOKUP>(sums[which], origin, bins, radians, weights[which]);
        }
    }
};

/* The same points under the split model, whose table is centred. */
struct split_thread : plane_thread<IMF_MODEL_SPLIT_PLANE> {
    using plane_thread::plane_thread;
    using model_type = imf_split_model;
    static constexpr int BLOCKS = 2;

    static __device__ model_type model_of(const imf_backprojection &constants, const imf_pair &pair,
                                          const imf_tile &, const imf_chart &chart, float) {
        model_type model = imf_split_model_of(&constants, &pair, &chart, 2 * IMF_PI);
        model.rest.position[0] -= 0.5f;
        return model;
    }

    template <int TABLE, imf_lookup LOOKUP>
    __device__ __forceinline__ void add(float2 (&sums)[POINTS], const model_type &model,
                                        unsigned origin, even_weights) const {
        const row_cubic phase = row_cubic::of<true>(model.rest.phase, i, shift);
        const row_cubic position = row_cubic::of<true>(model.rest.position, i, shift);
        const float middle_bins = i * model.position[0] + shift * model.position[1];
        const float middle_turns = i * model.turns[0] + shift * model.turns[1];
#pragma unroll
        for (int turn = 0; turn < POINTS; turn++) {
            const int which = in_pairs(turn);
            const float j = row_of(which), rest = position.at<true>(j);
            const float bins = middle_bins + j * model.position[1];
            const float turns = middle_turns + j * model.turns[1];
            const float rounded = bins + rest + ROUNDER;
            const float radians =
                fmaf(turns - (turns + ROUNDER - ROUNDER), (float)(2 * IMF_PI), phase.at<true>(j));
            add_turned(
                sums[which],
                look_up_near<TABLE, LOOKUP>(origin, rounded, bins - (rounded - ROUNDER) + rest),
                __sinf(radians), __cosf(radians));
        }
    }
};

static __device__ __forceinline__ float fast_root(float value) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

static __device__ __forceinline__ float leg_change(const imf_leg_model &leg, imf_offset offset) {
    const float growth = IMF_LEG_GROWTH(leg, offset.x, offset.y, offset.z, offset.n);
    const float both = fast_root(growth + leg.length * leg.length) + leg.length;
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(both));
    return growth * inverse;
}

/* A thread owns every THREADS-th slot of the tile, and keeps their offsets in registers. */
template <imf_range_model KIND> struct points_thread {
    using model_type = imf_point_model;
    static constexpr imf_range_model MODEL = KIND;
    static constexpr int THREADS = 128, POINTS = IMF_TILE_POINTS / THREADS, UNROLL = 2;
    static constexpr int ENTRIES = IMF_TILE_GPU_BINS, BLOCKS = 5, FILL_LANES = 16;
    static constexpr bool WEIGHS = false;
    imf_offset offsets[POINTS];
    unsigned indices[POINTS];

    static __device__ imf_cell cell(const imf_backprojection &constants, const imf_tile &tile,
                                    int which) {
        return imf_tile_slot(&constants, &tile, which * THREADS + (int)threadIdx.x);
    }
    static __device__ model_type model_of(const imf_backprojection &constants, const imf_pair &pair,
                                          const imf_tile &, const imf_chart &,
                                          float position_shift) {
        model_type model = imf_point_model_of(&constants, KIND, &pair, 2 * IMF_PI);
        model.position += position_shift;
        if (KIND == IMF_MODEL_SERIES)
            model.phase -= position_shift * model.phase_slope;
        return model;
    }

    __device__ points_thread(const imf_backprojection &constants, const imf_tile &tile,
                             const imf_chart &chart) {
#pragma unroll
        for (int which = 0; which < POINTS; which++) {
            const imf_cell own = cell(constants, tile, which);
            offsets[which] = imf_cell_offset(&constants, &tile, &chart, own);
            indices[which] =
                own.real ? (unsigned)imf_cell_index(&constants, &tile, own) : IMF_NO_POINT;
        }
    }

    __device__ unsigned index(int which) const {
        return indices[which];
    }

    __device__ imf_offset offset(const imf_chart &, int which) const {
        return offsets[which];
    }

    template <int TABLE, imf_lookup LOOKUP, typename WEIGHTS>
    __device__ __forceinline__ void add(float2 (&sums)[POINTS], const model_type &model,
                                        unsigned origin, const WEIGHTS &weights) const {
#pragma unroll
        for (int which = 0; which < POINTS; which++) {
            const imf_offset at = offsets[which];
            float length, slope = model.phase_slope;
            if constexpr (KIND == IMF_MODEL_SERIES) {
                const float s = IMF_SERIES_VARIABLE(model, at.x, at.y, at.z, at.n);
                length = IMF_SERIES_POSITION(model, s);
            } else if constexpr (KIND == IMF_MODEL_ROOT) {
                length = fast_root(IMF_LEG_GROWTH(model.first, at.x, at.y, at.z, at.n) +
                                   model.first.length);
            } else {
                length = leg_change(model.first, at) + leg_change(model.second, at);
                slope += length * model.phase_curve;
            }
            add_point<TABLE, LOOKUP>(
                sums[which], origin,
                KIND == IMF_MODEL_SERIES ? length : model.position + length * model.position_slope,
                model.phase + length * slope, weights[which]);
        }
    }
};

/* The same thread where each point has its own aperture, which takes more registers. */
template <typename OWNER> struct weighing_thread : OWNER {
    using OWNER::OWNER;
    static constexpr int BLOCKS = OWNER::BLOCKS * 2 / 3, UNROLL = 1;
    static constexpr int ENTRIES = IMF_MIN(OWNER::ENTRIES, IMF_PLANE_GPU_BEAM_BINS);
    static constexpr bool WEIGHS = true;
};

/* How far a pulse's place in a point's aperture is from that of the tile's centre. */
static __device__ __forceinline__ float place_change(const imf_weight_model &model, imf_offset at) {
    float inverse_root;
    asm("rsqrt.approx.ftz.f32 %0, %1;"
        : "=f"(inverse_root)
        : "f"(IMF_WEIGHT_RADICAND(model, at.x, at.y, at.z, at.n)));
    return IMF_WEIGHT_CHANGE(model, at.x, at.y, at.z, inverse_root);
}

static __device__ __forceinline__ float smooth_weight(const imf_weight_model &model,
                                                      imf_offset at) {
    const float change = at.x * imf_weight_slope(&model, 0) + at.y * imf_weight_slope(&model, 1) +
                         at.z * imf_weight_slope(&model, 2);
    return IMF_CUBIC_AT(model.taper, change);
}

#endif
