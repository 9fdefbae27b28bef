/* What the C tests share: cmocka, self-registering tests, seeded random numbers, scratch files.
 * A test program takes a pattern such as 'demosaic*' to run only some of its tests. */
#ifndef IMF_TESTS_SUPPORT_TESTING_H
#define IMF_TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/types.h"

/* `name` must last. The test gets `state` through cmocka's state pointer. */
void register_test(const char *name, CMUnitTestFunction function, void *state);

#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void) {                               \
        register_test(#name, name, NULL);                                                          \
    }                                                                                              \
    static void name(__attribute__((unused)) void **state)

/* Like fail_msg, but analysers know that it does not return. */
_Noreturn void fail_test(const char *file, int line, const char *format, ...) IMF_PRINTF(3, 4);

/* Fails the test with a printf-style message unless `condition` holds. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, __VA_ARGS__))
/* For a call that reports into an imf_error named `error`. */
#define REQUIRE_OK(call) REQUIRE((call) == IMF_OK, "%s: %s", #call, error.message)

/* Zeroed memory; fails the test if there is none. */
void *allocate(size_t count, size_t item_size) __attribute__((returns_nonnull));

typedef struct {
    uint64_t state; /* any seed */
} random_source;

uint64_t random_bits(random_source *source);
double random_between(random_source *source, double low, double high);
/* Both ends included. */
int random_integer(random_source *source, int low, int high);

typedef struct {
    char text[256];
} scratch_name;

/* A path in the running test's own directory, which is removed when the program ends. */
scratch_name scratch_path(const char *name);

#endif
