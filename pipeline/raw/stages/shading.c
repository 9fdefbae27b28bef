#include "pipeline/raw/stages/shading.h"

#include <math.h>

#include "base/memory.h"
#include "kernels/raw/linearize/shading.h"

static const size_t MOST_TABLE_BYTES = (size_t)1 << 30;

/* The table's header while it is drawn up, and where each layer comes from. */
typedef struct {
    imf_shading shading;
    const imf_gain_map *sources[IMF_GAIN_MAPS_MAX * IMF_PATTERN_MAX];
    size_t rows;
} layout;

static void add_layer(layout *all, const imf_raw_info *info, const imf_gain_map *map, int channel,
                      int first_y, int step_y) {
    const double spacing = 1 / (info->height * map->spacing_y);
    all->sources[all->shading.layer_count] = map;
    all->shading.layers[all->shading.layer_count++] =
        (imf_gain_layer){.channel = channel,
                         .first_y = first_y,
                         .end_y = map->area.y + map->area.height,
                         .step_y = step_y,
                         .first_row = (int)IMF_MIN(all->rows, INT32_MAX),
                         .rows = map->rows,
                         .origin = (float)(0.5 * spacing - map->origin_y / map->spacing_y),
                         .spacing = (float)spacing};
    all->rows += map->rows;
}

void imf_warn_of_skipping_map(const imf_raw_setup *setup) {
    imf_warn(&setup->warnings, "a DNG opcode GainMap that skips demosaiced pixels is not applied, "
                               "so the picture lacks that correction");
}

/* A map for demosaiced colours is applied to the sites that have those colours, which takes a layer
 * for each row of the pattern. */
static void add_map(layout *all, const imf_raw_setup *setup, const imf_gain_map *map) {
    const imf_raw_info *info = &setup->frame->info;
    if (!map->after_demosaic || info->pattern_width * info->pattern_height == 1) {
        for (int channel = 0; channel < imf_raw_channels(info); channel++)
            add_layer(all, info, map, channel, map->area.y, map->step_y);
    } else if (map->step_x == 1 && map->step_y == 1) {
        for (int row = 0; row < info->pattern_height; row++)
            add_layer(all, info, map, 0, map->area.y + row, info->pattern_height);
    } else {
        imf_warn_of_skipping_map(setup);
    }
}

static float gain_in_row(const imf_raw_info *info, const imf_gain_map *map,
                         const imf_gain_layer *layer, int row, int x) {
    const int plane = map->after_demosaic
                          ? imf_raw_colour_at(info, x, layer->first_y, layer->channel)
                          : layer->channel;
    if (plane < map->first_plane || plane >= map->first_plane + map->planes)
        return 1;
    const double place = ((x + 0.5) / info->width - map->origin_x) / map->spacing_x;
    const double held = IMF_CLAMP(place, 0, map->columns - 1);
    const size_t column = (size_t)held, depth = map->grid_planes;
    const float *left = map->gains + ((size_t)row * map->columns + column) * depth +
                        IMF_MIN(plane, map->grid_planes - 1);
    const double share = held - (double)column;
    return share > 0 ? (float)(*left + share * (left[depth] - *left)) : *left;
}

static void fill_layer(const imf_raw_info *info, const imf_gain_map *map,
                       const imf_gain_layer *layer, size_t stride, float *rows) {
    for (int row = 0; row < layer->rows; row++) {
        float *gains = rows + (layer->first_row + row) * stride;
        for (size_t x = 0; x < stride; x++)
            gains[x] = 1;
        for (int x = map->area.x; x < map->area.x + map->area.width; x += map->step_x)
            gains[x] = gain_in_row(info, map, layer, row, x);
    }
}

static imf_status make_table(const imf_raw_setup *setup, const layout *all, imf_raw_table *table,
                             imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    const size_t stride = all->shading.stride;
    const size_t bytes = imf_size_mul(all->rows, stride * sizeof(float));
    if (bytes > MOST_TABLE_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its gain maps would take more than %s; --lens-corrections none leaves "
                        "them out",
                        imf_phrase_bytes((double)MOST_TABLE_BYTES).text);
    imf_shading *shading = imf_host_alloc(sizeof *shading + bytes, 1);
    if (!shading)
        return IMF_FAIL_MEMORY(error);
    *table = (imf_raw_table){shading, sizeof *shading + bytes, shading};
    *shading = all->shading;
    float *rows = (float *)(shading + 1);
    for (int row = 0; row < imf_raw_channels(info) * info->pattern_height; row++)
        for (int x = 0; x < shading->stride; x++)
            rows[row * stride + x] =
                (float)setup->colour
                    .gains[imf_raw_colour_at(info, x, row, row / info->pattern_height)];
    for (int i = 0; i < shading->layer_count; i++)
        fill_layer(info, all->sources[i], &shading->layers[i], stride, rows);
    return IMF_OK;
}

