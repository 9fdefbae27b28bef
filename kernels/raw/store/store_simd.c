#include "kernels/raw/store/store.h"

#include "kernels/raw/lanes.h"

typedef float four_floats __attribute__((vector_size(16), aligned(4)));

#if IMF_LANES >= 8

/* Packing saturates, so only values too large for an integer need a clamp. */
IMF_INLINE __m256i quantise_eight(const float *source, float full_scale) {
    const __m256 value = _mm256_min_ps(_mm256_set1_ps(1), _mm256_loadu_ps(source));
    return _mm256_cvtps_epi32(value * full_scale);
}

IMF_INLINE __m256i pick_bytes(__m256i bytes, __m128i order) {
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

/* Writes eight pixels, and then up to eight bytes of junk. */
IMF_INLINE void pack_vector(const float *in, ptrdiff_t plane, imf_sample_type type, char *out) {
    const float full_scale = type == IMF_U8 ? 255 : 65535;
    const __m256i red = quantise_eight(in, full_scale);
    const __m256i green = quantise_eight(in + plane, full_scale);
    const __m256i blue = quantise_eight(in + 2 * plane, full_scale);
    const __m256i pairs = _mm256_packus_epi32(red, green), rest = _mm256_packus_epi32(blue, blue);
    if (type == IMF_U8) {
        const __m256i bytes =
            pick_bytes(_mm256_packus_epi16(pairs, rest),
                       _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0));
        _mm256_storeu2_m128i((__m128i *)(out + 12), (__m128i *)out, bytes);
        return;
    }
    const __m256i head =
        pick_bytes(pairs, _mm_setr_epi8(0, 1, 8, 9, -1, -1, 2, 3, 10, 11, -1, -1, 4, 5, 12, 13)) |
        pick_bytes(rest, _mm_setr_epi8(-1, -1, -1, -1, 0, 1, -1, -1, -1, -1, 2, 3, -1, -1, -1, -1));
    const __m256i tail =
        pick_bytes(pairs, _mm_setr_epi8(-1, -1, 6, 7, 14, 15, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0)) |
        pick_bytes(rest, _mm_setr_epi8(4, 5, -1, -1, -1, -1, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0));
    _mm256_storeu2_m128i((__m128i *)(out + 16), (__m128i *)out,
                         _mm256_permute2x128_si256(head, tail, 0x20));
    _mm256_storeu2_m128i((__m128i *)(out + 40), (__m128i *)(out + 24),
                         _mm256_permute2x128_si256(head, tail, 0x31));
}

enum { PACKED_PIXELS = 8 };

#else

IMF_INLINE void pack_vector(const float *in, ptrdiff_t plane, imf_sample_type type, char *out) {
    IMF_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        const vfloat value = vf_saturate(vf_load(in + channel * plane));
        /* Adding 2^23 leaves the nearest whole number in the low bits. */
        const vint level = (vint)(value * (type == IMF_U8 ? 255.0F : 65535.0F) + 0x1p23F);
        IMF_UNROLL
        for (int lane = 0; lane < IMF_LANES; lane++) {
            if (type == IMF_U8)
                ((uint8_t *)out)[3 * lane + channel] = (uint8_t)level[lane];
            else
                ((uint16_t *)out)[3 * lane + channel] = (uint16_t)level[lane];
        }
    }
}

enum { PACKED_PIXELS = IMF_LANES };

#endif

IMF_INLINE void pack_rgb_row(const float *in, ptrdiff_t plane, int width, imf_sample_type type,
                             char *out) {
    const size_t size = 3 * imf_sample_size(type);
    int i = 0;
    for (; i + PACKED_PIXELS + 2 <= width; i += PACKED_PIXELS)
        pack_vector(in + i, plane, type, out + i * size);
    for (; i < width; i += PACKED_PIXELS) {
        uint16_t packed[3 * (PACKED_PIXELS + 2)];
        pack_vector(in + i, plane, type, (char *)packed);
        memcpy(out + i * size, packed, IMF_MIN(width - i, PACKED_PIXELS) * size);
    }
}

static void pack_any_row(const imf_planes *in, const float *row, const imf_sink *sink, char *out) {
    const bool clamp = sink->clamp || sink->type != IMF_F32;
    for (int channel = 0; channel < in->count; channel++) {
        for (int i = 0; i < in->rect.width; i++) {
            const float found = row[channel * in->plane_stride + i];
            const float value = clamp ? IMF_CLAMP(found, 0, 1) : found;
            const int place = i * in->count + channel;
            if (sink->type == IMF_F32)
                ((float *)out)[place] = value;
            else if (sink->type == IMF_U16)
                ((uint16_t *)out)[place] = (uint16_t)(value * 65535 + 0.5F);
            else
                ((uint8_t *)out)[place] = (uint8_t)(value * 255 + 0.5F);
        }
    }
}

