#include "pipeline/sar/sinks/record.h"

#include "io/radar/grid_record.h"
#include "pipeline/core/json.h"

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

imf_status imf_grid_record_text(json_t *record, imf_text *text, imf_error *error) {
    imf_json_write(text, record);
    return text->failed ? IMF_FAIL_MEMORY(error) : IMF_OK;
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
