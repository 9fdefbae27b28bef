#include "tests/faults/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define REAL(name) __interceptor_##name
enum { COUNTED = 0 }; /* the sanitizer's strdup and the like do not come through here */
#else
#define REAL(name) __libc_##name
enum { COUNTED = 1 };
#endif

/* These run before a sanitizer has started. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))
#define REPLACEMENT __attribute__((visibility("default"))) EARLY
#define CALLER __builtin_return_address(0)

__typeof__(malloc) REAL(malloc);
__typeof__(calloc) REAL(calloc);
__typeof__(realloc) REAL(realloc);
__typeof__(memalign) REAL(memalign);
__typeof__(free) REAL(free);

static _Atomic long countdown = -1, balance;
static const char *_Atomic victim;

/* OpenMP's runtimes and C++'s exit, and the others crash. docs/limits.md tells users. */
static const char *const spared[] = {"libgomp",    "libomp",   "libstdc++", "libtiff",
                                     "libgeotiff", "liblcms2", "libraw"};

/* A sanitizer asks for the stack of each new thread, and ends the process if that fails. */
static _Thread_local bool asking_for_stack;
__typeof__(pthread_getattr_np) __real_pthread_getattr_np, __wrap_pthread_getattr_np;

EARLY int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    asking_for_stack = true;
    const int status = __real_pthread_getattr_np(thread, attributes);
    asking_for_stack = false;
    return status;
}

EARLY static bool fails(const void *caller) {
    if (countdown < 0 || asking_for_stack)
        return false;
    const long left = countdown--;
    if (left != 0)
        return false;
    Dl_info place;
    victim = dladdr(caller, &place) ? place.dli_fname : "unknown code";
    for (size_t i = 0; i < sizeof spared / sizeof spared[0]; i++)
        if (strstr(victim, spared[i]))
            return false;
    errno = ENOMEM;
    return true;
}

/* clang's OpenMP runtime keeps pools that grow with the number of threads that have met in it. */
static uintptr_t libomp_start, libomp_size;

static int note_if_libomp(struct dl_phdr_info *library, size_t size, void *user) {
    (void)size, (void)user;
    for (int i = 0; strstr(library->dlpi_name, "/libomp") && i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_flags & PF_X) {
            libomp_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
            libomp_size = library->dlpi_phdr[i].p_memsz;
            return 1;
        }
    }
    return 0;
}

__attribute__((constructor)) static void find_libomp(void) {
    dl_iterate_phdr(note_if_libomp, NULL);
}

EARLY static bool counts(const void *block, const void *caller) {
    return block && (uintptr_t)caller - libomp_start >= libomp_size;
}

EARLY static void *counted(void *block, const void *caller) {
    balance += counts(block, caller);
    return block;
}

REPLACEMENT void *malloc(size_t size) {
    return fails(CALLER) ? NULL : counted(REAL(malloc)(size), CALLER);
}

REPLACEMENT void *calloc(size_t count, size_t size) {
    return fails(CALLER) ? NULL : counted(REAL(calloc)(count, size), CALLER);
}

REPLACEMENT void *realloc(void *block, size_t size) {
    if (fails(CALLER))
        return NULL;
    return block ? REAL(realloc)(block, size) : counted(REAL(malloc)(size), CALLER);
}

REPLACEMENT void *memalign(size_t alignment, size_t size) {
    return fails(CALLER) ? NULL : counted(REAL(memalign)(alignment, size), CALLER);
}

REPLACEMENT void *aligned_alloc(size_t alignment, size_t size) {
    return fails(CALLER) ? NULL : counted(REAL(memalign)(alignment, size), CALLER);
}

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = fails(CALLER) ? NULL : counted(REAL(memalign)(alignment, size), CALLER);
    return *block ? 0 : ENOMEM;
}

REPLACEMENT void free(void *block) {
    balance -= counts(block, CALLER);
    REAL(free)(block);
}

void allocator_fail_after(long count) {
    victim = NULL;
    countdown = count;
}

const char *allocator_relent(void) {
    countdown = -1;
    return victim;
}

long allocator_balance(void) {
    return COUNTED ? balance : 0;
}
