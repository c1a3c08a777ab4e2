#include "base/digits.h"

#include <math.h>

/* Below this, a product is within 0.001 of the truth, so it rounds right unless it is near a tie.
 */
#define LARGEST_PRODUCT 1e12
#define FAR_FROM_TIE 0.499

static void append_padded(struct buffer *out, uint64_t number, size_t least_count)
{
    char digits[sizeof "18446744073709551615"];
    size_t count = 0;

    for (; number || count < least_count; number /= 10)
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    buffer_append(out, digits + sizeof digits - count, count);
}

void digits_append(struct buffer *out, uint64_t number)
{
    append_padded(out, number, 1);
}

void digits_append_thousandths(struct buffer *out, double number)
{
    double product = fabs(number) * 1000;
    uint64_t rounded = product < LARGEST_PRODUCT ? (uint64_t)(product + 0.5) : 0;

    if (!(fabs(product - (double)rounded) < FAR_FROM_TIE)) {
        buffer_printf(out, "%.3f", fabs(number) < 0.0005 ? 0 : number);
        return;
    }
    if (number < 0 && rounded)
        buffer_append_char(out, '-');
    append_padded(out, rounded / 1000, 1);
    buffer_append_char(out, '.');
    append_padded(out, rounded % 1000, 3);
}
