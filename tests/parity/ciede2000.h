/* CIEDE2000 in float64, with angles, as its definition has them. */
#ifndef IMF_TESTS_PARITY_CIEDE2000_H
#define IMF_TESTS_PARITY_CIEDE2000_H

/* Each colour is L, a, b. */
double reference_delta_e(const double *p, const double *q);

#endif
