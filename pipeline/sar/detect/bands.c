#include "pipeline/sar/detect/bands.h"

/* Larger bands would only take longer to pin. */
#define USEFUL_BAND_BYTES ((size_t)64 << 20)

/* Rows of the image: whole layers, or a part of one. */
typedef struct {
    size_t first, count;
} row_range;

/* The work on one piece. */
typedef struct {
    imf_band_maker *maker;
    const imf_formed_piece *piece;
    size_t width, height; /* of a layer of the image */
    size_t band_rows;
    bool detects_on_gpu, downloads_values;
} cutting;

static bool detects(const imf_product *products) {
    return products[IMF_MAGNITUDES].wanted || products[IMF_LEVELS].wanted;
}

/* The levels' looks are those of the magnitudes, unless those are 1. */
size_t imf_products_row_multiple(const imf_product *products) {
    return (size_t)products[products[IMF_LEVELS].wanted       ? IMF_LEVELS
                            : products[IMF_MAGNITUDES].wanted ? IMF_MAGNITUDES
                                                              : IMF_COMPLEX_VALUES]
        .looks[1];
}

static row_range next_band(const cutting *self, size_t first) {
    const size_t left = (self->piece->first_point + self->piece->points) / self->width - first;
    const size_t count = IMF_MIN(self->band_rows, left);
    return (row_range){first, first % self->height == 0 && count >= self->height
                                  ? count / self->height * self->height
                                  : IMF_MIN(count, self->height - first % self->height)};
}

static imf_band band_of(const cutting *self, row_range rows, imf_product_kind kind,
                        const void *data) {
    const imf_product *product = &self->maker->products[kind];
    const size_t looks = (size_t)product->looks[1], height = product->axes[1].count;
    const size_t count =
        rows.count >= self->height ? rows.count / self->height * height : rows.count / looks;
    return (imf_band){kind, rows.first / self->height * height + rows.first % self->height / looks,
                      count, data};
}

static const imf_complex *rows_in(const cutting *self, const imf_complex *piece, row_range rows) {
    return piece + (rows.first * self->width - self->piece->first_point);
}

static imf_detection detection_of(const cutting *self, row_range rows, imf_product_kind kind,
                                  const imf_complex *image, void *results) {
    const imf_product *product = &self->maker->products[kind];
    const size_t layers = IMF_MAX(rows.count / self->height, 1), height = rows.count / layers;
    return (imf_detection){image,
                           self->width,
                           height,
                           product->looks[0],
                           product->looks[1],
                           product->axes[0].count,
                           height / (size_t)product->looks[1],
                           layers,
                           kind == IMF_LEVELS ? results : NULL,
                           kind == IMF_MAGNITUDES ? results : NULL};
}

static imf_work work_of(const imf_detection *d) {
    return (imf_work){"detect", (double)(d->image_width * d->image_height * d->layers), "pixel"};
}

static imf_status detect_on_gpu(const cutting *self, row_range rows, const imf_buffer *on_host,
                                imf_error *error) {
    IMF_RANGE("detect");
    imf_band_maker *maker = self->maker;
    imf_queue *gpu = &maker->gpu;
    void *uploaded = maker->on_gpu[IMF_COMPLEX_VALUES].data;
    const imf_complex *image = self->piece->gpu ? rows_in(self, self->piece->gpu, rows) : uploaded;
    if (!self->piece->gpu)
        IMF_TRY(imf_queue_upload(gpu,
                                 imf_copy_of(uploaded, rows_in(self, self->piece->host, rows),
                                             rows.count * self->width * sizeof *image),
                                 error));
    for (imf_product_kind kind = IMF_MAGNITUDES; kind < IMF_PRODUCT_COUNT; kind++) {
        void *results = maker->on_gpu[kind].data;
        const imf_detection d = detection_of(self, rows, kind, image, results);
        const size_t bytes = d.height * d.layers * imf_product_row_bytes(maker->products, kind);
        if (!maker->products[kind].wanted || bytes == 0)
            continue;
        IMF_TRY(imf_queue_begin(gpu, error));
        IMF_TRY(imf_detect_gpu(&gpu->stream, &d, error));
        IMF_TRY(imf_queue_end(gpu, work_of(&d), error));
        IMF_TRY(imf_queue_download(gpu, imf_copy_of(on_host[kind].data, results, bytes), error));
    }
    return IMF_OK;
}

