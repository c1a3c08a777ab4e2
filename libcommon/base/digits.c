#include "base/digits.h"

#include <math.h>

/* Below this, a product is within 0.001 of the truth, and rounds right unless it is near a tie. */
#define LARGEST_PRODUCT 1e12
#define FAR_FROM_TIE 0.499

struct span digits_format(char room[DIGITS_SIZE], picoseconds number, int decimals,
                          bool keeps_zeros)
{
    picoseconds rest = number < 0 ? -number : number;
    char *end = room + DIGITS_SIZE;
    char *start = end;

    /* Dividing 128 bits is slow, and seldom needed. */
    for (int place = 0; rest || place <= decimals; place++) {
        picoseconds next = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        int digit = (int)(rest - next * 10);

        rest = next;
        if (place == decimals && start != end)
            *--start = '.';
        if (digit || keeps_zeros || start != end || place >= decimals)
            *--start = (char)('0' + digit);
    }
    if (number < 0)
        *--start = '-';
    return (struct span){start, (size_t)(end - start)};
}

void digits_append(struct buffer *out, uint64_t number)
{
    char room[DIGITS_SIZE];

    buffer_append_span(out, digits_format(room, number, 0, true));
}

void digits_append_thousandths(struct buffer *out, double number)
{
    double product = number * 1000;
    int64_t rounded = fabs(product) < LARGEST_PRODUCT ? llround(product) : 0;
    char room[DIGITS_SIZE];

    if (fabs(product - (double)rounded) < FAR_FROM_TIE)
        buffer_append_span(out, digits_format(room, rounded, 3, true));
    else
        buffer_printf(out, "%.3f", fabs(number) < 0.0005 ? 0 : number);
}
