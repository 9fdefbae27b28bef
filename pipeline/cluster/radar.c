#include "pipeline/cluster/radar.h"

#include <math.h>
#include <string.h>

#include "pipeline/cluster/assemble.h"
#include "pipeline/cluster/records.h"
#include "pipeline/cluster/server.h"

static const double ASKING_INTERVAL_MS = 250;

/* Tells apart a rank that reads another collection under the same name. */
typedef struct {
    size_t pulses, samples, points;
    double geometry; /* a sum of magnitudes, which machines may round differently */
} setup_summary;

/* What the ranks' passes must agree in for their shares to fit together. */
typedef struct {
    uint64_t choices[8];
} pass_summary;

/* One rank's part in forming one piece of the image. */
typedef struct {
    imf_radar_job *job;
    const imf_task *task;
    double asked_ms; /* when a follower last asked whether to go on */
    imf_server server;
    pthread_mutex_t lock; /* guards the rest, on the leader */
    imf_message verdict;
    pass_summary agreed;
    bool has_agreed;
} shared_piece;

static setup_summary summarise_setup(const imf_radar_setup *setup) {
    const imf_echoes *echoes = &setup->collection.echoes;
    setup_summary summary = {echoes->pulse_count, echoes->sample_count,
                             imf_grid_points(&setup->grid)};
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        const imf_pulse *pulse = &echoes->pulses[p];
        const double term = imf_length(imf_pulse_position(pulse)) + fabs(pulse->ref);
        summary.geometry += isfinite(term) ? term * fabs(pulse->weight) : 0;
    }
    return summary;
}

static pass_summary summarise_pass(const imf_pass *pass) {
    const imf_backprojection *constants = &pass->design->backprojection;
    const int *size = pass->design->tiling.size;
    return (pass_summary){{constants->tile_count, (uint64_t)size[0], (uint64_t)size[1],
                           (uint64_t)size[2], (uint64_t)constants->bins, constants->lookup,
                           constants->model, (uint64_t)pass->merge_levels}};
}

