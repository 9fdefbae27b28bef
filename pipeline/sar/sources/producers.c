#include "pipeline/sar/sources/producers.h"

#include <string.h>

/* A zero is no departure. */
typedef struct {
    const char *producer; /* part of the collector's name, in any case */
    const char *band;     /* NULL for any */
    int sign;             /* of the samples, whatever the file declares */
    /* The delay that is left in. The file's own is preferred, unless that is 0. */
    imf_troposphere troposphere;
    double range_delay;
} departure;

/* FastSAR's documentation (docs/real-data.md) gives these, from comparisons with the producers' own
 * images. NISAR's delays are those of its provisional products of 2026. */
static const departure departures[] = {
    {"Capella", .sign = -1, .troposphere = IMF_TROPOSPHERE_FILE},
    {"ICEYE", .troposphere = IMF_TROPOSPHERE_STANDARD},
    {"NISAR", "LA", .troposphere = IMF_TROPOSPHERE_STANDARD, .range_delay = 53.24},
    {"NISAR", "LB", .troposphere = IMF_TROPOSPHERE_STANDARD, .range_delay = 19.65},
    {"NISAR", .troposphere = IMF_TROPOSPHERE_STANDARD},
};

static departure departure_of(const imf_file_claims *claims) {
    for (const departure *row = departures; row < departures + IMF_COUNT(departures); row++)
        if (strcasestr(claims->collector, row->producer) &&
            (!row->band || (claims->band && strcmp(row->band, claims->band) == 0)))
            return *row;
    return (departure){""};
}

void imf_apply_departures(imf_run *run, imf_file_claims *claims) {
    const departure known = departure_of(claims);
    if (!imf_option_given(run->options, "sign") && known.sign != 0 && known.sign != claims->sign) {
        imf_run_note(
            run,
            "%s: %s declares the sign %+d for samples of sign %+d, so that is used; --sign "
            "overrides it",
            claims->path, known.producer, claims->sign, known.sign);
        claims->sign = known.sign;
    }
    claims->troposphere = (imf_troposphere)imf_option_integer(run->options, "troposphere");
    const bool left_in = known.troposphere == IMF_TROPOSPHERE_STANDARD ||
                         (known.troposphere == IMF_TROPOSPHERE_FILE && claims->states_troposphere);
    if (claims->troposphere == IMF_TROPOSPHERE_AUTO && left_in) {
        claims->troposphere =
            claims->states_troposphere ? IMF_TROPOSPHERE_FILE : IMF_TROPOSPHERE_STANDARD;
        imf_run_note(run,
                     "%s: %s leaves the troposphere's delay in the samples, so %s is removed; "
                     "--troposphere overrides it",
                     claims->path, known.producer,
                     claims->states_troposphere ? "the file's" : "a standard atmosphere's");
    }
    if (known.range_delay != 0 && !imf_option_given(run->options, "range-offset")) {
        claims->range_delay = known.range_delay;
        imf_run_note(run,
                     "%s: %s's ranges include %g m of the instrument's delay, which is removed; "
                     "--range-offset overrides it",
                     claims->path, known.producer, known.range_delay);
    }
}
