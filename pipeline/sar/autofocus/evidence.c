/* Whether a correction removes an error, or only bends the scene into something sharper.
 *
 * Any echo can be "focused" by undoing its phase: two reflectors then merge, and noise becomes a
 * target. But whatever in the scene turns the echo's phase from pulse to pulse also makes it fade,
 * while an error of the radar leaves its size alone, and is the same at all ranges. The estimate is
 * fitted to neither fact, so they are evidence. */
#include "pipeline/sar/autofocus/tracker.h"
#include "pipeline/sar/sources/collection.h"

enum { MOST_LAGS = 96 };
/* Points nearer than this many bins in range may hold the same targets. */
static const double SAME_RANGE_BINS = 4;
/* Of the loss to the fading. Gaussian clutter and noise give about 5, and a few targets at one
 * range seldom 10. Less will do if two halves of the ranges agree in it. */
static const double CONVINCING = 10.5, CONFIRMED = 7, CONFIRMED_TIMES_AGREEMENT = 5;
/* Of the power. Beyond it, the fading of two targets is lost in that of the noise. */
static const double MOST_NOISE = 0.3;
/* The share of their own fading that two halves may seem to have in common by chance. */
static const double CHANCE_SHARE = 0.25;
static const double LEAST_BALANCE = 0.02;
static const double STEADY = 0.02;                     /* the fading that even a long wall has */
static const double IN_FOCUS = 0.5, LONE_TARGET = 0.4; /* coherences */

/* What the points add up to. */
typedef struct {
    imf_complex means[IMF_MOST_CHIP_POINTS];
    float weights[IMF_MOST_CHIP_POINTS];
    int halves[IMF_MOST_CHIP_POINTS]; /* 0 or 1; each range lies in one */
    double balance;                   /* the weaker half's strength over the other's */
    double overfit;                   /* how much fading the choice of the points may hide */
} witnesses;

static bool share_range(const imf_tracker *t, int a, int b) {
    const imf_vector way = imf_minus(t->points[a].at, t->points[b].at);
    return fabs(imf_dot(way, t->points[a].look) * t->bins_per_m) < SAME_RANGE_BINS;
}

static void call_witnesses(const imf_tracker *t, witnesses *w) {
    double strengths[2] = {0}, squares = 1e-300, incoherent = 0;
    for (int k = 0; k < t->point_count; k++) {
        const double coherence = imf_coherence_of(t, k);
        w->means[k] = imf_add_scaled((imf_complex){0, 0}, imf_value_of(t, k), 1 / (float)t->span);
        w->weights[k] = (float)(1 / (1.1 - coherence));
        int same = 0;
        while (same < k && !share_range(t, same, k))
            same++;
        w->halves[k] = same < k ? w->halves[same] : strengths[1] < strengths[0];
        const double strength = w->weights[k] * imf_power_of(w->means[k]);
        strengths[w->halves[k]] += strength;
        squares += strength * strength;
        incoherent += strength * (1 - coherence);
    }
    w->balance = fmin(strengths[0], strengths[1]) / (fmax(strengths[0], strengths[1]) + 1e-300);
    /* Many weak points can be chosen to add up to anything over a few pulses. */
    const double total = strengths[0] + strengths[1] + 1e-300;
    w->overfit = 6 * incoherent / total * pow(total * total / squares / (double)t->pulses, 2);
}

/* The points' joint echo in each pulse, without the correction. */
typedef struct {
    imf_complex *values; /* over `expected` */
    float *sizes;
    float *expected; /* the size that it would have if it never faded; 0 where no point is seen */
} joint_echo;

/* Joins one half, or all points if `half` is -1, in the scratch of the point `half` + 1. Each point
 * counts by its value in the other pulses, so that no pulse vouches for itself. */
