#include "command.h"

static imform_status run(invocation *call) {
    return imform_simulate(call->context, call->options, call->outputs.items[0]);
}

const command command_simulate_sar = {
    .name = "simulate sar",
    .arguments = "-o FILE.cphd|FILE.npy",
    .summary = "write the radar echoes of an island and of point targets",
    .details = "Prints the known answer, which is each target's place and complex value, and the\n"
               "command that forms the image. FILE.npy gets FILE-positions.csv beside it.\n\n"
               "  imform simulate sar -o echoes.cphd\n"
               "  imform simulate sar -o orbit.npy --scene points --range 700e3 --target 10,-6\n",
    .has_options = true,
    .job = IMFORM_JOB_SIMULATE_SAR,
    .outputs = {1, 1},
    .run = run,
};
