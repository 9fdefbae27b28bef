/* The decoding suite: imform's own readers against LibRaw, from a cached file to a frame. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/camera/unpacker.h"
#include "pipeline/bench/bench.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/simulate/camera_scene.h"

static const char *const names[] = {[IMF_STORE_PLAIN] = "raw/decode/plain",
                                    [IMF_STORE_PACKED] = "raw/decode/packed",
                                    [IMF_STORE_LOSSLESS] = "raw/decode/lossless",
                                    [IMF_STORE_NEF] = "raw/decode/nef",
                                    [IMF_STORE_CR2] = "raw/decode/cr2"};

typedef struct {
    imf_bench *bench;
    char folder[PATH_MAX], path[PATH_MAX + 16];
    imf_raw_frame truth;
    imf_picture decoded;

    imf_queue queue;
    imf_picture target; /* on the queue's device */
    imf_buffer packed;
    imf_decode_scratch scratch;
} trial;

static imf_status decode_ours(void *argument, imf_error *error) {
    trial *self = argument;
    imf_decoder *decoder;
    imf_raw_frame frame = {.samples = self->target};
    IMF_TRY(imf_decoder_open(&decoder, self->bench->run, self->path, NULL, &frame.info, error));
    imf_status status = self->queue.device == IMF_GPU
                            ? imf_decoder_load(decoder, &self->packed, INT_MAX, error)
                            : IMF_OK;
    if (status == IMF_OK)
        status = imf_decoder_read_on(decoder, &self->queue, &self->scratch, &frame, error);
    imf_decoder_close(decoder);
    return status;
}

static imf_status decode_libraw(void *argument, imf_error *error) {
    const trial *self = argument;
    imf_file file;
    imf_unpacker unpacker = {0};
    IMF_TRY(imf_file_open(&file, self->path, error));
    imf_status status = imf_unpacker_open(&unpacker, &file, self->path, NULL, error);
    if (status == IMF_OK)
        status = imf_unpacker_read(&unpacker, 1, &self->decoded, error);
    imf_unpacker_close(&unpacker);
    imf_file_close(&file);
    return status;
}

static int largest_error(const trial *self) {
    const uint16_t *truth = self->truth.samples.data, *decoded = self->decoded.data;
    int largest = 0;
    for (size_t i = 0; i < (size_t)self->decoded.width * self->decoded.height; i++)
        largest = IMF_MAX(largest, abs(truth[i] - decoded[i]));
    return largest;
}

static imf_status measure_in_queue(trial *self, const char *name, double libraw_ms,
                                   imf_error *error) {
    imf_queue *queue = &self->queue;
    imf_bench_result result = {name,
                               queue->device,
                               queue->threads,
                               .unit = "pixel",
                               .error_unit = "levels",
                               .versus = "LibRaw"};
    const size_t bytes = self->decoded.stride * self->decoded.height;
    self->target = self->decoded;
    IMF_TRY(imf_queue_alloc(queue, &self->target.data, bytes, error));
    IMF_TRY(imf_queue_clear(queue, self->target.data, bytes, error));
    IMF_TRY(imf_bench_time(self->bench, NULL, decode_ours, self, &result.ms, error));
    IMF_TRY(
        imf_queue_copy(queue, imf_copy_of(self->decoded.data, self->target.data, bytes), error));
    IMF_TRY(imf_queue_finish(queue, error));
    result.amount = (double)self->decoded.width * self->decoded.height;
    result.error = largest_error(self);
    result.ratio = libraw_ms / result.ms;
    imf_bench_add(self->bench, &result);
    return IMF_OK;
}

static imf_status measure_on(trial *self, const imf_gpu_stream *stream, int threads,
                             const char *name, double libraw_ms, imf_error *error) {
    self->queue = imf_queue_over(stream, self->bench->run->isa, threads);
    const imf_status status = measure_in_queue(self, name, libraw_ms, error);
    imf_decode_scratch_free(&self->scratch);
    imf_buffer_free(&self->packed);
    imf_queue_close(&self->queue);
    return status;
}

static imf_status measure(trial *self, imf_dng_storage storage, imf_error *error) {
    const imf_bench *bench = self->bench;
    imf_writer writer = {0};
    imf_status status = imf_writer_open(&writer, self->path, true, error);
    if (status == IMF_OK)
        status = imf_dng_write(&writer, &self->truth, storage, error);
    IMF_TRY(imf_about(self->path, imf_writer_finish(&writer, status, error), error));
    const double start_ms = imf_now_ms(); /* LibRaw takes up to a second, and so runs only once. */
    IMF_TRY(decode_libraw(self, error));
    const double libraw_ms = imf_now_ms() - start_ms;
    if (bench->uses_cpu)
        IMF_TRY(measure_on(self, NULL, 1, names[storage], libraw_ms, error));
    if (bench->uses_cpu && bench->run->threads > 1)
        IMF_TRY(measure_on(self, NULL, bench->run->threads, names[storage], libraw_ms, error));
    return bench->stream ? measure_on(self, bench->stream, 1, names[storage], libraw_ms, error)
                         : IMF_OK;
}

static imf_status measure_wanted(trial *self, const bool *wanted, imf_error *error) {
    const bool quick = self->bench->quick;
    const imf_scene scene = {quick ? 600 : 6000, quick ? 400 : 4000, .seed = 1, .noise = 1};
    IMF_TRY(imf_scene_render(&scene, self->bench->run->threads, &self->truth, error));
    self->decoded = imf_raw_samples_at(&self->truth.info,
                                       imf_host_alloc(scene.height, self->truth.samples.stride));
    if (!self->decoded.data)
        return IMF_FAIL_MEMORY(error);
    memset(self->decoded.data, 0, self->decoded.stride * scene.height);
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
    if (!any)
        return IMF_OK;
    trial self = {bench};
    const char *temporary = getenv("TMPDIR");
    snprintf(self.folder, sizeof self.folder, "%s/imform-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(self.folder))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a scratch folder cannot be made (%s); set TMPDIR to a writable one",
                        strerror(errno));
    snprintf(self.path, sizeof self.path, "%s/scene", self.folder);
    const imf_status status = measure_wanted(&self, wanted, error);
    unlink(self.path);
    rmdir(self.folder);
    free(self.truth.samples.data);
    free(self.decoded.data);
    return status;
}