static joint_echo join(const imf_tracker *t, const witnesses *w, int half) {
    imf_complex *values = t->scratch + (size_t)(half + 1) * t->scratch_size;
    float *sizes = &values[t->pulses].re;
    const joint_echo joint = {values, sizes, sizes + t->pulses};
    const float share = 1 / (float)t->span;
#pragma omp parallel for num_threads(t->threads)
    for (size_t p = 0; p < t->pulses; p++) {
        imf_complex sum = {0, 0};
        float power = 0;
        for (int k = 0; k < t->point_count; k++) {
            const imf_complex gate = t->gates[(size_t)k * t->pulses + p].at[IMF_PROMPT];
            if ((half >= 0 && w->halves[k] != half) || (gate.re == 0 && gate.im == 0))
                continue;
            sum = imf_add_scaled(sum, imf_lead(gate, imf_add_scaled(w->means[k], gate, -share)),
                                 w->weights[k]);
            power += w->weights[k] * imf_power_of(w->means[k]);
        }
        joint.expected[p] = sqrtf(power);
        sum = imf_complex_product(sum, imf_phasor(imf_wrap_angle(imf_phase_along_sight(t, p))));
        joint.values[p] =
            imf_add_scaled((imf_complex){0, 0}, sum, power > 0 ? 1 / joint.expected[p] : 0);
        joint.sizes[p] = hypotf(joint.values[p].re, joint.values[p].im);
    }
    return joint;
}

/* The shares of what two echoes have in common that are gone between pulses some way apart: of
 * their sizes alone, and of their power. A steady turn costs nothing, as it only moves the image.
 */
typedef struct {
    double fading, loss;
} change;

static change change_over(const imf_tracker *t, joint_echo a, joint_echo b, size_t lag) {
    double at_once = 1e-300, faded = 0, products = 1e-300, sums[4] = {0};
    for (size_t p = lag, q = 0; p < t->pulses; p++, q++) {
        const double usual[4] = {a.expected[p], a.expected[q], b.expected[p], b.expected[q]};
        if (!(usual[0] * usual[1] * usual[2] * usual[3] > 0))
            continue;
        faded += (a.sizes[p] * usual[1] - a.sizes[q] * usual[0]) *
                 (b.sizes[p] * usual[3] - b.sizes[q] * usual[2]) /
                 (usual[0] * usual[2] + usual[1] * usual[3]);
        at_once += ((double)a.sizes[p] * b.sizes[p] + (double)a.sizes[q] * b.sizes[q]) / 2;
        products += (double)a.sizes[p] * b.sizes[q] + (double)b.sizes[p] * a.sizes[q];
        const imf_complex across = imf_add_scaled(imf_lead(a.values[p], b.values[q]),
                                                  imf_lead(b.values[p], a.values[q]), 1);
        const imf_complex together = imf_add_scaled(imf_lead(a.values[p], b.values[p]),
                                                    imf_lead(a.values[q], b.values[q]), 1);
        sums[0] += across.re;
        sums[1] += across.im;
        sums[2] += together.re;
        sums[3] += together.im;
    }
    const double alike = hypot(sums[2], sums[3]) / 2 / at_once, fading = faded / at_once;
    const double kept = hypot(sums[0], sums[1]) / products * (1 - fading) / alike;
    return alike > 0 ? (change){fading, 1 - kept * kept} : (change){0, 0};
}

/* By lags up to half the aperture. An antenna's pattern fades slowly and a blur may build up
 * slowly, so each lag has only the worst fading up to it. */
typedef struct {
    change at[MOST_LAGS];
    int count;
    double returning; /* the most fading that a longer lag undoes, as under a row of targets */
} changes;

static changes changes_of(const imf_tracker *t, joint_echo a, joint_echo b) {
    changes found = {0};
    double worst = 0;
    for (size_t lag = 1; lag <= t->span / 2 && found.count < MOST_LAGS; lag += 1 + lag / 3) {
        const change now = change_over(t, a, b, lag);
        worst = fmax(worst, now.fading);
        found.returning = fmax(found.returning, worst - now.fading);
        found.at[found.count++] = (change){worst, now.loss};
    }
    return found;
}

