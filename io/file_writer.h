/* The one way that imform writes a file: under a temporary name, renamed when it is whole. */
#ifndef IMF_IO_FILE_WRITER_H
#define IMF_IO_FILE_WRITER_H

#include "base/error.h"
#include "base/types.h"

typedef struct {
    char *path, *temporary; /* `temporary` is NULL unless the writer is open */
    int descriptor;         /* open for reading too, as libtiff needs */
    bool replace;
} imf_writer;

/* Creates missing parent directories. Without `replace`, a file that is there is never touched.
 * With it, the new file takes over the old one's permissions. */
imf_status imf_writer_open(imf_writer *writer, const char *path, bool replace, imf_error *error);
/* Says that the file will have at least `size` bytes, which makes writing them cheaper. */
void imf_writer_expect(imf_writer *writer, uint64_t size);
imf_status imf_writer_append(imf_writer *writer, const void *bytes, size_t size, imf_error *error);
/* Leaves the append position alone, and may be called from several threads. */
imf_status imf_writer_write_at(imf_writer *writer, uint64_t offset, const void *bytes, size_t size,
                               imf_error *error);
/* Ends the writer: publishes the file if `status` is IMF_OK, and otherwise removes it. Returns the
 * outcome. Accepts a zeroed writer together with a failure. */
imf_status imf_writer_finish(imf_writer *writer, imf_status status, imf_error *error);

/* All three steps, for contents that are in memory. */
imf_status imf_write_file(const char *path, bool replace, const void *bytes, size_t size,
                          imf_error *error);

/* Fails as imf_writer_open would for a directory, a pipe or a device, which are never replaced. */
imf_status imf_writer_check_kind(const char *path, imf_error *error);
/* Fails as imf_writer_open would for want of a folder to write in, but creates nothing. */
imf_status imf_writer_check(const char *path, imf_error *error);
/* Removes the temporary files that killed runs left beside `path`, but not those of live runs. */
void imf_writer_sweep_beside(const char *path);

#endif
