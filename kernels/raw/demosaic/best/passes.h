/* The arithmetic of best.h. Every step is continuous, and keeps a flat colour.
 *
 * The constants are fitted to photographs, gamma-encoded and also linear, with noise and with the
 * colour fringes of a lens. Nothing but the floors depends on the exposure.
 * An axis (ax, ay) is (1, 0) or (0, 1). */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_BEST_PASSES_H
#define IMF_KERNELS_RAW_DEMOSAIC_BEST_PASSES_H

#include "kernels/raw/demosaic/best/sites.h"
#include "kernels/raw/demosaic/gbtf_formula.h"

IMF_FORMULA vfloat mix(vfloat from, vfloat to, vfloat share) {
    return from + share * (to - from);
}

/* Rises from 0 to 1, and is a half at `middle`. */
IMF_FORMULA vfloat gate(vfloat colourfulness, float middle) {
    return vf_divide(colourfulness, colourfulness + middle);
}

/* A least-squares slope, which `floor` pulls to 1 where there is no detail. */
IMF_FORMULA vfloat slope(site s, int product, int norm, float floor) {
    const vfloat ratio = vf_divide(nearby(s, product) + floor, nearby(s, norm) + floor);
    return vf_min(vf_max(ratio, vf_splat(0)), vf_splat(2));
}

/* Green minus the other colour on an axis. */
IMF_FORMULA vfloat axis_difference(site s, int ax, int ay) {
    return imf_gbtf_difference(here(s, MOSAIC), both(s, MOSAIC, ax, ay),
                               both(s, MOSAIC, 2 * ax, 2 * ay), s.green);
}

IMF_FORMULA vfloat change(site s, int ax, int ay) {
    return vf_abs(axis_difference(moved(s, ax, ay), ax, ay) -
                  axis_difference(moved(s, -ax, -ay), ax, ay)) +
           0.26F * vf_abs(rise(s, MOSAIC, ax, ay));
}

IMF_FORMULA void find_changes(site s, vfloat *out) {
    out[0] = change(s, 1, 0), out[1] = change(partner(s), 1, 0);
    out[2] = change(s, 0, 1), out[3] = change(partner(s), 0, 1);
}

IMF_FORMULA vfloat weight(site s, int changes, int ax, int ay) {
    vfloat across[5];
    IMF_UNROLL
    for (int i = -2; i <= 2; i++) {
        const site centre = moved(s, i * ax, i * ay);
        across[i + 2] = here(centre, changes) + 0.65F * both(centre, changes, ay, ax);
    }
    const vfloat sum = 0.4F * (across[0] + across[4]) + (across[1] + across[2] + across[3]);
    return vf_divide(vf_splat(1), vf_square(sum + 1e-3F));
}

IMF_FORMULA void find_weights(site s, vfloat *out) {
    out[0] = weight(s, ROW_CHANGE, 1, 0), out[1] = weight(s, COLUMN_CHANGE, 0, 1);
}

/* The directions are right, left, down and up. */
IMF_FORMULA site towards(site s, int direction, int distance) {
    const int step = direction % 2 ? -distance : distance;
    return direction < 2 ? moved(s, step, 0) : moved(s, 0, step);
}

IMF_FORMULA void find_shares(site s, vfloat shares[4]) {
    IMF_UNROLL
    for (int i = 0; i < 4; i++)
        shares[i] = here(towards(s, i, 2), ROW_WEIGHT + i / 2);
    const vfloat scale = vf_divide(vf_splat(1), (shares[0] + shares[1]) + (shares[2] + shares[3]));
    IMF_UNROLL
    for (int i = 0; i < 4; i++)
        shares[i] *= scale;
}

/* Adds an axis's part of all that find_estimates gives after ROW_SHARE. `shares` are its two. */
IMF_FORMULA void add_estimates(site s, int ax, int ay, const vfloat *shares, vfloat *sums) {
    const vfloat share = shares[0] + shares[1];
    IMF_UNROLL
    for (int side = 0; side < 2; side++) {
        const int dx = side ? -ax : ax, dy = side ? -ay : ay;
        sums[0] += shares[side] * (0.55F * axis_difference(moved(s, dx, dy), ax, ay) +
                                   0.45F * axis_difference(moved(s, 2 * dx, 2 * dy), ax, ay));
    }
    const vfloat near = both(s, MOSAIC, ax, ay), own = detail(s, MOSAIC, 2 * ax, 2 * ay);
    const vfloat green = 0.25F * (near - both(s, MOSAIC, 3 * ax, 3 * ay));
    sums[1] += share * (0.5F * near + 0.16F * green - here(s, MOSAIC));
    sums[2] += share * own;
    sums[3] += share * green * own;
    sums[4] += share * own * own;
}

