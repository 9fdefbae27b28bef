/* How the samples lie in one of the user's own files. */
#include "io/npy.h"
#include "io/radar/wav.h"
#include "pipeline/sar/sources/sources.h"

static bool is_container(const imf_file *file) {
    char start[4];
    imf_error ignored;
    return imf_file_read(file, 0, start, sizeof start, &ignored) == IMF_OK &&
           memcmp(start, "PK\3\4", sizeof start) == 0;
}

/* Numbers in a row are I and Q unless the options say otherwise. */
static bool holds_pairs(const imform_options *options) {
    return imf_option_given(options, "sample-order")
               ? imf_option_integer(options, "sample-order") != IMF_ORDER_REAL
               : !imf_option_given(options, "traces");
}

static imf_status describe_bare(const imform_options *options, const imf_file *file,
                                imf_array *array, imf_error *error) {
    static const imf_array types[] = {
        {IMF_NUMBER_I16},
        {IMF_NUMBER_I16, .big_endian = true},
        {IMF_NUMBER_F32},
        {IMF_NUMBER_F32, .big_endian = true},
        {IMF_NUMBER_I8},
        {IMF_NUMBER_F64},
        {IMF_NUMBER_F64, .big_endian = true},
        {IMF_NUMBER_U8},
        {IMF_NUMBER_U16},
        {IMF_NUMBER_U16, .big_endian = true},
    };
    if (!imf_option_given(options, "sample-type") && is_container(file))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a ZIP file, which is not read; unpack it, or save its samples "
                        "as .npy or .mat");
    if (!imf_option_given(options, "sample-type"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is not a CPHD, .mat, .npy, .npz, HDF5 or WAV file; if it holds bare "
                        "samples, describe them "
                        "with --sample-type and --samples");
    if (!imf_option_given(options, "samples"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a bare file needs --samples, the count in each pulse");
    *array = types[imf_option_integer(options, "sample-type")];
    array->is_complex = holds_pairs(options);
    array->offset = (uint64_t)imf_option_integer(options, "skip");
    array->rank = 2;
    array->shape[0] = 1;
    array->shape[1] = (size_t)imf_option_integer(options, "samples");
    const size_t pulse_bytes = imf_array_bytes(array);
    const size_t bytes = file->size - IMF_MIN(array->offset, file->size);
    array->shape[0] = bytes / pulse_bytes;
    if (bytes == 0 || bytes % pulse_bytes != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its %zu bytes of samples are not a whole number of pulses of %zu bytes; "
                        "check --samples, --sample-type and --skip",
                        bytes, pulse_bytes);
    return IMF_OK;
}

/* Cuts a WAV file's frames into pulses. Two channels are I and Q, unless the samples are real; any
 * others each give a pulse. */
static imf_status cut_sound(const imform_options *options, const imf_named_file *named,
                            imf_mat_variable *samples, imf_error *error) {
    imf_array *array = &samples->array;
    const size_t length = (size_t)imf_option_integer(options, "samples"), frames = array->shape[0];
    const size_t channels = array->rank == 2 ? array->shape[1] : 1;
    if (frames % length != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its %zu frames are not a whole number of pulses of %zu; check --samples, "
                        "or trim the file",
                        frames, length);
    array->is_complex = channels == 2 && holds_pairs(options);
    if (channels > 1 && !array->is_complex) {
        imf_wav wav;
        IMF_TRY(imf_wav_read_header(&named->file, &wav, error));
        IMF_TRY(imf_wav_spill(&named->file, &wav, 0, channels, length, named->spill, array, error));
        samples->spilled = true;
        return IMF_OK;
    }
    array->rank = 2;
    array->shape[0] = frames / length;
    array->shape[1] = length;
    return IMF_OK;
}

/* Reads a real array's last axis as pairs. */
static imf_status pair_up(imf_array *array, imf_error *error) {
    size_t *last = &array->shape[array->rank - 1];
    if (array->is_complex || *last % 2 != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "holds %s, but --sample-order pairs up real numbers along an even last "
                        "axis; %s",
                        imf_array_describe(array).text,
                        array->is_complex ? "leave it out" : "check it and --transpose");
    if (array->fortran_order && *last == 2) {
        array->imaginary_offset = array->offset + imf_array_bytes(array) / 2;
        array->imaginary_type = array->type;
    }
    array->paired_columns = array->fortran_order && *last > 2;
    array->is_complex = true;
    *last /= 2;
    array->rank -= *last == 1 && array->rank > 1;
    return IMF_OK;
}

/* With --sample-type and --skip, the user reads past the header of a WAV or HDF5 file. */
static bool is_bare(const imform_options *options, const imf_named_file *named) {
    return named->contents == IMF_HOLDS_UNKNOWN ||
           ((named->contents == IMF_HOLDS_WAV || named->contents == IMF_HOLDS_HDF5) &&
            !named->variable && imf_option_given(options, "sample-type"));
}

imf_status imf_find_samples(const imform_options *options, const imf_named_file *named,
                            imf_mat_variable *samples, imf_error *error) {
    const bool bare = is_bare(options, named);
    const int64_t order = imf_option_integer(options, "sample-order");
    imf_array *array = &samples->array;
    *samples = (imf_mat_variable){0};
    IMF_TRY(bare ? describe_bare(options, &named->file, array, error)
                 : imf_named_file_array(named, true, samples, error));
    const bool cut =
        !bare && named->contents == IMF_HOLDS_WAV && imf_option_given(options, "samples");
    if (cut)
        IMF_TRY(cut_sound(options, named, samples, error));
    if (imf_option_flag(options, "transpose"))
        imf_array_transpose(array);
    if (!bare && !(cut && array->is_complex) && array->rank > 0 &&
        imf_option_given(options, "sample-order") && order != IMF_ORDER_REAL)
        IMF_TRY(pair_up(array, error));
    const int most_axes = imf_option_given(options, "antennas") ? 5 : 3;
    if (array->rank < 1 || array->rank > most_axes || imf_array_count(array) == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but samples are [pulse, sample] or [scan y, scan x, sample]; "
                        "reshape it, or give --antennas for axes of channels",
                        imf_array_describe(array).text);
    if (order == IMF_ORDER_IIQQ && array->shape[array->rank - 1] % 2 != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--sample-order iiqq needs an even count of samples in each pulse");
    return IMF_OK;
}

static const char *idle_option(const imform_options *options, const imf_array *array) {
    const size_t length = (size_t)imf_option_integer(options, "samples");
    if (array->is_complex && imf_option_integer(options, "sample-order") == IMF_ORDER_REAL)
        return "sample-order real";
    /* These may describe a bare background beside samples that describe themselves. */
    const char *background = imf_option_text(options, "background");
    if (background && strcmp(background, "mean") != 0)
        return NULL;
    if (length > 0 && length != array->shape[array->rank - 1])
        return "samples";
    if (imf_option_integer(options, "skip") > 0)
        return "skip";
    return imf_option_given(options, "sample-type") ? "sample-type" : NULL;
}

void imf_warn_of_layout(imf_task *task, const imf_named_file *named, const imf_array *array,
                        bool is_first) {
    const imform_options *options = task->run->options;
    const imf_warnings warnings = imf_task_warnings(task);
    const char *idle = is_first && !is_bare(options, named) ? idle_option(options, array) : NULL;
    if (idle)
        imf_warn(&warnings, "--%s has no effect, since the file describes itself as %s", idle,
                 imf_array_describe(array).text);
    imf_array next;
    imf_error ignored;
    if (named->contents == IMF_HOLDS_NPY && !named->view &&
        imf_npy_read_header_at(&named->file, array->offset + imf_array_bytes(array), &next,
                               &ignored) == IMF_OK)
        imf_warn(&warnings,
                 "%s holds further arrays after its first, which are not read; stack them and "
                 "save them once",
                 named->path);
}
