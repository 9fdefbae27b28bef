#include "io/shared_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool find_symbols(const char *soname, const imf_symbol *symbols, size_t count) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return false;
    bool complete = true;
    for (size_t i = 0; complete && i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy(symbols[i].pointer, (const void *)&address, sizeof address);
        complete = address != NULL;
    }
    dlclose(library);
    return complete;
}

bool imf_shared_library_load(const char *soname, const imf_symbol *symbols, size_t count,
                             bool *loaded) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const bool usable = *loaded = *loaded || find_symbols(soname, symbols, count);
    pthread_mutex_unlock(&lock);
    return usable;
}
