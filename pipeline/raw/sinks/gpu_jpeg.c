/* JPEG on the GPU, through nvJPEG. The few functions that we call are declared here, so that the
 * build needs no part of that library. They are the same in CUDA 11, 12 and 13. */
#include <stdlib.h>

#include "io/shared_library.h"
#include "pipeline/raw/sinks/gpu_encoder.h"

typedef struct {
    void *planes[4];
    size_t strides[4];
} nvjpeg_image;

enum { SAMPLING_444 = 0, SAMPLING_420 = 2, INPUT_INTERLEAVED_RGB = 5 };
enum { BACKEND_WITHOUT_HARDWARE_DECODER = 1 };

/* Each returns 0 on success. */
int nvjpegCreateEx(int backend, void *allocator, void *pinned_allocator, unsigned flags,
                   void **library);
int nvjpegEncoderStateCreate(void *library, void **state, void *stream);
int nvjpegEncoderStateDestroy(void *state);
int nvjpegEncoderParamsCreate(void *library, void **params, void *stream);
int nvjpegEncoderParamsDestroy(void *params);
int nvjpegEncoderParamsSetQuality(void *params, int quality, void *stream);
int nvjpegEncoderParamsSetOptimizedHuffman(void *params, int optimized, void *stream);
int nvjpegEncoderParamsSetSamplingFactors(void *params, int sampling, void *stream);
int nvjpegEncodeImage(void *library, void *state, void *params, const nvjpeg_image *image,
                      int input, int width, int height, void *stream);
int nvjpegEncodeRetrieveBitstream(void *library, void *state, uint8_t *bytes, size_t *size,
                                  void *stream);

#define NVJPEG_FUNCTIONS(X)                                                                        \
    X(nvjpegCreateEx)                                                                              \
    X(nvjpegEncoderStateCreate)                                                                    \
    X(nvjpegEncoderStateDestroy)                                                                   \
    X(nvjpegEncoderParamsCreate)                                                                   \
    X(nvjpegEncoderParamsDestroy)                                                                  \
    X(nvjpegEncoderParamsSetQuality)                                                               \
    X(nvjpegEncoderParamsSetOptimizedHuffman)                                                      \
    X(nvjpegEncoderParamsSetSamplingFactors)                                                       \
    X(nvjpegEncodeImage)                                                                           \
    X(nvjpegEncodeRetrieveBitstream)
IMF_SHARED_LIBRARY(nvjpeg, IMF_NVJPEG_SONAME, NVJPEG_FUNCTIONS)

/* A restart interval counts blocks in 16 bits. */
enum { MOST_STRIP_BLOCKS = 65535 };

struct imf_nvjpeg {
    void *library, *state, *params;
    int quality, sampling; /* that the params hold */
};

static imf_status load(imf_error *error) {
    if (load_nvjpeg())
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_DEVICE,
                    "JPEG on the GPU needs " IMF_NVJPEG_SONAME ", which cannot be loaded; install "
                    "the CUDA Toolkit's nvJPEG, or add its folder to LD_LIBRARY_PATH");
}

static imf_status check(int result, imf_error *error) {
    if (result == 0)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_DEVICE,
                    "nvJPEG failed with status %d; add encode=cpu to --device", result);
}

void imf_nvjpeg_destroy(struct imf_nvjpeg *encoder) {
    if (encoder && encoder->params)
        nvjpeg.nvjpegEncoderParamsDestroy(encoder->params);
    if (encoder && encoder->state)
        nvjpeg.nvjpegEncoderStateDestroy(encoder->state);
    free(encoder);
}

static _Atomic bool started;

/* As measured on an H100 and an H200. */
static double start_ms(void) {
    return started ? 0 : 280;
}

/* An instance of the library is slow to start, and may be shared among threads. So there is one for
 * each GPU, which lasts as long as the process. */
static imf_status find_library(int gpu_index, void **library, imf_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *libraries[IMF_MOST_GPUS];
    void **shared = &libraries[gpu_index];
    pthread_mutex_lock(&lock);
    const int result =
        *shared ? 0
                : nvjpeg.nvjpegCreateEx(BACKEND_WITHOUT_HARDWARE_DECODER, NULL, NULL, 0, shared);
    *library = *shared = result == 0 ? *shared : NULL;
    started = true;
    pthread_mutex_unlock(&lock);
    return check(result, error);
}

