/* `imform sar`: one collection in, one image out to any number of files. */
#include "pipeline/sar/job.h"

#include <float.h>

#include "io/file_writer.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/run_gpu.h"
#include "pipeline/html/radar_thumbnail.h"
#include "pipeline/sar/output/targets.h"
#include "pipeline/verify/verify.h"

const imf_job imf_job_sar = {
    .name = "sar",
    .stages = {&imf_stage_read, &imf_stage_compress, &imf_stage_backproject, &imf_stage_autofocus,
               &imf_stage_detect, &imf_stage_encode_radar},
    .groups = {&imf_params_grid, &imf_params_weighting, &imf_params_targets, &imf_params_device,
               &imf_params_cpu, &imf_params_plan, &imf_params_verify, &imf_params_overwrite,
               &imf_params_report, &imf_params_presets},
};

imf_status imf_radar_job_prepare(imf_radar_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    const imf_radar_scene *scene = &job->scene;
    const double start_ms = imf_now_ms();
    for (size_t i = 0; i < job->outputs.count; i++) /* now, and not after hours of work */
        IMF_TRY(imf_about(job->outputs.items[i], imf_writer_check(job->outputs.items[i], error),
                          error));
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    IMF_TRY(imf_radar_scene_open(&job->scene, &job->task, run->inputs, error));
    imf_task_record_cpu(&job->task, (imf_work){"read", 0, "sample"}, start_ms);
    imf_task_detail(&job->task, "grid", imf_grid_record(scene, run->options, NULL));
    for (size_t i = 0; i < job->outputs.count; i++)
        IMF_TRY(imf_collection_check_not_read(&scene->collection, job->outputs.items[i], error));
    IMF_TRY(imf_autofocus_prepare(&job->task, &job->scene, job->outputs, &job->correction, error));
    if (job->needs.detection)
        IMF_TRY(imf_detect_check(run->options, &scene->layout, error));
    double cpu_ms, gpu_ms;
    imf_form_estimate(run, &scene->collection.echoes, &scene->grid, &cpu_ms, &gpu_ms);
    const double formations = imf_autofocus_formations(run->options);
    return imf_run_place(run, &job->task, cpu_ms * formations, gpu_ms * formations, &job->placement,
                         error);
}

static imf_status explain(imf_radar_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    imf_text *text = imf_run_result(run);
    imf_text_add_printable(text, job->task.report->input);
    imf_text_add(text, "\n");
    imf_radar_scene_describe(&job->scene, run->options, text);
    imf_plan plan = {0};
    for (const imf_stage *const *stage = imf_job_sar.stages; *stage; stage++)
        if ((*stage != &imf_stage_detect || job->needs.detection) &&
            (*stage != &imf_stage_autofocus || imf_option_flag(run->options, "autofocus")))
            plan.stages[plan.stage_count++] = *stage;
    imf_plan_group(&plan, &job->placement, NULL, NULL);
    imf_text_add(text, "plan\n");
    imf_plan_describe(&plan, text);
    imf_autofocus_explain(run, &job->scene, text);
    return imf_form_explain(&job->task, &job->placement, &job->scene.collection.echoes,
                            &job->scene.grid, text, error);
}

void imf_radar_job_warn_if_unsound(imf_radar_job *job, const imf_complex *image) {
    const size_t count = imf_grid_points(&job->scene.grid);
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

static imf_status form_and_detect(imf_radar_job *job, imf_error *error) {
    const imf_radar_scene *scene = &job->scene;
    IMF_TRY(imf_form_image(&job->task, &job->placement, &scene->collection.echoes, &scene->grid,
                           &job->image, error));
    imf_collection_report_samples(&scene->collection, &job->task);
    imf_radar_job_warn_if_unsound(job, job->image.host);
    IMF_TRY(imf_autofocus_run(&job->task, &job->placement, scene, &job->correction, &job->image,
                              error));
    IMF_TRY(imf_verify_sar(&job->task, &job->placement, scene, &job->correction, &job->image,
                           job->needs.detection, error));
    if (job->needs.detection)
        IMF_TRY(imf_detect(&job->task, imf_placement_of(&job->placement, &imf_stage_detect),
                           &scene->layout, &job->image, job->needs.magnitudes, &job->detected,
                           error));
    return IMF_OK;
}

static imf_status form_and_write(imf_radar_job *job, imf_error *error) {
    const imf_radar_scene *scene = &job->scene;
    imf_status status = form_and_detect(job, error);
    if (imf_run_fall_back(job->task.run, status, error, &job->placement)) {
        imf_detected_free(&job->detected);
        imf_radar_image_free(&job->image);
        status = form_and_detect(job, error);
    }
    IMF_TRY(status);
    for (size_t i = 0; i < job->outputs.count; i++)
        IMF_TRY(imf_write_radar_output(&job->task, job->outputs.items[i], scene, job->image.host,
                                       &job->detected, error));
    IMF_TRY(imf_radar_thumbnail(&job->task, &scene->layout, &job->image, &job->detected, error));
    return imf_measure_targets(&job->task, &job->placement, scene, job->image.host, error);
}

imf_status imf_radar_job_run(imf_radar_job *job, imf_error *error) {
    return imf_option_flag(job->task.run->options, "explain") ? explain(job, error)
                                                              : form_and_write(job, error);
}

void imf_radar_job_free(imf_radar_job *job) {
    imf_detected_free(&job->detected);
    imf_radar_image_free(&job->image);
    imf_correction_end(&job->correction);
    imf_radar_scene_close(&job->scene);
}

static imf_status run_job(imf_run *run, imform_paths outputs) {
    const bool explaining = imf_option_flag(run->options, "explain");
    imf_error *error = &run->error;
    if (run->inputs.count == 0 || (outputs.count == 0 && !explaining))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name at least one input and one output");
    imf_radar_job job = {.outputs = outputs};
    IMF_TRY(imf_check_radar_outputs(run, outputs, &job.needs, error));
    IMF_TRY(imf_task_add(&job.task, run, run->inputs.items[0],
                         outputs.count ? outputs.items[0] : NULL, error));
    imf_crew_begin(&job.crew, run, &job.scene, &job.correction);
    imf_status status = imf_radar_job_prepare(&job, error);
    if (status == IMF_OK)
        status = imf_radar_job_run(&job, error);
    imf_task_finish(&job.task, status, error);
    imf_radar_job_free(&job);
    return status == IMF_ERROR_INPUT ? IMF_OK : status; /* the failed entry makes the run fail */
}

imform_status imform_sar(imform_context *context, const imform_options *options,
                         imform_paths inputs, imform_paths outputs) {
    imf_run run;
    imf_team team;
    imf_status status =
        imf_team_begin(&team, &run, imf_run_begin(&run, context, &imf_job_sar, options, inputs));
    if (status == IMF_OK)
        status = imf_run_follows(&run) ? imf_crew_follow(&run) : run_job(&run, outputs);
    return imf_team_end(&run, status);
}
