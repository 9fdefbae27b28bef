/* What a camera decoder hands to the stages: samples, and all that is known about them. */
#ifndef IMF_BASE_RAW_FRAME_H
#define IMF_BASE_RAW_FRAME_H

#include "base/error.h"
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
    char serial[64]; /* the body's number */
    char time[20];   /* "YYYY:MM:DD HH:MM:SS", by the camera's clock */
    double exposure_s, f_number, iso, focal_length_mm;
    double focal_length_35mm; /* that of a 35 mm camera with the same view */
    bool has_location, has_altitude;
    char location_method[8]; /* GPS, CELLID, WLAN or MANUAL */
    double latitude_deg, longitude_deg, altitude_m;
} imf_capture;

/* How a camera sees colour under one light, in the terms of the DNG specification. */
typedef struct {
    double kelvin; /* 0 if the light is not recorded */
    double xyz_to_camera[4][3];
    bool has_forward;
    double forward[3][4];     /* white-balanced camera to XYZ under D50 */
    double calibration[4][4]; /* reference camera to this camera; the identity if unknown */
} imf_illuminant;

/* The name of a preset that is none: the gains were estimated from the picture. */
#define IMF_PRESET_ESTIMATED "estimated"

typedef struct {
    int illuminant_count; /* 0 when no matrix is known */
    imf_illuminant illuminants[2];
    double analog_balance[4];
    bool has_gains;
    double gains[4]; /* the white balance as shot, one multiplier a colour */
    /* Empty, or which of the camera's presets the gains are, for want of a balance as shot. */
    char preset[16];
    double white_xy[2]; /* or the light as shot, as a chromaticity; zeros if not recorded */
    double baseline_exposure_ev;
} imf_camera_colour;

/* How a file asks for its default crop to be shown. Zeros leave it as it is. */
typedef struct {
    double scale_x, scale_y;         /* stretch it to square pixels */
    double left, top, right, bottom; /* then keep this part, in fractions of it */
} imf_framing;

/* A sample's variance is shot * level + read, where the level runs from 0 at black to 1. */
typedef struct {
    double shot, read;
} imf_noise;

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
    imf_framing framing;
    int green_split;    /* how far a Bayer sensor's two greens may differ, from 0 to about 5000 */
    imf_noise noise[4]; /* of each colour, as the file records it; zeros if it does not */
    imf_camera_colour colour;
    imf_capture capture;
} imf_raw_info;

/* ---- Corrections that a DNG file asks for, in its opcode lists and its gain table ---- */

enum { IMF_GAIN_MAPS_MAX = 16, IMF_OPCODES_MAX = 64 };
enum {
    IMF_OPCODE_WARP_RECTILINEAR = 1,
    IMF_OPCODE_VIGNETTE = 3,
    IMF_OPCODE_BAD_VALUE = 4,
    IMF_OPCODE_BAD_LIST = 5,
    IMF_OPCODE_MAP_POLYNOMIAL = 8,
    IMF_OPCODE_GAIN_MAP = 9
};

/* A grid of gains on samples from which black has been subtracted. The sample at (x, y) lies in
 * grid column ((x + 0.5) / info.width - origin_x) / spacing_x, and likewise for rows. Gains are
 * interpolated bilinearly, and held beyond the grid's edges. Maps that overlap multiply. */
typedef struct {
    imf_rect area;      /* inside the active area; only samples in it are changed */
    int step_x, step_y; /* and of those every step-th, counted from the area's corner; at least 1 */
    /* The planes that it changes. Before demosaicing they are the frame's channels, so a mosaic has
     * only plane 0. After it they are the camera's colours. */
    int first_plane, planes;
    bool after_demosaic;
    int columns, rows;
    int grid_planes; /* plane p uses the grid's plane min(p, grid_planes - 1) */
    double origin_x, origin_y, spacing_x, spacing_y; /* the spacings are above 0 */
    const float *gains; /* [row][column][grid plane], finite and not negative */
    bool after_warp;    /* its places are those of the corrected picture */
} imf_gain_map;

/* A gain of 1 + terms[0] r^2 + ... + terms[4] r^10 on all colours, where r is a pixel's distance
 * from the centre over that of the active area's farthest corner, both in square pixels. */
typedef struct {
    bool present;
    double terms[5];
    double centre_x, centre_y; /* as fractions of the active area's width and height */
    bool divides;              /* not DNG's: the gain is one over that sum, and at most 16 */
} imf_vignette;

