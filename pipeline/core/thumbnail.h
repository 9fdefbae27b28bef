/* Small pictures for the HTML report. Without one, all of this does nothing. If memory runs out,
 * the report is marked incomplete. */
#ifndef IMF_PIPELINE_CORE_THUMBNAIL_H
#define IMF_PIPELINE_CORE_THUMBNAIL_H

#include "io/colour_space.h"
#include "pipeline/core/run.h"

/* By how much to reduce a picture: the more files a run has, the more. 0 if none is wanted. */
size_t imf_thumbnail_step(const imf_task *task, size_t width, size_t height);
/* Keeps a reduced 8-bit RGB picture, as "picture", or for a comparison "a", "b" or "difference". */
void imf_thumbnail_keep(const imf_task *task, const char *role, const imf_picture *picture);

/* Reduces a picture while its bands pass by. */
typedef struct {
    const imf_task *task;
    imf_picture_format format;
    int step, next_row;
    int width, height; /* reduced, before it is turned upright */
    float *sums;       /* of one reduced row: red, green, blue and the count */
    imf_picture upright;
} imf_thumbnail;

void imf_thumbnail_begin(imf_thumbnail *thumbnail, const imf_task *task,
                         const imf_picture_format *format);
/* Bands come from top to bottom. With the last one, the thumbnail is kept. */
void imf_thumbnail_add(imf_thumbnail *thumbnail, const imf_picture *band);
/* Accepts a zeroed one. */
void imf_thumbnail_free(imf_thumbnail *thumbnail);

#endif
