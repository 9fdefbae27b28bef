#include "io/radar/hdf5.h"

#define H5_USE_110_API /* later versions keep these signatures */
#include <hdf5.h>
#include <stdlib.h>

#include "io/radar/spill.h"
#include "io/shared_library.h"

enum { SLAB_BYTES = 32 << 20, MOST_ROW_BYTES = 1 << 30, MOST_TEXT_BYTES = 1 << 20 };
/* Enough to keep a whole row of chunks unpacked, so that none is unpacked twice. */
enum { CACHE_BYTES = 256 << 20, CACHE_SLOTS = 100003 };

/* hdf5.h defines some names as macros for their current versions, which are the symbols. */
#define EXPANDED(X, name) X(name)
// clang-format off
#define HDF5_FUNCTIONS(X) \
    X(H5open) X(H5Eset_auto2) X(H5Fopen) X(H5Idec_ref) X(H5free_memory) X(H5Iget_file_id) \
    X(H5Dopen2) X(H5Dget_type) X(H5Dget_space) X(H5Dget_offset) X(H5Dread) \
    X(H5Dget_access_plist) X(H5Pset_chunk_cache) X(H5Aopen) X(H5Aget_type) X(H5Aget_space) \
    X(H5Aread) X(H5Sget_simple_extent_ndims) X(H5Sget_simple_extent_dims) \
    X(H5Sget_simple_extent_npoints) X(H5Sselect_hyperslab) X(H5Screate_simple) X(H5Tget_class) \
    X(H5Tget_size) X(H5Tget_sign) X(H5Tget_order) X(H5Tget_precision) X(H5Tget_nmembers) \
    X(H5Tget_member_type) X(H5Tget_member_offset) X(H5Tget_member_name) X(H5Tequal) \
    X(H5Tis_variable_str) EXPANDED(X, H5Lvisit) \
    X(H5Dget_create_plist) X(H5Pget_chunk) X(H5Pget_nfilters) X(H5Pget_filter2) \
    X(H5Dget_chunk_storage_size) EXPANDED(X, H5Dread_chunk)
// clang-format on
IMF_SHARED_LIBRARY(hdf5, IMF_HDF5_SONAME, HDF5_FUNCTIONS)

pthread_mutex_t imf_hdf5_lock = PTHREAD_MUTEX_INITIALIZER;

struct imf_hdf5 {
    hid_t file;
    hid_t dataset; /* the last one that rows were read from, which stays open for its cache */
    char name[IMF_MAT_NAME_SIZE];
};

/* Closes an object of any kind, and accepts one that failed to open. */
static void release(hid_t object) {
    if (object >= 0)
        hdf5.H5Idec_ref(object);
}

