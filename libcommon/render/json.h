/* msgpack2json(1): a stream, or one table, as JSON Lines. */
#pragma once

#include "render/report.h"

extern const struct renderer json_renderer;
