/* A buffer assignment, as a dump's text or within an HloProto. */
#include "fuzz.h"

#include "base/text.h"
#include "hlo/assignment.h"

void fuzz_buffers(struct span input)
{
    /* Modules by themselves have targets of their own. */
    if (span_starts_with(input, "BufferAssignment:") || hlo_find_assignment(input).size)
        fuzz_analyse(WORDS("hlo2msgpack"), input);
}
