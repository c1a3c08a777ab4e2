/* report-text(1): findings, tables and notes that fit a terminal. */
#pragma once

#include "render/report.h"

struct text_settings {
    bool all; /* the tables */
};

extern const struct renderer text_renderer;
