#include "io/camera/libraw_reader.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "io/camera/libraw_metadata.h"
#include "io/camera/libraw_stream.h"
#include "io/camera/libraw_version.h"
#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"
#include "io/camera/signature.h"

struct imf_libraw {
    libraw_data_t *raw;
    imf_libraw_input input;
    bool data_error;
    /* The unpacked active area. A pixel takes `step` samples. */
    uint16_t *first;
    size_t pitch, step; /* samples */
    bool one_of_four;   /* a mosaic whose pixels use only the sample of their own colour */
};

#if LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 22)
typedef INT64 error_offset;
#else
typedef int error_offset;
#endif

/* LibRaw carries on after bad data, and reports success. It tells only this callback. */
static void note_data_error(void *reader, const char *file, const error_offset offset) {
    (void)file;
    (void)offset;
    ((imf_libraw *)reader)->data_error = true;
}

/* A reader whose LibRaw prints nothing; or NULL. */
static imf_libraw *create(void) {
    imf_libraw *reader = calloc(1, sizeof *reader);
    if (reader)
        reader->raw = libraw_init(0);
    if (!reader || !reader->raw) {
        free(reader);
        return NULL;
    }
    libraw_set_dataerror_handler(reader->raw, note_data_error, reader);
#if !LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 21)
    libraw_set_memerror_handler(reader->raw, NULL, NULL);
#endif
    reader->raw->params.use_camera_wb = 1; /* which also admits a matrix held in the file */
    return reader;
}

void imf_libraw_close(imf_libraw *reader) {
    if (!reader)
        return;
    libraw_close(reader->raw);
    imf_libraw_release_input(&reader->input);
    free(reader);
}

static imf_status failure(int code, imf_error *error) {
    if (code == LIBRAW_UNSUFFICIENT_MEMORY || code == ENOMEM)
        return IMF_FAIL_MEMORY(error);
    if (code == LIBRAW_TOO_BIG)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is beyond LibRaw's limit of 2 GiB of samples; convert it to DNG");
    if (code == LIBRAW_FILE_UNSUPPORTED)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is damaged, or is not a raw format that LibRaw %s knows; copy it again "
                        "from its source, or " IMF_NEWER_LIBRAW_REMEDY,
                        libraw_version());
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is cut short or damaged (LibRaw: %s); copy it again from its source",
                    code > 0 ? strerror(code) : libraw_strerror(code));
}

/* A DNG describes itself. Hasselblad's files name their sensor, and not their camera, and the
 * list has one entry for all of Nikon's scanners. */
static bool is_unlisted(const libraw_iparams_t *camera) {
    return !camera->dng_version && strcmp(camera->make, "Hasselblad") != 0 &&
           !strcasestr(camera->model, "coolscan") &&
           !imf_libraw_lists(camera->make, camera->model) &&
           !imf_libraw_lists(camera->normalized_make, camera->normalized_model);
}

/* What looks like damage in a camera that LibRaw does not know is more likely a new format. */
static imf_status blame_camera(const imf_libraw_facts *facts, imf_status status, imf_error *error) {
    if (status != IMF_ERROR_INPUT || !facts->unlisted)
        return status;
    return IMF_FAIL(error, status,
                    "cannot be unpacked: LibRaw %s does not know the %s %s; if the file is "
                    "whole, " IMF_NEWER_LIBRAW_REMEDY,
                    libraw_version(), facts->info.capture.make, facts->info.capture.model);
}

