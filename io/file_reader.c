#include "io/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static imf_file_stamp stamp_of(const struct stat *facts) {
    return (imf_file_stamp){facts->st_ino, facts->st_nlink, (uint64_t)facts->st_size,
                            nanoseconds(facts->st_mtim), nanoseconds(facts->st_ctim)};
}

/* A copy may put the time of modification back, but not that of change, which also moves when a
 * link is made or removed. */
imf_status imf_file_compare_stamps(imf_file_stamp before, imf_file_stamp after, imf_error *error) {
    if (before.inode == after.inode && before.size == after.size &&
        before.modified == after.modified &&
        (before.changed == after.changed || before.links != after.links))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "changed while it was read; wait until it is written, and try again");
}

imf_status imf_file_check_unchanged(const imf_file *file, imf_error *error) {
    struct stat facts;
    if (!file->is_open)
        return IMF_OK;
    if (fstat(file->descriptor, &facts) != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be read (%s); check it and try again",
                        strerror(errno));
    return imf_file_compare_stamps(file->stamp, stamp_of(&facts), error);
}

imf_status imf_file_open(imf_file *file, const char *path, imf_error *error) {
    *file = (imf_file){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "cannot be opened (%s); check its name and permissions", strerror(errno));
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        close(descriptor);
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is not a regular file; give the name of one");
    }
    *file = (imf_file){.is_open = true,
                       .descriptor = descriptor,
                       .size = (uint64_t)facts.st_size,
                       .stamp = stamp_of(&facts)};
    return IMF_OK;
}

imf_file imf_file_over(const void *memory, size_t size) {
    return (imf_file){.descriptor = -1, .memory = memory, .size = size};
}

void imf_file_close(imf_file *file) {
    if (file->is_open)
        close(file->descriptor);
    *file = (imf_file){0};
}

static imf_status check_range(const imf_file *file, uint64_t offset, size_t size,
                              imf_error *error) {
    if (imf_file_holds(file, offset, size))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is cut short or damaged: it has %" PRIu64 " bytes, but %zu are needed from "
                    "byte %" PRIu64 " on; copy it again from its source",
                    file->size, size, offset);
}

imf_status imf_file_read(const imf_file *file, uint64_t offset, void *target, size_t size,
                         imf_error *error) {
    IMF_TRY(check_range(file, offset, size, error));
    if (file->memory) {
        memcpy(target, file->memory + offset, size);
        return IMF_OK;
    }
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(file->descriptor, (char *)target + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be read (%s); check it and try again",
                            got == 0 ? "it became shorter meanwhile" : strerror(errno));
    }
    return IMF_OK;
}

imf_status imf_file_load(const imf_file *file, uint64_t offset, size_t size, uint8_t **bytes,
                         imf_error *error) {
    *bytes = NULL;
    IMF_TRY(check_range(file, offset, size, error));
    uint8_t *buffer = malloc(size + 1);
    if (!buffer)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = imf_file_read(file, offset, buffer, size, error);
    if (status != IMF_OK) {
        free(buffer);
        return status;
    }
    buffer[size] = 0;
    *bytes = buffer;
    return IMF_OK;
}
