#include "io/radar/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "io/file_writer.h"

static imf_status create(imf_file *spill, imf_error *error) {
    const char *directory = getenv("TMPDIR");
    int descriptor = open(directory ? directory : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        descriptor = memfd_create("imform", MFD_CLOEXEC);
    if (descriptor < 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", strerror(errno));
    *spill = (imf_file){.is_open = true, .descriptor = descriptor};
    return IMF_OK;
}

imf_status imf_spill_write(imf_file *spill, uint64_t offset, const void *bytes, size_t size,
                           imf_error *error) {
    imf_status status = spill->is_open ? IMF_OK : create(spill, error);
    if (status == IMF_OK)
        status = imf_writer_write_at(&(imf_writer){.descriptor = spill->descriptor}, offset, bytes,
                                     size, error);
    if (status != IMF_OK)
        return IMF_FAIL(error, status,
                        "cannot be unpacked into a temporary file (%s); set TMPDIR to a folder "
                        "with room",
                        error->message);
    spill->size = IMF_MAX(spill->size, offset + size);
    return IMF_OK;
}
