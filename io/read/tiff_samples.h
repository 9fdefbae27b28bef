/* Turns the samples that libtiff decodes into those of an imf_picture. */
#ifndef IMF_IO_READ_TIFF_SAMPLES_H
#define IMF_IO_READ_TIFF_SAMPLES_H

#include "io/read/picture_reader.h"

typedef enum { IMF_TIFF_UNSIGNED, IMF_TIFF_SIGNED, IMF_TIFF_FLOAT } imf_tiff_number;

/* A complex sample counts as two. */
typedef struct {
    imf_tiff_number number;
    int bits;
    bool zero_is_white;
    const uint16_t *palette[3]; /* or NULL */
} imf_tiff_samples;

/* Sets the type and the full scale. Returns false for samples that cannot be read. */
bool imf_tiff_samples_describe(const imf_tiff_samples *samples, imf_loaded_picture *loaded);

/* Whether the decoded bytes already are the picture's. */
bool imf_tiff_samples_are_plain(const imf_tiff_samples *samples);

/* Converts `pixels` pixels of `count` samples each into the channels from `target` on. */
void imf_tiff_samples_convert(const imf_tiff_samples *samples, const uint8_t *source, size_t pixels,
                              size_t count, const imf_picture *picture, void *target);

#endif
