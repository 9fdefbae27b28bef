/* Detection of an image that is held whole, over the same bands as a job's. */
#include "base/memory.h"
#include "pipeline/sar/detect/bands.h"

static imf_status keep_band(void *owner, const imf_band *band, imf_error *error) {
    (void)error;
    const imf_detected *detected = owner;
    const size_t width = detected->axes[0].count, first = band->first_row * width;
    if (band->kind == IMF_LEVELS)
        memcpy(detected->levels + first, band->data, band->rows * width * sizeof(uint16_t));
    else
        memcpy(detected->magnitudes + first, band->data, band->rows * width * sizeof(float));
    return IMF_OK;
}

imf_status imf_detect(imf_task *task, imf_device device, const imf_grid *layout,
                      const imf_radar_image *image, bool magnitudes, imf_detected *detected,
                      imf_error *error) {
    imf_product products[IMF_PRODUCT_COUNT];
    imf_products_lay_out(task->run->options, layout, false, products);
    products[IMF_LEVELS].wanted = true;
    products[IMF_MAGNITUDES].wanted = magnitudes;
    const imf_axis *axes = products[IMF_LEVELS].axes;
    const size_t count = axes[0].count * axes[1].count * axes[2].count;
    *detected = (imf_detected){{axes[0], axes[1], axes[2]},
                               imf_host_alloc(count, sizeof(uint16_t)),
                               magnitudes ? imf_host_alloc(count, sizeof(float)) : NULL};
    if (!detected->levels || (magnitudes && !detected->magnitudes))
        return IMF_FAIL_MEMORY(error);
    imf_band_maker maker = {task, products, device, keep_band, detected};
    const imf_formed_piece whole = {0, imf_grid_points(layout), image->host, image->gpu.data};
    const imf_status status = imf_bands_make(&maker, &whole, error);
    imf_band_maker_clear(&maker);
    return status;
}

void imf_detected_free(imf_detected *detected) {
    free(detected->levels);
    free(detected->magnitudes);
    *detected = (imf_detected){0};
}
