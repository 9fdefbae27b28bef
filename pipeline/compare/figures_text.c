/* The figures for people. */
#include <inttypes.h>
#include <math.h>

#include "pipeline/compare/figures.h"

static void write_label(imf_text *text, const char *label) {
    imf_text_add(text, "%-20s", label);
}

static void write_side(imf_text *text, const char *label, const char *path, const char *form) {
    write_label(text, label);
    imf_text_add_printable(text, path);
    imf_text_add(text, " (%s)\n", form);
}

static void write_place(const imf_figures *figures, imf_text *text) {
    imf_text_add(text, "x %zu, y %zu", figures->worst.x, figures->worst.y);
    if (figures->has_pages)
        imf_text_add(text, ", z %zu", figures->worst.z);
}

static void write_worst(const imf_figures *figures, imf_text *text) {
    const imf_worst_pixel *worst = &figures->worst;
    write_label(text, "worst pixel");
    write_place(figures, text);
    if (figures->channels > 1)
        imf_text_add(text, ", channel %d", worst->channel);
    if (figures->is_complex)
        imf_text_add(text, ": A %.7g%+.7gj, B %.7g%+.7gj\n", worst->a[0], worst->a[1], worst->b[0],
                     worst->b[1]);
    else
        imf_text_add(text, ": A %.7g, B %.7g\n", worst->a[0], worst->b[0]);
}

static void write_sizes(const imf_figures *figures, imf_text *text) {
    write_label(text, "maximum difference");
    imf_text_add(text, "%.6g (%s is %.6g)\n", figures->max_abs,
                 figures->is_picture ? "full scale" : "B's peak", figures->peak);
    write_label(text, "mean difference");
    imf_text_add(text, "%.6g\n", figures->mean_abs);
    write_label(text, "PSNR");
    imf_text_add(text, "%.2f dB\n", figures->psnr_db);
    write_label(text, "error");
    imf_text_add(text, "%.2f dB\n", figures->error_db);
}

static void write_further_figures(const imf_figures *figures, imf_text *text) {
    if (!isnan(figures->ssim)) {
        write_label(text, "SSIM");
        imf_text_add(text, "%.6f\n", figures->ssim);
    }
    if (!isnan(figures->delta_e_mean)) {
        write_label(text, "CIEDE2000");
        imf_text_add(text, "%.4f mean, %.4f maximum\n", figures->delta_e_mean,
                     figures->delta_e_max);
    }
    if (!isnan(figures->coherence)) {
        write_label(text, "coherence");
        imf_text_add(text, "%.6f\n", figures->coherence);
        write_label(text, "phase error");
        imf_text_add(text, "%.4g degrees rms, with an offset of %.4g\n", figures->phase_rms_deg,
                     figures->phase_offset_deg);
    }
}

void imf_figures_write(const imf_figures *figures, imf_text *text) {
    write_side(text, "A", figures->a, figures->a_form.text);
    write_side(text, "B", figures->b, figures->b_form.text);
    if (figures->measured) {
        write_label(text, "differing pixels");
        imf_text_add(text, "%" PRIu64 " of %" PRIu64 " (%.3g%%)\n", figures->differing,
                     figures->pixels, 100 * (double)figures->differing / (double)figures->pixels);
        if (!figures->invalid)
            write_sizes(figures, text);
        write_further_figures(figures, text);
        if (figures->max_abs > 0)
            write_worst(figures, text);
    }
    imf_text_add(text, "%s\n", figures->verdict);
}

static void write_cell(imf_text *text, int decimals, double value) {
    if (isfinite(value))
        imf_text_add(text, "%10.*f", decimals, value);
    else
        imf_text_add(text, "%10s", "-");
}

static void write_line(const imf_figures *figures, imf_text *text) {
    if (isfinite(figures->max_abs))
        imf_text_add(text, "%11.5g%11.4g%11" PRIu64, figures->max_abs, figures->mean_abs,
                     figures->differing);
    else
        imf_text_add(text, "%11s%11s%11s", "-", "-", "-");
    write_cell(text, 2, figures->psnr_db);
    write_cell(text, 2, figures->error_db);
    write_cell(text, 6, figures->is_complex ? figures->coherence : figures->ssim);
    write_cell(text, 4, figures->delta_e_mean);
    imf_text_add(text, "  ");
    imf_text_add_printable(text, figures->a ? figures->a : figures->b);
    imf_text_add(text, ": ");
    imf_text_add_printable(text, figures->verdict);
    if (figures->measured && figures->max_abs > 0) {
        imf_text_add(text, "; worst at ");
        write_place(figures, text);
    }
    imf_text_add(text, "\n");
}

void imf_figures_list_write(const imf_figures *list, size_t count, imf_text *text) {
    size_t identical = 0, within = 0, alone = 0;
    imf_text_add(text, "%11s%11s%11s%10s%10s%10s%10s  file\n", "maximum", "mean", "differing",
                 "PSNR dB", "error dB", "SSIM/coh", "CIEDE2000");
    for (size_t i = 0; i < count; i++) {
        write_line(&list[i], text);
        identical += list[i].max_abs == 0;
        within += list[i].within;
        alone += !list[i].a || !list[i].b;
    }
    imf_text_add(text, "%zu identical, %zu within tolerance, %zu not, %zu without a partner\n",
                 identical, within - identical, count - within - alone, alone);
}
