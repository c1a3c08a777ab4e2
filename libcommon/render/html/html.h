/* report-html(1): findings, charts and tables on one page that needs nothing else. */
#pragma once

#include "render/report.h"

struct html_settings {
    const char *title;
};

extern const struct renderer html_renderer;
