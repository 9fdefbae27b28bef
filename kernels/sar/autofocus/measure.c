#include "kernels/sar/autofocus/measure.h"

#include "kernels/sar/backproject/exact.h"

void imf_flight_fill(imf_flight *flight, const imf_backprojection *constants,
                     const imf_pulse_block *block) {
    flight->count = block->count;
    flight->bistatic = constants->bistatic;
    flight->turns_per_m2 = constants->turns_per_m2;
    for (size_t p = 0; p < block->count; p++) {
        const imf_look look = imf_look_of(constants, block, p);
        for (int axis = 0; axis < 3; axis++) {
            flight->tx[axis][p] = look.pulse.tx[axis];
            flight->rx[axis][p] = look.pulse.rx[axis];
        }
        flight->ref[p] = look.pulse.ref;
        flight->bins_per_m[p] = look.bins_per_m;
        flight->turns_per_m[p] = look.turns_per_m;
    }
}
