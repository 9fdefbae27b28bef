#include "pipeline/core/text.h"

#include <locale.h>
#include <stdlib.h>

static bool reserve(imf_text *text, size_t more) {
    const size_t needed = text->length + more + 1;
    if (!text->failed && needed > text->capacity) {
        char *grown = realloc(text->data, 2 * needed);
        text->failed = !grown;
        if (grown) {
            text->data = grown;
            text->capacity = 2 * needed;
        }
    }
    return !text->failed;
}

void imf_text_add(imf_text *text, const char *format, ...) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* for a decimal point */
    if (!plain) {
        text->failed = true;
        return;
    }
    const locale_t callers = uselocale(plain);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length >= 0 && reserve(text, (size_t)length)) {
        va_start(arguments, format);
        vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
        va_end(arguments);
        text->length += (size_t)length;
    }
    uselocale(callers);
    freelocale(plain);
}

/* Reads one UTF-8 character and returns its length in bytes, or 0 if it is malformed. */
static int decode_utf8(const unsigned char *bytes, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    const int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    *code &= 0x7Fu >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* The C0 and C1 controls, and those that reverse the direction of the text after them. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_escaped(imf_text *text, const char *outside, bool controls_too) {
    for (const unsigned char *next = (const unsigned char *)outside; *next;) {
        uint32_t code;
        const int length = decode_utf8(next, &code);
        if (length == 0 || (controls_too && is_control(code))) {
            imf_text_add(text, "\\x%02x", *next++);
        } else {
            imf_text_add(text, "%.*s", length, next);
            next += length;
        }
    }
}

void imf_text_add_printable(imf_text *text, const char *outside) {
    add_escaped(text, outside, true);
}

void imf_text_add_utf8(imf_text *text, const char *outside) {
    add_escaped(text, outside, false);
}

const char *imf_text_string(const imf_text *text) {
    return text->data ? text->data : "";
}

void imf_text_free(imf_text *text) {
    free(text->data);
    *text = (imf_text){0};
}

imf_phrase imf_phrase_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < IMF_COUNT(units); unit++)
        bytes /= 1024;
    imf_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*g %s", bytes < 999.5 ? 3 : 4, bytes, units[unit]);
    return phrase;
}

imf_phrase imf_phrase_rate(double per_second, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G"};
    size_t prefix = 0;
    for (; per_second >= 1000 && prefix + 1 < IMF_COUNT(prefixes); prefix++)
        per_second /= 1000;
    imf_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s%s/s", per_second < 10 ? 2 : 1, per_second,
             prefixes[prefix], unit);
    return phrase;
}
