#include "io/read/tiff_source.h"

#include <errno.h>

#include "io/read/formats.h"

static tmsize_t on_read(thandle_t handle, void *target, tmsize_t wanted) {
    imf_tiff_source *source = handle;
    const uint64_t place = imf_size_add(source->position, source->shift);
    if (wanted <= 0 || place >= source->file->size)
        return 0;
    const size_t size = IMF_MIN((uint64_t)wanted, source->file->size - place);
    imf_error ignored;
    if (imf_file_read(source->file, place, target, size, &ignored) != IMF_OK)
        return -1;
    source->position += size;
    return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t size) {
    (void)handle, (void)bytes, (void)size;
    return -1;
}

static toff_t on_size(thandle_t handle) {
    return ((imf_tiff_source *)handle)->file->size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    imf_tiff_source *source = handle;
    const toff_t base = whence == SEEK_CUR ? source->position : on_size(handle);
    source->position = whence == SEEK_SET ? offset : base + offset;
    return source->position;
}

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

#if TIFFLIB_VERSION >= 20221213
IMF_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list list) {
    (void)tiff, (void)module;
    imf_tiff_source *source = user;
    source->out_of_memory |= errno == ENOMEM;
    if (!source->cause[0])
        vsnprintf(source->cause, sizeof source->cause, format, list);
    return 1;
}

/* Most warnings are about unknown tags, but after one of libjpeg's the pixels are invented. */
IMF_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list list) {
    const bool matters = errno == ENOMEM || (module && strcmp(module, "JPEGLib") == 0);
    return matters ? on_error(tiff, user, module, format, list) : 1;
}
#endif

imf_status imf_tiff_source_open(imf_tiff_source *source, const imf_file *file, imf_error *error) {
    *source = (imf_tiff_source){.file = file};
    errno = 0;
#if TIFFLIB_VERSION >= 20221213
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return IMF_FAIL_MEMORY(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, source);
    source->tiff = TIFFClientOpenExt("TIFF", "rm", source, on_read, on_write, on_seek, on_close,
                                     on_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
#else /* before libtiff 4.5 the handlers belong to the process */
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    source->tiff = TIFFClientOpen("TIFF", "rm", source, on_read, on_write, on_seek, on_close,
                                  on_size, NULL, NULL);
#endif
    if (source->tiff && !source->out_of_memory)
        return IMF_OK;
    imf_tiff_source_close(source);
    return imf_tiff_source_fail(source, error);
}

imf_status imf_tiff_source_fail(const imf_tiff_source *source, imf_error *error) {
    if (source->out_of_memory)
        return IMF_FAIL_MEMORY(error);
    return IMF_FAIL_DAMAGED(error, "TIFF", source->cause[0] ? source->cause : "it cannot be read");
}

void imf_tiff_source_close(imf_tiff_source *source) {
    if (source->tiff)
        TIFFClose(source->tiff);
    source->tiff = NULL;
}
