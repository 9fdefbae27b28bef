#include "pipeline/compare/operand.h"

#include <inttypes.h>

#include "base/memory.h"
#include "io/npy.h"
#include "io/path.h"
#include "kernels/compare/pixel.h"

_Static_assert((int)IMF_VALUE_U16 == (int)IMF_U16 && (int)IMF_VALUE_F32 == (int)IMF_F32 &&
                   (int)IMF_MEASURE_MOST_CHANNELS == (int)IMF_PICTURE_MOST_CHANNELS,
               "every picture can be measured as it is");

static imf_status load_picture(imf_operand *operand, const imf_file *file, int threads,
                               imf_error *error) {
    const imf_loaded_picture *loaded = &operand->file;
    IMF_TRY(imf_picture_load_as(file, (imf_picture_request){.all_pages = true, .threads = threads},
                                &operand->file, error));
    const imf_picture *picture = &loaded->picture;
    if (loaded->frames > loaded->pages)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %d frames, and imform can read only %d of them; save them as the "
                        "pages of a TIFF, or as a .npy file",
                        loaded->frames, loaded->pages);
    if (loaded->unread)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "also holds %s, which imform does not read; save the picture alone",
                        loaded->unread);
    if (loaded->is_complex && (picture->channels != 2 || picture->type != IMF_F32))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has several complex bands; save each in a file or on a page of its own");
    operand->type = (imf_value_type)picture->type;
    operand->width = (size_t)picture->width;
    operand->pages = (size_t)loaded->pages;
    operand->height = (size_t)picture->height / operand->pages;
    operand->channels = picture->channels;
    const bool has_scale = picture->type != IMF_F32 || loaded->full_scale == 1;
    operand->full_scale = has_scale ? loaded->full_scale : 0;
    return IMF_OK;
}

/* A short last axis of a real array [y, x, channel] holds channels. Axes before y are pages. */
static void take_shape(imf_operand *operand, const imf_array *array) {
    int rank = array->rank;
    operand->channels = array->is_complex ? 2 : 1;
    if (!array->is_complex && rank >= 3 && array->shape[rank - 1] <= 4)
        operand->channels = (int)array->shape[--rank];
    operand->width = rank > 0 ? array->shape[--rank] : 1;
    operand->height = rank > 0 ? array->shape[--rank] : 1;
    for (operand->pages = 1; rank > 0;)
        operand->pages *= array->shape[--rank];
    operand->file.is_complex = array->is_complex;
    operand->file.is_rgb = operand->channels >= 3;
}

/* Booleans are data of 0 and 1, and not a picture whose darkest levels they would be. */
static void take_type(imf_operand *operand, const imf_array *array) {
    const imf_number_type type = array->type;
    operand->is_boolean = array->is_boolean;
    if (!array->is_boolean && (type == IMF_NUMBER_U8 || type == IMF_NUMBER_U16)) {
        operand->type = type == IMF_NUMBER_U8 ? IMF_VALUE_U8 : IMF_VALUE_U16;
        operand->full_scale = type == IMF_NUMBER_U8 ? 255 : 65535;
        return;
    }
    const bool fits_float = imf_number_size(type) <= 2 || type == IMF_NUMBER_F32;
    operand->type = fits_float ? IMF_VALUE_F32 : IMF_VALUE_F64;
    operand->full_scale =
        type == IMF_NUMBER_F16 || type == IMF_NUMBER_F32 || type == IMF_NUMBER_F64;
}

static imf_status read_levels(const imf_file *file, const imf_array *array, void *target,
                              imf_error *error) {
    const size_t count = imf_array_count(array);
    if (!array->fortran_order && (!array->big_endian || array->type == IMF_NUMBER_U8))
        return imf_file_read(file, array->offset, target, imf_array_bytes(array), error);
    float *values = imf_host_alloc(count, sizeof *values);
    if (!values)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = imf_array_read_floats(file, array, 0, count, values, error);
    for (size_t i = 0; status == IMF_OK && i < count; i++)
        if (array->type == IMF_NUMBER_U8)
            ((uint8_t *)target)[i] = (uint8_t)values[i];
        else
            ((uint16_t *)target)[i] = (uint16_t)values[i];
    free(values);
    return status;
}

static imf_status read_doubles(const imf_file *file, const imf_array *array, double *target,
                               imf_error *error) {
    const size_t count = imf_array_count(array);
    IMF_TRY(imf_array_read_doubles(file, array, 0, count, target, error));
    const bool may_round = array->type == IMF_NUMBER_I64 || array->type == IMF_NUMBER_U64;
    for (size_t i = 0; may_round && i < count; i++)
        if (fabs(target[i]) >= 0x1p53)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "holds integers of over 53 bits, whose last digits imform cannot "
                            "compare; subtract an offset, or save them as floats");
    return IMF_OK;
}