imf_radial_gain imf_radial_gain_of(const imf_vignette *vignette, const imf_raw_info *info,
                                   imf_region active) {
    const double x = vignette->centre_x, y = vignette->centre_y;
    const double width = info->width, height = info->height / imf_raw_pixel_aspect(info);
    const double radius =
        hypot(fmax(fabs(x), fabs(1 - x)) * width, fmax(fabs(y), fabs(1 - y)) * height);
    const double step_x = width / (radius * active.width);
    const double step_y = height / (radius * active.height);
    imf_radial_gain gain = {
        vignette->present, (float)((0.5 - active.x - x * active.width) * step_x),
        (float)((0.5 - active.y - y * active.height) * step_y), (float)step_x, (float)step_y};
    for (size_t i = 0; i < IMF_COUNT(gain.terms); i++)
        gain.terms[i] = (float)vignette->terms[i];
    gain.divides = vignette->divides;
    return gain;
}

static double vignette_gain_at(const imf_vignette *vignette, const imf_raw_info *info, int x,
                               int y) {
    if (!vignette->present)
        return 1;
    const imf_radial_gain k =
        imf_radial_gain_of(vignette, info, (imf_region){0, 0, info->width, info->height});
    const double dx = k.origin_x + k.step_x * (double)x, dy = k.origin_y + k.step_y * (double)y;
    double sum = 0;
    for (int term = (int)IMF_COUNT(k.terms) - 1; term >= 0; term--)
        sum = (sum + k.terms[term]) * (dx * dx + dy * dy);
    return k.divides ? 1 / fmax(1 + sum, 1.0 / 16) : 1 + sum;
}

static double map_gain_near(const imf_gain_map *map, const imf_raw_info *info, int x, int y) {
    const imf_rect area = map->area;
    if (!imf_rect_contains(area, (imf_rect){x, y, 1, 1}) || (x - area.x) % map->step_x ||
        (y - area.y) % map->step_y)
        return 1;
    const double row = ((y + 0.5) / info->height - map->origin_y) / map->spacing_y;
    const imf_gain_layer site = {.channel = imf_raw_channels(info) / 2, .first_y = y};
    return gain_in_row(info, map, &site, (int)IMF_CLAMP(row + 0.5, 0, map->rows - 1), x);
}

double imf_shading_gain_near(const imf_raw_setup *setup, int x, int y) {
    const imf_raw_info *info = &setup->frame->info;
    const imf_raw_opcodes *opcodes = imf_shading_opcodes(setup);
    if (!opcodes)
        return 1;
    x += info->kind == IMF_SENSOR_BAYER && imf_raw_colour_at(info, x, y, 0) != 1;
    double gain = vignette_gain_at(&opcodes->vignette, info, x, y) *
                  vignette_gain_at(&opcodes->vignette_after_warp, info, x, y);
    for (int i = 0; i < opcodes->gain_map_count; i++)
        gain *= map_gain_near(&opcodes->gain_maps[i], info, x, y);
    return gain;
}

static void warn_of_replaced_opcodes(const imf_raw_setup *setup) {
    const imf_raw_opcodes *opcodes = &setup->lens;
    const char *const message = "is not applied, since the flat field corrects the same shading";
    if (opcodes->gain_map_count > 0)
        imf_warn(&setup->warnings, "the DNG opcode GainMap %s", message);
    if (opcodes->vignette.present || opcodes->vignette_after_warp.present)
        imf_warn(&setup->warnings, "the DNG opcode FixVignetteRadial %s", message);
}

imf_status imf_prepare_shading(const imf_raw_setup *setup, imf_linearize_constants *k,
                               imf_raw_step *step, imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    const imf_raw_opcodes *opcodes = imf_shading_opcodes(setup);
    imf_raw_table *dark = &step->tables[IMF_TABLE_DARK], *flat = &step->tables[IMF_TABLE_FLAT];
    layout all = {{.stride = info->width + IMF_ROW_SLACK, .clip = k->clip},
                  .rows = (size_t)imf_raw_channels(info) * info->pattern_height};
    float unused;
    IMF_TRY(imf_calibration_table(setup, IMF_DARK_FRAME, dark, &all.shading.dark_scale, error));
    IMF_TRY(imf_calibration_table(setup, IMF_FLAT_FIELD, flat, &unused, error));
    if (flat->data)
        warn_of_replaced_opcodes(setup);
    for (int i = 0; opcodes && i < opcodes->gain_map_count; i++)
        if (!opcodes->gain_maps[i].after_warp)
            add_map(&all, setup, &opcodes->gain_maps[i]);
    if (opcodes)
        all.shading.radial = imf_radial_gain_of(&opcodes->vignette, info,
                                                (imf_region){0, 0, info->width, info->height});
    if (!dark->data && !flat->data && all.shading.layer_count == 0 && !all.shading.radial.present)
        return IMF_OK;
    k->shaded = true;
    k->clip = 1e4F; /* shading clips instead */
    return make_table(setup, &all, &step->tables[IMF_TABLE_SHADING], error);
}
