/* What hardware counters add to a profile. For the kernel table. */
#pragma once

#include "model/kernels.h"

/* Gives the table's rows the counters with their name and launch shape. False if memory runs out.
 */
MUST_CHECK bool measured_join(struct kernel_table *table);

/* Replaces the FLOPs and the bytes of a row with those that were measured for all its kernels. */
void measured_cost(struct work *work);
