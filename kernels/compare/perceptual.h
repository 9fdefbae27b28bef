/* SSIM, CIELAB and CIEDE2000, for a vector of pixels on the CPU and for one pixel on the GPU. */
#ifndef IMF_KERNELS_COMPARE_PERCEPTUAL_H
#define IMF_KERNELS_COMPARE_PERCEPTUAL_H

#include "kernels/compare/lanes.h"
#include "kernels/compare/measure.h"

/* Sums over a window of s = a + b and d = a - b, and of their squares, at a full scale of 1. */
typedef struct {
    vfloat s, d, ss, dd;
} imf_window_sums;

/* 1 - SSIM (Wang, Bovik, Sheikh and Simoncelli 2004), with sample variances. Written in s and d,
 * it keeps its digits when the pictures are nearly equal. */
IMF_LANE_FN vfloat imf_ssim_loss(imf_window_sums sums) {
    const float n = IMF_SSIM_WINDOW * IMF_SSIM_WINDOW;
    const float c1 = 0.01f * 0.01f * 2 * n * n, c2 = 0.03f * 0.03f * 2 * n * (n - 1);
    const vfloat s2 = sums.s * sums.s, d2 = sums.d * sums.d;
    const vfloat spread_s = n * sums.ss - s2, spread_d = n * sums.dd - d2;
    const vfloat brightness = 2.0f * d2 / (s2 + d2 + c1);
    const vfloat structure = 2.0f * spread_d / (spread_s + spread_d + c2);
    return brightness + structure - brightness * structure;
}

typedef struct {
    vfloat l, a, b;
} imf_lab;

/* CIELAB's cube root with its straight foot. Newton's method refines a guess at t^(-1/3) that is
 * made from the exponent's bits. */
IMF_LANE_FN vfloat imf_lab_curve(vfloat t) {
    const float knee = 216.0f / 24389;
    const vfloat x = vf_max(t, vf_splat(knee)), third = x * (1.0f / 3);
    vfloat r = vf_from_bits(0x54a2fa8c - vi_from_float(vf_from_int(vi_bits(x)) * (1.0f / 3)));
    for (int i = 0; i < 3; i++)
        r = r * (4.0f / 3 - (third * r) * (r * r));
    return vf_select(t > knee, x * r * r, t * (841.0f / 108) + 4.0f / 29);
}

/* `sample` is at a full scale of 1, and is clipped to it. */
IMF_LANE_FN vfloat imf_linear_light(const imf_lab_model *model, vfloat sample) {
    const vfloat clipped = vf_min(vf_max(sample, vf_splat(0)), vf_splat(1));
    return vf_gather(model->linear, vi_from_float(clipped * (float)model->steps + 0.5f));
}

IMF_LANE_FN imf_lab imf_lab_of(const imf_lab_model *model, vfloat red, vfloat green, vfloat blue) {
    const vfloat r = imf_linear_light(model, red), g = imf_linear_light(model, green),
                 b = imf_linear_light(model, blue);
    vfloat f[3];
    for (int i = 0; i < 3; i++)
        f[i] = imf_lab_curve(model->to_xyz[i][0] * r + model->to_xyz[i][1] * g +
                             model->to_xyz[i][2] * b);
    const imf_lab lab = {116.0f * f[1] - 16.0f, 500.0f * (f[0] - f[1]), 200.0f * (f[1] - f[2])};
    return lab;
}

/* A hue is kept as a unit vector, which needs no trigonometry and has no seam at 360 degrees. */
typedef struct {
    vfloat x, y;
} imf_hue;

IMF_LANE_FN imf_hue imf_hue_sum(imf_hue p, imf_hue q) {
    const imf_hue sum = {p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x};
    return sum;
}

IMF_LANE_FN vfloat imf_length(vfloat x, vfloat y) {
    return vf_sqrt(x * x + y * y);
}

/* Grey gives (0, 0). */
IMF_LANE_FN imf_hue imf_hue_of(vfloat x, vfloat y, vfloat length) {
    const vfloat inverse = 1.0f / vf_max(length, vf_splat(1e-12f));
    const imf_hue hue = {x * inverse, y * inverse};
    return hue;
}

