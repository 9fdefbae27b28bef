/* Buffers for samples and pixels. */
#ifndef IMF_BASE_MEMORY_H
#define IMF_BASE_MEMORY_H

#include <stdlib.h>
#include <sys/mman.h>

#include "base/types.h"

/* An uninitialised buffer aligned to a cache line, or NULL. Release it with free(). A large one
 * asks for huge pages, which saves a page fault every 4 KiB on first touch. */
static inline void *imf_host_alloc(size_t count, size_t item_size) {
    const size_t huge_page = (size_t)2 << 20;
    const size_t bytes = imf_size_mul(count, item_size);
    const bool large = bytes >= 2 * huge_page;
    void *buffer = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(&buffer, large ? huge_page : 64, IMF_MAX(bytes, 1)))
        return NULL;
    if (large)
        (void)madvise(buffer, bytes, MADV_HUGEPAGE); /* only a hint */
    return buffer;
}

#endif
