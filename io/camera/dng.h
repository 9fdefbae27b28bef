/* Reads DNG files: plain, packed, lossless JPEG, deflate, lossy JPEG and JPEG XL. */
#ifndef IMF_IO_CAMERA_DNG_H
#define IMF_IO_CAMERA_DNG_H

#include "io/camera/dng_opcodes.h"
#include "io/camera/streams.h"
#include "io/camera/tiff_reader.h"

/* How the samples are stored. A block is a strip or a tile. */
typedef struct {
    int width, height, channels, bits; /* of the stored picture, margins included */
    bool floating, big_endian, tiled;
    int compression;    /* an imf_dng_compression */
    int predictor_step; /* deflate: the pixels between a sample and its prediction, or 0 */
    int planes; /* 3 if each channel has blocks of its own, one channel after another; or 1 */
    /* Stored rows and columns come in so many fields: every n-th from the first, then from the
     * second, and so on. */
    int row_fields, column_fields;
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
    double stored_white;              /* the highest stored value that has a meaning */
    double *column_black, *row_black; /* NULL, or what each adds to the black level */
} imf_dng_levels;

typedef struct {
    const imf_file *file;
    imf_raw_info info;
    bool needs_libraw; /* its samples are in a rare kind of JPEG */
    int64_t frames;    /* in the file, if the first was opened */
    imf_dng_layout layout;
    imf_dng_levels levels;
    imf_dng_opcodes opcodes;
    imf_unpack_fn *unpack; /* for the caller to set before imf_dng_read */
} imf_dng;

/* Reads the metadata and checks that the samples are all there. imf_dng_close must follow, even if
 * this fails. The file must last until then. A negative `frame` is the first, as 0 is. */
imf_status imf_dng_open(imf_dng *dng, const imf_file *file, int64_t frame,
                        const imf_warnings *warnings, imf_error *error);
/* Decodes the active area straight into `samples`, blocks in parallel. */
imf_status imf_dng_read(const imf_dng *dng, int threads, const imf_picture *samples,
                        imf_error *error);
/* Whether each block's samples, through the tables, are a rectangle of the finished frame. */
bool imf_dng_is_direct(const imf_dng *dng);
/* Accepts a zeroed one. */
void imf_dng_close(imf_dng *dng);

/* ---- The steps of imf_dng_open ---- */

/* Counts the frames that are like `raw`, and for a later one replaces both directories. */
imf_status imf_dng_choose_frame(imf_dng *dng, int64_t frame, imf_tiff_ifd *first, imf_tiff_ifd *raw,
                                imf_error *error);
imf_status imf_dng_read_layout(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error);
/* Needs the pattern; reads the opcodes too, since some of them change the levels. */
imf_status imf_dng_read_levels(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error);
void imf_dng_read_colour(const imf_tiff_ifd *first, const imf_warnings *warnings,
                         imf_raw_info *info);
/* A table that makes no sense is left out, with a warning. The caller frees its gains. */
imf_status imf_dng_read_gain_table(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                                   const imf_warnings *warnings, imf_gain_table *table,
                                   imf_error *error);
/* Whether its profile has a ProfileHueSatMapData that changes any colour. */
bool imf_dng_has_hue_map(const imf_tiff_ifd *first);
/* Warns of the tags that would change the picture, and that are malformed or not applied. */
void imf_dng_warn_of_tags(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                          const imf_raw_info *info, const imf_warnings *warnings);

/* ---- The steps of imf_dng_read ---- */

/* Samples that follow each other in one row of a block. */
typedef struct {
    int plane;
    int x, y;     /* in the stored picture: the block's left edge, and the row */
    size_t start; /* counted in samples from that edge */
    size_t count;
    const uint16_t *integers; /* one of these two holds them */
    const float *floats;
} imf_dng_run;

/* Puts each sample in its place in the frame, through the tables, whatever the layout. */
void imf_dng_scatter(const imf_dng *dng, const imf_dng_run *run, const imf_picture *frame);
/* Interpolates over the sites that the file marks as bad. */
imf_status imf_dng_repair_sites(const imf_dng *dng, int threads, const imf_picture *frame,
                                imf_error *error);

static inline bool imf_dng_is_scattered(const imf_dng_layout *layout) {
    return layout->planes > 1 || layout->row_fields > 1 || layout->column_fields > 1;
}

static inline int imf_dng_block_channels(const imf_dng_layout *layout) {
    return layout->channels / layout->planes;
}

static inline size_t imf_dng_row_bytes(const imf_dng_layout *layout) {
    return IMF_DIV_UP((size_t)layout->block_width * imf_dng_block_channels(layout) * layout->bits,
                      8);
}

static inline int imf_dng_block_plane(const imf_dng_layout *layout, size_t index) {
    return (int)(index / (layout->block_count / layout->planes));
}

/* A block's place in the stored picture. Its height is cut to the picture, but not its width. */
static inline imf_rect imf_dng_block(const imf_dng_layout *layout, size_t index) {
    index %= layout->block_count / layout->planes;
    const int y = (int)(index / layout->blocks_across) * layout->block_height;
    return (imf_rect){(int)(index % layout->blocks_across) * layout->block_width, y,
                      layout->block_width, IMF_MIN(layout->block_height, layout->height - y)};
}

#endif
