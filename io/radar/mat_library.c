/* MAT files of versions 4 and 7.3, through matio, which is loaded only now. Their arrays are copied
 * to the spill file a slab at a time. */
#include <limits.h>
#include <matio.h>
#include <stdlib.h>

#include "io/radar/hdf5.h"
#include "io/radar/spill.h"
#include "io/shared_library.h"

enum { SLAB_BYTES = 32 << 20 };

#define MATIO_FUNCTIONS(X)                                                                         \
    X(Mat_LogInitFunc)                                                                             \
    X(Mat_Open)                                                                                    \
    X(Mat_Close)                                                                                   \
    X(Mat_VarReadNextInfo)                                                                         \
    X(Mat_VarReadData)                                                                             \
    X(Mat_VarFree)                                                                                 \
    X(Mat_VarGetNumberOfFields)                                                                    \
    X(Mat_VarGetStructFieldByIndex)
IMF_SHARED_LIBRARY(matio, IMF_MATIO_SONAME, MATIO_FUNCTIONS)

typedef struct {
    mat_t *file;
    imf_file *spill;
    imf_mat *mat;
    bool is_hdf5;
} session;

// NOLINTNEXTLINE(readability-non-const-parameter): matio's type for the callback
static void discard_message(int level, char *message) {
    (void)level;
    (void)message;
}

static imf_status fail_unreadable(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is not a MAT file, or is damaged; copy or save it again");
}

/* Copies `slices` values of the last index at a time, through a buffer for both halves. */
static imf_status copy_slabs(const session *s, matvar_t *source, const imf_array *array,
                             size_t slices, size_t slice_bytes, char *buffer, imf_error *error) {
    int start[IMF_ARRAY_MAX_RANK] = {0}, stride[IMF_ARRAY_MAX_RANK], edge[IMF_ARRAY_MAX_RANK];
    const int last = array->rank - 1;
    for (int axis = 0; axis <= last; axis++) {
        stride[axis] = 1;
        edge[axis] = (int)array->shape[axis];
    }
    mat_complex_split_t halves = {buffer, buffer + slices * slice_bytes};
    for (size_t done = 0; done < array->shape[last]; done += slices) {
        start[last] = (int)done;
        edge[last] = (int)IMF_MIN(slices, array->shape[last] - done);
        void *target = array->is_complex ? (void *)&halves : buffer;
        if (matio.Mat_VarReadData(s->file, source, target, start, stride, edge) != 0)
            return fail_unreadable(error);
        const size_t skipped = done * slice_bytes, size = (size_t)edge[last] * slice_bytes;
        IMF_TRY(imf_spill_write(s->spill, array->offset + skipped, halves.Re, size, error));
        if (array->is_complex)
            IMF_TRY(imf_spill_write(s->spill, array->imaginary_offset + skipped, halves.Im, size,
                                    error));
    }
    return IMF_OK;
}

static imf_status add_numeric(const session *s, matvar_t *source, imf_mat_variable *variable,
                              imf_error *error) {
    /* From MAT_C_DOUBLE on. */
    static const imf_number_type types[] = {
        IMF_NUMBER_F64, IMF_NUMBER_F32, IMF_NUMBER_I8,  IMF_NUMBER_U8,  IMF_NUMBER_I16,
        IMF_NUMBER_U16, IMF_NUMBER_I32, IMF_NUMBER_U32, IMF_NUMBER_I64, IMF_NUMBER_U64};
    imf_array *array = &variable->array;
    array->type = array->imaginary_type = types[source->class_type - MAT_C_DOUBLE];
    const size_t half = imf_array_bytes(array), length = array->shape[array->rank - 1];
    if (half > (size_t)1 << 44)
        return fail_unreadable(error);
    array->is_complex = source->isComplex;
    if (array->is_complex && s->is_hdf5)
        return imf_mat_add(s->mat, variable, error);
    array->offset = s->spill->size;
    array->imaginary_offset = array->is_complex ? array->offset + half : 0;
    const size_t slice_bytes = half / length;
    const size_t slices = IMF_CLAMP(SLAB_BYTES / slice_bytes, 1, length);
    char *buffer = calloc(2 * slices, slice_bytes);
    const imf_status status = buffer
                                  ? copy_slabs(s, source, array, slices, slice_bytes, buffer, error)
                                  : IMF_FAIL_MEMORY(error);
    free(buffer);
    return status == IMF_OK ? imf_mat_add(s->mat, variable, error) : status;
}

/* matio 1.5.23 cannot read the name of the class as h5py stores it, but HDF5 converts any numbers
 * to doubles. A cell fails to convert, and an object begins with a mark. */
