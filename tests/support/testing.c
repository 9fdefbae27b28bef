#include "tests/support/testing.h"

#include <ftw.h>
#include <stdlib.h>

enum { MOST_TESTS = 2048 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;
static char scratch_directory[176], test_directory[192];

static int make_test_directory(void **state) {
    (void)state;
    snprintf(test_directory, sizeof test_directory, "%s/XXXXXX", scratch_directory);
    return mkdtemp(test_directory) ? 0 : -1;
}

void register_test(const char *name, CMUnitTestFunction function, void *state) {
    if (test_count == MOST_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){.name = name,
                                              .test_func = function,
                                              .setup_func = make_test_directory,
                                              .initial_state = state};
}

void fail_test(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void *allocate(size_t count, size_t item_size) {
    void *memory = calloc(IMF_MAX(count, 1), item_size);
    REQUIRE(memory, "out of memory");
    return memory;
}

uint64_t random_bits(random_source *source) { /* SplitMix64 */
    uint64_t bits = source->state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

double random_between(random_source *source, double low, double high) {
    return low + (high - low) * (double)(random_bits(source) >> 11) * 0x1p-53;
}

int random_integer(random_source *source, int low, int high) {
    return low + (int)(random_bits(source) % (uint64_t)(high - low + 1));
}

scratch_name scratch_path(const char *name) {
    scratch_name path;
    snprintf(path.text, sizeof path.text, "%s/%s", test_directory, name);
    return path;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch_directory, sizeof scratch_directory, "%s/imform-tests-XXXXXX",
             temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch_directory)) {
        perror(scratch_directory);
        return 1;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures = _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL);
    nftw(scratch_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures != 0;
}
