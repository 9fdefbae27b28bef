#include "pipeline/simulate/painter.h"

#include <math.h>

/* The published sRGB values of the classic 24-patch chart of McCamy, Marcus and Davidson. */
const uint8_t imf_chart_colours[IMF_CHART_PATCHES][3] = {
    {115, 82, 68},   {194, 150, 130}, {98, 122, 157}, {87, 108, 67},   {133, 128, 177},
    {103, 189, 170}, {214, 126, 44},  {80, 91, 166},  {193, 90, 99},   {94, 60, 108},
    {157, 188, 64},  {224, 163, 46},  {56, 61, 150},  {70, 148, 73},   {175, 54, 60},
    {231, 199, 31},  {187, 86, 149},  {8, 133, 161},  {243, 243, 242}, {200, 200, 200},
    {160, 160, 160}, {122, 122, 121}, {85, 85, 85},   {52, 52, 52}};

/* The board holds the patches, with the ramp as one more row under them. */
static const float chart_left = 0.08f, chart_top = 0.52f, cell_width = 0.055f, cell_height = 0.08f;

void imf_chart_centre(int patch, double *u, double *v) {
    const int row = patch / IMF_CHART_COLUMNS, column = patch % IMF_CHART_COLUMNS;
    *u = chart_left + (column + 0.5) * cell_width;
    *v = chart_top + (row + 0.5) * cell_height;
}

static float linear_of(float encoded) {
    return encoded <= 0.04045f ? encoded / 12.92f : powf((encoded + 0.055f) / 1.055f, 2.4f);
}

imf_painter imf_painter_for(const imf_scene *scene) {
    imf_painter painter = {scene};
    for (int i = 0; i < IMF_CHART_PATCHES; i++) {
        const uint8_t *colour = imf_chart_colours[i];
        painter.patches[i] =
            (imf_light){linear_of(colour[0] / 255.0f), linear_of(colour[1] / 255.0f),
                        linear_of(colour[2] / 255.0f)};
    }
    return painter;
}

/* ---- Brushes ---- */

IMF_INLINE float unit(float value) {
    return IMF_CLAMP(value, 0.0f, 1.0f);
}

IMF_INLINE imf_light mix(imf_light a, imf_light b, float amount) {
    const float t = unit(amount);
    return (imf_light){a.r + t * (b.r - a.r), a.g + t * (b.g - a.g), a.b + t * (b.b - a.b)};
}

IMF_INLINE imf_light shade(imf_light light, float gain) {
    gain = IMF_MAX(gain, 0.08f);
    return (imf_light){light.r * gain, light.g * gain, light.b * gain};
}

IMF_INLINE imf_light grey(float level) {
    return (imf_light){level, level, level};
}

IMF_INLINE float lattice(int x, int y, uint32_t seed) {
    return (float)(int32_t)imf_scene_hash(x, y, seed) * 0x1p-31f;
}

/* Smooth noise from -1 to 1, with features one unit apart. Coordinates are not negative. */
IMF_INLINE float noise(float x, float y, uint32_t seed) {
    const int column = (int)x, row = (int)y;
    float s = x - (float)column, t = y - (float)row;
    s = s * s * (3 - 2 * s);
    t = t * t * (3 - 2 * t);
    const float top = (1 - s) * lattice(column, row, seed) + s * lattice(column + 1, row, seed);
    const float bottom =
        (1 - s) * lattice(column, row + 1, seed) + s * lattice(column + 1, row + 1, seed);
    return top + t * (bottom - top);
}

/* Each octave is skewed against the last, which hides the lattice. */
IMF_INLINE float fractal(float x, float y, int octaves, float decay, uint32_t seed) {
    float sum = 0, weight = 1;
    for (int i = 0; i < octaves; i++) {
        sum += weight * noise(x, y, seed + i);
        const float skewed = 2.2f * x + 0.5f * y;
        y = 0.2f * x + 2.3f * y;
        x = skewed;
        weight *= decay;
    }
    return sum;
}

/* ---- The landscape ---- */

typedef struct {
    float x, y; /* pixels */
    float u, v; /* fractions of the picture */
    float width, height;
    uint32_t seed;
} place;

