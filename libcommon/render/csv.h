/* report-csv(1): tables as RFC 4180 has them. */
#pragma once

#include "render/report.h"

struct csv_settings {
    const char *directory; /* for every table */
    bool crlf;
    bool raw; /* no guard against formulas */
};

extern const struct renderer csv_renderer;
