/* The figures for programs. Fields may be added but never changed or removed. */
#include <math.h>

#include "pipeline/compare/figures.h"
#include "pipeline/core/json.h"

static void set_verdict_figures(json_t **object, const imf_figures *figures) {
    imf_json_set(object, "within", json_boolean(figures->within));
    imf_json_set(object, "identical", json_boolean(figures->max_abs == 0));
    imf_json_set(object, "max_abs", imf_json_number(fmin(figures->max_abs, IMF_JSON_ENDLESS)));
    imf_json_set(object, "psnr_db", imf_json_number(fmax(figures->psnr_db, -IMF_JSON_ENDLESS)));
    imf_json_set(object, "error_db", imf_json_number(fmin(figures->error_db, IMF_JSON_ENDLESS)));
}

static json_t *value_json(const double *parts, bool is_complex) {
    if (!is_complex)
        return imf_json_number(parts[0]);
    return json_pack("[o, o]", imf_json_number(parts[0]), imf_json_number(parts[1]));
}

static json_t *worst_json(const imf_figures *figures) {
    const imf_worst_pixel *worst = &figures->worst;
    if (figures->max_abs == 0)
        return json_null();
    return json_pack("{s:I, s:I, s:I, s:i, s:o, s:o}", "x", (json_int_t)worst->x, "y",
                     (json_int_t)worst->y, "z", (json_int_t)worst->z, "channel", worst->channel,
                     "a", value_json(worst->a, figures->is_complex), "b",
                     value_json(worst->b, figures->is_complex));
}

static void set_if_known(json_t **object, const char *key, double value) {
    if (!isnan(value))
        imf_json_set(object, key, imf_json_number(value));
}

json_t *imf_figures_json(const imf_figures *figures) {
    json_t *object =
        json_pack("{s:o, s:o, s:o}", "a", imf_json_text(figures->a), "b", imf_json_text(figures->b),
                  "verdict", imf_json_text(figures->verdict));
    set_verdict_figures(&object, figures);
    if (!figures->measured)
        return object;
    imf_json_set(&object, "mean_abs", imf_json_number(fmin(figures->mean_abs, IMF_JSON_ENDLESS)));
    imf_json_set(&object, "peak", imf_json_number(figures->peak));
    imf_json_set(&object, "pixels", json_integer((json_int_t)figures->pixels));
    imf_json_set(&object, "differing_pixels", json_integer((json_int_t)figures->differing));
    imf_json_set(&object, "invalid_pixels", json_integer((json_int_t)figures->invalid));
    imf_json_set(&object, "profiles_differ", json_boolean(figures->profiles_differ));
    set_if_known(&object, "ssim", figures->ssim);
    set_if_known(&object, "ciede2000_mean", figures->delta_e_mean);
    set_if_known(&object, "ciede2000_max", figures->delta_e_max);
    set_if_known(&object, "coherence", figures->coherence);
    set_if_known(&object, "phase_rms_deg", figures->phase_rms_deg);
    set_if_known(&object, "phase_offset_deg", figures->phase_offset_deg);
    imf_json_set(&object, "worst", worst_json(figures));
    return object;
}

json_t *imf_figures_list_json(const imf_figures *list, size_t count) {
    imf_figures worst = {.within = true, .psnr_db = INFINITY, .error_db = -INFINITY};
    json_t *pairs = json_array(), *only_in_a = json_array(), *only_in_b = json_array();
    for (size_t i = 0; i < count; i++) {
        const imf_figures *figures = &list[i];
        worst.within &= figures->within;
        worst.max_abs = fmax(worst.max_abs, figures->max_abs);
        worst.psnr_db = fmin(worst.psnr_db, figures->psnr_db);
        worst.error_db = fmax(worst.error_db, figures->error_db);
        if (!figures->b)
            imf_json_append(&only_in_a, imf_json_text(figures->a));
        else if (!figures->a)
            imf_json_append(&only_in_b, imf_json_text(figures->b));
        else
            imf_json_append(&pairs, imf_figures_json(figures));
    }
    json_t *object = json_object();
    set_verdict_figures(&object, &worst);
    imf_json_set(&object, "only_in_a", only_in_a);
    imf_json_set(&object, "only_in_b", only_in_b);
    imf_json_set(&object, "pairs", pairs);
    return object;
}
