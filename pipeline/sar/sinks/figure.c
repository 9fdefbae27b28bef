#include "pipeline/sar/sinks/figure.h"

#include <math.h>
#include <stdlib.h>

#include "io/number_text.h"
#include "pipeline/core/data.h"
#include "pipeline/sar/sinks/canvas.h"

enum { SHADES = 256, SMALLEST_WITH_AXES = 320, GAP = 4, TICK = 6 };
enum { LEFT_MARGIN = 104, RIGHT_MARGIN = 32, TOP_MARGIN = 36, BOTTOM_MARGIN = 60 };
enum { BAR_WIDTH = 20, BAR_MARGIN = 72 };

static const uint8_t black[3], white[3] = {255, 255, 255};

/* A view along one axis. */
typedef struct {
    int across, up;               /* the axes that it shows */
    const uint16_t *levels;       /* rows from the bottom up */
    int left, top, width, height; /* on the canvas */
    bool downward;                /* the upright axis grows that way */
} panel;

typedef struct imf_figure {
    imf_axis axes[3];
    int width, height, threads;
    imf_display display;
    panel panels[3];
    int panel_count;
    bool framed, linear;
    uint8_t palette[SHADES][3];
    uint8_t shades[IMF_LEVEL_COUNT];
    size_t histogram[IMF_LEVEL_COUNT];
    uint16_t projections[]; /* of a volume */
} drawing;

/* Interpolates between the colours of a map in data/colour_maps/. */
static void set_palette(drawing *d, const char *name) {
    const size_t line_bytes = sizeof "RRGGBB";
    const imf_data_file *map = imf_data_find("colour_maps/%s.txt", name);
    const int anchors = (int)(map->size / line_bytes);
    for (int shade = 0; shade < SHADES; shade++) {
        const double place = shade * (anchors - 1.0) / (SHADES - 1);
        const int below = IMF_MIN((int)place, anchors - 2);
        char *next;
        const long lower = strtol(map->bytes + below * line_bytes, &next, 16);
        const long upper = strtol(next, NULL, 16);
        for (int channel = 0; channel < 3; channel++) {
            const int from = (uint8_t)(lower >> (16 - 8 * channel)),
                      to = (uint8_t)(upper >> (16 - 8 * channel));
            d->palette[shade][channel] = (uint8_t)lround(from + (to - from) * (place - below));
        }
    }
}

static void project(drawing *d, const uint16_t *levels) {
    const size_t nx = d->axes[0].count, ny = d->axes[1].count, nz = d->axes[2].count;
    uint16_t *xy = d->projections, *xz = xy + nx * ny, *yz = xz + nx * nz;
    for (size_t row = 0; row < ny * nz; row++, levels += nx) {
        uint16_t *above = xy + row % ny * nx, *front = xz + row / ny * nx, brightest = 0;
        for (size_t x = 0; x < nx; x++) {
            above[x] = IMF_MAX(above[x], levels[x]);
            front[x] = IMF_MAX(front[x], levels[x]);
            brightest = IMF_MAX(brightest, levels[x]);
        }
        yz[row] = brightest;
    }
    d->panels[0] = (panel){0, 1, xy};
    d->panels[1] = (panel){0, 2, xz};
    d->panels[2] = (panel){1, 2, yz};
    d->panel_count = 3;
}

/* A slice through one value of an axis needs no projection. */
static void choose_panels(drawing *d, const uint16_t *levels, bool solid) {
    const bool flat = d->axes[2].count == 1, by_x = flat || d->axes[0].count > 1;
    d->panels[0] = (panel){by_x ? 0 : 1, flat ? 1 : 2, levels};
    d->panel_count = 1;
    if (solid)
        project(d, levels);
}

/* With axes, a small image is enlarged, and a metre is as long one way as the other within reason.
 */
static void size_panel(const drawing *d, panel *p) {
    const imf_axis shown[2] = {d->axes[p->across], d->axes[p->up]};
    double sizes[2] = {(double)shown[0].count, (double)shown[1].count};
    if (d->framed) {
        const double stretch = IMF_CLAMP(shown[1].step / shown[0].step, 1.0 / 16, 16);
        sizes[stretch > 1] *= round(fmax(stretch, 1 / stretch));
        const double zoom = ceil(SMALLEST_WITH_AXES / fmax(sizes[0], sizes[1]));
        for (int i = 0; i < 2; i++)
            sizes[i] = fmin(fmax(sizes[i] * zoom, SMALLEST_WITH_AXES / 4.0), 1 << 28);
    }
    p->width = (int)sizes[0];
    p->height = (int)sizes[1];
}

