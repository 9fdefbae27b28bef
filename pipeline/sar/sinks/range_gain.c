#include "pipeline/sar/sinks/range_gain.h"

#include "pipeline/core/words.h"

enum { SEGMENTS = 16 }; /* that stand for a curved track */

imf_status imf_check_range_gain(const char *text, imf_error *error) {
    double n[2] = {0};
    if (imf_parse_numbers(text, ':', n, 2) > 0 && n[0] >= 0 && n[0] <= 8 && n[1] >= 0)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected a power from 0 to 8, and perhaps decibels a metre, as in 2 or 1:30");
}

static double distance_from_path(const imf_aperture *a, imf_vector point) {
    const imf_vector way = imf_minus(point, a->centre);
    if (a->shape == IMF_APERTURE_SHEET)
        return fabs(imf_dot(way, a->normal));
    if (a->shape == IMF_APERTURE_LINE)
        return imf_length(imf_moved(way, a->along, -imf_dot(way, a->along)));
    double nearest = INFINITY;
    imf_vector from = imf_pulse_position(imf_probe(a, 0));
    for (size_t i = 1; i <= SEGMENTS; i++) {
        const imf_vector to = imf_pulse_position(imf_probe(a, i * (a->probe_count - 1) / SEGMENTS));
        const imf_vector along = imf_minus(to, from), offset = imf_minus(point, from);
        const double share = imf_dot(offset, along) / (imf_dot(along, along) + 1e-300);
        nearest = fmin(nearest, imf_length(imf_moved(offset, along, -IMF_CLAMP(share, 0, 1))));
        from = to;
    }
    return nearest;
}

void imf_apply_range_gain(const imf_radar_output *output, size_t row, uint16_t *levels) {
    const imf_radar_setup *setup = output->setup;
    const imf_aperture *a = &setup->aperture;
    const imf_product *product = output->product;
    double n[2] = {0};
    imf_parse_numbers(imf_option_text(output->task->run->options, "range-gain"), ':', n, 2);
    /* Nothing is nearer than a quarter of a wavelength, so that the path itself is not black. */
    const double least = IMF_LIGHT_SPEED / 2 / (a->band[1] + a->band[0]);
    const double usual = fmax(distance_from_path(a, setup->centre), least);
    const size_t looks[2] = {(size_t)product->looks[0], (size_t)product->looks[1]};
    const size_t layer = row / product->axes[1].count, y = row % product->axes[1].count;
    const size_t first =
        (layer * setup->layout.y.count + y * looks[1] + looks[1] / 2) * setup->layout.x.count;
    for (size_t x = 0; x < product->axes[0].count; x++) {
        const imf_vector point = imf_grid_point(&setup->grid, first + x * looks[0] + looks[0] / 2);
        const double range = fmax(distance_from_path(a, point), least);
        const double db = 20 * n[0] * log10(range / usual) + n[1] * (range - usual);
        if (levels[x] > 0)
            levels[x] = (uint16_t)fmin(fmax(levels[x] + round(db * IMF_LEVELS_PER_DB), 1),
                                       IMF_LEVEL_COUNT - 1);
    }
}
