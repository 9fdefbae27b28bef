/* Windows over samples and over pulses, and the limits of the beam. */
#include <stdlib.h>

#include "pipeline/core/words.h"
#include "pipeline/sar/design/apertures.h"
#include "pipeline/sar/setup/steps.h"

typedef enum { WINDOW_NONE, WINDOW_TAYLOR, WINDOW_HANN, WINDOW_HAMMING, WINDOW_KAISER } window_kind;
enum { TAPER_AUTO, TAPER_YES, TAPER_NO };
enum { TAYLOR_NBAR = 5 };

static const double TAYLOR_DB = 35, WIDE_APERTURE = 45 * IMF_DEGREE;

static imf_status check_squint(const char *text, imf_error *error) {
    double degrees;
    if (strcmp(text, "auto") == 0 ||
        (imf_parse_numbers(text, ':', &degrees, 1) == 1 && fabs(degrees) <= 89))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected auto, or degrees from -89 to 89");
}

static const imf_param params[] = {
    {"window", IMF_PARAM_CHOICE, "none|taylor|hann|hamming|kaiser", "taylor",
     .help = "The taper over frequencies and over pulses, which trades resolution for lower "
             "sidelobes. Taylor's is 35 dB with nbar 5."},
    {"kaiser-beta", IMF_PARAM_REAL, "BETA", "5", 0, 40, .help = "The shape of --window kaiser."},
    {"taper-pulses", IMF_PARAM_CHOICE, "auto|yes|no", "auto",
     .help = "Whether the window also runs across the pulses. auto tapers a planar scan or a track "
             "that fills less than 45 degrees, and each pixel's dwell, but nothing "
             "under --beam. There, yes tapers each pixel's own aperture."},
    {"beam", IMF_PARAM_REAL, "DEGREES", .low = 1e-3, .high = 180,
     .help = "The beam's full width along the track, or around a planar scan's normal. Each pixel "
             "sums only the pulses that saw it."},
    {"squint", IMF_PARAM_TEXT, "DEGREES|auto", "0", .check = check_squint,
     .help =
         "How far that beam points ahead of square to the track. auto finds it from the echoes, "
         "and is the default for NISAR files."},
    {0},
};
const imf_param_group imf_params_weighting = {"weighting", params};

typedef struct {
    window_kind kind;
    double beta, terms[TAYLOR_NBAR];
} window;

static void set_taylor_terms(window *w) {
    const double a = acosh(pow(10, TAYLOR_DB / 20)) / IMF_PI, last = TAYLOR_NBAR - 0.5;
    const double stretch = TAYLOR_NBAR * TAYLOR_NBAR / (a * a + last * last);
    for (int m = 1; m < TAYLOR_NBAR; m++) {
        w->terms[m] = m % 2 ? 1 : -1;
        for (int n = 1; n < TAYLOR_NBAR; n++)
            w->terms[m] *= (1 - m * m / (stretch * (a * a + (n - 0.5) * (n - 0.5)))) /
                           (n == m ? 1 : 1 - (double)(m * m) / (n * n));
    }
}

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* The symmetric window of `count` points, at an index that need not be whole. */
static double window_at(const window *w, double index, double count) {
    if (count < 3)
        return 1;
    const double from_middle = index - (count - 1) / 2, edge = 2 * from_middle / (count - 1);
    double sum = 1;
    switch (w->kind) {
    case WINDOW_TAYLOR:
        for (int m = 1; m < TAYLOR_NBAR; m++)
            sum += w->terms[m] * cos(2 * IMF_PI * m * from_middle / count);
        return sum;
    case WINDOW_HANN:
        return 0.5 + 0.5 * cos(IMF_PI * edge);
    case WINDOW_HAMMING:
        return 0.54 + 0.46 * cos(IMF_PI * edge);
    default:
        return bessel_i0(w->beta * sqrt(fmax(1 - edge * edge, 0))) / bessel_i0(w->beta);
    }
}

/* A window over points `first` to `last` of `count`, and 0 outside them; or NULL. */
static double *make_window(const window *w, size_t count, double first, double last) {
    double *values = calloc(count, sizeof *values);
    for (size_t k = (size_t)first; values && k <= (size_t)last; k++)
        values[k] = window_at(w, (double)k - first, last - first + 1);
    return values;
}

