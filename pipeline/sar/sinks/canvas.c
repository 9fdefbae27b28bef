#include "pipeline/sar/sinks/canvas.h"

#include <string.h>

#include "pipeline/core/data.h"

enum { COLUMNS = 5, ROWS = 7, DOT = 2 };

void imf_canvas_fill(const imf_canvas *canvas, int left, int top, int width, int height,
                     const uint8_t *colour) {
    top -= canvas->first_row;
    const size_t channels = (size_t)canvas->band.channels;
    for (int y = IMF_MAX(top, 0); y < IMF_MIN(top + height, canvas->band.height); y++)
        for (int x = IMF_MAX(left, 0); x < IMF_MIN(left + width, canvas->band.width); x++)
            memcpy((uint8_t *)imf_picture_row(&canvas->band, y) + x * channels, colour, channels);
}

void imf_canvas_text(const imf_canvas *canvas, int left, int top, const char *text) {
    static const uint8_t black[3];
    const char *font = imf_data_find("font.txt")->bytes;
    for (; *text; text++, left += IMF_GLYPH_WIDTH) {
        const char heading[] = {'\n', *text, '\n', 0};
        const char *glyph = strstr(font, heading);
        for (int dot = 0; glyph && dot < ROWS * COLUMNS; dot++) {
            const int row = dot / COLUMNS, column = dot % COLUMNS;
            if (glyph[strlen(heading) + row * (COLUMNS + 1) + column] == '#')
                imf_canvas_fill(canvas, left + column * DOT, top + row * DOT, DOT, DOT, black);
        }
    }
}
