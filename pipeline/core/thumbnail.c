#include "pipeline/core/thumbnail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/encode/small_jpeg.h"
#include "io/path.h"
#include "pipeline/core/json.h"

enum { SMALLEST_SIDE = 80, LARGEST_SIDE = 1000, QUALITY = 75, WIDEST_STRIDE = 8 };
static const double PIXELS_A_REPORT = 30e6;

size_t imf_thumbnail_step(const imf_task *task, size_t width, size_t height) {
    imf_run *run = task->run;
    const imform_paths reports = imf_option_list(run->options, "report");
    bool wanted = false;
    for (size_t i = 0; i < reports.count; i++)
        wanted |= imf_path_has_extension(reports.items[i], "html");
    if (!wanted)
        return 0;
    pthread_mutex_lock(&run->lock);
    const size_t share = (size_t)sqrt(PIXELS_A_REPORT / (double)run->context->report.file_count);
    pthread_mutex_unlock(&run->lock);
    const size_t side = IMF_CLAMP(share, (size_t)SMALLEST_SIDE, (size_t)LARGEST_SIDE);
    return IMF_DIV_UP(IMF_MAX(width, height), side);
}

static json_t *base64_json(const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = IMF_DIV_UP(size, 3) * 4;
    char *text = malloc(length + 1);
    if (!text)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        const size_t bit = 6 * i, at = bit / 8;
        const unsigned two = (at < size ? bytes[at] << 8 : 0) | (at + 1 < size ? bytes[at + 1] : 0);
        text[i] = (char)(at < size ? digits[two >> (10 - bit % 8) & 63] : '=');
    }
    json_t *string = json_stringn_nocheck(text, length);
    free(text);
    return string;
}

/* A NULL `value` stands for memory that ran out. */
static void keep(const imf_task *task, const char *role, json_t *value) {
    imf_file_report *file = task->report;
    pthread_mutex_lock(&task->run->lock);
    if (!file->thumbnails)
        file->thumbnails = json_object();
    imf_json_set(&file->thumbnails, role, value);
    task->run->context->report.incomplete |= !file->thumbnails;
    pthread_mutex_unlock(&task->run->lock);
}

void imf_thumbnail_keep(const imf_task *task, const char *role, const imf_picture *picture) {
    size_t size;
    uint8_t *jpeg = imf_small_jpeg(picture, QUALITY, &size);
    keep(task, role, jpeg ? base64_json(jpeg, size) : NULL);
    free(jpeg);
}

void imf_thumbnail_begin(imf_thumbnail *thumbnail, const imf_task *task,
                         const imf_picture_format *format) {
    *thumbnail = (imf_thumbnail){.task = task, .format = *format};
    const int step = (int)imf_thumbnail_step(task, (size_t)format->width, (size_t)format->height);
    if (step == 0)
        return;
    thumbnail->width = IMF_DIV_UP(format->width, step);
    thumbnail->height = IMF_DIV_UP(format->height, step);
    const bool turned = format->orientation >= 5;
    const int width = turned ? thumbnail->height : thumbnail->width;
    const int height = turned ? thumbnail->width : thumbnail->height;
    thumbnail->upright = (imf_picture){
        calloc((size_t)width * (size_t)height, 3), width, height, 3, IMF_U8, 3 * (size_t)width};
    thumbnail->sums = calloc((size_t)thumbnail->width, 4 * sizeof(float));
    if (thumbnail->upright.data && thumbnail->sums)
        thumbnail->step = step;
    else
        keep(task, "picture", NULL);
}

static float sample_at(const imf_picture *band, const void *row, size_t at) {
    return band->type == IMF_U8    ? (float)((const uint8_t *)row)[at] * (1.0f / 255)
           : band->type == IMF_U16 ? (float)((const uint16_t *)row)[at] * (1.0f / 65535)
                                   : ((const float *)row)[at];
}

static void sum_row(const imf_thumbnail *thumbnail, const imf_picture *band, int y, int stride) {
    const void *row = imf_picture_row(band, y);
    const size_t channels = (size_t)band->channels, colour_step = channels >= 3;
    float *sum = thumbnail->sums;
    for (int left = 0; left < band->width; left += thumbnail->step, sum += 4)
        for (int x = left; x < IMF_MIN(left + thumbnail->step, band->width); x += stride) {
            for (size_t c = 0; c < 3; c++)
                sum[c] += sample_at(band, row, (size_t)x * channels + c * colour_step);
            sum[3]++;
        }
}

/* EXIF's orientations 5 to 8 swap the axes; then some mirror each. */
static uint8_t *upright_pixel(const imf_thumbnail *thumbnail, int x, int y) {
    const imf_picture *upright = &thumbnail->upright;
    const int orientation = thumbnail->format.orientation;
    int across = orientation >= 5 ? y : x, down = orientation >= 5 ? x : y;
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7)
        across = upright->width - 1 - across;
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8)
        down = upright->height - 1 - down;
    return (uint8_t *)imf_picture_row(upright, down) + 3 * across;
}

static void finish_row(const imf_thumbnail *thumbnail, int y) {
    for (int x = 0; x < thumbnail->width; x++) {
        const float *sum = thumbnail->sums + 4 * x;
        uint8_t *pixel = upright_pixel(thumbnail, x, y);
        for (int c = 0; c < 3; c++) {
            const float mean = sum[c] / sum[3], level = IMF_CLAMP(mean, 0, 1);
            pixel[c] = (uint8_t)(255.5f * (thumbnail->format.linear ? sqrtf(level) : level));
        }
    }
    memset(thumbnail->sums, 0, (size_t)thumbnail->width * 4 * sizeof(float));
}

void imf_thumbnail_add(imf_thumbnail *thumbnail, const imf_picture *band) {
    const int step = thumbnail->step, stride = IMF_MIN(IMF_DIV_UP(step, 2), WIDEST_STRIDE);
    if (step == 0)
        return;
    const double start_ms = imf_now_ms();
    for (int y = 0; y < band->height; y++) {
        const int row = thumbnail->next_row++;
        if (row % step % stride == 0)
            sum_row(thumbnail, band, y, stride);
        if (row % step == step - 1 || row == thumbnail->format.height - 1)
            finish_row(thumbnail, row / step);
    }
    if (thumbnail->next_row == thumbnail->format.height)
        imf_thumbnail_keep(thumbnail->task, "picture", &thumbnail->upright);
    imf_task_record_cpu(thumbnail->task, (imf_work){.name = "thumbnail"}, start_ms);
}

void imf_thumbnail_free(imf_thumbnail *thumbnail) {
    free(thumbnail->sums);
    free(thumbnail->upright.data);
    *thumbnail = (imf_thumbnail){0};
}
