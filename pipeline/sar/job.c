#include "pipeline/sar/job.h"

#include "io/file_writer.h"
#include "pipeline/core/jobs.h"
#include "pipeline/sar/sinks/record.h"
#include "pipeline/sar/sinks/targets.h"
#include "pipeline/verify/verify.h"

const imf_job imf_job_sar = {
    .name = "sar",
    .stages =
        {
            &imf_stage_read,
            &imf_stage_interference.stage,
            &imf_stage_compress.stage,
            &imf_stage_backproject.stage,
            &imf_stage_autofocus.stage,
            &imf_stage_detect.stage,
            &imf_stage_encode_radar.stage,
        },
    .groups = {&imf_params_grid, &imf_params_weighting, &imf_params_targets, &imf_params_device,
               &imf_params_cpu, &imf_params_plan, &imf_params_verify, &imf_params_overwrite,
               &imf_params_report, &imf_params_presets},
};

imf_status imf_radar_job_open(imf_radar_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    const double start_ms = imf_now_ms();
    bool tight_plane = false;
    for (size_t i = 0; i < job->outputs.count; i++) {
        const char *path = job->outputs.items[i];
        IMF_TRY(
            imf_about(path, imf_writer_check(path, error), error)); /* not after hours of work */
        tight_plane |= imf_radar_sink_of(path)->needs_tight_plane;
    }
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    IMF_TRY(imf_radar_setup_open(&job->setup, &job->task, run->inputs, tight_plane, error));
    imf_task_record_cpu(&job->task, (imf_work){"read", 0, "sample"}, start_ms);
    imf_task_detail(&job->task, "grid", imf_grid_record(&job->setup, run->options, NULL));
    job->holds_image =
        imf_option_flag(run->options, "verify") || imf_option_given(run->options, "point-target");
    for (int i = 1; imf_job_sar.stages[i]; i++)
        if (imf_radar_stage_at(&imf_job_sar, i)->prepare)
            IMF_TRY(imf_radar_stage_at(&imf_job_sar, i)->prepare(job, error));
    return job->holds_image ? imf_check_image_fits(&job->setup, error) : IMF_OK;
}

static bool has_work(const imf_radar_job *job, const imf_radar_stage *stage) {
    if (stage->has_work)
        return stage->has_work(job);
    return !stage->samples || !stage->samples->is_wanted ||
           stage->samples->is_wanted(imf_job_options(job));
}

static void make_schedule(imf_radar_job *job) {
    imf_schedule *schedule = &job->schedule;
    *schedule = (imf_schedule){{&imf_stage_read}, 1};
    for (int i = 1; imf_job_sar.stages[i]; i++)
        if (has_work(job, imf_radar_stage_at(&imf_job_sar, i)))
            schedule->stages[schedule->stage_count++] = imf_job_sar.stages[i];
    imf_schedule_group(schedule, &job->placement, NULL, NULL);
    const bool fetched = job->holds_image || job->products[IMF_COMPLEX_VALUES].wanted;
    for (int i = 0; i < schedule->group_count; i++)
        schedule->groups[i].ends_on_host =
            fetched && schedule->stages[i] == &imf_stage_backproject.stage;
}

imf_status imf_radar_job_place(imf_radar_job *job, double images, imf_error *error) {
    imf_run *run = job->task.run;
    double cpu_ms, gpu_ms;
    imf_form_estimate(run, &job->setup.collection.echoes, &job->setup.grid, &cpu_ms, &gpu_ms);
    const double formations = images * imf_autofocus_formations(run->options);
    const imf_placement before = job->placement;
    IMF_TRY(imf_run_place(run, &job->task, cpu_ms * formations, gpu_ms * formations,
                          &job->placement, error));
    if (!imf_same_placement(&before, &job->placement)) {
        imf_formation_destroy(job->formation);
        job->formation = NULL;
    }
    make_schedule(job);
    return IMF_OK;
}

static const imf_radar_stage *scheduled(const imf_radar_job *job, int index) {
    return (const imf_radar_stage *)job->schedule.stages[index];
}

