/* Failures, as every layer reports them: a status and a sentence for the user. */
#ifndef IMF_BASE_ERROR_H
#define IMF_BASE_ERROR_H

#include <stdarg.h>
#include <stdio.h>

/* The values equal imform_status's. */
typedef enum {
    IMF_OK = 0,
    IMF_ERROR_INPUT = 1, /* a file could not be read or written */
    IMF_ERROR_USAGE = 2,
    IMF_ERROR_DEVICE = 3,
    IMF_ERROR_MEMORY = 4,
    IMF_CANCELLED = 5
} imf_status;

/* Gives the cause and then the remedy: "the file ends early; copy it again". */
typedef struct {
    char message[1024];
} imf_error;

#define IMF_PRINTF(text, first) __attribute__((format(printf, text, first)))

IMF_PRINTF(2, 3) static inline void imf_error_set(imf_error *error, const char *format, ...) {
    imf_error fresh; /* so that an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

/* Sets the message and yields `status`. A macro, so that analysers see the value. */
#define IMF_FAIL(error, status, ...) (imf_error_set(error, __VA_ARGS__), (status))

#define IMF_FAIL_MEMORY(error)                                                                     \
    IMF_FAIL(error, IMF_ERROR_MEMORY, "out of memory; free some, or set a lower --memory")

/* Returns from the calling function if `call` fails. */
#define IMF_TRY(call)                                                                              \
    do {                                                                                           \
        const imf_status imf_tried = (call);                                                       \
        if (imf_tried != IMF_OK)                                                                   \
            return imf_tried;                                                                      \
    } while (0)

/* Puts the name of the file that a failure is about before its message. */
static inline imf_status imf_about(const char *path, imf_status status, imf_error *error) {
    if (status != IMF_OK)
        imf_error_set(error, "%s: %s", path, error->message);
    return status;
}

/* Where a reader leaves what the user should know about a file that it could still read. */
typedef struct {
    void (*add)(void *owner, const char *message);
    void *owner;
} imf_warnings;

IMF_PRINTF(2, 3)
static inline void imf_warn(const imf_warnings *warnings, const char *format, ...) {
    imf_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (warnings && warnings->add)
        warnings->add(warnings->owner, text.message);
}

#endif
