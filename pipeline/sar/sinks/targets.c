#include "pipeline/sar/sinks/targets.h"

#include <stdlib.h>

#include "pipeline/core/json.h"
#include "pipeline/core/words.h"
#include "pipeline/runtime/device.h"
#include "pipeline/sar/echo/echo.h"
#include "pipeline/sar/form/form.h"

/* A cut reaches CUT_CELLS resolution cells each way. A patch has PATCH_REACH points each way. */
enum {
    CUT_CELLS = 10,
    CELL_POINTS = 24,
    CUT_REACH = CUT_CELLS * CELL_POINTS,
    CUT_POINTS = 2 * CUT_REACH + 1
};
enum { PATCH_REACH = 6, PATCH_SIDE = 2 * PATCH_REACH + 1, SEARCH_CELLS = 3, SEARCH_ROUNDS = 3 };
enum { MOST_POINTS = PATCH_SIDE * PATCH_SIDE * PATCH_SIDE };
_Static_assert(MOST_POINTS >= 3 * CUT_POINTS, "patches and cuts share their buffers");

static imf_status check_place(const char *text, imf_error *error) {
    double n[3];
    if (strcmp(text, "peak") == 0 || imf_parse_numbers(text, ',', n, 3) >= 2)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected peak, or a place such as 10,-6");
}

static const imf_param params[] = {
    {"point-target", IMF_PARAM_LIST, "peak|X,Y[,Z]", .check = check_place,
     .help =
         "Print the position, 3 dB widths and sidelobe ratios of the brightest target, or of the "
         "one near a place, beside their theoretical values. May be given several times."},
    {0},
};
const imf_param_group imf_params_targets = {"measuring", params};

typedef struct {
    double width, peak_sidelobe_db, integrated_sidelobe_db; /* NaN where the cut does not show it */
} response;

typedef struct {
    const char *name;
    imf_vector direction;
    double cell;
    response measured, ideal;
} cut;

typedef struct {
    imf_task task; /* its rows are not the job's */
    imf_placement placement;
    const imf_radar_setup *setup;
    imf_vector place; /* in the image's coordinates */
    imf_complex value;
    cut cuts[3];
    int cut_count;
    imf_vector points[MOST_POINTS];
    imf_complex values[MOST_POINTS];
} study;

static double power_of(imf_complex value) {
    return (double)value.re * value.re + (double)value.im * value.im;
}

static imf_vector in_frame(const study *s, imf_vector point) {
    return imf_site_frame_from_image(&s->setup->collection.site, point);
}

typedef struct {
    study *owner;
    const imf_echoes *echoes;
    imf_grid grid;
} point_list;

static imf_status form_list(void *work, bool again, imf_error *error) {
    (void)again;
    const point_list *list = work;
    study *s = list->owner;
    imf_radar_image image;
    IMF_TRY(imf_form_image(&s->task, &s->placement, list->echoes, &list->grid, &image, error));
    memcpy(s->values, image.host, list->grid.x.count * sizeof *s->values);
    imf_radar_image_free(&image);
    return IMF_OK;
}

static imf_status form_points(study *s, const imf_echoes *echoes, size_t count, imf_error *error) {
    point_list list = {
        s, echoes, {{0, 1, count}, {0, 1, 1}, {0, 1, 1}, .voxels = (const double *)s->points}};
    return imf_run_attempt(s->task.run, &s->placement, form_list, &list, error);
}

static void add_cut(study *s, const char *name, imf_vector direction) {
    const double cell = imf_cell_size(&s->setup->aperture, in_frame(s, s->place), direction);
    if (isfinite(cell))
        s->cuts[s->cut_count++] = (cut){name, direction, cell, .ideal = {NAN, NAN, NAN}};
}

/* In a level image, cuts follow the sidelobes: along the level line of sight and across it. */
static void choose_cuts(study *s) {
    static const char *const names[] = {"x", "y", "z"};
    const imf_aperture *a = &s->setup->aperture;
    const imf_grid *layout = &s->setup->layout;
    imf_vector sight = imf_minus(in_frame(s, s->place), a->centre);
    sight.at[2] = 0;
    sight = imf_unit(sight);
    s->cut_count = 0;
    if (!s->setup->volume && a->shape == IMF_APERTURE_LINE && imf_length(sight) > 0) {
        add_cut(s, "range", sight);
        add_cut(s, "cross-range", imf_cross(sight, imf_axis_direction(2)));
        return;
    }
    const bool spans[3] = {layout->x.count > 1, layout->y.count > 1 || layout->voxels,
                           s->setup->volume || a->shape == IMF_APERTURE_SHEET};
    for (int axis = 0; axis < 3; axis++)
        if (spans[axis])
            add_cut(s, names[axis], imf_axis_direction(axis));
}