static imf_status explain(imf_radar_job *job, imf_error *error) {
    imf_text *text = imf_run_result(job->task.run);
    imf_text_add_printable(text, job->task.report->input);
    imf_text_add(text, "\n");
    imf_radar_setup_describe(&job->setup, imf_job_options(job), text);
    imf_text_add(text, "plan\n");
    imf_schedule_describe(&job->schedule, text);
    for (int i = 1; i < job->schedule.stage_count; i++)
        if (scheduled(job, i)->explain)
            IMF_TRY(scheduled(job, i)->explain(job, error));
    return IMF_OK;
}

static void drop_results(imf_radar_job *job) {
    imf_formation_destroy(job->formation);
    job->formation = NULL;
    imf_band_maker_clear(&job->bands);
    imf_radar_image_free(&job->image);
}

static imf_status run_stages(void *work, bool again, imf_error *error) {
    imf_radar_job *job = work;
    if (again) {
        drop_results(job);
        make_schedule(job);
    }
    for (int i = 1; i < job->schedule.stage_count; i++)
        if (scheduled(job, i)->run)
            IMF_TRY(scheduled(job, i)->run(job, error));
    if (!job->holds_image)
        return IMF_OK;
    IMF_TRY(imf_verify_sar(job, error));
    const imf_formed_piece whole = {0, imf_grid_points(&job->setup.grid), job->image.host,
                                    job->image.gpu.data};
    return imf_radar_sinks_take(job, &whole, error);
}

imf_status imf_radar_job_run(imf_radar_job *job, imf_error *error) {
    if (imf_option_flag(imf_job_options(job), "explain"))
        return explain(job, error);
    imf_status status = imf_radar_sinks_begin(job, error);
    if (status == IMF_OK)
        status = imf_run_attempt(job->task.run, &job->placement, run_stages, job, error);
    status = imf_radar_sinks_finish(job, status, error);
    if (status == IMF_OK)
        status =
            imf_measure_targets(&job->task, &job->placement, &job->setup, job->image.host, error);
    if (status != IMF_OK || !job->repeats)
        drop_results(job);
    return status;
}

void imf_radar_job_free(imf_radar_job *job) {
    drop_results(job);
    imf_buffer_free(&job->soundness.peak);
    imf_correction_end(&job->correction);
    imf_radar_setup_close(&job->setup);
}

/* The user has not chosen this size, and so hears of it while there is time to stop. */
static void announce_size(const imf_radar_job *job) {
    const imf_grid *grid = &job->setup.layout;
    const imf_product *levels = &job->products[IMF_LEVELS];
    if (!job->setup.automatic_step || imf_option_flag(imf_job_options(job), "explain"))
        return;
    imf_error text;
    imf_error_set(&text, "forming %zu x %zu", grid->x.count, grid->y.count);
    if (grid->z.count > 1)
        imf_error_set(&text, "%s x %zu", text.message, grid->z.count);
    imf_error_set(&text, "%s points of %g", text.message, grid->x.step);
    if (grid->y.step != grid->x.step)
        imf_error_set(&text, "%s x %g", text.message, grid->y.step);
    imf_error_set(&text, "%s m (%s as complex values)", text.message,
                  imf_phrase_bytes((double)imf_grid_points(grid) * sizeof(imf_complex)).text);
    if (levels->wanted && levels->looks[0] * levels->looks[1] > 1)
        imf_error_set(&text, "%s; the picture averages them to %zu x %zu", text.message,
                      levels->axes[0].count, levels->axes[1].count);
    imf_run_announce(job->task.run, text.message);
}

imf_status imf_form_files(imf_radar_job *job) {
    imf_run *run = job->task.run;
    const imform_paths outputs = job->outputs;
    imf_error *error = &run->error;
    if (run->inputs.count == 0 || (outputs.count == 0 && !imf_option_flag(run->options, "explain")))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name at least one input and one output");
    IMF_TRY(imf_check_radar_outputs(run, outputs, error));
    IMF_TRY(imf_task_add(&job->task, run, run->inputs.items[0],
                         outputs.count ? outputs.items[0] : NULL, error));
    imf_status status = imf_radar_job_open(job, error);
    if (status == IMF_OK)
        announce_size(job);
    if (status == IMF_OK)
        status = imf_radar_job_place(job, 1, error);
    if (status == IMF_OK)
        status = imf_radar_job_run(job, error);
    imf_task_finish(&job->task, status, error);
    imf_radar_job_free(job);
    return status == IMF_ERROR_INPUT ? IMF_OK : status; /* The failed entry makes the run fail. */
}
