#include "pipeline/sar/sources/stored.h"

#include <math.h>
#include <stdlib.h>

#include "io/npy.h"
#include "io/path.h"
#include "io/radar/columns.h"
#include "io/radar/cphd.h"
#include "io/radar/npz.h"
#include "io/radar/wav.h"
#include "pipeline/core/view.h"

enum { MOST_NUMBERS = 1 << 28 };

const char *imf_split_name(const char *name, char path[PATH_MAX]) {
    const char *colon = imf_path_exists(name) ? NULL : strchr(name, ':');
    for (; colon; colon = strchr(colon + 1, ':')) {
        snprintf(path, PATH_MAX, "%.*s", (int)(colon - name), name);
        if (imf_path_has_extension(path, "mat|npz|wav|" IMF_HDF5_EXTENSIONS))
            return colon + 1;
    }
    snprintf(path, PATH_MAX, "%s", name);
    return NULL;
}

imf_file_contents imf_file_contents_of(const imf_file *file, const char *path) {
    if (imf_npy_recognise(file) || imf_path_has_extension(path, "npy"))
        return IMF_HOLDS_NPY;
    if (imf_cphd_recognise(file) || imf_path_has_extension(path, "cphd"))
        return IMF_HOLDS_CPHD;
    if (imf_wav_recognise(file) || imf_path_has_extension(path, "wav"))
        return IMF_HOLDS_WAV;
    if (imf_path_has_extension(path, "npz"))
        return IMF_HOLDS_NPZ;
    if (imf_path_has_extension(path, "mat"))
        return IMF_HOLDS_MAT;
    return imf_hdf5_recognise(file) || imf_path_has_extension(path, IMF_HDF5_EXTENSIONS)
               ? IMF_HOLDS_HDF5
               : IMF_HOLDS_UNKNOWN;
}

void imf_named_file_over(imf_named_file *named, const char *name, const imform_array *view) {
    *named = (imf_named_file){.file = imf_view_file(view), .contents = IMF_HOLDS_NPY, .view = view};
    snprintf(named->path, sizeof named->path, "%s", name);
}

imf_status imf_named_file_open(imf_named_file *named, const imform_options *options,
                               const char *name, imf_file *spill, imf_error *error) {
    const imform_array *view = imf_option_array(options, name);
    if (view) {
        imf_named_file_over(named, name, view);
        return IMF_OK;
    }
    *named = (imf_named_file){.spill = spill};
    named->variable = imf_split_name(name, named->path);
    IMF_TRY(imf_file_open(&named->file, named->path, error));
    named->contents = imf_file_contents_of(&named->file, named->path);
    if (named->contents == IMF_HOLDS_MAT)
        return imf_mat_list(&named->file, named->path, spill, &named->mat, error);
    if (named->contents == IMF_HOLDS_HDF5)
        return imf_hdf5_open(&named->hdf5, named->path, error);
    if (named->contents == IMF_HOLDS_NPZ)
        return imf_npz_list(&named->file, named->variable, spill, &named->mat, error);
    return IMF_OK;
}

void imf_named_file_close(imf_named_file *named) {
    imf_file_close(&named->file);
    free(named->mat.items);
    imf_hdf5_close(named->hdf5);
    named->mat = (imf_mat){0};
    named->hdf5 = NULL;
}

static const imf_mat_variable *obvious_variable(const imf_mat *mat, bool prefer_complex) {
    const imf_mat_variable *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < mat->count; i++) {
        if (mat->count == 1 || (prefer_complex && mat->items[i].array.is_complex)) {
            found = &mat->items[i];
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static imf_status fail_variable(const imf_named_file *named, imf_error *error) {
    if (named->mat.count == 0)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "holds no numeric array that can be read, or is damaged; save the data as a "
            "plain array%s",
            named->contents == IMF_HOLDS_MAT ? ", with -v7" : "");
    imf_error_set(error, "%s%s; name one as in %s:%s. It holds",
                  named->variable ? "has no array " : "holds several arrays",
                  named->variable ? named->variable : "", imf_path_name(named->path),
                  named->mat.items[0].name);
    for (size_t i = 0; i < IMF_MIN(named->mat.count, 20); i++)
        imf_error_set(error, "%s%s %s (%s)", error->message, i ? "," : "", named->mat.items[i].name,
                      imf_array_describe(&named->mat.items[i].array).text);
    return IMF_ERROR_INPUT;
}

static imf_status find_sound(const imf_named_file *named, imf_mat_variable *found,
                             imf_error *error) {
    imf_wav wav;
    IMF_TRY(imf_wav_read_header(&named->file, &wav, error));
    const size_t width = wav.array.shape[1];
    char *end = NULL;
    const size_t picked = named->variable ? strtoul(named->variable, &end, 10) : 1;
    if ((end && *end) || picked < 1 || picked > width)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has %zu channels; name one from 1 to %zu", width,
                        width);
    const size_t channels = named->variable ? 1 : width;
    found->array = wav.array;
    found->spilled = wav.narrow || channels < width;
    if (found->spilled)
        IMF_TRY(imf_wav_spill(&named->file, &wav, picked - 1, channels, 1, named->spill,
                              &found->array, error));
    found->array.rank = channels > 1 ? 2 : 1;
    return IMF_OK;
}