IMF_FORMULA void find_estimates(site s, vfloat *out) {
    vfloat shares[4];
    find_shares(s, shares);
    out[0] = shares[0] + shares[1];
    out[1] = out[2] = out[3] = out[4] = out[5] = vf_splat(0);
    add_estimates(s, 1, 0, shares, out + 1);
    add_estimates(s, 0, 1, shares + 2, out + 1);
    out[2] -= out[1];
}

IMF_FORMULA void find_energies(site s, vfloat *out) {
    const vfloat difference = here(s, SMOOTH_DIFFERENCE), green = here(s, MOSAIC) + difference;
    out[0] = 0.25F * (vf_square(rise(s, SMOOTH_DIFFERENCE, 2, 0)) +
                      vf_square(rise(s, SMOOTH_DIFFERENCE, 0, 2))) +
             0.003F * vf_square(difference);
    out[1] = vf_square(green - 0.5F * both(s, MOSAIC, 1, 0)) +
             vf_square(green - 0.5F * both(s, MOSAIC, 0, 1));
}

IMF_FORMULA void find_difference(site s, vfloat *out) {
    out[1] = vf_square(vf_divide(nearby(s, COLOUR_ENERGY), nearby(s, DETAIL_ENERGY) + 1e-5F));
    const vfloat to_fitted =
        here(s, PLAIN_OFFSET) +
        0.96F * slope(s, GREEN_PRODUCT, GREEN_NORM, 1.2e-3F) * here(s, OWN_DETAIL);
    out[0] = here(s, SMOOTH_DIFFERENCE) + 0.35F * gate(out[1], 0.0022F) * to_fitted;
}

/* Smooths the differences along edges where there is little colour, and sharpens them elsewhere. */
IMF_FORMULA void find_green(site s, vfloat *out) {
    vfloat shares[4], around = vf_splat(0);
    find_shares(s, shares);
    IMF_UNROLL
    for (int i = 0; i < 4; i++)
        around += shares[i] * here(towards(s, i, 2), DIFFERENCE);
    const vfloat smoothing = 0.78F - 1.38F * gate(here(s, COLOURFULNESS), 0.039F);
    out[0] = here(s, MOSAIC) + mix(here(s, DIFFERENCE), around, smoothing);
    out[1] = out[2] = vf_splat(0);
    IMF_UNROLL
    for (int ay = 0; ay < 2; ay++) {
        const vfloat own = detail(s, MOSAIC, 2 - 2 * ay, 2 * ay);
        const vfloat green = own + detail(s, DIFFERENCE, 2 - 2 * ay, 2 * ay);
        const vfloat pull = 0.012F * (own * own + green * green); /* towards a slope of 1 */
        out[1] += green * own + pull;
        out[2] += green * green + pull;
    }
}

IMF_FORMULA void find_slope(site s, vfloat *out) {
    out[1] = gate(here(s, COLOURFULNESS), 0.0008F);
    out[0] = mix(vf_splat(1), 0.82F * slope(s, OWN_PRODUCT, OWN_NORM, 4e-5F), out[1]);
}

IMF_FORMULA vfloat diagonal_roughness(site s, int dy) {
    return 0.053F + vf_abs(rise(s, GREEN, 1, dy) - rise(s, MOSAIC, 1, dy)) +
           2 * vf_abs(detail(s, GREEN, 1, dy));
}

/* Interpolates from the sites of the opposite colour. `lean` favours the falling diagonal. */
IMF_FORMULA vfloat from_diagonals(site s, int slot, vfloat sharpness, vfloat lean) {
    const vfloat falling = both(s, slot, 1, 1), rising = both(s, slot, 1, -1);
    const vfloat near = falling + rising, far = (both(s, slot, 3, 1) + both(s, slot, 3, -1)) +
                                                (both(s, slot, 1, 3) + both(s, slot, 1, -3));
    return 0.25F * near + sharpness * (2 * near - far) + lean * (falling - rising);
}

