/* Reads DNG files: plain, packed, lossless JPEG, deflate and lossy JPEG, integers and floats. */
#ifndef IMF_IO_CAMERA_DNG_H
#define IMF_IO_CAMERA_DNG_H

#include "io/camera/dng_opcodes.h"
#include "io/camera/tiff_reader.h"

/* How the samples are stored. A block is a strip or a tile. */
typedef struct {
    int width, height, channels, bits; /* of the stored picture, margins included */
    bool floating, big_endian, tiled;
    int compression;    /* an imf_dng_compression */
    int predictor_step; /* deflate: the pixels between a sample and its prediction, or 0 */
    int block_width, block_height, blocks_across;
    size_t block_count;
    double *offsets, *sizes;
    imf_rect active;
} imf_dng_layout;

/* What turns stored values into the frame's, whose levels are then as the info gives them. */
typedef struct {
    uint16_t *tables[3]; /* NULL, or for each channel 65536 entries; the first owns them all */
    bool uneven;         /* the following are needed, and the frame is of floats */
    bool has_white;      /* the file names its white level */
    double white[3];
    double *column_black, *row_black; /* NULL, or what each adds to the black level */
} imf_dng_levels;

typedef struct {
    const imf_file *file;
    imf_raw_info info;
    bool needs_libraw; /* its samples are in a rare kind of JPEG */
    imf_dng_layout layout;
    imf_dng_levels levels;
    imf_dng_opcodes opcodes;
} imf_dng;

/* Reads the metadata and checks that the samples are all there. imf_dng_close must follow, even if
 * this fails. The file must last until then. */
imf_status imf_dng_open(imf_dng *dng, const imf_file *file, const imf_warnings *warnings,
                        imf_error *error);
/* Decodes the active area straight into `samples`, blocks in parallel. */
imf_status imf_dng_read(const imf_dng *dng, int threads, const imf_picture *samples,
                        imf_error *error);
/* Accepts a zeroed one. */
void imf_dng_close(imf_dng *dng);

/* ---- The steps of imf_dng_open ---- */

imf_status imf_dng_read_layout(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error);
/* Needs the pattern; reads the opcodes too, since some of them change the levels. */
imf_status imf_dng_read_levels(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error);
void imf_dng_read_colour(const imf_tiff_ifd *first, const imf_warnings *warnings,
                         imf_raw_info *info);
/* A table that makes no sense is left out, with a warning. The caller frees its gains. */
imf_status imf_dng_read_gain_table(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                                   const imf_warnings *warnings, imf_gain_table *table,
                                   imf_error *error);
/* Warns of the tags that would change the picture, and that are malformed or not applied. */
void imf_dng_warn_of_tags(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                          const imf_raw_info *info, const imf_warnings *warnings);

static inline size_t imf_dng_row_bytes(const imf_dng_layout *layout) {
    return IMF_DIV_UP((size_t)layout->block_width * layout->channels * layout->bits, 8);
}

/* A block's place in the stored picture. Its height is cut to the picture, but not its width. */
static inline imf_rect imf_dng_block(const imf_dng_layout *layout, size_t index) {
    const int y = (int)(index / layout->blocks_across) * layout->block_height;
    return (imf_rect){(int)(index % layout->blocks_across) * layout->block_width, y,
                      layout->block_width, IMF_MIN(layout->block_height, layout->height - y)};
}

#endif
