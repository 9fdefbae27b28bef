#include "pipeline/raw/stages/gain.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/raw/gain/gain.h"
#include "pipeline/raw/stages/shading.h"

static const imf_param params[] = {
    {"gain-table", IMF_PARAM_CHOICE, "file|none", "file",
     .help = "Apply the local tone curve (ProfileGainTableMap) with which a phone's DNG file lifts "
             "its shadows, or leave it out."},
    {0},
};

/* NULL if there is none to apply. */
static const imf_gain_table *table_of(const imf_raw_setup *setup) {
    const imf_raw_opcodes *opcodes = setup->frame->opcodes;
    const bool wanted = !imf_left_to_neutral(setup, "gain-table") &&
                        strcmp(imf_option_text(setup->options, "gain-table"), "file") == 0;
    return wanted && opcodes && opcodes->gain_table.gains ? &opcodes->gain_table : NULL;
}

/* A table is read after the baseline exposure, and whatever --exposure is. */
static double baseline_gain(const imf_raw_setup *setup) {
    return exp2(setup->frame->info.colour.baseline_exposure_ev);
}

double imf_mean_table_gain(const imf_raw_setup *setup, double level) {
    const imf_gain_table *table = table_of(setup);
    if (!table)
        return 1;
    double input = 0, sum = 0;
    for (size_t i = 0; i < IMF_COUNT(table->weights); i++)
        input += table->weights[i] * level * baseline_gain(setup);
    const double place =
        fmin(pow(fmin(fmax(input, 0), 1), table->gamma) * table->points, table->points - 1);
    const int low = (int)place, high = IMF_MIN(low + 1, table->points - 1);
    const size_t nodes = (size_t)table->rows * table->columns;
    for (size_t node = 0; node < nodes; node++) {
        const float *gains = table->gains + node * table->points;
        sum += gains[low] + (place - low) * (gains[high] - gains[low]);
    }
    return sum / (double)nodes;
}

imf_node_axis imf_node_axis_of(double first, double length, double origin, double spacing,
                               int nodes) {
    return (imf_node_axis){(float)(((0.5 - first) / length - origin) / spacing),
                           (float)(1 / (length * spacing)), (float)(nodes - 1)};
}

/* The first pixel whose centre lies past an edge between samples. The frame's own edges count as
 * endless, since the pixels beyond them are its extension. */
static float pixel_after(int edge, int samples, double first, double length) {
    if (edge <= 0 || edge >= samples)
        return edge <= 0 ? -INFINITY : INFINITY;
    return (float)ceil(first + length * edge / samples - 0.5);
}

static imf_late_map late_map_of(const imf_gain_map *map, const imf_raw_info *info,
                                imf_region active) {
    const imf_rect area = map->area;
    return (imf_late_map){
        {imf_node_axis_of(active.x, active.width, map->origin_x, map->spacing_x, map->columns),
         imf_node_axis_of(active.y, active.height, map->origin_y, map->spacing_y, map->rows),
         map->grid_planes},
        pixel_after(area.x, info->width, active.x, active.width),
        pixel_after(area.y, info->height, active.y, active.height),
        pixel_after(area.x + area.width, info->width, active.x, active.width),
        pixel_after(area.y + area.height, info->height, active.y, active.height),
        map->first_plane,
        map->first_plane + map->planes};
}

static imf_status add_map(const imf_raw_setup *setup, const imf_gain_map *map,
                          imf_gain_constants *k, imf_raw_step *step, imf_error *error) {
    imf_raw_table *table = &step->tables[IMF_TABLE_LATE_MAPS];
    const size_t bytes = (size_t)map->rows * map->columns * map->grid_planes * sizeof(float);
    char *values = realloc(table->owned, table->size + bytes);
    if (!values)
        return IMF_FAIL_MEMORY(error);
    memcpy(values + table->size, map->gains, bytes);
    k->maps[k->map_count] = late_map_of(map, &setup->frame->info, step->shape.active);
    k->maps[k->map_count++].offset = (int)(table->size / sizeof(float));
    *table = (imf_raw_table){values, table->size + bytes, values};
    return IMF_OK;
}

static imf_status set_late_opcodes(const imf_raw_setup *setup, imf_gain_constants *k,
                                   imf_raw_step *step, imf_error *error) {
    const imf_raw_opcodes *opcodes = imf_shading_opcodes(setup);
    if (!opcodes)
        return IMF_OK;
    k->radial =
        imf_radial_gain_of(&opcodes->vignette_after_warp, &setup->frame->info, step->shape.active);
    for (int i = 0; i < opcodes->gain_map_count; i++) {
        const imf_gain_map *map = &opcodes->gain_maps[i];
        if (map->after_warp && map->step_x == 1 && map->step_y == 1)
            IMF_TRY(add_map(setup, map, k, step, error));
        else if (map->after_warp)
            imf_warn_of_skipping_map(setup);
    }
    return IMF_OK;
}

static void set_table(const imf_raw_setup *setup, const imf_gain_table *table,
                      imf_gain_constants *k, imf_raw_step *step) {
    const imf_region active = step->shape.active;
    k->table = (imf_node_grid){
        imf_node_axis_of(active.x, active.width, table->origin_x, table->spacing_x, table->columns),
        imf_node_axis_of(active.y, active.height, table->origin_y, table->spacing_y, table->rows),
        table->points};
    for (int out = 0; out < 3; out++)
        for (int in = 0; in < step->shape.planes; in++)
            k->to_prophoto[out][in] = (float)setup->colour.to_prophoto[out][in];
    for (size_t i = 0; i < IMF_COUNT(k->weights); i++)
        k->weights[i] = (float)(table->weights[i] * baseline_gain(setup));
    k->gamma = table->gamma;
    step->tables[IMF_TABLE_GAIN_TABLE] = (imf_raw_table){
        table->gains, (size_t)table->rows * table->columns * table->points * sizeof(float)};
    /* A table that darkens the highlights brings the level of clipped ones down with them. */
    step->shape.white *= (float)fmin(imf_mean_table_gain(setup, step->shape.white), 1);
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_gain), imf_gain_gpu, .in_place = true};
    const imf_gain_table *table = table_of(setup);
    imf_gain_constants k = {step->shape.highlights, step->shape.white};
    IMF_TRY(set_late_opcodes(setup, &k, step, error));
    if (table)
        set_table(setup, table, &k, step);
    if (!table && k.map_count == 0 && !k.radial.present)
        return IMF_OK;
    step->kernel = &kernel;
    step->shape.highlights.pending = false;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_gain = {
    {"gain", "camera colours", "brightened colours", params, .tolerance = 2e-3}, prepare};
