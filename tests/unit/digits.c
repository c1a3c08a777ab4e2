/* Holds the quick printing of numbers against printf(). */
#include "base/digits.h"
#include "unit.h"

#include <math.h>

#define ROUNDS 50000

static void try_real(double number)
{
    struct buffer ours = {0};
    struct buffer theirs = {0};

    digits_append_thousandths(&ours, number);
    buffer_printf(&theirs, "%.3f", number);

    const char *expected = buffer_string(&theirs);

    EXPECT(strcmp(buffer_string(&ours), strcmp(expected, "-0.000") ? expected : "0.000") == 0);
    buffer_free(&ours);
    buffer_free(&theirs);
}

static void try_whole(uint64_t number)
{
    struct buffer ours = {0};
    struct buffer theirs = {0};

    digits_append(&ours, number);
    buffer_printf(&theirs, "%" PRIu64, number);
    EXPECT(strcmp(buffer_string(&ours), buffer_string(&theirs)) == 0);
    buffer_free(&ours);
    buffer_free(&theirs);
}

int main(void)
{
    uint64_t seed = 1;

    try_whole(0);
    try_whole(UINT64_MAX);
    try_real(INFINITY);
    try_real(1e300);
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t bits = random_bits(&seed);
        double tie = ((double)bits + 0.5) / 1000;

        try_whole(bits);
        try_real((double)bits / 1e6);
        try_real((double)bits / -1e4);
        try_real(-tie);
        try_real(nextafter(tie, 0));
        try_real(nextafter(tie, INFINITY));
    }
    return 0;
}
