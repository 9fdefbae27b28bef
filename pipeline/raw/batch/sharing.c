#include "pipeline/raw/batch/sharing.h"

#include <stdlib.h>

#include "pipeline/team/desk.h"
#include "pipeline/team/records.h"

typedef struct imf_batch_sharing {
    pthread_mutex_t lock; /* lets one of a follower's lanes talk to the leader at a time */
    _Atomic size_t takes; /* by this rank's lanes */
    int files_at_once;    /* on the leader: that of the followers together */
} sharing;

/* A follower's question either hands in a file or, if it is empty, asks for one. */
typedef struct {
    size_t index;
    bool made_picture;
    double spent_ms[IMF_BOUND_COUNT];
} receipt;

static void record_rank(imf_run *run, const imf_queued_file *file, int rank) {
    imf_task_detail(&(imf_task){run, file->report}, "rank", json_integer(rank));
}

static void stop_if_failed(imf_queue *queue, const imf_parcel *parcel) {
    if (parcel->status != IMF_OK)
        imf_queue_stop(queue, parcel->status, &parcel->error);
}

static void answer_follower(void *owner, int rank, imf_parcel *question, imf_parcel *answer) {
    imf_batch *batch = owner;
    imf_queue *queue = &batch->queue;
    receipt done;
    if (question->last) {
        int files_at_once = 0;
        IMF_PARCEL_TAKE(question, files_at_once);
        batch->sharing->files_at_once += files_at_once;
        imf_take_notes(question, queue->run);
    } else if (IMF_PARCEL_TAKE(question, done)) {
        imf_queued_file *file = &queue->files[done.index];
        imf_take_file(question, &(imf_task){queue->run, file->report});
        record_rank(queue->run, file, rank);
        imf_queue_retire(queue, file, done.made_picture ? done.spent_ms : NULL);
    } else if (question->status == IMF_OK) {
        const imf_queued_file *file = imf_queue_take(queue);
        const size_t index = file ? (size_t)(file - queue->files) : queue->count;
        const double done_weight = imf_queue_done_weight(queue);
        IMF_PARCEL_PUT(answer, index);
        IMF_PARCEL_PUT(answer, done_weight);
    }
    stop_if_failed(queue, question);
}

static void write_order(const imf_batch *batch, const char *file, imf_parcel *order) {
    const imf_queue *queue = &batch->queue;
    imf_parcel_put_text(order, file);
    IMF_PARCEL_PUT(order, batch->resumes);
    IMF_PARCEL_PUT(order, queue->run->context->report.file_count);
    IMF_PARCEL_PUT(order, queue->count);
    for (size_t i = 0; i < queue->count; i++) {
        IMF_PARCEL_PUT(order, queue->files[i].weight);
        imf_parcel_put_text(order, queue->files[i].report->input);
        imf_parcel_put_text(order, queue->files[i].report->output);
    }
}

void imf_batch_lead(imf_batch *batch, const char *file) {
    imf_queue *queue = &batch->queue;
    sharing shared = {PTHREAD_MUTEX_INITIALIZER};
    imf_parcel order = {0};
    imf_desk desk;
    batch->sharing = &shared;
    imf_queue_catch_up(queue, (size_t)queue->ranks, 0);
    write_order(batch, file, &order);
    imf_desk_open(&desk, queue->run, &order, answer_follower, batch);
    imf_batch_run(batch);
    imf_desk_close(&desk);
    queue->run->context->report.summary.files_at_once += shared.files_at_once;
    batch->sharing = NULL;
}

/* Gives the follower's report as many entries as the leader's: thumbnails' sizes depend on that,
 * and so does whether an option that does not suit a file ends the run. */
static imf_status read_files(imf_run *run, imf_parcel *order, imf_queued_file **files,
                             size_t *count, imf_error *error) {
    size_t entries = 0;
    IMF_PARCEL_TAKE(order, entries);
    imf_parcel_take(order, count, sizeof *count);
    *files = calloc(*count + 1, sizeof **files);
    if (!*files)
        return IMF_FAIL_MEMORY(error);
    imf_task task;
    for (size_t i = 0; i < *count; i++) {
        IMF_PARCEL_TAKE(order, (*files)[i].weight);
        const char *input = imf_parcel_take_text(order), *output = imf_parcel_take_text(order);
        IMF_TRY(imf_task_add(&task, run, input, output, error));
        (*files)[i].report = task.report;
    }
    for (size_t i = *count; i < entries; i++)
        IMF_TRY(imf_task_add(&task, run, "", NULL, error));
    return IMF_OK;
}

