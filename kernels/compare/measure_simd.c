/* One tile on the CPU. Each row becomes planes of floats; its sums are made in float, which is
 * exact enough for a few hundred terms, and then added in float64. */
#include "kernels/compare/perceptual.h"
#include "kernels/compare/pixel.h"

enum { WIDTH = IMF_MEASURE_TILE_WIDTH, HALO = IMF_SSIM_WINDOW - 1, PADDED = WIDTH + 32 };

typedef float plane[PADDED];

/* Beyond `count` and its halo the planes hold zeros, which add nothing to any sum. */
typedef struct {
    _Alignas(64) plane a[IMF_MEASURE_MOST_CHANNELS], b[IMF_MEASURE_MOST_CHANNELS];
    plane difference; /* of each pixel */
    size_t left, y;
    int count;
} row_planes;

/* The last rows' sums and differences, in any order. */
typedef struct {
    _Alignas(64) plane s[IMF_SSIM_MOST_CHANNELS][IMF_SSIM_WINDOW];
    plane d[IMF_SSIM_MOST_CHANNELS][IMF_SSIM_WINDOW];
    int equal_rows; /* how many of the latest are the same on both sides */
} ssim_rows;

IMF_INLINE double lane_sum(vfloat value) {
    double sum = 0;
    for (int lane = 0; lane < IMF_LANES; lane++)
        sum += value[lane];
    return sum;
}

IMF_INLINE float lane_max(vfloat value) {
    float largest = 0;
    for (int lane = 0; lane < IMF_LANES; lane++)
        largest = IMF_MAX(largest, value[lane]);
    return largest;
}

IMF_INLINE vfloat only_before(int end, int x, vfloat value) {
    return vf_select(vi_lanes() + x < end, value, vf_splat(0));
}

IMF_INLINE float sample_at(const void *data, imf_value_type type, size_t at) {
    return type == IMF_VALUE_U8    ? (float)((const uint8_t *)data)[at]
           : type == IMF_VALUE_U16 ? (float)((const uint16_t *)data)[at]
           : type == IMF_VALUE_F32 ? ((const float *)data)[at]
                                   : (float)((const double *)data)[at];
}

IMF_INLINE void split(const void *restrict data, imf_value_type type, size_t step, int channels,
                      float scale, int count, plane *restrict planes) {
    for (size_t x = 0; x < (size_t)count; x++)
        for (int c = 0; c < channels; c++)
            planes[c][x] = scale * sample_at(data, type, x * step + (size_t)c);
}

/* Constant steps let the compiler vectorise the common layouts. */
IMF_INLINE void split_as(const imf_side *side, const void *data, imf_value_type type, int channels,
                         int count, plane *planes) {
    const float scale = (float)side->scale;
    const size_t step = side->pixel_step;
    if (step == 1)
        split(data, type, 1, 1, scale, count, planes);
    else if (step == 2 && channels == 2)
        split(data, type, 2, 2, scale, count, planes);
    else if (step == 3 && channels == 3)
        split(data, type, 3, 3, scale, count, planes);
    else if (step == 4)
        split(data, type, 4, 4, scale, count, planes);
    else
        split(data, type, step, channels, scale, count, planes);
}

static void load_side(const imf_side *side, int channels, size_t left, size_t y, int count,
                      plane *planes) {
    const size_t size = imf_value_size(side->type);
    const char *data =
        (const char *)side->data + (y * side->row_step + left * side->pixel_step) * size;
    if (side->type == IMF_VALUE_U8)
        split_as(side, data, IMF_VALUE_U8, channels, count, planes);
    else if (side->type == IMF_VALUE_U16)
        split_as(side, data, IMF_VALUE_U16, channels, count, planes);
    else if (side->type == IMF_VALUE_F32)
        split_as(side, data, IMF_VALUE_F32, channels, count, planes);
    else
        split(data, IMF_VALUE_F64, side->pixel_step, channels, (float)side->scale, count, planes);
}

