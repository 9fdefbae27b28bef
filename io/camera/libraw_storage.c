/* Where LibRaw has found a file's samples, for the formats that we unpack ourselves. */
#include <string.h>

#include "io/camera/libraw_metadata.h"

/* LibRaw gives top, left, bottom and right. Unless it knows better, it takes Canon's side margins,
 * less the two columns at each end of the left one and the first two of the right one. */
static void find_masks(const libraw_image_sizes_t *sizes, imf_libraw_storage *storage) {
    int edges[IMF_MASKS_MAX][4];
    for (int m = 0; m < IMF_MASKS_MAX; m++)
        for (int i = 0; i < 4; i++)
            edges[m][i] = IMF_CLAMP(sizes->mask[m][i], -UINT16_MAX, UINT16_MAX);
    if (edges[0][3] <= 0 && strcmp(storage->decoder, "lossless_jpeg_load_raw") == 0) {
        edges[0][0] = edges[1][0] = sizes->top_margin;
        edges[0][2] = edges[1][2] = sizes->top_margin + sizes->height;
        edges[0][1] = edges[1][1] + 2;
        edges[0][3] += sizes->left_margin - 2;
        edges[1][1] += sizes->left_margin + sizes->width + 2;
        edges[1][3] += sizes->raw_width;
    }
    for (int m = 0; m < IMF_MASKS_MAX; m++) {
        const int top = IMF_MAX(edges[m][0], 0), left = IMF_MAX(edges[m][1], 0);
        storage->masks[m] = (imf_rect){left, top, IMF_MIN(edges[m][3], sizes->raw_width) - left,
                                       IMF_MIN(edges[m][2], sizes->raw_height) - top};
    }
}

void imf_libraw_describe_storage(libraw_data_t *raw, imf_libraw_facts *facts) {
    imf_libraw_storage *storage = &facts->storage;
    storage->is_plain_bayer = facts->info.kind == IMF_SENSOR_BAYER && !raw->idata.dng_version &&
                              !raw->rawdata.ioparams.zero_is_bad;
    storage->width = raw->sizes.raw_width;
    storage->height = raw->sizes.raw_height;
    storage->left = raw->sizes.left_margin;
    storage->top = raw->sizes.top_margin;
    find_masks(&raw->sizes, storage);
    memcpy(storage->curve, raw->color.curve, sizeof storage->curve);
    uint16_t differences = 0;
    for (size_t i = 0; i < IMF_COUNT(raw->color.curve); i++)
        differences |= raw->color.curve[i] ^ (uint16_t)i;
    storage->has_curve = differences != 0;
}
