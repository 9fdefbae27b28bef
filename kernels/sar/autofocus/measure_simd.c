#include "kernels/sar/autofocus/measure.h"

#include "kernels/sar/backproject/exact.h"
#include "kernels/sar/detect.h"
#include "kernels/sar/vcomplex.h"

enum { BATCH = 64 };

typedef float octet __attribute__((vector_size(sizeof(imf_gates)), aligned(4), may_alias));

typedef struct {
    int taps[BATCH]; /* the first that the early gate reads */
    float turns[BATCH], weights[4][BATCH], cosines[BATCH], sines[BATCH];
} pulse_batch;

IMF_INLINE double range_of(const imf_flight *flight, size_t pulse, const double point[3],
                           bool bistatic) {
    const double tx[3] = {flight->tx[0][pulse], flight->tx[1][pulse], flight->tx[2][pulse]};
    const double rx[3] = {flight->rx[0][pulse], flight->rx[1][pulse], flight->rx[2][pulse]};
    const double x = point[0] - flight->shift[0][pulse], y = point[1] - flight->shift[1][pulse];
    const double z = point[2] - flight->shift[2][pulse], path = imf_distance(tx, x, y, z);
    return (bistatic ? (path + imf_distance(rx, x, y, z)) / 2 : path) - flight->ref[pulse];
}

void IMF_SIMD(imf_find_ranges)(const imf_flight *flight, const double point[3],
                               double *restrict ranges) {
    const imf_flight f = *flight;
    for (size_t p = 0; p < f.count; p++)
        ranges[p] = range_of(&f, p, point, true);
}

IMF_INLINE void place_batch_of(const imf_flight *flight, const double point[3],
                               const double *origins, size_t first, int count, bool bistatic,
                               pulse_batch *restrict batch) {
    const imf_flight f = *flight;
    const double at[3] = {point[0], point[1], point[2]};
    float positions[BATCH];
    for (int i = 0; i < count; i++) {
        const size_t p = first + (size_t)i;
        const double range = range_of(&f, p, at, bistatic);
        positions[i] = (float)(range * f.bins_per_m[p] - origins[p]);
        batch->turns[i] = (float)imf_wrap_turns(
            range * (f.turns_per_m[p] + range * f.turns_per_m2) - f.phase[p] * (0.5 / IMF_PI));
    }
    for (int i = 0; i < count; i++) {
        const bool inside = (positions[i] >= 2) & (positions[i] < IMF_CHIP_TAPS - 4);
        const float position = inside ? positions[i] : 2;
        const int below = (int)position;
        const float fraction = position - (float)below, rest = 1 - fraction;
        const float weights[4] = IMF_SPLINE_WEIGHTS(fraction, rest);
        batch->taps[i] = below - 2;
        for (int tap = 0; tap < 4; tap++)
            batch->weights[tap][i] = inside ? weights[tap] : 0;
    }
}

static void turn_batch(pulse_batch *batch) {
    const rotor_terms terms = rotor_terms_of(1, false);
    for (int i = 0; i < BATCH; i += IMF_LANES) {
        const vcomplex turn = rotor(&terms, vf_load(batch->turns + i), false);
        vf_store(batch->cosines + i, turn.re);
        vf_store(batch->sines + i, turn.im);
    }
}

/* Neighbouring gates read neighbouring taps with the same weights, so they share one vector. */
static float read_batch(const pulse_batch *batch, const imf_chip *chips, int count,
                        imf_gates *gates) {
    const octet signs = {-1, 1, -1, 1, -1, 1, -1, 1};
    octet energy = {0};
    for (int i = 0; i < count; i++) {
        const imf_complex *taps = chips[i].taps + batch->taps[i];
        octet sum = {0};
        for (int tap = 0; tap < 4; tap++)
            sum += batch->weights[tap][i] * *(const octet *)(taps + tap);
        const octet swapped = {sum[1], sum[0], sum[3], sum[2], sum[5], sum[4], sum[7], sum[6]};
        *(octet *)(gates + i) = sum * batch->cosines[i] + swapped * (signs * batch->sines[i]);
        energy += sum * sum;
    }
    return energy[2 * IMF_PROMPT] + energy[2 * IMF_PROMPT + 1];
}

