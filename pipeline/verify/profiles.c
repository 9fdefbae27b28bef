#include "pipeline/verify/profiles.h"

#include "pipeline/core/run_gpu.h"
#include "pipeline/sar/form/engines.h"
#include "pipeline/verify/findings.h"

enum { MOST_BLOCK_BYTES = 8 << 20 };

typedef struct {
    imf_run *run;
    imf_design design;
    imf_holdings holdings;
    imf_gpu_stream stream;
    imf_compressor chosen, baseline;
    size_t block_pulses, sample_bytes, profile_bytes; /* the last two of one pulse */
    imf_complex *samples, *chosen_profiles, *baseline_profiles, *gpu_samples, *gpu_profiles;
} rig;

static imf_status set_up(rig *self, imf_error *error) {
    imf_run *run = self->run;
    imf_holdings *holdings = &self->holdings;
    self->sample_bytes = self->design.echoes->sample_count * sizeof(imf_complex);
    self->profile_bytes = self->design.backprojection.stride * sizeof(imf_complex);
    self->block_pulses =
        IMF_MIN(run->memory / 8, (size_t)MOST_BLOCK_BYTES) / self->profile_bytes + 1;
    const size_t samples = self->block_pulses * self->sample_bytes;
    const size_t profiles = self->block_pulses * self->profile_bytes;
    IMF_TRY(imf_hold(holdings, IMF_ON_HOST, &self->samples, samples, error));
    IMF_TRY(imf_hold(holdings, IMF_ON_HOST, &self->chosen_profiles, profiles, error));
    IMF_TRY(imf_hold(holdings, IMF_ON_HOST, &self->baseline_profiles, profiles, error));
    imf_engine_site site = {NULL, IMF_ISA_BASELINE, run->threads, holdings};
    IMF_TRY(imf_compressor_init(&self->baseline, &self->design, site, error));
    site.isa = run->isa;
    if (self->design.request.compress_device == IMF_GPU) {
        const imf_gpu *gpu;
        IMF_TRY(imf_run_gpu(run, NULL, &gpu, error));
        IMF_TRY(imf_gpu_stream_create(&self->stream, gpu, error));
        IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &self->gpu_samples, samples, error));
        IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &self->gpu_profiles, profiles, error));
        site.stream = &self->stream;
    }
    return imf_compressor_init(&self->chosen, &self->design, site, error);
}

static imf_status compress_as_chosen(rig *self, size_t pulses, imf_error *error) {
    const imf_gpu_stream *stream = self->chosen.site.stream;
    if (!stream)
        return imf_compressor_run(&self->chosen, self->samples, pulses, self->chosen_profiles,
                                  error);
    IMF_TRY(
        imf_gpu_copy(stream, self->gpu_samples, self->samples, pulses * self->sample_bytes, error));
    IMF_TRY(
        imf_compressor_run(&self->chosen, self->gpu_samples, pulses, self->gpu_profiles, error));
    IMF_TRY(imf_gpu_copy(stream, self->chosen_profiles, self->gpu_profiles,
                         pulses * self->profile_bytes, error));
    return imf_gpu_finish(stream, error);
}

static imf_status compare_blocks(rig *self, imf_measures *found, imf_error *error) {
    const imf_echoes *echoes = self->design.echoes;
    IMF_TRY(set_up(self, error));
    for (size_t first = 0; first < echoes->pulse_count; first += self->block_pulses) {
        const size_t pulses = IMF_MIN(self->block_pulses, echoes->pulse_count - first);
        IMF_TRY(imf_run_poll(self->run, error));
        IMF_TRY(echoes->read(echoes->source, first, pulses, self->samples, error));
        IMF_TRY(compress_as_chosen(self, pulses, error));
        IMF_TRY(imf_compressor_run(&self->baseline, self->samples, pulses, self->baseline_profiles,
                                   error));
        imf_add_differences(found, self->chosen_profiles, self->baseline_profiles,
                            pulses * self->profile_bytes / sizeof(float), IMF_F32, self->run->isa);
    }
    return IMF_OK;
}

imf_status imf_compare_profiles(imf_run *run, const imf_placement *placement,
                                const imf_echoes *echoes, const imf_grid *grid, imf_measures *found,
                                imf_error *error) {
    const imf_design_request request = imf_design_request_of(run, placement);
    rig self = {run};
    imf_status status = imf_design_create(&self.design, &request, echoes, grid, error);
    if (status == IMF_OK)
        status = compare_blocks(&self, found, error);
    imf_gpu_stream_destroy(&self.stream);
    imf_holdings_release(&self.holdings);
    imf_design_free(&self.design);
    return status;
}
