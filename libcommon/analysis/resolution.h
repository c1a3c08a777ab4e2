/* hlo-resolve(1): which HLO instruction each kernel belongs to. */
#pragma once

#include "stream/filter.h"

extern const struct analysis resolution_analysis;
