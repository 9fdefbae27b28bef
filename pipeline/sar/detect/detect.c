#include "pipeline/sar/detect/detect.h"

#include <math.h>

#include "base/memory.h"
#include "pipeline/core/words.h"

static bool parse_looks(const char *text, int looks[2]) {
    double n[2];
    const int count = imf_parse_numbers(text, ',', n, 2);
    for (int axis = 0; axis < 2; axis++) {
        const double given = count > 0 ? n[IMF_MIN(axis, count - 1)] : 0;
        looks[axis] = given >= 1 && given <= 1024 && given == floor(given) ? (int)given : 0;
    }
    return looks[0] && looks[1];
}

static imf_status check_looks(const char *text, imf_error *error) {
    int looks[2];
    if (parse_looks(text, looks))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected one or two whole numbers up to 1024, as in 2,4");
}

const imf_param imf_detect_params[] = {
    {"looks", IMF_PARAM_TEXT, "N|NX,NY", "1", .check = check_looks,
     .help = "Average the power of this many pixels along x and y into one, for less speckle. "
             "Complex outputs keep every pixel."},
    {"dynamic-range", IMF_PARAM_REAL, "DB", .low = 1, .high = 300,
     .help = "The decibels from a picture's black to its white. By default 30 to 60, to suit the "
             "scene."},
    {"white-db", IMF_PARAM_REAL, "DB", .low = -400, .high = 400,
     .help =
         "The level shown as white, where a unit target is 0. By default the brightest pixel's, "
         "or without --dynamic-range up to 30 less if it stands far above the rest."},
    {0},
};

static imf_detection shape_of(const imform_options *options, const imf_grid *layout) {
    int looks[2] = {1, 1};
    parse_looks(imf_option_text(options, "looks"), looks);
    return (imf_detection){.image_width = layout->x.count,
                           .image_height = layout->y.count,
                           .looks_x = looks[0],
                           .looks_y = looks[1],
                           .width = layout->x.count / (size_t)IMF_MAX(looks[0], 1),
                           .height = layout->y.count / (size_t)IMF_MAX(looks[1], 1),
                           .layers = layout->z.count};
}

imf_status imf_detect_check(const imform_options *options, const imf_grid *layout,
                            imf_error *error) {
    const imf_detection d = shape_of(options, layout);
    if (d.width > 0 && d.height > 0)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--looks %s: the grid has only %zu x %zu pixels; use fewer",
                    imf_option_text(options, "looks"), d.image_width, d.image_height);
}

static imf_work work_of(const imf_detection *d) {
    return (imf_work){"detect", (double)(d->image_width * d->image_height * d->layers), "pixel"};
}

static void detect_on_cpu(imf_task *task, const imf_detection *d) {
    static imf_detect_row_fn *const versions[] = IMF_SIMD_TABLE(imf_detect_row);
    const double start_ms = imf_now_ms();
#pragma omp parallel for num_threads(task->run->threads)
    for (size_t row = 0; row < d->height * d->layers; row++)
        versions[task->run->isa](d, row);
    imf_task_record_cpu(task, work_of(d), start_ms);
}

typedef struct {
    imf_queue queue;
    imf_detection whole;
    void *image, *levels, *magnitudes; /* `image` stays NULL if the whole image is on the GPU */
    size_t band_rows;                  /* of results */
} gpu_work;

/* `band` has its results on the host, and its image there too unless it is already on the GPU. */
static imf_status detect_band(gpu_work *g, const imf_detection *band, imf_error *error) {
    imf_queue *queue = &g->queue;
    const size_t count = band->width * band->height * band->layers;
    imf_detection d = *band;
    d.levels = g->levels;
    d.magnitudes = g->magnitudes;
    if (g->image) {
        const size_t bytes = d.image_width * d.image_height * d.layers * sizeof *d.image;
        d.image = g->image;
        IMF_TRY(imf_queue_upload(queue, imf_copy_of(g->image, band->image, bytes), error));
    }
    IMF_TRY(imf_queue_begin(queue, error));
    IMF_TRY(imf_detect_gpu(&queue->stream, &d, error));
    IMF_TRY(imf_queue_end(queue, work_of(&d), error));
    const imf_copy levels = imf_copy_of(band->levels, d.levels, count * sizeof *d.levels);
    const imf_copy magnitudes =
        imf_copy_of(band->magnitudes, d.magnitudes, count * sizeof *d.magnitudes);
    IMF_TRY(imf_queue_download(queue, levels, error));
    return d.magnitudes ? imf_queue_download(queue, magnitudes, error) : IMF_OK;
}