/* The library's printing of errors is a setting of each thread. */
static void enter(void) {
    pthread_mutex_lock(&imf_hdf5_lock);
    hdf5.H5open();
    hdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static void leave(void) {
    pthread_mutex_unlock(&imf_hdf5_lock);
}

bool imf_hdf5_recognise(const imf_file *file) {
    char start[8];
    imf_error ignored;
    return imf_file_read(file, 0, start, sizeof start, &ignored) == IMF_OK &&
           memcmp(start, "\x89HDF\r\n\x1a\n", sizeof start) == 0;
}

imf_status imf_hdf5_open(imf_hdf5 **file, const char *path, imf_error *error) {
    const unsigned read_only = 0; /* hdf5.h's macro for it calls the library */
    *file = NULL;
    if (!load_hdf5())
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "an HDF5 file needs " IMF_HDF5_SONAME
                        ", which cannot be loaded; install the package libhdf5");
    imf_hdf5 *self = *file = calloc(1, sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    enter();
    *self = (imf_hdf5){hdf5.H5Fopen(path, read_only, H5P_DEFAULT), -1};
    leave();
    return self->file >= 0 ? IMF_OK
                           : IMF_FAIL(error, IMF_ERROR_INPUT,
                                      "is not an HDF5 file, is cut short or damaged, or is still "
                                      "open for writing; copy it again");
}

void imf_hdf5_close(imf_hdf5 *self) {
    if (!self)
        return;
    enter();
    release(self->dataset);
    release(self->file);
    leave();
    free(self);
}

static bool describe_number(hid_t type, imf_array *array) {
    const H5T_class_t class = hdf5.H5Tget_class(type);
    const size_t size = hdf5.H5Tget_size(type);
    if ((size != 1 && size != 2 && size != 4 && size != 8) ||
        hdf5.H5Tget_precision(type) != 8 * size)
        return false;
    const int doublings = __builtin_ctzl(size);
    array->big_endian = hdf5.H5Tget_order(type) == H5T_ORDER_BE;
    array->type = (imf_number_type)(class == H5T_FLOAT
                                        ? IMF_NUMBER_F16 + doublings - 1
                                        : 2 * doublings + (hdf5.H5Tget_sign(type) == H5T_SGN_2));
    return class == H5T_INTEGER || (class == H5T_FLOAT && size > 1);
}

/* A second member that is named like a real part would exchange the two. */
static bool describe_pair(hid_t type, imf_array *array) {
    if (hdf5.H5Tget_nmembers(type) != 2)
        return false;
    const hid_t first = hdf5.H5Tget_member_type(type, 0), second = hdf5.H5Tget_member_type(type, 1);
    char *name = hdf5.H5Tget_member_name(type, 1);
    const size_t size = hdf5.H5Tget_size(first);
    array->is_complex = describe_number(first, array) && hdf5.H5Tequal(first, second) > 0 &&
                        hdf5.H5Tget_size(type) == 2 * size &&
                        hdf5.H5Tget_member_offset(type, 1) == size && name && (*name | 32) != 'r';
    hdf5.H5free_memory(name);
    release(first);
    release(second);
    return array->is_complex;
}

static bool describe_shape(hid_t space, imf_array *array) {
    hsize_t shape[IMF_ARRAY_MAX_RANK];
    array->rank = hdf5.H5Sget_simple_extent_ndims(space);
    if (array->rank < 0 || array->rank > IMF_ARRAY_MAX_RANK ||
        hdf5.H5Sget_simple_extent_dims(space, shape, NULL) < 0)
        return false;
    for (int axis = 0; axis < array->rank; axis++)
        array->shape[axis] = (size_t)shape[axis];
    return hdf5.H5Sget_simple_extent_npoints(space) > 0 && imf_array_bytes(array) < (size_t)1 << 44;
}

/* A dataset behind a link to another file has its offset in that one. */
static uint64_t offset_in(const imf_hdf5 *self, hid_t dataset) {
    const haddr_t offset = hdf5.H5Dget_offset(dataset);
    const hid_t file = hdf5.H5Iget_file_id(dataset);
    release(file);
    return offset != HADDR_UNDEF && file == self->file ? offset : 0;
}

static bool describe(const imf_hdf5 *self, const char *name, imf_array *array) {
    const hid_t dataset = hdf5.H5Dopen2(self->file, name, H5P_DEFAULT);
    *array = (imf_array){0};
    if (dataset < 0)
        return false;
    const hid_t type = hdf5.H5Dget_type(dataset), space = hdf5.H5Dget_space(dataset);
    const bool numeric = hdf5.H5Tget_class(type) == H5T_COMPOUND ? describe_pair(type, array)
                                                                 : describe_number(type, array);
    const bool found = numeric && describe_shape(space, array);
    array->offset = offset_in(self, dataset);
    release(type);
    release(space);
    release(dataset);
    return found;
}

bool imf_hdf5_find(imf_hdf5 *self, const char *name, imf_array *array) {
    enter();
    const bool found = describe(self, name, array);
    leave();
    return found;
}

typedef struct {
    const imf_hdf5 *file;
    imf_mat *arrays;
    imf_status status;
    imf_error *error;
} listing;

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    listing *list = context;
    imf_mat_variable variable = {0};
    (void)group;
    snprintf(variable.name, sizeof variable.name, "/%s", name);
    if (link->type == H5L_TYPE_HARD && describe(list->file, variable.name, &variable.array))
        list->status = imf_mat_add(list->arrays, &variable, list->error);
    return list->status != IMF_OK;
}

