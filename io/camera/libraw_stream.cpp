#include "io/camera/libraw_stream.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

/* No function is marked `override`, since LibRaw's versions differ in which they declare. */
class input_stream final : public LibRaw_abstract_datastream {
  public:
    explicit input_stream(imf_libraw_input *source) : input(source) {}

    int valid() {
        return 1;
    }

    int read(void *target, size_t item_size, size_t count) {
        const size_t wanted = item_size * count, got = copy(static_cast<uint8_t *>(target), wanted);
        input->missing += wanted - got;
        if (!input->filler || got == wanted)
            return item_size ? (int)(got / item_size) : 0;
        memset(static_cast<uint8_t *>(target) + got, input->filler, wanted - got);
        return (int)count;
    }

    int get_char() {
        if (position - start < filled)
            return buffer[position++ - start];
        uint8_t byte = 0;
        return read(&byte, 1, 1) == 1 ? byte : EOF;
    }

    int seek(INT64 offset, int whence) {
        const uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position : input->size;
        if ((INT64)(from + (uint64_t)offset) < 0)
            return -1;
        position = from + (uint64_t)offset;
        return 0;
    }

    INT64 tell() {
        return (INT64)position;
    }

    INT64 size() {
        return (INT64)input->size;
    }

    int eof() {
        return position >= input->size;
    }

    char *gets(char *line, int room) {
        int length = 0;
        for (uint8_t byte = 0; byte != '\n' && length + 1 < room && copy(&byte, 1) == 1;)
            line[length++] = (char)byte;
        if (length > 0)
            line[length] = 0;
        return length > 0 ? line : nullptr;
    }

    /* LibRaw asks only for "%d" and "%f". */
    int scanf_one(const char *format, void *value) {
        char text[64] = {}, *end = text;
        const uint64_t first = position;
        copy(reinterpret_cast<uint8_t *>(text), sizeof text - 1);
        const bool whole = strcmp(format, "%d") == 0;
        const double number = whole ? (double)(int)strtol(text, &end, 10) : strtof(text, &end);
        position = first + (uint64_t)(end - text);
        if (end > text && whole)
            *static_cast<int *>(value) = (int)number;
        else if (end > text)
            *static_cast<float *>(value) = (float)number;
        return end > text ? 1 : EOF;
    }

    void *make_jas_stream() {
        return nullptr;
    }

  private:
    bool fetch(uint8_t *target, size_t count) {
        if (input->status == IMF_OK)
            input->status = input->read(input->file, position, target, count, &input->error);
        return input->status == IMF_OK;
    }

    void count_zeros(const uint8_t *bytes, size_t count) {
        const size_t run = 8 << 10;
        for (size_t at = 0; at + run <= count; at += run)
            input->zeros +=
                bytes[at] == 0 && memcmp(bytes + at, bytes + at + 1, run - 1) == 0 ? run : 0;
    }

    /* Metadata is read in small parts from here and there, and samples on and on. */
    bool refill() {
        const bool read_through = filled && position == start + filled;
        if (read_through)
            count_zeros(buffer, (size_t)filled);
        const size_t step = read_through ? sizeof buffer : sizeof buffer / 8;
        const size_t count = (size_t)std::min<uint64_t>(step, input->size - position);
        start = position;
        filled = fetch(buffer, count) ? count : 0;
        return filled > 0;
    }

    /* Returns how many bytes there were. */
    size_t copy(uint8_t *target, size_t wanted) {
        wanted = (size_t)std::min<uint64_t>(wanted, input->size - std::min(position, input->size));
        if (wanted >= sizeof buffer) {
            const size_t got = fetch(target, wanted) ? wanted : 0;
            count_zeros(target, got);
            position += got;
            return got;
        }
        size_t done = 0;
        while (done < wanted && (position - start < filled || refill())) {
            const size_t now = (size_t)std::min<uint64_t>(wanted - done, start + filled - position);
            memcpy(target + done, buffer + (position - start), now);
            position += now;
            done += now;
        }
        return done;
    }

    imf_libraw_input *input;
    uint64_t position = 0, start = 0, filled = 0; /* the buffer holds `filled` bytes from `start` */
    uint8_t buffer[64 << 10];
};

} // namespace

int imf_libraw_open_input(libraw_data_t *raw, imf_libraw_input *input) {
    input_stream *stream = new (std::nothrow) input_stream(input);
    input->stream = stream;
    return stream ? static_cast<LibRaw *>(raw->parent_class)->open_datastream(stream)
                  : LIBRAW_UNSUFFICIENT_MEMORY;
}

void imf_libraw_release_input(imf_libraw_input *input) {
    delete static_cast<input_stream *>(input->stream);
    input->stream = nullptr;
}

void imf_libraw_find_storage(libraw_data_t *raw, imf_libraw_storage *storage) {
    const unpacker_data_t &found =
        static_cast<LibRaw *>(raw->parent_class)->get_internal_data_pointer()->unpacker_data;
    const char *name = libraw_unpack_function_name(raw);
    snprintf(storage->decoder, sizeof storage->decoder, "%.*s", (int)strcspn(name, "("), name);
    storage->data_offset = (uint64_t)found.data_offset;
    storage->table_offset = (uint64_t)found.meta_offset;
    storage->bits = found.tiff_bps;
    storage->flags = found.load_flags;
    storage->nikon_transfer = found.is_NikonTransfer;
    storage->byte_order = (uint16_t)found.order;
    std::copy(found.cr2_slice, found.cr2_slice + 3, storage->slices);
}
