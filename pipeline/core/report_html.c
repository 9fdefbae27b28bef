#include "pipeline/core/report_html.h"

#include <string.h>

#include "pipeline/core/data.h"
#include "pipeline/core/json.h"

/* A "<" can only be inside a JSON string, where an escape keeps it from ending the element. Takes
 * over `json`. */
static void add_data(imf_text *text, imf_text *json) {
    for (const char *next = imf_text_string(json); *next;) {
        const size_t plain = IMF_MIN(strcspn(next, "<"), (size_t)1 << 30);
        imf_text_add(text, "%.*s%s", (int)plain, next, next[plain] == '<' ? "\\u003c" : "");
        next += plain + (next[plain] == '<');
    }
    text->failed |= json->failed;
    imf_text_free(json);
}

bool imf_report_write_html_part(const imf_report *report, const char *job, size_t part,
                                imf_text *text) {
    if (part == 0)
        imf_text_add(text, "%s<script type=\"application/json\" id=\"report\">",
                     imf_data_find("report/page.html")->bytes);
    imf_text json = {0};
    const bool more = imf_report_write_json_part(report, part, &json);
    add_data(text, &json);
    if (more)
        return true;

    json_t *thumbnails = json_array();
    for (size_t i = 0; i < report->file_count; i++) {
        json_t *own = report->files[i]->thumbnails;
        imf_json_append(&thumbnails, own ? json_incref(own) : json_object());
    }
    imf_json_write(&json, json_pack("{s:s, s:s, s:o}", "job", job, "version", IMF_VERSION,
                                    "thumbnails", thumbnails));
    imf_text_add(text, "</script>\n<script type=\"application/json\" id=\"extras\">");
    add_data(text, &json);
    imf_text_add(text, "</script>\n<script>\n%s</script>\n",
                 imf_data_find("report/page.js")->bytes);
    return false;
}