static void lay_out(drawing *d, imf_picture *canvas) {
    for (panel *p = d->panels; p < d->panels + d->panel_count; p++) {
        size_panel(d, p);
        p->left = canvas->width + (d->framed ? LEFT_MARGIN : p > d->panels ? GAP : 0);
        canvas->width = p->left + p->width + (d->framed ? RIGHT_MARGIN : 0);
        canvas->height = IMF_MAX(canvas->height, p->height + (d->framed ? TOP_MARGIN : 0));
    }
    for (panel *p = d->panels; p < d->panels + d->panel_count; p++)
        p->top = canvas->height - p->height;
    canvas->width += d->framed ? BAR_WIDTH + BAR_MARGIN : 0;
    canvas->height += d->framed ? BOTTOM_MARGIN : 0;
    canvas->stride = (size_t)canvas->width * (size_t)canvas->channels;
}

static void paint_row(const drawing *d, const panel *p, const imf_canvas *canvas, int y) {
    const size_t columns = d->axes[p->across].count, rows = d->axes[p->up].count;
    const size_t width = (size_t)p->width;
    const uint16_t *levels = p->levels + (size_t)(p->downward ? y : p->height - 1 - y) * rows /
                                             (size_t)p->height * columns;
    uint8_t *target = (uint8_t *)imf_picture_row(&canvas->band, p->top + y - canvas->first_row) +
                      p->left * canvas->band.channels;
    for (size_t x = 0; x < width; x++) {
        const uint8_t shade = d->shades[levels[width == columns ? x : x * columns / width]];
        if (canvas->band.channels == 1)
            target[x] = shade;
        else
            memcpy(target + 3 * x, d->palette[shade], 3);
    }
}

/* A scale from `low` to `high` along `length` pixels, rightwards or upwards from (x, y). */
typedef struct {
    int x, y, length;
    enum { BELOW, ON_LEFT, ON_RIGHT } side;
    double low, high;
    bool reversed;
} ruler;

static void draw_tick(const imf_canvas *canvas, ruler r, double value) {
    const int along = (int)fmin((value - r.low) / (r.high - r.low) * r.length, r.length - 1);
    const imf_number_text label = imf_write_number(value + 0.0, 7);
    const int width = (int)strlen(label.text) * IMF_GLYPH_WIDTH;
    if (r.side == BELOW) {
        imf_canvas_fill(canvas, r.x + along, r.y, 1, TICK, black);
        imf_canvas_text(canvas, r.x + along - width / 2, r.y + TICK + GAP, label.text);
        return;
    }
    const int y = r.reversed ? r.y - r.length + along : r.y - 1 - along;
    imf_canvas_fill(canvas, r.side == ON_LEFT ? r.x - TICK : r.x, y, TICK, 1, black);
    imf_canvas_text(canvas, r.side == ON_LEFT ? r.x - TICK - GAP - width : r.x + TICK + GAP,
                    y - IMF_GLYPH_HEIGHT / 2, label.text);
}

static void draw_ruler(const imf_canvas *canvas, ruler r) {
    const double least = (r.high - r.low) * (r.side == BELOW ? 84 : 48) / r.length;
    const double power = pow(10, floor(log10(least)));
    const double step = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    const double first = ceil(r.low / step);
    for (int i = 0; i < r.length && (first + i) * step <= r.high; i++)
        draw_tick(canvas, r, (first + i) * step);
}

static void draw_axes(const drawing *d, const panel *p, const imf_canvas *canvas) {
    const int bottom = p->top + p->height;
    for (int i = 0; i < 2; i++) {
        const int shown = i ? p->up : p->across;
        const imf_axis axis = d->axes[shown];
        const double low = axis.first - axis.step / 2;
        draw_ruler(canvas, (ruler){p->left, bottom, i ? p->height : p->width, i ? ON_LEFT : BELOW,
                                   low, low + axis.step * (double)axis.count, p->downward});
        const char title[] = {"xyz"[shown], ' ', '(', 'm', ')', 0};
        imf_canvas_text(canvas, p->left + (i ? 0 : p->width / 2) - 5 * IMF_GLYPH_WIDTH / 2,
                        i ? p->top - 2 * IMF_GLYPH_HEIGHT : bottom + BOTTOM_MARGIN - 24, title);
    }
}

