/* The read stage: turns inputs and options into a collection of pulses whose samples stream. */
#ifndef IMF_PIPELINE_SAR_SOURCES_COLLECTION_H
#define IMF_PIPELINE_SAR_SOURCES_COLLECTION_H

#include "io/array.h"
#include "io/radar/cphd.h"
#include "pipeline/core/run.h"
#include "pipeline/sar/sources/echoes.h"
#include "pipeline/sar/sources/stored.h"

extern const imf_stage imf_stage_read;

enum { IMF_MAX_PULSES = 1 << 26, IMF_MAX_SAMPLES = 1 << 24 };
/* Marks a pulse whose samples are all 0, as an interrupted copy leaves them. */
enum { IMF_EMPTY_PULSE = 1 << 30 };

typedef struct imf_radar_source imf_radar_source;

/* Where the ranges that samples tell apart lie: from 0 up, around 0, or either. */
typedef enum { IMF_RANGES_FROM_ZERO, IMF_RANGES_CENTRED, IMF_RANGES_EITHER } imf_range_window;

/* In the order of --sample-order's choices. */
typedef enum { IMF_ORDER_IQ, IMF_ORDER_QI, IMF_ORDER_IIQQ, IMF_ORDER_REAL } imf_sample_order;

/* Gives a part's samples if they are no plain array in its file. It owns `state`. */
typedef struct {
    void *state;
    /* Counts pulses from the part's first. One thread calls it, and it may use more. */
    imf_status (*read)(void *state, size_t first, size_t count, imf_complex *samples,
                       imf_error *error);
    void (*close)(void *state);
} imf_part_decoder;

/* The samples of one file, which is open only while it is read. */
typedef struct {
    char *path;
    imf_array array; /* its last axis counts samples */
    bool spilled;
    size_t first_pulse, pulse_count;
    const imform_array *view; /* NULL, or the memory that stands for the file */
    imf_part_decoder decoder; /* zeros if there is none */
    imf_file_stamp stamp;
} imf_part;

/* What is done to samples as they are read, in this order. */
typedef struct {
    imf_sample_order order;
    imf_part background; /* without a path if there is none, or if it is the mean */
    bool subtract_mean;
    imf_complex *fixed_echo;  /* NULL, or [channel][sample]: a background that does not change */
    bool remove_offset;       /* of each pulse: the mean of its real parts */
    imf_complex *calibration; /* NULL, or a factor for each [channel][sample] */
    imf_complex *gains;       /* NULL, or a factor for each pulse */
} imf_corrections;

typedef struct {
    double rate;     /* samples a second; 0 unless the samples are real traces */
    double band[2];  /* Hz */
    bool measured;   /* the band is that of the data */
    bool has_skirts; /* and takes no window, since the pulse's own spectrum tapers it */
} imf_traces;

/* Must stay where it is: echoes.source points to it. */
typedef struct {
    imf_echoes echoes;
    const imf_radar_source *source;
    char format[96];  /* for people: "CPHD 1.1.0, CF8" */
    imf_text remarks; /* further lines for `imform info` */

    /* What `echoes` points to. */
    imf_pulse *pulses;
    imf_coupling *couplings;
    imf_beam *beams;
    double *window;
    imf_complex *response;
    imf_traces traces;
    bool filter_is_matched; /* the response is the conjugate of a unit target's spectrum */
    double first_range;     /* of samples in time; it is part of every pulse's `ref` */

    imf_part *parts;
    size_t part_count;
    imf_file spill;
    size_t skipped_pulses; /* before the first of --pulses */
    size_t selection_end;  /* after its last, in the files */
    size_t channels;       /* the pulses at each position */
    bool weighted_by_distance;
    /* The speed of light over that of the waves. Frequencies are multiplied by it, so that all
     * that follows can take the speed of light. */
    double slowness;
    imf_corrections corrections;
    uint32_t *bad_samples; /* how many of each pulse were not finite, or IMF_EMPTY_PULSE */
    int threads;

    size_t scan_rows, scan_columns; /* 0 unless the samples or positions are shaped as a scan */
    imf_range_window range_window;
    bool real_samples;
    double band[2];  /* the first and last frequency that hold signal */
    double swath[2]; /* the ranges d that were recorded; infinite if all were */
    bool has_area;
    double area[2][2];       /* the scene that the file names: [x or y][low or high] */
    double reference_travel; /* how far the point that ranges refer to moves, metres */
    /* The phase that the model leaves out, in radians for each metre from the scene's centre. */
    double unmodelled_phase;
    imf_site site;

    imf_provenance provenance;
    double *times;              /* NULL, or each pulse's, in seconds from provenance.start */
    imf_cphd_dwell *file_dwell; /* NULL if the file has none */
    imf_look_side side;         /* to which a radar in orbit looks */
    bool has_own_beam;          /* it is a strip, whose beam is found without being asked for */
    double pointing_sine;       /* of the squint that the attitude gives; NaN if it is unknown */
} imf_collection;

/* A kind of recording. imf_radar_sources lists them all. */
struct imf_radar_source {
    const char *name;          /* in the plural, for messages */
    const char *extensions[6]; /* of the files that a directory stands for, the preferred first */
    const char *options;       /* "a|b": these are refused for a source that does not list them */
    bool described_by_options; /* the user gives frequencies and positions, and may be wrong */
    bool has_invalid_pulses;   /* a pulse of weight 0 may hold any numbers */
    bool (*recognises)(const imf_named_file *named); /* NULL takes any file */
    /* Appends one file's pulses. `finish`, which may be NULL, runs after the last file. */
    imf_status (*add)(imf_collection *, imf_task *, const imf_named_file *, imf_error *);
    imf_status (*finish)(imf_collection *, imf_task *, imf_error *);
};

static inline imf_vector imf_pulse_position(const imf_pulse *pulse) {
    return imf_midway(imf_vector_of(pulse->tx), imf_vector_of(pulse->rx));
}

/* The range d of a point. */
static inline double imf_pulse_range(const imf_pulse *pulse, imf_vector point) {
    return (imf_distance(imf_vector_of(pulse->tx), point) +
            imf_distance(imf_vector_of(pulse->rx), point)) /
               2 -
           pulse->ref;
}

/* Reads the geometry, but no samples. Weights are 0 for an invalid pulse and else the user's; there
 * is no window yet. imf_collection_close must follow, even after a failure. */
imf_status imf_collection_open(imf_collection *collection, imf_task *task, imform_paths inputs,
                               imf_error *error);
/* Accepts a zeroed collection. */
void imf_collection_close(imf_collection *collection);

/* Refuses an output that is one of the files, which a directory or a variable's name may hide. */
imf_status imf_collection_check_not_read(const imf_collection *collection, const char *output,
                                         imf_error *error);

/* Renumbers a scan's pulses to the order in which its file holds them, if that reads faster. It is
 * the last change: rows and columns lose their meaning. */
imf_status imf_collection_follow_file(imf_collection *collection, imf_error *error);
/* Whether reading changes finite samples. */
bool imf_collection_corrects(const imf_collection *collection);
/* Drops what was learnt from the samples, since others have taken their place. */
void imf_collection_forget_samples(imf_collection *collection);
/* Warns of empty pulses, and of samples that were read as 0 because they were NaN or infinite. */
void imf_collection_report_samples(const imf_collection *collection, imf_task *task);

#endif
