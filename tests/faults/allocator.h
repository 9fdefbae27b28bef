/* This program's malloc, which the libraries call too. It can make one allocation fail. */
#ifndef IMF_TESTS_FAULTS_ALLOCATOR_H
#define IMF_TESTS_FAULTS_ALLOCATOR_H

#include <stdbool.h>

/* Lets `count` allocations pass, and fails the next. */
void allocator_fail_after(long count);
/* Ends that, and names the file of the program or library whose allocation was due to fail; NULL if
 * there were too few. Libraries that cannot survive a failure are spared it. */
const char *allocator_relent(void);
/* Allocations less releases. Always 0 under AddressSanitizer, which reports leaks at exit. */
long allocator_balance(void);

#endif