IMF_FORMULA void find_opposite(site s, vfloat *out) {
    const vfloat falling = diagonal_roughness(s, 1), rising = diagonal_roughness(s, -1);
    const vfloat lean = 0.465F * vf_divide(rising - falling, rising + falling);
    const vfloat sharpness = 0.057F * here(s, VIVIDNESS) - 0.032F;
    out[1] = 0.25F * (both(s, OWN_SLOPE, 1, 1) + both(s, OWN_SLOPE, 1, -1));
    out[0] = from_diagonals(s, MOSAIC, sharpness, lean) +
             out[1] * (here(s, GREEN) - from_diagonals(s, GREEN, sharpness, lean));
}

IMF_FORMULA vfloat from_axis(site s, int slot, int ax, int ay, vfloat sharpness) {
    const vfloat near = both(s, slot, ax, ay);
    return 0.5F * near + sharpness * (near - both(s, slot, 3 * ax, 3 * ay));
}

/* At a green site, the colour whose own sites lie on the axis. */
IMF_FORMULA vfloat colour_at_green(site s, int ax, int ay) {
    const vfloat row_share = 0.05F + 0.225F * (both(s, ROW_SHARE, 1, 0) + both(s, ROW_SHARE, 0, 1));
    const vfloat even = ax ? row_share : 1 - row_share;
    const vfloat share =
        even + 0.6F * even * (1 - even); /* samples count for more than estimates */
    const vfloat sharpness = 0.078F * (both(s, VIVIDNESS, 1, 0) + both(s, VIVIDNESS, 0, 1)) - 0.21F;
    const vfloat colour = mix(from_axis(s, OPPOSITE, ay, ax, sharpness),
                              from_axis(s, MOSAIC, ax, ay, sharpness), share);
    const vfloat green =
        mix(from_axis(s, GREEN, ay, ax, sharpness), from_axis(s, GREEN, ax, ay, sharpness), share);
    const vfloat slopes = both(s, OWN_SLOPE, ax, ay) + both(s, OPPOSITE_SLOPE, ay, ax);
    return colour + 0.25F * slopes * (here(s, MOSAIC) - green);
}

/* The two pixels of a red or blue site's pair, from left to right. */
IMF_FORMULA void find_pixels(site s, vfloat rgb[2][3]) {
    const int own = 2 * s.column;
    vfloat *chroma = rgb[s.column], *green = rgb[1 - s.column];
    chroma[own] = here(s, MOSAIC);
    chroma[1] = here(s, GREEN);
    chroma[2 - own] = here(s, OPPOSITE);
    green[own] = colour_at_green(partner(s), 1, 0);
    green[1] = here(partner(s), MOSAIC);
    green[2 - own] = colour_at_green(partner(s), 0, 1);
}

enum { PASS_COUNT = 8, MOST_RESULTS = 6 };

typedef struct {
    int reach; /* into the mosaic, through all the passes before */
    int first_slot, results;
} pass;

IMF_INLINE pass pass_number(int index) {
    const pass passes[PASS_COUNT] = {{3, ROW_CHANGE, 4},    {5, ROW_WEIGHT, 2},  {7, ROW_SHARE, 6},
                                     {9, COLOUR_ENERGY, 2}, {11, DIFFERENCE, 2}, {13, GREEN, 3},
                                     {15, OWN_SLOPE, 2},    {16, OPPOSITE, 2}};
    return passes[index];
}

/* The pairs on each side of a row that a pass leaves out. */
IMF_INLINE int pass_margin(int index) {
    return (pass_number(index).reach + 1) / 2;
}

IMF_FORMULA void run_pass(int index, site s, vfloat results[MOST_RESULTS]) {
    switch (index) {
    case 0:
        find_changes(s, results);
        break;
    case 1:
        find_weights(s, results);
        break;
    case 2:
        find_estimates(s, results);
        break;
    case 3:
        find_energies(s, results);
        break;
    case 4:
        find_difference(s, results);
        break;
    case 5:
        find_green(s, results);
        break;
    case 6:
        find_slope(s, results);
        break;
    default:
        find_opposite(s, results);
    }
}

IMF_FORMULA void store_pass(int index, site s, const vfloat results[MOST_RESULTS]) {
    const pass which = pass_number(index);
    IMF_UNROLL
    for (int i = 0; i < which.results; i++)
        imf_scratch_store(address_of(s, which.first_slot + i), results[i]);
}

#endif
