/* DNG opcode lists, as the stages receive them. */
#include <string.h>

#include "io/camera/dng_opcodes.h"
#include "io/camera/raw_info.h"
#include "tests/support/testing.h"

typedef struct {
    uint8_t bytes[512];
    size_t size;
} list_builder;

static void put(list_builder *list, uint64_t value, int width) {
    while (width-- > 0)
        list->bytes[list->size++] = (uint8_t)(value >> 8 * width);
}

static void put_words(list_builder *list, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        put(list, words[i], 4);
}

static void put_reals(list_builder *list, const double *reals, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &reals[i], sizeof bits);
        put(list, bits, 8);
    }
}

/* A gain map of 1 x 2 points whose area overhangs the picture, and then a warp. */
static list_builder sample_list(void) {
    list_builder list = {0};
    put_words(&list, (uint32_t[]){2, 9, 0x01030000, 0, 84, 1, 3, 99, 60, 0, 1, 2, 4, 1, 2}, 15);
    put_reals(&list, (double[]){0, 0.5, 0.125, 0.25}, 4);
    put_words(&list, (uint32_t[]){1, 0x40000000, 0x3fc00000, 1, 0x01030000, 0, 68, 1}, 8);
    put_reals(&list, (double[]){1, 0.1, 0.2, 0.3, 0.01, 0.02, 0.4, 0.6}, 8);
    return list;
}

static imf_status parse(imf_dng_opcodes *parsed, size_t missing, imf_error *error) {
    const list_builder list = sample_list();
    imf_raw_info info;
    imf_raw_info_init(&info, 64, 48);
    *parsed = (imf_dng_opcodes){0};
    return imf_dng_opcodes_parse(parsed, 3, list.bytes, list.size - missing, &info, true, error);
}

TEST(dng_opcodes_describe_gain_maps_and_warps) {
    imf_dng_opcodes parsed;
    imf_error error;
    REQUIRE_OK(parse(&parsed, 0, &error));
    const imf_gain_map *map = &parsed.opcodes.gain_maps[0];
    const imf_warp *warp = &parsed.opcodes.warp;
    assert_int_equal(parsed.opcodes.gain_map_count, 1);
    assert_memory_equal(&map->area, (&(imf_rect){3, 1, 57, 47}), sizeof map->area);
    assert_true(map->step_y == 2 && map->step_x == 4 && map->after_demosaic);
    assert_true(map->rows == 1 && map->columns == 2 && map->grid_planes == 1);
    assert_true(map->spacing_y > 0 && map->spacing_x == 0.5);
    assert_true(map->origin_y == 0.125 && map->origin_x == 0.25);
    assert_true(map->gains[0] == 2 && map->gains[1] == 1.5);
    assert_true(warp->planes == 1 && warp->radial[0][3] == 0.3 && warp->tangential[0][1] == 0.02);
    assert_true(warp->centre_x == 0.4 && warp->centre_y == 0.6);
    imf_dng_opcodes_free(&parsed);
}

TEST(dng_opcodes_cut_short_are_refused) {
    for (size_t missing = 1; missing <= sample_list().size - 4; missing++) {
        imf_dng_opcodes parsed;
        imf_error error;
        assert_int_equal(parse(&parsed, missing, &error), IMF_ERROR_INPUT);
        imf_dng_opcodes_free(&parsed);
    }
}
