#include "pipeline/sar/form/feed.h"

static imf_status read_block(imf_feed *feed, size_t block, imf_error *error) {
    IMF_RANGE("read");
    const imf_echoes *echoes = feed->echoes;
    const size_t first = block * feed->read_pulses;
    const size_t count = IMF_MIN(feed->read_pulses, echoes->pulse_count - first);
    const double start_ms = imf_now_ms();
    IMF_TRY(echoes->read(echoes->source, first, count, feed->slots[block % IMF_FEED_SLOTS], error));
    imf_task_record_cpu(
        feed->task, (imf_work){"read", (double)(count * echoes->sample_count), "sample"}, start_ms);
    return IMF_OK;
}

static void *read_ahead(void *argument) {
    imf_feed *feed = argument;
    const size_t blocks = IMF_DIV_UP(feed->echoes->pulse_count, feed->read_pulses);
    pthread_mutex_lock(&feed->lock);
    while (feed->filled < blocks && !feed->stopping && feed->status == IMF_OK) {
        if (feed->filled - feed->released == IMF_FEED_SLOTS) {
            pthread_cond_wait(&feed->changed, &feed->lock);
            continue;
        }
        pthread_mutex_unlock(&feed->lock);
        const imf_status status = read_block(feed, feed->filled, &feed->error);
        pthread_mutex_lock(&feed->lock);
        feed->status = status;
        feed->filled += status == IMF_OK;
        pthread_cond_broadcast(&feed->changed);
    }
    pthread_mutex_unlock(&feed->lock);
    return NULL;
}

void imf_feed_start(imf_feed *feed) {
    feed->filled = feed->released = 0;
    feed->started = true;
    feed->stopping = false;
    feed->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    feed->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    feed->threaded = feed->echoes->pulse_count > feed->read_pulses &&
                     pthread_create(&feed->thread, NULL, read_ahead, feed) == 0;
}

imf_status imf_feed_take(imf_feed *feed, imf_complex **samples, imf_error *error) {
    *samples = feed->slots[feed->released % IMF_FEED_SLOTS];
    if (!feed->threaded)
        return read_block(feed, feed->released, error);
    pthread_mutex_lock(&feed->lock);
    while (feed->filled == feed->released && feed->status == IMF_OK)
        pthread_cond_wait(&feed->changed, &feed->lock);
    const imf_status status = feed->status;
    if (status != IMF_OK)
        *error = feed->error;
    pthread_mutex_unlock(&feed->lock);
    return status;
}

void imf_feed_release(imf_feed *feed) {
    pthread_mutex_lock(&feed->lock);
    feed->released++;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}

void imf_feed_stop(imf_feed *feed) {
    feed->started = false;
    if (!feed->threaded)
        return;
    pthread_mutex_lock(&feed->lock);
    feed->stopping = true;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    pthread_join(feed->thread, NULL);
    feed->threaded = false;
}
