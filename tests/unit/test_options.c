#include "pipeline/core/jobs.h"
#include "pipeline/core/options.h"
#include "tests/support/testing.h"

static void check_option(const imform_options *options, const imf_option *option) {
    const imf_param *param = option->param;
    imf_error error;
    double number;
    REQUIRE(imf_option_find(options, param->name) == option, "%s has --%s twice",
            options->job->name, param->name);
    REQUIRE(param->help && param->help[0], "--%s has no help", param->name);
    REQUIRE((param->type == IMF_PARAM_FLAG) == !param->value, "--%s: only flags take no value",
            param->name);
    if (param->fallback)
        REQUIRE_OK(imf_param_parse(param, param->fallback, &number, &error));
}

TEST(every_option_is_defined_once_with_help_and_a_valid_default) {
    for (imform_job job = IMFORM_JOB_RAW; job <= IMFORM_JOB_BENCH; job++) {
        imform_options *options = imform_options_create(job);
        for (size_t i = 0; options && i < options->count; i++)
            check_option(options, &options->entries[i]);
        imform_options_destroy(options);
    }
}