static const imf_light haze = {0.50f, 0.58f, 0.70f};

imf_painter_column imf_painter_column_at(const imf_painter *painter, int x) {
    const float u = ((float)x + 0.5f) / (float)painter->scene->width;
    const uint32_t seed = painter->scene->seed * 256;
    return (imf_painter_column){x, 0.27f + 0.06f * fractal(4 * u, 0, 8, 0.45f, seed + 10),
                                0.37f + 0.04f * fractal(3 * u, 0, 8, 0.45f, seed + 20),
                                0.45f + 0.014f * fractal(24 * u, 0, 6, 0.62f, seed + 30),
                                0.57f + 0.01f * fractal(3 * u, 0, 2, 0.5f, seed + 40)};
}

static imf_light sky(const place *p) {
    const float cloud = fractal(4 * p->u, 14 * p->v, 5, 0.5f, p->seed + 50);
    const float dx = (p->u - 0.8f) * p->width / p->height, dy = p->v - 0.1f;
    const float glow = 4e-4f / (dx * dx + dy * dy + 1e-5f); /* the sun clips */
    imf_light light = mix((imf_light){0.07f, 0.18f, 0.52f}, haze, p->v / 0.36f);
    light = mix(light, grey(0.72f - 0.12f * cloud), 1.3f * (cloud - 0.1f));
    return (imf_light){light.r + glow, light.g + 0.9f * glow, light.b + 0.65f * glow};
}

static imf_light hill(const place *p, float depth, float distance) {
    const float rock = fractal(30 * p->u, 26 * p->v, 4, 0.7f, p->seed + 60) +
                       0.6f * noise(p->x / 2.3f, p->y / 2.3f, p->seed + 70);
    imf_light light = mix((imf_light){0.04f, 0.08f, 0.03f}, (imf_light){0.17f, 0.14f, 0.11f},
                          distance + 0.35f * rock);
    if (distance > 0.5f) /* snow */
        light = mix(light, grey(0.75f), 3 * (rock * 0.5f + (0.275f - p->v) * 22));
    return mix(shade(light, 1 + 0.3f * rock), haze, 0.42f * distance + 0.8f * depth * distance);
}

static imf_light foliage(const place *p, float height_above_meadow) {
    const float crowns = fractal(45 * p->u, 36 * p->v, 2, 0.7f, p->seed + 80);
    const float leaves = fractal(p->x / 5, p->y / 5, 2, 0.8f, p->seed + 90);
    const imf_light tint = mix((imf_light){0.035f, 0.09f, 0.02f}, (imf_light){0.20f, 0.12f, 0.015f},
                               1.6f * noise(22 * p->u, 14 * p->v, p->seed + 100) - 0.2f);
    return shade(tint, (0.3f + unit(0.5f + crowns + 1.2f * leaves)) *
                           unit(0.3f + 16 * height_above_meadow));
}

/* At most one flower in each cell of a grid. */
static imf_light add_flower(const place *p, imf_light light) {
    static const imf_light petals[4] = {
        {0.62f, 0.025f, 0.02f}, {0.75f, 0.55f, 0.03f}, {0.7f, 0.7f, 0.66f}, {0.16f, 0.12f, 0.55f}};
    const float x = 90 * p->u, y = 90 * p->y / p->width;
    const uint32_t bits = imf_scene_hash((int)x, (int)y, p->seed + 140);
    if (bits % 16 >= 4)
        return light;
    const float dx = x - (float)(int)x - 0.25f - (float)(bits >> 8 & 255) / 512;
    const float dy = 1.3f * (y - (float)(int)y - 0.25f - (float)(bits >> 16 & 255) / 512);
    const float radius = 0.45f * (p->v - 0.52f);
    return mix(light, petals[bits % 4], (radius - sqrtf(dx * dx + dy * dy)) * p->width / 120);
}

static imf_light meadow(const place *p) {
    const float patches = fractal(7 * p->u, 22 * p->v, 2, 0.6f, p->seed + 110);
    const float lean = 6 * (1 + noise(p->x / 37, p->y / 29, p->seed + 120));
    const float blades = noise((p->x + lean) / 1.9f, p->y / 13, p->seed + 121) +
                         0.8f * noise(p->x / 11, p->y / 17, p->seed + 122);
    const imf_light tint = mix((imf_light){0.06f, 0.15f, 0.02f}, (imf_light){0.22f, 0.24f, 0.04f},
                               0.45f + 0.45f * patches);
    return add_flower(p, shade(tint, 1 + (p->v - 0.35f) * 1.1f * blades));
}