/* The file is listed only if it must be, as it may hold thousands of arrays. */
static imf_status find_dataset(const imf_named_file *named, bool prefer_complex,
                               imf_mat_variable *found, imf_error *error) {
    snprintf(found->name, sizeof found->name, "%s", named->variable ? named->variable : "");
    imf_status status = IMF_OK;
    if (!named->variable || !imf_hdf5_find(named->hdf5, found->name, &found->array)) {
        imf_named_file listed = *named;
        status = imf_hdf5_list(named->hdf5, &listed.mat, error);
        const imf_mat_variable *obvious =
            named->variable ? NULL : obvious_variable(&listed.mat, prefer_complex);
        if (obvious)
            *found = *obvious;
        else if (status == IMF_OK)
            status = fail_variable(&listed, error);
        free(listed.mat.items);
    }
    IMF_TRY(status);
    return imf_hdf5_unpack(named->hdf5, found, named->spill, error);
}

imf_status imf_named_file_array(const imf_named_file *named, bool prefer_complex,
                                imf_mat_variable *found, imf_error *error) {
    *found = (imf_mat_variable){0};
    if (named->view) {
        found->array = imf_view_layout(named->view);
        return IMF_OK;
    }
    if (named->hdf5)
        return find_dataset(named, prefer_complex, found, error);
    if (named->contents == IMF_HOLDS_WAV)
        return find_sound(named, found, error);
    if (named->contents != IMF_HOLDS_MAT && named->contents != IMF_HOLDS_NPZ)
        return imf_npy_read_header(&named->file, &found->array, error);
    const imf_mat_variable *variable = named->variable
                                           ? imf_mat_find(&named->mat, named->variable)
                                           : obvious_variable(&named->mat, prefer_complex);
    if (!variable)
        return fail_variable(named, error);
    *found = *variable;
    return IMF_OK;
}

imf_status imf_named_file_load(const imf_named_file *named, const imf_mat_variable *variable,
                               imf_numbers *numbers, imf_error *error) {
    *numbers = (imf_numbers){variable->array, imf_array_count(&variable->array)};
    if (numbers->count > MOST_NUMBERS)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, more than the limit of %d numbers for this use; check its name",
                        imf_array_describe(&variable->array).text, MOST_NUMBERS);
    numbers->values = calloc(numbers->count + 1, (variable->array.is_complex + 1) * sizeof(double));
    if (!numbers->values)
        return IMF_FAIL_MEMORY(error);
    return imf_array_read_doubles(variable->spilled ? named->spill : &named->file, &variable->array,
                                  0, numbers->count, numbers->values, error);
}

static imf_status load_any(const imf_named_file *named, imf_quantity what, imf_numbers *numbers,
                           const imf_warnings *warnings, imf_error *error) {
    const bool is_complex = what == IMF_COLUMN_REAL;
    if (named->contents == IMF_HOLDS_UNKNOWN)
        return imf_list_table_read(&named->file, what, &numbers->values, &numbers->count, warnings,
                                   error);
    imf_mat_variable variable;
    IMF_TRY(imf_named_file_array(named, is_complex, &variable, error));
    IMF_TRY(imf_named_file_load(named, &variable, numbers, error));
    if (variable.array.is_complex == is_complex)
        return IMF_OK;
    if (!is_complex)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds complex numbers; give real ones");
    double *pairs = calloc(numbers->count + 1, 2 * sizeof *pairs);
    for (size_t i = 0; pairs && i < numbers->count; i++)
        pairs[2 * i] = numbers->values[i];
    free(numbers->values);
    numbers->values = pairs;
    return pairs ? IMF_OK : IMF_FAIL_MEMORY(error);
}

imf_status imf_load_numbers(imf_task *task, const char *name, imf_quantity what,
                            imf_numbers *numbers, imf_error *error) {
    const imf_warnings warnings = imf_task_warnings(task);
    const bool is_complex = what == IMF_COLUMN_REAL;
    imf_file spill = {0};
    imf_named_file named;
    *numbers = (imf_numbers){0};
    imf_status status = imf_named_file_open(&named, task->run->options, name, &spill, error);
    if (status == IMF_OK)
        status = load_any(&named, what, numbers, &warnings, error);
    for (size_t i = 0; status == IMF_OK && i < numbers->count << is_complex; i++)
        if (!isfinite(numbers->values[i]))
            status = IMF_FAIL(error, IMF_ERROR_INPUT,
                              "value %zu (from 0) is NaN or infinite; repair it", i >> is_complex);
    imf_named_file_close(&named);
    imf_file_close(&spill);
    return imf_about(name, status, error);
}
