/* What the name of a table's column says: the quantity, the antenna and the unit. */
#ifndef IMF_IO_RADAR_COLUMN_NAMES_H
#define IMF_IO_RADAR_COLUMN_NAMES_H

#include "base/types.h"

/* Those of a track come first. */
typedef enum {
    IMF_COLUMN_X,
    IMF_COLUMN_Y,
    IMF_COLUMN_Z,
    IMF_COLUMN_LATITUDE,
    IMF_COLUMN_LONGITUDE,
    IMF_COLUMN_HEIGHT,
    IMF_COLUMN_TIME,
    IMF_COLUMN_RANGE,
    IMF_COLUMN_FREQUENCY,
    IMF_COLUMN_WEIGHT,
    IMF_COLUMN_REAL,
    IMF_COLUMN_IMAGINARY,
    IMF_COLUMN_MAGNITUDE,
    IMF_COLUMN_PHASE,
    IMF_COLUMN_UNKNOWN
} imf_quantity;

typedef enum { IMF_TRANSMITTER, IMF_RECEIVER } imf_antenna;

typedef struct {
    imf_quantity what;
    int antenna; /* an imf_antenna, or -1 */
    bool exact;  /* it has no other words, as "x error" has */
} imf_column_name;

imf_column_name imf_column_name_of(const char *name);
/* The usual name: "latitude". */
const char *imf_quantity_name(imf_quantity what);
/* Whether both are lengths, both times, and so on. */
bool imf_quantities_are_alike(imf_quantity a, imf_quantity b);

/* A unit is its size in metres, radians, seconds or hertz, or else this. */
#define IMF_DECIBELS (-1.0)

/* The unit in the name of a column that holds `what`. It is 0 if there is none, and NaN if it is
 * unknown or of another kind. */
double imf_unit_in_name(const char *name, imf_quantity what);
/* The unit for `what` in a line such as "Length units: mm" or "positions in mm", or 0. Only the
 * first form makes it `certain`. */
double imf_unit_in_note(const char *line, imf_quantity what, bool *certain);
/* Whether the text is nothing but a unit, as "mm" and "[deg]" are. */
bool imf_is_unit(const char *text);
/* For messages: "s, ms, us or ns". */
const char *imf_unit_choices(imf_quantity what);
/* Where a line first has a word for `what`, or NULL. */
const char *imf_find_quantity(const char *line, imf_quantity what);

#endif