imf_status imf_hdf5_list(imf_hdf5 *self, imf_mat *arrays, imf_error *error) {
    listing list = {self, arrays, IMF_OK, error};
    enter();
    hdf5.H5Lvisit(self->file, H5_INDEX_NAME, H5_ITER_INC, list_link, &list);
    leave();
    return list.status;
}

/* The settings of a cache come from an open dataset, and count only once that is closed. */
static void keep_open(imf_hdf5 *self, const char *name) {
    if (self->dataset >= 0 && strcmp(self->name, name) == 0)
        return;
    release(self->dataset);
    snprintf(self->name, sizeof self->name, "%s", name);
    const hid_t plain = hdf5.H5Dopen2(self->file, name, H5P_DEFAULT);
    const hid_t access = hdf5.H5Dget_access_plist(plain);
    release(plain);
    hdf5.H5Pset_chunk_cache(access, CACHE_SLOTS, CACHE_BYTES, 1);
    self->dataset = hdf5.H5Dopen2(self->file, name, access);
    release(access);
}

static bool read_slab(hid_t dataset, size_t first, size_t count, void *bytes) {
    const hid_t type = hdf5.H5Dget_type(dataset), space = hdf5.H5Dget_space(dataset);
    hsize_t start[H5S_MAX_RANK] = {first}, shape[H5S_MAX_RANK];
    const int rank = hdf5.H5Sget_simple_extent_dims(space, shape, NULL);
    shape[0] = count;
    const hid_t target = hdf5.H5Screate_simple(rank, shape, NULL);
    const bool done = (rank == 0 || hdf5.H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL,
                                                             shape, NULL) >= 0) &&
                      hdf5.H5Dread(dataset, type, target, space, H5P_DEFAULT, bytes) >= 0;
    release(target);
    release(space);
    release(type);
    return done;
}

imf_status imf_hdf5_read_rows(imf_hdf5 *self, const char *name, size_t first, size_t count,
                              void *bytes, imf_error *error) {
    enter();
    keep_open(self, name);
    const bool done = read_slab(self->dataset, first, count, bytes);
    leave();
    return done ? IMF_OK
                : IMF_FAIL(error, IMF_ERROR_INPUT,
                           "%s is damaged, or packed in a way that libhdf5 has no filter for; copy "
                           "it again, or save it with gzip",
                           name);
}

static H5Z_filter_t filter_at(hid_t settings, int index) {
    return hdf5.H5Pget_filter2(settings, (unsigned)index, NULL, NULL, NULL, 0, NULL, NULL);
}

bool imf_hdf5_find_chunking(imf_hdf5 *self, const char *name, imf_hdf5_chunking *chunking) {
    enter();
    keep_open(self, name);
    const hid_t settings = hdf5.H5Dget_create_plist(self->dataset);
    const int filters = hdf5.H5Pget_nfilters(settings);
    hsize_t shape[2] = {0, 0};
    chunking->shuffled = filters == 2 && filter_at(settings, 0) == H5Z_FILTER_SHUFFLE;
    const bool found = filters == 1 + chunking->shuffled &&
                       filter_at(settings, filters - 1) == H5Z_FILTER_DEFLATE &&
                       hdf5.H5Pget_chunk(settings, 2, shape) == 2 && shape[0] > 0 && shape[1] > 0;
    release(settings);
    leave();
    chunking->shape[0] = (size_t)shape[0];
    chunking->shape[1] = (size_t)shape[1];
    return found;
}

