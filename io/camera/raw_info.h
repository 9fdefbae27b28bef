/* What all camera readers share: limits, defaults and the rules for patterns. */
#ifndef IMF_IO_CAMERA_RAW_INFO_H
#define IMF_IO_CAMERA_RAW_INFO_H

#include "base/raw_frame.h"

enum { IMF_RAW_MAX_SIDE = 1 << 18, IMF_RAW_MAX_PIXELS = 2000 * 1000 * 1000 };

#define IMF_FAIL_DAMAGED(error, what)                                                              \
    IMF_FAIL(error, IMF_ERROR_INPUT, "is damaged: %s; copy it again from its source", what)

#define IMF_FAIL_CUT_SHORT(error)                                                                  \
    IMF_FAIL(error, IMF_ERROR_INPUT,                                                               \
             "is cut short: it ends before its samples do; copy it again from its source")

/* `what` follows "holds". */
#define IMF_FAIL_UNSUPPORTED(error, what)                                                          \
    IMF_FAIL(error, IMF_ERROR_INPUT,                                                               \
             "holds %s, which imform cannot develop; convert it to a linear DNG with lossless "    \
             "JPEG or no compression",                                                             \
             what)

/* Refuses an empty frame, and one beyond the limits. */
imf_status imf_raw_check_size(double width, double height, imf_error *error);

/* An upright, uncropped, monochrome 16-bit frame of which nothing else is known. */
void imf_raw_info_init(imf_raw_info *info, int width, int height);

/* Sets the pattern, the kind and the number of colours from a block of colour indices, row by row,
 * with sides of at most 16. Refuses a pattern that we cannot demosaic properly. */
imf_status imf_raw_set_pattern(imf_raw_info *info, const uint8_t *colours, int width, int height,
                               imf_error *error);

float imf_raw_highest_black(const imf_raw_info *info);

#endif
