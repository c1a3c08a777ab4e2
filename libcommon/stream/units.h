/* A column's name ends in its unit. */
#pragma once

#include "base/common.h"

/* NULL if the name tells none. */
const char *unit_of_column(struct span name);

/* The name without the words for that unit. */
struct span column_without_unit(struct span name, const char *unit);
