#include "fuzz.h"

/* With --salvage, a file takes every path that it takes without, and more. */
void fuzz_xplane(struct span input)
{
    fuzz_analyse(WORDS("xplane2msgpack", "--salvage"), input);
}
