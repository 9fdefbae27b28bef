/* A plan over small generated arrays, for either job, as a caller of the library holds it. */
#ifndef IMF_TESTS_SUPPORT_PLANS_H
#define IMF_TESTS_SUPPORT_PLANS_H

#include "imform/imform.h"
#include "tests/support/testing.h"

typedef struct {
    imform_context *context;
    imform_options *options;
    imform_plan *plan;
    imform_array input, output;
} test_plan;

/* `settings` has names and values in turn, then NULL. Asserts nothing, and returns false if memory
 * runs out. test_plan_close must follow either way. */
bool test_plan_open(test_plan *self, imform_job job, const char *const *settings);
/* Fills the input with noise. */
void test_plan_fill(const test_plan *self, uint64_t seed);
imform_status test_plan_run(test_plan *self);
const char *test_plan_error(const test_plan *self);
/* Whether the last frame's report has a row of this name. */
bool test_plan_has_row(const test_plan *self, const char *name);
void test_plan_close(test_plan *self);

#endif