uint8_t *imf_hdf5_load_chunk(imf_hdf5 *self, const char *name, size_t row, size_t column,
                             size_t *size) {
    const hsize_t start[2] = {row, column};
    hsize_t stored = 0;
    uint32_t skipped = 0;
    enter();
    keep_open(self, name);
    const bool exists = hdf5.H5Dget_chunk_storage_size(self->dataset, start, &stored) >= 0 &&
                        stored > 0 && stored <= MOST_ROW_BYTES;
    uint8_t *bytes = exists ? malloc(stored) : NULL;
    if (bytes &&
        (hdf5.H5Dread_chunk(self->dataset, H5P_DEFAULT, start, &skipped, bytes) < 0 || skipped)) {
        free(bytes);
        bytes = NULL;
    }
    leave();
    *size = (size_t)stored;
    return bytes;
}

imf_status imf_hdf5_unpack(imf_hdf5 *self, imf_mat_variable *variable, imf_file *spill,
                           imf_error *error) {
    imf_array *array = &variable->array;
    if (array->offset != 0)
        return IMF_OK;
    const size_t rows = array->rank > 0 ? array->shape[0] : 1;
    const size_t row_bytes = imf_array_bytes(array) / rows;
    if (row_bytes > MOST_ROW_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a row of %s passes the limit of 1 GiB for packed arrays; save it unpacked",
                        variable->name);
    const size_t slab = IMF_CLAMP(SLAB_BYTES / row_bytes, 1, rows);
    array->offset = spill->size;
    variable->spilled = true;
    void *bytes = calloc(slab, row_bytes);
    imf_status status = bytes ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (size_t first = 0; status == IMF_OK && first < rows; first += slab) {
        const size_t count = IMF_MIN(slab, rows - first);
        status = imf_hdf5_read_rows(self, variable->name, first, count, bytes, error);
        if (status == IMF_OK)
            status = imf_spill_write(spill, array->offset + first * row_bytes, bytes,
                                     count * row_bytes, error);
    }
    free(bytes);
    return status;
}

/* Reads the one value of a dataset or of an attribute. */
static bool read_value(hid_t holder, bool is_attribute, hid_t type, void *value) {
    return (is_attribute ? hdf5.H5Aread(holder, type, value)
                         : hdf5.H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value)) >= 0;
}

static void read_text(hid_t holder, bool is_attribute, hid_t type, char *text, size_t size) {
    const size_t length = hdf5.H5Tget_size(type);
    char *found = NULL;
    if (hdf5.H5Tis_variable_str(type) > 0) {
        if (read_value(holder, is_attribute, type, (void *)&found) && found)
            snprintf(text, size, "%s", found);
        hdf5.H5free_memory(found);
    } else if (length <= MOST_TEXT_BYTES) {
        found = calloc(length + 1, 1);
        if (found && read_value(holder, is_attribute, type, found))
            snprintf(text, size, "%s", found);
        free(found);
    }
}

void imf_hdf5_text(imf_hdf5 *self, const char *name, const char *attribute, char *text,
                   size_t size) {
    *text = 0;
    enter();
    const hid_t dataset = hdf5.H5Dopen2(self->file, name, H5P_DEFAULT);
    const hid_t own = attribute ? hdf5.H5Aopen(dataset, attribute, H5P_DEFAULT) : -1;
    const hid_t type = attribute ? hdf5.H5Aget_type(own) : hdf5.H5Dget_type(dataset);
    const hid_t space = attribute ? hdf5.H5Aget_space(own) : hdf5.H5Dget_space(dataset);
    if (hdf5.H5Tget_class(type) == H5T_STRING && hdf5.H5Sget_simple_extent_npoints(space) == 1)
        read_text(attribute ? own : dataset, attribute != NULL, type, text, size);
    release(space);
    release(type);
    release(own);
    release(dataset);
    leave();
}
