#include "pipeline/core/schedule.h"

#include <string.h>

/* How many stages from `first` on are kernels placed on one device. */
static int count_neighbours(const imf_schedule *schedule, const imf_placement *placement,
                            int first) {
    const imf_device device = imf_placement_of(placement, schedule->stages[first]);
    int end = first;
    while (end < schedule->stage_count && !schedule->stages[end]->host_only &&
           imf_placement_of(placement, schedule->stages[end]) == device)
        end++;
    return IMF_MAX(end - first, 1);
}

static void name_group(const imf_schedule *schedule, imf_group *group) {
    for (int i = 0; i < group->count; i++) {
        const size_t used = strlen(group->name);
        snprintf(group->name + used, sizeof group->name - used, "%s%s", i ? "+" : "",
                 schedule->stages[group->first + i]->name);
    }
}

void imf_schedule_group(imf_schedule *schedule, const imf_placement *placement,
                        imf_can_fuse_fn *can_fuse, const void *executor) {
    schedule->group_count = 0;
    for (int first = 0; first < schedule->stage_count;) {
        const imf_device device = imf_placement_of(placement, schedule->stages[first]);
        int count = can_fuse ? count_neighbours(schedule, placement, first) : 1;
        while (count > 1 && !can_fuse(schedule, first, count, device, executor))
            count--;
        imf_group *group = &schedule->groups[schedule->group_count++];
        *group = (imf_group){.first = first, .count = count, .device = device};
        name_group(schedule, group);
        first += count;
    }
}

bool imf_schedule_uses_gpu(const imf_schedule *schedule) {
    for (int i = 0; i < schedule->group_count; i++)
        if (schedule->groups[i].device == IMF_GPU)
            return true;
    return false;
}

static int name_width(const imf_schedule *schedule) {
    int width = (int)strlen("download");
    for (int i = 0; i < schedule->group_count; i++)
        width = IMF_MAX(width, (int)strlen(schedule->groups[i].name));
    return width;
}

void imf_schedule_describe(const imf_schedule *schedule, imf_text *text) {
    const int width = name_width(schedule);
    for (int i = 0; i < schedule->group_count; i++) {
        const imf_group *group = &schedule->groups[i];
        const imf_stage *first = schedule->stages[group->first];
        const imf_stage *last = schedule->stages[group->first + group->count - 1];
        const bool on_gpu = group->device == IMF_GPU;
        if (on_gpu && (i == 0 || group[-1].device == IMF_CPU))
            imf_text_add(text, "  %-*s  copy  %s\n", width, "upload", first->input);
        imf_text_add(text, "  %-*s  %-4s  %s -> %s\n", width, group->name,
                     imf_device_name(group->device), first->input, last->output);
        if (on_gpu &&
            (group->ends_on_host || i + 1 == schedule->group_count || group[1].device == IMF_CPU))
            imf_text_add(text, "  %-*s  copy  %s\n", width, "download", last->output);
    }
}

void imf_schedule_add(imf_schedule *schedule, const imf_stage *stage, imf_device device) {
    imf_group *group = &schedule->groups[schedule->group_count++];
    *group = (imf_group){.first = schedule->stage_count, .count = 1, .device = device};
    schedule->stages[schedule->stage_count++] = stage;
    name_group(schedule, group);
}

void imf_schedule_append(imf_schedule *schedule, const imf_schedule *more) {
    for (int i = 0; i < more->group_count; i++) {
        schedule->groups[schedule->group_count] = more->groups[i];
        schedule->groups[schedule->group_count++].first += schedule->stage_count;
    }
    for (int i = 0; i < more->stage_count; i++)
        schedule->stages[schedule->stage_count++] = more->stages[i];
}
