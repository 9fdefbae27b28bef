#include "pipeline/core/json.h"

#include <math.h>

json_t *imf_json_text(const char *outside) {
    if (!outside)
        return json_null();
    imf_text text = {0};
    imf_text_add_utf8(&text, outside);
    json_t *string = text.failed ? NULL : json_string(imf_text_string(&text));
    imf_text_free(&text);
    return string;
}

json_t *imf_json_texts(const char *const *outside, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        imf_json_append(&array, imf_json_text(outside[i]));
    return array;
}

json_t *imf_json_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

void imf_json_set(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

void imf_json_append(json_t **array, json_t *value) {
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

static int add_piece(const char *piece, size_t size, void *text) {
    imf_text_add(text, "%.*s", (int)size, piece);
    return 0;
}

void imf_json_write(imf_text *text, json_t *value) {
    /* Plain ASCII is safe to show on any terminal. */
    const size_t style = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
    if (!value || json_dump_callback(value, add_piece, text, style) != 0)
        text->failed = true;
    imf_text_add(text, "\n");
    json_decref(value);
}
