/* The radar workloads of `imform bench`, and their images in float64. The data is white noise,
 * which hides no error and is the hardest to interpolate. */
#ifndef IMF_PIPELINE_BENCH_RADAR_WORKLOADS_H
#define IMF_PIPELINE_BENCH_RADAR_WORKLOADS_H

#include "pipeline/runtime/buffer.h"
#include "pipeline/sar/design/design.h"

typedef struct {
    const char *name;
    double accuracy_db;
    double range_m; /* 0 for the near field */
    double look_deg;
    bool circle, heights, shuffled;
    size_t samples;      /* over frequency; 0 for ready profiles */
    size_t side, pulses; /* where they differ from the far field's 2048 and 4096 */
    bool baselines;      /* also time the textbook's code */
} imf_radar_case;

typedef enum {
    IMF_WORKLOAD_FULL,
    IMF_WORKLOAD_SPARSE, /* the same image from fewer pulses over the same aperture, for the CPU */
    IMF_WORKLOAD_QUICK
} imf_workload_size;

typedef struct {
    imf_echoes echoes;
    imf_grid grid;
    imf_complex *data; /* with zeros after the last pulse */
} imf_radar_workload;

/* Its echoes read from `workload`, which must stay in place. */
imf_status imf_radar_workload_create(imf_radar_workload *workload, const imf_radar_case *which,
                                     imf_workload_size size, int threads, imf_arena *arena,
                                     imf_error *error);

enum { IMF_CHECKED_POINTS = 512 };

/* The defining sum at points scattered over the image. */
typedef struct {
    size_t count, indices[IMF_CHECKED_POINTS];
    double values[2 * IMF_CHECKED_POINTS]; /* not yet divided by the weights */
} imf_radar_truth;

void imf_radar_truth_find(imf_radar_truth *truth, const imf_radar_workload *workload,
                          const imf_design *design, int threads);
/* `scale` is what the image's sums were multiplied by. */
double imf_radar_error_db(const imf_radar_truth *truth, const imf_complex *image, double scale);

#endif
