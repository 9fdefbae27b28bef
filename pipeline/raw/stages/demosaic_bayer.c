/* The Bayer methods that the fused GPU kernels include. */
#include "kernels/raw/demosaic/best/best.h"
#include "kernels/raw/demosaic/gbtf.h"
#include "kernels/raw/demosaic/linear.h"
#include "pipeline/raw/stages/demosaic.h"

static imf_status use(const imf_raw_setup *setup, imf_raw_step *step, const imf_raw_kernel *kernel,
                      int halo, imf_fused_part fused_as) {
    step->kernel = kernel;
    step->cell = imf_bayer_cell(&setup->frame->info, 2);
    step->halo = halo;
    step->fused_as = fused_as;
    return IMF_OK;
}

imf_status imf_prepare_bilinear(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_demosaic_bilinear),
                                          imf_demosaic_bilinear_gpu};
    (void)error;
    return use(setup, step, &kernel, IMF_LINEAR_DEMOSAIC_HALO, IMF_FUSED_BILINEAR);
}

imf_status imf_prepare_malvar(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_demosaic_malvar),
                                          imf_demosaic_malvar_gpu};
    (void)error;
    return use(setup, step, &kernel, IMF_LINEAR_DEMOSAIC_HALO, IMF_FUSED_MALVAR);
}

imf_status imf_prepare_gbtf(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_demosaic_gbtf), imf_demosaic_gbtf_gpu,
                                          .cpu_scratch = {1, IMF_GBTF_CPU_SCRATCH_ROWS},
                                          .gpu_scratch = {1}};
    (void)error;
    return use(setup, step, &kernel, IMF_GBTF_HALO, IMF_FUSED_GBTF);
}

imf_status imf_prepare_best(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {
        IMF_SIMD_TABLE(imf_demosaic_best), imf_demosaic_best_gpu,
        .cpu_scratch = {IMF_BEST_SCRATCH_PLANES, IMF_BEST_CPU_SCRATCH_ROWS},
        .gpu_scratch = {IMF_BEST_SCRATCH_PLANES}};
    (void)error;
    return use(setup, step, &kernel, IMF_BEST_HALO, IMF_FUSED_BEST);
}
