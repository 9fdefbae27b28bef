#include <string.h>

#include "pipeline/core/schedule.h"
#include "tests/support/testing.h"

static const imf_stage load = {"load", "file", "a", .host_only = true};
static const imf_stage first = {"first", "a", "b"}, second = {"second", "b", "c"};
static const imf_stage third = {"third", "c", "d"};
static const imf_stage store = {"store", "d", "file", .host_only = true};
static const imf_job job = {"test", {&load, &first, &second, &third, &store}};

/* Anything fuses on the CPU, but only second+third on the GPU. */
static bool can_fuse(const imf_schedule *schedule, int from, int count, imf_device device,
                     const void *executor) {
    (void)executor;
    return device == IMF_CPU || (schedule->stages[from] == &second && count == 2);
}

static void expect_groups(const char *spec, imf_can_fuse_fn *rule, const char *expected) {
    imf_error error;
    imf_placement placement;
    REQUIRE_OK(imf_placement_parse(&placement, &job, spec, &error));
    imf_placement_resolve(&placement, IMF_CPU);
    imf_schedule schedule = {{&load, &first, &second, &third, &store}, 5};
    imf_schedule_group(&schedule, &placement, rule, NULL);
    imf_text text = {0};
    for (int i = 1; i < schedule.group_count - 1; i++)
        imf_text_add(&text, "%s@%s ", schedule.groups[i].name,
                     imf_device_name(schedule.groups[i].device));
    assert_string_equal(imf_text_string(&text), expected);
    imf_text_free(&text);
}

TEST(fusion_joins_neighbours_and_never_moves_a_stage) {
    expect_groups("cpu", can_fuse, "first+second+third@cpu ");
    expect_groups("gpu", can_fuse, "first@gpu second+third@gpu ");
    expect_groups("cpu,second=gpu", can_fuse, "first@cpu second@gpu third@cpu ");
    expect_groups("third=cpu,gpu:0", can_fuse, "first@gpu second@gpu third@cpu ");
    expect_groups("third=gpu", can_fuse, "first+second@cpu third@gpu ");
    expect_groups("cpu", NULL, "first@cpu second@cpu third@cpu ");
}

static void expect_refusal(const char *spec, const char *words) {
    imf_error error;
    imf_placement placement;
    assert_int_equal(imf_placement_parse(&placement, &job, spec, &error), IMF_ERROR_USAGE);
    REQUIRE(strstr(error.message, words), "%s", error.message);
}

TEST(a_wrong_placement_is_refused_with_a_hint) {
    expect_refusal("gup", "did you mean 'gpu'");
    expect_refusal("cpu,secnod=gpu", "did you mean 'second'");
    expect_refusal("load=gpu", "only on the CPU");
    expect_refusal("gpu:0,first=gpu:1", "one GPU");
    expect_refusal("gpu:-1", "expected");
}
