#include "io/number_text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc hands out its built-in "C" locale without allocating. */
static locale_t plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

const char *imf_read_number(const char *text, double *number) {
    const locale_t plain = plain_locale();
    if (!plain)
        return NULL;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && isfinite(*number) ? end : NULL;
}

imf_number_text imf_write_number(double number, int digits) {
    imf_number_text written;
    const locale_t plain = plain_locale(), before = uselocale(plain);
    snprintf(written.text, sizeof written.text, "%.*g", digits, number);
    uselocale(before);
    if (plain)
        freelocale(plain);
    return written;
}
