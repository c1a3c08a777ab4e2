#include "fuzz.h"

/* With --salvage, the events before a mutation that breaks the JSON still reach the analyses. */
void fuzz_trace(struct span input)
{
    fuzz_analyse(WORDS("trace2msgpack", "--salvage"), input);
}
