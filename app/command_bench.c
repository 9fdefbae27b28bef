#include "command.h"

static imform_status run(invocation *call) {
    return imform_bench(call->context, call->options, call->inputs);
}

const command command_bench = {
    .name = "bench",
    .arguments = "[FILE...] [OPTION...]",
    .summary = "measure the speed figures on this machine, or find the best --device for files",
    .details = "Each case runs the kernels of `imform raw` or `imform sar` on generated data that\n"
               "is already on the device, and shows its error beside its speed. A bp is one\n"
               "backprojection: one pulse added to one pixel.\n"
               "\n"
               "  imform bench --list\n"
               "  imform bench --case sar/far --device gpu\n"
               "  imform bench --threads 1 --isa avx2 --json\n"
               "\n"
               "With camera or radar files, it times each of their stages on each device, and\n"
               "prints the --device value that is fastest with copies and start-up counted.\n"
               "`bench raw` and `bench sar` do the same with those commands' options.\n"
               "\n"
               "  imform bench card/\n",
    .has_options = true,
    .job = IMFORM_JOB_BENCH,
    .inputs = {0, ANY_COUNT},
    .run = run,
};

const command command_bench_raw = {
    .name = "bench raw",
    .arguments = "INPUT... [OPTION...]",
    .summary = "find the best --device for camera files and options",
    .details = "Develops the files several times on each device, into a scratch folder in TMPDIR.\n"
               "\n"
               "  imform bench raw card/ --demosaic best --format jpeg\n",
    .has_options = true,
    .job = IMFORM_JOB_RAW,
    .inputs = {1, ANY_COUNT},
    .run = run,
};

const command command_bench_sar = {
    .name = "bench sar",
    .arguments = "INPUT... [OPTION...]",
    .summary = "find the best --device for a radar collection and options",
    .details = "Forms the image several times on each device, into a scratch folder in TMPDIR.\n"
               "\n"
               "  imform bench sar pass.cphd --x -50:50:0.1 --y -50:50:0.1\n",
    .has_options = true,
    .job = IMFORM_JOB_SAR,
    .inputs = {1, ANY_COUNT},
    .run = run,
};