/* Queues the GPU's share of a band, whose results go to the host's buffers number `turn`. */
static imf_status queue_band(const cutting *self, row_range rows, int turn, imf_error *error) {
    imf_band_maker *maker = self->maker;
    const imf_buffer *on_host = maker->on_host[turn];
    if (self->downloads_values)
        IMF_TRY(imf_queue_download(&maker->gpu,
                                   imf_copy_of(on_host[IMF_COMPLEX_VALUES].data,
                                               rows_in(self, self->piece->gpu, rows),
                                               rows.count * self->width * sizeof(imf_complex)),
                                   error));
    if (self->detects_on_gpu)
        IMF_TRY(detect_on_gpu(self, rows, on_host, error));
    return self->downloads_values || self->detects_on_gpu
               ? imf_queue_signal(&maker->gpu, &maker->arrived[turn], error)
               : IMF_OK;
}

static void detect_on_cpu(const imf_task *task, const imf_detection *d) {
    static imf_detect_row_fn *const versions[] = IMF_SIMD_TABLE(imf_detect_row);
    IMF_RANGE("detect");
    const double start_ms = imf_now_ms();
#pragma omp parallel for num_threads(task->run->threads)
    for (size_t row = 0; row < d->height * d->layers; row++)
        versions[task->run->isa](d, row);
    imf_task_record_cpu(task, work_of(d), start_ms);
}

static imf_status hand_over_band(const cutting *self, row_range rows, int turn, imf_error *error) {
    const imf_band_maker *maker = self->maker;
    const imf_buffer *on_host = maker->on_host[turn];
    const imf_complex *values = self->piece->host ? rows_in(self, self->piece->host, rows)
                                                  : on_host[IMF_COMPLEX_VALUES].data;
    IMF_TRY(imf_fence_await(&maker->arrived[turn], error));
    for (imf_product_kind kind = 0; kind < IMF_PRODUCT_COUNT; kind++) {
        const imf_band band =
            band_of(self, rows, kind,
                    kind == IMF_COMPLEX_VALUES ? (const void *)values : on_host[kind].data);
        if (!maker->products[kind].wanted || band.rows == 0)
            continue;
        if (kind != IMF_COMPLEX_VALUES && !self->detects_on_gpu) {
            const imf_detection d = detection_of(self, rows, kind, values, on_host[kind].data);
            detect_on_cpu(maker->task, &d);
        }
        if (kind != IMF_COMPLEX_VALUES)
            imf_fade_strip_ends(&maker->strip, maker->products, kind, band.first_row, band.rows,
                                on_host[kind].data, maker->task->run->threads);
        IMF_TRY(maker->take(maker->owner, &band, error));
    }
    return imf_run_poll(maker->task->run, error);
}

/* The bytes of a product's buffers for each row of the image; 0 if it needs none. */
static size_t bytes_a_row(const cutting *self, imf_product_kind kind) {
    const imf_product *products = self->maker->products;
    const size_t bytes =
        IMF_DIV_UP(imf_product_row_bytes(products, kind), (size_t)products[kind].looks[1]);
    if (kind != IMF_COMPLEX_VALUES)
        return products[kind].wanted ? bytes : 0;
    return self->downloads_values || (self->detects_on_gpu && !self->piece->gpu) ? bytes : 0;
}

static size_t choose_band_rows(const cutting *self) {
    const imf_band_maker *maker = self->maker;
    const size_t multiple = imf_products_row_multiple(maker->products);
    const size_t bytes = IMF_MIN(maker->task->run->memory / 16, USEFUL_BAND_BYTES);
    size_t row_bytes = 0;
    for (imf_product_kind kind = 0; kind < IMF_PRODUCT_COUNT; kind++)
        row_bytes += bytes_a_row(self, kind);
    row_bytes = row_bytes ? row_bytes : self->width * sizeof(imf_complex);
    return IMF_MIN(IMF_MAX(bytes / row_bytes / multiple, 1) * multiple,
                   self->piece->points / self->width);
}

