/* Plain types and size arithmetic that kernels/ and io/ share. */
#ifndef IMF_BASE_TYPES_H
#define IMF_BASE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a formula that the C compiler and nvcc both compile. */
#ifdef __CUDACC__
#define IMF_INLINE static __host__ __device__ __forceinline__
#else
#define IMF_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __cplusplus
#define IMF_BEGIN_C extern "C" {
#define IMF_END_C }
#else
#define IMF_BEGIN_C
#define IMF_END_C
#endif

#define IMF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define IMF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define IMF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define IMF_CLAMP(value, low, high) IMF_MIN(IMF_MAX(value, low), high)
#define IMF_DIV_UP(a, b) (((a) + (b) - 1) / (b))
#define IMF_ROUND_UP(a, b) (IMF_DIV_UP(a, b) * (b))

#define IMF_PI 3.14159265358979323846

typedef struct __attribute__((aligned(8))) {
    float re, im;
} imf_complex;

IMF_INLINE imf_complex imf_complex_product(imf_complex a, imf_complex b) {
    const imf_complex product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

typedef enum { IMF_U8, IMF_U16, IMF_F32 } imf_sample_type;

IMF_INLINE size_t imf_sample_size(imf_sample_type type) {
    return type == IMF_U8 ? 1 : type == IMF_U16 ? 2 : 4;
}

/* Rows of interleaved samples in the machine's byte order, top row first. */
typedef struct {
    void *data;
    int width, height, channels;
    imf_sample_type type;
    size_t stride; /* bytes from one row to the next */
} imf_picture;

IMF_INLINE void *imf_picture_row(const imf_picture *picture, int y) {
    return (char *)picture->data + (size_t)y * picture->stride;
}

/* a * b, or SIZE_MAX on overflow, which stays SIZE_MAX in further products and sums and which no
 * limit or allocator accepts. */
static inline size_t imf_size_mul(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t imf_size_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

#endif
