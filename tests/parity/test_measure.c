/* The measure stage against plain float64 loops. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/compare/measure.h"
#include "tests/parity/ciede2000.h"
#include "tests/parity/harness.h"

enum { STEPS = 255 };

typedef struct {
    int width, height, channels;
    imf_value_type types[2];
    bool is_complex;
} scene_form;

/* Both sides as whole numbers, which every type holds exactly: [y][x][channel]. */
typedef struct {
    scene_form form;
    double *values[2];
} scene;

static const double TO_XYZ[3][3] = {{0.45, 0.35, 0.2}, {0.2, 0.7, 0.1}, {0.02, 0.1, 0.88}};

/* Equal, nearly equal and unrelated stretches, since the CPU skips the first kind. */
static scene make_scene(scene_form form) {
    const size_t count = (size_t)form.width * form.height * form.channels;
    const scene made = {form, {allocate(count, sizeof(double)), allocate(count, sizeof(double))}};
    random_source random = {count};
    for (size_t i = 0; i < count; i++) {
        const int stretch = (int)(i / form.channels / form.width / 9 + 1) % 3;
        const int level = random_integer(&random, 0, STEPS - 2);
        made.values[1][i] = level;
        made.values[0][i] = stretch == 0   ? level
                            : stretch == 1 ? level + random_integer(&random, 0, 2)
                                           : random_integer(&random, 0, STEPS);
        for (int side = 0; form.is_complex && side < 2; side++)
            made.values[side][i] -= 128;
    }
    return made;
}

static void lab_of(const double *pixel, int channels, double *lab) {
    double f[3];
    for (int i = 0; i < 3; i++) {
        double t = 0;
        for (int c = 0; c < 3; c++)
            t += TO_XYZ[i][c] * pow(pixel[channels >= 3 ? c : 0] / STEPS, 2.2);
        f[i] = t > pow(6.0 / 29, 3) ? cbrt(t) : t / (3 * pow(6.0 / 29, 2)) + 4.0 / 29;
    }
    lab[0] = 116 * f[1] - 16;
    lab[1] = 500 * (f[0] - f[1]);
    lab[2] = 200 * (f[1] - f[2]);
}

static double window_ssim(const scene *it, size_t first) {
    double mean[2] = {0}, variance[2] = {0}, covariance = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < 49; i++) {
            const size_t at = first + (size_t)(i / 7 * it->form.width + i % 7) * it->form.channels;
            const double a = it->values[0][at] / STEPS, b = it->values[1][at] / STEPS;
            if (pass == 0) {
                mean[0] += a / 49;
                mean[1] += b / 49;
            } else {
                variance[0] += (a - mean[0]) * (a - mean[0]) / 48;
                variance[1] += (b - mean[1]) * (b - mean[1]) / 48;
                covariance += (a - mean[0]) * (b - mean[1]) / 48;
            }
        }
    return (2 * mean[0] * mean[1] + 1e-4) * (2 * covariance + 9e-4) /
           ((mean[0] * mean[0] + mean[1] * mean[1] + 1e-4) * (variance[0] + variance[1] + 9e-4));
}

static double add_real_pixel(const scene *it, int x, int y, imf_measures *sum) {
    const scene_form form = it->form;
    const size_t first = ((size_t)y * form.width + x) * form.channels;
    const double *a = it->values[0] + first, *b = it->values[1] + first;
    double largest = 0, a_lab[3], b_lab[3];
    for (int c = 0; c < form.channels; c++) {
        largest = fmax(largest, fabs(a[c] - b[c]));
        sum->sum_abs += fabs(a[c] - b[c]);
        sum->error_energy += pow(a[c] - b[c], 2);
        sum->b_energy += b[c] * b[c];
        sum->b_peak = fmax(sum->b_peak, b[c]);
        if (x + 7 <= form.width && y + 7 <= form.height && form.channels <= 4)
            sum->ssim_loss += 1 - window_ssim(it, first + c);
    }
    lab_of(a, form.channels, a_lab);
    lab_of(b, form.channels, b_lab);
    sum->delta_e_sum += reference_delta_e(a_lab, b_lab);
    sum->delta_e_max = fmax(sum->delta_e_max, reference_delta_e(a_lab, b_lab));
    return largest;
}

