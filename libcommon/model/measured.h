/* The costs that hardware counters give. For the kernel table. */
#pragma once

#include "model/kernels.h"

/* Replaces the FLOPs and the bytes of a row with those that were measured for all its kernels. */
void measured_cost(struct work *work);