static imf_vector patch_point(const study *s, size_t index, double cells) {
    imf_vector point = s->place;
    for (int i = 0; i < s->cut_count; i++, index /= PATCH_SIDE)
        point = imf_moved(point, s->cuts[i].direction,
                          ((double)(index % PATCH_SIDE) - PATCH_REACH) * cells * s->cuts[i].cell);
    return point;
}

/* Closes in on the peak through ever finer patches, from three cells around the place given. */
static imf_status find_peak(study *s, imf_error *error) {
    size_t count = 1;
    for (int i = 0; i < s->cut_count; i++)
        count *= PATCH_SIDE;
    for (int round = 0; round < SEARCH_ROUNDS; round++) {
        const double cells = SEARCH_CELLS / pow(PATCH_REACH, round + 1);
        for (size_t i = 0; i < count; i++)
            s->points[i] = in_frame(s, patch_point(s, i, cells));
        IMF_TRY(form_points(s, &s->setup->collection.echoes, count, error));
        size_t best = count / 2;
        for (size_t i = 0; i < count; i++)
            best = power_of(s->values[i]) > power_of(s->values[best]) ? i : best;
        s->place = patch_point(s, best, cells);
        s->value = s->values[best];
    }
    return IMF_OK;
}

/* The main lobe ends at the first minimum beyond half power. */
static response measure_cut(const imf_complex *values, double spacing) {
    const imf_complex *middle = values + CUT_REACH;
    const double peak = power_of(*middle);
    double width = 0, lobe = peak, sidelobes = 0, highest = 0;
    for (int side = -1; side <= 1; side += 2) {
        double half_power_at = NAN, before = peak;
        bool in_lobe = true;
        for (int i = 1; i <= CUT_REACH; i++) {
            const double power = power_of(middle[side * i]);
            in_lobe &= isnan(half_power_at) || power <= before;
            if (isnan(half_power_at) && power < peak / 2)
                half_power_at = i - (peak / 2 - power) / (before - power);
            *(in_lobe ? &lobe : &sidelobes) += power;
            highest = in_lobe ? highest : fmax(highest, power);
            before = power;
        }
        width += half_power_at * spacing;
    }
    return (response){width, 10 * log10(highest / peak), 10 * log10(sidelobes / lobe)};
}

static imf_status read_ideal(void *source, size_t first, size_t count, imf_complex *samples,
                             imf_error *error) {
    const study *s = source;
    const imf_echoes *echoes = &s->setup->collection.echoes;
    const imf_point_target target = {in_frame(s, s->place), 1};
    const size_t length = imf_frequency_count(echoes);
    const double *band = s->setup->collection.band;
    (void)error;
    memset(samples, 0, count * length * sizeof *samples);
    for (size_t p = 0; p < count; p++) {
        imf_pulse pulse = echoes->pulses[first + p];
        pulse.f0 += band[0] * pulse.df;
        imf_add_echo(&pulse, echoes->sign, target, (size_t)(band[1] - band[0]) + 1,
                     samples + p * length + (size_t)band[0]);
    }
    return IMF_OK;
}

static imf_status measure_cuts(study *s, imf_error *error) {
    const size_t count = (size_t)s->cut_count * CUT_POINTS;
    for (size_t i = 0; i < count; i++) {
        const cut *c = &s->cuts[i / CUT_POINTS];
        const double distance = ((double)(i % CUT_POINTS) - CUT_REACH) * c->cell / CELL_POINTS;
        s->points[i] = in_frame(s, imf_moved(s->place, c->direction, distance));
    }
    imf_echoes echoes = s->setup->collection.echoes;
    IMF_TRY(form_points(s, &echoes, count, error));
    for (int i = 0; i < s->cut_count; i++)
        s->cuts[i].measured =
            measure_cut(s->values + i * CUT_POINTS, s->cuts[i].cell / CELL_POINTS);
    if (echoes.range_step != 0)
        return IMF_OK; /* the band behind ready profiles is unknown */
    echoes.read = read_ideal;
    echoes.source = s;
    echoes.sample_count = imf_frequency_count(&echoes);
    echoes.filter.response = NULL;
    echoes.chirp_slope = 0;
    echoes.couplings = NULL;
    IMF_TRY(form_points(s, &echoes, count, error));
    for (int i = 0; i < s->cut_count; i++)
        s->cuts[i].ideal = measure_cut(s->values + i * CUT_POINTS, s->cuts[i].cell / CELL_POINTS);
    return IMF_OK;
}

