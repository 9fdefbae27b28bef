/* The decoding suite: imform's DNG reader against LibRaw, from a cached file to a frame. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/camera/dng.h"
#include "io/camera/unpacker.h"
#include "pipeline/bench/bench.h"
#include "pipeline/simulate/camera_scene.h"

static const char *const names[] = {[IMF_STORE_PLAIN] = "raw/decode/plain",
                                    [IMF_STORE_PACKED] = "raw/decode/packed",
                                    [IMF_STORE_LOSSLESS] = "raw/decode/lossless"};

typedef struct {
    imf_bench *bench;
    char folder[PATH_MAX], path[PATH_MAX + 16];
    imf_raw_frame truth;
    imf_picture decoded;
    int threads;
} trial;

static imf_status decode_ours(void *argument, imf_error *error) {
    const trial *self = argument;
    imf_file file;
    imf_dng dng;
    IMF_TRY(imf_file_open(&file, self->path, error));
    imf_status status = imf_dng_open(&dng, &file, NULL, error);
    if (status == IMF_OK)
        status = imf_dng_read(&dng, self->threads, &self->decoded, error);
    imf_dng_close(&dng);
    imf_file_close(&file);
    return status;
}

static imf_status decode_libraw(void *argument, imf_error *error) {
    const trial *self = argument;
    imf_unpacker unpacker = {0};
    imf_status status = imf_unpacker_open(&unpacker, self->path, NULL, error);
    if (status == IMF_OK)
        status = imf_unpacker_read(&unpacker, 1, &self->decoded, error);
    imf_unpacker_close(&unpacker);
    return status;
}

static int largest_error(const trial *self) {
    const uint16_t *truth = self->truth.samples.data, *decoded = self->decoded.data;
    int largest = 0;
    for (size_t i = 0; i < (size_t)self->decoded.width * self->decoded.height; i++)
        largest = IMF_MAX(largest, abs(truth[i] - decoded[i]));
    return largest;
}

static imf_status measure_on(trial *self, int threads, const char *name, double libraw_ms,
                             imf_error *error) {
    imf_bench_result result = {
        name, IMF_CPU, threads, .unit = "pixel", .error_unit = "levels", .versus = "LibRaw"};
    self->threads = threads;
    memset(self->decoded.data, 0, self->decoded.stride * self->decoded.height);
    IMF_TRY(imf_bench_time(self->bench, NULL, decode_ours, self, &result.ms, error));
    result.amount = (double)self->decoded.width * self->decoded.height;
    result.error = largest_error(self);
    result.ratio = libraw_ms / result.ms;
    imf_bench_add(self->bench, &result);
    return IMF_OK;
}

static imf_status measure(trial *self, imf_dng_storage storage, imf_error *error) {
    imf_writer writer = {0};
    imf_status status = imf_writer_open(&writer, self->path, true, error);
    if (status == IMF_OK)
        status = imf_dng_write(&writer, &self->truth, storage, error);
    IMF_TRY(imf_about(self->path, imf_writer_finish(&writer, status, error), error));
    double libraw_ms;
    IMF_TRY(imf_bench_time(self->bench, NULL, decode_libraw, self, &libraw_ms, error));
    IMF_TRY(measure_on(self, 1, names[storage], libraw_ms, error));
    const int threads = self->bench->run->threads;
    return threads > 1 ? measure_on(self, threads, names[storage], libraw_ms, error) : IMF_OK;
}

static imf_status measure_wanted(trial *self, const bool *wanted, imf_error *error) {
    const bool quick = self->bench->quick;
    const imf_scene scene = {quick ? 600 : 6000, quick ? 400 : 4000, .seed = 1, .noise = 1};
    IMF_TRY(imf_scene_render(&scene, self->bench->run->threads, &self->truth, error));
    self->decoded = imf_raw_samples_at(&self->truth.info,
                                       imf_host_alloc(scene.height, self->truth.samples.stride));
    if (!self->decoded.data)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < IMF_COUNT(names); i++)
        if (wanted[i])
            IMF_TRY(measure(self, (imf_dng_storage)i, error));
    return IMF_OK;
}

imf_status imf_bench_decoding(imf_bench *bench, imf_error *error) {
    bool wanted[IMF_COUNT(names)], any = false;
    for (size_t i = 0; i < IMF_COUNT(names); i++) {
        wanted[i] = imf_bench_wants(bench, names[i]);
        any |= wanted[i];
    }
    if (!any || !bench->uses_cpu)
        return IMF_OK;
    trial self = {bench};
    const char *temporary = getenv("TMPDIR");
    snprintf(self.folder, sizeof self.folder, "%s/imform-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(self.folder))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a scratch folder cannot be made (%s); set TMPDIR to a writable one",
                        strerror(errno));
    snprintf(self.path, sizeof self.path, "%s/scene.dng", self.folder);
    const imf_status status = measure_wanted(&self, wanted, error);
    unlink(self.path);
    rmdir(self.folder);
    free(self.truth.samples.data);
    free(self.decoded.data);
    return status;
}