static imf_measures measure_real_row(const imf_pair *pair, row_planes *row) {
    vfloat largest = {0}, peak = {0}, sum = {0}, error = {0}, energy = {0};
    vint differing = {0};
    for (int x = 0; x < row->count; x += IMF_LANES) {
        vfloat pixel = {0};
        for (int c = 0; c < pair->channels; c++) {
            const vfloat b = vf_load(row->b[c] + x), size = vf_abs(vf_load(row->a[c] + x) - b);
            pixel = vf_max(pixel, size);
            peak = vf_max(peak, vf_abs(b));
            sum += size;
            error += size * size;
            energy += b * b;
        }
        vf_store(row->difference + x, pixel);
        largest = vf_max(largest, pixel);
        differing -= pixel > (float)pair->threshold;
    }
    return (imf_measures){.max_abs = lane_max(largest),
                          .b_peak = lane_max(peak),
                          .sum_abs = lane_sum(sum),
                          .error_energy = lane_sum(error),
                          .b_energy = lane_sum(energy),
                          .differing = (uint64_t)lane_sum(vf_from_int(differing))};
}

/* |arg(re + j im)|, by halving the angle twice and the arctangent's series. */
IMF_INLINE vfloat angle_size(vfloat re, vfloat im, vfloat length) {
    const vfloat half = vf_abs(im) / vf_max(length + vf_abs(re), vf_splat(FLT_MIN));
    const vfloat t = half / (1.0f + vf_sqrt(1.0f + half * half)), t2 = t * t;
    vfloat series = {0};
    for (int n = 13; n > 0; n -= 2)
        series = 1.0f / (float)n - t2 * series;
    return vf_select(re < 0.0f, (float)IMF_PI - 4.0f * t * series, 4.0f * t * series);
}

/* The length of a complex number, never below its larger part even if the squares underflow. */
IMF_INLINE vfloat magnitude(vfloat re, vfloat im) {
    return vf_max(vf_max(vf_abs(re), vf_abs(im)), imf_length(re, im));
}

static imf_measures measure_complex_row(const imf_pair *pair, row_planes *row) {
    vfloat largest = {0}, peak = {0}, sum = {0}, error = {0}, a_energy = {0}, b_energy = {0};
    vfloat cross_re = {0}, cross_im = {0}, phase_energy = {0}, phase_weight = {0};
    vint differing = {0};
    for (int x = 0; x < row->count; x += IMF_LANES) {
        const vfloat ar = vf_load(row->a[0] + x), ai = vf_load(row->a[1] + x);
        const vfloat br = vf_load(row->b[0] + x), bi = vf_load(row->b[1] + x);
        const vfloat a = magnitude(ar, ai), b = magnitude(br, bi),
                     size = magnitude(ar - br, ai - bi);
        const vfloat re = ar * br + ai * bi;
        const vfloat im = vf_select(size > 0.0f, ai * br - ar * bi, vf_splat(0));
        const vfloat phase = angle_size(re, im, a * b);
        vf_store(row->difference + x, size);
        largest = vf_max(largest, size);
        peak = vf_max(peak, b);
        differing -= size > (float)pair->threshold;
        sum += size;
        error += size * size;
        a_energy += a * a;
        b_energy += b * b;
        cross_re += re;
        cross_im += im;
        phase_weight += a * b;
        phase_energy += a * b * phase * phase;
    }
    return (imf_measures){.max_abs = lane_max(largest),
                          .b_peak = lane_max(peak),
                          .sum_abs = lane_sum(sum),
                          .error_energy = lane_sum(error),
                          .a_energy = lane_sum(a_energy),
                          .b_energy = lane_sum(b_energy),
                          .cross_re = lane_sum(cross_re),
                          .cross_im = lane_sum(cross_im),
                          .phase_energy = lane_sum(phase_energy),
                          .phase_weight = lane_sum(phase_weight),
                          .differing = (uint64_t)lane_sum(vf_from_int(differing))};
}

