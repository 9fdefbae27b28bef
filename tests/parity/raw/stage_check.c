#include "tests/parity/raw/stage_check.h"

typedef struct {
    const imf_stage *stage;
    const image *expected;
    double tolerance;
    bool *seen;
} watch;

static void check_kernel(const imf_stage *stage, const image *output, const void *context) {
    const watch *it = context;
    if (stage != it->stage)
        return;
    require_close(output, it->expected, it->tolerance, stage->name);
    *it->seen = true;
}

static void check_cuts(const shot *made, const parity_variant *variant, const char *options) {
    static const char *const cuts[] = {"no-fuse", "memory=2M threads=1", "device=cpu isa=baseline"};
    image whole = shot_develop(made, variant, (development){options, IMF_U8});
    for (size_t i = 0; i < IMF_COUNT(cuts); i++) {
        char all[1024];
        snprintf(all, sizeof all, "%s %s", options, cuts[i]);
        image other = shot_develop(made, variant, (development){all, IMF_U8, 7 * (int)i});
        require_close(&other, &whole, i == 2 ? 1.001 / 255 : 0, all);
        image_free(&other);
    }
    image_free(&whole);
}

void check_stage(const shot *made, const parity_variant *variant, const char *options,
                 const imf_raw_stage *stage, image expected, double tolerance) {
    bool seen = false;
    const watch it = {&stage->stage, &expected, tolerance, &seen};
    shot_run_kernels(made, variant, options, check_kernel, &it);
    REQUIRE(seen, "%s did not run with %s", stage->stage.name, options);
    image whole = shot_develop(made, variant, (development){options, IMF_F32, 0, it.stage});
    image banded = shot_develop(made, variant, (development){options, IMF_F32, 5, it.stage});
    require_close(&whole, &expected, tolerance, options);
    require_close(&banded, &whole, 0, "in bands");
    image_free(&whole), image_free(&banded), image_free(&expected);
    check_cuts(made, variant, options);
}

image replace(image old, image fresh) {
    image_free(&old);
    return fresh;
}

image camera_colours(const shot *made, const parity_variant *variant, double levels[4]) {
    const imf_raw_info *info = &made->frame.info;
    const imf_colour_solution colour = shot_colour(made, variant, "");
    image out =
        reference_linearize_to(made, colour.gains, reference_clipping(info, colour.gains, levels));
    if (out.channels == 1)
        out = replace(out, reference_repair(info, &out, false));
    return info->kind == IMF_SENSOR_BAYER ? replace(out, reference_malvar(info, &out)) : out;
}
