/* A slightly wrong result in one radar stage, on every instruction set but the baseline. */
#include <math.h>

#include "io/npy.h"
#include "kernels/sar/compress/compress.h"
#include "pipeline/sar/detect/detect.h"
#include "tests/faults/verified.h"

static const char *faulty_stage;

static bool is_faulty(const char *stage, imf_isa isa) {
    return isa != IMF_ISA_BASELINE && faulty_stage && strcmp(faulty_stage, stage) == 0;
}

__typeof__(imf_compress_cpu) __real_imf_compress_cpu, __wrap_imf_compress_cpu;
__typeof__(imf_backproject_cpu) __real_imf_backproject_cpu, __wrap_imf_backproject_cpu;
__typeof__(imf_detect) __real_imf_detect, __wrap_imf_detect;

/* One bin of the last pulse, which hardly shows in the image. */
void __wrap_imf_compress_cpu(const imf_range_compression *constants, const imf_complex *samples,
                             size_t pulses, imf_complex *profiles, float *scratch, imf_isa isa,
                             int threads) {
    __real_imf_compress_cpu(constants, samples, pulses, profiles, scratch, isa, threads);
    if (is_faulty("compress", isa))
        profiles[(pulses - 1) * imf_profile_stride(constants->bins)].re *= 1.01f;
}

/* A block's last pulses are lost. */
void __wrap_imf_backproject_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                                const imf_sums *sums, imf_isa isa, int threads) {
    imf_pulse_block used = *block;
    if (is_faulty("backproject", isa))
        used.count -= used.count / 16;
    __real_imf_backproject_cpu(constants, &used, sums, isa, threads);
}

imf_status __wrap_imf_detect(imf_task *task, imf_device device, const imf_grid *layout,
                             const imf_radar_image *image, bool magnitudes, imf_detected *detected,
                             imf_error *error) {
    IMF_TRY(__real_imf_detect(task, device, layout, image, magnitudes, detected, error));
    if (is_faulty("detect", task->run->isa))
        detected->levels[5] += IMF_LEVELS_PER_DB;
    return IMF_OK;
}

/* A unit target at the origin, seen from a straight track. */
static void plant(const char *stage) {
    enum { PULSES = 64, SAMPLES = 48 };
    imf_complex samples[PULSES * SAMPLES];
    double track[PULSES][3];
    for (size_t i = 0; i < IMF_COUNT(samples); i++)
        samples[i] = (imf_complex){1, 0};
    for (int p = 0; p < PULSES; p++)
        memcpy(track[p], (double[]){p / 8.0 - 4, -100, 50}, sizeof track[p]);
    const scratch_name input = scratch_path("samples.npy"), positions = scratch_path("track.npy");
    const imf_array echoes = {IMF_NUMBER_F32, true, .rank = 2, .shape = {PULSES, SAMPLES}};
    const imf_array places = {IMF_NUMBER_F64, .rank = 2, .shape = {PULSES, 3}};
    imf_error error;
    REQUIRE_OK(imf_npy_write(input.text, true, &echoes, samples, &error));
    REQUIRE_OK(imf_npy_write(positions.text, true, &places, track, &error));
    faulty_stage = stage;
    const char *const settings[] = {"positions", positions.text, "freq", "1e10:1e7", "ref-range",
                                    "origin",    "window",       "none", NULL};
    require_verify_blames(IMFORM_JOB_SAR, input.text, settings, stage);
}

TEST(verify_passes_sound_radar_stages) {
    plant(NULL);
}

TEST(verify_names_the_faulty_radar_stage) {
    plant("compress");
    plant("backproject");
    plant("detect");
}
