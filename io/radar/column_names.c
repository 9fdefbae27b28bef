#include "io/radar/column_names.h"

#include <string.h>

#include "io/radar/earth.h"

typedef enum { LENGTH, ANGLE, DURATION, FREQUENCY, RATIO, PART, NO_KIND } unit_kind;

/* Lists of words have each between spaces. */
static const struct {
    const char *name, *words;
    unit_kind kind;
} quantities[] = {
    {"x", " x east easting xpos posx ", LENGTH},
    {"y", " y north northing ypos posy ", LENGTH},
    {"z", " z up zpos posz ", LENGTH},
    {"latitude", " lat latitude ", ANGLE},
    {"longitude", " lon long lng longitude ", ANGLE},
    {"height", " h height alt altitude hae elev elevation ", LENGTH},
    {"time", " t time times timestamp gpstime ", DURATION},
    {"range", " range ranges r0 distance ", LENGTH},
    {"frequency", " f freq freqs frequency frequencies ", FREQUENCY},
    {"weight", " w weight weights ", RATIO},
    {"real", " i re real ", PART},
    {"imag", " q im imag imaginary ", PART},
    {"magnitude", " mag magnitude amp amplitude abs modulus gain db ", RATIO},
    {"phase", " phase phi ph arg ang angle ", ANGLE},
    {"", "", NO_KIND},
};
static const char filler_words[] = " pos position coord coordinate axis ant antenna apc gps gnss "
                                   "platform radar local ecef ecf ellipsoid ellipsoidal ";

typedef struct {
    const char *words;
    double size;
    unit_kind kind;
} unit;

static const unit units[] = {
    {" m meter meters metre metres ", 1, LENGTH},
    {" cm centimeter centimeters centimetre centimetres ", 1e-2, LENGTH},
    {" mm millimeter millimeters millimetre millimetres ", 1e-3, LENGTH},
    {" um \xC2\xB5m \xCE\xBCm \xB5m microns ", 1e-6, LENGTH},
    {" km kilometer kilometers kilometre kilometres ", 1e3, LENGTH},
    {" in inch inches ", 0.0254, LENGTH},
    {" ft feet ", 0.3048, LENGTH},
    {" deg degree degrees \xC2\xB0 \xB0 ", IMF_DEGREE, ANGLE},
    {" rad radian radians ", 1, ANGLE},
    {" s sec second seconds ", 1, DURATION},
    {" ms msec millis milliseconds ", 1e-3, DURATION},
    {" us usec \xC2\xB5s \xCE\xBCs \xB5s micros microseconds ", 1e-6, DURATION},
    {" ns nsec nanoseconds ", 1e-9, DURATION},
    {" minutes ", 60, DURATION},
    {" hz hertz ", 1, FREQUENCY},
    {" khz ", 1e3, FREQUENCY},
    {" mhz ", 1e6, FREQUENCY},
    {" ghz ", 1e9, FREQUENCY},
    {" db decibels ", IMF_DECIBELS, RATIO},
    {" lin linear ", 1, RATIO},
};

/* Walks through the words of a text. Starts as {text}. */
typedef struct {
    const char *rest, *start;
    char word[32]; /* in lower case, between spaces */
    bool bracketed;
    size_t count; /* of the words so far, this one included */
} word_reader;

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_in_word(char c) {
    return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (unsigned char)c > 127;
}

/* "PosX" is two words, but "dB" and "kHz" are one each. */
static bool ends_word(const char *start, const char *at) {
    const bool prefixed =
        at == start + 1 && (strncmp(start, "dB", 2) == 0 || strncmp(start, "kHz", 3) == 0);
    return !is_in_word(*at) || (is_lower(at[-1]) && is_upper(*at) && !prefixed);
}

static bool word_is(const word_reader *reader, const char *list) {
    return strstr(list, reader->word);
}

static bool next_word(word_reader *reader) {
    for (; *reader->rest && !is_in_word(*reader->rest); reader->rest++)
        reader->bracketed |= *reader->rest == '(' || *reader->rest == '[';
    if (!*reader->rest)
        return false;
    reader->start = reader->rest;
    size_t length = 0;
    reader->word[length++] = ' ';
    do {
        const char c = *reader->rest++;
        if (length + 2 < sizeof reader->word)
            reader->word[length++] = is_upper(c) ? (char)(c - 'A' + 'a') : c;
    } while (!ends_word(reader->start, reader->rest));
    reader->word[length++] = ' ';
    reader->word[length] = 0;
    reader->count++;
    return true;
}

