/* The decode stage's options, as they bear on one file. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DECODE_OPTIONS_H
#define IMF_PIPELINE_RAW_SOURCES_DECODE_OPTIONS_H

#include "base/raw_frame.h"
#include "io/camera/dump.h"
#include "pipeline/core/options.h"

/* Parses "6000x4000". */
imf_status imf_parse_frame_size(const char *text, int *width, int *height, imf_error *error);
imf_status imf_check_frame_size(const char *text, imf_error *error);

/* Sets the pattern from a value of --cfa. */
imf_status imf_apply_cfa(const char *text, imf_raw_info *info, imf_error *error);
imf_status imf_check_cfa(const char *text, imf_error *error);

/* The width is 0 without --size. */
imf_dump_layout imf_dump_layout_of(const imform_options *options);

/* Applies --cfa, --black and --white, and checks the levels that result. */
imf_status imf_apply_overrides(const imform_options *options, imf_raw_info *info, imf_error *error);

#endif
