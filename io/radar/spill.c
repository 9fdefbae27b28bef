#include "io/radar/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zlib.h>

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
                        "needs a temporary file, which failed (%s); set TMPDIR to a folder "
                        "with room",
                        error->message);
    spill->size = IMF_MAX(spill->size, offset + size);
    return IMF_OK;
}

typedef struct {
    z_stream stream;
    uint8_t input[16 << 10], output[64 << 10];
} inflater;

static imf_status inflate_all(inflater *z, imf_file *spill, const imf_file *file,
                              imf_deflated *packed, imf_error *error) {
    z_stream *stream = &z->stream;
    for (int result = Z_OK; result != Z_STREAM_END;) {
        if (stream->avail_in == 0) {
            stream->next_in = z->input;
            stream->avail_in = (uInt)IMF_MIN(sizeof z->input, packed->size - stream->total_in);
            IMF_TRY(imf_file_read(file, packed->offset + stream->total_in, z->input,
                                  stream->avail_in, error));
        }
        stream->next_out = z->output;
        stream->avail_out = sizeof z->output;
        result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return IMF_FAIL_MEMORY(error);
        if ((result != Z_OK && result != Z_STREAM_END) || stream->total_out > packed->most_bytes)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "has a compressed array that is cut short or damaged; copy or save it "
                            "again");
        const uInt size = sizeof z->output - stream->avail_out;
        if (packed->bare)
            packed->checksum = (uint32_t)crc32(packed->checksum, z->output, size);
        IMF_TRY(imf_spill_write(spill, spill->size, z->output, size, error));
    }
    return IMF_OK;
}

imf_status imf_spill_inflate(imf_file *spill, const imf_file *file, imf_deflated *packed,
                             imf_error *error) {
    inflater z;
    z.stream = (z_stream){0};
    if (inflateInit2(&z.stream, packed->bare ? -MAX_WBITS : MAX_WBITS) != Z_OK)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = inflate_all(&z, spill, file, packed, error);
    inflateEnd(&z.stream);
    return status;
}
