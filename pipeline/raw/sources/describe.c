/* The camera half of `imform info`. */
#include "pipeline/raw/sources/describe.h"

#include <math.h>

#include "base/memory.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/sources/white_balance.h"

static void label(imf_text *text, const char *name) {
    imf_text_add(text, "  %-14s", name);
}

/* With up to three decimals. */
static void add_number(imf_text *text, const char *before, double value, const char *after) {
    imf_text_add(text, "%s%.12g%s", before, round(value * 1000) / 1000, after);
}

static void add_line(imf_text *text, const char *name, const char *outside) {
    if (!outside[0])
        return;
    label(text, name);
    imf_text_add_printable(text, outside);
    imf_text_add(text, "\n");
}

static void describe_sensor(const imf_raw_info *info, imf_text *text) {
    static const char *const kinds[] = {"Bayer ", "X-Trans ", "four colours ", "monochrome",
                                        "already demosaiced"};
    static const char *const turns[] = {"upright",
                                        "mirrored",
                                        "turned by 180 degrees",
                                        "mirrored upside down",
                                        "mirrored and turned",
                                        "to be turned clockwise",
                                        "mirrored and turned",
                                        "to be turned anticlockwise"};
    label(text, "sensor");
    imf_text_add(text, "%d x %d, %s", info->width, info->height, kinds[info->kind]);
    for (int y = 0; info->kind <= IMF_SENSOR_FOUR_COLOUR && y < info->pattern_height; y++)
        for (int x = 0; x < info->pattern_width; x++)
            imf_text_add(text, "%c", (info->colours == 4 ? "1234" : "RGB")[info->pattern[y][x]]);
    imf_text_add(text, "\n");
    label(text, "black");
    const int channels = imf_raw_channels(info), row = info->black_width * channels;
    for (int i = 0; i < row * info->black_height; i++)
        add_number(text, i ? ", " : "", info->black[i / row][i % row / channels][i % channels], "");
    imf_text_add(text, "\n");
    label(text, "white");
    add_number(text, "", info->white, "\n");
    label(text, "picture");
    imf_text_add(text, "%d x %d at (%d, %d), orientation %d (%s)\n", info->crop.width,
                 info->crop.height, info->crop.x, info->crop.y, info->orientation,
                 turns[info->orientation - 1]);
}

static void describe_framing(const imf_framing *framing, imf_text *text) {
    if (framing->scale_x > 0 && (framing->scale_x != 1 || framing->scale_y != 1)) {
        label(text, "stretch");
        add_number(text, "", framing->scale_x, " times the width, ");
        add_number(text, "", framing->scale_y, " times the height\n");
    }
    const double width = framing->right - framing->left, height = framing->bottom - framing->top;
    if (width > 0 && width * height < 1) {
        label(text, "user crop");
        add_number(text, "", 100 * width, "% of the width, ");
        add_number(text, "", 100 * height, "% of the height\n");
    }
}

static void describe_corrections(const imf_raw_frame *frame, imf_text *text) {
    const imf_raw_opcodes *opcodes = frame->opcodes;
    if (frame->info.green_split > 0) {
        label(text, "green split");
        imf_text_add(text, "%d\n", frame->info.green_split);
    }
    for (int i = 0; opcodes && i < opcodes->count; i++) {
        const imf_opcode *opcode = &opcodes->all[i];
        label(text, "opcode");
        imf_text_add(text, "%s in list %d, %s\n", imf_opcode_name(opcode->id), opcode->list,
                     opcode->applied ? "applied" : "not applied");
    }
    if (opcodes && opcodes->gain_table.gains) {
        label(text, "gain table");
        imf_text_add(text, "%d x %d places, %d levels\n", opcodes->gain_table.columns,
                     opcodes->gain_table.rows, opcodes->gain_table.points);
    }
}