/* A file that LibRaw knows by its contents is still the same camera's with a byte added. */
static imf_status check_known_by_contents(const imf_libraw *reader, const imf_file *file,
                                          bool *known, imf_error *error) {
    uint8_t *bytes;
    IMF_TRY(imf_file_load(file, 0, file->size, &bytes, error));
    imf_libraw *probe = create();
    const int code =
        probe ? libraw_open_buffer(probe->raw, bytes, file->size + 1) : LIBRAW_UNSUFFICIENT_MEMORY;
    *known =
        code == LIBRAW_SUCCESS && strcmp(probe->raw->idata.model, reader->raw->idata.model) == 0;
    imf_libraw_close(probe);
    free(bytes);
    return code == LIBRAW_UNSUFFICIENT_MEMORY ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

static imf_status refuse_guess(const imf_libraw *reader, const imf_file *file,
                               imf_libraw_facts *facts, imf_error *error) {
    bool known = imf_signature_of(file) != IMF_SIGNATURE_NONE;
    if (!known)
        IMF_TRY(check_known_by_contents(reader, file, &known, error));
    facts->unknown = !known;
    return known ? IMF_OK : failure(LIBRAW_FILE_UNSUPPORTED, error);
}

static imf_status read_file(const void *file, uint64_t offset, void *target, size_t size,
                            imf_error *error) {
    return imf_file_read(file, offset, target, size, error);
}

/* A failure to read the file comes before what LibRaw made of it. */
static imf_status outcome_of(const imf_libraw *reader, int code, imf_error *error) {
    if (reader->input.status != IMF_OK)
        *error = reader->input.error;
    IMF_TRY(reader->input.status);
    return code == LIBRAW_SUCCESS ? IMF_OK : failure(code, error);
}

imf_status imf_libraw_open(imf_libraw **reader, const imf_file *file, bool trust_size,
                           imf_libraw_facts *facts, imf_error *error) {
    *facts = (imf_libraw_facts){0};
    *reader = create();
    if (!*reader)
        return IMF_FAIL_MEMORY(error);
    (*reader)->input = (imf_libraw_input){read_file, file, file->size};
    const int code = imf_libraw_open_input((*reader)->raw, &(*reader)->input);
    facts->unknown = (*reader)->input.status == IMF_OK &&
                     (code == LIBRAW_FILE_UNSUPPORTED || code == LIBRAW_IO_ERROR);
    imf_status status = outcome_of(*reader, code, error);
    if (status == IMF_OK && !trust_size)
        status = refuse_guess(*reader, file, facts, error);
    if (status == IMF_OK)
        imf_libraw_find_storage((*reader)->raw, &facts->storage);
    if (status == IMF_OK)
        status = imf_libraw_describe((*reader)->raw, facts, error);
    facts->unlisted = status == IMF_OK && is_unlisted(&(*reader)->raw->idata);
    if (status == IMF_OK)
        imf_libraw_describe_storage((*reader)->raw, facts);
    facts->frames = (*reader)->raw->idata.raw_count;
    if (status != IMF_OK) {
        imf_libraw_close(*reader);
        *reader = NULL;
    }
    return status;
}

static imf_status find_samples(imf_libraw *reader, const imf_raw_info *info, imf_error *error) {
    const libraw_rawdata_t *data = &reader->raw->rawdata;
    const libraw_image_sizes_t *sizes = &reader->raw->sizes;
    uint16_t *start = info->kind != IMF_SENSOR_RGB ? data->raw_image
                      : data->color3_image         ? (uint16_t *)data->color3_image
                                                   : (uint16_t *)data->color4_image;
    reader->step = info->kind != IMF_SENSOR_RGB ? 1 : data->color3_image ? 3 : 4;
    reader->pitch = sizes->raw_pitch / sizeof *start;
    if (!start || (sizes->left_margin + info->width) * reader->step > reader->pitch ||
        sizes->top_margin + info->height > sizes->raw_height + 8) /* LibRaw adds 8 spare rows */
        return IMF_FAIL_DAMAGED(error, "its samples do not cover its picture");
    reader->first = start + sizes->top_margin * reader->pitch + sizes->left_margin * reader->step;
    return IMF_OK;
}

/* Phase One's black levels and sensor corrections are applied only on the way to LibRaw's image. */
static imf_status correct_phase_one(imf_libraw *reader, imf_error *error) {
    const int code = libraw_raw2image(reader->raw);
    if (code != LIBRAW_SUCCESS)
        return failure(code, error);
    reader->first = (uint16_t *)reader->raw->image;
    reader->step = 4;
    reader->pitch = 4 * (size_t)reader->raw->sizes.iwidth;
    reader->one_of_four = true;
    return IMF_OK;
}

/* Some cameras write 0 for a dead pixel. It takes the mean of its nearest fellows in colour.
 * Rows that are mostly 0 are damage, and stay for all to see. */
static void fill_dead_pixels(const imf_libraw *reader, const imf_raw_info *info) {
    for (int y = 0; y < info->height; y++) {
        uint16_t *row = reader->first + y * reader->pitch;
        int dead = 0;
        for (int x = 0; x < info->width; x++)
            dead += row[x] == 0;
        if (dead == 0 || dead > info->width / 2)
            continue;
        for (int x = 0; x < info->width; x++) {
            if (row[x] != 0)
                continue;
            const ptrdiff_t down = 2 * (ptrdiff_t)reader->pitch;
            const unsigned near[] = {x >= 2 ? row[x - 2] : 0, x + 2 < info->width ? row[x + 2] : 0,
                                     y >= 2 ? row[x - down] : 0,
                                     y + 2 < info->height ? row[x + down] : 0};
            const unsigned alive = !!near[0] + !!near[1] + !!near[2] + !!near[3];
            row[x] = (uint16_t)((near[0] + near[1] + near[2] + near[3]) / IMF_MAX(alive, 1));
        }
    }
}

/* Some of LibRaw's decoders take as many threads as OpenMP offers the calling one. */
static int unpack_with(libraw_data_t *raw, int threads) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    const int code = libraw_unpack(raw);
    omp_set_num_threads(usual);
    return code;
}

