#include "command.h"

static imform_status run(invocation *call) {
    const char *output = call->outputs.count > 0 ? call->outputs.items[0] : NULL;
    return imform_raw(call->context, call->options, call->inputs, output);
}

static const char *const common[] = {"preset",   "format",  "quality", "recursive", "overwrite",
                                     "exposure", "shadows", "recover", "contrast",  "saturation",
                                     "wb",       "tint",    "crop",    "resize",    NULL};

const command command_raw = {
    .name = "raw",
    .arguments = "INPUT... -o OUT [OPTION...]",
    .summary = "develop camera raw files, or directories of them, into RGB pictures",
    .details =
        "OUT is a file when it ends in .png, .tif or .jpg and there is one input. Otherwise it is\n"
        "a directory, where IMG_1.NEF becomes IMG_1.png. Pictures that are already there are\n"
        "skipped, so running a command again finishes an interrupted batch. The input -\n"
        "is standard input, and -o - is standard output.\n\n"
        "  imform raw IMG_1.NEF -o picture.png\n"
        "  imform raw card/ -o pictures/ --recursive --preset photo --format jpeg\n"
        "  imform raw card/ -o web/ --preset web\n"
        "  imform raw dark.cr2 -o dark.jpg --preset photo --exposure 1 --shadows 0.5\n"
        "  imform raw chart.dng -o chart.tif --neutral --tone linear\n"
        "  imform raw frame.raw -o frame.png --size 1920x1080 --packing mipi10 --cfa RGGB\n"
        "  imform raw stack.tif -o - --format rgb --cfa RGGB | ffmpeg ...\n",
    .common = common,
    .has_options = true,
    .job = IMFORM_JOB_RAW,
    .inputs = {1, ANY_COUNT},
    .outputs = {1, 1},
    .run = run,
};
