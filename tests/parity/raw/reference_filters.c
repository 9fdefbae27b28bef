#include <math.h>

#include "tests/parity/raw/reference.h"

/* Mitchell and Netravali's family, as their paper gives it. */
static double cubic(double distance, double b, double c) {
    const double t = fabs(distance);
    if (t < 1)
        return ((12 - 9 * b - 6 * c) * t * t * t + (12 * b + 6 * c - 18) * t * t + 6 - 2 * b) / 6;
    return t >= 2 ? 0
                  : ((-b - 6 * c) * t * t * t + (6 * b + 30 * c) * t * t - (12 * b + 48 * c) * t +
                     8 * b + 24 * c) /
                        6;
}

static void warp_point(const imf_warp *warp, imf_rect frame, int plane, double *x, double *y) {
    const double *k = warp->radial[warp->planes > 1 ? plane : 0];
    const double *t = warp->tangential[warp->planes > 1 ? plane : 0];
    const double *odd = warp->odd[warp->planes > 1 ? plane : 0];
    const double right = frame.width - 1, bottom = frame.height - 1;
    const double cx = warp->centre_x * right, cy = warp->centre_y * bottom;
    double m = 0.5;
    for (int corner = 0; corner < 4; corner++)
        m = fmax(m, hypot((corner & 1) * right - cx, (corner >> 1) * bottom - cy));
    const double dx = (*x - cx) / m, dy = (*y - cy) / m, r = hypot(dx, dy);
    const double f = k[0] + k[1] * pow(r, 2) + k[2] * pow(r, 4) + k[3] * pow(r, 6) + odd[0] * r +
                     odd[1] * pow(r, 3);
    *x = cx + m * (f * dx + 2 * t[0] * dx * dy + t[1] * (r * r + 2 * dx * dx));
    *y = cy + m * (f * dy + 2 * t[1] * dx * dy + t[0] * (r * r + 2 * dy * dy));
    *x = fmin(fmax(*x, 0), right);
    *y = fmin(fmax(*y, 0), bottom);
}

static double filtered(const image *frame, imf_rect read, int plane, const double at[2],
                       const double steps[2]) {
    const double b = steps[0] > 1 || steps[1] > 1 ? 1.0 / 3 : 0, c = b > 0 ? 1.0 / 3 : 0.5;
    const double wide = fmax(steps[0], 1), high = fmax(steps[1], 1);
    double sum = 0, weights = 0;
    for (int y = (int)(at[1] - 2 * high) - 1; y < at[1] + 2 * high; y++) {
        for (int x = (int)(at[0] - 2 * wide) - 1; x < at[0] + 2 * wide; x++) {
            const double weight = cubic((x - at[0]) / wide, b, c) * cubic((y - at[1]) / high, b, c);
            sum += weight * image_at(frame, IMF_CLAMP(x, read.x, read.x + read.width - 1),
                                     IMF_CLAMP(y, read.y, read.y + read.height - 1))[plane];
            weights += weight;
        }
    }
    return sum / weights;
}

image reference_geometry(const image *frame, const imf_warp *warp, imf_rect area, int width,
                         int height) {
    const image out = image_create(width, height, frame->channels);
    const imf_rect whole = {0, 0, frame->width, frame->height};
    const double steps[2] = {(double)area.width / width, (double)area.height / height};
    FOR_EACH_PIXEL(out, x, y) {
        for (int plane = 0; plane < out.channels; plane++) {
            double at[2] = {area.x + (x + 0.5) * steps[0] - 0.5,
                            area.y + (y + 0.5) * steps[1] - 0.5};
            if (warp)
                warp_point(warp, whole, plane, &at[0], &at[1]);
            image_at(&out, x, y)[plane] = filtered(frame, warp ? whole : area, plane, at, steps);
        }
    }
    return out;
}

