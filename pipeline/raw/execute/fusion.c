#include "pipeline/raw/execute/fusion.h"

static bool is_demosaic(imf_fused_part part) {
    return part == IMF_FUSED_BILINEAR || part == IMF_FUSED_MALVAR || part == IMF_FUSED_GBTF ||
           part == IMF_FUSED_BEST;
}

bool imf_fusion_exists(const imf_raw_step *steps, int count) {
    static const imf_fused_part optional[] = {IMF_FUSED_COLOR, IMF_FUSED_TONE, IMF_FUSED_SHARPEN};
    int matched = 0;
    if (count >= 2 && steps[0].fused_as == IMF_FUSED_LINEARIZE && is_demosaic(steps[1].fused_as))
        matched = 2;
    for (size_t i = 0; i < IMF_COUNT(optional) && matched < count; i++)
        matched += steps[matched].fused_as == optional[i];
    return matched == count;
}

void imf_fusion_fill(const imf_raw_step *steps, int count, imf_fused_call *call) {
    imf_fused_finish *finish = &call->finish;
    for (const imf_raw_step *step = steps; step < steps + count; step++) {
        switch (step->fused_as) {
        case IMF_FUSED_LINEARIZE:
            memcpy(&call->samples.k, step->constants, sizeof call->samples.k);
            break;
        case IMF_FUSED_COLOR:
            finish->has_color = true;
            memcpy(&finish->color, step->constants, sizeof finish->color);
            break;
        case IMF_FUSED_TONE:
            finish->has_tone = true;
            memcpy(&finish->tone, step->constants, sizeof finish->tone);
            break;
        case IMF_FUSED_SHARPEN:
            finish->has_sharpen = true;
            memcpy(&finish->sharpen, step->constants, sizeof finish->sharpen);
            break;
        default:
            call->demosaic = step->fused_as;
        }
    }
}
