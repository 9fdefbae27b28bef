#include "command.h"

static imform_status run(invocation *call) {
    return imform_info(call->context, call->options, call->inputs);
}

const command command_info = {
    .name = "info",
    .arguments = "FILE... [OPTION...]",
    .summary = "show what files hold, and how they would be read",
    .details = "For a camera file: its sensor, levels and colour. For radar data: its band,\n"
               "resolution, aperture, extent and grid; a directory is one collection. The options\n"
               "are those with which `imform raw` and `imform sar` read.\n\n"
               "  imform info photo.nef pass.cphd\n"
               "  imform info photo.nef --json\n"
               "  imform info rail.npy --positions rail.csv --freq 5e9:4e6\n",
    .has_options = true,
    .job = IMFORM_JOB_INFO,
    .inputs = {1, ANY_COUNT},
    .run = run,
};