static double add_complex_pixel(const scene *it, size_t place, imf_measures *sum) {
    const double complex a = it->values[0][2 * place] + I * it->values[0][2 * place + 1];
    const double complex b = it->values[1][2 * place] + I * it->values[1][2 * place + 1];
    const double complex cross = a * conj(b);
    sum->sum_abs += cabs(a - b);
    sum->error_energy += pow(cabs(a - b), 2);
    sum->a_energy += pow(cabs(a), 2);
    sum->b_energy += pow(cabs(b), 2);
    sum->b_peak = fmax(sum->b_peak, cabs(b));
    sum->cross_re += creal(cross);
    sum->cross_im += cimag(cross);
    sum->phase_weight += cabs(cross);
    sum->phase_energy += cabs(cross) * pow(carg(cross), 2);
    return cabs(a - b);
}

static imf_measures reference_measures(const scene *it) {
    imf_measures sum = {0};
    for (int place = 0; place < it->form.width * it->form.height; place++) {
        const double size = it->form.is_complex ? add_complex_pixel(it, (size_t)place, &sum)
                                                : add_real_pixel(it, place % it->form.width,
                                                                 place / it->form.width, &sum);
        sum.differing += size > 0;
        if (size > sum.max_abs) {
            sum.max_abs = size;
            sum.worst = (uint64_t)place;
        }
    }
    return sum;
}

/* 16-bit sides are stored at 256 times the value, which their scale undoes. */
static imf_side store_side(const scene *it, int which, const imf_gpu_stream *stream,
                           guarded_buffer *buffer) {
    const scene_form form = it->form;
    const imf_value_type type = form.types[which];
    const size_t row = (size_t)form.width * form.channels, count = row * form.height;
    *buffer = guarded_create(stream, count * imf_value_size(type));
    for (size_t i = 0; i < count; i++) {
        const double value = it->values[which][i];
        if (type == IMF_VALUE_U8)
            ((uint8_t *)buffer->host)[i] = (uint8_t)value;
        else if (type == IMF_VALUE_U16)
            ((uint16_t *)buffer->host)[i] = (uint16_t)(256 * value);
        else if (type == IMF_VALUE_F32)
            ((float *)buffer->host)[i] = (float)value;
        else
            ((double *)buffer->host)[i] = value;
    }
    guarded_send(buffer);
    return (imf_side){buffer->data, type, (size_t)form.channels, row,
                      type == IMF_VALUE_U16 ? 1.0 / 256 : 1};
}

static imf_lab_model store_model(const imf_gpu_stream *stream, guarded_buffer *buffer) {
    *buffer = guarded_create(stream, (STEPS + 1) * sizeof(float));
    for (int i = 0; i <= STEPS; i++)
        ((float *)buffer->host)[i] = (float)pow((double)i / STEPS, 2.2);
    guarded_send(buffer);
    imf_lab_model model = {buffer->data, STEPS};
    for (int i = 0; i < 9; i++)
        model.to_xyz[i / 3][i % 3] = (float)TO_XYZ[i / 3][i % 3];
    return model;
}

