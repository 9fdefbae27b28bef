#include "pipeline/sar/sinks/encode.h"

#include <stdlib.h>

#include "io/encode/picture_writer.h"
#include "io/npy.h"
#include "io/path.h"
#include "io/radar/geotiff.h"
#include "io/radar/grid_record.h"
#include "pipeline/core/json.h"
#include "pipeline/sar/sinks/figure.h"

const imf_param imf_radar_sink_params[] = {
    {"color-map", IMF_PARAM_CHOICE, IMF_COLOUR_MAP_NAMES, "gray", .help = "A picture's colours."},
    {"axes", IMF_PARAM_FLAG, .help = "Frame a picture with axes in metres and a colour bar."},
    {"complex", IMF_PARAM_FLAG, .help = "Write complex values to a TIFF, in place of magnitudes."},
    {0},
};

static json_t *vector_json(imf_vector v) {
    return json_pack("[fff]", v.at[0], v.at[1], v.at[2]);
}

static json_t *site_json(const imf_site *site) {
    const imf_geodetic *place = &site->origin_place;
    json_t *object = json_pack("{sfsfsfss}", "latitude", place->latitude / IMF_DEGREE, "longitude",
                               place->longitude / IMF_DEGREE, "height", place->height, "surface",
                               site->follows_ellipsoid ? "ellipsoid" : "plane");
    imf_json_set(&object, "ecef", vector_json(site->origin));
    imf_json_set(&object, "x_axis_ecef", vector_json(site->along[0]));
    imf_json_set(&object, "y_axis_ecef", vector_json(site->along[1]));
    return object;
}

json_t *imf_grid_record(const imf_radar_setup *setup, const imform_options *options,
                        const imf_axis *axes) {
    static const char *const names[] = {"x", "y", "z"}, *const settings[] = {"voxels", "dem",
                                                                             "window"};
    const imf_axis own[3] = {setup->layout.x, setup->layout.y, setup->layout.z};
    json_t *record = json_pack("{si}", IMF_GRID_RECORD_KEY, 1);
    for (int i = 0; i < 3 && !setup->layout.voxels; i++) {
        const imf_axis axis = axes ? axes[i] : own[i];
        imf_json_set(&record, names[i],
                     json_pack("{sfsfsI}", "first", axis.first, "step", axis.step, "count",
                               (json_int_t)axis.count));
    }
    for (size_t i = 0; i < IMF_COUNT(settings); i++)
        if (imf_option_text(options, settings[i]))
            imf_json_set(&record, settings[i],
                         imf_json_text(imf_option_text(options, settings[i])));
    if (setup->collection.site.located)
        imf_json_set(&record, "origin", site_json(&setup->collection.site));
    return record;
}

typedef struct {
    const imf_run *run;
    const char *path;
    bool replace;
    const imf_radar_setup *setup;
    const imf_complex *image;
    const imf_detected *detected;
    imf_text record;
} output;