double IMF_SIMD(imf_follow)(const imf_flight *flight, const double point[3], const imf_chip *chips,
                            const double *origins, imf_gates *gates) {
    pulse_batch batch = {0};
    double energy = 0;
    for (size_t first = 0; first < flight->count; first += BATCH) {
        const int count = (int)IMF_MIN(flight->count - first, (size_t)BATCH);
        if (flight->bistatic)
            place_batch_of(flight, point, origins, first, count, true, &batch);
        else
            place_batch_of(flight, point, origins, first, count, false, &batch);
        turn_batch(&batch);
        energy += read_batch(&batch, chips + first, count, gates + first);
    }
    return energy;
}

void IMF_SIMD(imf_smooth_gates)(const imf_gates *gates, size_t pulses, imf_gates *knots,
                                size_t knot_count) {
    const double spacing = (double)(pulses - 1) / (double)(knot_count - 1);
    const float step = (float)(1 / spacing);
    octet carried = {0};
    float carried_weight = 0;
    for (size_t j = 0, p = 0; j + 1 < knot_count; j++) {
        const size_t end = j + 2 == knot_count ? pulses : (size_t)((double)(j + 1) * spacing) + 1;
        const float count = (float)(end - p), start = (float)((double)p / spacing - (double)j);
        const float rising_weight = count * (start + step * (count - 1) / 2);
        octet all = {0}, rising = {0};
        for (int i = 0; p < end; p++, i++) {
            all += *(const octet *)(gates + p);
            rising += *(const octet *)(gates + p) * (start + step * (float)i);
        }
        *(octet *)(knots + j) =
            (carried + all - rising) * (1 / (carried_weight + count - rising_weight));
        carried = rising;
        carried_weight = rising_weight;
    }
    *(octet *)(knots + knot_count - 1) = carried * (1 / carried_weight);
}

imf_complex IMF_SIMD(imf_correlate_chips)(const imf_chip *now, const imf_chip *before, int lag) {
    enum { SPAN = IMF_CHIP_TAPS - 8 };
    float re = 0, im = 0;
    if (lag < -4 || lag > 4)
        return (imf_complex){0, 0};
    const float *a = &now->taps[4].re, *b = &before->taps[4 + lag].re;
#pragma omp simd reduction(+ : re, im) simdlen(8)
    for (int t = 0; t < SPAN; t++) {
        const float x = a[2 * t] * b[2 * t] + a[2 * t + 1] * b[2 * t + 1];
        const float y = a[2 * t + 1] * b[2 * t] - a[2 * t] * b[2 * t + 1];
        const float size = sqrtf(x * x + y * y);
        re += x * size;
        im += y * size;
    }
    const double root = sqrt(sqrt((double)re * re + (double)im * im)) + 1e-30;
    return (imf_complex){(float)(re / root), (float)(im / root)};
}

void IMF_SIMD(imf_sum_pixels)(const imf_complex *image, size_t first, size_t count,
                              imf_pixel_sums *sums) {
    const float *parts = &image[first].re;
    double total = 0, decibels = 0, squared = 0;
    float brightest = 0;
#pragma omp simd reduction(+ : total, decibels, squared) reduction(max : brightest)
    for (size_t i = 0; i < count; i++) {
        const float power = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1];
        total += power;
        decibels += (double)power * imf_decibels_of(power);
        squared += (double)power * power;
        brightest = IMF_MAX(brightest, power);
    }
    sums->power += total;
    sums->power_decibels += decibels;
    sums->power_squared += squared;
    for (size_t i = first; brightest > sums->brightest && i < first + count; i++)
        if (imf_power_of(image[i]) > sums->brightest) {
            sums->brightest = imf_power_of(image[i]);
            sums->brightest_at = i;
        }
}