static imf_status taper_scan(imf_radar_setup *setup, const window *w, imf_error *error) {
    const size_t rows = setup->aperture.scan_rows, columns = setup->aperture.scan_columns;
    double *along = make_window(w, columns, 0, (double)columns - 1);
    for (size_t row = 0; along && row < rows; row++) {
        const double across = window_at(w, (double)row, (double)rows);
        for (size_t column = 0; column < columns; column++)
            setup->collection.pulses[row * columns + column].weight *= across * along[column];
    }
    const imf_status status = along ? IMF_OK : IMF_FAIL_MEMORY(error);
    free(along);
    return status;
}

/* A straight track that does not run one way, such as a MIMO array's, is tapered by position. */
static void taper_track(imf_radar_setup *setup, const window *w) {
    imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    const double count = (double)c->echoes.pulse_count;
    double low = INFINITY, high = -INFINITY, setback = 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        const double place = imf_dot(imf_pulse_position(&c->pulses[p]), a->along);
        low = fmin(low, place);
        high = fmax(high, place);
        setback = fmax(setback, high - place);
    }
    const bool by_position = a->shape == IMF_APERTURE_LINE && setback > 0.02 * (high - low);
    double path = 0; /* such weights add up to the count of pulses */
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        const double place = imf_dot(imf_pulse_position(&c->pulses[p]), a->along);
        const double step = c->weighted_by_distance ? c->pulses[p].weight : 1;
        path += step;
        const double index = by_position ? (place - low) / (high - low) * (count - 1)
                                         : IMF_CLAMP(path - step / 2 - 0.5, 0, count - 1);
        c->pulses[p].weight *= window_at(w, index, count);
    }
}

static double window_over_aperture(double place, const void *w) {
    const double count = 0x1p20;
    return window_at(w, (place + 1) / 2 * (count - 1), count);
}

/* If not, pixels see much the same pulses, and it is the track that ends their apertures. */
static bool is_longer_than_apertures(const imf_radar_setup *setup) {
    const imf_aperture *a = &setup->aperture;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < a->probe_count; i++) {
        const double place =
            imf_place_in_aperture(&setup->collection.echoes, a->probes[i], setup->centre.at);
        low = fmin(low, place);
        high = fmax(high, place);
    }
    return a->shape != IMF_APERTURE_SHEET && setup->collection.beams && !(high - low <= 2);
}

static void taper_apertures(imf_radar_setup *setup, const window *w) {
    const int harmonics = w->kind == WINDOW_TAYLOR   ? TAYLOR_NBAR - 1
                          : w->kind == WINDOW_KAISER ? 4 + (int)(w->beta / 3.5)
                                                     : 1;
    setup->collection.echoes.taper = imf_taper_of(window_over_aperture, w, harmonics);
}

static bool wants_taper(const imf_radar_setup *setup, const imform_options *options) {
    const imf_aperture *a = &setup->aperture;
    const int64_t choice = imf_option_integer(options, "taper-pulses");
    if (choice != TAPER_AUTO)
        return choice == TAPER_YES;
    if (setup->collection.beams)
        return !imf_option_given(options, "beam");
    if (a->shape == IMF_APERTURE_SHEET)
        return a->scan_rows > 0 && imf_aperture_angle(a, setup->centre) < WIDE_APERTURE;
    const bool stripmap =
        !setup->collection.file_dwell && setup->collection.reference_travel > a->length / 2;
    return !stripmap && imf_aperture_angle(a, setup->centre) < WIDE_APERTURE;
}

imf_status imf_set_windows(imf_radar_setup *setup, const imform_options *options,
                           imf_error *error) {
    imf_collection *c = &setup->collection;
    window w = {(window_kind)imf_option_integer(options, "window"),
                imf_option_real(options, "kaiser-beta")};
    if (w.kind == WINDOW_NONE)
        return IMF_OK;
    set_taylor_terms(&w);
    if (c->echoes.range_step == 0 && !c->traces.has_skirts) {
        c->echoes.window = c->window =
            make_window(&w, imf_frequency_count(&c->echoes), c->band[0], c->band[1]);
        if (!c->window)
            return IMF_FAIL_MEMORY(error);
    }
    setup->pulses_tapered = wants_taper(setup, options);
    if (setup->pulses_tapered && setup->aperture.scan_rows > 0)
        IMF_TRY(taper_scan(setup, &w, error));
    else if (setup->pulses_tapered && is_longer_than_apertures(setup))
        taper_apertures(setup, &w);
    else if (setup->pulses_tapered)
        taper_track(setup, &w);
    for (size_t p = 0; p < c->echoes.pulse_count; p++)
        if (c->pulses[p].weight > 0)
            return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "the window leaves no pulse with any weight; use --taper-pulses no");
}
