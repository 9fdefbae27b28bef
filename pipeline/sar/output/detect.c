#include "pipeline/sar/output/detect.h"

#include <math.h>

#include "base/memory.h"
#include "pipeline/core/gpu_timer.h"
#include "pipeline/core/run_gpu.h"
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

static const imf_param params[] = {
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

const imf_stage imf_stage_detect = {.name = "detect",
                                    .input = "complex image",
                                    .output = "levels",
                                    .params = params,
                                    .tolerance = 1.0 / 255};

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
    imf_task *task;
    imf_gpu_stream stream;
    imf_gpu_timer timer;
    void *image, *levels, *magnitudes; /* `image` stays NULL if the whole image is on the GPU */
    size_t band_rows;                  /* of results */
} gpu_work;

static imf_status timed_copy(gpu_work *g, const char *name, void *target, const void *source,
                             size_t bytes, imf_error *error) {
    IMF_TRY(imf_gpu_timer_begin(&g->timer, &g->stream, error));
    IMF_TRY(imf_gpu_copy(&g->stream, target, source, bytes, error));
    return imf_gpu_timer_end(&g->timer, &g->stream, g->task, (imf_work){name, (double)bytes, "B"},
                             error);
}

/* `band` has its results on the host, and its image there too unless it is already on the GPU. */
static imf_status detect_band(gpu_work *g, const imf_detection *band, imf_error *error) {
    imf_status (*const launch)(const imf_gpu_stream *, const imf_detection *, imf_error *) =
        IMF_GPU_ENTRY(imf_detect_gpu);
    const size_t count = band->width * band->height * band->layers;
    imf_detection d = *band;
    d.levels = g->levels;
    d.magnitudes = g->magnitudes;
    if (g->image) {
        d.image = g->image;
        IMF_TRY(timed_copy(g, "upload", g->image, band->image,
                           d.image_width * d.image_height * d.layers * sizeof *d.image, error));
    }
    IMF_TRY(imf_gpu_timer_begin(&g->timer, &g->stream, error));
    IMF_TRY(launch ? launch(&g->stream, &d, error)
                   : IMF_FAIL(error, IMF_ERROR_DEVICE, "this build has no GPU code"));
    IMF_TRY(imf_gpu_timer_end(&g->timer, &g->stream, g->task, work_of(&d), error));
    IMF_TRY(timed_copy(g, "download", band->levels, d.levels, count * sizeof *d.levels, error));
    return d.magnitudes ? timed_copy(g, "download", band->magnitudes, d.magnitudes,
                                     count * sizeof *d.magnitudes, error)
                        : IMF_OK;
}

/* Bands are whole layers if one fits, and else rows of one layer. */
static imf_status detect_bands(gpu_work *g, const imf_detection *whole, imf_error *error) {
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
        if (g->stream.rehearsing)
            break;
    }
    return IMF_OK;
}

static imf_status detect_on_gpu(gpu_work *g, imf_detection d, const imf_complex *resident,
                                imf_error *error) {
    const imf_gpu *gpu;
    IMF_TRY(imf_run_gpu(g->task->run, g->task, &gpu, error));
    const double start_ms = imf_now_ms();
    const size_t source_bytes =
        IMF_DIV_UP(d.image_height, d.height) * d.image_width * sizeof *d.image;
    const size_t budget = IMF_MIN(imf_run_gpu_memory(g->task->run, gpu) / 8, (size_t)256 << 20);
    g->band_rows = IMF_CLAMP(budget / source_bytes, 1, d.height * d.layers);
    IMF_TRY(imf_gpu_stream_create(&g->stream, gpu, error));
    if (resident)
        d.image = resident;
    else
        IMF_TRY(imf_gpu_alloc(&g->image, g->band_rows * source_bytes, error));
    IMF_TRY(imf_gpu_alloc(&g->levels, g->band_rows * d.width * sizeof *d.levels, error));
    if (d.magnitudes)
        IMF_TRY(
            imf_gpu_alloc(&g->magnitudes, g->band_rows * d.width * sizeof *d.magnitudes, error));
    g->stream.rehearsing = true;
    IMF_TRY(detect_bands(g, &d, error));
    g->stream.rehearsing = false;
    imf_task_record_gpu_start(g->task, start_ms);
    IMF_TRY(detect_bands(g, &d, error));
    IMF_TRY(imf_gpu_finish(&g->stream, error));
    return imf_gpu_timer_collect(&g->timer, error);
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
    d.levels = imf_buffer_alloc(count, sizeof *d.levels);
    d.magnitudes = magnitudes ? imf_buffer_alloc(count, sizeof *d.magnitudes) : NULL;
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
    gpu_work g = {task};
    const imf_status status = detect_on_gpu(&g, d, image->device, error);
    imf_gpu_stream_destroy(&g.stream);
    imf_gpu_timer_free(&g.timer);
    imf_gpu_free(g.image);
    imf_gpu_free(g.levels);
    imf_gpu_free(g.magnitudes);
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
