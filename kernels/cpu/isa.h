/* Run-time choice of instruction set.
 *
 * A file named *_simd.c is compiled once for each set, and names what it exports IMF_SIMD(name).
 * Its header declares all versions with IMF_SIMD_DECLARE, and IMF_SIMD_TABLE lists them in the
 * order of imf_isa. */
#ifndef IMF_KERNELS_CPU_ISA_H
#define IMF_KERNELS_CPU_ISA_H

#include "base/types.h"

typedef enum { IMF_ISA_BASELINE, IMF_ISA_AVX2, IMF_ISA_AVX512, IMF_ISA_COUNT } imf_isa;

IMF_BEGIN_C
/* The highest set that this build, the processor and its operating system support. */
imf_isa imf_isa_best(void);
const char *imf_isa_name(imf_isa isa);
IMF_END_C

#define IMF_PASTE_EXPANDED(name, suffix) name##_##suffix
#define IMF_PASTE(name, suffix) IMF_PASTE_EXPANDED(name, suffix)
#define IMF_SIMD(name) IMF_PASTE(name, IMF_ISA_SUFFIX)

/* `type` is a function type, or an object type with `extern const` before it. */
#if IMF_BUILT_ISAS == 3
#define IMF_SIMD_DECLARE(type, name) type name##_baseline, name##_avx2, name##_avx512
#define IMF_SIMD_TABLE(name) {&name##_baseline, &name##_avx2, &name##_avx512}
#elif IMF_BUILT_ISAS == 2
#define IMF_SIMD_DECLARE(type, name) type name##_baseline, name##_avx2
#define IMF_SIMD_TABLE(name) {&name##_baseline, &name##_avx2, &name##_avx2}
#else
#define IMF_SIMD_DECLARE(type, name) type name##_baseline
#define IMF_SIMD_TABLE(name) {&name##_baseline, &name##_baseline, &name##_baseline}
#endif

#endif
