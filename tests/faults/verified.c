#include "tests/faults/verified.h"

#include <jansson.h>
#include <string.h>

#include "io/path.h"
#include "kernels/cpu/isa.h"

static void check_blame(imform_context *context, const char *culprit) {
    json_t *report = json_loads(imform_context_text(context, IMFORM_TEXT_REPORT), 0, NULL);
    json_t *blamed = NULL;
    REQUIRE(json_unpack(report, "{s:[{s:{s:o}}]}", "files", "verify", "first_beyond", &blamed) == 0,
            "the report has no verification");
    const char *table = imform_context_text(context, IMFORM_TEXT_RESULT);
    REQUIRE(!strstr(table, "BEYOND") == !culprit, "%s", table);
    if (culprit) {
        REQUIRE(json_is_string(blamed) && strcmp(json_string_value(blamed), culprit) == 0,
                "%s is not blamed:\n%s", culprit, table);
        const char *message = imform_context_text(context, IMFORM_TEXT_ERROR);
        REQUIRE(strstr(message, culprit), "%s", message);
    }
    json_decref(report);
}

void require_verify_blames(imform_job job, const char *input, const char *const *settings,
                           const char *culprit) {
    if (imf_isa_best() == IMF_ISA_BASELINE)
        skip();
    imform_context *context = imform_context_create();
    imform_options *options = imform_options_create(job);
    REQUIRE(context && options, "out of memory");
    assert_int_equal(imform_options_set(options, "verify", NULL), IMFORM_OK);
    assert_int_equal(imform_options_set(options, "device", "cpu"), IMFORM_OK);
    for (; *settings; settings += 2)
        assert_int_equal(imform_options_set(options, settings[0], settings[1]), IMFORM_OK);

    const scratch_name output = scratch_path("verified.png");
    const imform_paths inputs = {&input, 1}, outputs = {&(const char *){output.text}, 1};
    const imform_status status = job == IMFORM_JOB_RAW
                                     ? imform_raw(context, options, inputs, output.text)
                                     : imform_sar(context, options, inputs, outputs);
    REQUIRE(status == (culprit ? IMFORM_ERROR_INPUT : IMFORM_OK), "%s%s",
            imform_context_text(context, IMFORM_TEXT_RESULT),
            imform_context_text(context, IMFORM_TEXT_ERROR));
    check_blame(context, culprit);
    REQUIRE(imf_path_exists(output.text) == !culprit, "only a sound result may be written");
    (void)remove(output.text);
    imform_options_destroy(options);
    imform_context_destroy(context);
}
