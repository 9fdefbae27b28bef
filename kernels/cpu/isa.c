#include "kernels/cpu/isa.h"

static imf_isa best_of_processor(void) {
#ifdef __x86_64__
    /* The same features as the flags in cmake/Simd.cmake. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return IMF_ISA_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return IMF_ISA_AVX2;
    return IMF_ISA_AVX512;
#else
    return IMF_ISA_BASELINE;
#endif
}

imf_isa imf_isa_best(void) {
    const imf_isa supported = best_of_processor();
    return supported < IMF_BUILT_ISAS ? supported : IMF_BUILT_ISAS - 1;
}

const char *imf_isa_name(imf_isa isa) {
    static const char *const names[IMF_ISA_COUNT] = {"baseline", "avx2", "avx512"};
    return names[isa];
}