static imf_status obey(imf_run *run, imf_parcel *order, imf_queued_file **files, imf_error *error) {
    sharing shared = {PTHREAD_MUTEX_INITIALIZER};
    imf_batch batch = {.sharing = &shared};
    size_t count = 0;
    IMF_TRY(imf_parcel_outcome(order, error));
    IMF_TRY(imf_output_kind_read(run, imf_parcel_take_text(order), &batch.output, error));
    IMF_PARCEL_TAKE(order, batch.resumes);
    IMF_TRY(read_files(run, order, files, &count, error));
    if ((size_t)run->team->place->rank >= count)
        return IMF_OK;
    batch.devices = imf_device_choice_begin(run);
    imf_queue_begin(&batch.queue, run, *files, count);
    imf_batch_run(&batch);
    IMF_TRY(imf_queue_end(&batch.queue, error));
    return imf_device_choice_end(&batch.devices, error);
}

imf_status imf_batch_follow(imf_run *run) {
    imf_parcel order, result = {0};
    while (imf_team_next_order(run, &order)) {
        imf_queued_file *files = NULL;
        imf_parcel_fail(&result, obey(run, &order, &files, &run->error), &run->error);
        free(files);
        imf_parcel_free(&order);
        IMF_PARCEL_PUT(&result, run->context->report.summary.files_at_once);
        imf_put_notes(&result, run);
        imf_team_sign_off(run, &result);
    }
    return IMF_OK;
}

static void ask_leader(imf_batch *batch, imf_parcel *question, imf_parcel *answer) {
    pthread_mutex_lock(&batch->sharing->lock);
    imf_team_ask(batch->queue.run, question, answer);
    pthread_mutex_unlock(&batch->sharing->lock);
    stop_if_failed(&batch->queue, answer);
}

static imf_queued_file *ask_for_file(imf_batch *batch) {
    imf_queue *queue = &batch->queue;
    if (imf_queue_is_stopped(queue))
        return NULL;
    imf_parcel question = {0}, answer;
    size_t index = queue->count;
    double done_weight = 0;
    ask_leader(batch, &question, &answer);
    IMF_PARCEL_TAKE(&answer, index);
    IMF_PARCEL_TAKE(&answer, done_weight);
    imf_parcel_free(&answer);
    imf_queue_catch_up(queue, index + 1, done_weight);
    return index < queue->count ? &queue->files[index] : NULL;
}

imf_queued_file *imf_batch_take(imf_batch *batch) {
    imf_queue *queue = &batch->queue;
    if (!batch->sharing)
        return imf_queue_take(queue);
    const size_t rank = (size_t)queue->run->team->place->rank;
    if (rank < queue->count && batch->sharing->takes++ == 0)
        return &queue->files[rank];
    return rank == 0 ? imf_queue_take(queue) : ask_for_file(batch);
}

static void hand_in(imf_batch *batch, const imf_queued_file *file, imf_status status,
                    const double *spent_ms) {
    receipt done = {(size_t)(file - batch->queue.files), spent_ms != NULL};
    for (int bound = 0; spent_ms && bound < IMF_BOUND_COUNT; bound++)
        done.spent_ms[bound] = spent_ms[bound];
    imf_parcel question = {0}, answer;
    IMF_PARCEL_PUT(&question, done);
    imf_put_file(&question, &(imf_task){batch->queue.run, file->report}, status);
    ask_leader(batch, &question, &answer);
    imf_parcel_free(&answer);
}

void imf_batch_retire(imf_batch *batch, imf_queued_file *file, imf_status status,
                      const double *spent_ms) {
    imf_run *run = batch->queue.run;
    imf_queue_retire(&batch->queue, file, spent_ms);
    if (imf_run_follows(run))
        hand_in(batch, file, status, spent_ms);
    else if (batch->sharing)
        record_rank(run, file, 0);
}
