#include "command.h"

static imform_status run(invocation *call) {
    return imform_sar(call->context, call->options, call->inputs, call->outputs);
}

const command command_sar = {
    .name = "sar",
    .arguments = "INPUT... -o OUT [-o OUT...] [OPTION...]",
    .summary = "form an image or a volume from radar echoes",
    .details =
        "The inputs, or a directory of them, are one collection: CPHD files, GOTCHA files, or\n"
        "your own samples (.npy, .mat or bare I/Q) with their frequencies and positions.\n"
        "OUT.png is a picture in dB with +y up, OUT.tif holds magnitudes (as a GeoTIFF if the\n"
        "collection is located on Earth), and OUT.npy holds complex values [y, x] or [z, y, x].\n\n"
        "  imform sar pass.cphd -o pass.png -o pass.tif\n"
        "  imform sar rail.npy --positions rail.csv --freq 5e9:4e6 -o rail.png --axes\n"
        "  imform sar scan.npy --scan-x 0.001 --scan-y 0.001 --fmcw 77e9:70e12:5e6 \\\n"
        "      --z 0.2:0.4:0.005 -o volume.npy -o volume.png\n",
    .has_options = true,
    .job = IMFORM_JOB_SAR,
    .inputs = {1, ANY_COUNT},
    .outputs = {1, ANY_COUNT},
    .run = run,
};
