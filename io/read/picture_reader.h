/* Reads a whole PNG, TIFF, JPEG or PGM/PPM picture, with its sample values unchanged. Rows come as
 * they are stored: an orientation tag is not applied. */
#ifndef IMF_IO_READ_PICTURE_READER_H
#define IMF_IO_READ_PICTURE_READER_H

#include "io/file_reader.h"

enum {
    IMF_PICTURE_MOST_SIDE = 1 << 24,
    IMF_PICTURE_MOST_CHANNELS = 16,
    IMF_PICTURE_MOST_FRAMES = 65535
};
#define IMF_PICTURE_MOST_BYTES ((uint64_t)16 << 30)

typedef struct {
    /* Palettes and depths under 8 bits are expanded. Signed samples, and those of over 16 bits,
     * become floats. Rows follow each other without gaps. */
    imf_picture picture;
    double full_scale;  /* 255, 4095, 65535, a PGM's largest value and so on, or 1 for floats */
    int pages;          /* how many lie one under the other in `picture` */
    int frames;         /* how many the file holds, read or not */
    const char *unread; /* NULL, or what else it holds that was not read, such as "a mask" */
    bool is_complex;    /* each pair of channels is a real and an imaginary part */
    bool is_rgb;        /* the first three channels are red, green and blue */
    bool rounded;       /* the file's samples have more digits than a float */
    uint8_t *profile;   /* the ICC profile, or NULL */
    size_t profile_size;
} imf_loaded_picture;

typedef struct {
    /* Every frame of a TIFF, PGM or PPM that can be read, which must be alike; and a PNG's
     * transparent colours as an alpha channel. */
    bool all_pages;
    int threads; /* 0 counts as 1 */
    int page;    /* else the one frame to read, counted from 0 */
} imf_picture_request;

/* Judges by the first bytes. Many camera raw files are TIFFs too, and pass. */
bool imf_picture_recognise(const imf_file *file);
/* Leaves `loaded` zeroed if it fails. */
imf_status imf_picture_load_as(const imf_file *file, imf_picture_request request,
                               imf_loaded_picture *loaded, imf_error *error);
/* The first page, on one thread. */
imf_status imf_picture_load(const imf_file *file, imf_loaded_picture *loaded, imf_error *error);
/* Accepts a zeroed one. */
void imf_loaded_picture_free(imf_loaded_picture *loaded);

#endif
