#include "tests/support/plans.h"

#include <stdlib.h>

#include "pipeline/core/context.h"
#include "pipeline/core/view.h"

enum { PULSES = 300 };

static bool set_all(imform_options *options, const char *const *settings) {
    for (; *settings; settings += 2)
        if (imform_options_set(options, settings[0], settings[1]) != IMFORM_OK)
            return false;
    return true;
}

static bool describe_radar(imform_options *options) {
    double track[PULSES][3];
    for (int p = 0; p < PULSES; p++)
        memcpy(track[p], (double[]){0.02 * p - 3, -100, 50}, sizeof track[p]);
    return set_all(options, (const char *[]){"freq", "1e10:1e7", "ref-range", "origin", "x",
                                             "-2:2:0.1", "y", "-1:1:0.1", NULL}) &&
           imform_options_set_array(options, "positions",
                                    &(imform_array){track, IMFORM_FLOAT64, 2, {PULSES, 3}}) ==
               IMFORM_OK;
}

bool test_plan_open(test_plan *self, imform_job job, const char *const *settings) {
    static const char *const camera[] = {"cfa", "RGGB", "white", "4095", "wb", "2,1,1.5", NULL};
    const bool radar = job == IMFORM_JOB_SAR;
    *self = (test_plan){imform_context_create(), imform_options_create(job)};
    self->input = radar ? (imform_array){NULL, IMFORM_COMPLEX64, 2, {PULSES, 32}}
                        : (imform_array){NULL, IMFORM_UINT16, 2, {70, 90}};
    self->input.data = malloc(imf_view_bytes(&self->input));
    if (!self->context || !self->options || !self->input.data)
        return false;
    test_plan_fill(self, 0);
    self->plan = imform_plan_create(self->context, self->options);
    return self->plan && (radar ? describe_radar(self->options) : set_all(self->options, camera)) &&
           set_all(self->options, settings);
}

void test_plan_fill(const test_plan *self, uint64_t seed) {
    random_source noise = {seed};
    for (size_t i = 0; i < self->input.shape[0] * self->input.shape[1]; i++) {
        if (self->input.type == IMFORM_UINT16)
            ((uint16_t *)self->input.data)[i] = (uint16_t)random_integer(&noise, 0, 4095);
        else
            ((imf_complex *)self->input.data)[i] = (imf_complex){random_between(&noise, -1, 1), 1};
    }
}

imform_status test_plan_run(test_plan *self) {
    return imform_plan_run(self->plan, (imform_input){.array = &self->input},
                           (imform_output){.array = &self->output});
}

const char *test_plan_error(const test_plan *self) {
    return imform_context_text(self->context, IMFORM_TEXT_ERROR);
}

bool test_plan_has_row(const test_plan *self, const char *name) {
    const imf_rows *rows = &self->context->report.files[0]->rows;
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(rows->items[i].name, name) == 0)
            return true;
    return false;
}

void test_plan_close(test_plan *self) {
    imform_array_free(&self->output);
    free(self->input.data);
    imform_plan_destroy(self->plan);
    imform_options_destroy(self->options);
    imform_context_destroy(self->context);
}
