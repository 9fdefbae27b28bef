/* The scene's light, in linear sRGB. Places are fractions of the picture's width and height. */
#ifndef IMF_PIPELINE_SIMULATE_PAINTER_H
#define IMF_PIPELINE_SIMULATE_PAINTER_H

#include "pipeline/simulate/camera_scene.h"

typedef struct {
    float r, g, b;
} imf_light;

enum { IMF_CHART_COLUMNS = 6, IMF_CHART_ROWS = 4, IMF_CHART_PATCHES = 24 };

/* The chart's patches, row by row, in 8-bit sRGB. */
extern const uint8_t imf_chart_colours[IMF_CHART_PATCHES][3];
void imf_chart_centre(int patch, double *u, double *v);

typedef struct {
    const imf_scene *scene;
    imf_light patches[IMF_CHART_PATCHES];
} imf_painter;

/* What all pixels of a column share: the tops of the hills, the trees and the meadow. */
typedef struct {
    int x;
    float far_ridge, near_ridge, trees, meadow;
} imf_painter_column;

imf_painter imf_painter_for(const imf_scene *scene);
imf_painter_column imf_painter_column_at(const imf_painter *painter, int x);
imf_light imf_paint(const imf_painter *painter, const imf_painter_column *column, int y);

/* Well-mixed bits from a place and a seed. */
static inline uint32_t imf_scene_hash(uint32_t x, uint32_t y, uint32_t seed) {
    uint32_t bits = x * 0x9e3779b1u + y * 0x85ebca77u + seed * 0xc2b2ae3du;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 13) * 0x297a2d39u;
    return bits ^ bits >> 16;
}

#endif