/* As a share of white's. */
static double magnitude_of(double db, imf_display display) {
    return pow(10, (db - display.white) / 20);
}

static void draw_bar(const drawing *d, imf_display display, const imf_canvas *canvas) {
    const int left = d->width - BAR_WIDTH - BAR_MARGIN, bottom = d->height - BOTTOM_MARGIN;
    const int height = bottom - TOP_MARGIN;
    imf_canvas_fill(canvas, left - 1, TOP_MARGIN - 1, BAR_WIDTH + 2, height + 2, black);
    for (int y = 0; y < height; y++)
        imf_canvas_fill(canvas, left, bottom - 1 - y, BAR_WIDTH, 1,
                        d->palette[(int64_t)y * SHADES / height]);
    draw_ruler(canvas,
               (ruler){left + BAR_WIDTH, bottom, height, ON_RIGHT,
                       d->linear ? 100 * magnitude_of(display.black, display) : display.black,
                       d->linear ? 100 : display.white});
    imf_canvas_text(canvas, left, TOP_MARGIN - 2 * IMF_GLYPH_HEIGHT, d->linear ? "%" : "dB");
}

static imf_display set_shades(drawing *d, const imform_options *options) {
    for (const panel *p = d->panels; p < d->panels + d->panel_count; p++)
        for (size_t i = 0; i < d->axes[p->across].count * d->axes[p->up].count; i++)
            d->histogram[p->levels[i]]++;
    imf_display display = imf_choose_display(options, d->histogram);
    if (d->linear && !imf_option_given(options, "dynamic-range"))
        display.black = -INFINITY;
    const double darkest = magnitude_of(display.black, display);
    for (size_t level = 1; level < IMF_LEVEL_COUNT; level++) {
        const double db = imf_level_db(level);
        const double share = d->linear ? (magnitude_of(db, display) - darkest) / (1 - darkest)
                                       : (db - display.black) / (display.white - display.black);
        d->shades[level] = (uint8_t)(IMF_CLAMP(share, 0, 1) * (SHADES - 1) + 0.5);
    }
    return display;
}

void imf_figure_paint(const drawing *d, int first_row, const imf_picture *band) {
    const imf_canvas *canvas = &(imf_canvas){*band, first_row};
    if (d->framed || d->panel_count > 1)
        imf_canvas_fill(canvas, 0, 0, d->width, d->height, d->framed ? white : black);
    for (const panel *p = d->panels; p < d->panels + d->panel_count; p++) {
        const int end = IMF_MIN(first_row + band->height - p->top, p->height);
#pragma omp parallel for num_threads(d->threads)
        for (int y = IMF_MAX(first_row - p->top, 0); y < end; y++)
            paint_row(d, p, canvas, y);
        if (d->framed)
            draw_axes(d, p, canvas);
        else if (p > d->panels)
            imf_canvas_fill(canvas, p->left - GAP, 0, GAP, d->height, d->palette[SHADES / 4]);
    }
    if (d->framed)
        draw_bar(d, d->display, canvas);
}

imf_status imf_figure_create(imf_figure **figure, const imf_run *run, const imf_detected *detected,
                             imf_picture *shape, imf_display *display, imf_error *error) {
    const size_t nx = detected->axes[0].count, ny = detected->axes[1].count,
                 nz = detected->axes[2].count;
    const bool solid = nx > 1 && ny > 1 && nz > 1;
    const int64_t map = imf_option_integer(run->options, "color-map");
    *shape = (imf_picture){.channels = map == 0 ? 1 : 3, .type = IMF_U8};
    drawing *d = *figure =
        calloc(1, sizeof *d + (solid ? nx * ny + (nx + ny) * nz : 0) * sizeof(uint16_t));
    if (!d)
        return IMF_FAIL_MEMORY(error);
    memcpy(d->axes, detected->axes, sizeof d->axes);
    d->threads = run->threads;
    d->framed = imf_option_flag(run->options, "axes");
    d->linear = imf_option_integer(run->options, "scale") == 1;
    set_palette(d, imf_option_text(run->options, "color-map"));
    choose_panels(d, detected->levels, solid);
    for (panel *p = d->panels + solid; p < d->panels + d->panel_count; p++)
        p->downward = imf_option_flag(run->options, "depth-down");
    *display = d->display = set_shades(d, run->options);
    lay_out(d, shape);
    d->width = shape->width;
    d->height = shape->height;
    return IMF_OK;
}

void imf_figure_free(imf_figure *figure) {
    free(figure);
}
