#include "io/camera/signature.h"

#include "io/camera/tiff_reader.h"
#include "io/picture_reader.h"

static imf_signature signature_of_tiff(imf_tiff *tiff) {
    imf_tiff_ifd first;
    imf_tiff_read_ifd(tiff, tiff->first, &first);
    if (imf_tiff_find(&first, IMF_TAG_DNG_VERSION))
        return IMF_SIGNATURE_DNG;
    const bool grey = imf_tiff_integer(&first, IMF_TAG_PHOTOMETRIC, 2) <= 1 &&
                      imf_tiff_integer(&first, IMF_TAG_CHANNELS, 1) == 1 &&
                      imf_tiff_integer(&first, IMF_TAG_SUBFILE_TYPE, 0) != 1 && /* no thumbnail */
                      !imf_tiff_find(&first, IMF_TAG_SUBDIRECTORIES);
    return grey && imf_picture_recognise(tiff->file) ? IMF_SIGNATURE_PICTURE : IMF_SIGNATURE_CAMERA;
}

imf_signature imf_signature_of(const imf_file *file) {
    static const struct {
        int offset;
        const char *text;
        imf_signature signature;
    } marks[] = {{0, "FUJIFILM", IMF_SIGNATURE_CAMERA}, {4, "ftyp", IMF_SIGNATURE_CAMERA},
                 {6, "HEAPCCDR", IMF_SIGNATURE_CAMERA}, {1, "MRM", IMF_SIGNATURE_CAMERA},
                 {0, "FOVb", IMF_SIGNATURE_FOVEON},     {0, "\xff\xd8\xff", IMF_SIGNATURE_JPEG}};
    imf_tiff tiff;
    if (imf_tiff_begin(&tiff, file, 0))
        return signature_of_tiff(&tiff);
    char head[16] = {0};
    imf_error ignored;
    if (imf_file_read(file, 0, head, IMF_MIN(file->size, sizeof head), &ignored) != IMF_OK)
        return IMF_SIGNATURE_NONE;
    for (size_t i = 0; i < IMF_COUNT(marks); i++)
        if (memcmp(head + marks[i].offset, marks[i].text, strlen(marks[i].text)) == 0)
            return marks[i].signature;
    return imf_picture_recognise(file) ? IMF_SIGNATURE_PICTURE : IMF_SIGNATURE_NONE;
}
