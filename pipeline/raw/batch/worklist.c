#include "pipeline/raw/batch/worklist.h"

#include <math.h>
#include <sys/resource.h>

/* Descriptors: a runner's input, output and decoder, and the rest of the process with its GPU. */
enum { DESCRIPTORS_A_RUNNER = 6, OTHER_DESCRIPTORS = 40 };

/* So many keep the reading, the developing and the writing of a stream all busy. */
enum { RUNNERS_FOR_A_STREAM = 5 };
/* A stream of unknown length is taken to go on for so many frames more than it has had. */
enum { FRAMES_TO_COME = 100 };

/* Runners that wait for their turn at a stream cannot also wait for each other's memory. So under
 * a budget there is only one. */
static int count_runners(const imf_run *run, size_t files, bool in_order) {
    if (in_order)
        files = IMF_MIN(files, imf_option_given(run->options, "memory") ? 1 : RUNNERS_FOR_A_STREAM);
    if (imf_option_flag(run->options, "verify")) /* so that its times are undisturbed */
        return 1;
    size_t runners = IMF_MIN((size_t)run->threads, files);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        runners =
            IMF_MIN(runners, (IMF_MAX(limit.rlim_cur, OTHER_DESCRIPTORS) - OTHER_DESCRIPTORS) /
                                 DESCRIPTORS_A_RUNNER);
    return (int)IMF_MAX(runners, 1);
}

