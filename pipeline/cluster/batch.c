#include "pipeline/cluster/batch.h"

#include <stdlib.h>

#include "pipeline/cluster/records.h"
#include "pipeline/cluster/server.h"

typedef struct {
    imf_batch *batch;
    pthread_mutex_t lock; /* lets one of a follower's runners talk to the leader at a time */
    _Atomic size_t takes; /* by this rank's runners */
    int files_at_once;    /* on the leader: that of the followers together */
} sharing;

/* A follower's question either hands in a file or, if it is empty, asks for one. */
typedef struct {
    size_t index;
    bool made_picture;
    double spent_ms[IMF_BOUND_COUNT];
} file_result;

static void record_rank(imf_run *run, const imf_listed_file *file, int rank) {
    imf_task_detail(&(imf_task){run, file->report}, "rank", json_integer(rank));
}

static void stop_if_failed(imf_worklist *worklist, const imf_message *message) {
    if (message->status != IMF_OK)
        imf_worklist_stop(worklist, message->status, &message->error);
}

static void ask_leader(sharing *shared, imf_message *question, imf_message *answer) {
    pthread_mutex_lock(&shared->lock);
    imf_team_ask(shared->batch->worklist.run, question, answer);
    pthread_mutex_unlock(&shared->lock);
    stop_if_failed(&shared->batch->worklist, answer);
}

static imf_listed_file *ask_for_file(sharing *shared) {
    imf_worklist *worklist = &shared->batch->worklist;
    if (imf_worklist_is_stopped(worklist))
        return NULL;
    imf_message question = {0}, answer;
    size_t index = worklist->count;
    double done_weight = 0;
    ask_leader(shared, &question, &answer);
    IMF_MESSAGE_TAKE(&answer, index);
    IMF_MESSAGE_TAKE(&answer, done_weight);
    imf_message_free(&answer);
    imf_worklist_catch_up(worklist, index + 1, done_weight);
    return index < worklist->count ? &worklist->files[index] : NULL;
}

static imf_listed_file *take(void *owner) {
    sharing *shared = owner;
    imf_worklist *worklist = &shared->batch->worklist;
    const size_t rank = (size_t)worklist->run->team->place->rank;
    if (rank < worklist->count && shared->takes++ == 0)
        return &worklist->files[rank];
    return rank == 0 ? imf_worklist_take(worklist) : ask_for_file(shared);
}

/* A follower hands the file's outcome to the leader. */
static void retire(void *owner, const imf_listed_file *file, imf_status status,
                   const double *spent_ms) {
    sharing *shared = owner;
    const imf_worklist *worklist = &shared->batch->worklist;
    if (!imf_run_follows(worklist->run)) {
        record_rank(worklist->run, file, 0);
        return;
    }
    file_result done = {(size_t)(file - worklist->files), spent_ms != NULL};
    for (int bound = 0; spent_ms && bound < IMF_BOUND_COUNT; bound++)
        done.spent_ms[bound] = spent_ms[bound];
    imf_message question = {0}, answer;
    IMF_MESSAGE_PUT(&question, done);
    imf_put_file(&question, &(imf_task){worklist->run, file->report}, status);
    ask_leader(shared, &question, &answer);
    imf_message_free(&answer);
}

static void run_shared(sharing *shared) {
    const imf_dispatcher dispatcher = {take, retire, shared};
    shared->batch->dispatcher = &dispatcher;
    imf_batch_run(shared->batch);
    shared->batch->dispatcher = NULL;
}

static void answer_follower(void *owner, int rank, imf_message *question, imf_message *answer) {
    sharing *shared = owner;
    imf_worklist *worklist = &shared->batch->worklist;
    file_result done;
    if (question->last) {
        int files_at_once = 0;
        IMF_MESSAGE_TAKE(question, files_at_once);
        shared->files_at_once += files_at_once;
        imf_take_notes(question, worklist->run);
    } else if (IMF_MESSAGE_TAKE(question, done)) {
        imf_listed_file *file = &worklist->files[done.index];
        imf_take_file(question, &(imf_task){worklist->run, file->report});
        record_rank(worklist->run, file, rank);
        imf_worklist_retire(worklist, file, done.made_picture ? done.spent_ms : NULL);
    } else if (question->status == IMF_OK) {
        const imf_listed_file *file = imf_worklist_take(worklist);
        const size_t index = file ? (size_t)(file - worklist->files) : worklist->count;
        const double done_weight = imf_worklist_done_weight(worklist);
        IMF_MESSAGE_PUT(answer, index);
        IMF_MESSAGE_PUT(answer, done_weight);
    }
    stop_if_failed(worklist, question);
}

