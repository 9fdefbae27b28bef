/* The GPU's table of bins in shared memory: filling it, and the inner step that reads it. */
#ifndef IMF_KERNELS_SAR_LOOKUP_CUH
#define IMF_KERNELS_SAR_LOOKUP_CUH

#include "kernels/sar/backproject/exact.h"

/* The bins of one fast pair. */
typedef struct __align__(16) {
    int pulse, first_tap;
    short lowest, count; /* as in imf_pair */
    float weight;
} bin_window;

/* Each entry is one 16-byte load, which is all that a multiprocessor can give a point in the time
 * of its sine and cosine. A cubic takes two, half the table apart. */
template <int ENTRIES, imf_lookup LOOKUP> struct bin_table {
    static constexpr int BINS = LOOKUP == IMF_LOOKUP_CUBIC ? ENTRIES / 2 : ENTRIES;
    float4 entries[ENTRIES];
};

/* A float32 near `high` whose low half is `low` as a bfloat16. */
static __device__ __forceinline__ float pack_two(float high, float low) {
    const unsigned low_bits = (__float_as_uint(low) + 0x8000u) >> 16;
    const unsigned magnitude = max(__float_as_uint(fabsf(high)), 0x8000u);
    const unsigned high_bits = (magnitude + 0x8000u - low_bits) & 0xFFFF0000u;
    return copysignf(__uint_as_float(high_bits | low_bits), high);
}

/* One part (real or imaginary) of a B-spline segment, as a cubic in the fraction less a half. */
static __device__ __forceinline__ float4 spline_terms(float a, float b, float c, float d,
                                                      float weight) {
    const float outer = a + d, inner = b + c, outer_rise = d - a, inner_rise = c - b;
    return make_float4((outer + 23 * inner) * (weight / 48),
                       (outer_rise + 5 * inner_rise) * (weight / 8), (outer - inner) * (weight / 4),
                       (outer_rise - 3 * inner_rise) * (weight / 6));
}

/* A linear entry holds the line's value `bin` bins before its own, and its slope. */
template <int ENTRIES, imf_lookup LOOKUP>
static __device__ __forceinline__ void fill_entry(float4 *entry, const float2 *taps, float bin,
                                                  float weight) {
    const float2 a = taps[0], b = taps[1];
    if constexpr (LOOKUP == IMF_LOOKUP_LINEAR) {
        const float2 start = {a.x * weight, a.y * weight};
        const float2 slope = {fmaf(b.x, weight, -start.x), fmaf(b.y, weight, -start.y)};
        *entry = make_float4(start.x - bin * slope.x, start.y - bin * slope.y, slope.x, slope.y);
    } else {
        const float2 c = taps[2], d = taps[3];
        const float4 re = spline_terms(a.x, b.x, c.x, d.x, weight);
        const float4 im = spline_terms(a.y, b.y, c.y, d.y, weight);
        if constexpr (LOOKUP == IMF_LOOKUP_CUBIC) {
            entry[0] = re;
            entry[ENTRIES / 2] = im;
        } else {
            const float line = 3.0f / 16; /* Chebyshev's for the cube */
            *entry = make_float4(re.x, im.x, pack_two(re.y + line * re.w, re.z),
                                 pack_two(im.y + line * im.w, im.z));
        }
    }
}

/* Written out, since the compiler would branch around each load and so wait for each in turn. */
static __device__ __forceinline__ float2 load_if(bool wanted, const float2 *source) {
    float2 value = {0, 0};
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.nc.v2.f32 {%0, %1}, [%2]; }"
                 : "+f"(value.x), "+f"(value.y)
                 : "l"(source), "r"((int)wanted));
    return value;
}

/* LANES neighbouring threads fill `count` entries from consecutive taps. Lines start at the centre
 * bin, so that a look-up needs no fraction; or if CENTRED, in the middle of their own bin, as
 * splines do, which rounds less. */
template <int ENTRIES, imf_lookup LOOKUP, int LANES, bool CENTRED>
static __device__ __forceinline__ void fill_run(float4 *entries, const float2 *source, int count,
                                                int lowest, float weight) {
    constexpr int TAPS = LOOKUP == IMF_LOOKUP_LINEAR ? 2 : 4, AT_ONCE = 4 * 2 / TAPS;
#pragma unroll 1
    for (int first = (int)threadIdx.x % LANES; first < count; first += LANES * AT_ONCE) {
        float2 taps[AT_ONCE][TAPS];
#pragma unroll
        for (int i = 0; i < AT_ONCE * TAPS; i++)
            taps[i / TAPS][i % TAPS] = load_if(LANES * (i / TAPS) < count - first,
                                               source + first + (LANES * (i / TAPS) + i % TAPS));
        const float bin = (float)(lowest + first);
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            if (LANES * i < count - first)
                fill_entry<ENTRIES, LOOKUP>(entries + first + LANES * i, taps[i],
                                            CENTRED ? -0.5f : bin + (float)(LANES * i), weight);
    }
}

/* LANES neighbouring threads fill a pair's entries. A window may wrap around a periodic profile,
 * more than once. */
