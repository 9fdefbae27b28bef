/* A .npy file has no room for an image's grid, so that is recorded in a JSON file beside it. */
#ifndef IMF_IO_RADAR_GRID_RECORD_H
#define IMF_IO_RADAR_GRID_RECORD_H

#include <limits.h>
#include <stdbool.h>

/* The record's first field, whose value is the version of its layout. */
#define IMF_GRID_RECORD_KEY "imform_radar_image"

typedef struct {
    char text[PATH_MAX + 8];
} imf_record_name;

imf_record_name imf_grid_record_name(const char *image_path);
bool imf_has_grid_record(const char *image_path);

#endif
