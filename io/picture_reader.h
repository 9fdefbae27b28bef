/* Reads a whole PNG, TIFF, JPEG or PGM/PPM picture, with its sample values unchanged. */
#ifndef IMF_IO_PICTURE_READER_H
#define IMF_IO_PICTURE_READER_H

#include "io/file_reader.h"

typedef struct {
    imf_picture picture; /* palettes and depths under 8 bits are expanded */
    double full_scale;   /* 255, 65535, a PGM's largest value, or 1 for floats */
} imf_loaded_picture;

/* Judges by the first bytes. Many camera raw files are TIFFs too, and pass. */
bool imf_picture_recognise(const imf_file *file);
imf_status imf_picture_load(const imf_file *file, imf_loaded_picture *loaded, imf_error *error);
/* Accepts a zeroed one. */
void imf_loaded_picture_free(imf_loaded_picture *loaded);

#endif