/* The power of a profile over that of its change across two bins, as the gates read them. It is the
 * same for targets and for noise. */
static double flatness_of_profiles(const imf_tracker *t) {
    const size_t chips = (size_t)t->point_count * t->pulses, stride = IMF_DIV_UP(chips, 256) | 1;
    double power = 0, slopes = 1e-300;
    for (size_t i = 0; i < chips; i += stride) {
        const imf_complex *taps = t->chips[i].taps;
        imf_complex read[IMF_CHIP_TAPS];
        for (int n = 1; n + 1 < IMF_CHIP_TAPS; n++)
            read[n] = imf_add_scaled(imf_add_scaled(taps[n - 1], taps[n + 1], 1), taps[n], 4);
        for (int n = 2; n + 2 < IMF_CHIP_TAPS; n++) {
            power += imf_power_of(read[n]);
            slopes += imf_power_of(imf_add_scaled(read[n + 1], read[n - 1], -1));
        }
    }
    return power / slopes;
}

/* The share of the joint echo that is noise or spread clutter. The late gates less the early ones
 * are the upper half of the band less the lower, in which a target cancels and those do not. */
static double noise_share(const imf_tracker *t, const witnesses *w) {
    double power = 1e-300, difference = 0, re = 0, im = 0;
    for (size_t p = 0; p < t->pulses; p++) {
        imf_complex sum = {0, 0}, slope = {0, 0};
        for (int k = 0; k < t->point_count; k++) {
            const imf_complex *at = t->gates[(size_t)k * t->pulses + p].at;
            const imf_complex across = imf_add_scaled(at[IMF_LATE], at[IMF_EARLY], -1);
            sum = imf_add_scaled(sum, imf_lead(at[IMF_PROMPT], w->means[k]), w->weights[k]);
            slope = imf_add_scaled(slope, imf_lead(across, w->means[k]), w->weights[k]);
        }
        power += imf_power_of(sum);
        difference += imf_power_of(slope);
        re += imf_lead(slope, sum).re;
        im += imf_lead(slope, sum).im;
    }
    /* A target that is not quite centred leaves a multiple of itself. */
    return flatness_of_profiles(t) * (difference - (re * re + im * im) / power) / power;
}

static double agreement_of(const imf_tracker *t, joint_echo a, joint_echo b) {
    double re = 0, im = 0, power_a = 1e-100, power_b = 1e-100;
    for (size_t p = 0; p < t->pulses; p++) {
        const imf_complex lead = imf_lead(a.values[p], b.values[p]);
        re += lead.re;
        im += lead.im;
        power_a += imf_power_of(a.values[p]);
        power_b += imf_power_of(b.values[p]);
    }
    return (re * re + im * im) / (power_a * power_b);
}

/* With a share of noise taken out of both. Noise alone fades as Rice's distribution says, but only
 * on average, so some of its fading stays as a margin. */
static double best_of(const imf_tracker *t, const changes *found, double noise, double overfit) {
    const double signal = 1 - noise, noise_fading = 0.5 * noise * (1 - 0.57 * noise);
    const double margin = 1.7 * noise_fading / sqrt((double)t->span) / signal + overfit + 1e-6;
    double best = 0;
    for (const change *at = found->at; at < found->at + found->count; at++) {
        const double fading = fmax(fmax(at->fading, found->returning) - noise_fading, 0);
        const double loss = 1 - (1 - at->loss) / (signal * signal);
        best = fmax(best, loss / (fading / pow(signal, 1.5) + margin));
    }
    return best;
}

/* Two halves of the ranges may each fade in their own way, and yet lose the same phase. One that
 * holds only the other's sidelobes, or fades along with it, is no witness. */