static void describe_colour(const imf_raw_info *info, imf_text *text) {
    const imf_camera_colour *colour = &info->colour;
    imf_balance balance;
    label(text, "white balance");
    if (imf_balance_as_shot(info, &balance)) {
        for (int c = 0; c < info->colours; c++)
            add_number(text, c ? "," : "", balance.gains[c], "");
        if (colour->illuminant_count > 0)
            imf_text_add(text, " (about %.0f K)", round(imf_kelvin_of(balance.white) / 50) * 50);
        if (colour->preset[0])
            imf_text_add(text, ", not as shot but %s", colour->preset);
    } else {
        imf_text_add(text, "not recorded");
    }
    imf_text_add(text, "\n");
    label(text, "colour matrix");
    for (int i = 0; i < colour->illuminant_count; i++) {
        if (colour->illuminants[i].kelvin > 0)
            imf_text_add(text, "%sfor %.0f K", i ? " and " : "", colour->illuminants[i].kelvin);
        else
            imf_text_add(text, "%sfor daylight", i ? " and " : "");
    }
    imf_text_add(text, "%s\n",
                 colour->illuminant_count == 0        ? "not known"
                 : colour->illuminants[0].has_forward ? ", with forward matrices"
                                                      : "");
    if (colour->baseline_exposure_ev != 0) {
        label(text, "baseline");
        add_number(text, "", colour->baseline_exposure_ev, " EV\n");
    }
}

static void describe_exposure(const imf_capture *capture, imf_text *text) {
    if (capture->exposure_s <= 0 && capture->f_number <= 0 && capture->iso <= 0 &&
        capture->focal_length_mm <= 0)
        return;
    label(text, "exposure");
    const size_t start = text->length;
    const bool brief = capture->exposure_s > 0 && capture->exposure_s < 0.3;
    const struct {
        const char *before;
        double value;
        const char *after;
    } parts[] = {
        {brief ? "1/" : "", brief ? round(1 / capture->exposure_s) : capture->exposure_s, " s"},
        {"f/", capture->f_number, ""},
        {"ISO ", capture->iso, ""},
        {"", capture->focal_length_mm, " mm"}};
    for (size_t i = 0; i < IMF_COUNT(parts); i++) {
        if (parts[i].value <= 0)
            continue;
        imf_text_add(text, "%s", text->length > start ? ", " : "");
        add_number(text, parts[i].before, parts[i].value, parts[i].after);
    }
    imf_text_add(text, "\n");
}

static void describe_capture(const imf_capture *capture, imf_text *text) {
    add_line(text, "make", capture->make);
    add_line(text, "model", capture->model);
    add_line(text, "lens", capture->lens);
    add_line(text, "time", capture->time);
    describe_exposure(capture, text);
    add_line(text, "artist", capture->artist);
    add_line(text, "copyright", capture->copyright);
    if (capture->has_location) {
        label(text, "location");
        add_number(text, "latitude ", capture->latitude_deg, ", ");
        add_number(text, "longitude ", capture->longitude_deg, "\n");
    }
}

static void describe(const imf_raw_frame *frame, const char *format, imf_text *text) {
    add_line(text, "format", format);
    describe_sensor(&frame->info, text);
    describe_framing(&frame->info.framing, text);
    if (frame->info.colours > 1)
        describe_colour(&frame->info, text);
    describe_corrections(frame, text);
    describe_capture(&frame->info.capture, text);
}

/* The samples are decoded too: only then are LibRaw's levels final, and damage found. */
imf_status imf_raw_describe(imf_task *task, const imform_array *bytes,
                            imf_raw_description *description, imf_error *error) {
    const imf_warnings warnings = imf_task_warnings(task);
    imf_decoder *decoder;
    imf_raw_frame frame = {0};
    const imf_frame_source source = {task->report->input, bytes, IMF_FIRST_FRAME};
    IMF_TRY(imf_decoder_open_frame(&decoder, task->run, &source, &warnings, &frame.info, error));
    frame.samples = imf_raw_samples_at(&frame.info, NULL);
    frame.samples.data = imf_host_alloc(frame.samples.height, frame.samples.stride);
    description->samples = frame.samples;
    const imf_status status = frame.samples.data
                                  ? imf_decoder_read(decoder, task->run->threads, &frame, error)
                                  : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK) {
        describe(&frame, imf_decoder_format(decoder), &description->lines);
        description->facts = imf_raw_facts(&frame, imf_decoder_format(decoder));
    }
    imf_decoder_close(decoder);
    return status;
}
