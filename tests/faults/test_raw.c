/* One wrong sample in one camera stage, on every instruction set but the baseline. */
#include <math.h>

#include "io/file_writer.h"
#include "pipeline/raw/execute/chain.h"
#include "tests/faults/verified.h"

static struct {
    const char *stage; /* NULL for no fault */
    float error;
    imf_raw_cpu_fn *sound;
    imf_raw_kernel kernel;
} fault;

static void faulty_entry(const imf_raw_call *call) {
    fault.sound(call);
    const imf_rect spot = {70, 41, 1, 1};
    if (imf_rect_contains(call->out.rect, spot))
        *imf_planes_at(&call->out, 0, spot.x, spot.y) += fault.error;
}

__typeof__(imf_chain_prepare) __real_imf_chain_prepare, __wrap_imf_chain_prepare;

imf_status __wrap_imf_chain_prepare(imf_chain *chain, imf_task *task, const imf_raw_frame *frame,
                                    const imf_develop_settings *settings, imf_error *error) {
    IMF_TRY(__real_imf_chain_prepare(chain, task, frame, settings, error));
    for (int i = 0; fault.stage && i < chain->schedule.stage_count; i++) {
        imf_raw_step *step = &chain->steps[i];
        if (strcmp(step->stage->name, fault.stage) != 0)
            continue;
        fault.kernel = *step->kernel;
        fault.sound = fault.kernel.cpu[imf_isa_best()];
        for (int isa = IMF_ISA_BASELINE + 1; isa < IMF_ISA_COUNT; isa++)
            fault.kernel.cpu[isa] = faulty_entry;
        step->kernel = &fault.kernel;
    }
    return IMF_OK;
}

static void plant(const char *stage, float wrong_by) {
    enum { WIDTH = 96, HEIGHT = 64 };
    uint8_t mosaic[WIDTH * HEIGHT];
    random_source random = {1};
    for (size_t i = 0; i < sizeof mosaic; i++)
        mosaic[i] = (uint8_t)random_integer(&random, 40, 90);
    const scratch_name input = scratch_path("mosaic.raw");
    imf_error error;
    REQUIRE_OK(imf_write_file(input.text, true, mosaic, sizeof mosaic, &error));
    fault.stage = stage;
    fault.error = wrong_by;
    const char *const settings[] = {"size", "96x64", "packing", "u8", "cfa", "RGGB", NULL};
    require_verify_blames(IMFORM_JOB_RAW, input.text, settings, stage);
}

TEST(verify_passes_sound_camera_stages) {
    plant(NULL, 0);
}

TEST(verify_names_the_faulty_camera_stage) {
    const char *const stages[] = {"linearize", "demosaic", "color", "tone", "sharpen"};
    for (size_t i = 0; i < IMF_COUNT(stages); i++) {
        plant(stages[i], 0.01f);
        plant(stages[i], NAN);
    }
}
