#include "pipeline/sar/job.h"

#include "io/file_writer.h"
#include "pipeline/core/jobs.h"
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
    for (size_t i = 0; i < job->outputs.count;
         i++) /* They fail now, and not after hours of work. */
        IMF_TRY(imf_about(job->outputs.items[i], imf_writer_check(job->outputs.items[i], error),
                          error));
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    IMF_TRY(imf_radar_setup_open(&job->setup, &job->task, run->inputs, error));
    imf_task_record_cpu(&job->task, (imf_work){"read", 0, "sample"}, start_ms);
    imf_task_detail(&job->task, "grid", imf_grid_record(&job->setup, run->options, NULL));
    for (int i = 1; imf_job_sar.stages[i]; i++)
        if (imf_radar_stage_at(&imf_job_sar, i)->prepare)
            IMF_TRY(imf_radar_stage_at(&imf_job_sar, i)->prepare(job, error));
    return IMF_OK;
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
    imf_detected_free(&job->detected);
    imf_radar_image_free(&job->image);
}

/* All the scheduled stages but the last, which writes. */
static imf_status run_kernels(void *work, bool again, imf_error *error) {
    imf_radar_job *job = work;
    if (again) {
        drop_results(job);
        make_schedule(job);
    }
    for (int i = 1; i < job->schedule.stage_count - 1; i++)
        if (scheduled(job, i)->run)
            IMF_TRY(scheduled(job, i)->run(job, error));
    return imf_verify_sar(job, error);
}

imf_status imf_radar_job_run(imf_radar_job *job, imf_error *error) {
    if (imf_option_flag(imf_job_options(job), "explain"))
        return explain(job, error);
    IMF_TRY(imf_run_attempt(job->task.run, &job->placement, run_kernels, job, error));
    return scheduled(job, job->schedule.stage_count - 1)->run(job, error);
}

void imf_radar_job_free(imf_radar_job *job) {
    drop_results(job);
    imf_buffer_free(&job->peak_scratch);
    imf_correction_end(&job->correction);
    imf_radar_setup_close(&job->setup);
}

imf_status imf_form_files(imf_radar_job *job) {
    imf_run *run = job->task.run;
    const imform_paths outputs = job->outputs;
    imf_error *error = &run->error;
    if (run->inputs.count == 0 || (outputs.count == 0 && !imf_option_flag(run->options, "explain")))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name at least one input and one output");
    IMF_TRY(imf_check_radar_outputs(run, outputs, &job->needs, error));
    IMF_TRY(imf_task_add(&job->task, run, run->inputs.items[0],
                         outputs.count ? outputs.items[0] : NULL, error));
    imf_status status = imf_radar_job_open(job, error);
    if (status == IMF_OK)
        status = imf_radar_job_place(job, 1, error);
    if (status == IMF_OK)
        status = imf_radar_job_run(job, error);
    imf_task_finish(&job->task, status, error);
    imf_radar_job_free(job);
    return status == IMF_ERROR_INPUT ? IMF_OK : status; /* The failed entry makes the run fail. */
}
