/* Color, tone, sharpen and the store for an 8-bit picture, with no floats after the first. The
 * result is that of the stages alone. */
#include "kernels/raw/color/formula.h"
#include "kernels/raw/fused/fused.h"
#include "kernels/raw/sharpen/fixed.h"
#include "kernels/raw/store/pack.h"
#include "kernels/raw/tone/segments.h"

#ifdef IMF_HAS_FIXED

/* Leaves each value's place on the tone curve in the newest row. */
IMF_INLINE void convert_row(const imf_fused_finish *finish, const imf_planes *in, int y,
                            const imf_fixed_rows *rows) {
    const float *source = imf_planes_at(in, 0, in->rect.x, y);
    for (int i = 0; i < in->rect.width; i += IMF_FIXED_LANES) {
        vint places[3][IMF_FIXED_VECTORS];
        IMF_UNROLL
        for (int part = 0; part < IMF_FIXED_VECTORS; part++) {
            vfloat pixel[3];
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                pixel[plane] = vf_load(source + plane * in->plane_stride + i + part * IMF_LANES);
            imf_color_pixel(&finish->color, pixel, 3);
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                places[plane][part] = imf_segments_place(&finish->tone.segments, pixel[plane]);
        }
        IMF_UNROLL
        for (int plane = 0; plane < 3; plane++)
            vx_store(rows->newest + plane * rows->stride + i, vx_narrow(places[plane]));
    }
}

IMF_INLINE void tone_row(const imf_segment_constants *k, const imf_fixed_rows *rows, int width) {
    for (int plane = 0; plane < 3; plane++) {
        int16_t *row = rows->newest + plane * rows->stride;
        for (int i = 0; i < width; i += IMF_FIXED_LANES)
            vx_store(row + i, imf_segments_at(k, vx_load(row + i)));
    }
    for (int i = 0; i < width; i += IMF_FIXED_LANES) {
        const int16_t *red = rows->newest + i;
        imf_fixed_take(
            rows, i,
            (vfixed[]){vx_load(red), vx_load(red + rows->stride), vx_load(red + 2 * rows->stride)});
    }
}

IMF_INLINE void pack(const imf_fixed_rows *rows, int i, char *out) {
    vfixed rgb[3];
    imf_fixed_sharpened(rows, i, rgb);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = vx_multiply(rgb[plane], _mm256_set1_epi16(255));
    const __m256i pairs = _mm256_packus_epi16(rgb[0], rgb[1]),
                  blues = _mm256_packus_epi16(rgb[2], rgb[2]);
    const __m256i head =
        imf_pick_bytes(pairs,
                       _mm_setr_epi8(0, 8, -1, 1, 9, -1, 2, 10, -1, 3, 11, -1, 4, 12, -1, 5)) |
        imf_pick_bytes(blues,
                       _mm_setr_epi8(-1, -1, 0, -1, -1, 1, -1, -1, 2, -1, -1, 3, -1, -1, 4, -1));
    const __m256i tail =
        imf_pick_bytes(pairs, _mm_setr_epi8(13, -1, 6, 14, -1, 7, 15, -1, 0, 0, 0, 0, 0, 0, 0, 0)) |
        imf_pick_bytes(blues, _mm_setr_epi8(-1, 5, -1, -1, 6, -1, -1, 7, 0, 0, 0, 0, 0, 0, 0, 0));
    imf_store_halves(head, tail, out);
}

/* `ahead` leads to memory that will be written soon. */
IMF_INLINE void write_row(const imf_fixed_rows *rows, int width, char *out, ptrdiff_t ahead) {
    if (width < IMF_FIXED_LANES) {
        char packed[3 * IMF_FIXED_LANES];
        pack(rows, 0, packed);
        memcpy(out, packed, 3 * (size_t)width);
        return;
    }
    for (int next = 0; next < width; next += IMF_FIXED_LANES) {
        const int i = IMF_MIN(next, width - IMF_FIXED_LANES);
        __builtin_prefetch(out + ahead + 3 * i, 1);
        pack(rows, i, out + 3 * i);
    }
}

/* Row by row of the picture, from upright pixels. A pixel is moved as four bytes, of which the next
 * one replaces the last. */
static void turn(const imf_destination *from, const imf_destination *destination) {
    const imf_rect rect = from->rect;
    const bool transposed = destination->transposed;
    const bool reversed = (transposed ? destination->step_y : destination->step_x) < 0;
    const int rows = transposed ? rect.width : rect.height,
              width = transposed ? rect.height : rect.width;
    const ptrdiff_t step = (transposed ? from->step_y : from->step_x) * (reversed ? -1 : 1);
    const ptrdiff_t row_step = transposed ? destination->step_x : destination->step_y;
    const int start = reversed ? width - 1 : 0;
    for (int row = 0; row < rows; row++) {
        const int x = rect.x + (transposed ? row : start), y = rect.y + (transposed ? start : row);
        const char *source = imf_destination_at(from, x, y);
        char *target = imf_destination_at(destination, x, y);
        for (int i = 0; i < width && row + 8 < rows; i += 16)
            __builtin_prefetch(target + 8 * row_step + 3 * i, 1);
#pragma GCC unroll 4
        for (int i = 0; i < width - 1; i++)
            memcpy(target + 3 * i, source + i * step, 4);
        memcpy(target + 3 * (width - 1), source + (width - 1) * step, 3);
    }
}

bool IMF_SIMD(imf_finish)(const imf_planes *planes, const imf_fused_finish *constants,
                          const imf_planes *scratch, void *spare) {
    /* Copies, which the compiler knows that no store changes. */
    const imf_fused_finish finish = *constants;
    const imf_planes in = *planes;
    const imf_rect rect = imf_rect_grow(in.rect, -1);
    const bool upright = imf_destination_is_upright(&finish.destination);
    const imf_destination destination =
        upright ? finish.destination : (imf_destination){spare, 3, 3 * rect.width + 1, 1, rect};
    for (int row = 0; row < in.rect.height; row++) {
        const imf_fixed_rows rows = imf_fixed_rows_at(&finish.sharpen, scratch, row);
        convert_row(&finish, &in, in.rect.y + row, &rows);
        tone_row(&finish.tone.segments, &rows, in.rect.width);
        if (row >= 2)
            write_row(&rows, rect.width, imf_destination_at(&destination, rect.x, rect.y + row - 2),
                      row + 1 < in.rect.height ? destination.step_y : 0);
    }
    if (!upright)
        turn(&destination, &finish.destination);
    return true;
}

#else

bool IMF_SIMD(imf_finish)(const imf_planes *planes, const imf_fused_finish *constants,
                          const imf_planes *scratch, void *spare) {
    (void)planes, (void)constants, (void)scratch, (void)spare;
    return false;
}

#endif
