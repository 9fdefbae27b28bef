#include "pipeline/core/host.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Copies what follows `marker` on the first line of a system file that has it. */
static bool read_after(const char *path, const char *marker, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    char line[PATH_MAX];
    const char *found = NULL;
    while (file && !found && fgets(line, sizeof line, file))
        found = strstr(line, marker);
    if (file)
        fclose(file);
    if (!found)
        return false;
    found += strlen(marker);
    snprintf(value, size, "%.*s", (int)strcspn(found, "\n"), found);
    return true;
}

/* The positive number in word `position` (0 or 1) of a cgroup's file, else infinity. */
static double read_limit(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 64], words[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!read_after(path, "", words, sizeof words))
        return INFINITY;
    const double limit = strtod(position ? words + strcspn(words, " ") : words, NULL);
    return limit > 0 ? limit : INFINITY;
}

/* Each reads the files of both cgroup versions; only one set exists. */
static double cores_of_cgroup(const char *folder) {
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

static double memory_of_cgroup(const char *folder) {
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

/* The tightest limit from this process's cgroup up to the root. `marker` finds the controller's
 * line in version 1, where it also has a folder of its own. */
static double tightest_limit(const char *marker, const char *controller,
                             double (*limit_of)(const char *folder)) {
    char group[PATH_MAX - 64] = "", folder[PATH_MAX];
    if (read_after("/proc/self/cgroup", marker, group, sizeof group))
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controller,
                 group + strcspn(group, "/"));
    else if (read_after("/proc/self/cgroup", "0::", group, sizeof group))
        snprintf(folder, sizeof folder, "/sys/fs/cgroup%s", group);
    else
        return INFINITY;
    double tightest = INFINITY;
    for (char *end = folder + strlen(folder); end && end >= folder + strlen("/sys/fs/cgroup");
         end = strrchr(folder, '/')) {
        *end = 0;
        tightest = fmin(tightest, limit_of(folder)); /* fmin passes over NaN */
    }
    return tightest;
}

int imf_host_thread_share(int on_processors, int on_machine) {
    const double quota = tightest_limit(":cpu,cpuacct:", "cpu,cpuacct", cores_of_cgroup);
    const int own = omp_get_max_threads() / (getenv("OMP_NUM_THREADS") ? 1 : on_processors);
    return (int)fmax(fmin(own, ceil(quota) / on_machine), 1);
}

int imf_host_threads(void) {
    return imf_host_thread_share(1, 1);
}

size_t imf_host_memory(void) {
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(installed, tightest_limit(":memory:", "memory", memory_of_cgroup));
}

void imf_host_processor_name(char *name, size_t size) {
    /* Arm's kernel names no processor, but the device tree names the board. */
    if (!read_after("/proc/cpuinfo", "model name\t: ", name, size) &&
        !read_after("/proc/device-tree/model", "", name, size))
        snprintf(name, size, "unnamed processor");
}

double imf_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}
