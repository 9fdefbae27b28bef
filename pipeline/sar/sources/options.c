/* The read stage's options. */
#include "io/path.h"
#include "io/radar/track_table.h"
#include "pipeline/core/words.h"
#include "pipeline/sar/sources/sources.h"

static imf_status expect(bool met, const char *what, imf_error *error) {
    return met ? IMF_OK : IMF_FAIL(error, IMF_ERROR_USAGE, "expected %s", what);
}

/* A missing file is the reader's to report, if the text looks like a path and not like numbers. */
static imf_status check_frequencies(const char *text, imf_error *error) {
    double n[2];
    const bool named = strpbrk(text, "./") && text[strspn(text, "0123456789.,:+-eEkMGHz ")];
    return expect(imf_parse_numbers(text, ':', n, 2) == 2 || named || imf_path_exists(text),
                  "the first frequency and the step in Hz, as in 9.5e9:2e6, or a file", error);
}

static imf_status check_columns(const char *text, imf_error *error) {
    imf_column_picks picks;
    return imf_column_picks_parse(text, &picks, error);
}

static imf_status check_sweep(const char *text, imf_error *error) {
    double n[3];
    return expect(imf_parse_numbers(text, ':', n, 3) == 3 && n[1] != 0 && n[2] > 0,
                  "Hz, Hz/s and samples/s, as in 77e9:70e12:5e6", error);
}

static imf_status check_chirp(const char *text, imf_error *error) {
    double n[4];
    const int count = imf_parse_numbers(text, ':', n, 4);
    return expect((count == 4 || count == 2) && n[count - 1] > 0,
                  "Hz, Hz/s, seconds and samples/s, as in 1.27e9:-5e11:27e-6:16e6", error);
}

static imf_status check_band(const char *text, imf_error *error) {
    double n[2];
    return expect(imf_parse_numbers(text, ':', n, 2) == 2 && n[0] >= 0 && n[1] > n[0],
                  "the lowest and the highest frequency in Hz, as in 3.1e9:5.3e9", error);
}

static imf_status check_sign(const char *text, imf_error *error) {
    return expect(imf_word_index("-1|+1|1", text) >= 0, "-1 or +1", error);
}

static imf_status check_scan(const char *text, imf_error *error) {
    double n[3];
    const int count = imf_parse_numbers(text, ':', n, 3);
    return expect((count == 1 && n[0] != 0) ||
                      (count == 3 && n[2] != 0 && (n[1] - n[0]) / n[2] >= 0),
                  "a step in metres, or A:B:STEP with a step that leads from A to B", error);
}

static imf_status check_origin(const char *text, imf_error *error) {
    double n[3];
    return expect(imf_parse_numbers(text, ',', n, 3) == 3 && fabs(n[0]) <= 90 && fabs(n[1]) <= 360,
                  "latitude and longitude in degrees and height in metres, as in 60.2,24.9,35",
                  error);
}

static imf_status check_pulses(const char *text, imf_error *error) {
    const char *colon = text + strspn(text, "0123456789");
    return expect(*colon == ':' && !colon[1 + strspn(colon + 1, "0123456789")],
                  "whole numbers, as in 0:500, 500: or :500", error);
}