static imf_light layer_at(const place *p, const imf_painter_column *column, int layer) {
    switch (layer) {
    case 0:
        return sky(p);
    case 1:
        return hill(p, p->v - column->far_ridge, 1);
    case 2:
        return hill(p, p->v - column->near_ridge, 0.35f);
    case 3:
        return foliage(p, column->meadow - p->v);
    default:
        return meadow(p);
    }
}

/* The nearest layer that reaches the place, blended along its edge with what lies behind. */
static imf_light landscape(const place *p, const imf_painter_column *column) {
    const float tops[] = {-1, column->far_ridge, column->near_ridge, column->trees, column->meadow};
    int layer = 4;
    while (p->v < tops[layer])
        layer--;
    const float cover = (p->v - tops[layer]) * p->height / 1.5f;
    const imf_light light = layer_at(p, column, layer);
    return layer > 0 && cover < 1 ? mix(layer_at(p, column, layer - 1), light, cover) : light;
}

/* ---- The targets ---- */

/* How much of the pixel lies inside a box; sizes are in cells. Edges are as soft as a lens's. */
static float inside(const place *p, float dx, float dy, float half_width, float half_height) {
    const float across = (half_width - fabsf(dx)) * cell_width * p->width;
    const float down = (half_height - fabsf(dy)) * cell_height * p->height;
    return unit(0.5f + IMF_MIN(across, down) / 1.5f);
}

static imf_light chart(const imf_painter *painter, const place *p, float x, float y) {
    const imf_light board = grey(0.015f);
    const int column = IMF_CLAMP((int)x, 0, IMF_CHART_COLUMNS - 1);
    if (y >= IMF_CHART_ROWS)
        return mix(board, grey(linear_of(unit((x - 0.25f) / 5.5f))),
                   inside(p, x - 3, y - 4.5f, 2.92f, 0.42f));
    const int row = IMF_MAX((int)y, 0);
    return mix(board, painter->patches[row * IMF_CHART_COLUMNS + column],
               inside(p, x - (float)column - 0.5f, y - (float)row - 0.5f, 0.42f, 0.42f));
}

/* A Siemens star, which fades where its spokes come closer than the pixels. */
static imf_light add_star(const place *p, imf_light light) {
    enum { SPOKES = 48 };
    const float dx = p->x - 0.78f * p->width, dy = p->y - 0.74f * p->height;
    const float radius = 0.15f * IMF_MIN(p->width, p->height), distance = sqrtf(dx * dx + dy * dy);
    if (distance > radius + 1)
        return light;
    const float period = 2 * (float)IMF_PI * distance / SPOKES;
    const float wave =
        sinf(SPOKES * atan2f(dy, dx)) * IMF_MAX(period / 8, 1) * unit(period / 2 - 1);
    const imf_light star = mix(grey(0.03f), grey(0.7f), 0.5f + 0.5f * wave);
    const imf_light rimmed = mix(star, grey(0.015f), (distance - 0.96f * radius) / 1.5f);
    return mix(light, rimmed, (radius - distance) / 1.5f + 0.5f);
}

imf_light imf_paint(const imf_painter *painter, const imf_painter_column *column, int y) {
    place p = {(float)column->x + 0.5f, (float)y + 0.5f, .width = (float)painter->scene->width,
               .height = (float)painter->scene->height, .seed = painter->scene->seed * 256};
    p.u = p.x / p.width;
    p.v = p.y / p.height;
    const float chart_x = (p.u - chart_left) / cell_width,
                chart_y = (p.v - chart_top) / cell_height;
    const float cover = inside(&p, chart_x - 3, chart_y - 2.5f, 3.12f, 2.62f);
    const imf_light behind = cover < 1 ? add_star(&p, landscape(&p, column)) : grey(0);
    return cover > 0 ? mix(behind, chart(painter, &p, chart_x, chart_y), cover) : behind;
}
