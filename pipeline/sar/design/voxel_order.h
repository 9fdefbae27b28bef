/* Sorts a list of voxels in space, so that runs of it make compact tiles. */
#ifndef IMF_PIPELINE_SAR_DESIGN_VOXEL_ORDER_H
#define IMF_PIPELINE_SAR_DESIGN_VOXEL_ORDER_H

#include "base/error.h"
#include "base/types.h"

/* Gives the positions of `count` points ([count][3]) in an order in which every run of 2^k that
 * starts at a multiple of 2^k is a cell of a k-d tree. The caller frees it. */
imf_status imf_voxel_order(const double *voxels, size_t count, int threads, uint32_t **order,
                           imf_error *error);

#endif
