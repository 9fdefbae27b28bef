/* What a collection's geometry implies: its shape, its resolution and the ranges it tells apart. */
#ifndef IMF_PIPELINE_SAR_SETUP_APERTURE_H
#define IMF_PIPELINE_SAR_SETUP_APERTURE_H

#include "pipeline/sar/sources/collection.h"

enum { IMF_MAX_PROBES = 1024 };

typedef enum { IMF_APERTURE_LINE, IMF_APERTURE_CURVE, IMF_APERTURE_SHEET } imf_aperture_shape;

/* Positions are those midway between transmitter and receiver. */
typedef struct {
    const imf_collection *collection;
    /* Valid pulses that stand for all of them, in order, the first and the last included. */
    size_t probes[IMF_MAX_PROBES], probe_count;

    imf_aperture_shape shape;
    imf_vector centre, low, high;   /* the mean position, and the box around all */
    imf_vector along, normal;       /* the longest direction, as travelled; and a sheet's normal */
    double length, spacing;         /* the longest distance, and the usual one between pulses */
    size_t scan_rows, scan_columns; /* 0 unless it is a planar scan */

    double band[2];     /* Hz, to the outer edges of the end samples */
    double unambiguous; /* the length of the ranges that are told apart */
    double mean_reference;
} imf_aperture;

void imf_aperture_measure(imf_aperture *aperture, const imf_collection *collection);

static inline const imf_pulse *imf_probe(const imf_aperture *aperture, size_t probe) {
    return &aperture->collection->pulses[aperture->probes[probe]];
}

/* The gradient of a point's range d. */
imf_vector imf_look_at(const imf_pulse *pulse, imf_vector point);
/* Whether the pulse is in the point's aperture. */
bool imf_pulse_sees(const imf_collection *collection, size_t pulse, imf_vector point);
/* The resolution cell at a point along a unit direction: one over the width of the spatial
 * frequencies there. INFINITY if nothing is resolved. */
double imf_cell_size(const imf_aperture *aperture, imf_vector point, imf_vector direction);
/* The angle that the aperture fills as seen from a point, in radians. */
double imf_aperture_angle(const imf_aperture *aperture, imf_vector point);
/* The ranges d that are told apart, for a scene that lies at about `range`. */
void imf_unambiguous_ranges(const imf_aperture *aperture, double range, double window[2]);
/* The usual number of cycles by which the phase difference between two points changes from one
 * pulse to the next. From 1 on, each is the other's ghost. */
double imf_cycles_between(const imf_aperture *aperture, imf_vector a, imf_vector b);

static inline imf_vector imf_axis_direction(int axis) {
    return (imf_vector){{axis == 0, axis == 1, axis == 2}};
}

#endif