/* Packs planes whose rows run as the picture's do. */
static void pack_rows(const imf_planes *in, const imf_sink *sink, char *out, ptrdiff_t row_step) {
    for (int y = 0; y < in->rect.height; y++) {
        const float *row = in->data + y * in->stride;
        if (in->count != 3 || sink->type == IMF_F32)
            pack_any_row(in, row, sink, out + y * row_step);
        else if (sink->type == IMF_U8)
            pack_rgb_row(row, in->plane_stride, in->rect.width, IMF_U8, out + y * row_step);
        else
            pack_rgb_row(row, in->plane_stride, in->rect.width, IMF_U16, out + y * row_step);
    }
}

/* out[x][y] = in[y][x] */
static void transpose(const float *in, ptrdiff_t in_stride, int width, int height, float *out,
                      ptrdiff_t out_stride) {
    const int whole_width = width / 4 * 4, whole_height = height / 4 * 4;
    for (int x = 0; x < whole_width; x += 4) {
        for (int y = 0; y < whole_height; y += 4) {
            four_floats rows[4];
            IMF_UNROLL
            for (int i = 0; i < 4; i++)
                rows[i] = *(const four_floats *)(in + (y + i) * in_stride + x);
#ifdef __x86_64__
            _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
            IMF_UNROLL
            for (int i = 0; i < 4; i++)
                *(four_floats *)(out + (x + i) * out_stride + y) = rows[i];
#else
            for (int i = 0; i < 4; i++)
                *(four_floats *)(out + (x + i) * out_stride + y) =
                    (four_floats){rows[0][i], rows[1][i], rows[2][i], rows[3][i]};
#endif
        }
    }
    for (int y = 0; y < height; y++)
        for (int x = y < whole_height ? whole_width : 0; x < width; x++)
            out[x * out_stride + y] = in[y * in_stride + x];
}

static void mirror(const float *restrict in, int width, float *restrict out) {
    for (int x = 0; x < width; x++)
        out[x] = in[width - 1 - x];
}

/* Lays the planes out again, so that their rows run as the picture's do. */
static void turn(const imf_planes *in, bool transposed, bool reversed, const imf_planes *out) {
    const int width = in->rect.width, height = in->rect.height;
    for (int plane = 0; plane < in->count; plane++) {
        const float *source = in->data + plane * in->plane_stride;
        float *target = out->data + plane * out->plane_stride;
        if (transposed && reversed)
            transpose(source + (height - 1) * in->stride, -in->stride, width, height, target,
                      out->stride);
        else if (transposed)
            transpose(source, in->stride, width, height, target, out->stride);
        for (int y = 0; y < height && !transposed; y++)
            mirror(source + y * in->stride, width, target + y * out->stride);
    }
}

static void copy_planes(const imf_planes *in, const imf_sink *sink) {
    for (int plane = 0; plane < in->count; plane++)
        for (int y = in->rect.y; y < in->rect.y + in->rect.height; y++)
            memcpy(imf_sink_at(sink, in->rect.x, y) + plane * sink->step_channel,
                   imf_planes_at(in, plane, in->rect.x, y), in->rect.width * sizeof(float));
}

void IMF_SIMD(imf_store)(const imf_planes *in, const imf_sink *sink, float *spare) {
    if (sink->planar) {
        copy_planes(in, sink);
        return;
    }
    const imf_rect rect = in->rect;
    const bool transposed = sink->transposed;
    const ptrdiff_t pixel_step = transposed ? sink->step_y : sink->step_x;
    const ptrdiff_t row_step = transposed ? sink->step_x : sink->step_y;
    char *first = imf_sink_at(sink, rect.x, rect.y);
    if (!transposed && pixel_step > 0) {
        pack_rows(in, sink, first, row_step);
        return;
    }
    const imf_rect sides = transposed ? (imf_rect){0, 0, rect.height, rect.width} : rect;
    const imf_planes turned = imf_planes_over(spare, sides, in->count);
    turn(in, transposed, pixel_step < 0, &turned);
    pack_rows(&turned, sink, first + (pixel_step < 0 ? (sides.width - 1) * pixel_step : 0),
              row_step);
}
