/* Fuzzes the DNG reader, with its EXIF and the colour model that its matrices feed. */
#include <stdlib.h>

#include "io/camera/dng_streams.h"
#include "io/camera/signature.h"
#include "pipeline/raw/sources/white_balance.h"
#include "pipeline/raw/unpack/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static imf_status read_by_streams(const imf_dng *dng, const imf_picture *samples,
                                  imf_error *error) {
    imf_coded_frame coded;
    imf_status status = imf_dng_find_streams(dng, &coded, error);
    if (status == IMF_OK)
        status = imf_unpack_for_reader(&coded, dng->file, 1, samples, error);
    imf_streams_free(&coded);
    return status;
}

static void read_samples(const imf_dng *dng) {
    imf_raw_frame frame = {dng->info, imf_raw_samples_at(&dng->info, NULL)};
    if ((size_t)dng->layout.width * dng->layout.height > 1 << 20)
        return;
    frame.samples.data = malloc(frame.samples.stride * frame.samples.height);
    imf_error error;
    imf_balance balance;
    if (frame.samples.data && imf_dng_has_streams(dng))
        read_by_streams(dng, &frame.samples, &error);
    if (frame.samples.data && imf_dng_read(dng, 1, &frame.samples, &error) == IMF_OK)
        imf_balance_from_samples(&frame, &frame.info, &balance);
    if (imf_balance_as_shot(&frame.info, &balance) && frame.info.colour.illuminant_count > 0)
        imf_balanced_to_xyz(&frame.info, &balance);
    free(frame.samples.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_error error;
    if (imf_signature_of(&file) != IMF_SIGNATURE_DNG) {
        imf_check_not_cut_short(&file, &error);
        return 0;
    }
    imf_dng dng;
    if (imf_dng_open(&dng, &file, (int64_t)(size % 2), NULL, &error) == IMF_OK) {
        dng.unpack = imf_unpack_for_reader;
        read_samples(&dng);
    }
    imf_dng_close(&dng);
    return 0;
}
