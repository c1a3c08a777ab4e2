/* report-folded(1): a tree as folded stacks, for flame graph tools. */
#pragma once

#include "render/report.h"

extern const struct renderer folded_renderer;