static imf_status load_kernel(void *queue, imf_error *error) {
    return imf_detect_gpu(&((imf_queue *)queue)->stream, &(imf_detection){0}, error);
}

/* This takes place while the GPU is still forming the piece. */
static imf_status fit_buffers(const cutting *self, imf_error *error) {
    imf_band_maker *maker = self->maker;
    const bool uses_gpu = self->downloads_values || self->detects_on_gpu;
    const bool starts = uses_gpu && maker->gpu.device != IMF_GPU;
    const size_t bands = IMF_DIV_UP(self->piece->points / self->width, self->band_rows);
    if (starts)
        IMF_TRY(imf_queue_open(&maker->gpu, maker->task, IMF_GPU, error));
    const double start_ms = imf_now_ms();
    for (imf_product_kind kind = 0; kind < IMF_PRODUCT_COUNT; kind++) {
        const size_t bytes = self->band_rows * bytes_a_row(self, kind);
        const bool values = kind == IMF_COMPLEX_VALUES;
        const bool downloaded = values ? self->downloads_values : self->detects_on_gpu;
        if (bytes > 0 && (values ? !downloaded : downloaded))
            IMF_TRY(imf_buffer_fit(&maker->on_gpu[kind], IMF_ON_GPU, bytes, error));
        for (size_t turn = 0;
             bytes > 0 && (downloaded || !values) && turn < IMF_MIN(bands, 1 + (size_t)uses_gpu);
             turn++)
            IMF_TRY(imf_buffer_fit(&maker->on_host[turn][kind],
                                   downloaded && bands > 2 ? IMF_PINNED : IMF_ON_HOST, bytes,
                                   error));
    }
    if (starts && self->detects_on_gpu)
        IMF_TRY(imf_queue_rehearse(&maker->gpu, load_kernel, &maker->gpu, error));
    if (starts)
        imf_task_record_gpu_start(maker->task, start_ms);
    return IMF_OK;
}

imf_status imf_bands_make(imf_band_maker *maker, const imf_formed_piece *piece, imf_error *error) {
    const imf_product *products = maker->products, *values = &products[IMF_COMPLEX_VALUES];
    cutting self = {maker, piece, values->axes[0].count, values->axes[1].count};
    self.detects_on_gpu = detects(products) && maker->detect_device == IMF_GPU;
    self.downloads_values =
        !piece->host && (values->wanted || (detects(products) && !self.detects_on_gpu));
    self.band_rows = choose_band_rows(&self);
    IMF_TRY(fit_buffers(&self, error));
    IMF_TRY(imf_piece_await(piece, error));
    const int turns = self.downloads_values || self.detects_on_gpu ? 2 : 1;
    row_range rows = next_band(&self, piece->first_point / self.width);
    IMF_TRY(queue_band(&self, rows, 0, error));
    for (int turn = 0; rows.count > 0; turn = (turn + 1) % turns) {
        const row_range next = next_band(&self, rows.first + rows.count);
        if (next.count > 0)
            IMF_TRY(queue_band(&self, next, (turn + 1) % turns, error));
        IMF_TRY(hand_over_band(&self, rows, turn, error));
        rows = next;
    }
    return imf_queue_finish(&maker->gpu, error);
}

void imf_band_maker_clear(imf_band_maker *maker) {
    imf_queue_close(&maker->gpu);
    for (int turn = 0; turn < 2; turn++) {
        imf_fence_free(&maker->arrived[turn]);
        for (int kind = 0; kind < IMF_PRODUCT_COUNT; kind++) {
            imf_buffer_free(&maker->on_host[turn][kind]);
            imf_buffer_free(&maker->on_gpu[kind]);
        }
    }
}