static bool ranges_confirm(const imf_tracker *t, const witnesses *w, const changes *own) {
    const joint_echo a = join(t, w, 0), b = join(t, w, 1);
    const double needed =
        fmax(CONFIRMED, CONFIRMED_TIMES_AGREEMENT / (agreement_of(t, a, b) + 1e-9));
    if (w->balance < LEAST_BALANCE || needed > 2 * CONFIRMED)
        return false;
    const changes common = changes_of(t, a, b);
    for (int lag = 0; lag < common.count; lag++) {
        const double fading = fmax(common.at[lag].fading, common.returning);
        const double chance = CHANCE_SHARE * own->at[lag].fading + w->overfit;
        if (fading < 0.75 * fmax(own->at[lag].fading, own->returning) &&
            common.at[lag].loss > needed * (fading + chance))
            return true;
    }
    return false;
}

static double range_to(const imf_tracker *t, imf_vector point, size_t pulse) {
    const imf_pulse *antennas = &t->echoes->pulses[t->stand_ins[pulse]];
    return imf_pulse_range(antennas, point) + antennas->ref;
}

/* A straight wall or fence sends back a plane wave, which hardly fades, and which looks like a
 * point whose error undoes the whole curve of its wavefront. The curves are compared over a lag at
 * which that is about a radian. */
static bool is_plane_wave(const imf_tracker *t, joint_echo echo) {
    const imf_vector point = t->points[0].at;
    const size_t middle = t->pulses / 2, reach = t->pulses / 4;
    const double curve =
        t->radians_per_m * (range_to(t, point, middle + reach) +
                            range_to(t, point, middle - reach) - 2 * range_to(t, point, middle));
    const double share = fmin(1 / sqrt(fabs(curve) + 1e-9), 1);
    const size_t lag = (size_t)ceil(share * (double)reach);
    const double expected = curve * pow((double)lag / (double)reach, 2);
    double re = 0, im = 0, sizes = 1e-300;
    for (size_t p = lag; p + lag < t->pulses; p++) {
        const imf_complex *at = echo.values + p;
        const imf_complex bend = imf_lead(imf_lead(at[lag], at[0]), imf_lead(at[0], *(at - lag)));
        re += bend.re;
        im += bend.im;
        sizes += hypotf(bend.re, bend.im);
    }
    return fabs(expected) < 4 && hypot(re, im) > 0.4 * sizes &&
           fabs(imf_wrap_angle(atan2(im, re) - expected)) < 0.35 * fabs(expected);
}

bool imf_echoes_show_error(imf_tracker *t) {
    witnesses w = {0};
    call_witnesses(t, &w);
    const joint_echo all = join(t, &w, -1);
    const changes own = changes_of(t, all, all);
    if (own.count > 0 && own.at[own.count - 1].fading > STEADY && is_plane_wave(t, all))
        return false;
    if (best_of(t, &own, 0, w.overfit) > CONVINCING)
        return true;
    const double noise = noise_share(t, &w);
    /* Neighbouring pulses of pure noise have nothing in common, and under a smooth error they have.
     */
    const double most_noise = own.at[0].loss < 0.85 ? 1.5 * MOST_NOISE : MOST_NOISE;
    if (noise < most_noise && best_of(t, &own, noise, w.overfit) > CONVINCING)
        return true;
    return ranges_confirm(t, &w, &own);
}

bool imf_blurs_sharp_point(const imf_tracker *t) {
    for (int k = 0; k < t->point_count; k++)
        if (t->first_coherences[k] > IN_FOCUS &&
            imf_coherence_of(t, k) < t->first_coherences[k] / 2)
            return true;
    return false;
}

bool imf_has_two_targets(const imf_tracker *t) {
    int first = -1;
    for (int k = 0; k < t->point_count; k++) {
        if (imf_coherence_of(t, k) < LONE_TARGET)
            continue;
        first = first < 0 ? k : first;
        const double apart = imf_distance(t->points[k].at, t->points[first].at);
        if (k > first && (t->bins_per_m == 0 || apart * fabs(t->bins_per_m) > SAME_RANGE_BINS))
            return true;
    }
    return false;
}
