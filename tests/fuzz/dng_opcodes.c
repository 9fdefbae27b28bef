/* Fuzzes the parser of DNG opcode lists, and checks what it promises the stages. */
#include <stdlib.h>

#include "io/camera/dng_opcodes.h"
#include "io/camera/raw_info.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_inside(imf_rect area, const imf_raw_info *info) {
    return area.x >= 0 && area.y >= 0 && area.x + area.width <= info->width &&
           area.y + area.height <= info->height;
}

static void check_map(const imf_gain_map *map, const imf_raw_info *info) {
    const size_t count = (size_t)map->rows * map->columns * map->grid_planes;
    if (!is_inside(map->area, info) || map->step_x < 1 || map->step_y < 1 ||
        !(map->spacing_x > 0 && map->spacing_y > 0) || count == 0 || !(map->gains[count - 1] >= 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    imf_raw_info info;
    imf_raw_info_init(&info, 64, 48);
    info.kind = IMF_SENSOR_RGB;
    info.colours = 3;
    imf_dng_opcodes parsed = {.bad_sites = {true, true, 4, 2}};
    imf_error error;
    imf_status status = IMF_OK;
    for (int list = 1; list <= 3 && status == IMF_OK; list++)
        status = imf_dng_opcodes_parse(&parsed, list, data, size, &info, true, &error);
    for (int i = 0; status == IMF_OK && i < parsed.opcodes.gain_map_count; i++)
        check_map(&parsed.opcodes.gain_maps[i], &info);
    for (size_t i = 0; i < parsed.bad_sites.count; i++)
        if (!is_inside(parsed.bad_sites.areas[i], &info))
            abort();
    imf_opcodes_warn(&parsed.opcodes, NULL);
    imf_dng_opcodes_free(&parsed);
    return 0;
}