static json_t *response_json(response r) {
    json_t *object = json_object();
    imf_json_set(&object, "width", imf_json_number(r.width));
    imf_json_set(&object, "pslr_db", imf_json_number(r.peak_sidelobe_db));
    imf_json_set(&object, "islr_db", imf_json_number(r.integrated_sidelobe_db));
    return object;
}

static json_t *report_target(const study *s, imf_text *text) {
    const double *at = s->place.at, db = 10 * log10(power_of(s->value));
    imf_text_add(text, "point target at x %.4f, y %.4f, z %.4f m: %.2f dB\n", at[0], at[1], at[2],
                 db);
    imf_text_add(text, "  %-12s %22s %22s %22s\n", "", "3 dB width, m (theory)",
                 "PSLR, dB (theory)", "ISLR, dB (theory)");
    json_t *target = json_pack("{s[fff]}", "position", at[0], at[1], at[2]), *cuts = json_object();
    for (const cut *c = s->cuts; c < s->cuts + s->cut_count; c++) {
        imf_text_add(text, "  %-12s %10.4g (%9.4g) %13.2f (%6.2f) %13.2f (%6.2f)\n", c->name,
                     c->measured.width, c->ideal.width, c->measured.peak_sidelobe_db,
                     c->ideal.peak_sidelobe_db, c->measured.integrated_sidelobe_db,
                     c->ideal.integrated_sidelobe_db);
        json_t *entry = response_json(c->measured);
        imf_json_set(&entry, "theory", response_json(c->ideal));
        imf_json_set(&cuts, c->name, entry);
    }
    imf_json_set(&target, "peak_db", imf_json_number(db));
    imf_json_set(&target, "cuts", cuts);
    return target;
}

/* The brightest pixel, or the place given at the height of the pixel nearest to it. */
static imf_vector starting_place(const imf_grid *layout, const imf_complex *image,
                                 const char *text) {
    imf_vector given = {{0}};
    const int count = imf_parse_numbers(text, ',', given.at, 3);
    size_t best = 0;
    double best_score = -INFINITY;
    for (size_t i = 0; i < imf_grid_points(layout) && count < 3; i++) {
        const imf_vector offset = count ? imf_minus(imf_grid_point(layout, i), given) : given;
        const double score =
            count ? -(offset.at[0] * offset.at[0] + offset.at[1] * offset.at[1]) : 0;
        if (score > best_score ||
            (score == best_score && power_of(image[i]) > power_of(image[best]))) {
            best = i;
            best_score = score;
        }
    }
    const imf_vector pixel = imf_grid_point(layout, best);
    given.at[2] = count == 2 ? pixel.at[2] : given.at[2];
    return count ? given : pixel;
}

static imf_status study_target(study *s, imf_error *error) {
    choose_cuts(s);
    if (s->cut_count == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "nothing is resolved there, so leave out --point-target");
    IMF_TRY(find_peak(s, error));
    choose_cuts(s);
    return s->cut_count > 0 ? measure_cuts(s, error) : IMF_OK;
}

imf_status imf_measure_targets(imf_task *task, const imf_placement *placement,
                               const imf_radar_setup *setup, const imf_complex *image,
                               imf_error *error) {
    const imform_paths places = imf_option_list(task->run->options, "point-target");
    if (places.count == 0)
        return IMF_OK;
    const double start_ms = imf_now_ms();
    imf_report scratch = {0};
    study *s = calloc(1, sizeof *s);
    imf_file_report *entry = imf_report_add_file(&scratch, task->report->input, NULL);
    imf_status status = s && entry ? IMF_OK : IMF_FAIL_MEMORY(error);
    json_t *targets = json_array();
    for (size_t i = 0; status == IMF_OK && i < places.count; i++) {
        s->task = (imf_task){task->run, entry};
        s->placement = *placement;
        s->setup = setup;
        s->place = starting_place(&setup->layout, image, places.items[i]);
        status = study_target(s, error);
        if (status == IMF_OK)
            imf_json_append(&targets, report_target(s, imf_run_result(task->run)));
    }
    imf_task_detail(task, "point_targets", targets);
    imf_task_record_cpu(task, (imf_work){.name = "point-target"}, start_ms);
    imf_report_free(&scratch);
    free(s);
    return status;
}
