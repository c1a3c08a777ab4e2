/* msgpack2trace(1): a stream's events as Chrome trace JSON. */
#pragma once

#include "render/report.h"

extern const struct renderer trace_renderer;
