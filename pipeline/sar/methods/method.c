#include "pipeline/sar/methods/method.h"

#include <stdlib.h>
#include <string.h>

static const imf_method *const methods[] = {&imf_method_direct, &imf_method_factorized,
                                            &imf_method_gather};

imf_status imf_pass_plan(imf_pass *pass, const char *method, const imf_pass_request *request,
                         const imf_echoes *echoes, const imf_grid *grid, imf_error *error) {
    *pass = (imf_pass){.points = imf_grid_points(grid)};
    for (size_t i = 0; i < IMF_COUNT(methods); i++)
        if (strcmp(methods[i]->name, method) == 0)
            pass->method = methods[i];
    if (!pass->method)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "there is no method named %s", method);
    pass->detail = calloc(1, pass->method->detail_bytes);
    return pass->detail ? pass->method->plan(pass, request, echoes, grid, error)
                        : IMF_FAIL_MEMORY(error);
}

void imf_pass_free(imf_pass *pass) {
    if (pass->detail)
        pass->method->release(pass->detail);
    free(pass->detail);
    *pass = (imf_pass){0};
}
