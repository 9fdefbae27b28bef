/* One side of a comparison: a picture or an array, whole in memory. */
#ifndef IMF_PIPELINE_COMPARE_OPERAND_H
#define IMF_PIPELINE_COMPARE_OPERAND_H

#include "io/read/picture_reader.h"
#include "kernels/compare/measure.h"

typedef struct {
    imf_loaded_picture file; /* owns the samples, an array's too */
    imf_value_type type;
    size_t width, height, pages; /* `height` is one page's */
    int channels;                /* 2 for a complex number */
    double full_scale;           /* 0 for numbers that have none, such as signed integers */
    bool is_boolean;
} imf_operand;

/* Messages name the file. After a failure too, the operand must be freed. */
imf_status imf_operand_load(imf_operand *operand, const char *path, int threads, imf_error *error);
void imf_operand_free(imf_operand *operand);

/* In its own units. */
imf_side imf_operand_side(const imf_operand *operand);
size_t imf_operand_bytes(const imf_operand *operand);
/* Whether its last channel is an alpha that hides nothing. */
bool imf_operand_is_opaque(const imf_operand *operand);

static inline bool imf_operand_has_levels(const imf_operand *operand) {
    return operand->type == IMF_VALUE_U8 || operand->type == IMF_VALUE_U16;
}

typedef struct {
    char text[120];
} imf_operand_phrase;

/* "6000 x 4000, 3 channels, 8 bits" */
imf_operand_phrase imf_operand_describe(const imf_operand *operand);

#endif