/* Returns false if floats cannot do the row justice. */
static bool measure_row(const imf_pair *pair, row_planes *row, imf_measures *part) {
    const double smallest = 1e-15;
    if (pair->a.type == IMF_VALUE_F64 || pair->b.type == IMF_VALUE_F64)
        return false;
    *part = pair->is_complex ? measure_complex_row(pair, row) : measure_real_row(pair, row);
    return isfinite(part->error_energy + part->a_energy + part->b_energy + part->phase_energy) &&
           (part->max_abs == 0 || part->max_abs > smallest) &&
           (part->b_peak == 0 || part->b_peak > smallest);
}

static void add_basics(const imf_pair *pair, row_planes *row, imf_measures *tile) {
    imf_measures part;
    if (!measure_row(pair, row, &part)) {
        for (int x = 0; x < row->count; x++)
            imf_measure_pixel(pair, row->left + (size_t)x, row->y, tile);
        return;
    }
    int x = 0;
    while (part.max_abs > tile->max_abs && row->difference[x] != part.max_abs)
        x++;
    part.worst = row->y * pair->width + row->left + (size_t)x;
    imf_measures_add(tile, &part);
}

static void start_rows(const imf_pair *pair, size_t left, row_planes *row) {
    memset(row->a, 0, (size_t)pair->channels * sizeof(plane));
    memset(row->b, 0, (size_t)pair->channels * sizeof(plane));
    row->left = left;
    row->count = (int)IMF_MIN(pair->width - left, (size_t)WIDTH);
}

IMF_INLINE uint8_t heat_of(bool differs, float share) {
    return differs ? (uint8_t)(1.5f + (IMF_HEAT_MOST - 1) * sqrtf(share)) : 0;
}

void IMF_SIMD(imf_heat_of_row)(const imf_pair *pair, size_t left, size_t y, double max_abs,
                               uint8_t *restrict heat) {
    row_planes row;
    start_rows(pair, left, &row);
    const int count = row.count;
    load_side(&pair->a, pair->channels, left, y, count, row.a);
    load_side(&pair->b, pair->channels, left, y, count, row.b);
    imf_measures part;
    if (measure_row(pair, &row, &part)) {
        const float threshold = (float)pair->threshold, unit = (float)(1 / fmax(max_abs, 1e-30));
        for (int x = 0; x < count; x++)
            heat[x] = heat_of(row.difference[x] > threshold, row.difference[x] * unit);
        return;
    }
    for (int x = 0; x < count; x++) {
        const double size = imf_pixel_difference(pair, left + (size_t)x, y);
        heat[x] = size > DBL_MAX ? IMF_HEAT_INVALID
                                 : heat_of(size > pair->threshold, (float)(size / max_abs));
    }
}

IMF_INLINE imf_lab lab_at(const imf_side *side, const plane *planes, size_t step, int x,
                          float unit) {
    return imf_lab_of(&side->colour, unit * vf_load(planes[0] + x),
                      unit * vf_load(planes[step] + x), unit * vf_load(planes[2 * step] + x));
}

IMF_INLINE bool any_lane(vint mask) {
    uint64_t words[IMF_LANES / 2], any = 0;
    memcpy(words, &mask, sizeof words);
    for (size_t i = 0; i < IMF_COUNT(words); i++)
        any |= words[i];
    return any != 0;
}

/* Two short loops overlap their long chains of operations better than one would. */
static void add_colour(const imf_pair *pair, const row_planes *row, imf_measures *tile) {
    const size_t step = pair->channels >= 3;
    const float unit = (float)(1 / pair->full_scale);
    imf_lab a[WIDTH / IMF_LANES], b[WIDTH / IMF_LANES];
    vint counts[WIDTH / IMF_LANES];
    int used = 0;
    for (int x = 0; x < row->count; x += IMF_LANES) {
        vint differs = vi_splat(pair->same_colour ? 0 : -1);
        for (size_t c = 0; c <= 2 * step; c++)
            differs |= vf_load(row->a[c] + x) != vf_load(row->b[c] + x);
        if (!any_lane(differs))
            continue;
        counts[used] = differs & (vi_lanes() + x < row->count);
        a[used] = lab_at(&pair->a, row->a, step, x, unit);
        b[used++] = lab_at(&pair->b, row->b, step, x, unit);
    }
    vfloat sum = {0}, largest = {0};
    for (int i = 0; i < used; i++) {
        const vfloat delta = vf_select(counts[i], imf_delta_e(a[i], b[i]), vf_splat(0));
        sum += delta;
        largest = vf_max(largest, delta);
    }
    tile->delta_e_sum += lane_sum(sum);
    tile->delta_e_max = fmax(tile->delta_e_max, lane_max(largest));
}