static imf_measures kernel_measures(const scene *it, const parity_variant *variant) {
    const scene_form form = it->form;
    guarded_buffer buffers[4];
    imf_pair pair = {.a = store_side(it, 0, variant->stream, &buffers[0]),
                     .b = store_side(it, 1, variant->stream, &buffers[1]),
                     .width = (size_t)form.width,
                     .height = (size_t)form.height,
                     .channels = form.channels,
                     .is_complex = form.is_complex,
                     .full_scale = STEPS,
                     .with_ssim = !form.is_complex && form.channels <= 4 &&
                                  IMF_MIN(form.width, form.height) >= 7,
                     .with_colour = !form.is_complex,
                     .same_colour = true};
    pair.a.colour = pair.b.colour = store_model(variant->stream, &buffers[2]);
    const size_t tiles = imf_measure_tile_count(&pair);
    buffers[3] = guarded_create(variant->stream, tiles * sizeof(imf_measures));
    imf_error error;
    if (variant->stream)
        REQUIRE_OK(imf_measure_gpu(variant->stream, &pair, buffers[3].data, &error));
    else
        imf_measure_cpu(&pair, variant->isa, 2, buffers[3].data);
    guarded_fetch(&buffers[3]);
    const imf_measures total = imf_measures_total(buffers[3].host, tiles);
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        guarded_free(&buffers[i]);
    return total;
}

#define REQUIRE_NEAR(field, allowed)                                                               \
    REQUIRE(fabs((double)got.field - (double)want.field) <= (allowed),                             \
            "%d x %d x %d: " #field " is %.9g, not %.9g", form.width, form.height, form.channels,  \
            (double)got.field, (double)want.field)

static void check(scene_form form, const parity_variant *variant) {
    const scene made = make_scene(form);
    const imf_measures want = reference_measures(&made), got = kernel_measures(&made, variant);
    const double pixels = (double)form.width * form.height, share = 1e-6;
    REQUIRE_NEAR(worst, 0);
    REQUIRE_NEAR(differing, 0);
    REQUIRE_NEAR(invalid, 0);
    REQUIRE_NEAR(max_abs, form.is_complex * share * want.max_abs);
    REQUIRE_NEAR(b_peak, form.is_complex * share * want.b_peak);
    REQUIRE_NEAR(sum_abs, share * want.sum_abs);
    REQUIRE_NEAR(error_energy, share * want.error_energy);
    REQUIRE_NEAR(a_energy, share * want.a_energy);
    REQUIRE_NEAR(b_energy, share * want.b_energy);
    REQUIRE_NEAR(cross_re, share * want.phase_weight);
    REQUIRE_NEAR(cross_im, share * want.phase_weight);
    REQUIRE_NEAR(phase_weight, share * want.phase_weight);
    REQUIRE_NEAR(phase_energy, 1e-5 * want.phase_energy);
    REQUIRE_NEAR(ssim_loss, share * pixels * form.channels);
    REQUIRE_NEAR(delta_e_sum, 1e-4 * pixels);
    REQUIRE_NEAR(delta_e_max, 1e-3);
    free(made.values[0]);
    free(made.values[1]);
}

PARITY_CASE(measure, "measure") {
    static const scene_form forms[] = {
        {1, 1, 3, {IMF_VALUE_U8, IMF_VALUE_U8}},
        {7, 7, 1, {IMF_VALUE_U16, IMF_VALUE_U16}},
        {6, 80, 2, {IMF_VALUE_U8, IMF_VALUE_F32}},
        {259, 67, 3, {IMF_VALUE_U8, IMF_VALUE_U16}},
        {263, 71, 1, {IMF_VALUE_F32, IMF_VALUE_F32}},
        {531, 30, 4, {IMF_VALUE_U16, IMF_VALUE_U8}},
        {33, 140, 3, {IMF_VALUE_F64, IMF_VALUE_U8}},
        {19, 20, 5, {IMF_VALUE_U8, IMF_VALUE_U8}},
        {1, 1, 2, {IMF_VALUE_F32, IMF_VALUE_F32}, true},
        {261, 67, 2, {IMF_VALUE_F32, IMF_VALUE_F32}, true},
        {37, 29, 2, {IMF_VALUE_F32, IMF_VALUE_F64}, true},
    };
    for (size_t i = 0; i < IMF_COUNT(forms); i++)
        check(forms[i], variant);
}