/* A local tone curve, DNG's ProfileGainTableMap: a grid over the corrected active area, placed as a
 * gain map's is, with a table of gains at each node. Let v be the sum of weights times (R, G, B,
 * their least, their highest), in linear ProPhoto RGB after the baseline exposure, held within 0
 * and 1. All colours of the pixel get the gain at v^gamma * points in the table. */
typedef struct {
    int columns, rows, points; /* zeros without a table */
    double origin_x, origin_y, spacing_x, spacing_y;
    float weights[5], gamma;
    const float *gains; /* [row][column][point], finite and not negative */
} imf_gain_table;

/* Lens distortion and lateral colour, on the demosaiced active area. Let (dx, dy) be a corrected
 * pixel's offset from the centre, over the distance m from the centre to the farthest corner, and
 * r2 = dx^2 + dy^2. With k = radial, t = tangential and f = k0 + k1 r2 + k2 r2^2 + k3 r2^3, its
 * value is taken from
 *     centre + m (f dx + 2 t0 dx dy + t1 (r2 + 2 dx^2), f dy + 2 t1 dx dy + t0 (r2 + 2 dy^2)). */
typedef struct {
    int planes; /* 0 without a warp; 1 if all colours share the first set; else one set a colour */
    double radial[4][4], tangential[4][2];
    double centre_x, centre_y; /* as fractions of the active area's width and height */
    double odd[4][2]; /* not DNG's: with r = sqrt(r2), odd[0] r + odd[1] r^3 is added to f */
} imf_warp;

typedef struct {
    uint32_t id;
    int list;     /* 1: on stored values, 2: on linear values, 3: after demosaicing */
    bool applied; /* by decoding, or by the stages from its description here */
} imf_opcode;

typedef struct {
    int gain_map_count;
    imf_gain_map gain_maps[IMF_GAIN_MAPS_MAX];
    imf_warp warp;
    int count;
    imf_opcode all[IMF_OPCODES_MAX]; /* all but the curves that became linearization tables */
    imf_vignette vignette, vignette_after_warp;
    imf_gain_table gain_table;
} imf_raw_opcodes;

static inline const char *imf_opcode_name(uint32_t id) {
    static const char *const names[] = {
        "of an unknown kind",   "WarpRectilinear",  "WarpFisheye",     "FixVignetteRadial",
        "FixBadPixelsConstant", "FixBadPixelsList", "TrimBounds",      "MapTable",
        "MapPolynomial",        "GainMap",          "DeltaPerRow",     "DeltaPerColumn",
        "ScalePerRow",          "ScalePerColumn",   "WarpRectilinear2"};
    return names[id < IMF_COUNT(names) ? id : 0];
}

/* Warns of each opcode that is not applied. The decoder calls it. */
static inline void imf_opcodes_warn(const imf_raw_opcodes *opcodes, const imf_warnings *warnings) {
    for (int i = 0; i < opcodes->count; i++) {
        const imf_opcode *opcode = &opcodes->all[i];
        if (!opcode->applied)
            imf_warn(warnings,
                     "the DNG opcode %s (number %u, in list %d) is not applied, so the picture "
                     "lacks that correction",
                     imf_opcode_name(opcode->id), (unsigned)opcode->id, opcode->list);
    }
}

typedef struct {
    imf_raw_info info;
    imf_picture samples;            /* the active area */
    const imf_raw_opcodes *opcodes; /* may be NULL if there are none */
    /* The file's EXIF and XMP (io/metadata/metadata.h), or NULL. */
    const struct imf_metadata *metadata;
} imf_raw_frame;

static inline int imf_raw_channels(const imf_raw_info *info) {
    return info->kind == IMF_SENSOR_RGB ? 3 : 1;
}

/* A pixel's width over its height. */
static inline double imf_raw_pixel_aspect(const imf_raw_info *info) {
    return info->framing.scale_y > 0 ? info->framing.scale_x / info->framing.scale_y : 1;
}

/* The colour of a sample. */
static inline int imf_raw_colour_at(const imf_raw_info *info, int x, int y, int channel) {
    return info->kind == IMF_SENSOR_RGB
               ? channel
               : info->pattern[y % info->pattern_height][x % info->pattern_width];
}

static inline float imf_raw_black_at(const imf_raw_info *info, int x, int y, int channel) {
    return info->black[y % info->black_height][x % info->black_width][channel];
}

/* Describes tightly packed samples at `data`. They take `stride * height` bytes. */
static inline imf_picture imf_raw_samples_at(const imf_raw_info *info, void *data) {
    const int channels = imf_raw_channels(info);
    const imf_picture samples = {
        data,     info->width, info->height,
        channels, info->type,  (size_t)info->width * channels * imf_sample_size(info->type)};
    return samples;
}

#endif
