/* Plans, while allocations and CUDA calls fail. No GPU is needed. */
#include <stdlib.h>
#include <sys/mman.h>

#include "pipeline/core/view.h"
#include "tests/faults/allocator.h"
#include "tests/faults/fake_cuda.h"
#include "tests/support/plans.h"

static void fail_each_allocation(imform_job job) {
    static const char *const settings[] = {"threads", "1", "device", "cpu", NULL};
    test_plan sound, it;
    assert_true(test_plan_open(&sound, job, settings));
    assert_int_equal(test_plan_run(&sound), IMFORM_OK);
    long count = 0;
    for (const char *victim = ""; victim; count++) {
        const long before = allocator_balance();
        allocator_fail_after(count);
        const bool opened = test_plan_open(&it, job, settings);
        const imform_status status = opened ? test_plan_run(&it) : IMFORM_ERROR_MEMORY;
        victim = allocator_relent();
        REQUIRE(status == IMFORM_OK || status == IMFORM_ERROR_MEMORY, "%s", test_plan_error(&it));
        if (opened) {
            REQUIRE(test_plan_run(&it) == IMFORM_OK, "%s", test_plan_error(&it));
            assert_memory_equal(it.output.data, sound.output.data, imf_view_bytes(&it.output));
        }
        test_plan_close(&it);
        REQUIRE(allocator_balance() <= before, "allocation %ld leaked", count);
    }
    assert_true(count > 20);
    test_plan_close(&sound);
}

TEST(a_plan_recovers_after_memory_ran_out) {
    fail_each_allocation(IMFORM_JOB_RAW);
    fail_each_allocation(IMFORM_JOB_SAR);
}

#ifdef IMF_WITH_CUDA
static void open_on_gpu(test_plan *it, imform_job job) {
    assert_true(test_plan_open(it, job, (const char *[]){NULL}));
    it->input.residence = it->output.residence = IMFORM_ON_GPU;
}

/* The stand-in copies no rows, so memory that the host may not touch passes for the GPU's. */
TEST(the_host_never_touches_a_frame_on_the_gpu) {
    static const imform_type types[] = {IMFORM_UINT8, IMFORM_UINT16, IMFORM_FLOAT32};
    const size_t half = 1 << 16;
    char *sealed = mmap(NULL, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    test_plan it;
    fake_cuda_fail_after(-1, GPU_FULL);
    open_on_gpu(&it, IMFORM_JOB_RAW);
    imform_array picture = {
        sealed + half, IMFORM_UINT8, 3, {70, 90, 3}, .residence = IMFORM_ON_GPU};
    for (size_t i = 0; i < IMF_COUNT(types); i++) {
        const imform_array mosaic = {sealed, types[i], 2, {70, 90}, .residence = IMFORM_ON_GPU};
        REQUIRE(imform_plan_run(it.plan, (imform_input){.array = &mosaic},
                                (imform_output){.array = &picture}) == IMFORM_OK,
                "%s", test_plan_error(&it));
    }
    test_plan_close(&it);
    munmap(sealed, 2 * half);
    assert_int_equal(fake_cuda_held(), 0);
}

TEST(a_second_frame_starts_nothing_on_the_gpu) {
    for (imform_job job = IMFORM_JOB_RAW; job <= IMFORM_JOB_SAR; job++) {
        test_plan it;
        fake_cuda_fail_after(-1, GPU_FULL);
        open_on_gpu(&it, job);
        REQUIRE(test_plan_run(&it) == IMFORM_OK, "%s", test_plan_error(&it));
        assert_true(test_plan_has_row(&it, "gpu-start"));
        const long held = fake_cuda_held();
        REQUIRE(test_plan_run(&it) == IMFORM_OK, "%s", test_plan_error(&it));
        assert_false(test_plan_has_row(&it, "gpu-start") || test_plan_has_row(&it, "plan") ||
                     test_plan_has_row(&it, "read"));
        assert_int_equal(fake_cuda_held(), held);
        test_plan_close(&it);
        assert_int_equal(fake_cuda_held(), 0);
    }
}

TEST(a_plan_recovers_after_the_gpu_failed) {
    for (imform_job job = IMFORM_JOB_RAW; job <= IMFORM_JOB_SAR; job++) {
        long refusals = 0;
        for (long count = 0; count == 0 || fake_cuda_failed_call(); count++) {
            test_plan it;
            fake_cuda_fail_after(count, GPU_FULL);
            open_on_gpu(&it, job);
            int failures = 0;
            for (int frame = 0; frame < 3; frame++)
                failures += test_plan_run(&it) == IMFORM_ERROR_DEVICE;
            REQUIRE(failures == (fake_cuda_failed_call() != NULL), "call %ld, %s: %d failures",
                    count, fake_cuda_failed_call(), failures);
            refusals += failures;
            test_plan_close(&it);
            REQUIRE(fake_cuda_held() == 0, "call %ld: the GPU's resources leaked", count);
        }
        assert_true(refusals >= 20);
    }
}
#endif