static const imf_param params[] = {
    {"channel", IMF_PARAM_TEXT, "NAME",
     .help = "The channel of a CPHD file, by default its reference channel; or of a NISAR file, as "
             "HV or B/HH."},
    {"pulses", IMF_PARAM_TEXT, "A:B", .check = check_pulses,
     .help = "Use only pulses A to B-1, counted from 0. Either end may be left out."},
    {"troposphere", IMF_PARAM_CHOICE, "auto|none|file|standard", "auto",
     .help =
         "Take the troposphere's delay off the ranges: the one that the file states, or a standard "
         "atmosphere's. auto does so for producers that are known to leave it in."},
    {"supplied-correction", IMF_PARAM_FLAG,
     .help = "Apply the range and phase correction that comes with GOTCHA files."},
    {"positions", IMF_PARAM_FILE, "FILE",
     .help = "The antenna's position at each pulse: an array [pulse, 3] or [pulse] along a rail, "
             "or a table with x, y, z or "
             "with latitude, longitude, height. FILE.mat:NAME and FILE.npz:NAME pick a variable, "
             "here and for "
             "every other array."},
    {"columns", IMF_PARAM_TEXT, "x=A,y=B,...", .check = check_columns,
     .help = "Which columns of the positions hold time, x, y, z, lat, lon or height: by name or by "
             "number from 1, with a sign if needed, as in time=2,x=7,y=-9,z=8."},
    {"antennas", IMF_PARAM_FILE, "FILE",
     .help = "A row for each channel that is recorded at every position, with tx_x, tx_y, tx_z, "
             "rx_x, rx_y, rx_z as offsets from it. The channels' pulses follow one another."},
    {"rx-positions", IMF_PARAM_FILE, "FILE",
     .help = "The receiver's positions, if they differ from the transmitter's."},
    {"position-frame", IMF_PARAM_CHOICE, "auto|local|ecef", "auto",
     .help =
         "Whether x, y and z are the image's own or Earth-fixed. auto takes them as Earth-fixed "
         "if they lie between the ground and a low orbit, with --origin or --chirp."},
    {"position-unit", IMF_PARAM_CHOICE, "m|cm|mm", "m",
     .help = "The unit of positions in files that state none."},
    {"pulse-times", IMF_PARAM_FILE, "FILE|START:STEP",
     .help = "The time of each pulse in seconds, to which a track with a time column is "
             "interpolated."},
    {"time-offset", IMF_PARAM_REAL, "S", "0", -1e12, 1e12,
     .help = "Added to the pulses' times, to bring them onto the track's clock."},
    {"origin", IMF_PARAM_TEXT, "LAT,LON,HEIGHT", .check = check_origin,
     .help = "Where (0, 0, 0) lies on Earth, with x east and y north: degrees, and metres above "
             "the WGS 84 ellipsoid."},
    {"scan-x", IMF_PARAM_TEXT, "STEP|A:B:STEP", .check = check_scan,
     .help = "In place of --positions, a regular scan along x, in metres. A step alone centres it "
             "on 0."},
    {"scan-y", IMF_PARAM_TEXT, "STEP|A:B:STEP", .check = check_scan,
     .help = "The same along y. With both, the scan is planar and x changes fastest."},
    {"scan-z", IMF_PARAM_REAL, "M", "0", -1e9, 1e9, .help = "The height of a regular scan."},
    {"serpentine", IMF_PARAM_FLAG, .help = "Every second row of a regular scan runs backwards."},
    {"freq", IMF_PARAM_FILE, "F0:DF|FILE", .check = check_frequencies,
     .help = "The first sample's frequency and the step in Hz, or a list of all the frequencies, "
             "evenly spaced."},
    {"fmcw", IMF_PARAM_TEXT, "START:SLOPE:RATE", .check = check_sweep,
     .help = "Or a dechirped sweep: Hz at the first sample, Hz/s, and samples/s. The residual "
             "video phase is removed."},
    {"chirp", IMF_PARAM_TEXT, "CARRIER:SLOPE:DURATION:RATE", .check = check_chirp,
     .help = "Or raw echoes of a pulsed chirp, in time: Hz, Hz/s, seconds and samples/s. "
             "Compression applies the matched filter."},
    {"replica", IMF_PARAM_FILE, "FILE",
     .help = "The transmitted pulse's complex samples, in place of the chirp's. CARRIER:RATE is "
             "then enough for --chirp."},
    {"traces", IMF_PARAM_REAL, "RATE", .low = 1e-3, .high = 1e16,
     .help = "Or real samples in time, this many a second, as impulse radars and sonars record "
             "them. The image is that of the analytic signal."},
    {"band", IMF_PARAM_TEXT, "A:B", .check = check_band,
     .help = "The frequencies of those traces to keep, in Hz. By default those that they hold."},
    {"first-range", IMF_PARAM_REAL, "M", "0", -1e9, 1e9,
     .help = "The range of the first sample in time: half the way that a pulse has gone by then."},
    {"range-step", IMF_PARAM_REAL, "M", .low = 1e-9, .high = 1e6,
     .help = "Or ready range profiles, with bins this far apart."},
    {"carrier", IMF_PARAM_REAL, "HZ", .low = 0, .high = 1e16,
     .help = "The frequency that sets the phase of ready range profiles."},
    {"max-range", IMF_PARAM_REAL, "M", .low = 0, .high = 1e12,
     .help = "Leave out this range and beyond of ready range profiles."},
    {"wave-speed", IMF_PARAM_REAL, "M/S", .low = 10, .high = 3e8,
     .help = "The speed of the waves in a uniform medium, such as 1480 for sound in water. All "
             "lengths are then lengths in that medium."},
    {"permittivity", IMF_PARAM_REAL, "N", "1", 1, 1e4,
     .help = "Or that medium's relative permittivity."},
    {"sign", IMF_PARAM_TEXT, "-1|+1", "-1", .check = check_sign,
     .help = "The sign of an echo's phase as its range grows. It overrides what a file declares."},
    {"ref-range", IMF_PARAM_FILE, "zero|origin|M|FILE", "zero",
     .help = "The range at which an echo's phase is 0: none, that to (0, 0, 0), or metres: one "
             "value, or one for each pulse."},
    {"range-offset", IMF_PARAM_REAL, "M", "0", -1e9, 1e9,
     .help = "How much too far targets appear, because of cables and electronics."},
    {"transpose", IMF_PARAM_FLAG,
     .help = "The samples' axes are in reverse order: [sample, pulse] or [sample, x, y]."},
    {"sample-type", IMF_PARAM_CHOICE, "i16le|i16be|f32le|f32be|i8|f64le|f64be|u8|u16le|u16be",
     .help = "The inputs are bare numbers of this type, one pulse after another."},
    {"sample-order", IMF_PARAM_CHOICE, "iq|qi|iiqq|real",
     .help = "How bare numbers, or those along a real array's last axis, make up samples. Bare "
             "numbers are iq by default, or real with --traces."},
    {"samples", IMF_PARAM_INTEGER, "N", .low = 1, .high = IMF_MAX_SAMPLES,
     .help = "The samples in each pulse of a bare file or a WAV file."},
    {"skip", IMF_PARAM_SIZE, "BYTES", "0", .help = "The size of a bare file's header."},
    {"background", IMF_PARAM_FILE, "mean|FILE",
     .help = "Subtract the mean of all pulses, or a recording of the empty scene: one pulse, one "
             "for each channel, or as many as the input has."},
    {"calibration", IMF_PARAM_FILE, "FILE",
     .help = "Multiply every pulse by one complex factor for each sample, or with --antennas for "
             "each [channel, sample]."},
    {"weights", IMF_PARAM_FILE, "distance|FILE",
     .help = "A weight for each pulse, on top of the window: the length of path that it stands "
             "for, or a list in which 0 leaves a pulse out."},
    {0},
};

const imf_stage imf_stage_read = {
    .name = "read", .input = "files", .output = "echoes", .params = params, .host_only = true};
