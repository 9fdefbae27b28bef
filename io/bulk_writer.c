#include "io/bulk_writer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPED = 32 << 20,
    PREPARED_AT_ONCE = 4 << 20,
    PART_BYTES = 1 << 20,
    POPULATE_READ = 22 /* MADV_POPULATE_READ of Linux 5.14, which older headers lack */
};

/* Gives advice on the whole pages around a range of the file. */
static int advise(const imf_bulk_writer *writer, uint64_t offset, size_t size, int advice) {
    const size_t before = offset % (size_t)sysconf(_SC_PAGESIZE);
    return madvise(writer->map + offset - before, size + before, advice);
}

/* First takes the file's pages, and then has them cleared for as long as nothing is written. A
 * failure shows again when the rows are written. */
static void *prepare_pages(void *argument) {
    imf_bulk_writer *writer = argument;
    for (uint64_t at = 0; at < writer->size && !writer->closing; at += PREPARED_AT_ONCE)
        if (fallocate(writer->file.descriptor, 0, (off_t)at,
                      (off_t)IMF_MIN(writer->size - at, PREPARED_AT_ONCE)) != 0)
            return NULL;
    for (uint64_t at = 0; at < writer->size && !writer->written_to && !writer->closing;
         at += PREPARED_AT_ONCE) {
        const size_t size = IMF_MIN(writer->size - at, PREPARED_AT_ONCE);
        (void)advise(writer, at, size, POPULATE_READ);
        (void)advise(writer, at, size, MADV_DONTNEED);
    }
    return NULL;
}

/* Touching a mapped page that a full folder cannot supply would be a signal. So the file is mapped
 * only if the kernel can populate pages beforehand, and report a failure. */
static void map_file(imf_bulk_writer *writer) {
    void *map =
        mmap(NULL, writer->size, PROT_READ | PROT_WRITE, MAP_SHARED, writer->file.descriptor, 0);
    if (map == MAP_FAILED)
        return;
    if (madvise(map, 1, POPULATE_READ) != 0) {
        munmap(map, writer->size);
        return;
    }
    writer->map = map;
    writer->preparing = pthread_create(&writer->preparer, NULL, prepare_pages, writer) == 0;
}

imf_status imf_bulk_writer_open(imf_bulk_writer *writer, const char *path, bool replace,
                                uint64_t size, imf_error *error) {
    *writer = (imf_bulk_writer){.size = size};
    IMF_TRY(imf_writer_open(&writer->file, path, replace, error));
    struct statfs folder = {0};
    (void)fstatfs(writer->file.descriptor, &folder);
    const double room = (double)folder.f_bavail * (double)folder.f_bsize;
    const imf_status status = folder.f_blocks > 0 && (double)size > room
                                  ? IMF_FAIL(error, IMF_ERROR_INPUT,
                                             "would take %.1f MB, and its folder has room for "
                                             "%.1f; free some space, or choose a smaller image",
                                             (double)size / 1e6, room / 1e6)
                                  : imf_writer_write_at(&writer->file, size - 1, "", 1, error);
    if (status != IMF_OK)
        return imf_writer_finish(&writer->file, status, error);
    if (folder.f_type == TMPFS_MAGIC && size >= SMALLEST_MAPPED)
        map_file(writer);
    else
        imf_writer_expect(&writer->file, size);
    return IMF_OK;
}

static void copy_rows(char *target, const imf_file_rows *rows, size_t first, size_t count) {
    for (size_t row = 0; row < count; row++)
        memcpy(target + row * rows->file_stride,
               rows->first + (ptrdiff_t)(first + row) * rows->stride, rows->row_bytes);
}

static imf_status write_gathered(imf_bulk_writer *writer, uint64_t offset,
                                 const imf_file_rows *rows, imf_error *error) {
    if (rows->rows == 1)
        return imf_writer_write_at(&writer->file, offset, rows->first, rows->row_bytes, error);
    const size_t most = IMF_CLAMP(PART_BYTES / rows->file_stride, 1, rows->rows);
    char *gathered = calloc(most, rows->file_stride);
    imf_status status = gathered ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (size_t row = 0; row < rows->rows && status == IMF_OK; row += most) {
        const size_t count = IMF_MIN(most, rows->rows - row);
        copy_rows(gathered, rows, row, count);
        status = imf_writer_write_at(&writer->file, offset + row * rows->file_stride, gathered,
                                     count * rows->file_stride, error);
    }
    free(gathered);
    return status;
}

/* The pages are unmapped again at once, so that they do not count as this process's memory. */
imf_status imf_bulk_write_rows(imf_bulk_writer *writer, uint64_t offset, imf_file_rows rows,
                               imf_error *error) {
    const size_t size = rows.rows * rows.file_stride;
    writer->written_to = true;
    if (!writer->map || advise(writer, offset, size, POPULATE_READ) != 0)
        return write_gathered(writer, offset, &rows, error);
    copy_rows(writer->map + offset, &rows, 0, rows.rows);
    (void)advise(writer, offset, size, MADV_DONTNEED);
    return IMF_OK;
}

imf_status imf_bulk_write_parts(const imf_bulk_writer *writer, int threads, size_t count,
                                imf_bulk_part_fn *write_part, const void *work, imf_error *error) {
    imf_status status = IMF_OK;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (writer->map && count > 1)
    for (size_t part = 0; part < count; part++) {
        imf_error cause;
        const imf_status outcome = write_part(work, part, &cause);
        if (outcome != IMF_OK) {
#pragma omp critical(imf_write_failure)
            status = IMF_FAIL(error, outcome, "%s", cause.message);
        }
    }
    return status;
}

typedef struct {
    imf_bulk_writer *writer;
    uint64_t offset;
    const char *bytes;
    size_t size;
} packed_bytes;

static imf_status write_packed_part(const void *work, size_t part, imf_error *error) {
    const packed_bytes *all = work;
    const size_t start = part * PART_BYTES, size = IMF_MIN(all->size - start, PART_BYTES);
    return imf_bulk_write_rows(all->writer, all->offset + start,
                               (imf_file_rows){all->bytes + start, 0, size, 1, size}, error);
}

imf_status imf_bulk_write(imf_bulk_writer *writer, int threads, uint64_t offset, const void *bytes,
                          size_t size, imf_error *error) {
    return imf_bulk_write_parts(writer, threads, IMF_DIV_UP(size, PART_BYTES), write_packed_part,
                                &(packed_bytes){writer, offset, bytes, size}, error);
}

imf_status imf_bulk_writer_finish(imf_bulk_writer *writer, imf_status status, imf_error *error) {
    writer->closing = true;
    if (writer->preparing)
        pthread_join(writer->preparer, NULL);
    if (writer->map)
        munmap(writer->map, writer->size);
    writer->preparing = false;
    writer->map = NULL;
    return imf_writer_finish(&writer->file, status, error);
}
