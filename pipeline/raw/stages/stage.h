/* The descriptor of a camera stage between decoding and encoding; see docs/stages.md. */
#ifndef IMF_PIPELINE_RAW_STAGES_STAGE_H
#define IMF_PIPELINE_RAW_STAGES_STAGE_H

#include <string.h>

#include "kernels/raw/fused/fused.h"
#include "pipeline/core/run.h"
#include "pipeline/raw/sources/colour_model.h"
#include "pipeline/raw/stages/fringe_fit.h"
#include "pipeline/raw/stages/turn.h"

/* A rectangle whose edges may lie between those of pixels. */
typedef struct {
    double x, y, width, height;
} imf_region;

/* What flows from one stage to the next. */
typedef struct {
    int planes;
    imf_rect bounds; /* where the frame is; the pixels beyond are its extension */
    imf_rect area;   /* the part that becomes the picture */
    bool linear;     /* no transfer function has been applied */
    imf_highlights highlights;
    float white;         /* the value of a pixel whose colours have all clipped */
    imf_region active;   /* where the active area lies among these pixels; geometry sets it */
    float exposure;      /* the gain that color has applied */
    float grey;          /* the value of 18% grey; tone sets it */
    imf_fringes fringes; /* as measured; they are gone after a Bayer mosaic's fringes stage */
} imf_raw_shape;

/* Planes as wide as the input window. */
typedef struct {
    int planes;
    int rows; /* 0 for as many as the input window has */
} imf_scratch;

typedef struct {
    imf_raw_cpu_fn *cpu[IMF_ISA_COUNT];
    imf_raw_gpu_fn *gpu;
    imf_scratch cpu_scratch, gpu_scratch;
    /* The CPU entry may be given its output on top of its input. */
    bool in_place;
} imf_raw_kernel;

/* Data too large for the constants. The executor copies it to the GPU once a frame. */
typedef struct {
    const void *data;
    size_t size;
    void *owned; /* NULL, or what to free() when the frame is done */
} imf_raw_table;

/* A stage, prepared for one frame. */
typedef struct {
    const imf_stage *stage;
    const imf_raw_kernel *kernel; /* NULL if there is nothing to do */
    /* Of its output. It starts as that of its input, and counts even without a kernel. */
    imf_raw_shape shape;

    /* An output window is made of whole copies of this rectangle. It starts as one pixel. */
    imf_rect cell;
    /* The input window for an output window, before the halo; NULL if they are the same. A window
     * inside another must give a window inside the other's. */
    imf_rect (*source)(const void *constants, imf_rect window);
    int halo;

    imf_fused_part fused_as;
    imf_raw_table tables[IMF_MAX_TABLES];
    _Alignas(16) unsigned char constants[3072]; /* a GPU kernel's parameters hold 4 KiB */
} imf_raw_step;

#define IMF_SET_CONSTANTS(step, value)                                                             \
    do {                                                                                           \
        _Static_assert(sizeof(value) <= sizeof((step)->constants), "use a table");                 \
        memcpy((step)->constants, &(value), sizeof(value));                                        \
    } while (0)

/* What a stage is prepared from. */
typedef struct {
    imf_task *task;
    const imform_options *options;
    const imf_raw_frame *frame;
    imf_warnings warnings;
    imf_colour_solution colour; /* the least of its gains is 1 */
    imf_raw_opcodes lens;       /* the gain maps, the vignettes and the warp to apply */
    bool neutral;
    int threads;
    imf_sample_type output;
    const imf_raw_step *first_step; /* linearize's, for the stages after it */
    /* The stage's own, from frame to frame: NULL at first, and given to free() in the end. */
    void **kept;
} imf_raw_setup;

typedef imf_status imf_raw_prepare_fn(const imf_raw_setup *setup, imf_raw_step *step,
                                      imf_error *error);

/* Every stage of the camera job that is not by_format is one of these. */
typedef struct {
    imf_stage stage;
    imf_raw_prepare_fn *prepare;
} imf_raw_stage;

extern const imf_raw_stage imf_stage_linearize, imf_stage_demosaic, imf_stage_denoise,
    imf_stage_geometry, imf_stage_color, imf_stage_tone, imf_stage_sharpen;

extern const imf_raw_stage imf_stage_greens, imf_stage_gain;
extern const imf_raw_stage imf_stage_fringes, imf_stage_local, imf_stage_grade;

/* --neutral and --orientation. */
extern const imf_param_group imf_params_picture;

/* Whether an option's default gives way to --neutral. */
static inline bool imf_left_to_neutral(const imf_raw_setup *setup, const char *option) {
    return setup->neutral && !imf_option_given(setup->options, option);
}

/* The value of --tone, or what --neutral puts in its place. */
static inline const char *imf_tone_choice(const imf_raw_setup *setup) {
    return imf_left_to_neutral(setup, "tone") ? "plain" : imf_option_text(setup->options, "tone");
}

/* The EXIF orientation that storing the picture undoes. */
static inline int imf_raw_turn(const imf_raw_setup *setup) {
    const bool upright = strcmp(imf_option_text(setup->options, "orientation"), "upright") == 0;
    return upright ? IMF_CLAMP(setup->frame->info.orientation, 1, 8) : 1;
}

/* A square of the given side that starts at a Bayer pattern's red site. */
static inline imf_rect imf_bayer_cell(const imf_raw_info *info, int side) {
    for (int site = 0; site < 4 && info->kind == IMF_SENSOR_BAYER; site++)
        if (info->pattern[site / 2][site % 2] == 0)
            return (imf_rect){site % 2, site / 2, side, side};
    return (imf_rect){0, 0, side, side};
}

#endif
