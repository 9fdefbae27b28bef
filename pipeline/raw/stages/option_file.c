#include "pipeline/raw/stages/option_file.h"

#include "pipeline/core/view.h"

static imf_status read_item(const imform_options *options, const imf_option_file *which,
                            const char *path, void **item, imf_error *error) {
    const imform_array *view = imf_option_array(options, path);
    if (view) {
        const imf_file bytes = imf_view_file(view);
        const imf_array layout = imf_view_layout(view);
        return which->read(&bytes, &layout, item, error);
    }
    imf_file file;
    IMF_TRY(imf_file_open(&file, path, error));
    const imf_status status = which->read(&file, NULL, item, error);
    imf_file_close(&file);
    return status;
}

imf_status imf_option_file_item(const imf_raw_setup *setup, const imf_option_file *which,
                                const void **item, imf_error *error) {
    const char *path = imf_option_text(setup->options, which->option);
    *item = NULL;
    if (!path)
        return IMF_OK;
    imf_run_store *store = setup->task->run->store;
    imf_status status = IMF_OK;
    pthread_mutex_lock(&store->lock);
    if (!store->items[which->place])
        status = read_item(setup->options, which, path, &store->items[which->place], error);
    *item = store->items[which->place];
    pthread_mutex_unlock(&store->lock);
    return status == IMF_OK
               ? IMF_OK
               : IMF_FAIL(error, status, "--%s %s: %s", which->option, path, error->message);
}
