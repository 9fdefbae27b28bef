#include <stdlib.h>

#include "pipeline/core/words.h"
#include "pipeline/sar/setup/steps.h"
#include "pipeline/sar/sources/points.h"
#include "pipeline/sar/sources/traces.h"
#include "pipeline/sar/sources/waveform.h"

static imf_status check_axis(const char *text, imf_error *error) {
    double n[3] = {0, 0, 1};
    const int count = imf_parse_numbers(text, ':', n, 3);
    if (count == 0 || (count > 1 && n[1] < n[0]) || n[2] <= 0 ||
        fmax(fabs(n[0]), fabs(n[1])) > 1e12)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "expected metres as A:B:STEP, A:B or one value, with A up to B and a step "
                        "above 0, as in -50:50:0.2");
    return IMF_OK;
}

static const imf_param params[] = {
    {"x", IMF_PARAM_TEXT, "A:B:STEP", .check = check_axis,
     .help = "The grid along x in metres, both ends included. Without the step, or left out "
             "altogether, it follows from the data. One value gives a slice."},
    {"y", IMF_PARAM_TEXT, "A:B:STEP", .check = check_axis, .help = "The same along y."},
    {"z", IMF_PARAM_TEXT, "V|A:B:STEP", .check = check_axis,
     .help = "The image's height, or a range of them for a volume. By default 0, or a volume in "
             "front of a planar scan."},
    {"pixel", IMF_PARAM_REAL, "M", .low = 1e-9, .high = 1e9,
     .help = "The step along each axis that is given none."},
    {"look", IMF_PARAM_CHOICE, "left|right",
     .help = "The side of the track on which the automatic grid lies. By default the origin's, or "
             "else the positive one."},
    {"voxels", IMF_PARAM_FILE, "FILE", .help = "In place of a grid, a list of points [n, 3]."},
    {"dem", IMF_PARAM_FILE, "FILE",
     .help = "The ground's heights, to which z is added: an array [y, x] on the grid, or a GeoTIFF "
             "of heights above the ellipsoid."},
    {"dem-offset", IMF_PARAM_REAL, "M", "0", -1e6, 1e6,
     .help = "Added to those heights, such as the geoid's if they are above sea level."},
    {0},
};
const imf_param_group imf_params_grid = {"grid", params};

imf_vector imf_grid_point(const imf_grid *grid, size_t index) {
    if (grid->voxels)
        return imf_vector_of(grid->voxels + 3 * index);
    const size_t layer = grid->x.count * grid->y.count, pixel = index % layer;
    imf_vector point = {
        {imf_axis_at(grid->x, pixel % grid->x.count), imf_axis_at(grid->y, pixel / grid->x.count),
         imf_axis_at(grid->z, index / layer) + (grid->heights ? grid->heights[pixel] : 0)}};
    imf_grid_warp(grid, point.at);
    return point;
}

static imf_grid list_of(const double *points, size_t count) {
    return (imf_grid){.x = {0, 1, count}, .y = {0, 1, 1}, .z = {0, 1, 1}, .voxels = points};
}

static imf_status lay_out_voxels(imf_radar_setup *setup, imf_task *task, imf_error *error) {
    static const char *const rivals[] = {"x", "y", "z", "pixel", "dem"};
    const imform_options *options = task->run->options;
    for (size_t i = 0; i < IMF_COUNT(rivals); i++)
        if (imf_option_given(options, rivals[i]))
            return IMF_FAIL(error, IMF_ERROR_USAGE, "--voxels replaces the grid; leave out --%s",
                            rivals[i]);
    const char *name = imf_option_text(options, "voxels");
    const imf_warnings warnings = imf_task_warnings(task);
    imf_points points;
    imf_status status = imf_points_load(
        options, name, &(imf_point_request){.unit = 1, .warnings = &warnings}, &points, error);
    if (status == IMF_OK && points.on_earth)
        status = IMF_FAIL(error, IMF_ERROR_INPUT, "holds latitudes; give voxels as x, y, z");
    setup->voxels = (double *)points.at;
    setup->layout = list_of(setup->voxels, points.count);
    imf_box box = IMF_EMPTY_BOX;
    for (size_t i = 0; status == IMF_OK && i < points.count; i++) {
        setup->centre = imf_moved(setup->centre, points.at[i], 1 / (double)points.count);
        imf_box_include(&box, points.at[i]);
    }
    free(points.times);
    IMF_TRY(imf_about(name, status, error));
    return imf_set_beams(setup, task, box, error);
}

static imf_status check_memory(const imf_grid *g, double bytes, imf_error *error) {
    if (bytes <= (double)imf_host_memory())
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "a grid of %zu x %zu x %zu points would need %s of memory, and this machine "
                    "has %s; check the steps in --x, --y, --z and --pixel",
                    g->x.count, g->y.count, g->z.count, imf_phrase_bytes(bytes).text,
                    imf_phrase_bytes((double)imf_host_memory()).text);
}

imf_status imf_check_image_fits(const imf_radar_setup *setup, imf_error *error) {
    const imf_grid *layout = &setup->layout;
    return check_memory(layout, (double)imf_grid_points(layout) * sizeof(imf_complex), error);
}

