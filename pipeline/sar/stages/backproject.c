/* The backproject stage, whose passes over the pulses also run the stages before it. */
#include <float.h>

#include "pipeline/runtime/arrays.h"
#include "pipeline/sar/stages/stages.h"

static const imf_param params[] = {
    {"accuracy", IMF_PARAM_REAL, "DB", "45", .low = 10, .high = 120,
     .help = "The error against the defining sum is at most -DB decibels of the image's energy. "
             "It sets the upsampling, the tiles and the arithmetic."},
    {"method", IMF_PARAM_CHOICE, "direct|factorized", "direct",
     .help = "How the image is formed. factorized merges pulses tile by tile, which is many times "
             "faster for large images. Where it cannot keep --accuracy or would be slower, it says "
             "so and goes direct."},
    {"arithmetic", IMF_PARAM_CHOICE, "auto|float64", "auto",
     .help = "float64 finds every point's range and phase in float64, as a slow reference. auto "
             "uses float32 inside a tile wherever that keeps --accuracy."},
    {0},
};

static imf_status open_formation(imf_radar_job *job, imf_error *error) {
    return job->formation
               ? IMF_OK
               : imf_formation_create(&job->formation, &job->task, &job->placement,
                                      &job->setup.collection.echoes, &job->setup.grid, error);
}

static imf_status explain(imf_radar_job *job, imf_error *error) {
    IMF_TRY(open_formation(job, error));
    return imf_formation_explain(job->formation, imf_run_result(job->task.run), error);
}

static void warn_if_unsound(imf_radar_job *job, const imf_complex *image) {
    const size_t count = imf_grid_points(&job->setup.grid);
    const float *parts = &image->re;
    size_t lit = 0, spoilt = 0;
#pragma omp parallel for simd reduction(+ : lit, spoilt)                                           \
    num_threads(job->task.run->threads) if (parallel : count > 1 << 20)
    for (size_t i = 0; i < count; i++) {
        const float size = fabsf(parts[2 * i]) + fabsf(parts[2 * i + 1]);
        lit += size != 0;
        spoilt += !(size <= FLT_MAX);
    }
    const imf_warnings warnings = imf_task_warnings(&job->task);
    if (spoilt > 0)
        imf_warn(&warnings,
                 "%zu of %zu points of the image are NaN or infinite, as their sums "
                 "overflow float32; check the samples' type and byte order, or scale them down",
                 spoilt, count);
    if (lit == 0)
        imf_warn(&warnings,
                 "the image is blank; check that the samples are not all 0, and that the grid "
                 "lies within the recorded ranges and the beam");
}

/* An image on the GPU comes to the host only if something is wrong with it. */
static imf_status check_on_gpu(imf_radar_job *job, imf_error *error) {
    const imform_array *array = job->target;
    const imf_number_rows numbers = {array->data, IMF_F32, 1,
                                     2 * imf_grid_points(&job->setup.grid)};
    uint32_t peak;
    IMF_TRY(imf_view_peak(array, numbers, 1, &job->peak_scratch, &peak, error));
    if (peak > 0 && peak < IMF_PEAK_NOT_FINITE)
        return IMF_OK;
    imf_buffer copy = {0};
    IMF_TRY(imf_buffer_fit(&copy, IMF_ON_HOST, imf_view_bytes(array), error));
    const imf_status status = imf_view_read(array, copy.data, error);
    if (status == IMF_OK)
        warn_if_unsound(job, copy.data);
    imf_buffer_free(&copy);
    return status;
}

static imf_status run(imf_radar_job *job, imf_error *error) {
    const imf_radar_setup *setup = &job->setup;
    if (job->target) {
        IMF_TRY(open_formation(job, error));
        IMF_TRY(imf_formation_run(job->formation, job->target->data, error));
    } else {
        IMF_TRY(imf_form_image(&job->task, &job->placement, &setup->collection.echoes, &setup->grid,
                               &job->image, error));
    }
    imf_collection_report_samples(&setup->collection, &job->task);
    if (imf_view_on_gpu(job->target))
        return check_on_gpu(job, error);
    warn_if_unsound(job, job->target ? job->target->data : job->image.host);
    return IMF_OK;
}

/* Each device is within --accuracy of the sum, so at its default they are within twice -45 dB. */
const imf_radar_stage imf_stage_backproject = {{"backproject", "range profiles", "complex image",
                                                params, .ends_on_host = true, .tolerance = 0.01125},
                                               .explain = explain,
                                               .run = run};
