/* The backproject stage, whose passes over the pulses also run the stages before it. */
#include "pipeline/core/view.h"
#include "pipeline/sar/stages/stages.h"

static const imf_param params[] = {
    {"accuracy", IMF_PARAM_REAL, "DB", "45", .low = 10, .high = 120,
     .help = "The error against the defining sum is at most -DB decibels of the image's energy. "
             "It sets the upsampling, the tiles and the arithmetic."},
    {"method", IMF_PARAM_CHOICE, "auto|direct|factorized", "auto",
     .help = "How the image is formed. factorized merges pulses tile by tile, which is many times "
             "faster for large images. auto takes the faster of the two that keeps --accuracy. "
             "Where factorized cannot, or would be slower, it says so and goes direct."},
    {"arithmetic", IMF_PARAM_CHOICE, "auto|float64", "auto",
     .help = "float64 finds every point's range and phase in float64, as a slow reference. auto "
             "uses float32 inside a tile wherever that keeps --accuracy."},
    {0},
};

static imf_status take(void *owner, const imf_formed_piece *piece, imf_error *error) {
    imf_radar_job *job = owner;
    IMF_TRY(imf_radar_sinks_take(job, piece, error));
    return imf_soundness_add(&job->soundness, piece, job->task.run->threads, error);
}

/* NULL unless the CPU can form the image straight in the caller's array. */
static imf_complex *image_in_array(const imf_radar_job *job) {
    const imform_array *array = job->array;
    const bool suits = array && !imf_view_on_gpu(array) && imf_view_is_packed(array) &&
                       (uintptr_t)array->data % sizeof(imf_complex) == 0;
    return suits ? array->data : NULL;
}

static imf_status open_formation(imf_radar_job *job, imf_error *error) {
    const imf_radar_setup *setup = &job->setup;
    const imf_piece_taker taker = {
        &setup->layout, setup->layout.voxels ? 0 : imf_products_row_multiple(job->products),
        job->holds_image || job->array, take, job};
    if (job->formation)
        return IMF_OK;
    return imf_formation_create(&job->formation, &job->task, &job->placement,
                                &setup->collection.echoes, &setup->grid, &taker, error);
}

static imf_status explain(imf_radar_job *job, imf_error *error) {
    IMF_TRY(open_formation(job, error));
    return imf_formation_explain(job->formation, imf_run_result(job->task.run), error);
}

static imf_status try_options(imf_radar_job *job, imf_error *error) {
    const imf_collection *c = &job->setup.collection;
    if (job->options_tried || !c->source->described_by_options || c->echoes.gpu_samples)
        return IMF_OK;
    job->options_tried = true;
    IMF_TRY(imf_look_for_channels(job, error));
    return imf_try_other_sign(job, error);
}

static imf_status run(imf_radar_job *job, imf_error *error) {
    const imf_radar_setup *setup = &job->setup;
    if (job->holds_image) {
        IMF_TRY(imf_form_image(&job->task, &job->placement, &setup->collection.echoes, &setup->grid,
                               &job->image, error));
        const imf_formed_piece whole = {0, imf_grid_points(&setup->grid), job->image.host};
        IMF_TRY(imf_soundness_add(&job->soundness, &whole, job->task.run->threads, error));
    } else {
        IMF_TRY(open_formation(job, error));
        IMF_TRY(imf_formation_run(job->formation, image_in_array(job), error));
    }
    imf_collection_report_samples(&setup->collection, &job->task);
    imf_soundness_warn(&job->soundness, &job->task);
    return try_options(job, error);
}

/* Each device is within --accuracy of the sum, so at its default they are within twice -45 dB. */
const imf_radar_stage imf_stage_backproject = {
    {"backproject", "range profiles", "complex image", params, .tolerance = 0.01125},
    .explain = explain,
    .run = run};
