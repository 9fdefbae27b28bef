/* Plans, through the public interface. tests/python holds their results against the program's. */
#include <pthread.h>
#include <stdlib.h>

#include "pipeline/core/view.h"
#include "tests/support/plans.h"

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REQUIRE_RUN(it) REQUIRE(test_plan_run(it) == IMFORM_OK, "%s", test_plan_error(it))

static const imform_job both_jobs[] = {IMFORM_JOB_RAW, IMFORM_JOB_SAR};

static bool same_results(const test_plan *a, const test_plan *b) {
    return imf_view_matches(&a->output, &b->output) &&
           memcmp(a->output.data, b->output.data, imf_view_bytes(&a->output)) == 0;
}

static void check_second_frame(imform_job job, const char *const *settings, bool prepares) {
    test_plan kept, fresh;
    assert_true(test_plan_open(&kept, job, settings));
    assert_true(test_plan_open(&fresh, job, settings));
    REQUIRE_RUN(&kept);
    const imform_array first = kept.output;
    kept.output.data = NULL;
    test_plan_fill(&kept, 1);
    test_plan_fill(&fresh, 1);
    REQUIRE_RUN(&kept);
    REQUIRE_RUN(&fresh);
    assert_true(same_results(&kept, &fresh));
    assert_memory_not_equal(first.data, kept.output.data, imf_view_bytes(&first));
    assert_true(test_plan_has_row(&fresh, "plan"));
    assert_int_equal(test_plan_has_row(&kept, "plan"), prepares);
    free(first.data);
    test_plan_close(&kept);
    test_plan_close(&fresh);
}

TEST(a_second_frame_is_not_prepared_and_equals_a_first) {
    check_second_frame(IMFORM_JOB_RAW, SETTINGS("demosaic", "best"), false);
    check_second_frame(IMFORM_JOB_RAW, SETTINGS("no-fuse", "true", "memory", "1M"), false);
    check_second_frame(IMFORM_JOB_SAR, SETTINGS("accuracy", "110"), false);
    check_second_frame(IMFORM_JOB_SAR, SETTINGS("background", "mean", "beam", "3"), false);
    check_second_frame(IMFORM_JOB_SAR, SETTINGS("memory", "1M", "accuracy", "80"), false);
}

TEST(what_follows_from_the_samples_is_prepared_for_each_frame) {
    check_second_frame(IMFORM_JOB_RAW, SETTINGS("wb", "auto"), true);
    check_second_frame(IMFORM_JOB_RAW, SETTINGS("exposure", "auto"), true);
    check_second_frame(IMFORM_JOB_RAW, SETTINGS("denoise", "1"), true);
}

TEST(a_plan_follows_its_options) {
    for (size_t i = 0; i < IMF_COUNT(both_jobs); i++) {
        const char *const *change = i == 0 ? SETTINGS("exposure", "1") : SETTINGS("window", "none");
        test_plan kept, fresh;
        assert_true(test_plan_open(&kept, both_jobs[i], SETTINGS(NULL)));
        assert_true(test_plan_open(&fresh, both_jobs[i], change));
        REQUIRE_RUN(&kept);
        REQUIRE_RUN(&fresh);
        assert_false(same_results(&kept, &fresh));
        assert_int_equal(imform_options_set(kept.options, change[0], change[1]), IMFORM_OK);
        REQUIRE_RUN(&kept);
        assert_true(same_results(&kept, &fresh));
        test_plan_close(&kept);
        test_plan_close(&fresh);
    }
}

typedef struct {
    test_plan own;
    const test_plan *expected;
    int agreements;
    pthread_t thread;
} runner;

enum { FRAMES_A_THREAD = 6 };

static void *run_frames(void *argument) {
    runner *self = argument;
    for (int frame = 0; frame < FRAMES_A_THREAD; frame++) {
        imform_plan_destroy(self->own.plan);
        self->own.plan = imform_plan_create(self->own.context, self->expected->options);
        self->agreements +=
            test_plan_run(&self->own) == IMFORM_OK && same_results(&self->own, self->expected);
    }
    return NULL;
}

TEST(threads_with_a_context_each_share_options) {
    test_plan expected[2];
    runner runners[4] = {0};
    for (size_t i = 0; i < IMF_COUNT(expected); i++) {
        assert_true(test_plan_open(&expected[i], both_jobs[i], SETTINGS("threads", "1")));
        REQUIRE_RUN(&expected[i]);
    }
    for (size_t i = 0; i < IMF_COUNT(runners); i++) {
        runners[i].expected = &expected[i % 2];
        assert_true(test_plan_open(&runners[i].own, both_jobs[i % 2], SETTINGS(NULL)));
        assert_int_equal(pthread_create(&runners[i].thread, NULL, run_frames, &runners[i]), 0);
    }
    for (size_t i = 0; i < IMF_COUNT(runners); i++) {
        pthread_join(runners[i].thread, NULL);
        assert_int_equal(runners[i].agreements, FRAMES_A_THREAD);
        test_plan_close(&runners[i].own);
    }
    test_plan_close(&expected[0]);
    test_plan_close(&expected[1]);
}