/* The image may be larger than memory, but its heights may not. */
static imf_status check_size(const imf_radar_setup *setup, const imform_options *options,
                             imf_error *error) {
    const imf_grid *g = &setup->layout;
    const double counts[3] = {(double)g->x.count, (double)g->y.count, (double)g->z.count};
    if (fmax(fmax(counts[0], counts[1]), counts[2]) >= 0x1p28 ||
        counts[0] * counts[1] * counts[2] > 0x1p36)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a grid of %.0f x %.0f x %.0f points passes the limit of 2^28 along an "
                        "axis or of 2^36 in all; check the steps in --x, --y, --z and --pixel",
                        counts[0], counts[1], counts[2]);
    return check_memory(
        g, imf_option_given(options, "dem") ? counts[0] * counts[1] * sizeof(double) : 0, error);
}

static imf_status lay_out_grid(imf_radar_setup *setup, imf_task *task, imf_error *error) {
    static const char *const names[] = {"x", "y", "z"};
    const imf_run *run = task->run;
    imf_axis_request axes[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        const char *text = imf_option_text(run->options, names[axis]);
        double n[3] = {0};
        const int given = text ? imf_parse_numbers(text, ':', n, 3) : 0;
        axes[axis] = (imf_axis_request){given, n[0], n[given > 1], n[2]};
        setup->automatic[axis] = given == 0;
    }
    imf_choose_extents(setup, run->options, axes);
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes[axis].high >= axes[axis].low && axes[axis].high - axes[axis].low < 1e13))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "no grid follows from this geometry; give --x, --y and --z");
        setup->centre.at[axis] = (axes[axis].low + axes[axis].high) / 2;
    }
    const imf_box box = {{{axes[0].low, axes[1].low, axes[2].low}},
                         {{axes[0].high, axes[1].high, axes[2].high}}};
    IMF_TRY(imf_set_beams(setup, task, box, error));
    imf_choose_steps(setup, run->options, axes);
    IMF_TRY(check_size(setup, run->options, error));
    IMF_TRY(imf_set_heights(setup, task, error));
    if (setup->heights)
        setup->centre.at[2] += setup->heights[setup->layout.y.count / 2 * setup->layout.x.count +
                                              setup->layout.x.count / 2];
    return IMF_OK;
}

static imf_status place_points(imf_radar_setup *setup, const imf_run *run, imf_error *error) {
    const imf_site *site = &setup->collection.site;
    setup->grid = setup->layout;
    if (!imf_site_is_warped(site))
        return IMF_OK;
    setup->centre = imf_site_frame_from_image(site, setup->centre);
    if (!setup->layout.voxels && imf_fit_warp(setup, imf_option_real(run->options, "accuracy"))) {
        setup->grid.warp = &setup->warp;
        return IMF_OK;
    }
    const size_t count = imf_grid_points(&setup->layout);
    IMF_TRY(check_memory(&setup->layout, (double)count * 3 * sizeof(double), error));
    setup->warped = calloc(count, 3 * sizeof *setup->warped);
    if (!setup->warped)
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(run->threads)
    for (size_t i = 0; i < count; i++)
        imf_vector_store(setup->warped + 3 * i,
                         imf_site_frame_from_image(site, imf_grid_point(&setup->layout, i)));
    setup->grid = list_of(setup->warped, count);
    return IMF_OK;
}

/* The pulses' frame stays as it is. */
static void flatten(imf_site *site, imf_task *task) {
    *site = imf_site_plane(site->origin, site->frame[0], site->frame[1]);
    imf_run_note(task->run, "for SICD, all the outputs lie on the plane that touches the scene's "
                            "surface at its origin; make a GeoTIFF in a run of its own");
}

imf_status imf_radar_setup_open(imf_radar_setup *setup, imf_task *task, imform_paths inputs,
                                bool tight_plane, imf_error *error) {
    IMF_RANGE("read");
    const imf_run *run = task->run;
    *setup = (imf_radar_setup){.tight_plane = tight_plane};
    IMF_TRY(imf_collection_open(&setup->collection, task, inputs, error));
    if (tight_plane && imf_site_is_warped(&setup->collection.site))
        flatten(&setup->collection.site, task);
    imf_aperture_measure(&setup->aperture, &setup->collection);
    IMF_TRY(imf_choose_beam(setup, task, error));
    IMF_TRY(imf_option_given(run->options, "voxels") ? lay_out_voxels(setup, task, error)
                                                     : lay_out_grid(setup, task, error));
    IMF_TRY(place_points(setup, run, error));
    if (setup->collection.traces.rate != 0) {
        IMF_TRY(imf_pad_traces(&setup->collection, &setup->grid, error));
        imf_aperture_measure(&setup->aperture, &setup->collection);
    }
    imf_check_grid(setup, task);
    IMF_TRY(imf_set_windows(setup, run->options, error));
    imf_scale_matched_filter(&setup->collection);
    return imf_collection_follow_file(&setup->collection, error);
}

void imf_radar_setup_close(imf_radar_setup *setup) {
    imf_collection_close(&setup->collection);
    free(setup->heights);
    free(setup->voxels);
    free(setup->warped);
    *setup = (imf_radar_setup){0};
}
