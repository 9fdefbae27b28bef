/* Lens corrections from the installed Lensfun database. The library and its data are loaded when
 * they are first needed, and stay until the process ends. */
#ifndef IMF_IO_CAMERA_LENS_DATABASE_H
#define IMF_IO_CAMERA_LENS_DATABASE_H

#include "base/raw_frame.h"

typedef struct {
    char name[128];          /* as the database has it */
    imf_warp warp;           /* distortion and fringes, scaled to fill the default crop */
    imf_vignette vignette;   /* for the frame before the warp */
    bool other_focal_length; /* the frame records one that this lens does not have */
} imf_lens_profile;

/* Finds the lens called `name`, or if that is NULL the one that the frame records. Fails with
 * IMF_ERROR_INPUT, and a message that tells why, if there is nothing to apply. Any thread may call.
 */
imf_status imf_lens_database_find(const imf_raw_info *info, const char *name,
                                  imf_lens_profile *profile, imf_error *error);

#endif