/* "in" is the inch unless another word follows it. */
static bool is_preposition(const word_reader *reader) {
    return word_is(reader, " in ") && (*reader->rest == ' ' || *reader->rest == '_');
}

static bool is_filler(const word_reader *reader) {
    return word_is(reader, filler_words) || is_preposition(reader);
}

static const unit *unit_of(const word_reader *reader) {
    for (size_t i = 0; !is_preposition(reader) && i < IMF_COUNT(units); i++)
        if (word_is(reader, units[i].words))
            return &units[i];
    return NULL;
}

static imf_quantity quantity_of(const word_reader *reader) {
    imf_quantity what = 0;
    while (what < IMF_COLUMN_UNKNOWN && !word_is(reader, quantities[what].words))
        what++;
    return what;
}

imf_column_name imf_column_name_of(const char *name) {
    imf_column_name found = {IMF_COLUMN_UNKNOWN, -1, true};
    for (word_reader reader = {name}; next_word(&reader);) {
        const bool named = found.what != IMF_COLUMN_UNKNOWN;
        const unit *stated = unit_of(&reader);
        if (word_is(&reader, " tx rx ")) {
            found.antenna = word_is(&reader, " rx ") ? IMF_RECEIVER : IMF_TRANSMITTER;
        } else if (is_filler(&reader) ||
                   (named && (reader.bracketed ||
                              (stated && stated->kind == quantities[found.what].kind)))) {
            continue;
        } else {
            /* In "gain_phase" the last word tells. */
            const imf_quantity what = quantity_of(&reader);
            found.exact &= !named && !reader.bracketed && what != IMF_COLUMN_UNKNOWN;
            found.what = what != IMF_COLUMN_UNKNOWN ? what : found.what;
        }
    }
    found.exact &= found.what != IMF_COLUMN_UNKNOWN;
    return found;
}

const char *imf_quantity_name(imf_quantity what) {
    return quantities[what].name;
}

bool imf_quantities_are_alike(imf_quantity a, imf_quantity b) {
    return quantities[a].kind == quantities[b].kind;
}

double imf_unit_in_name(const char *name, imf_quantity what) {
    const unit_kind kind = quantities[what].kind;
    /* Elsewhere brackets may hold anything, as in "Re(S21)" and in titles. */
    const bool brackets_hold_units =
        what <= IMF_COLUMN_FREQUENCY && imf_column_name_of(name).what != IMF_COLUMN_UNKNOWN;
    double size = 0;
    for (word_reader reader = {name}; next_word(&reader);) {
        const unit *stated = unit_of(&reader);
        if (stated && stated->kind == kind && (size == 0 || size == stated->size))
            size = stated->size;
        else if (stated ? reader.bracketed || (reader.count > 1 && !*reader.rest)
                        : brackets_hold_units && reader.bracketed && !is_filler(&reader))
            return NAN;
    }
    return size;
}

double imf_unit_in_note(const char *line, imf_quantity what, bool *certain) {
    const bool has_numbers = strpbrk(line, "0123456789");
    size_t after_units = 0, after_in = 0; /* the counts at which those words came */
    for (word_reader reader = {line}; next_word(&reader);) {
        const unit *stated = unit_of(&reader);
        *certain = after_units > 0 && reader.count <= after_units + 3;
        const bool hinted = reader.bracketed || (after_in > 0 && reader.count == after_in + 1);
        if (stated && stated->kind == quantities[what].kind &&
            (*certain || (hinted && !has_numbers)))
            return stated->size;
        after_units = word_is(&reader, " unit units ") ? reader.count : after_units;
        after_in = is_preposition(&reader) ? reader.count : after_in;
    }
    return 0;
}

bool imf_is_unit(const char *text) {
    word_reader reader = {text};
    return next_word(&reader) && unit_of(&reader) && !next_word(&reader);
}

const char *imf_unit_choices(imf_quantity what) {
    static const char *const choices[] = {
        "m, cm, mm, um, km, in or ft", "deg or rad", "s, ms, us or ns",
        "Hz, kHz, MHz or GHz",         "dB or none", "none"};
    return choices[quantities[what].kind];
}

const char *imf_find_quantity(const char *line, imf_quantity what) {
    for (word_reader reader = {line}; next_word(&reader);)
        if (quantity_of(&reader) == what)
            return reader.start;
    return NULL;
}
