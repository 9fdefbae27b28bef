/* The antennas' track as a curve, and the nodes that are laid along it. An "arc" is a distance
 * along the track in metres, from its first valid pulse. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_TRACK_H
#define IMF_PIPELINE_SAR_FACTORIZED_TRACK_H

#include "kernels/sar/merge/merge.h"
#include "pipeline/sar/sources/echoes.h"

typedef struct {
    const imf_pulse *pulses;
    const imf_beam *beams; /* NULL without a taper */
    bool one_antenna;      /* nodes have one, in the middle of tx and rx */
    double *arcs;          /* of every pulse; an invalid one has that of the one before */
    size_t *valid;         /* the pulses that have weight */
    size_t valid_count;
    double length;
} imf_track;

/* imf_track_free must follow, even if this fails. */
imf_status imf_track_create(imf_track *track, const imf_echoes *echoes, imf_error *error);
void imf_track_free(imf_track *track);

/* A pulse of weight 1 and the middle pulse's frequencies, on the line from pulse to pulse. Beyond
 * its ends the track is mirrored through them. Its length must not be 0. */
imf_pulse imf_track_at(const imf_track *track, double arc);

/* The same for its beam, if the track has beams. */
imf_beam imf_track_beam_at(const imf_track *track, double arc);

/* Pulses in the order of their arcs: the collection's, or the nodes of a level. */
typedef struct {
    imf_pulse_block block;
    const double *arcs;
    bool bistatic;
} imf_pulse_run;

typedef struct {
    int count;
    imf_pulse *nodes;
    double *arcs;
    imf_beam *beams; /* if the track has them */
    double spacing;
} imf_node_run;

/* Lays the nodes that `sources` need, `spacing` apart. If `smoothed`, they follow only the slow
 * part of the track. Frees what `run` held before. */
imf_status imf_lay_nodes(imf_node_run *run, const imf_track *track, const imf_pulse_run *sources,
                         double spacing, bool smoothed, imf_error *error);
void imf_node_run_free(imf_node_run *run);

/* Fills one guide for each source. They must lie among those that the nodes were laid for. */
void imf_find_guides(const imf_node_run *run, const imf_pulse_run *sources, int threads,
                     imf_guide *guides);

#endif
