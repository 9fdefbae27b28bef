/* The points that one GPU thread owns under each range model, and how it adds a pulse to them. */
#ifndef IMF_KERNELS_SAR_THREADS_CUH
#define IMF_KERNELS_SAR_THREADS_CUH

#include "kernels/sar/backproject/lookup.cuh"
#include "kernels/sar/backproject/models.h"
#include "kernels/sar/backproject/tile.h"

/* A thread owns every fourth pixel of one column. The eight threads that share an access to shared
 * memory form a patch of 4 x 2 pixels: whatever the look direction, their bins lie close enough
 * together to fall in different banks. */
template <imf_range_model KIND> struct plane_thread {
    using model_type = imf_plane_model;
    static constexpr imf_range_model MODEL = KIND;
    static constexpr int THREADS = 256, ROW_STEP = THREADS / IMF_PLANE_WIDTH;
    static constexpr int POINTS = IMF_PLANE_GPU_ROWS / ROW_STEP, UNROLL = 1;
    static constexpr int ENTRIES = IMF_PLANE_GPU_BINS, BLOCKS = 3, FILL_LANES = 32;
    static constexpr bool CLIPS = false;
    float i, shift; /* its pixels are at j = shift - 30, shift - 26, ... shift + 30 */
    unsigned first_index, index_step;
    int real_points;

    static __device__ int column() {
        return (int)(threadIdx.x % 128 / 8 * 4 + threadIdx.x % 4);
    }
    static __device__ int first_row() {
        return (int)(threadIdx.x / 4 % 2 + threadIdx.x / 128 * 2);
    }
    static __device__ imf_point point(const imf_backprojection &constants, const imf_tile &tile,
                                      int which) {
        return imf_tile_point(&constants, &tile, column(), ROW_STEP * which + first_row(), 0);
    }
    /* A bit for each point that is inside the beam. */
    static __device__ __forceinline__ unsigned seen_by(const imf_backprojection &constants,
                                                       const imf_tile &tile, const imf_look &look) {
        const imf_point first = point(constants, tile, 0);
        unsigned seen = 0;
#pragma unroll
        for (int which = 0; which < POINTS; which++) {
            const double y = first.at[1] + ROW_STEP * which * constants.grid.y.step;
            seen |= (unsigned)(imf_beam_sees(&look, first.at[0], y, first.at[2]) != 0) << which;
        }
        return seen;
    }
    static __device__ model_type model_of(const imf_backprojection &constants, const imf_pair &pair,
                                          float position_shift) {
        model_type model =
            imf_plane_model_of(&constants, KIND, &pair, IMF_PLANE_GPU_ROWS / 2, 2 * IMF_PI);
        model.position[0] += position_shift;
        if (KIND == IMF_MODEL_PLANE)
            model.phase[0] -= position_shift * model.phase[1];
        return model;
    }

    __device__ plane_thread(const imf_backprojection &constants, const imf_tile &tile) {
        const int centre = tile.size[0] / 2;
        i = (float)(min(column(), tile.size[0] - 1) - centre);
        shift = (float)first_row() - ROW_STEP / 2.0f;
        first_index = (unsigned)point(constants, tile, 0).index;
        index_step = ROW_STEP * (unsigned)constants.grid.x.count;
        real_points =
            column() < tile.size[0] ? (tile.size[1] + ROW_STEP - 1 - first_row()) / ROW_STEP : 0;
    }

    __device__ unsigned index(int which) const {
        return which < real_points ? first_index + which * index_step : IMF_NO_POINT;
    }

    template <imf_lookup LOOKUP>
    __device__ __forceinline__ void add(float2 (&sums)[POINTS], const model_type &model,
                                        unsigned origin) const {
        float phase[3] = IMF_CUBIC_IN_COLUMN(model.phase, i);
        float position[3] = IMF_CUBIC_IN_COLUMN(model.position, i);
        const float cube = model.phase[9];
        /* Taylor's shift by Horner's scheme */
        phase[2] += shift * cube, phase[1] += shift * phase[2], phase[0] += shift * phase[1];
        phase[2] += shift * cube, phase[1] += shift * phase[2];
        phase[2] += shift * cube;
        position[1] += shift * position[2], position[0] += shift * position[1];
        position[1] += shift * position[2];
#pragma unroll
        for (int step = 0; step < POINTS / 2; step++) { /* rows +j and -j share their even terms */
            const float j = (float)(ROW_STEP * step) + ROW_STEP / 2.0f;
            const float even = phase[0] + j * j * phase[2], odd = phase[1] + j * j * cube;
            const float middle = position[0] + j * j * position[2];
#pragma unroll
            for (int side = 0; side < 2; side++) {
                const float row = side ? -j : j, bins = fmaf(row, position[1], middle);
                const float radians = KIND == IMF_MODEL_PLANE
                                          ? fmaf(bins, model.phase[1], model.phase[0])
                                          : fmaf(row, odd, even);
                add_point<ENTRIES, LOOKUP>(sums[side ? POINTS / 2 - 1 - step : POINTS / 2 + step],
                                           origin, bins, radians);
            }
        }
    }
};

