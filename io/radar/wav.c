#include "io/radar/wav.h"

#include <stdlib.h>

#include "io/radar/spill.h"

enum { FORMAT_INTEGER = 1, FORMAT_FLOAT = 3, FORMAT_EXTENSIBLE = 0xFFFE };
enum { HEADER_SIZE = 12, CHUNK_HEAD = 8, MOST_CHUNKS = 1000, NUMBERS_AT_ONCE = 1 << 16 };

bool imf_wav_recognise(const imf_file *file) {
    char start[HEADER_SIZE];
    imf_error ignored;
    return imf_file_read(file, 0, start, sizeof start, &ignored) == IMF_OK &&
           (memcmp(start, "RIFF", 4) == 0 || memcmp(start, "RF64", 4) == 0) &&
           memcmp(start + 8, "WAVE", 4) == 0;
}

static imf_status fail_damaged(imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is not a WAV file, or is cut short or damaged; copy or save it again");
}

static size_t number_size(const imf_wav *wav) {
    return wav->narrow ? 3 : imf_number_size(wav->array.type);
}

static imf_status parse_format(imf_bytes bytes, imf_wav *wav, imf_error *error) {
    uint64_t format = imf_bytes_uint(&bytes, 2);
    const size_t channels = imf_bytes_uint(&bytes, 2);
    wav->rate = (double)imf_bytes_uint(&bytes, 4);
    imf_bytes_take(&bytes, 4);
    const size_t frame_size = imf_bytes_uint(&bytes, 2);
    if (format == FORMAT_EXTENSIBLE && imf_bytes_take(&bytes, 10))
        format = imf_bytes_uint(&bytes, 2);
    if (bytes.overrun || channels == 0 || channels > IMF_WAV_MAX_CHANNELS)
        return fail_damaged(error);
    const size_t size = frame_size % channels == 0 ? frame_size / channels : 0;
    const bool floats = format == FORMAT_FLOAT && (size == 4 || size == 8);
    if (!floats && !(format == FORMAT_INTEGER && size >= 1 && size <= 4))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a WAV file with compressed samples; save it as PCM or floats");
    wav->narrow = size == 3;
    wav->array = (imf_array){floats      ? (size == 4 ? IMF_NUMBER_F32 : IMF_NUMBER_F64)
                             : size == 1 ? IMF_NUMBER_U8
                             : size == 2 ? IMF_NUMBER_I16
                                         : IMF_NUMBER_I32,
                             .rank = 2, .shape = {0, channels}};
    return IMF_OK;
}

imf_status imf_wav_read_header(const imf_file *file, imf_wav *wav, imf_error *error) {
    *wav = (imf_wav){0};
    /* RF64 gives the samples' size in a chunk of its own, and a streamed file gives none. */
    uint64_t at = HEADER_SIZE, wide_size = 0;
    for (int i = 0;
         i < MOST_CHUNKS && imf_wav_recognise(file) && imf_file_holds(file, at, CHUNK_HEAD); i++) {
        uint8_t chunk[CHUNK_HEAD + 32];
        const size_t length = IMF_MIN(sizeof chunk, file->size - at);
        IMF_TRY(imf_file_read(file, at, chunk, length, error));
        imf_bytes bytes = imf_bytes_over(chunk + 4, length - 4, false);
        uint64_t size = imf_bytes_uint(&bytes, 4);
        at += CHUNK_HEAD;
        if (memcmp(chunk, "fmt ", 4) == 0)
            IMF_TRY(parse_format(bytes, wav, error));
        if (memcmp(chunk, "ds64", 4) == 0 && imf_bytes_take(&bytes, 8))
            wide_size = imf_bytes_uint(&bytes, 8);
        if (memcmp(chunk, "data", 4) == 0 && wav->array.rank > 0) {
            size = size < UINT32_MAX ? size : wide_size ? wide_size : file->size - at;
            wav->array.offset = at;
            wav->array.shape[0] = size / number_size(wav) / wav->array.shape[1];
            return imf_file_holds(file, at, size) && wav->array.shape[0] > 0 ? IMF_OK
                                                                             : fail_damaged(error);
        }
        at += size + size % 2;
    }
    return fail_damaged(error);
}

/* `scratch` has room for three bytes a number. */
static imf_status read_frames(const imf_file *file, const imf_wav *wav, size_t first, size_t count,
                              float *numbers, uint8_t *scratch, imf_error *error) {
    const size_t width = wav->array.shape[1];
    if (!wav->narrow)
        return imf_array_read_floats(file, &wav->array, first * width, count * width, numbers,
                                     error);
    IMF_TRY(imf_file_read(file, wav->array.offset + 3 * first * width, scratch, 3 * count * width,
                          error));
    for (size_t i = 0; i < count * width; i++)
        numbers[i] =
            (float)(scratch[3 * i] + scratch[3 * i + 1] * 256 + (int8_t)scratch[3 * i + 2] * 65536);
    return IMF_OK;
}

imf_status imf_wav_spill(const imf_file *file, const imf_wav *wav, size_t first, size_t channels,
                         size_t run, imf_file *spill, imf_array *array, imf_error *error) {
    const size_t frames = wav->array.shape[0], width = wav->array.shape[1];
    const size_t block = IMF_DIV_UP((size_t)NUMBERS_AT_ONCE, run * width) * run;
    *array = (imf_array){IMF_NUMBER_F32, .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                         .rank = 3, .shape = {frames / run, channels, run}, .offset = spill->size};
    float *numbers = calloc(2 * block, width * sizeof *numbers);
    if (!numbers)
        return IMF_FAIL_MEMORY(error);
    float *sorted = numbers + block * width;
    imf_status status = IMF_OK;
    for (size_t done = 0; status == IMF_OK && done < frames; done += block) {
        const size_t count = IMF_MIN(block, frames - done);
        status = read_frames(file, wav, done, count, numbers, (uint8_t *)sorted, error);
        for (size_t frame = 0; frame < count; frame++)
            for (size_t channel = 0; channel < channels; channel++)
                sorted[(frame / run * channels + channel) * run + frame % run] =
                    numbers[frame * width + first + channel];
        if (status == IMF_OK)
            status = imf_spill_write(spill, spill->size, sorted, count * channels * sizeof *sorted,
                                     error);
    }
    free(numbers);
    return status;
}
