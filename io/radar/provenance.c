#include "io/radar/provenance.h"

#include <math.h>
#include <time.h>

#include "io/number_text.h"

bool imf_read_utc(const char *text, double *seconds) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    double second = 0;
    if (rest && *rest) {
        rest = strptime(rest + 1, "%H:%M:", &parts);
        rest = rest ? imf_read_number(rest, &second) : NULL;
    }
    if (!rest || second < 0 || second > 61)
        return false;
    *seconds = (double)timegm(&parts) + second;
    return true;
}

imf_utc_text imf_write_utc(double seconds, bool separated) {
    const double year_9999 = 253402300799;
    const time_t whole = (time_t)floor(fmin(fmax(seconds, 0), year_9999));
    struct tm parts;
    imf_utc_text written = {""};
    strftime(written.text, sizeof written.text, separated ? "%Y-%m-%dT%H:%M:%S" : "%Y%m%d%H%M%S",
             gmtime_r(&whole, &parts));
    return written;
}