static void keep_for_ssim(const imf_pair *pair, const row_planes *row, ssim_rows *kept) {
    const float unit = (float)(1 / pair->full_scale);
    const size_t slot = row->y % IMF_SSIM_WINDOW;
    vint differs = {0};
    for (int c = 0; c < pair->channels; c++)
        for (int x = 0; x < row->count + HALO; x += IMF_LANES) {
            const vfloat a = vf_load(row->a[c] + x), b = vf_load(row->b[c] + x);
            vf_store(kept->s[c][slot] + x, unit * (a + b));
            vf_store(kept->d[c][slot] + x, unit * (a - b));
            differs |= a != b;
        }
    kept->equal_rows = any_lane(differs) ? 0 : kept->equal_rows + 1;
}

IMF_INLINE vfloat sum_across(const float *p) {
    return (vf_load(p) + vf_load(p + 1)) + (vf_load(p + 2) + vf_load(p + 3)) +
           (vf_load(p + 4) + vf_load(p + 5) + vf_load(p + 6));
}

static double ssim_loss_of_row(const plane *s, const plane *d, int windows) {
    _Alignas(64) plane columns[4];
    for (int x = 0; x < IMF_ROUND_UP(windows, IMF_LANES) + HALO; x += IMF_LANES) {
        imf_window_sums sums = {0};
        for (int y = 0; y < IMF_SSIM_WINDOW; y++) {
            const vfloat sum = vf_load(s[y] + x), difference = vf_load(d[y] + x);
            sums.s += sum;
            sums.d += difference;
            sums.ss += sum * sum;
            sums.dd += difference * difference;
        }
        vf_store(columns[0] + x, sums.s);
        vf_store(columns[1] + x, sums.d);
        vf_store(columns[2] + x, sums.ss);
        vf_store(columns[3] + x, sums.dd);
    }
    vfloat loss = {0};
    for (int x = 0; x < windows; x += IMF_LANES) {
        const imf_window_sums sums = {sum_across(columns[0] + x), sum_across(columns[1] + x),
                                      sum_across(columns[2] + x), sum_across(columns[3] + x)};
        loss += only_before(windows, x, imf_ssim_loss(sums));
    }
    return lane_sum(loss);
}

/* A tile counts the SSIM windows whose top left corner it holds. */
imf_measures IMF_SIMD(imf_measure_tile)(const imf_pair *pair, size_t left, size_t top) {
    const int halo = pair->with_ssim ? HALO : 0;
    const int loaded = (int)IMF_MIN(pair->width - left, (size_t)(WIDTH + halo));
    const size_t bottom = IMF_MIN(top + IMF_MEASURE_TILE_HEIGHT, pair->height);
    row_planes row;
    ssim_rows kept;
    start_rows(pair, left, &row);
    if (pair->with_ssim)
        memset(&kept, 0, sizeof kept);

    imf_measures tile = {0};
    for (row.y = top; row.y < IMF_MIN(bottom + (size_t)halo, pair->height); row.y++) {
        load_side(&pair->a, pair->channels, left, row.y, loaded, row.a);
        load_side(&pair->b, pair->channels, left, row.y, loaded, row.b);
        if (row.y < bottom)
            add_basics(pair, &row, &tile);
        if (row.y < bottom && pair->with_colour)
            add_colour(pair, &row, &tile);
        if (!pair->with_ssim || loaded <= HALO)
            continue;
        keep_for_ssim(pair, &row, &kept);
        if (row.y >= top + HALO && kept.equal_rows < IMF_SSIM_WINDOW)
            for (int c = 0; c < pair->channels; c++)
                tile.ssim_loss += ssim_loss_of_row(kept.s[c], kept.d[c], loaded - HALO);
    }
    return tile;
}
