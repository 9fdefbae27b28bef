#include "launch.h"

int launch_program(int argc, char **argv, int (*program)(int argc, char **argv)) {
    return program(argc, argv);
}

bool launch_summon(const command *chosen, imform_context *context) {
    (void)chosen;
    (void)context;
    return true;
}
