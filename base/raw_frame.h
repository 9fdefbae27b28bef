/* What a camera decoder hands to the stages: samples, and all that is known about them. */
#ifndef IMF_BASE_RAW_FRAME_H
#define IMF_BASE_RAW_FRAME_H

#include "base/types.h"

enum { IMF_PATTERN_MAX = 8 }; /* the longest side of a repeating colour or black pattern */

typedef enum {
    IMF_SENSOR_BAYER,       /* one channel; a 2x2 pattern of R, G, G, B */
    IMF_SENSOR_XTRANS,      /* one channel; a 6x6 pattern */
    IMF_SENSOR_FOUR_COLOUR, /* one channel; a pattern of four filters, such as CMYG */
    IMF_SENSOR_MONO,        /* one channel, no filters */
    IMF_SENSOR_RGB          /* three channels, already demosaiced */
} imf_sensor_kind;

typedef struct {
    int x, y, width, height;
} imf_rect;

/* The capture's EXIF. Empty strings and zeros mean "not recorded". */
typedef struct {
    char make[64], model[64], lens[128], artist[128], copyright[256];
    char time[20]; /* "YYYY:MM:DD HH:MM:SS", by the camera's clock */
    double exposure_s, f_number, iso, focal_length_mm;
    bool has_location, has_altitude;
    double latitude_deg, longitude_deg, altitude_m;
} imf_capture;

/* How a camera sees colour under one light, in the terms of the DNG specification. */
typedef struct {
    double kelvin;
    double xyz_to_camera[4][3];
    bool has_forward;
    double forward[3][4];     /* white-balanced camera to XYZ under D50 */
    double calibration[4][4]; /* reference camera to this camera; the identity if unknown */
} imf_illuminant;

typedef struct {
    int illuminant_count; /* 0 when no matrix is known */
    imf_illuminant illuminants[2];
    double analog_balance[4];
    bool has_gains;
    double gains[4]; /* the white balance as shot, one multiplier a colour */
    double baseline_exposure_ev;
} imf_camera_colour;

/* Holds no pointers, so it can be copied between processes. Coordinates and patterns start at the
 * first sample of the active area. */
typedef struct {
    int width, height;    /* of the active area */
    imf_sample_type type; /* IMF_U16 or IMF_F32, after any linearization table */
    imf_sensor_kind kind;
    int colours;                                       /* 1, 3 or 4 */
    int pattern_width, pattern_height;                 /* of `pattern`; 1 x 1 without a mosaic */
    uint8_t pattern[IMF_PATTERN_MAX][IMF_PATTERN_MAX]; /* colour index: 0 R, 1 G, 2 B, 3 fourth */
    int black_width, black_height;                     /* of `black`, at least 1 x 1 */
    float black[IMF_PATTERN_MAX][IMF_PATTERN_MAX][3];  /* [y][x][channel]: the whole black level */
    float white;
    imf_rect crop;   /* the default crop, inside the active area */
    int orientation; /* EXIF's, 1 to 8 */
    imf_camera_colour colour;
    imf_capture capture;
} imf_raw_info;

typedef struct {
    imf_raw_info info;
    imf_picture samples; /* the active area */
} imf_raw_frame;

#endif
