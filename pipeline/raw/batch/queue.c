#include "pipeline/raw/batch/queue.h"

#include <math.h>
#include <sys/resource.h>

#include "pipeline/team/team.h"

/* Descriptors: a lane's input, output and decoder, and the rest of the process with its GPU. */
enum { DESCRIPTORS_A_LANE = 6, OTHER_DESCRIPTORS = 40 };

static int count_lanes(const imf_run *run, size_t files) {
    if (imf_option_flag(run->options, "verify")) /* so that its times are undisturbed */
        return 1;
    size_t lanes = IMF_MIN((size_t)run->threads, files);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        lanes = IMF_MIN(lanes, (IMF_MAX(limit.rlim_cur, OTHER_DESCRIPTORS) - OTHER_DESCRIPTORS) /
                                   DESCRIPTORS_A_LANE);
    return (int)IMF_MAX(lanes, 1);
}

void imf_queue_begin(imf_queue *queue, imf_run *run, imf_queued_file *files, size_t count) {
    const size_t ranks = IMF_CLAMP(count, 1, (size_t)imf_run_ranks(run));
    *queue = (imf_queue){.run = run,
                         .files = files,
                         .count = count,
                         .lanes = count_lanes(run, IMF_DIV_UP(count, ranks)),
                         .ranks = (int)ranks,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .memory_freed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        queue->total_weight += files[i].weight;
}

imf_status imf_queue_end(imf_queue *queue, imf_error *error) {
    pthread_cond_destroy(&queue->memory_freed);
    pthread_mutex_destroy(&queue->lock);
    if (queue->status != IMF_OK)
        *error = queue->error;
    return queue->status;
}

imf_queued_file *imf_queue_take(imf_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const bool any = queue->status == IMF_OK && queue->next < queue->count;
    imf_queued_file *file = any ? &queue->files[queue->next++] : NULL;
    pthread_mutex_unlock(&queue->lock);
    return file;
}

/* The lock is held, so that the caller hears of fractions in rising order. */
static void advance(imf_queue *queue, imf_queued_file *file, double done) {
    queue->done_weight += file->weight * fmax(done - file->done, 0);
    file->done = fmax(file->done, done);
    if (queue->status == IMF_OK)
        queue->status = imf_run_progress(
            queue->run, fmin(queue->done_weight / queue->total_weight, 1), &queue->error);
}

imf_status imf_queue_advance(imf_queue *queue, imf_queued_file *file, double done,
                             imf_error *error) {
    pthread_mutex_lock(&queue->lock);
    advance(queue, file, done);
    const bool stopped = queue->status != IMF_OK;
    pthread_mutex_unlock(&queue->lock);
    return stopped ? IMF_FAIL(error, IMF_CANCELLED, "the run stopped during this file") : IMF_OK;
}

/* Lanes start together, so their first files all pay for the start and end at about the same time.
 * The steady state is what follows those. */
static void count_picture(imf_queue *queue, const double *spent_ms) {
    imf_batch_summary *summary = &queue->run->context->report.summary;
    const double now_ms = imf_now_ms() - queue->run->start_ms;
    const size_t first_round = (size_t)queue->lanes * (size_t)queue->ranks;
    for (int bound = 0; bound < IMF_BOUND_COUNT; bound++)
        summary->spent_ms[bound] += spent_ms[bound];
    if (++queue->pictures == 1)
        summary->first_file_ms = now_ms;
    if (queue->pictures == first_round)
        queue->first_round_ms = now_ms;
    if (queue->pictures >= 2 * first_round)
        summary->steady_files_per_s =
            (double)(queue->pictures - first_round) / (now_ms - queue->first_round_ms) * 1e3;
}

void imf_queue_retire(imf_queue *queue, imf_queued_file *file, const double *spent_ms) {
    pthread_mutex_lock(&queue->lock);
    if (spent_ms)
        count_picture(queue, spent_ms);
    advance(queue, file, 1);
    pthread_mutex_unlock(&queue->lock);
}

void imf_queue_stop(imf_queue *queue, imf_status status, const imf_error *error) {
    pthread_mutex_lock(&queue->lock);
    if (queue->status == IMF_OK) {
        queue->status = status;
        queue->error = *error;
    }
    pthread_mutex_unlock(&queue->lock);
}

bool imf_queue_is_stopped(imf_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const bool stopped = queue->status != IMF_OK;
    pthread_mutex_unlock(&queue->lock);
    return stopped;
}

double imf_queue_done_weight(imf_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const double weight = queue->done_weight;
    pthread_mutex_unlock(&queue->lock);
    return weight;
}

void imf_queue_catch_up(imf_queue *queue, size_t taken, double done_weight) {
    pthread_mutex_lock(&queue->lock);
    queue->next = IMF_CLAMP(taken, queue->next, queue->count);
    queue->done_weight = fmax(queue->done_weight, done_weight);
    pthread_mutex_unlock(&queue->lock);
}

double imf_queue_files_left(imf_queue *queue, const imf_queued_file *file) {
    pthread_mutex_lock(&queue->lock);
    const double by_weight =
        (queue->total_weight - queue->done_weight) / file->weight / queue->ranks;
    const double by_count = (double)(queue->count - queue->next) / queue->ranks + queue->lanes;
    pthread_mutex_unlock(&queue->lock);
    return fmax(fmin(by_weight, by_count), 1);
}

int imf_queue_files_at_once(const imf_queue *queue, size_t bytes) {
    return (int)IMF_CLAMP(queue->run->memory / IMF_MAX(bytes, 1), 1, (size_t)queue->lanes);
}

int imf_queue_threads(imf_queue *queue, const imf_queued_file *file, size_t bytes) {
    const double sharing =
        fmin(imf_queue_files_left(queue, file), imf_queue_files_at_once(queue, bytes));
    return (int)lround(fmax(queue->run->threads / sharing, 1));
}

void imf_queue_reserve(imf_queue *queue, size_t bytes) {
    pthread_mutex_lock(&queue->lock);
    queue->waiting++;
    while (queue->reserved > 0 && imf_size_add(queue->reserved, bytes) > queue->run->memory)
        pthread_cond_wait(&queue->memory_freed, &queue->lock);
    queue->waiting--;
    queue->reserved += bytes;
    imf_batch_summary *summary = &queue->run->context->report.summary;
    summary->files_at_once = IMF_MAX(summary->files_at_once, imf_queue_files_at_once(queue, bytes));
    pthread_mutex_unlock(&queue->lock);
}

void imf_queue_release(imf_queue *queue, size_t bytes) {
    pthread_mutex_lock(&queue->lock);
    queue->reserved -= bytes;
    pthread_cond_broadcast(&queue->memory_freed);
    pthread_mutex_unlock(&queue->lock);
}

bool imf_queue_memory_is_wanted(imf_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const bool wanted = queue->waiting > 0;
    pthread_mutex_unlock(&queue->lock);
    return wanted;
}
