#include "pipeline/core/placement.h"

#include <math.h>
#include <string.h>

#include "pipeline/core/words.h"

static int stage_position(const imf_job *job, const char *name) {
    for (int i = 0; job->stages[i]; i++)
        if (strcmp(job->stages[i]->name, name) == 0)
            return i;
    return -1;
}

imf_status imf_fail_unknown_stage(const imf_job *job, const char *name, imf_error *error) {
    char names[256] = "";
    for (const imf_stage *const *stage = job->stages; *stage; stage++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", names[0] ? "|" : "",
                 (*stage)->name);
    if (!names[0])
        return IMF_FAIL(error, IMF_ERROR_USAGE, "`imform %s` places no single stages", job->name);
    return imf_fail_choice(names, name, error);
}

/* Parses "cpu", "gpu", "auto" or "gpu:N". `*gpu_index` is negative until one is named. */
static imf_status parse_device(const char *word, imf_device *device, int *gpu_index,
                               imf_error *error) {
    const int position = imf_word_index("cpu|gpu|auto", word);
    if (position >= 0) {
        *device = (imf_device)position;
        return IMF_OK;
    }
    double index;
    if (strncmp(word, "gpu:", 4) != 0 || imf_parse_numbers(word + 4, 0, &index, 1) != 1 ||
        index < 0 || index >= IMF_MOST_GPUS || index != floor(index))
        return imf_fail_choice("auto|cpu|gpu|gpu:N", word, error);
    if (*gpu_index >= 0 && *gpu_index != (int)index)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "a run uses one GPU; name the same one throughout");
    *device = IMF_GPU;
    *gpu_index = (int)index;
    return IMF_OK;
}

/* Parses "DEVICE" or "STAGE=DEVICE". */
static imf_status parse_item(imf_placement *placement, char *item, imf_error *error) {
    char *equals = strchr(item, '=');
    if (!equals)
        return parse_device(item, &placement->general, &placement->gpu_index, error);
    *equals = 0;
    const int position = stage_position(placement->job, item);
    if (position < 0)
        return imf_fail_unknown_stage(placement->job, item, error);
    placement->named[position] = true;
    IMF_TRY(parse_device(equals + 1, &placement->stages[position], &placement->gpu_index, error));
    if (placement->job->stages[position]->host_only && placement->stages[position] == IMF_GPU)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "%s works on files, and runs only on the CPU",
                        item);
    return IMF_OK;
}

imf_status imf_placement_parse(imf_placement *placement, const imf_job *job, const char *spec,
                               imf_error *error) {
    *placement = (imf_placement){.job = job, .general = IMF_AUTO, .gpu_index = -1};
    for (const char *next = spec; *next;) {
        char item[64];
        const size_t length = strcspn(next, ",");
        snprintf(item, sizeof item, "%.*s", (int)length, next);
        if (parse_item(placement, item + strspn(item, " "), error) != IMF_OK)
            return IMF_FAIL(error, IMF_ERROR_USAGE, "--device %s: %s", spec, error->message);
        next += length + (next[length] == ',');
    }
    for (int i = 0; job->stages[i]; i++) {
        if (job->stages[i]->host_only)
            placement->stages[i] = IMF_CPU;
        else if (!placement->named[i])
            placement->stages[i] = placement->general;
    }
    /* Unless it is named, a stage at either end does not go to the GPU alone. */
    for (int i = 0; job->stages[i]; i++)
        if (job->stages[i]->by_format && !placement->named[i] &&
            placement->stages[i == 0 ? 1 : i - 1] == IMF_CPU)
            placement->stages[i] = IMF_CPU;
    placement->gpu_index = IMF_MAX(placement->gpu_index, 0);
    return IMF_OK;
}

bool imf_placement_uses(const imf_placement *placement, imf_device device) {
    for (int i = 0; placement->job->stages[i]; i++)
        if (placement->stages[i] == device)
            return true;
    return !placement->job->stages[0] && placement->general == device;
}

bool imf_placement_demands_gpu(const imf_placement *placement, const imf_stage *stage) {
    const int position = stage_position(placement->job, stage->name);
    return position >= 0 && placement->named[position] && placement->stages[position] == IMF_GPU;
}

bool imf_same_placement(const imf_placement *a, const imf_placement *b) {
    return memcmp(a->stages, b->stages, sizeof a->stages) == 0;
}

void imf_placement_resolve(imf_placement *placement, imf_device device) {
    if (placement->general == IMF_AUTO)
        placement->general = device;
    for (int i = 0; placement->job->stages[i]; i++)
        if (placement->stages[i] == IMF_AUTO)
            placement->stages[i] = device;
}

imf_device imf_placement_named(const imf_placement *placement, const char *name) {
    const int position = stage_position(placement->job, name);
    return position >= 0 ? placement->stages[position] : placement->general;
}
