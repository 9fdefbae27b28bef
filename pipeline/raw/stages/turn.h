/* Rectangles under the eight EXIF orientations. */
#ifndef IMF_PIPELINE_RAW_STAGES_TURN_H
#define IMF_PIPELINE_RAW_STAGES_TURN_H

#include "base/raw_frame.h"

/* The stored axes are first reversed, and then exchanged. */
typedef struct {
    bool reverse_x, reverse_y, transposed;
} imf_turn;

static inline imf_turn imf_turn_of(int orientation) {
    static const imf_turn turns[8] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                                      {0, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, 0, 1}};
    return turns[orientation - 1];
}

static inline imf_rect imf_exchange_axes(int orientation, imf_rect rect) {
    return imf_turn_of(orientation).transposed ? (imf_rect){rect.y, rect.x, rect.height, rect.width}
                                               : rect;
}

/* `rect` is counted from the area's corner. */
static inline imf_rect imf_reverse_axes(imf_rect area, int orientation, imf_rect rect) {
    if (imf_turn_of(orientation).reverse_x)
        rect.x = area.width - rect.x - rect.width;
    if (imf_turn_of(orientation).reverse_y)
        rect.y = area.height - rect.y - rect.height;
    return rect;
}

/* Where a part of the upright picture that is made of `area` lies in the frame. */
static inline imf_rect imf_rect_unturned(imf_rect area, int orientation, imf_rect part) {
    imf_rect window = imf_reverse_axes(area, orientation, imf_exchange_axes(orientation, part));
    window.x += area.x;
    window.y += area.y;
    return window;
}

/* The reverse. */
static inline imf_rect imf_rect_turned(imf_rect area, int orientation, imf_rect window) {
    window.x -= area.x;
    window.y -= area.y;
    return imf_exchange_axes(orientation, imf_reverse_axes(area, orientation, window));
}

#endif