/* Without a start marker, LibRaw unpacks nothing and reports success. */
static imf_status check_jpeg_start(const imf_libraw *reader, const imf_libraw_storage *storage,
                                   imf_error *error) {
    imf_ljpeg_header header;
    const imf_file *file = reader->input.file;
    if (strcmp(storage->decoder, "lossless_jpeg_load_raw") != 0 ||
        (storage->data_offset < file->size &&
         imf_ljpeg_read_header(file, storage->data_offset, file->size - storage->data_offset,
                               &header, error) == IMF_OK))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is damaged, or holds a kind of lossless JPEG that LibRaw %s does not know; "
                    "copy it again from its source, or " IMF_NEWER_LIBRAW_REMEDY,
                    libraw_version());
}

static imf_status unpack_once(imf_libraw *reader, int threads, imf_libraw_facts *facts,
                              imf_error *error) {
    const imf_raw_info before = facts->info, *info = &facts->info;
    reader->input.missing = reader->input.zeros = 0;
    IMF_TRY(check_jpeg_start(reader, &facts->storage, error));
    const int code = unpack_with(reader->raw, threads);
    IMF_TRY(outcome_of(reader, LIBRAW_SUCCESS, error));
    if (code != LIBRAW_SUCCESS)
        return blame_camera(facts, failure(code, error), error);
    if (reader->data_error)
        return blame_camera(facts, IMF_FAIL_DAMAGED(error, "LibRaw met errors in its samples"),
                            error);
    IMF_TRY(imf_libraw_describe(reader->raw, facts, error));
    if (info->width != before.width || info->height != before.height || info->kind != before.kind)
        return IMF_FAIL_DAMAGED(error, "its samples do not match its header");
    if (strstr(facts->unpacker, "phase_one") && info->kind != IMF_SENSOR_RGB)
        return correct_phase_one(reader, error);
    IMF_TRY(find_samples(reader, info, error));
    if (reader->raw->rawdata.ioparams.zero_is_bad && info->kind == IMF_SENSOR_BAYER)
        fill_dead_pixels(reader, info);
    return IMF_OK;
}

/* Many of LibRaw's decoders carry on past the end of a file, but some also read ahead of a whole
 * one. Where the file's headers do not settle it, a second try with other bytes there tells. */
static imf_status check_not_past_end(const imf_libraw *reader, int threads,
                                     const imf_libraw_facts *facts, imf_error *error) {
    enum { PEEK = 64, READ_AHEAD = 64 << 10, FILLER = 0x5a };
    const uint64_t missing = reader->input.missing;
    if (missing == 0 || (missing <= READ_AHEAD && reader->raw->idata.dng_version) ||
        (missing <= PEEK && imf_declared_end(reader->input.file) > 0))
        return IMF_OK;
    if (missing > READ_AHEAD)
        return IMF_FAIL_CUT_SHORT(error);
    imf_libraw *second;
    imf_libraw_facts again;
    imf_status status = imf_libraw_open(&second, reader->input.file, true, &again, error);
    if (status == IMF_OK) {
        second->input.filler = FILLER;
        status = unpack_once(second, threads, &again, error);
    }
    bool same = status == IMF_OK && again.info.width == facts->info.width &&
                again.info.height == facts->info.height && second->step == reader->step;
    for (int y = 0; same && y < facts->info.height; y++)
        same = memcmp(reader->first + y * reader->pitch, second->first + y * second->pitch,
                      facts->info.width * reader->step * sizeof *reader->first) == 0;
    imf_libraw_close(second);
    return same || status == IMF_ERROR_MEMORY ? status : IMF_FAIL_CUT_SHORT(error);
}

imf_status imf_libraw_unpack(imf_libraw *reader, int threads, imf_libraw_facts *facts,
                             imf_error *error) {
    const imf_status status = unpack_once(reader, threads, facts, error);
    if (status == IMF_ERROR_INPUT && reader->input.status == IMF_OK && reader->input.missing > 0 &&
        imf_declared_end(reader->input.file) == 0)
        return IMF_FAIL_CUT_SHORT(error);
    IMF_TRY(status);
    facts->zero_bytes = reader->input.zeros;
    return check_not_past_end(reader, threads, facts, error);
}

static void copy_pixels(const imf_libraw *reader, const uint16_t *from, int width, uint16_t *to) {
    const bool two_greens = reader->raw->idata.colors == 4;
    for (int x = 0; x < width; x++, from += 4) {
        if (reader->one_of_four) {
            *to++ = from[0] | from[1] | from[2] | from[3];
            continue;
        }
        *to++ = from[0];
        *to++ = two_greens ? (uint16_t)((from[1] + from[3] + 1) / 2) : from[1];
        *to++ = from[2];
    }
}

void imf_libraw_copy(const imf_libraw *reader, int first_row, const imf_picture *band) {
    for (int y = 0; y < band->height; y++) {
        const uint16_t *from = reader->first + (size_t)(first_row + y) * reader->pitch;
        if (reader->step == 4)
            copy_pixels(reader, from, band->width, imf_picture_row(band, y));
        else
            memcpy(imf_picture_row(band, y), from, band->width * reader->step * sizeof *from);
    }
}
