#include "kernels/raw/store/store.h"

#include "kernels/raw/store/pack.h"

typedef float four_floats __attribute__((vector_size(16), aligned(4)));

IMF_INLINE void pack_rgb_row(const float *in, ptrdiff_t plane, int width, imf_sample_type type,
                             char *out, ptrdiff_t ahead) {
    for (int i = 0; i < width; i += IMF_LANES) {
        const vfloat rgb[3] = {vf_load(in + i), vf_load(in + plane + i),
                               vf_load(in + 2 * plane + i)};
        /* A tile's rows are too short for the processor to see the pattern. */
        __builtin_prefetch(out + ahead + 3 * imf_sample_size(type) * i, 1);
        imf_pack_into_row(rgb, type, out, i, width);
    }
}

static void pack_any_row(const imf_planes *in, const float *row, const imf_destination *destination,
                         char *out) {
    const bool clamp = destination->clamp || destination->type != IMF_F32;
    for (int channel = 0; channel < in->count; channel++) {
        for (int i = 0; i < in->rect.width; i++) {
            const float found = row[channel * in->plane_stride + i];
            const float value = clamp ? IMF_CLAMP(found, 0, 1) : found;
            const int place = i * in->count + channel;
            if (destination->type == IMF_F32)
                ((float *)out)[place] = value;
            else if (destination->type == IMF_U16)
                ((uint16_t *)out)[place] = (uint16_t)(value * 65535 + 0.5F);
            else
                ((uint8_t *)out)[place] = (uint8_t)(value * 255 + 0.5F);
        }
    }
}

/* Packs planes whose rows run as the picture's do. */
static void pack_rows(const imf_planes *in, const imf_destination *destination, char *out,
                      ptrdiff_t row_step) {
    for (int y = 0; y < in->rect.height; y++) {
        const float *row = in->data + y * in->stride;
        const ptrdiff_t ahead = y + 4 < in->rect.height ? 4 * row_step : 0;
        if (in->count != 3 || destination->type == IMF_F32)
            pack_any_row(in, row, destination, out + y * row_step);
        else if (destination->type == IMF_U8)
            pack_rgb_row(row, in->plane_stride, in->rect.width, IMF_U8, out + y * row_step, ahead);
        else
            pack_rgb_row(row, in->plane_stride, in->rect.width, IMF_U16, out + y * row_step, ahead);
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

static void copy_planes(const imf_planes *in, const imf_destination *destination) {
    for (int plane = 0; plane < in->count; plane++)
        for (int y = in->rect.y; y < in->rect.y + in->rect.height; y++)
            memcpy(imf_destination_at(destination, in->rect.x, y) +
                       plane * destination->step_channel,
                   imf_planes_at(in, plane, in->rect.x, y), in->rect.width * sizeof(float));
}

void IMF_SIMD(imf_store)(const imf_planes *in, const imf_destination *destination, float *spare) {
    if (destination->planar) {
        copy_planes(in, destination);
        return;
    }
    const imf_rect rect = in->rect;
    const bool transposed = destination->transposed;
    const ptrdiff_t pixel_step = transposed ? destination->step_y : destination->step_x;
    const ptrdiff_t row_step = transposed ? destination->step_x : destination->step_y;
    char *first = imf_destination_at(destination, rect.x, rect.y);
    if (!transposed && pixel_step > 0) {
        pack_rows(in, destination, first, row_step);
        return;
    }
    const imf_rect sides = transposed ? (imf_rect){0, 0, rect.height, rect.width} : rect;
    const imf_planes turned = imf_planes_over(spare, sides, in->count);
    turn(in, transposed, pixel_step < 0, &turned);
    pack_rows(&turned, destination, first + (pixel_step < 0 ? (sides.width - 1) * pixel_step : 0),
              row_step);
}
