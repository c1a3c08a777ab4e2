/* The numbers that fill long tables, written several times as fast as by printf(). */
#pragma once

#include "base/buffer.h"

#define DIGITS_SIZE 48

/* With a point before the last `decimals` digits. Zeros that end those go, unless they are kept. */
struct span digits_format(char room[DIGITS_SIZE], picoseconds number, int decimals,
                          bool keeps_zeros);

void digits_append(struct buffer *out, uint64_t number);

/* As "%.3f", but never "-0.000". */
void digits_append_thousandths(struct buffer *out, double number);
