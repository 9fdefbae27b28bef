/* NumPy's .npz: a ZIP archive of .npy files. Members that are stored are read where they lie, which
 * ZIP libraries do not offer, and deflated ones are unpacked into the spill file. */
#ifndef IMF_IO_RADAR_NPZ_H
#define IMF_IO_RADAR_NPZ_H

#include "io/radar/mat.h"

/* Lists the numeric arrays that are not empty, by their names without ".npy". If `wanted` names one
 * of them, it lists only that. The caller frees arrays->items, even after a failure. */
imf_status imf_npz_list(const imf_file *file, const char *wanted, imf_file *spill, imf_mat *arrays,
                        imf_error *error);

#endif
