/* Mosaics, and bare dumps' bytes, in the caller's memory. */
#include "io/camera/raw_info.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/sources/decoder.h"

imf_status imf_mosaic_info(const imform_options *options, const imform_array *mosaic,
                           imf_raw_info *info, imf_error *error) {
    const imform_type type = mosaic->type;
    if (mosaic->rank != 2 ||
        (type != IMFORM_UINT8 && type != IMFORM_UINT16 && type != IMFORM_FLOAT32))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but a mosaic is [y, x] of uint8, uint16 or float32; convert it",
                        imf_view_describe(mosaic).text);
    IMF_TRY(imf_require_pattern(options, "an array", error));
    IMF_TRY(imf_raw_check_size((double)mosaic->shape[1], (double)mosaic->shape[0], error));
    imf_raw_info_init(info, (int)mosaic->shape[1], (int)mosaic->shape[0]);
    const imf_dump_layout dump = imf_dump_layout_of(options);
    if (dump.width > 0 && (dump.width != info->width || dump.height != info->height))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "holds %s, which is not --size %s; leave that out, or scale with --resize",
                        imf_view_describe(mosaic).text, imf_option_text(options, "size"));
    info->type = type == IMFORM_FLOAT32 ? IMF_F32 : IMF_U16;
    info->white = type == IMFORM_FLOAT32 ? 1 : type == IMFORM_UINT8 ? UINT8_MAX : UINT16_MAX;
    return imf_apply_overrides(options, info, error);
}

static bool claims(const imf_decoder *d) {
    return d->array != NULL;
}

static imf_status open_array(imf_decoder *d, imf_error *error) {
    if (imf_option_given(d->run->options, "size") && d->array->type == IMFORM_UINT8) {
        d->file = imf_view_file(d->array);
        return imf_decoder_open_as(d, &imf_raw_source_dump, error);
    }
    IMF_TRY(imf_mosaic_info(d->run->options, d->array, &d->info, error));
    *(imf_picture *)d->state = imf_view_picture(d->array);
    d->white_guessed = true;
    return IMF_OK;
}

static imf_status read_array(imf_decoder *d, int threads, const imf_picture *samples,
                             imf_error *error) {
    (void)threads;
    return imf_copy_mosaic(d->state, samples, error);
}

static void describe(const imf_decoder *d, imf_text *text) {
    (void)d;
    imf_text_add(text, "a mosaic in an array");
}

const imf_raw_source imf_raw_source_array = {claims, open_array, read_array, describe,
                                             .state_size = sizeof(imf_picture)};
