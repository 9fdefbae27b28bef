/* GeoTIFF heights: the map, and the far corner of the raster. */
#include "io/radar/geotiff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { SIDE = 24 };
    const imf_file file = imf_file_over(data, size);
    imf_terrain terrain;
    imf_error error;
    if (imf_terrain_describe(&file, &terrain, &error) != IMF_OK)
        return 0;
    const size_t width = IMF_MIN(terrain.width, SIDE), height = IMF_MIN(terrain.height, SIDE);
    const imf_terrain_window corner = {terrain.width - width, terrain.height - height, width,
                                       height};
    float heights[SIDE * SIDE];
    (void)imf_terrain_read(&file, corner, heights, &error);
    return 0;
}