/* On the leader: keeps the first failure of any rank, and returns it. `summary` may be NULL. */
static imf_status judge(shared_piece *self, imf_status status, const pass_summary *summary,
                        imf_error *error) {
    pthread_mutex_lock(&self->lock);
    if (status == IMF_OK && summary && self->has_agreed &&
        memcmp(summary, &self->agreed, sizeof *summary) != 0)
        status = IMF_FAIL(error, IMF_ERROR_INPUT,
                          "the ranks came to different plans; give them the same files, and "
                          "machines of one kind");
    if (status == IMF_OK && summary) {
        self->agreed = *summary;
        self->has_agreed = true;
    }
    imf_message_fail(&self->verdict, status, error);
    status = imf_message_outcome(&self->verdict, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* The two functions that agree give the outcome of all ranks, from this one's. */
static imf_status agree_as_leader(shared_piece *self, imf_status status, const imf_share *share,
                                  imf_error *error) {
    const pass_summary summary =
        status == IMF_OK ? summarise_pass(share->whole) : (pass_summary){0};
    judge(self, status, &summary, error);
    imf_server_close(&self->server);
    imf_team_announce(self->task->run, &self->verdict);
    return imf_message_outcome(&self->verdict, error);
}

static imf_status agree_as_follower(shared_piece *self, imf_status status, const imf_share *share,
                                    imf_error *error) {
    const imf_run *run = self->task->run;
    imf_message result = {0};
    imf_message_fail(&result, status, error);
    if (status == IMF_OK) {
        const pass_summary summary = summarise_pass(share->whole);
        const imf_share_range read = share->split.by_blocks ? (imf_share_range){0} : share->pulses;
        imf_put_rows(&result, self->task);
        IMF_MESSAGE_PUT(&result, summary);
        IMF_MESSAGE_PUT(&result, read);
        imf_message_put(&result, self->job->setup.collection.bad_samples + read.first,
                        read.count * sizeof(uint32_t));
    }
    imf_team_sign_off(run, &result);
    imf_message_receive(&self->verdict, run->team->place, 0);
    return imf_message_outcome(&self->verdict, error);
}

/* Ends this rank's share soon after another's has failed. */
static imf_status watch(void *piece, imf_error *error) {
    shared_piece *self = piece;
    if (!imf_run_follows(self->task->run))
        return judge(self, IMF_OK, NULL, error);
    if (imf_now_ms() - self->asked_ms < ASKING_INTERVAL_MS)
        return IMF_OK;
    imf_message question = {0}, answer;
    imf_team_ask(self->task->run, &question, &answer);
    const imf_status status = imf_message_outcome(&answer, error);
    imf_message_free(&answer);
    self->asked_ms = imf_now_ms();
    return status;
}

static void assemble(const imf_share *share) {
    const double start_ms = imf_now_ms();
    const size_t received = imf_assemble(share, share->task->run->team->place);
    if (share->rank > 0)
        return;
    imf_task_record_cpu(share->task, (imf_work){"assemble", (double)received, "B"}, start_ms);
    imf_task_detail(share->task, "split",
                    json_string(share->split.by_blocks ? "blocks" : "pulses"));
}

/* Plans the whole piece and forms this rank's share, unless `status` is a failure already. */
static imf_status take_part(shared_piece *self, imf_status status, const imf_image_piece *piece,
                            imf_complex *image, imf_error *error) {
    const imf_radar_setup *setup = &self->job->setup;
    const imf_run *run = self->task->run;
    imf_pass pass = {0};
    imf_share share = {
        self->task,     &pass,          .progress = piece->progress, .rank = run->team->place->rank,
        .watch = watch, .watcher = self};
    share.whole_image = image;
    if (status == IMF_OK)
        status = imf_piece_plan(&pass, self->task, piece, &setup->collection.echoes, &setup->grid,
                                error);
    if (status == IMF_OK) {
        share.split = imf_split_choose(&pass, run->ranks);
        status = imf_share_form(&share, error);
    }
    status =
        (imf_run_follows(run) ? agree_as_follower : agree_as_leader)(self, status, &share, error);
    if (status == IMF_OK)
        assemble(&share);
    imf_share_free(&share);
    imf_pass_free(&pass);
    return status;
}

/* ---- The leader ---- */

static void answer_follower(void *piece, int rank, imf_message *question, imf_message *answer) {
    (void)rank;
    shared_piece *self = piece;
    pass_summary summary;
    imf_share_range read = {0};
    imf_take_rows(question, self->task);
    const bool has_summary = IMF_MESSAGE_TAKE(question, summary);
    IMF_MESSAGE_TAKE(question, read);
    imf_message_take(question, self->job->setup.collection.bad_samples + read.first,
                     read.count * sizeof(uint32_t));
    imf_error error;
    imf_status status = imf_message_outcome(question, &error);
    if (status == IMF_OK)
        status = imf_run_poll(self->task->run, &error);
    imf_message_fail(answer, judge(self, status, has_summary ? &summary : NULL, &error), &error);
}

static imf_status lead_piece(void *job, const imf_task *task, const imf_image_piece *piece,
                             imf_complex *image, imf_error *error) {
    shared_piece self = {job, task, .lock = PTHREAD_MUTEX_INITIALIZER};
    const setup_summary summary = summarise_setup(&self.job->setup);
    const imf_pulse_error *errors = self.job->correction.errors;
    imf_message order = {0};
    IMF_MESSAGE_PUT(&order, *piece);
    IMF_MESSAGE_PUT(&order, summary);
    if (errors)
        imf_message_put(&order, errors, summary.pulses * sizeof *errors);
    imf_server_open(&self.server, task->run, &order, answer_follower, &self);
    return take_part(&self, IMF_OK, piece, image, error);
}

imf_status imf_radar_lead(imf_radar_job *job) {
    const imf_piece_delegate delegate = {&job->setup.collection.echoes, &job->setup.grid,
                                         lead_piece, imf_split_describe, job};
    job->task.run->piece_delegate = &delegate;
    const imf_status status = imf_form_files(job);
    job->task.run->piece_delegate = NULL;
    return status;
}

/* ---- A follower ---- */

static imf_status read_order(imf_radar_job *job, imf_message *order, imf_image_piece *piece,
                             imf_error *error) {
    setup_summary leaders = {0};
    IMF_TRY(imf_message_outcome(order, error));
    IMF_MESSAGE_TAKE(order, *piece);
    IMF_MESSAGE_TAKE(order, leaders);
    piece->placement.job =
        job->task.run->placement.job; /* The leader's address means nothing here. */
    if (job->correction.errors) {
        imf_message_take(order, job->correction.errors,
                         job->setup.collection.echoes.pulse_count * sizeof(imf_pulse_error));
        imf_correction_update(&job->correction);
    }
    const setup_summary own = summarise_setup(&job->setup);
    if (own.pulses != leaders.pulses || own.samples != leaders.samples ||
        own.points != leaders.points ||
        fabs(own.geometry - leaders.geometry) > 1e-11 * own.geometry)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "has other pulses or another grid than on rank 0; give all ranks the same files");
    return IMF_OK;
}

static imf_status open_job(imf_radar_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    job->outputs = (imform_paths){0};
    if (run->inputs.count == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name at least one input");
    IMF_TRY(imf_task_add(&job->task, run, run->inputs.items[0], NULL, error));
    return imf_radar_job_open(job, error);
}

imf_status imf_radar_follow(imf_radar_job *job) {
    imf_run *run = job->task.run;
    const imf_status opened = open_job(job, &run->error);
    imf_message order;
    while (imf_team_next_order(run, &order)) {
        shared_piece self = {job, &job->task, imf_now_ms()};
        imf_image_piece piece = {0};
        imf_error error = run->error;
        take_part(&self, opened == IMF_OK ? read_order(job, &order, &piece, &error) : opened,
                  &piece, NULL, &error);
        imf_message_free(&order);
    }
    imf_radar_job_free(job);
    return IMF_OK;
}
