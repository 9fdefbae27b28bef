#include "command.h"

static imform_status run(invocation *call) {
    bool within = false;
    const imform_status status = imform_compare(call->context, call->options, call->inputs.items[0],
                                                call->inputs.items[1], &within);
    call->differs = !within;
    return status;
}

const command command_compare = {
    .name = "compare",
    .arguments = "A B",
    .summary = "measure how two images, or two directories of them, differ",
    .details =
        "B is the reference. PNG, TIFF, JPEG, PGM, PPM and .npy files are read, and those of\n"
        "two directories are paired by name, whatever their formats. The exit status is 0\n"
        "within the tolerance, 1 beyond it, and 2 for trouble.\n"
        "\n"
        "  imform compare gpu.png cpu.png --diff where.png\n"
        "  imform compare image.npy reference.npy --max-error-db -60 --json\n"
        "  imform compare new/ old/ --report differences.html\n",
    .has_options = true,
    .job = IMFORM_JOB_COMPARE,
    .inputs = {2, 2},
    .exits_like_cmp = true,
    .run = run,
};