static bool takes_doubles(const session *s, matvar_t *source) {
    const double object_mark = 0xDD000000;
    int start[IMF_ARRAY_MAX_RANK] = {0}, ones[IMF_ARRAY_MAX_RANK];
    for (int axis = 0; axis < source->rank; axis++)
        ones[axis] = 1;
    double first[2] = {0};
    mat_complex_split_t halves = {&first[0], &first[1]};
    void *target = source->isComplex ? (void *)&halves : first;
    source->class_type = MAT_C_DOUBLE;
    source->data_type = MAT_T_DOUBLE;
    return matio.Mat_VarReadData(s->file, source, target, start, ones, ones) == 0 &&
           first[0] != object_mark;
}

static imf_status add_variable(const session *s, matvar_t *source, const char *owner, int depth,
                               imf_error *error) {
    if (!source || !source->name || !source->dims || source->rank < 1 ||
        source->rank > IMF_ARRAY_MAX_RANK || depth > IMF_MAT_MAX_DEPTH)
        return IMF_OK;
    imf_mat_variable variable = {.array = {.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                                           .fortran_order = true,
                                           .rank = source->rank},
                                 .spilled = true};
    snprintf(variable.name, sizeof variable.name, "%s%s%s", owner, depth ? "." : "", source->name);
    for (int axis = 0; axis < source->rank; axis++) {
        if (source->dims[axis] == 0 || source->dims[axis] > INT_MAX)
            return IMF_OK;
        variable.array.shape[axis] = source->dims[axis];
    }
    if (source->class_type == MAT_C_EMPTY && !takes_doubles(s, source))
        return IMF_OK;
    if (source->class_type >= MAT_C_DOUBLE && source->class_type <= MAT_C_UINT64)
        return add_numeric(s, source, &variable, error);
    if (source->class_type == MAT_C_STRUCT && imf_array_count(&variable.array) == 1)
        for (size_t field = 0; field < matio.Mat_VarGetNumberOfFields(source); field++)
            IMF_TRY(add_variable(s, matio.Mat_VarGetStructFieldByIndex(source, field, 0),
                                 variable.name, depth + 1, error));
    return IMF_OK;
}

static imf_status list_variables(session *s, const char *path, imf_error *error) {
    if (!load_matio())
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a MAT file of version 4 or 7.3 needs " IMF_MATIO_SONAME
                        ", which cannot be loaded; install matio, or save with -v7");
    matio.Mat_LogInitFunc("imform", discard_message);
    s->file = matio.Mat_Open(path, MAT_ACC_RDONLY);
    if (!s->file)
        return fail_unreadable(error);
    imf_status status = IMF_OK;
    while (status == IMF_OK) {
        matvar_t *next = matio.Mat_VarReadNextInfo(s->file);
        if (!next)
            break;
        status = add_variable(s, next, "", 0, error);
        matio.Mat_VarFree(next);
    }
    matio.Mat_Close(s->file);
    return status;
}

/* matio reads zeros unless the parts are named as MATLAB names them, and h5py calls them r and i.
 * HDF5 counts the axes the other way round. */
static imf_status read_pairs(imf_hdf5 *file, imf_mat_variable *variable, imf_file *spill,
                             imf_error *error) {
    imf_mat_variable stored = {0};
    memcpy(stored.name, variable->name, sizeof stored.name);
    for (char *dot = strchr(stored.name, '.'); dot; dot = strchr(dot, '.'))
        *dot = '/';
    if (!imf_hdf5_find(file, stored.name, &stored.array) || !stored.array.is_complex ||
        imf_array_count(&stored.array) != imf_array_count(&variable->array))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its variable %s holds records other than a real and an imaginary part; "
                        "save it as a plain array",
                        variable->name);
    IMF_TRY(imf_hdf5_unpack(file, &stored, spill, error));
    stored.array.fortran_order = true;
    stored.array.rank = variable->array.rank;
    memcpy(stored.array.shape, variable->array.shape, sizeof stored.array.shape);
    variable->array = stored.array;
    variable->spilled = stored.spilled;
    return IMF_OK;
}

imf_status imf_mat_list_with_matio(const char *path, bool is_hdf5, imf_file *spill, imf_mat *mat,
                                   imf_error *error) {
    session s = {.spill = spill, .mat = mat, .is_hdf5 = is_hdf5};
    pthread_mutex_lock(&imf_hdf5_lock);
    imf_status status = list_variables(&s, path, error);
    pthread_mutex_unlock(&imf_hdf5_lock);
    imf_hdf5 *file = NULL;
    for (size_t i = 0; is_hdf5 && status == IMF_OK && i < mat->count; i++) {
        if (mat->items[i].array.is_complex && !file)
            status = imf_hdf5_open(&file, path, error);
        if (mat->items[i].array.is_complex && status == IMF_OK)
            status = read_pairs(file, &mat->items[i], spill, error);
    }
    imf_hdf5_close(file);
    return status;
}
