#include "pipeline/compare/figures.h"

#include "kernels/compare/pixel.h"

imf_figures imf_figures_unmeasured(const char *a, const char *b) {
    return (imf_figures){.a = a,
                         .b = b,
                         .max_abs = INFINITY,
                         .mean_abs = INFINITY,
                         .psnr_db = -INFINITY,
                         .error_db = INFINITY,
                         .ssim = NAN,
                         .delta_e_mean = NAN,
                         .delta_e_max = NAN,
                         .coherence = NAN,
                         .phase_rms_deg = NAN,
                         .phase_offset_deg = NAN};
}

static imf_worst_pixel find_worst(const imf_pair *pair, uint64_t place, size_t page_height) {
    const size_t x = place % pair->width, y = place / pair->width;
    imf_worst_pixel worst = {.x = x, .y = y % page_height, .z = y / page_height};
    double largest = 0;
    for (int c = 0; !pair->is_complex && c < pair->channels && !isnan(largest); c++) {
        const double a = imf_side_value(&pair->a, x, y, c), b = imf_side_value(&pair->b, x, y, c);
        if (a != b && !(fabs(a - b) <= largest)) {
            largest = fabs(a - b);
            worst.channel = c;
        }
    }
    for (int part = 0; part <= pair->is_complex; part++) {
        worst.a[part] = imf_side_value(&pair->a, x, y, worst.channel + part) / pair->b.scale;
        worst.b[part] = imf_side_value(&pair->b, x, y, worst.channel + part) / pair->b.scale;
    }
    return worst;
}

static void derive_complex(imf_figures *figures, const imf_measures *total) {
    const double degrees = 180 / IMF_PI;
    if (!(total->phase_weight > 0))
        return;
    figures->coherence = total->max_abs == 0
                             ? 1
                             : fmin(1, hypot(total->cross_re, total->cross_im) /
                                           (sqrt(total->a_energy) * sqrt(total->b_energy)));
    figures->phase_rms_deg = degrees * sqrt(total->phase_energy / total->phase_weight);
    figures->phase_offset_deg = degrees * atan2(total->cross_im, total->cross_re);
}

/* Floats that stay far under 1 may be data in the shape of a picture, and must not all pass. The
 * threshold is what the coarser of two depths accounts for. */
static double allowed_difference(const imf_pair *pair, const imf_measures *total) {
    const double scale = pair->full_scale == 1 ? fmin(total->b_peak, 1) : pair->full_scale;
    return scale / 255 * IMF_PICTURE_TOLERANCE_LEVELS + pair->threshold;
}

void imf_figures_derive(imf_figures *figures, const imf_pair *pair, const imf_measures *total,
                        size_t page_height) {
    const double unit = pair->b.scale;
    figures->measured = true;
    figures->is_complex = pair->is_complex;
    figures->has_pages = page_height < pair->height;
    figures->channels = pair->is_complex ? 1 : pair->channels;
    figures->pixels = pair->width * pair->height;
    figures->differing = total->differing;
    figures->invalid = total->invalid;
    figures->peak = (figures->is_picture ? pair->full_scale : total->b_peak) / unit;
    figures->allowed = allowed_difference(pair, total) / unit;
    figures->worst =
        find_worst(pair, total->invalid ? total->first_invalid : total->worst, page_height);
    if (total->invalid)
        return;

    const double samples = (double)figures->pixels * figures->channels;
    const bool identical = total->max_abs == 0;
    figures->max_abs = total->max_abs / unit;
    figures->mean_abs = total->sum_abs / samples / unit;
    /* Squares of float64 values can overflow or vanish. The figures then stay at their worst. */
    if (identical || (total->error_energy > 0 && isfinite(total->error_energy + total->b_energy))) {
        const double rms = sqrt(total->error_energy / samples) / unit;
        figures->psnr_db = identical ? INFINITY : 20 * log10(figures->peak / rms);
        figures->error_db =
            identical ? -INFINITY : 10 * (log10(total->error_energy) - log10(total->b_energy));
    }
    if (pair->with_ssim)
        figures->ssim = 1 - total->ssim_loss / pair->channels /
                                (double)(pair->width - IMF_SSIM_WINDOW + 1) /
                                (double)(pair->height - IMF_SSIM_WINDOW + 1);
    if (pair->with_colour) {
        figures->delta_e_mean = total->delta_e_sum / (double)figures->pixels;
        figures->delta_e_max = total->delta_e_max;
    }
    if (pair->is_complex)
        derive_complex(figures, total);
}

typedef struct {
    double max_abs, min_psnr, max_error_db;
} tolerance;

static double limit(const imform_options *options, const char *name, double none) {
    return imf_option_given(options, name) ? imf_option_real(options, name) : none;
}

static tolerance tolerance_for(const imf_figures *figures, const imform_options *options) {
    tolerance limits = {limit(options, "max-abs", INFINITY), limit(options, "min-psnr", -INFINITY),
                        limit(options, "max-error-db", INFINITY)};
    if (isfinite(limits.max_abs) || isfinite(limits.min_psnr) || isfinite(limits.max_error_db))
        return limits;
    if (figures->is_boolean)
        limits.max_abs = 0;
    else if (figures->is_picture)
        limits.max_abs = figures->allowed;
    else
        limits.max_error_db = IMF_DATA_TOLERANCE_DB;
    return limits;
}

static void say(imf_figures *figures, const char *before, double number, const char *after) {
    imf_text text = {0}; /* which writes numbers in no locale */
    imf_text_add(&text, "different: %s %.7g%s", before, number, after);
    snprintf(figures->verdict, sizeof figures->verdict, "%s",
             text.failed ? "different" : text.data);
    imf_text_free(&text);
}

void imf_figures_judge(imf_figures *figures, const imform_options *options) {
    const tolerance limits = tolerance_for(figures, options);
    figures->within = false;
    if (figures->invalid)
        say(figures, "NaN or infinity in", (double)figures->invalid, " of the pixels");
    else if (!(figures->max_abs <= limits.max_abs))
        say(figures, "the maximum difference is over", limits.max_abs, "");
    else if (!(figures->psnr_db >= limits.min_psnr))
        say(figures, "the PSNR is under", limits.min_psnr, " dB");
    else if (!(figures->error_db <= limits.max_error_db))
        say(figures, "the error is over", limits.max_error_db, " dB");
    else
        figures->within = true;
    if (figures->within)
        snprintf(figures->verdict, sizeof figures->verdict, "%s%s",
                 figures->max_abs == 0 ? "identical" : "within tolerance",
                 figures->profiles_differ ? ", but the colour profiles differ" : "");
}
