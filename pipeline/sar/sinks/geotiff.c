/* Magnitudes or complex values as a TIFF, which is a GeoTIFF for a located collection. */
#include "io/radar/geotiff.h"

#include "pipeline/sar/sinks/record.h"
#include "pipeline/sar/sinks/sink.h"

typedef struct {
    imf_geotiff_writer *writer;
    imf_text record;
} tiff_output;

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

static imf_product_kind takes(const imform_options *options) {
    return imf_option_flag(options, "complex") ? IMF_COMPLEX_VALUES : IMF_MAGNITUDES;
}

static imf_status begin(const imf_radar_output *output, imf_error *error) {
    tiff_output *self = output->state;
    const imf_run *run = output->task->run;
    const imf_axis *axes = output->product->axes;
    IMF_TRY(imf_grid_record_text(imf_grid_record(output->setup, run->options, axes), &self->record,
                                 error));
    imf_raster raster = {output->kind == IMF_COMPLEX_VALUES, axes[0].count, axes[1].count,
                         axes[2].count, .description = imf_text_string(&self->record)};
    raster.zero_is_no_data = output->setup->collection.beams != NULL; /* no pulse saw it */
    if (output->setup->collection.site.located)
        raster.map = map_of(output->setup, axes);
    return imf_geotiff_open(&self->writer, output->path, imf_output_replaces(output), &raster,
                            run->threads, error);
}

static imf_status add(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    const tiff_output *self = output->state;
    return imf_geotiff_add(self->writer, band->first_row, band->rows, band->data, error);
}

static imf_status finish(const imf_radar_output *output, imf_status status, imf_error *error) {
    tiff_output *self = output->state;
    status = imf_geotiff_finish(self->writer, status, error);
    imf_text_free(&self->record);
    return status;
}

const imf_radar_sink imf_radar_sink_geotiff = {"tif|tiff", takes,  imf_check_is_picture, begin,
                                               add,        finish, sizeof(tiff_output)};
