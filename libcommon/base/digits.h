/* The numbers that fill long tables, written several times as fast as by printf(). */
#pragma once

#include "base/buffer.h"

void digits_append(struct buffer *out, uint64_t number);

/* As "%.3f", but never "-0.000". */
void digits_append_thousandths(struct buffer *out, double number);