/* Bands are whole layers if one fits, and else rows of one layer. */
static imf_status detect_bands(void *work, imf_error *error) {
    gpu_work *g = work;
    const imf_detection *whole = &g->whole;
    const size_t rows = whole->height * whole->layers;
    imf_detection band = *whole;
    for (size_t row = 0; row < rows; row += band.height * band.layers) {
        band.layers = IMF_MAX(IMF_MIN(g->band_rows, rows - row) / whole->height, 1);
        band.height = IMF_MIN(g->band_rows, whole->height - row % whole->height);
        band.image_height = band.height == whole->height ? whole->image_height
                                                         : band.height * (size_t)whole->looks_y;
        band.image = imf_detect_source(whole, row);
        band.levels = whole->levels + row * whole->width;
        band.magnitudes = whole->magnitudes ? whole->magnitudes + row * whole->width : NULL;
        IMF_TRY(detect_band(g, &band, error));
        if (g->queue.stream.rehearsing)
            break;
    }
    return IMF_OK;
}

static imf_status detect_on_gpu(gpu_work *g, const imf_task *task, const imf_complex *resident,
                                imf_error *error) {
    imf_queue *queue = &g->queue;
    imf_detection *d = &g->whole;
    IMF_TRY(imf_queue_open(queue, task, IMF_GPU, error));
    const double start_ms = imf_now_ms();
    const size_t source_bytes =
        IMF_DIV_UP(d->image_height, d->height) * d->image_width * sizeof *d->image;
    const size_t budget =
        IMF_MIN(imf_run_gpu_memory(task->run, queue->stream.gpu) / 8, (size_t)256 << 20);
    g->band_rows = IMF_CLAMP(budget / source_bytes, 1, d->height * d->layers);
    const size_t results = g->band_rows * d->width;
    if (resident)
        d->image = resident;
    else
        IMF_TRY(imf_queue_alloc(queue, &g->image, g->band_rows * source_bytes, error));
    IMF_TRY(imf_queue_alloc(queue, &g->levels, results * sizeof *d->levels, error));
    if (d->magnitudes)
        IMF_TRY(imf_queue_alloc(queue, &g->magnitudes, results * sizeof *d->magnitudes, error));
    IMF_TRY(imf_queue_rehearse(queue, detect_bands, g, error));
    imf_task_record_gpu_start(task, start_ms);
    IMF_TRY(detect_bands(g, error));
    return imf_queue_finish(queue, error);
}

static imf_axis looked(imf_axis axis, int looks, size_t count) {
    return (imf_axis){axis.first + axis.step * (looks - 1) / 2, axis.step * looks, count};
}

imf_status imf_detect(imf_task *task, imf_device device, const imf_grid *layout,
                      const imf_radar_image *image, bool magnitudes, imf_detected *detected,
                      imf_error *error) {
    IMF_RANGE("detect");
    imf_detection d = shape_of(task->run->options, layout);
    const size_t count = d.width * d.height * d.layers;
    d.image = image->host;
    d.levels = imf_host_alloc(count, sizeof *d.levels);
    d.magnitudes = magnitudes ? imf_host_alloc(count, sizeof *d.magnitudes) : NULL;
    *detected = (imf_detected){
        {looked(layout->x, d.looks_x, d.width), looked(layout->y, d.looks_y, d.height), layout->z},
        d.levels,
        d.magnitudes};
    if (!d.levels || (magnitudes && !d.magnitudes))
        return IMF_FAIL_MEMORY(error);
    if (device != IMF_GPU) {
        detect_on_cpu(task, &d);
        return IMF_OK;
    }
    gpu_work g = {.whole = d};
    const imf_status status = detect_on_gpu(&g, task, image->gpu.data, error);
    imf_queue_close(&g.queue);
    return status;
}

void imf_detected_free(imf_detected *detected) {
    free(detected->levels);
    free(detected->magnitudes);
    *detected = (imf_detected){0};
}

/* The decibels that this share of the pixels that are not zero do not pass. */
static double quantile_db(const size_t *histogram, double share) {
    size_t total = 0, below = 0;
    for (size_t level = 1; level < IMF_LEVEL_COUNT; level++)
        total += histogram[level];
    for (size_t level = 1; level < IMF_LEVEL_COUNT; level++) {
        below += histogram[level];
        if (below > 0 && (double)below >= share * (double)total)
            return imf_level_db(level);
    }
    return 0;
}

/* The automatic range is rounded to whole decibels, so that devices seldom choose differently. */
imf_display imf_choose_display(const imform_options *options, const size_t *histogram) {
    const bool ranged = imf_option_given(options, "dynamic-range");
    double white = quantile_db(histogram, 1);
    if (imf_option_given(options, "white-db"))
        white = imf_option_real(options, "white-db");
    else if (!ranged)
        white -= round(IMF_CLAMP(white - quantile_db(histogram, 0.999) - 30, 0, 30));
    const double range = ranged ? imf_option_real(options, "dynamic-range")
                                : round(IMF_CLAMP(white - quantile_db(histogram, 0.05), 30, 60));
    return (imf_display){white - range, white};
}