/* sqrt(C^7 / (C^7 + 25^7)) */
IMF_LANE_FN vfloat imf_chroma_weight(vfloat chroma) {
    const vfloat c = vf_max(chroma * (1.0f / 25), vf_splat(1e-3f)); /* no denormal powers */
    const vfloat c2 = c * c, c7 = c2 * c2 * (c2 * c);
    return vf_sqrt(c7 / (c7 + 1.0f));
}

/* T = 1 - 0.17 cos(h - 30) + 0.24 cos(2h) + 0.32 cos(3h + 6) - 0.20 cos(4h - 63) */
IMF_LANE_FN vfloat imf_hue_weight(imf_hue h) {
    const imf_hue h2 = imf_hue_sum(h, h), h3 = imf_hue_sum(h2, h), h4 = imf_hue_sum(h2, h2);
    return 1.0f - 0.17f * (0.86602540f * h.x + 0.5f * h.y) + 0.24f * h2.x +
           0.32f * (0.99452190f * h3.x - 0.10452846f * h3.y) -
           0.20f * (0.45399050f * h4.x + 0.89100652f * h4.y);
}

/* sin(60 exp(-((h - 275) / 25)^2)), in degrees, to 1e-5. */
IMF_LANE_FN vfloat imf_blue_rotation(imf_hue h) {
    const vfloat w = vf_min(1.0f - (0.08715574f * h.x - 0.99619470f * h.y), vf_splat(1.2f));
    /* The series of the angle's square in w = 1 - cos(angle). */
    const vfloat angle2 =
        w * (2.0f + w * (1.0f / 3 + w * (4.0f / 45 + w * (1.0f / 35 + w * (16.0f / 1575)))));
    const vfloat y = angle2 * (5.2524902f / 16); /* over (25 degrees)^2, and 16 for the squarings */
    vfloat bell = 1.0f / (1.0f + y * (1.0f + y * (0.5f + y * (1.0f / 6 + y * (1.0f / 24)))));
    for (int i = 0; i < 4; i++)
        bell *= bell;
    const vfloat x = bell * 1.04719755f, x2 = x * x;
    return x * (1.0f - x2 * (1.0f / 6 - x2 * (1.0f / 120 - x2 * (1.0f / 5040))));
}

/* CIEDE2000 with unit weights, after Sharma, Wu and Dalal (2005). */
IMF_LANE_FN vfloat imf_delta_e(imf_lab p, imf_lab q) {
    const vfloat plain_chroma = 0.5f * (imf_length(p.a, p.b) + imf_length(q.a, q.b));
    const vfloat stretch = 1.5f - 0.5f * imf_chroma_weight(plain_chroma);
    const vfloat pa = p.a * stretch, qa = q.a * stretch;
    const vfloat pc = imf_length(pa, p.b), qc = imf_length(qa, q.b), chroma = 0.5f * (pc + qc);
    const imf_hue ph = imf_hue_of(pa, p.b, pc), qh = imf_hue_of(qa, q.b, qc);

    /* The short way from p's hue to q's; between opposites, the one that does not pass 0. */
    const vfloat left = p.a * q.b, right = q.a * p.b;
    const vint p_is_first = (p.b > 0.0f) | ((p.b == 0.0f) & (p.a > 0.0f));
    const vfloat way =
        vf_select((left > right) | ((left == right) & p_is_first), vf_splat(1), vf_splat(-1));
    const vfloat dx = qh.x - ph.x, dy = qh.y - ph.y;
    /* The hues' sum and their turned difference both point to the mean, and never both vanish. */
    const vfloat mx = ph.x + qh.x + way * dy, my = ph.y + qh.y - way * dx;
    const imf_hue hue = imf_hue_of(mx, my, imf_length(mx, my));

    const vfloat from_mid = 0.5f * (p.l + q.l) - 50.0f, from_mid2 = from_mid * from_mid;
    const vfloat dl = (q.l - p.l) / (1.0f + 0.015f * from_mid2 / vf_sqrt(20.0f + from_mid2));
    const vfloat dc = (qc - pc) / (1.0f + 0.045f * chroma);
    const vfloat dh = way * vf_sqrt(pc * qc * (dx * dx + dy * dy)) /
                      (1.0f + 0.015f * chroma * imf_hue_weight(hue));
    const vfloat rotation = -2.0f * imf_chroma_weight(chroma) * imf_blue_rotation(hue);
    return vf_sqrt(dl * dl + dc * dc + dh * dh + rotation * dc * dh);
}

#endif
