/* Color, tone, sharpen and the store for an 8-bit picture, with no floats after the first. The
 * result is that of the stages alone. */
#include "kernels/raw/color/formula.h"
#include "kernels/raw/fused/fused.h"
#include "kernels/raw/sharpen/fixed.h"
#include "kernels/raw/store/pack.h"
#include "kernels/raw/tone/segments.h"

#ifdef IMF_HAS_FIXED

IMF_INLINE void convert_row(const imf_color_constants *k, const imf_planes *in, int y,
                            imf_linear_pixels *linear) {
    const float *source = imf_planes_at(in, 0, in->rect.x, y);
    for (int i = 0; i < in->rect.width; i += IMF_FIXED_LANES, linear++) {
        vfloat pixels[IMF_FIXED_VECTORS][3];
        IMF_UNROLL
        for (int j = 0; j < 3 * IMF_FIXED_VECTORS; j++)
            pixels[j / 3][j % 3] =
                vf_load(source + j % 3 * in->plane_stride + i + j / 3 * IMF_LANES);
        const vint bright = (imf_highest(pixels[0], 3) > 1) | (imf_highest(pixels[1], 3) > 1);
        if (k->highlights.pending && __builtin_expect(vi_any(bright), 0)) {
            imf_highlight_rebuild(&k->highlights, pixels[0], 3);
            imf_highlight_rebuild(&k->highlights, pixels[1], 3);
        }
        IMF_UNROLL
        for (int part = 0; part < IMF_FIXED_VECTORS; part++) {
            imf_color_mix(k, pixels[part], 3);
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                linear->rgb[part][plane] = pixels[part][plane];
            linear->extremes[part] = imf_extremes_of(pixels[part]);
        }
    }
}

/* In several short loops, of which a processor can overlap more rounds than of one long one. The
 * fading waits where the newest luma will be. */
IMF_INLINE void tone_row(const imf_tone_constants *k, imf_linear_pixels *linear,
                         const imf_fixed_rows *rows, int width) {
    const int count = IMF_DIV_UP(width, IMF_FIXED_LANES);
    for (int n = 0; n < count; n++)
        vx_store(rows->luma[2] + n * IMF_FIXED_LANES, imf_segments_look(k, &linear[n]));
    for (int n = 0; n < count; n++) {
        IMF_UNROLL
        for (int plane = 0; plane < 3; plane++)
            vx_store(rows->newest + plane * rows->stride + n * IMF_FIXED_LANES,
                     imf_segments_place(&k->segments, &linear[n], plane));
    }
    for (int plane = 0; plane < 3; plane++) {
        int16_t *row = rows->newest + plane * rows->stride;
        for (int i = 0; i < width; i += IMF_FIXED_LANES)
            vx_store(row + i, imf_segments_at(&k->segments, vx_load(row + i)));
    }
    for (int i = 0; i < width; i += IMF_FIXED_LANES) {
        const int16_t *red = rows->newest + i;
        vfixed rgb[3] = {vx_load(red), vx_load(red + rows->stride),
                         vx_load(red + 2 * rows->stride)};
        imf_segments_fade(rgb, vx_load(rows->luma[2] + i));
        imf_fixed_take(rows, i, rgb);
    }
}

IMF_INLINE vfixed pick_bytes(vfixed bytes, __m128i order) {
    return IMF_X86(shuffle_epi8)(bytes, vx_repeat(order));
}

IMF_INLINE void pack(const imf_fixed_rows *rows, int i, char *out) {
    vfixed rgb[3];
    imf_fixed_sharpened(rows, i, rgb);
    IMF_UNROLL
    for (int plane = 0; plane < 3; plane++)
        rgb[plane] = vx_multiply(rgb[plane], IMF_X86(set1_epi16)(255));
    const vfixed pairs = IMF_X86(packus_epi16)(rgb[0], rgb[1]);
    const vfixed blues = IMF_X86(packus_epi16)(rgb[2], rgb[2]);
    const vfixed head =
        pick_bytes(pairs, _mm_setr_epi8(0, 8, -1, 1, 9, -1, 2, 10, -1, 3, 11, -1, 4, 12, -1, 5)) |
        pick_bytes(blues, _mm_setr_epi8(-1, -1, 0, -1, -1, 1, -1, -1, 2, -1, -1, 3, -1, -1, 4, -1));
    const vfixed tail =
        pick_bytes(pairs, _mm_setr_epi8(13, -1, 6, 14, -1, 7, 15, -1, 0, 0, 0, 0, 0, 0, 0, 0)) |
        pick_bytes(blues, _mm_setr_epi8(-1, 5, -1, -1, 6, -1, -1, 7, 0, 0, 0, 0, 0, 0, 0, 0));
#if IMF_LANES == 16 /* each quarter has 16 bytes in `head` and 8 in `tail` */
    const __m512i first = _mm512_setr_epi64(0, 1, 8, 2, 3, 10, 4, 5);
    const __m512i rest = _mm512_setr_epi64(12, 6, 7, 14, 0, 0, 0, 0);
    _mm512_storeu_si512(out, _mm512_permutex2var_epi64(head, first, tail));
    _mm256_storeu_si256((__m256i *)(out + 64),
                        _mm512_castsi512_si256(_mm512_permutex2var_epi64(head, rest, tail)));
#else
    imf_store_halves(head, tail, out);
#endif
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
        for (int part = 0; part < IMF_FIXED_LANES; part += 16)
            __builtin_prefetch(out + ahead + 3 * (i + part), 1);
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
    imf_linear_pixels *linear =
        (imf_linear_pixels *)(scratch->data + IMF_FIXED_SCRATCH_ROWS * scratch->stride);
    for (int row = 0; row < in.rect.height; row++) {
        const imf_fixed_rows rows = imf_fixed_rows_at(&finish.sharpen, scratch, row);
        convert_row(&finish.color, &in, in.rect.y + row, linear);
        tone_row(&finish.tone, linear, &rows, in.rect.width);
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
