#include "command.h"

static imform_status run(invocation *call) {
    return imform_simulate(call->context, call->options, call->outputs.items[0]);
}

const command command_simulate_raw = {
    .name = "simulate raw",
    .arguments = "-o FILE.dng",
    .summary = "write a raw photograph of a colour chart in a landscape",
    .details = "Prints the known answer: where each patch of the chart lies, and its colour.\n"
               "\n"
               "  imform simulate raw -o chart.dng\n"
               "  imform simulate raw -o large.dng --size 6000x4000 --noise 1 --storage lossless\n",
    .has_options = true,
    .job = IMFORM_JOB_SIMULATE_RAW,
    .outputs = {1, 1},
    .run = run,
};