void imf_worklist_begin(imf_worklist *worklist, imf_run *run, imf_listed_file *files, size_t count,
                        bool in_order) {
    const size_t ranks = IMF_CLAMP(count, 1, (size_t)run->ranks);
    *worklist = (imf_worklist){.run = run,
                               .files = files,
                               .count = count,
                               .runners = count_runners(run, IMF_DIV_UP(count, ranks), in_order),
                               .in_order = in_order,
                               .ranks = (int)ranks,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .memory_freed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        worklist->total_weight += files[i].weight;
}

void imf_worklist_expect(imf_worklist *worklist, int64_t frames) {
    worklist->expected = (double)IMF_MAX(frames, 1);
    worklist->runners =
        count_runners(worklist->run, (size_t)IMF_MAX(frames, 1), worklist->in_order);
}

imf_status imf_worklist_end(imf_worklist *worklist, imf_error *error) {
    pthread_cond_destroy(&worklist->memory_freed);
    pthread_mutex_destroy(&worklist->lock);
    if (worklist->status != IMF_OK)
        *error = worklist->error;
    return worklist->status;
}

imf_listed_file *imf_worklist_take(imf_worklist *worklist) {
    pthread_mutex_lock(&worklist->lock);
    const bool any = worklist->status == IMF_OK && worklist->next < worklist->count;
    imf_listed_file *file = any ? &worklist->files[worklist->next++] : NULL;
    pthread_mutex_unlock(&worklist->lock);
    return file;
}

/* The lock is held, so that the caller hears of fractions in rising order. */
static void advance(imf_worklist *worklist, imf_listed_file *file, double done) {
    worklist->done_weight += file->weight * fmax(done - file->done, 0);
    file->done = fmax(file->done, done);
    if (worklist->status == IMF_OK)
        worklist->status =
            imf_run_progress(worklist->run, fmin(worklist->done_weight / worklist->total_weight, 1),
                             &worklist->error);
}

imf_status imf_worklist_advance(imf_worklist *worklist, imf_listed_file *file, double done,
                                imf_error *error) {
    pthread_mutex_lock(&worklist->lock);
    advance(worklist, file, done);
    const bool stopped = worklist->status != IMF_OK;
    pthread_mutex_unlock(&worklist->lock);
    return stopped ? IMF_FAIL(error, IMF_CANCELLED, "the run stopped during this file") : IMF_OK;
}

/* Runners start together, so their first files all pay for the start and end at about the same
 * time. The steady state is what follows those. */
static void count_picture(imf_worklist *worklist, const double *spent_ms) {
    imf_batch_summary *summary = &worklist->run->context->report.summary;
    const double now_ms = imf_now_ms() - worklist->run->start_ms;
    const size_t first_round = (size_t)worklist->runners * (size_t)worklist->ranks;
    for (int bound = 0; bound < IMF_BOUND_COUNT; bound++)
        summary->spent_ms[bound] += spent_ms[bound];
    if (++worklist->pictures == 1)
        summary->first_file_ms = now_ms;
    if (worklist->pictures == first_round)
        worklist->first_round_ms = now_ms;
    if (worklist->pictures >= 2 * first_round)
        summary->steady_files_per_s =
            (double)(worklist->pictures - first_round) / (now_ms - worklist->first_round_ms) * 1e3;
}

void imf_worklist_retire(imf_worklist *worklist, imf_listed_file *file, const double *spent_ms) {
    pthread_mutex_lock(&worklist->lock);
    if (spent_ms)
        count_picture(worklist, spent_ms);
    advance(worklist, file, 1);
    pthread_mutex_unlock(&worklist->lock);
}

void imf_worklist_stop(imf_worklist *worklist, imf_status status, const imf_error *error) {
    pthread_mutex_lock(&worklist->lock);
    if (worklist->status == IMF_OK) {
        worklist->status = status;
        worklist->error = *error;
    }
    pthread_mutex_unlock(&worklist->lock);
}

bool imf_worklist_is_stopped(imf_worklist *worklist) {
    pthread_mutex_lock(&worklist->lock);
    const bool stopped = worklist->status != IMF_OK;
    pthread_mutex_unlock(&worklist->lock);
    return stopped;
}

double imf_worklist_done_weight(imf_worklist *worklist) {
    pthread_mutex_lock(&worklist->lock);
    const double weight = worklist->done_weight;
    pthread_mutex_unlock(&worklist->lock);
    return weight;
}

void imf_worklist_catch_up(imf_worklist *worklist, size_t taken, double done_weight) {
    pthread_mutex_lock(&worklist->lock);
    worklist->next = IMF_CLAMP(taken, worklist->next, worklist->count);
    worklist->done_weight = fmax(worklist->done_weight, done_weight);
    pthread_mutex_unlock(&worklist->lock);
}

static double listed_files_left(const imf_worklist *worklist, const imf_listed_file *file) {
    const double by_weight =
        (worklist->total_weight - worklist->done_weight) / file->weight / worklist->ranks;
    const double by_count =
        (double)(worklist->count - worklist->next) / worklist->ranks + worklist->runners;
    return fmin(by_weight, by_count);
}

double imf_worklist_files_left(imf_worklist *worklist, const imf_listed_file *file) {
    pthread_mutex_lock(&worklist->lock);
    const double done = (double)worklist->pictures;
    const double left = worklist->expected > 0
                            ? fmin(worklist->expected - done, done + FRAMES_TO_COME)
                            : listed_files_left(worklist, file);
    pthread_mutex_unlock(&worklist->lock);
    return fmax(left, 1);
}

int imf_worklist_files_at_once(const imf_worklist *worklist, size_t bytes) {
    return (int)IMF_CLAMP(worklist->run->memory / IMF_MAX(bytes, 1), 1, (size_t)worklist->runners);
}

int imf_worklist_threads(imf_worklist *worklist, const imf_listed_file *file, size_t bytes) {
    const double sharing =
        fmin(imf_worklist_files_left(worklist, file), imf_worklist_files_at_once(worklist, bytes));
    return (int)lround(fmax(worklist->run->threads / sharing, 1));
}

void imf_worklist_reserve(imf_worklist *worklist, size_t bytes) {
    pthread_mutex_lock(&worklist->lock);
    worklist->waiting++;
    while (!worklist->in_order && worklist->reserved > 0 &&
           imf_size_add(worklist->reserved, bytes) > worklist->run->memory)
        pthread_cond_wait(&worklist->memory_freed, &worklist->lock);
    worklist->waiting--;
    worklist->reserved += bytes;
    imf_batch_summary *summary = &worklist->run->context->report.summary;
    summary->files_at_once =
        IMF_MAX(summary->files_at_once, imf_worklist_files_at_once(worklist, bytes));
    pthread_mutex_unlock(&worklist->lock);
}

void imf_worklist_release(imf_worklist *worklist, size_t bytes) {
    pthread_mutex_lock(&worklist->lock);
    worklist->reserved -= bytes;
    pthread_cond_broadcast(&worklist->memory_freed);
    pthread_mutex_unlock(&worklist->lock);
}

bool imf_worklist_memory_is_wanted(imf_worklist *worklist) {
    pthread_mutex_lock(&worklist->lock);
    const bool wanted = worklist->waiting > 0;
    pthread_mutex_unlock(&worklist->lock);
    return wanted;
}
