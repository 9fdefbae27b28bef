/* Drawing on an 8-bit picture: boxes, and text in a small built-in font. */
#ifndef IMF_PIPELINE_SAR_SINKS_CANVAS_H
#define IMF_PIPELINE_SAR_SINKS_CANVAS_H

#include "base/types.h"

/* In pixels. A character's width includes the gap after it. */
enum { IMF_GLYPH_WIDTH = 12, IMF_GLYPH_HEIGHT = 14 };

/* The rows of a picture that are being drawn. Coordinates are those of the whole picture. */
typedef struct {
    imf_picture band;
    int first_row;
} imf_canvas;

/* These clip to the band. `colour` has a value for each of its channels. */
void imf_canvas_fill(const imf_canvas *canvas, int left, int top, int width, int height,
                     const uint8_t *colour);
/* Draws in black, and leaves a gap for a character that data/font.txt lacks. */
void imf_canvas_text(const imf_canvas *canvas, int left, int top, const char *text);

#endif
