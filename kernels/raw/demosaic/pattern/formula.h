/* The steps of pattern.h. A row of scratch holds its columns sorted by their place in the period,
 * their "phase", so that neighbouring lanes are sites that have the same filters. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_PATTERN_FORMULA_H
#define IMF_KERNELS_RAW_DEMOSAIC_PATTERN_FORMULA_H

#include "kernels/raw/demosaic/pattern/pattern.h"
#include "kernels/raw/demosaic/scratch_lanes.h"

/* The sites of one phase in one row, from column `margin` to as far from the row's end. Site i is
 * in column x + i * period of the input window. */
typedef struct {
    int x, y, count;
    float *row;                             /* of the scratch */
    int columns[2 * IMF_PATTERN_REACH + 1]; /* where in it site 0 and those beside it are */
    ptrdiff_t stride, plane_stride;
    const imf_pattern_site *site;
} imf_pattern_run;

IMF_FORMULA imf_pattern_run imf_pattern_run_of(const imf_raw_call *call,
                                               const imf_pattern_constants *k, int phase, int y,
                                               int margin) {
    const imf_rect in = call->in.rect;
    const int period = k->period, length = IMF_DIV_UP(in.width, period);
    const int skipped = IMF_DIV_UP(margin - phase, period);
    imf_pattern_run run;
    run.x = phase + skipped * period;
    run.y = y;
    run.count = IMF_DIV_UP(in.width - margin - run.x, period);
    run.stride = call->scratch.stride;
    run.plane_stride = call->scratch.plane_stride;
    run.row = call->scratch.data + y * run.stride;
    int beside = phase - IMF_PATTERN_REACH, index = skipped;
    for (; beside < 0; beside += period)
        index--;
    IMF_UNROLL
    for (int i = 0; i <= 2 * IMF_PATTERN_REACH; i++) {
        run.columns[i] = beside * length + index;
        if (++beside == period)
            beside = 0, index++;
    }
    run.site = (const imf_pattern_site *)call->tables[0] +
               imf_modulo(in.y + y, k->pattern_height) * k->pattern_width +
               imf_modulo(in.x + phase, k->pattern_width);
    return run;
}

/* Plane 0 is the mosaic, and plane 1 + m the misfit of model m. */
IMF_FORMULA float *imf_pattern_at(const imf_pattern_run *run, int plane, int dx, int dy) {
    return run->row + plane * run->plane_stride + dy * run->stride +
           run->columns[IMF_PATTERN_REACH + dx];
}

IMF_FORMULA void imf_pattern_filter(const imf_pattern_run *run, int i,
                                    const imf_pattern_filters *filters, int models, vfloat *sums) {
    int tap = 0;
    IMF_UNROLL
    for (int model = 0; model < models; model++)
        sums[model] = vf_splat(0);
    IMF_UNROLL
    for (int dy = -IMF_PATTERN_REACH; dy <= IMF_PATTERN_REACH; dy++) {
        IMF_UNROLL
        for (int dx = -IMF_PATTERN_REACH; dx <= IMF_PATTERN_REACH; dx++) {
            if (!imf_pattern_has_tap(dx, dy))
                continue;
            const vfloat sample = imf_scratch_load(imf_pattern_at(run, 0, dx, dy) + i);
            IMF_UNROLL
            for (int model = 0; model < models; model++)
                sums[model] += filters->taps[tap][model] * sample;
            tap++;
        }
    }
}

IMF_FORMULA void imf_pattern_find_misfits(const imf_pattern_run *run, int i) {
    vfloat misfits[IMF_PATTERN_MODELS];
    imf_pattern_filter(run, i, &run->site->misfit, IMF_PATTERN_MODELS, misfits);
    IMF_UNROLL
    for (int model = 0; model < IMF_PATTERN_MODELS; model++)
        imf_scratch_store(imf_pattern_at(run, 1 + model, 0, 0) + i, vf_abs(misfits[model]));
}

/* Over 5 x 5 sites, of which the outer rows and columns count half. */
IMF_FORMULA vfloat imf_pattern_misfit_nearby(const imf_pattern_run *run, int i, int model) {
    vfloat sum = vf_splat(1e-3F); /* below this, rounding would choose the model */
    IMF_UNROLL
    for (int dy = -2; dy <= 2; dy++) {
        vfloat row[5];
        IMF_UNROLL
        for (int dx = -2; dx <= 2; dx++)
            row[dx + 2] = imf_scratch_load(imf_pattern_at(run, 1 + model, dx, dy) + i);
        sum += (dy * dy == 4 ? 0.5F : 1) * (0.5F * (row[0] + row[4]) + (row[1] + row[2] + row[3]));
    }
    return sum;
}

/* In proportion to misfit^-8; they add up to 1. */
IMF_FORMULA void imf_pattern_weights(const imf_pattern_run *run, int i, vfloat *weights) {
    vfloat least = vf_splat(1e30F), total = vf_splat(0);
    IMF_UNROLL
    for (int model = 0; model < IMF_PATTERN_MODELS; model++) {
        weights[model] = imf_pattern_misfit_nearby(run, i, model);
        least = vf_min(least, weights[model]);
    }
    IMF_UNROLL
    for (int model = 0; model < IMF_PATTERN_MODELS; model++) {
        weights[model] = vf_square(vf_square(vf_square(vf_divide(least, weights[model]))));
        total += weights[model];
    }
    const vfloat scale = vf_divide(vf_splat(1), total);
    IMF_UNROLL
    for (int model = 0; model < IMF_PATTERN_MODELS; model++)
        weights[model] *= scale;
}

/* `weights` is read only if there are several models. */
IMF_FORMULA vfloat imf_pattern_colour(const imf_pattern_run *run, int i, int colour, int models,
                                      const vfloat *weights) {
    if (colour == run->site->kept)
        return imf_scratch_load(imf_pattern_at(run, 0, 0, 0) + i);
    vfloat found[IMF_PATTERN_MODELS];
    imf_pattern_filter(run, i, &run->site->colours[colour], models, found);
    vfloat blend = found[0];
    IMF_UNROLL
    for (int model = 1; model < models; model++)
        blend += weights[model] * (found[model] - found[0]);
    return blend;
}

/* Where the output of the run's site 0 goes. That of the next is period / step floats on. */
IMF_FORMULA float *imf_pattern_output(const imf_raw_call *call, const imf_pattern_constants *k,
                                      const imf_pattern_run *run) {
    return call->out.data + (run->y - k->halo) / k->step * call->out.stride +
           (run->x - k->halo) / k->step;
}

#endif
