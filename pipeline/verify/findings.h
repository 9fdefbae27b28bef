/* What --verify found for one file. */
#ifndef IMF_PIPELINE_VERIFY_FINDINGS_H
#define IMF_PIPELINE_VERIFY_FINDINGS_H

#include "kernels/compare/measure.h"
#include "pipeline/verify/side_run.h"

typedef struct {
    const char *name, *device;
    double ms[IMF_PATH_COUNT];
    double difference, tolerance; /* a NaN in either result makes the difference infinite */
} imf_finding;

typedef struct {
    imf_finding rows[IMF_MAX_STAGES + 1];
    int count;
    imf_path best_cpu;  /* see imf_best_cpu_path */
    const char *legend; /* what the differences and the last row are */
} imf_findings;

/* Adds a row with the stage's name, device and tolerance. */
imf_finding *imf_findings_add(imf_findings *findings, const imf_stage *stage,
                              const imf_placement *placement);
/* "cpu", "gpu" or "both". */
const char *imf_findings_devices(const imf_findings *findings);
/* Prints and records them, and fails if a row is beyond its tolerance. */
imf_status imf_findings_publish(const imf_findings *findings, const imf_task *task,
                                imf_error *error);

/* Adds to `total` how `count` values at `chosen` differ from those at `baseline`. */
void imf_add_differences(imf_measures *total, const void *chosen, const void *baseline,
                         size_t count, imf_sample_type type, imf_isa isa);

#endif
