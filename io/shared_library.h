/* Libraries that are loaded only when a file needs them, which keeps the program's start short.
 *
 *   #define FUNCTIONS(X) X(foo_open) X(foo_close)
 *   IMF_SHARED_LIBRARY(foo, IMF_FOO_SONAME, FUNCTIONS)
 *
 * defines `foo`, a struct with those functions, and `bool load_foo(void)`, which fills it in and
 * tells whether it could. Any thread may call that. cmake/Dependencies.cmake sets the SONAME. */
#ifndef IMF_IO_SHARED_LIBRARY_H
#define IMF_IO_SHARED_LIBRARY_H

#include "base/types.h"

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that receives its address */
} imf_symbol;

/* Does nothing once `*loaded` is set. The library stays loaded until the process ends. */
bool imf_shared_library_load(const char *soname, const imf_symbol *symbols, size_t count,
                             bool *loaded);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators
#define IMF_FUNCTION_POINTER(name) __typeof__(name) *name;
#define IMF_FUNCTION_SYMBOL(name) {#name, (void *)&functions->name},
#define IMF_SHARED_LIBRARY(library, soname, FUNCTIONS)                                             \
    static struct {                                                                                \
        FUNCTIONS(IMF_FUNCTION_POINTER)                                                            \
    } library;                                                                                     \
    static bool load_##library(void) {                                                             \
        static bool loaded;                                                                        \
        __typeof__(library) *functions = &library;                                                 \
        const imf_symbol symbols[] = {FUNCTIONS(IMF_FUNCTION_SYMBOL)};                             \
        return imf_shared_library_load(soname, symbols, IMF_COUNT(symbols), &loaded);              \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
