#include "pipeline/sar/setup/setup.h"

static void label(imf_text *text, const char *name) {
    imf_text_add(text, "  %-13s", name);
}

static void describe_signal(const imf_radar_setup *setup, imf_text *text) {
    const imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    label(text, "samples");
    imf_text_add(
        text, "%zu pulses of %zu %s, sign %+d\n", c->echoes.pulse_count, c->echoes.sample_count,
        c->real_samples || c->traces.rate != 0 ? "real samples" : "samples", c->echoes.sign);
    if (c->channels > 1) {
        label(text, "antennas");
        imf_text_add(text, "%zu channels at each position\n", c->channels);
    }
    label(text, "band");
    if (c->echoes.range_step != 0) {
        imf_text_add(text, "range profiles at %.6g GHz, with bins of %.6g m\n",
                     c->echoes.carrier / c->slowness / 1e9, c->echoes.range_step);
        return;
    }
    const double low = a->band[0] / c->slowness, high = a->band[1] / c->slowness;
    if (high < 1e7)
        imf_text_add(text, "%.6g to %.6g kHz", low / 1e3, high / 1e3);
    else
        imf_text_add(text, "%.6g to %.6g GHz (%.6g MHz)", low / 1e9, high / 1e9,
                     (high - low) / 1e6);
    imf_text_add(text, "%s",
                 c->echoes.chirp_slope != 0 ? ", FMCW"
                 : c->traces.measured       ? ", as the traces show"
                                            : "");
    if (c->slowness != 1)
        imf_text_add(text, ", at %.6g m/s", IMF_LIGHT_SPEED / c->slowness);
    imf_text_add(text, "\n");
}

static void describe_geometry(const imf_radar_setup *setup, imf_text *text) {
    const imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    label(text, "aperture");
    if (a->scan_rows > 0)
        imf_text_add(text, "a planar scan of %zu rows of %zu, ", a->scan_rows, a->scan_columns);
    imf_text_add(text, "%.5g m across in steps of %.4g m; %.3g degrees from %.6g m away\n",
                 a->length, a->spacing, imf_aperture_angle(a, setup->centre) / IMF_DEGREE,
                 imf_distance(imf_pulse_position(imf_probe(a, a->probe_count / 2)), setup->centre));
    if (setup->beam.limited && a->shape != IMF_APERTURE_SHEET) {
        label(text, "beam");
        imf_text_add(text, "%.4g degrees wide, squinted by %.4g%s\n",
                     (asin(setup->beam.sines[1]) - asin(setup->beam.sines[0])) / IMF_DEGREE,
                     setup->beam.squint / IMF_DEGREE,
                     setup->beam.measured ? ", as the echoes show" : "");
    }
    if (c->echoes.dwell) {
        label(text, "dwell");
        imf_text_add(
            text, "%.4g s at the grid's centre, of the %.4g s recorded\n",
            imf_polynomial_at(&c->echoes.dwell->duration, setup->centre.at[0], setup->centre.at[1]),
            c->times[c->echoes.pulse_count - 1] - c->times[0]);
    }
    label(text, "resolution");
    if (c->echoes.range_step == 0)
        imf_text_add(text, "%.3g m in range; ", IMF_LIGHT_SPEED / 2 / (a->band[1] - a->band[0]));
    imf_text_add(text, "at the grid's centre");
    for (int axis = 0; axis < 2 + setup->volume; axis++)
        imf_text_add(text, "%s %.3g m in %c", axis ? "," : "",
                     imf_cell_size(a, setup->centre, imf_axis_direction(axis)), "xyz"[axis]);
    imf_text_add(text, "\n");
    label(text, "extent");
    if (isfinite(a->unambiguous) && c->traces.rate == 0)
        imf_text_add(text, "%.5g m of unambiguous range%s", a->unambiguous,
                     isfinite(c->swath[1]) ? "; " : "\n");
    if (isfinite(c->swath[1]))
        imf_text_add(text, "ranges from %.5g to %.5g m are recorded\n", c->swath[0], c->swath[1]);
    else if (!isfinite(a->unambiguous))
        imf_text_add(text, "one frequency tells no ranges apart\n");
    if (c->site.located) {
        const imf_geodetic *place = &c->site.origin_place;
        label(text, "origin");
        imf_text_add(text, "latitude %.7f, longitude %.7f, height %.2f m; the image %s\n",
                     place->latitude / IMF_DEGREE, place->longitude / IMF_DEGREE, place->height,
                     c->site.follows_ellipsoid ? "follows the ellipsoid" : "is a plane");
    }
}

static void describe_grid(const imf_radar_setup *setup, imf_text *text) {
    const imf_axis axes[3] = {setup->layout.x, setup->layout.y, setup->layout.z};
    label(text, "grid");
    if (setup->layout.voxels) {
        imf_text_add(text, "a list of %zu points\n", axes[0].count);
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        imf_text_add(text, "--%c %.10g", "xyz"[axis], axes[axis].first);
        if (axes[axis].count > 1)
            imf_text_add(text, ":%.10g:%.10g", imf_axis_at(axes[axis], axes[axis].count - 1),
                         axes[axis].step);
        imf_text_add(text, " ");
    }
    imf_text_add(text, "(%zu x %zu", axes[0].count, axes[1].count);
    if (setup->volume)
        imf_text_add(text, " x %zu", axes[2].count);
    imf_text_add(text, " points%s)\n", setup->heights ? " on the terrain" : "");
}

void imf_radar_setup_describe(const imf_radar_setup *setup, const imform_options *options,
                              imf_text *text) {
    const imf_collection *c = &setup->collection;
    label(text, "format");
    imf_text_add(text, "%s", c->format);
    if (c->part_count > 1)
        imf_text_add(text, ", %zu files", c->part_count);
    imf_text_add(text, "\n%s", imf_text_string(&c->remarks));
    describe_signal(setup, text);
    describe_geometry(setup, text);
    describe_grid(setup, text);
    label(text, "window");
    if (c->window || setup->pulses_tapered)
        imf_text_add(text, "%s over %s\n", imf_option_text(options, "window"),
                     !setup->pulses_tapered ? "frequencies only"
                     : c->window            ? "frequencies and pulses"
                                            : "pulses");
    else
        imf_text_add(text, "none\n");
}