static imf_status load_array(imf_operand *operand, const imf_file *file, imf_error *error) {
    imf_array array;
    IMF_TRY(imf_npy_read_header(file, &array, error));
    const size_t count = imf_array_count(&array);
    if (count == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds an empty array; check how it was made");
    const uint64_t surplus = file->size - array.offset - imf_array_bytes(&array);
    if (surplus > 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %" PRIu64 " bytes after its array, such as further arrays, which "
                        "imform does not read; save one array a file",
                        surplus);
    take_shape(operand, &array);
    take_type(operand, &array);
    if (imf_operand_bytes(operand) > IMF_PICTURE_MOST_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "needs over %d GiB of memory; cut it into parts",
                        (int)(IMF_PICTURE_MOST_BYTES >> 30));
    void *data = operand->file.picture.data = imf_host_alloc(imf_operand_bytes(operand), 1);
    if (!data)
        return IMF_FAIL_MEMORY(error);
    if (operand->type == IMF_VALUE_F64)
        return read_doubles(file, &array, data, error);
    if (operand->type == IMF_VALUE_F32)
        return imf_array_read_floats(file, &array, 0, count, data, error);
    return read_levels(file, &array, data, error);
}

static imf_status load(imf_operand *operand, const imf_file *file, const char *path, int threads,
                       imf_error *error) {
    if (imf_npy_recognise(file))
        return load_array(operand, file, error);
    /* These pass for TIFF, but what a TIFF reader finds in them is a preview. */
    if (imf_path_has_extension(path, "3fr|arw|cr2|dcr|dng|erf|iiq|kdc|mos|nef|nrw|pef|sr2|srw"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a camera raw file; develop it with `imform raw` first");
    if (imf_picture_recognise(file))
        return load_picture(operand, file, threads, error);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is not a PNG, TIFF, JPEG, PGM, PPM or .npy file; convert it to one");
}

imf_status imf_operand_load(imf_operand *operand, const char *path, int threads, imf_error *error) {
    *operand = (imf_operand){0};
    imf_file file;
    imf_status status = imf_file_open(&file, path, error);
    if (status == IMF_OK)
        status = load(operand, &file, path, threads, error);
    imf_file_close(&file);
    return imf_about(path, status, error);
}

void imf_operand_free(imf_operand *operand) {
    imf_loaded_picture_free(&operand->file);
}

imf_side imf_operand_side(const imf_operand *operand) {
    return (imf_side){.data = operand->file.picture.data,
                      .type = operand->type,
                      .pixel_step = (size_t)operand->channels,
                      .row_step = operand->width * (size_t)operand->channels,
                      .scale = 1};
}

size_t imf_operand_bytes(const imf_operand *operand) {
    return imf_size_mul(operand->width * operand->height * operand->pages,
                        (size_t)operand->channels * imf_value_size(operand->type));
}

bool imf_operand_is_opaque(const imf_operand *operand) {
    if (operand->file.is_complex || operand->channels != (operand->file.is_rgb ? 4 : 2))
        return false;
    const imf_side side = imf_operand_side(operand);
    for (size_t i = 0; i < operand->width * operand->height * operand->pages; i++)
        if (imf_side_value(&side, i, 0, operand->channels - 1) != operand->full_scale)
            return false;
    return true;
}

imf_operand_phrase imf_operand_describe(const imf_operand *operand) {
    char pages[32] = "", channels[32] = "complex", samples[32];
    if (operand->pages > 1)
        snprintf(pages, sizeof pages, " x %zu", operand->pages);
    if (!operand->file.is_complex)
        snprintf(channels, sizeof channels, "%d channel%s", operand->channels,
                 operand->channels > 1 ? "s" : "");
    const int levels = (int)operand->full_scale + 1;
    if (!imf_operand_has_levels(operand))
        snprintf(samples, sizeof samples, "%s",
                 operand->is_boolean       ? "booleans"
                 : operand->full_scale > 0 ? "floats"
                                           : "integers");
    else if (levels & (levels - 1))
        snprintf(samples, sizeof samples, "%d levels", levels);
    else
        snprintf(samples, sizeof samples, "%d bits", __builtin_ctz((unsigned)levels));
    imf_operand_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%zu x %zu%s, %s, %s", operand->width,
             operand->height, pages, channels, samples);
    return phrase;
}