static double variance_of(const reference_noise *noise, int plane, double value) {
    const double gain = noise->gains[plane];
    return gain * gain * (noise->shot * (fmax(value, 0) / gain + 1e-3) + noise->read) + 1e-14;
}

static double mean_around(const image *fine, int x, int y, int step, int c) {
    return (reference_at(fine, x - step, y, c) + reference_at(fine, x + step, y, c) +
            reference_at(fine, x, y - step, c) + reference_at(fine, x, y + step, c)) /
           4;
}

static image smoothed(const image *fine, const reference_noise *noise, int step, double edge) {
    const image out = image_create(fine->width, fine->height, fine->channels);
    FOR_EACH_PIXEL(out, x, y) {
        const double *centre = image_at(fine, x, y);
        double weights = 0, *sum = image_at(&out, x, y);
        for (int dy = -step; dy <= step; dy += step) {
            for (int dx = -step; dx <= step; dx += step) {
                double distance = 0;
                for (int c = 0; c < out.channels; c++)
                    distance +=
                        pow(reference_at(fine, x + dx, y + dy, c) - centre[c], 2) /
                        variance_of(noise, c, fmax(centre[c], mean_around(fine, x, y, step, c)));
                const double weight =
                    (dx ? 1 : 2) * (dy ? 1 : 2) * pow(fmax(1 - edge * distance, 0), 2);
                weights += weight;
                for (int c = 0; c < out.channels; c++)
                    sum[c] += weight * reference_at(fine, x + dx, y + dy, c);
            }
        }
        for (int c = 0; c < out.channels; c++)
            sum[c] /= weights;
    }
    return out;
}

static double kept_share(double strength) {
    return strength * strength / (1 + strength * strength);
}

static void add_detail(const double *fine, const double *coarse, int count,
                       const reference_noise *noise, const double factors[3], double *sum) {
    double luma = 0, variance = 0, chroma = 0;
    for (int c = 0; c < count; c++) {
        luma += (fine[c] - coarse[c]) / count;
        variance += variance_of(noise, c, coarse[c]) / count;
    }
    for (int c = 0; c < count; c++)
        chroma += pow(fine[c] - coarse[c] - luma, 2) / count;
    for (int c = 0; c < count; c++)
        sum[c] += kept_share(factors[1] * luma * luma / variance) * luma +
                  kept_share(factors[2] * chroma / variance) * (fine[c] - coarse[c] - luma);
}

image reference_denoise(const image *camera, const reference_noise *noise) {
    static const double factors[4][3] = {
        {0.005, 0.125, 0.1}, {0.06, 2, 1}, {0.15, 7.5, 4}, {0.3, 40, 20}};
    const image out = image_create(camera->width, camera->height, camera->channels);
    image fine = *camera;
    for (int level = 0; level < 4; level++) {
        const image coarse = smoothed(&fine, noise, 1 << level, factors[level][0]);
        FOR_EACH_PIXEL(out, x, y) {
            add_detail(image_at(&fine, x, y), image_at(&coarse, x, y), out.channels, noise,
                       factors[level], image_at(&out, x, y));
        }
        if (level > 0)
            image_free(&fine);
        fine = coarse;
    }
    for (int i = 0; i < out.width * out.height * out.channels; i++)
        out.values[i] += fine.values[i];
    image_free(&fine);
    return out;
}

double reference_vignette(const imf_vignette *vignette, const imf_raw_info *info, double u,
                          double v) {
    const double width = info->width * imf_raw_pixel_aspect(info), height = info->height;
    double farthest = 0, gain = 1;
    for (int corner = 0; corner < 4; corner++)
        farthest = fmax(farthest, hypot(((corner & 1) - vignette->centre_x) * width,
                                        ((corner >> 1) - vignette->centre_y) * height));
    const double r = hypot((u - vignette->centre_x) * width, (v - vignette->centre_y) * height);
    for (int i = 0; i < 5 && vignette->present; i++)
        gain += vignette->terms[i] * pow(r / farthest, 2 * i + 2);
    return gain;
}
