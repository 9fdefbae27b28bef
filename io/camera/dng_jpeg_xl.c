#include "io/camera/dng_jpeg_xl.h"

#include <jxl/decode.h>
#include <math.h>
#include <omp.h>

#include "io/camera/raw_info.h"
#include "io/shared_library.h"

#define JXL_FUNCTIONS(X)                                                                           \
    X(JxlSignatureCheck)                                                                           \
    X(JxlDecoderCreate)                                                                            \
    X(JxlDecoderDestroy)                                                                           \
    X(JxlDecoderSetParallelRunner)                                                                 \
    X(JxlDecoderSubscribeEvents)                                                                   \
    X(JxlDecoderSetKeepOrientation)                                                                \
    X(JxlDecoderSetInput)                                                                          \
    X(JxlDecoderProcessInput)                                                                      \
    X(JxlDecoderGetBasicInfo)                                                                      \
    X(JxlDecoderSetImageOutCallback)
IMF_SHARED_LIBRARY(jxl, IMF_JXL_SONAME, JXL_FUNCTIONS)

typedef struct {
    imf_jpeg_xl_block block;
    float full_scale; /* the integer for libjxl's 1.0 */
} decoding;

/* Runs libjxl's tasks on the threads that the rest of the program uses. */
static JxlParallelRetCode run_tasks(void *owner, void *tasks, JxlParallelRunInit begin,
                                    JxlParallelRunFunction run, uint32_t first, uint32_t end) {
    const int threads = ((const decoding *)owner)->block.threads;
    const JxlParallelRetCode code = begin(tasks, threads);
    if (code != 0)
        return code;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (end - first > 1)
    for (uint32_t task = first; task < end; task++)
        run(tasks, task, omp_get_thread_num());
    return 0;
}

/* libjxl calls this from any thread, with a part of one row. */
static void take_pixels(void *owner, size_t x, size_t y, size_t pixels, const void *values) {
    enum { BATCH = 768 };
    const decoding *self = owner;
    const imf_jpeg_xl_block *block = &self->block;
    const size_t channels = imf_dng_block_channels(&block->dng->layout), count = pixels * channels;
    if (y >= (size_t)block->place.height)
        return;
    imf_dng_run run = {block->plane, block->place.x, block->place.y + (int)y, x * channels, count};
    if (block->dng->layout.floating) {
        run.floats = values;
        imf_dng_scatter(block->dng, &run, block->frame);
        return;
    }
    uint16_t integers[BATCH];
    run.integers = integers;
    for (size_t done = 0; done < count; done += run.count, run.start += run.count) {
        const float *floats = (const float *)values + done;
        run.count = IMF_MIN(count - done, BATCH);
#pragma omp simd
        for (size_t i = 0; i < run.count; i++) {
            const float level = floats[i] * self->full_scale + 0.5F;
            integers[i] = (uint16_t)(int)(level > 0 ? IMF_MIN(level, self->full_scale) : 0);
        }
        imf_dng_scatter(block->dng, &run, block->frame);
    }
}

/* Adobe's reader scales a stream of any depth to 8 or 16 bits. Where the file's levels fit the
 * stream's own depth, that would leave the picture white, so its integers are meant as they are. */
static float full_scale_of(const imf_dng *dng, uint32_t bits) {
    const float own = ldexpf(1, (int)IMF_MIN(bits, 16)) - 1;
    return dng->levels.stored_white <= own ? own : bits <= 8 ? UINT8_MAX : UINT16_MAX;
}

static imf_status check_stream(const imf_jpeg_xl_block *block, const JxlBasicInfo *info,
                               imf_error *error) {
    const imf_dng_layout *layout = &block->dng->layout;
    const uint32_t width = IMF_MIN(block->place.width, layout->width - block->place.x);
    if (info->xsize < width || info->xsize > (uint32_t)layout->block_width ||
        info->ysize < (uint32_t)block->place.height || info->ysize > (uint32_t)layout->block_height)
        return IMF_FAIL_DAMAGED(error, "a JPEG XL stream does not have the size of its block");
    if (info->num_color_channels != (uint32_t)imf_dng_block_channels(layout) ||
        (info->exponent_bits_per_sample > 0) != layout->floating || info->have_animation)
        return IMF_FAIL_DAMAGED(error, "a JPEG XL stream has other samples than its tags say");
    return IMF_OK;
}

static imf_status run_decoder(JxlDecoder *decoder, decoding *self, imf_error *error) {
    JxlBasicInfo info;
    if (jxl.JxlDecoderProcessInput(decoder) != JXL_DEC_BASIC_INFO ||
        jxl.JxlDecoderGetBasicInfo(decoder, &info) != JXL_DEC_SUCCESS)
        return IMF_FAIL_DAMAGED(error, "a JPEG XL stream has no sound header");
    IMF_TRY(check_stream(&self->block, &info, error));
    self->full_scale = full_scale_of(self->block.dng, info.bits_per_sample);
    const JxlPixelFormat format = {info.num_color_channels, JXL_TYPE_FLOAT, JXL_NATIVE_ENDIAN, 0};
    if (jxl.JxlDecoderProcessInput(decoder) != JXL_DEC_NEED_IMAGE_OUT_BUFFER ||
        jxl.JxlDecoderSetImageOutCallback(decoder, &format, take_pixels, self) != JXL_DEC_SUCCESS ||
        jxl.JxlDecoderProcessInput(decoder) != JXL_DEC_FULL_IMAGE)
        return IMF_FAIL_DAMAGED(error, "its JPEG XL data is corrupt or ends early");
    return IMF_OK;
}

imf_status imf_dng_decode_jpeg_xl(const imf_jpeg_xl_block *block, const uint8_t *stored,
                                  size_t size, imf_error *error) {
    if (!load_jxl())
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds JPEG XL, which needs " IMF_JXL_SONAME
                        ", and that cannot be loaded; install libjxl");
    if (jxl.JxlSignatureCheck(stored, size) == JXL_SIG_INVALID)
        return IMF_FAIL_DAMAGED(error, "a block is not JPEG XL");
    JxlDecoder *decoder = jxl.JxlDecoderCreate(NULL);
    if (!decoder)
        return IMF_FAIL_MEMORY(error);
    decoding self = {*block};
    if (block->threads > 1)
        jxl.JxlDecoderSetParallelRunner(decoder, run_tasks, &self);
    jxl.JxlDecoderSubscribeEvents(decoder, JXL_DEC_BASIC_INFO | JXL_DEC_FULL_IMAGE);
    jxl.JxlDecoderSetKeepOrientation(decoder, JXL_TRUE);
    jxl.JxlDecoderSetInput(decoder, stored, size);
    const imf_status status = run_decoder(decoder, &self, error);
    jxl.JxlDecoderDestroy(decoder);
    return status;
}
