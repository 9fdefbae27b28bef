/* What the parts of the CPHD reader share. */
#ifndef IMF_IO_RADAR_CPHD_FIELDS_H
#define IMF_IO_RADAR_CPHD_FIELDS_H

#include "io/radar/cphd.h"
#include "io/radar/xml.h"

static inline imf_status imf_cphd_fail_field(const char *name, imf_error *error) {
    return IMF_FAIL(
        error, IMF_ERROR_INPUT,
        "its CPHD field %s is missing or wrong; get a conforming file from its producer", name);
}

/* Reads the elements under `path` whose names are in `leaves`, each followed by a space. */
imf_status imf_cphd_read_reals(const imf_xml *from, const char *path, const char *leaves,
                               double *values, imf_error *error);
/* Reads the surface, the image area and the dwell. The channel must have been chosen. */
imf_status imf_cphd_read_scene(const imf_xml *root, imf_cphd *cphd, imf_error *error);

#endif
