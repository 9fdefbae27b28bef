#include "command.h"

static imform_status run(invocation *call) {
    return imform_bench(call->context, call->options, call->inputs);
}

const command command_bench = {
    .name = "bench",
    .arguments = "[OPTION...]",
    .summary = "measure the speed figures on this machine",
    .details = "Each case runs the kernels of `imform raw` or `imform sar` on generated data that\n"
               "is already on the device, and shows its error beside its speed. A bp is one\n"
               "backprojection: one pulse added to one pixel.\n"
               "\n"
               "  imform bench --list\n"
               "  imform bench --case sar/far --device gpu\n"
               "  imform bench --threads 1 --isa avx2 --json\n",
    .has_options = true,
    .job = IMFORM_JOB_BENCH,
    .run = run,
};
