#include "command.h"

static imform_status run(invocation *call) {
    return imform_devices(call->context);
}

const command command_devices = {
    .name = "devices",
    .arguments = "",
    .summary = "list processors, vector level and GPUs, and why one is unusable",
    .details = "The first word of each line is a value for --device.\n",
    .run = run,
};