static void write_order(const imf_batch *batch, imf_message *order) {
    const imf_worklist *worklist = &batch->worklist;
    imf_message_put_text(order, batch->one_file);
    IMF_MESSAGE_PUT(order, batch->resumes);
    IMF_MESSAGE_PUT(order, worklist->run->context->report.file_count);
    IMF_MESSAGE_PUT(order, worklist->count);
    for (size_t i = 0; i < worklist->count; i++) {
        IMF_MESSAGE_PUT(order, worklist->files[i].weight);
        IMF_MESSAGE_PUT(order, worklist->files[i].frame);
        imf_message_put_text(order, worklist->files[i].report->input);
        imf_message_put_text(order, worklist->files[i].report->output);
    }
}

void imf_batch_lead(imf_batch *batch) {
    imf_worklist *worklist = &batch->worklist;
    sharing shared = {batch, PTHREAD_MUTEX_INITIALIZER};
    imf_message order = {0};
    imf_server server;
    imf_worklist_catch_up(worklist, (size_t)worklist->ranks, 0);
    write_order(batch, &order);
    imf_server_open(&server, worklist->run, &order, answer_follower, &shared);
    run_shared(&shared);
    imf_server_close(&server);
    worklist->run->context->report.summary.files_at_once += shared.files_at_once;
}

/* Gives the follower's report as many entries as the leader's: thumbnails' sizes depend on that,
 * and so does whether an option that does not suit a file ends the run. */
static imf_status read_files(imf_run *run, imf_message *order, imf_listed_file **files,
                             size_t *count, imf_error *error) {
    size_t entries = 0;
    IMF_MESSAGE_TAKE(order, entries);
    imf_message_take(order, count, sizeof *count);
    *files = calloc(*count + 1, sizeof **files);
    if (!*files)
        return IMF_FAIL_MEMORY(error);
    imf_task task;
    for (size_t i = 0; i < *count; i++) {
        IMF_MESSAGE_TAKE(order, (*files)[i].weight);
        IMF_MESSAGE_TAKE(order, (*files)[i].frame);
        const char *input = imf_message_take_text(order), *output = imf_message_take_text(order);
        IMF_TRY(imf_task_add(&task, run, input, output, error));
        (*files)[i].report = task.report;
    }
    for (size_t i = *count; i < entries; i++)
        IMF_TRY(imf_task_add(&task, run, "", NULL, error));
    return IMF_OK;
}

static imf_status obey(imf_run *run, imf_message *order, imf_listed_file **files,
                       imf_error *error) {
    imf_batch batch = {0};
    sharing shared = {&batch, PTHREAD_MUTEX_INITIALIZER};
    size_t count = 0;
    IMF_TRY(imf_message_outcome(order, error));
    IMF_TRY(imf_output_kind_read(run, imf_message_take_text(order), &batch.output, error));
    IMF_MESSAGE_TAKE(order, batch.resumes);
    IMF_TRY(read_files(run, order, files, &count, error));
    if ((size_t)run->team->place->rank >= count)
        return IMF_OK;
    batch.devices = imf_device_choice_begin(run);
    imf_worklist_begin(&batch.worklist, run, *files, count, false);
    run_shared(&shared);
    IMF_TRY(imf_worklist_end(&batch.worklist, error));
    return imf_device_choice_end(&batch.devices, error);
}

imf_status imf_batch_follow(imf_run *run) {
    imf_message order, result = {0};
    while (imf_team_next_order(run, &order)) {
        imf_listed_file *files = NULL;
        imf_message_fail(&result, obey(run, &order, &files, &run->error), &run->error);
        free(files);
        imf_message_free(&order);
        IMF_MESSAGE_PUT(&result, run->context->report.summary.files_at_once);
        imf_put_notes(&result, run);
        imf_team_sign_off(run, &result);
    }
    return IMF_OK;
}
