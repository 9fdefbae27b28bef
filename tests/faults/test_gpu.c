/* Each CUDA call of a small job fails in turn. No GPU is needed. */
#include <string.h>

#include "pipeline/compare/measuring.h"
#include "pipeline/raw/execute/developer.h"
#include "pipeline/sar/form/form.h"
#include "tests/faults/fake_cuda.h"
#include "tests/faults/small_jobs.h"

/* Every job looks so long that `auto` wants the GPU for it. */
static void tempt(double *cpu_ms, double *gpu_ms) {
    *cpu_ms = 1e6;
    *gpu_ms = 1;
}

__typeof__(imf_develop_estimate) __wrap_imf_develop_estimate;
__typeof__(imf_form_estimate) __wrap_imf_form_estimate;
__typeof__(imf_measuring_estimate) __wrap_imf_measuring_estimate;

#pragma GCC diagnostic ignored "-Wunused-parameter"

void __wrap_imf_develop_estimate(const imf_run *run, const imf_raw_info *info,
                                 imf_sample_type output, double *core_ms, double *gpu_ms) {
    tempt(core_ms, gpu_ms);
}

void __wrap_imf_form_estimate(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid,
                              double *cpu_ms, double *gpu_ms) {
    tempt(cpu_ms, gpu_ms);
}

void __wrap_imf_measuring_estimate(const imf_pair *pair, double *core_ms, double *gpu_ms) {
    tempt(core_ms, gpu_ms);
}

#ifdef IMF_WITH_CUDA
static const char *const causes[GPU_TROUBLE_COUNT] = {"the GPU is out of memory", "the GPU is busy",
                                                      "no code for the GPU", "try --device cpu"};

/* These are also called as things are released, when the work has been checked already. */
static bool is_made_on_release(const char *call) {
    return strcmp(call, "cudaStreamSynchronize") == 0 || strcmp(call, "cudaSetDevice") == 0;
}

/* Returns false once the job makes too few calls. */
static bool fail_call(const small_job *job, const job_outcome *sound, bool named, long count,
                      gpu_trouble trouble) {
    fake_cuda_fail_after(count, trouble);
    const job_outcome outcome = small_job_run(job, named ? "gpu" : "auto");
    const char *call = fake_cuda_failed_call();
    imf_error occasion;
    imf_error_set(&occasion, "%s, call %ld, %s (%s%s)", named ? "gpu" : "auto", count,
                  call ? call : "none", outcome.error.message, outcome.warning.message);
    REQUIRE(fake_cuda_held() == 0, "%s: the GPU's resources leaked", occasion.message);
    const bool unnoticed = outcome.status == IMFORM_OK && !outcome.note.message[0];
    if (!call || (unnoticed && is_made_on_release(call))) {
        small_job_discard_outputs(); /* no kernel has run */
        return call;
    }
    REQUIRE(outcome.status == (named ? IMFORM_ERROR_DEVICE : IMFORM_OK), "%s", occasion.message);
    const imf_error *told = named ? &outcome.error : &outcome.note;
    REQUIRE(strstr(told->message, causes[trouble]), "%s: the cause is not told", occasion.message);
    if (!named)
        assert_string_equal(outcome.result.message, sound->result.message);
    small_job_check_outputs(!named, occasion.message);
    return true;
}

static void fail_each_call(const small_job *job) {
    const job_outcome sound = small_job_prepare(job);
    for (int named = 0; named < 2; named++) {
        for (gpu_trouble trouble = 0; trouble < GPU_TROUBLE_COUNT; trouble++) {
            long count = 0;
            while (fail_call(job, &sound, named, count, trouble))
                count++;
            assert_true(count >= 20);
        }
    }
}
#else
static void fail_each_call(const small_job *job) {
    print_message("This build has no CUDA.\n");
    skip();
}
#endif

TEST(the_gpu_fails_in_a_batch) {
    fail_each_call(&(small_job){IMFORM_JOB_RAW, {"in"}, {"out"}});
}

TEST(the_gpu_fails_in_unfused_stages) {
    fail_each_call(&(small_job){IMFORM_JOB_RAW, {"in"}, {"out"}, {"no-fuse", "true"}});
}

TEST(the_gpu_fails_in_a_radar_job) {
    fail_each_call(&(small_job){IMFORM_JOB_SAR, {"echoes.cphd"}, {"out/a.npy", "out/a.png"}});
}

TEST(the_gpu_fails_in_a_comparison) {
    fail_each_call(
        &(small_job){IMFORM_JOB_COMPARE, {"chart.jpg", "chart.png"}, {0}, {"diff", "out/a.png"}});
}
