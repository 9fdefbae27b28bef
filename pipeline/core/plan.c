#include "pipeline/core/plan.h"

#include <string.h>

/* How many stages from `first` on are kernels placed on one device. */
static int count_neighbours(const imf_plan *plan, const imf_placement *placement, int first) {
    const imf_device device = imf_placement_of(placement, plan->stages[first]);
    int end = first;
    while (end < plan->stage_count && !plan->stages[end]->host_only &&
           imf_placement_of(placement, plan->stages[end]) == device)
        end++;
    return IMF_MAX(end - first, 1);
}

static void name_group(const imf_plan *plan, imf_group *group) {
    for (int i = 0; i < group->count; i++) {
        const size_t used = strlen(group->name);
        snprintf(group->name + used, sizeof group->name - used, "%s%s", i ? "+" : "",
                 plan->stages[group->first + i]->name);
    }
}

void imf_plan_group(imf_plan *plan, const imf_placement *placement, imf_can_fuse_fn *can_fuse,
                    const void *executor) {
    plan->group_count = 0;
    for (int first = 0; first < plan->stage_count;) {
        const imf_device device = imf_placement_of(placement, plan->stages[first]);
        int count = can_fuse ? count_neighbours(plan, placement, first) : 1;
        while (count > 1 && !can_fuse(plan, first, count, device, executor))
            count--;
        imf_group *group = &plan->groups[plan->group_count++];
        *group = (imf_group){.first = first, .count = count, .device = device};
        name_group(plan, group);
        first += count;
    }
}

bool imf_plan_uses_gpu(const imf_plan *plan) {
    for (int i = 0; i < plan->group_count; i++)
        if (plan->groups[i].device == IMF_GPU)
            return true;
    return false;
}

static int name_width(const imf_plan *plan) {
    int width = (int)strlen("download");
    for (int i = 0; i < plan->group_count; i++)
        width = IMF_MAX(width, (int)strlen(plan->groups[i].name));
    return width;
}

void imf_plan_describe(const imf_plan *plan, imf_text *text) {
    const int width = name_width(plan);
    imf_device holder = IMF_CPU;
    for (int i = 0; i < plan->group_count; i++) {
        const imf_group *group = &plan->groups[i];
        const char *input = plan->stages[group->first]->input;
        if (group->device != holder)
            imf_text_add(text, "  %-*s  copy  %s\n", width,
                         holder == IMF_CPU ? "upload" : "download", input);
        imf_text_add(text, "  %-*s  %-4s  %s -> %s\n", width, group->name,
                     imf_device_name(group->device), input,
                     plan->stages[group->first + group->count - 1]->output);
        holder = group->device;
    }
}

static void add_host_stage(imf_plan *plan, const imf_stage *stage) {
    imf_group *group = &plan->groups[plan->group_count++];
    *group = (imf_group){.first = plan->stage_count, .count = 1, .device = IMF_CPU};
    plan->stages[plan->stage_count++] = stage;
    name_group(plan, group);
}

void imf_plan_describe_between(const imf_plan *plan, const imf_stage *before,
                               const imf_stage *after, imf_text *text) {
    imf_plan whole = *plan;
    whole.group_count = 0;
    add_host_stage(&whole, before);
    for (int i = 0; i < plan->group_count; i++)
        whole.groups[whole.group_count++] = plan->groups[i];
    add_host_stage(&whole, after);
    imf_plan_describe(&whole, text);
}
