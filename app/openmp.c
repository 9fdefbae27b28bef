/* An idle thread of gcc's OpenMP spins for milliseconds before it sleeps. Through the serial steps
 * of a job, or on a busy machine, that can treble the CPU time. Only the environment sets the
 * length, and it is read as the runtime is initialised; so the program links the runtime statically
 * (see CMakeLists.txt), and this runs first. */
#include <stdlib.h>

__attribute__((constructor(101))) static void shorten_spinning(void) {
    if (!getenv("OMP_WAIT_POLICY"))
        (void)setenv("GOMP_SPINCOUNT", "2000", 0); /* some tens of microseconds */
}