static bool refuse(void *user, double fraction) {
    (void)user, (void)fraction;
    return false;
}

static bool note_fraction(void *user, double fraction) {
    *(double *)user = fraction;
    return true;
}

static bool cancel_and_allocate(void *context, imform_array *array) {
    imform_context_cancel(context);
    array->data = allocate(imf_view_bytes(array), 1);
    return true;
}

TEST(a_cancelled_plan_serves_the_next_frame) {
    for (size_t i = 0; i < IMF_COUNT(both_jobs); i++) {
        test_plan it;
        assert_true(test_plan_open(&it, both_jobs[i], SETTINGS(NULL)));
        imform_context_on_progress(it.context, refuse, NULL);
        assert_int_equal(test_plan_run(&it), IMFORM_CANCELLED);
        assert_null(it.output.data);
        double fraction = 0;
        imform_context_on_progress(it.context, note_fraction, &fraction);
        imform_plan_on_allocate(it.plan, cancel_and_allocate, it.context);
        assert_int_equal(test_plan_run(&it), IMFORM_CANCELLED);
        REQUIRE_RUN(&it);
        assert_true(fraction == 1);
        test_plan_close(&it);
    }
}

TEST(padded_rows_keep_their_padding) {
    for (size_t i = 0; i < IMF_COUNT(both_jobs); i++) {
        test_plan it;
        assert_true(test_plan_open(&it, both_jobs[i], SETTINGS(NULL)));
        REQUIRE_RUN(&it);
        imform_array packed = it.output;
        const size_t rows = packed.shape[0], row = imf_view_bytes(&packed) / rows, stride = row + 8;
        const uint8_t *padded = it.output.data = allocate(rows, stride);
        it.output.strides[0] = (ptrdiff_t)stride;
        it.output.strides[1] = (ptrdiff_t)(row / packed.shape[1]);
        it.output.strides[2] = 1;
        REQUIRE_RUN(&it);
        for (size_t y = 0; y < rows; y++) {
            assert_memory_equal(padded + y * stride, (uint8_t *)packed.data + y * row, row);
            assert_memory_equal(padded + y * stride + row, &(uint64_t){0}, 8);
        }
        imform_array_free(&packed);
        test_plan_close(&it);
    }
}

static void check_refusal(test_plan *it, imform_array input, imform_array output,
                          const char *cause) {
    assert_int_not_equal(imform_plan_run(it->plan, (imform_input){.array = &input},
                                         (imform_output){.array = &output}),
                         IMFORM_OK);
    REQUIRE(strstr(test_plan_error(it), cause), "%s", test_plan_error(it));
}

TEST(wrong_arrays_are_refused) {
    test_plan it;
    assert_true(test_plan_open(&it, IMFORM_JOB_RAW, SETTINGS(NULL)));
    REQUIRE_RUN(&it);
    void *data = it.input.data;
    const imform_array none = {0};
    check_refusal(&it, (imform_array){data, IMFORM_UINT16, 5}, none, "1 to 4 axes");
    check_refusal(&it, (imform_array){data, 99, 2, {8, 8}}, none, "known type");
    check_refusal(&it, (imform_array){NULL, IMFORM_UINT16, 2, {8, 8}}, none, "no data");
    check_refusal(&it, (imform_array){data, IMFORM_UINT16, 2, {SIZE_MAX, 8}}, none, "addressed");
    check_refusal(&it, (imform_array){data, IMFORM_UINT16, 2, {8, 8}, {8, 1}}, none, "count bytes");
    check_refusal(&it, (imform_array){data, IMFORM_INT32, 2, {8, 8}}, none, "int32 [8, 8]");
    check_refusal(&it, (imform_array){data, IMFORM_UINT16, 2, {8, 8}}, it.output,
                  "uint8 [8, 8, 3]");
    check_refusal(&it, (imform_array){it.output.data, IMFORM_UINT16, 2, {70, 90}}, it.output,
                  "overlaps");
    assert_int_equal(imform_plan_run(it.plan, (imform_input){0}, (imform_output){0}),
                     IMFORM_ERROR_USAGE);
    assert_int_equal(imform_options_set_array(it.options, "wb", &it.input), IMFORM_ERROR_USAGE);
    test_plan_close(&it);
}
