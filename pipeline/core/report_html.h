/* The HTML report: page.html, the JSON report, the thumbnails and page.js, in one file. */
#ifndef IMF_PIPELINE_CORE_REPORT_HTML_H
#define IMF_PIPELINE_CORE_REPORT_HTML_H

#include "pipeline/core/report.h"

/* From part 0 on. Returns whether more parts follow. */
bool imf_report_write_html_part(const imf_report *report, const char *job, size_t part,
                                imf_text *text);

#endif