static void start(const imf_gpu *gpu) {
    void *library;
    imf_error unused;
    if (load_nvjpeg())
        (void)find_library(gpu->index, &library, &unused);
}

static imf_status create(const imf_gpu_strip *strip, imf_error *error) {
    void *stream = strip->queue->stream.handle;
    const double begun_ms = imf_now_ms();
    struct imf_nvjpeg *self = strip->kept->nvjpeg = calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    IMF_TRY(find_library(strip->queue->stream.gpu->index, &self->library, error));
    IMF_TRY(check(nvjpeg.nvjpegEncoderStateCreate(self->library, &self->state, stream), error));
    IMF_TRY(check(nvjpeg.nvjpegEncoderParamsCreate(self->library, &self->params, stream), error));
    IMF_TRY(check(nvjpeg.nvjpegEncoderParamsSetOptimizedHuffman(self->params, 0, stream), error));
    imf_task_record_gpu_start(strip->queue->task, begun_ms);
    return IMF_OK;
}

static imf_status set_params(const imf_gpu_strip *strip, imf_error *error) {
    struct imf_nvjpeg *self = strip->kept->nvjpeg;
    void *stream = strip->queue->stream.handle;
    const int quality = strip->encoding->quality;
    const int sampling = imf_jpeg_block_side(3, quality) == 16 ? SAMPLING_420 : SAMPLING_444;
    if (quality == self->quality && sampling == self->sampling)
        return IMF_OK;
    IMF_TRY(check(nvjpeg.nvjpegEncoderParamsSetQuality(self->params, quality, stream), error));
    IMF_TRY(
        check(nvjpeg.nvjpegEncoderParamsSetSamplingFactors(self->params, sampling, stream), error));
    self->quality = quality;
    self->sampling = sampling;
    return IMF_OK;
}

static imf_status encode(const imf_gpu_strip *strip, imf_error *error) {
    const struct imf_nvjpeg *self = strip->kept->nvjpeg;
    const imf_picture *band = &strip->band;
    const nvjpeg_image image = {{band->data}, {band->stride}};
    IMF_TRY(imf_queue_begin(strip->queue, error));
    IMF_TRY(check(nvjpeg.nvjpegEncodeImage(self->library, self->state, self->params, &image,
                                           INPUT_INTERLEAVED_RGB, band->width, band->height,
                                           strip->queue->stream.handle),
                  error));
    const imf_work work = {"encode", (double)band->width * band->height, "pixel"};
    IMF_TRY(imf_queue_end(strip->queue, work, error));
    return imf_queue_finish(strip->queue, error);
}

/* Without `bytes`, it only tells the size. */
static imf_status retrieve(const imf_gpu_strip *strip, imf_compressed_strip *result,
                           imf_error *error) {
    const struct imf_nvjpeg *self = strip->kept->nvjpeg;
    return check(nvjpeg.nvjpegEncodeRetrieveBitstream(self->library, self->state, result->bytes,
                                                      &result->size, strip->queue->stream.handle),
                 error);
}

static imf_status compress(const imf_gpu_strip *strip, imf_compressed_strip *compressed,
                           imf_error *error) {
    if (!strip->kept->nvjpeg)
        IMF_TRY(create(strip, error));
    IMF_TRY(set_params(strip, error));
    IMF_TRY(encode(strip, error));
    *compressed = (imf_compressed_strip){0};
    IMF_TRY(retrieve(strip, compressed, error));
    IMF_TRY(imf_encoder_make_room(strip, compressed, error));
    IMF_TRY(imf_queue_begin(strip->queue, error));
    IMF_TRY(retrieve(strip, compressed, error));
    IMF_TRY(
        imf_queue_end(strip->queue, (imf_work){"download", (double)compressed->size, "B"}, error));
    return imf_queue_finish(strip->queue, error);
}

static int strip_rows(const imf_picture_format *format, const imf_encoding *encoding) {
    const int side = imf_jpeg_block_side(format->channels, encoding->quality);
    const int block_rows = IMF_MAX(MOST_STRIP_BLOCKS / IMF_DIV_UP(format->width, side), 1);
    return imf_even_strip_rows(format->height, block_rows * side, side);
}

const imf_gpu_encoder imf_gpu_encoder_jpeg = {load, strip_rows, compress, 6, start_ms, start};
