/* Mosaics in ordinary pictures. */
#include "io/camera/raw_info.h"
#include "io/path.h"
#include "io/read/picture_reader.h"
#include "pipeline/core/jobs.h"
#include "pipeline/raw/sources/decoder.h"

static bool claims(const imf_decoder *d) {
    return d->signature == IMF_SIGNATURE_PICTURE ||
           (d->signature == IMF_SIGNATURE_GREY_TIFF && imf_path_has_extension(d->path, "tif|tiff"));
}

static void warn_of_rest(imf_decoder *d, const imf_loaded_picture *loaded) {
    imf_count_frames(d, loaded->frames);
    if (loaded->unread)
        imf_warn(&d->warnings, "it also holds %s, which imform does not read", loaded->unread);
}

static int orientation_of(const imf_file *file) {
    imf_tiff tiff;
    imf_tiff_ifd first;
    if (!imf_tiff_begin(&tiff, file, 0))
        return 1;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    const int orientation = imf_tiff_integer(&first, IMF_TAG_ORIENTATION, 1);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

static imf_status open_picture(imf_decoder *d, imf_error *error) {
    imf_loaded_picture *loaded = d->state;
    if (d->run->options->job != &imf_job_info)
        IMF_TRY(imf_require_pattern(d->run->options, "an ordinary picture", error));
    IMF_TRY(imf_picture_load_as(&d->file, (imf_picture_request){.page = (int)IMF_MAX(d->frame, 0)},
                                loaded, error));
    const imf_picture *picture = &loaded->picture;
    if (loaded->is_complex)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds complex numbers, not a mosaic; give a camera's samples");
    IMF_TRY(imf_raw_check_size(picture->width, picture->height, error));
    warn_of_rest(d, loaded);
    imf_raw_info_init(&d->info, picture->width, picture->height);
    d->info.type = picture->type == IMF_F32 ? IMF_F32 : IMF_U16;
    d->info.white = (float)loaded->full_scale;
    d->info.orientation = orientation_of(&d->file);
    d->white_guessed = true;
    return IMF_OK;
}

/* Whether the channels after the grey or the three colours hold more than one value. */
static bool has_further_content(const imf_picture *picture) {
    const size_t size = imf_sample_size(picture->type), pixel = size * picture->channels;
    const size_t used = size * (picture->channels < 3 ? 1 : 3);
    const uint8_t *first = (const uint8_t *)picture->data + used;
    for (size_t i = 0; used < pixel && i < (size_t)picture->width * picture->height; i++)
        if (memcmp(first + i * pixel, first, pixel - used) != 0)
            return true;
    return false;
}

static imf_status read_picture(imf_decoder *d, int threads, const imf_picture *samples,
                               imf_error *error) {
    (void)threads;
    const imf_picture *picture = &((imf_loaded_picture *)d->state)->picture;
    IMF_TRY(imf_copy_mosaic(picture, samples, error));
    if (has_further_content(picture))
        imf_warn(&d->warnings,
                 "only the first of its %d channels is developed; if they are frames, save them as "
                 "the pages of a TIFF",
                 picture->channels);
    return IMF_OK;
}

static void describe(const imf_decoder *d, imf_text *text) {
    imf_text_add(text, "a mosaic in a picture%s",
                 imf_option_given(d->run->options, "cfa") ? "" : "; `imform raw` needs its --cfa");
}

static void release(imf_decoder *d) {
    imf_loaded_picture_free(d->state);
    memset(d->state, 0, sizeof(imf_loaded_picture));
}

const imf_raw_source imf_raw_source_picture = {claims,   open_picture, read_picture,
                                               describe, release,      sizeof(imf_loaded_picture)};
