#include "pipeline/core/jobs.h"

#include "io/path.h"

const imf_job *imf_job_of(imform_job job) {
    static const imf_job *const jobs[IMFORM_JOB_BENCH + 1] = {
        [IMFORM_JOB_RAW] = &imf_job_raw,

        [IMFORM_JOB_SAR] = &imf_job_sar,

        [IMFORM_JOB_COMPARE] = &imf_job_compare,

        [IMFORM_JOB_INFO] = &imf_job_info,

        [IMFORM_JOB_SIMULATE_RAW] = &imf_job_simulate_raw,

        [IMFORM_JOB_SIMULATE_SAR] = &imf_job_simulate_sar,

        [IMFORM_JOB_BENCH] = &imf_job_bench,
    };
    return (size_t)job < IMF_COUNT(jobs) ? jobs[job] : NULL;
}

static const imf_param cpu_params[] = {
    {"threads", IMF_PARAM_INTEGER, "N", .low = 1, .high = 4096,
     .help = "The most CPU threads to use. By default as many as OMP_NUM_THREADS, the affinity "
             "mask and the cgroup's quota allow."},
    {"isa", IMF_PARAM_CHOICE, "baseline|avx2|avx512",
     .help = "The highest instruction set to use. By default the processor's best."},
    {0},
};
const imf_param_group imf_params_cpu = {"running", cpu_params};

static const imf_param device_params[] = {
    {"device", IMF_PARAM_TEXT, "SPEC", "auto",
     .help = "Where stages run: auto, cpu, gpu or gpu:N, and then any stages that differ, as in "
             "cpu,STAGE=gpu. Only auto falls back to the CPU."},
    {0},
};
const imf_param_group imf_params_device = {"running", device_params};

static const imf_param plan_params[] = {
    {"no-fuse", IMF_PARAM_FLAG,
     .help = "Run each stage alone, so that each has a time of its own. The result is the same."},
    {"explain", IMF_PARAM_FLAG, .not_in_presets = true,
     .help = "Print the plan (stages, devices, fused groups, copies, memory) and stop."},
    {"memory", IMF_PARAM_SIZE, "SIZE", .low = 1 << 20,
     .help = "A budget such as 512M, for the host and the GPU alike. The result is the same, "
             "formed in more pieces."},
    {"gpu-memory", IMF_PARAM_SIZE, "SIZE", .low = 1 << 20,
     .help = "A budget for the GPU alone. --memory is then for the host alone."},
    {0},
};
const imf_param_group imf_params_plan = {"running", plan_params};

static const imf_param overwrite_params[] = {
    {"overwrite", IMF_PARAM_FLAG, .not_in_presets = true,
     .help = "Replace outputs that are already there. An input is never replaced."},
    {0},
};
const imf_param_group imf_params_overwrite = {"running", overwrite_params};

static imf_status check_report_name(const char *path, imf_error *error) {
    if (imf_path_has_extension(path, "json|html"))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "a report's name must end in .json or .html");
}

static const imf_param report_params[] = {
    {"report", IMF_PARAM_LIST, "FILE", .check = check_report_name, .names_output = true,
     .not_in_presets = true,
     .help = "Write timings and outcomes to FILE.json, or with thumbnails and charts to "
             "FILE.html, replacing an earlier report. May be given twice."},
    {"quiet", IMF_PARAM_FLAG, .not_in_presets = true,
     .help = "Show no table and no progress. Warnings and errors remain."},
    {0},
};
const imf_param_group imf_params_report = {"running", report_params};

static const imf_param preset_params[] = {
    {"preset", IMF_PARAM_FILE, "FILE.json|NAME", .not_in_presets = true, .repeats = true,
     .help = "Take options from a file, or from a built-in preset such as linear. Of several "
             "presets the later wins, and the command line wins over all."},
    {"save-preset", IMF_PARAM_TEXT, "FILE.json", .not_in_presets = true, .names_output = true,
     .help = "Write the options given to a file, for --preset. With no input, do only that."},
    {0},
};
const imf_param_group imf_params_presets = {"running", preset_params};
