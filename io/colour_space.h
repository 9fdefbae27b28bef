/* The colour spaces that pictures are written in. */
#ifndef IMF_IO_COLOUR_SPACE_H
#define IMF_IO_COLOUR_SPACE_H

#include "base/types.h"

/* In the order of IMF_COLOUR_SPACE_NAMES. */
typedef enum {
    IMF_SPACE_SRGB,
    IMF_SPACE_P3,
    IMF_SPACE_ADOBE,
    IMF_SPACE_REC2020,
    IMF_SPACE_PROPHOTO,
    IMF_SPACE_CAMERA /* the sensor's own; it has no primaries, and borrows sRGB's curve */
} imf_colour_space;

#define IMF_COLOUR_SPACE_NAMES "srgb|p3|adobe|rec2020|prophoto|camera"

/* encoded = linear < knee ? slope * linear : (1 + offset) * linear^(1 / gamma) - offset */
typedef struct {
    double gamma, offset, knee, slope;
} imf_transfer;

typedef struct {
    const char *title;
    double primaries[3][2], white[2]; /* CIE xy */
    imf_transfer transfer;
} imf_colour_definition;

const imf_colour_definition *imf_colour_definition_of(imf_colour_space space);

/* What a picture's samples are, and what they mean. */
typedef struct {
    int width, height, channels;
    imf_sample_type type;
    imf_colour_space space;
    bool linear;     /* the space's transfer function was not applied */
    int orientation; /* EXIF's; 1 when the rows are upright */
} imf_picture_format;

#endif
