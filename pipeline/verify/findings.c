#include "pipeline/verify/findings.h"

#include <string.h>

#include "kernels/compare/pixel.h"
#include "pipeline/core/json.h"
#include "pipeline/verify/verify.h"

static const imf_param params[] = {
    {"verify", IMF_PARAM_FLAG, .not_in_presets = true,
     .help = "Also run on the CPU's baseline path, and print each stage's times and difference. "
             "A result beyond a stage's tolerance is a failure, and is not written."},
    {0},
};
const imf_param_group imf_params_verify = {"running", params};

imf_finding *imf_findings_add(imf_findings *findings, const imf_stage *stage,
                              const imf_placement *placement) {
    imf_finding *row = &findings->rows[findings->count++];
    *row = (imf_finding){stage->name, imf_device_name(imf_placement_of(placement, stage)),
                         .tolerance = stage->tolerance};
    return row;
}

const char *imf_findings_devices(const imf_findings *findings) {
    for (int i = 1; i < findings->count; i++)
        if (strcmp(findings->rows[i].device, findings->rows[0].device) != 0)
            return "both";
    return findings->rows[0].device;
}

void imf_add_differences(imf_measures *total, const void *chosen, const void *baseline,
                         size_t count, imf_sample_type type, imf_isa isa) {
    imf_measures tiles[64];
    const size_t most = IMF_COUNT(tiles) * IMF_MEASURE_TILE_WIDTH, size = imf_sample_size(type);
    for (size_t first = 0; first < count; first += most) {
        const imf_pair pair = {
            {(const char *)chosen + first * size, (imf_value_type)type, 1, .scale = 1},
            {(const char *)baseline + first * size, (imf_value_type)type, 1, .scale = 1},
            .width = IMF_MIN(most, count - first),
            .height = 1,
            .channels = 1};
        imf_measure_cpu(&pair, isa, 1, tiles);
        const imf_measures part = imf_measures_total(tiles, imf_measure_tile_count(&pair));
        imf_measures_add(total, &part);
    }
}

static bool is_within(const imf_finding *row) {
    return row->difference <= row->tolerance;
}

static double speed_up(const imf_finding *row) {
    return row->ms[IMF_PATH_BASELINE] / row->ms[IMF_PATH_CHOSEN];
}

static void write_table(const imf_findings *findings, const imf_task *task, imf_text *text) {
    imf_text_add(text, "%s", text->length > 0 ? "\n" : "");
    imf_text_add_printable(text, task->report->input);
    imf_text_add(text, "\n%-12s %-6s %10s %12s %9s %12s %11s %10s\n", "stage", "device", "ms",
                 "baseline ms", "speed-up", "best CPU ms", "difference", "tolerance");
    for (const imf_finding *row = findings->rows; row < findings->rows + findings->count; row++)
        imf_text_add(text, "%-12s %-6s %10.2f %12.2f %8.1fx %12.2f %11.2g %10.2g  %s\n", row->name,
                     row->device, row->ms[IMF_PATH_CHOSEN], row->ms[IMF_PATH_BASELINE],
                     speed_up(row), row->ms[findings->best_cpu], row->difference, row->tolerance,
                     is_within(row) ? "ok" : "BEYOND");
    imf_text_add(text, "The speed-up is over the CPU's baseline path; its best path is %s.\n%s\n",
                 imf_isa_name(task->run->isa), findings->legend);
}

static json_t *row_json(const imf_finding *row, imf_path best_cpu) {
    json_t *object = json_pack("{s:s, s:s}", "name", row->name, "device", row->device);
    imf_json_set(&object, "ms", imf_json_number(row->ms[IMF_PATH_CHOSEN]));
    imf_json_set(&object, "baseline_ms", imf_json_number(row->ms[IMF_PATH_BASELINE]));
    imf_json_set(&object, "speedup", imf_json_number(speed_up(row)));
    imf_json_set(&object, "best_cpu_ms", imf_json_number(row->ms[best_cpu]));
    imf_json_set(&object, "difference", imf_json_number(fmin(row->difference, IMF_JSON_ENDLESS)));
    imf_json_set(&object, "tolerance", imf_json_number(row->tolerance));
    imf_json_set(&object, "within", json_boolean(is_within(row)));
    return object;
}

imf_status imf_findings_publish(const imf_findings *findings, const imf_task *task,
                                imf_error *error) {
    const imf_finding *beyond = NULL;
    json_t *rows = json_array();
    for (const imf_finding *row = findings->rows; row < findings->rows + findings->count; row++) {
        imf_json_append(&rows, row_json(row, findings->best_cpu));
        if (!beyond && !is_within(row))
            beyond = row;
    }
    imf_task_detail(task, "verify",
                    json_pack("{s:o, s:s, s:o}", "first_beyond",
                              imf_json_text(beyond ? beyond->name : NULL), "best_cpu",
                              imf_isa_name(task->run->isa), "stages", rows));
    pthread_mutex_lock(&task->run->lock);
    write_table(findings, task, imf_run_result(task->run));
    pthread_mutex_unlock(&task->run->lock);
    if (!beyond)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "the first stage beyond its tolerance is %s, so nothing was written; use "
                    "--device cpu --isa baseline, and report this as a fault",
                    beyond->name);
}
