#include "pipeline/raw/execute/chain.h"
#include "tests/parity/raw/shot.h"

static imf_develop_settings settings_of(const parity_run *run, imf_sample_type output) {
    return (imf_develop_settings){.placement = run->run.placement,
                                  .threads = IMF_MIN(run->run.threads, 3),
                                  .memory = run->run.memory,
                                  .output = output};
}

static void read_band(const imf_picture *band, int first_row, const image *picture) {
    for (int y = 0; y < band->height; y++) {
        const void *row = imf_picture_row(band, y);
        double *values = image_at(picture, 0, first_row + y);
        for (int i = 0; i < band->width * band->channels; i++)
            values[i] = band->type == IMF_F32   ? ((const float *)row)[i]
                        : band->type == IMF_U16 ? ((const uint16_t *)row)[i] / 65535.0
                                                : ((const uint8_t *)row)[i] / 255.0;
    }
}

image shot_develop(const shot *made, const parity_variant *variant, development how) {
    parity_run run;
    imf_error error;
    imf_developer *developer;
    imf_picture_format format;
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, how.options);
    imf_develop_settings settings = settings_of(&run, how.output);
    settings.last_stage = how.last_stage;
    REQUIRE_OK(imf_developer_create(&developer, &run.run, &error));
    REQUIRE_OK(imf_developer_begin(developer, &run.task, &made->frame, &settings, &format, &error));
    const image picture = image_create(format.width, format.height, format.channels);
    const int rows = how.band_rows ? how.band_rows : format.height;
    const size_t stride = (size_t)format.width * format.channels * imf_sample_size(format.type);
    for (int y = 0; y < format.height; y += rows) {
        const int height = IMF_MIN(rows, format.height - y);
        guarded_buffer buffer = guarded_create(NULL, stride * height);
        const imf_picture band = {buffer.host,     format.width, height,
                                  format.channels, format.type,  stride};
        REQUIRE_OK(imf_developer_rows(developer, y, &band, &error));
        guarded_fetch(&buffer);
        read_band(&band, y, &picture);
        guarded_free(&buffer);
    }
    imf_developer_destroy(developer);
    parity_run_end(&run);
    return picture;
}

static guarded_buffer guarded_copy(const parity_variant *variant, const void *data, size_t size) {
    const guarded_buffer buffer = guarded_create(variant->stream, size);
    if (size)
        memcpy(buffer.host, data, size);
    guarded_send(&buffer);
    return buffer;
}

/* The part `rect` of planes on the host, in a buffer of its own. */
static guarded_buffer guarded_window(const parity_variant *variant, const imf_planes *planes,
                                     imf_rect rect) {
    const guarded_buffer buffer =
        guarded_create(variant->stream, imf_window_bytes(rect, planes->count));
    const imf_planes window = imf_planes_over(buffer.host, rect, planes->count);
    for (int plane = 0; plane < planes->count; plane++)
        for (int y = rect.y; y < rect.y + rect.height; y++)
            memcpy(imf_planes_at(&window, plane, rect.x, y),
                   imf_planes_at(planes, plane, rect.x, y), rect.width * sizeof(float));
    guarded_send(&buffer);
    return buffer;
}

/* Runs step number `index` on `before`, or on the samples, and returns its output. */
static guarded_buffer run_step(const imf_chain *chain, int index, const imf_windows *windows,
                               const imf_planes *before, const parity_variant *variant) {
    const imf_raw_step *step = &chain->steps[index];
    const imf_picture *samples = &chain->frame->samples;
    const imf_rect in = windows->in[index], out = windows->out[index];
    const imf_scratch scratch =
        variant->stream ? step->kernel->gpu_scratch : step->kernel->cpu_scratch;
    guarded_buffer used[2 + IMF_MAX_TABLES] = {
        index ? guarded_window(variant, before, in)
              : guarded_copy(variant, samples->data, samples->stride * samples->height),
        guarded_create(variant->stream, imf_scratch_bytes(scratch, in))};
    const guarded_buffer result =
        guarded_create(variant->stream, imf_window_bytes(out, step->shape.planes));
    imf_raw_call call = {
        .samples = imf_chain_samples(chain, (imf_rect){0, 0, samples->width, samples->height}),
        .in = imf_planes_over(index ? used[0].data : NULL, in, before->count),
        .out = imf_planes_over(result.data, out, step->shape.planes),
        .scratch = imf_scratch_over(used[1].data, scratch, in),
        .constants = step->constants};
    call.samples.data = index ? NULL : used[0].data;
    for (int i = 0; i < IMF_MAX_TABLES; i++) {
        used[2 + i] = guarded_copy(variant, step->tables[i].data, step->tables[i].size);
        call.tables[i] = step->tables[i].size ? used[2 + i].data : NULL;
    }
    imf_error error;
    if (variant->stream)
        REQUIRE_OK(step->kernel->gpu(variant->stream, &call, &error));
    else
        step->kernel->cpu[variant->isa](&call);
    guarded_fetch(&result);
    for (size_t i = 0; i < IMF_COUNT(used); i++) {
        guarded_fetch(&used[i]);
        guarded_free(&used[i]);
    }
    return result;
}

static image image_of_planes(const imf_planes *planes, imf_rect area) {
    const image picture = image_create(area.width, area.height, planes->count);
    for (int y = 0; y < area.height; y++)
        for (int x = 0; x < area.width; x++)
            for (int plane = 0; plane < planes->count; plane++)
                image_at(&picture, x, y)[plane] =
                    *imf_planes_at(planes, plane, area.x + x, area.y + y);
    return picture;
}

void shot_run_kernels(const shot *made, const parity_variant *variant, const char *options,
                      stage_check_fn *check, const void *context) {
    parity_run run;
    imf_error error;
    imf_chain chain = {0};
    imf_windows windows;
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, options);
    const imf_develop_settings settings = settings_of(&run, IMF_F32);
    REQUIRE_OK(imf_chain_prepare(&chain, &run.task, &made->frame, &settings, &error));
    imf_chain_windows(&chain, 0, chain.schedule.stage_count - 1, chain.area, &windows);
    imf_planes planes = {0};
    guarded_buffer held = guarded_create(variant->stream, 0);
    for (int i = 0; i < chain.schedule.stage_count; i++) {
        const guarded_buffer result = run_step(&chain, i, &windows, &planes, variant);
        guarded_free(&held);
        held = result;
        planes = imf_planes_over(held.host, windows.out[i], chain.steps[i].shape.planes);
        if (imf_rect_contains(planes.rect, chain.steps[i].shape.area)) {
            image output = image_of_planes(&planes, chain.steps[i].shape.area);
            check(chain.steps[i].stage, &output, context);
            image_free(&output);
        }
    }
    guarded_free(&held);
    imf_chain_free(&chain);
    parity_run_end(&run);
}