static imf_status set_record(output *out, json_t *record, imf_error *error) {
    imf_json_write(&out->record, record);
    return out->record.failed ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

imf_array imf_radar_image_layout(const imf_radar_setup *setup) {
    const imf_grid *grid = &setup->layout;
    imf_array array = {IMF_NUMBER_F32, .is_complex = true};
    if (setup->volume)
        array.shape[array.rank++] = grid->z.count;
    if (!grid->voxels)
        array.shape[array.rank++] = grid->y.count;
    array.shape[array.rank++] = grid->x.count;
    return array;
}

static imf_status write_array(output *out, imf_error *error) {
    const imf_array array = imf_radar_image_layout(out->setup);
    IMF_TRY(set_record(out, imf_grid_record(out->setup, out->run->options, NULL), error));
    /* The record is whole before the array is written, so that a full disk cannot part them. */
    imf_writer record;
    IMF_TRY(imf_writer_open(&record, imf_grid_record_name(out->path).text, true, error));
    imf_status status = imf_writer_append(&record, out->record.data, out->record.length, error);
    if (status == IMF_OK)
        status = imf_npy_write(out->path, out->replace, &array, out->image, error);
    return imf_writer_finish(&record, status, error);
}

static imf_status write_picture(output *out, imf_error *error) {
    const imf_detected *detected = out->detected;
    imf_picture figure;
    imf_display display = {0};
    imf_status status = imf_draw_figure(out->run, detected, &figure, &display, error);
    if (status == IMF_OK) {
        json_t *record = imf_grid_record(out->setup, out->run->options, detected->axes);
        imf_json_set(&record, "black_db", json_real(display.black));
        imf_json_set(&record, "white_db", json_real(display.white));
        status = set_record(out, record, error);
    }
    const imf_picture_format format = {figure.width, figure.height,  figure.channels,
                                       IMF_U8,       IMF_SPACE_SRGB, .orientation = 1};
    const imf_encoding encoding = {IMF_FORMAT_PNG, IMF_COMPRESS_FAST, .threads = out->run->threads,
                                   .replace = out->replace, .description = out->record.data};
    imf_picture_writer *writer = NULL;
    if (status == IMF_OK)
        status = imf_picture_writer_open(&writer, out->path, &format, &encoding, error);
    if (status == IMF_OK)
        status = imf_picture_writer_add(writer, &figure, error);
    free(figure.data);
    return imf_picture_writer_finish(writer, status, error);
}

/* An image that follows the ellipsoid is linear in latitude and longitude. A plane is linear, to a
 * few millimetres in ten kilometres, in a transverse Mercator projection about its origin. */
static imf_map map_of(const imf_radar_setup *setup, const imf_axis *axes) {
    const imf_site *site = &setup->collection.site;
    const imf_geodetic *origin = &site->origin_place;
    imf_map map = {site->follows_ellipsoid ? IMF_MAP_DEGREES : IMF_MAP_MERCATOR,
                   {origin->latitude, origin->longitude, .scale = 1}};
    const double middle[2] = {((double)axes[0].count - 1) / 2, ((double)axes[1].count - 1) / 2};
    const imf_vector centre = {{axes[0].first + axes[0].step * middle[0],
                                axes[1].first + axes[1].step * middle[1], axes[2].first}};
    for (int end = 0; end < 4; end++) {
        const int axis = end / 2;
        const double metres = end % 2 ? 10 : -10;
        const imf_geodetic place = imf_geodetic_from_earth(
            imf_site_earth_from_image(site, imf_moved(centre, imf_axis_direction(axis), metres)));
        double at[2] = {
            (origin->longitude + remainder(place.longitude - origin->longitude, 2 * IMF_PI)) /
                IMF_DEGREE,
            place.latitude / IMF_DEGREE};
        if (map.kind == IMF_MAP_MERCATOR)
            imf_mercator_project(&map.mercator, place, at);
        for (int i = 0; i < 2; i++) {
            map.affine[i][axis] += at[i] / (2 * metres) * (axis ? -axes[1].step : axes[0].step);
            map.affine[i][2] += at[i] / 4;
        }
    }
    for (int i = 0; i < 2; i++)
        map.affine[i][2] -= map.affine[i][0] * middle[0] + map.affine[i][1] * middle[1];
    return map;
}

static imf_status write_tiff(output *out, imf_error *error) {
    const imf_detected *detected = out->detected;
    const imf_radar_setup *setup = out->setup;
    const bool is_complex = imf_option_flag(out->run->options, "complex");
    const imf_axis own[3] = {setup->layout.x, setup->layout.y, setup->layout.z};
    const imf_axis *axes = is_complex ? own : detected->axes;
    IMF_TRY(set_record(out, imf_grid_record(setup, out->run->options, axes), error));
    imf_raster raster = {is_complex ? (const void *)out->image : detected->magnitudes,
                         is_complex,
                         axes[0].count,
                         axes[1].count,
                         axes[2].count,
                         .description = imf_text_string(&out->record)};
    if (setup->collection.site.located)
        raster.map = map_of(setup, axes);
    return imf_geotiff_write(out->path, out->replace, &raster, error);
}

static imf_status check_record_name(const imf_run *run, const char *path, imf_output_needs *needs,
                                    imf_error *error) {
    (void)needs;
    const imform_paths reports = imf_option_list(run->options, "report");
    for (size_t i = 0; i < reports.count; i++)
        if (strcmp(reports.items[i], imf_grid_record_name(path).text) == 0)
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "%s: is where the grid of %s is recorded; give the report another name",
                            reports.items[i], path);
    if (imf_has_grid_record(path)) /* An earlier image's record goes with that image. */
        return IMF_OK;
    return imf_run_check_output(run, imf_grid_record_name(path).text, error);
}

static imf_status check_picture(const imf_run *run, const char *path, imf_output_needs *needs,
                                imf_error *error) {
    needs->detection = true;
    if (imf_option_given(run->options, "voxels"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: a list of voxels is no picture; write it to .npy", path);
    return IMF_OK;
}

static imf_status check_tiff(const imf_run *run, const char *path, imf_output_needs *needs,
                             imf_error *error) {
    const bool magnitudes = !imf_option_flag(run->options, "complex");
    needs->magnitudes |= magnitudes;
    return check_picture(run, path, magnitudes ? needs : &(imf_output_needs){0}, error);
}

typedef struct {
    const char *extensions;
    imf_status (*check)(const imf_run *run, const char *path, imf_output_needs *needs,
                        imf_error *error);
    imf_status (*write)(output *out, imf_error *error);
} sink;

static const sink sinks[] = {
    {"png", check_picture, write_picture},
    {"tif|tiff", check_tiff, write_tiff},
    {"npy", check_record_name, write_array},
};

static const sink *sink_of(const char *path) {
    for (size_t i = 0; i < IMF_COUNT(sinks); i++)
        if (imf_path_has_extension(path, sinks[i].extensions))
            return &sinks[i];
    return NULL;
}

imf_status imf_check_radar_outputs(const imf_run *run, imform_paths outputs,
                                   imf_output_needs *needs, imf_error *error) {
    *needs = (imf_output_needs){.detection = outputs.count == 0 &&
                                             !imf_option_given(run->options, "voxels")};
    for (size_t i = 0; i < outputs.count; i++) {
        const char *path = outputs.items[i];
        if (!sink_of(path))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "%s: an output's name must end in .png, .tif or .npy", path);
        IMF_TRY(imf_run_check_output(run, path, error));
        IMF_TRY(sink_of(path)->check(run, path, needs, error));
        for (size_t j = 0; j < i; j++)
            if (strcmp(path, outputs.items[j]) == 0)
                return IMF_FAIL(error, IMF_ERROR_USAGE, "%s: is named twice as an output", path);
    }
    return IMF_OK;
}

imf_status imf_write_radar_output(imf_task *task, const char *path, const imf_radar_setup *setup,
                                  const imf_complex *image, const imf_detected *detected,
                                  imf_error *error) {
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    output out = {task->run, path,  imf_option_flag(task->run->options, "overwrite"),
                  setup,     image, detected};
    const imf_status status = sink_of(path)->write(&out, error);
    imf_text_free(&out.record);
    imf_task_record_cpu(
        task, (imf_work){"encode", (double)imf_grid_points(&setup->layout), "pixel"}, start_ms);
    return imf_about(path, status, error);
}
