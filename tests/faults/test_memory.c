/* Each allocation of a small job fails in turn. */
#include <fcntl.h>
#include <string.h>

#include "tests/faults/allocator.h"
#include "tests/faults/small_jobs.h"

static int open_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 64; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void check_outcome(const job_outcome *outcome, const job_outcome *sound,
                          const char *occasion) {
    if (outcome->status == IMFORM_OK)
        REQUIRE(strcmp(outcome->result.message, sound->result.message) == 0,
                "%s: the answer is %s, and not %s", occasion, outcome->result.message,
                sound->result.message);
    else
        REQUIRE(strstr(outcome->error.message, "memory"), "%s: the cause is given as: %s", occasion,
                outcome->error.message);
    small_job_check_outputs(outcome->status == IMFORM_OK, occasion);
}

static void fail_each_allocation(const small_job *job) {
    const job_outcome sound = small_job_prepare(job);
    const int descriptors = open_descriptors();
    long count = 0, refusals = 0;
    for (;; count++) {
        const long before = allocator_balance();
        allocator_fail_after(count);
        const job_outcome outcome = small_job_run(job, "cpu");
        const char *victim = allocator_relent();
        const long leaked = allocator_balance() - before;
        imf_error occasion;
        imf_error_set(&occasion, "allocation %ld, by %s", count, victim ? victim : "nobody");
        REQUIRE(leaked <= 0, "%s: %ld blocks leaked", occasion.message, leaked);
        REQUIRE(open_descriptors() == descriptors, "%s: a file is left open", occasion.message);
        REQUIRE(victim || outcome.status == IMFORM_OK, "%s", outcome.error.message);
        check_outcome(&outcome, &sound, occasion.message);
        refusals += outcome.status != IMFORM_OK;
        if (!victim)
            break;
    }
    print_message("%ld allocations, of which %ld fail the job\n", count, refusals);
    assert_true(refusals >= 10);
}

TEST(memory_runs_out_in_a_batch) {
    fail_each_allocation(
        &(small_job){IMFORM_JOB_RAW, {"in"}, {"out"}, {"report", "out/report.json"}});
}

TEST(memory_runs_out_between_libraw_and_libjpeg) {
    fail_each_allocation(
        &(small_job){IMFORM_JOB_RAW, {"in/chart.dng"}, {"out/a.jpg"}, {"decoder", "libraw"}});
}

TEST(memory_runs_out_for_the_best_tiff) {
    fail_each_allocation(&(small_job){IMFORM_JOB_RAW,
                                      {"in/chart.dng"},
                                      {"out/a.tif"},
                                      {"compress", "small", "demosaic", "best", "wb", "auto"}});
}

TEST(memory_runs_out_for_a_cphd_file) {
    fail_each_allocation(&(small_job){IMFORM_JOB_SAR,
                                      {"echoes.cphd"},
                                      {"out/a.npy", "out/a.png", "out/a.tif"},
                                      {"x", "-3:3:1", "y", "-3:3:1"}});
}

TEST(memory_runs_out_for_an_array_and_a_table) {
    fail_each_allocation(&(small_job){IMFORM_JOB_SAR,
                                      {"echoes.npy"},
                                      {"out/a.npy"},
                                      {"positions", "echoes-positions.csv", "freq", "9.5e9:1e7",
                                       "ref-range", "origin", "x", "-3:3:1", "y", "-3:3:1"}});
}

TEST(memory_runs_out_in_a_comparison) {
    fail_each_allocation(&(small_job){IMFORM_JOB_COMPARE,
                                      {"chart.jpg", "chart.png"},
                                      {0},
                                      {"diff", "out/a.png", "json", "true", "max-abs", "255"}});
}

TEST(memory_runs_out_in_a_comparison_with_a_tiff) {
    fail_each_allocation(
        &(small_job){IMFORM_JOB_COMPARE, {"chart.png", "chart.tif"}, {0}, {"diff", "out/a.png"}});
}

TEST(memory_runs_out_on_one_rank_of_a_batch) {
    fail_each_allocation(&(small_job){
        IMFORM_JOB_RAW, {"in", "other.dng"}, {"out"}, {"report", "out/report.json"}, .ranks = 2});
}

TEST(memory_runs_out_on_one_rank_of_a_split_by_pulses) {
    fail_each_allocation(
        &(small_job){IMFORM_JOB_SAR,
                     {"echoes.npy"},
                     {"out/a.npy"},
                     {"positions", "echoes-positions.csv", "freq", "9.5e9:1e7", "ref-range",
                      "origin", "x", "-3:3:1", "y", "-3:3:1", "beam", "1"},
                     .ranks = 3});
}

TEST(memory_runs_out_on_one_rank_of_a_split_by_blocks) {
    fail_each_allocation(&(small_job){IMFORM_JOB_SAR,
                                      {"echoes.npy"},
                                      {"out/a.npy"},
                                      {"positions", "echoes-positions.csv", "freq", "9.5e9:1e7",
                                       "ref-range", "origin", "x", "-3:3:0.1", "y", "-3:3:0.1"},
                                      .ranks = 2});
}