static __device__ __forceinline__ float fast_root(float value) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
}

static __device__ __forceinline__ float leg_change(const imf_leg_model &leg, float4 offset) {
    const float growth = IMF_LEG_GROWTH(leg, offset.x, offset.y, offset.z, offset.w);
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
    static constexpr bool CLIPS = false;
    float4 offsets[POINTS]; /* x, y, z and n of models.h */
    unsigned indices[POINTS];

    static __device__ imf_point point(const imf_backprojection &constants, const imf_tile &tile,
                                      int which) {
        return imf_tile_slot(&constants, &tile, which * THREADS + (int)threadIdx.x);
    }
    static __device__ __forceinline__ unsigned seen_by(const imf_backprojection &constants,
                                                       const imf_tile &tile, const imf_look &look) {
        unsigned seen = 0;
#pragma unroll 2
        for (int which = 0; which < POINTS; which++) {
            const imf_point own = point(constants, tile, which);
            seen |= (unsigned)(imf_beam_sees(&look, own.at[0], own.at[1], own.at[2]) != 0) << which;
        }
        return seen;
    }
    static __device__ model_type model_of(const imf_backprojection &constants, const imf_pair &pair,
                                          float position_shift) {
        model_type model = imf_point_model_of(&constants, KIND, &pair, 2 * IMF_PI);
        model.position += position_shift;
        if (KIND == IMF_MODEL_SERIES)
            model.phase -= position_shift * model.phase_slope;
        return model;
    }

    __device__ points_thread(const imf_backprojection &constants, const imf_tile &tile) {
#pragma unroll
        for (int which = 0; which < POINTS; which++) {
            const imf_point own = point(constants, tile, which);
            const double x = own.at[0] - tile.centre[0], y = own.at[1] - tile.centre[1];
            const double z = own.at[2] - tile.centre[2];
            offsets[which] = {(float)x, (float)y, (float)z, (float)(x * x + y * y + z * z)};
            indices[which] = own.real ? (unsigned)own.index : IMF_NO_POINT;
        }
    }

    __device__ unsigned index(int which) const {
        return indices[which];
    }

    template <imf_lookup LOOKUP>
    __device__ __forceinline__ void add(float2 (&sums)[POINTS], const model_type &model,
                                        unsigned origin) const {
#pragma unroll
        for (int which = 0; which < POINTS; which++) {
            const float4 at = offsets[which];
            float length, slope = model.phase_slope;
            if constexpr (KIND == IMF_MODEL_SERIES) {
                const float s = IMF_SERIES_VARIABLE(model, at.x, at.y, at.z, at.w);
                length = IMF_SERIES_POSITION(model, s);
            } else if constexpr (KIND == IMF_MODEL_ROOT) {
                length = fast_root(IMF_LEG_GROWTH(model.first, at.x, at.y, at.z, at.w) +
                                   model.first.length);
            } else {
                length = leg_change(model.first, at) + leg_change(model.second, at);
                slope += length * model.phase_curve;
            }
            add_point<ENTRIES, LOOKUP>(
                sums[which], origin,
                KIND == IMF_MODEL_SERIES ? length : model.position + length * model.position_slope,
                model.phase + length * slope);
        }
    }
};

/* The same thread under a beam limit, where it needs more registers. */
template <typename OWNER> struct clipping_thread : OWNER {
    using OWNER::OWNER;
    static constexpr int BLOCKS = OWNER::BLOCKS * 2 / 3, UNROLL = 1;
    static constexpr bool CLIPS = true;

    /* Adds a pulse, and its weight, to those points alone that are inside its beam. */
    template <imf_lookup LOOKUP>
    __device__ __forceinline__ void
    add_clipped(float2 (&sums)[OWNER::POINTS], float (&coverage)[OWNER::POINTS],
                const typename OWNER::model_type &model, unsigned origin, unsigned seen,
                float weight) const {
        float2 terms[OWNER::POINTS] = {};
        this->template add<LOOKUP>(terms, model, origin);
#pragma unroll
        for (int which = 0; which < OWNER::POINTS; which++) {
            if (seen >> which & 1) {
                sums[which].x += terms[which].x;
                sums[which].y += terms[which].y;
                coverage[which] += weight;
            }
        }
    }
};

#endif
