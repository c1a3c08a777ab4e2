/* How often a loop goes round. */
#pragma once

#include "hlo/module.h"

/* The count that XLA recorded, or that a plain counter shows; else COUNT_UNKNOWN. */
uint64_t hlo_loop_trips(const struct hlo_instruction *loop);