template <int ENTRIES, imf_lookup LOOKUP, int LANES, bool CENTRED>
static __device__ __forceinline__ void fill_window(float4 *entries, bin_window window,
                                                   const imf_backprojection &constants,
                                                   const imf_complex *profiles) {
    const float2 *profile = (const float2 *)profiles + window.pulse * constants.stride;
#pragma unroll 1
    for (int done = 0, tap = window.first_tap; done < window.count;
         done += constants.bins - tap, tap = 0)
        fill_run<ENTRIES, LOOKUP, LANES, CENTRED>(entries + done, profile + tap,
                                                  min(window.count - done, constants.bins - tap),
                                                  window.lowest + done, window.weight);
}

template <int LANES>
static __device__ __forceinline__ void prefetch_window(bin_window window,
                                                       const imf_backprojection &constants,
                                                       const imf_complex *profiles) {
    const float2 *profile = (const float2 *)profiles + window.pulse * constants.stride;
    const int line = 16, bin = (int)threadIdx.x % LANES * line; /* bins in 128 bytes */
    if (bin < window.count + line && window.first_tap + bin < constants.bins)
        asm volatile("prefetch.global.L2 [%0];" : : "l"(profile + window.first_tap + bin));
}

/* Adding this rounds a float32 below 2^22 to a whole number, which its low bits then hold. */
#define ROUNDER 0x1.8p23f
#define ROUNDER_BITS 0x4B400000u

/* The shared-memory address to which a rounded position's bits are added, times 16. */
static __device__ __forceinline__ unsigned table_origin(const float4 *entries, int lowest) {
    return (unsigned)__cvta_generic_to_shared(entries) - 16 * (ROUNDER_BITS + (unsigned)lowest);
}

static __device__ __forceinline__ float4 load_entry(unsigned address) {
    float4 entry;
    asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(entry.x), "=f"(entry.y), "=f"(entry.z), "=f"(entry.w)
                 : "r"(address));
    return entry;
}

/* What a model adds to its positions: the splines' are counted from the middle of a bin. */
template <imf_lookup LOOKUP>
constexpr float POSITION_SHIFT = LOOKUP == IMF_LOOKUP_LINEAR ? 0 : -0.5f;

/* From a centred entry. `rounded` is a position plus ROUNDER, and `f` what that rounded off. */
template <int ENTRIES, imf_lookup LOOKUP>
static __device__ __forceinline__ float2 look_up_near(unsigned origin, float rounded, float f) {
    const unsigned address = origin + 16 * __float_as_uint(rounded);
    const float4 first = load_entry(address);
    if constexpr (LOOKUP == IMF_LOOKUP_LINEAR) {
        return {first.x + f * first.z, first.y + f * first.w};
    } else if constexpr (LOOKUP == IMF_LOOKUP_CUBIC) {
        const float4 second = load_entry(address + 16 * (ENTRIES / 2));
        return {first.x + f * (first.y + f * (first.z + f * first.w)),
                second.x + f * (second.y + f * (second.z + f * second.w))};
    } else {
        return {first.x + f * (first.z + f * __uint_as_float(__float_as_uint(first.z) << 16)),
                first.y + f * (first.w + f * __uint_as_float(__float_as_uint(first.w) << 16))};
    }
}

template <int ENTRIES, imf_lookup LOOKUP>
static __device__ __forceinline__ float2 look_up(unsigned origin, float position) {
    if constexpr (LOOKUP == IMF_LOOKUP_LINEAR) {
        const float4 line = load_entry(origin + 16 * __float_as_uint(__fadd_rd(position, ROUNDER)));
        return {line.x + position * line.z, line.y + position * line.w};
    } else {
        const float rounded = position + ROUNDER;
        return look_up_near<ENTRIES, LOOKUP>(origin, rounded, position - (rounded - ROUNDER));
    }
}

static __device__ __forceinline__ void add_turned(float2 &sum, float2 value, float sine,
                                                  float cosine) {
    sum.x = fmaf(-value.y, sine, fmaf(value.x, cosine, sum.x));
    sum.y = fmaf(value.x, sine, fmaf(value.y, cosine, sum.y));
}

/* Stands in for an array of weights that are all 1, and costs nothing. */
struct even_weights {
    __device__ float operator[](int) const {
        return 1;
    }
};

template <int ENTRIES, imf_lookup LOOKUP>
static __device__ __forceinline__ void add_point(float2 &sum, unsigned origin, float position,
                                                 float radians, float weight) {
    add_turned(sum, look_up<ENTRIES, LOOKUP>(origin, position), __sinf(radians) * weight,
               __cosf(radians) * weight);
}

/* The same for an exact place, straight from the profile. */
static __device__ __forceinline__ void add_place(float2 &sum, const imf_complex *profile,
                                                 imf_place place, float weight, bool cubic) {
    const float2 *taps = (const float2 *)profile + place.first_tap;
    const float rest = 1 - place.fraction;
    const float spline[4] = IMF_SPLINE_WEIGHTS(place.fraction, rest);
    const float line[4] = {rest, place.fraction};
    float2 value = {0, 0};
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        if (cubic || tap < 2) {
            const float2 bin = __ldg(taps + tap);
            value.x += bin.x * (cubic ? spline[tap] : line[tap]);
            value.y += bin.y * (cubic ? spline[tap] : line[tap]);
        }
    }
    float sine, cosine;
    sincospif(2 * place.turns, &sine, &cosine);
    add_turned(sum, value, sine * weight, cosine * weight);
}

#endif
