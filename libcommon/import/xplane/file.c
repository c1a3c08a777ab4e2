#include "import/xplane/file.h"

bool xplane_malformed(const char *what, uint64_t offset, struct error *error)
{
    return FAIL(error, "the profile is damaged: %s (byte %" PRIu64 "); copy or record it again",
                what, offset);
}

bool xplane_too_long(struct range range, size_t limit, struct error *error)
{
    return FAIL(error,
                "a field of %" PRIu64 " bytes passes the limit of %zu MiB (byte %" PRIu64
                "); no profiler writes that, so record the profile again",
                range.end - range.start, limit / MIB, range.start);
}
