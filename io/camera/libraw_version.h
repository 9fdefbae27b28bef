/* The LibRaw in use, and what to do about a camera that is newer than it. */
#ifndef IMF_IO_CAMERA_LIBRAW_VERSION_H
#define IMF_IO_CAMERA_LIBRAW_VERSION_H

#include <stdbool.h>

/* Such as "0.22.2-Release". */
const char *imf_libraw_version(void);
/* Whether its list of cameras has this one. LibRaw opens most others too, but may guess their
 * levels and margins, or borrow the colours of an older model with a similar name. */
bool imf_libraw_lists(const char *make, const char *model);

#define IMF_NEWER_LIBRAW_REMEDY                                                                    \
    "build imform with a newer LibRaw (./dev build does so where micromamba is installed), or "    \
    "convert the file to DNG"

#endif
