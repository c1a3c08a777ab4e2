#include "import/xplane/xplane.h"
#include "stream/logdir.h"

bool xplane_search(struct import *import, const char *directory, struct paths *paths,
                   struct error *error)
{
    static const char *const suffixes[] = {XPLANE_SUFFIX, NULL};
    size_t count_before = paths->list.count;

    return logdir_search(import, directory, suffixes, paths, error) &&
           (paths->list.count > count_before ||
            FAIL(error,
                 "%s: there is no *" XPLANE_SUFFIX
                 " below it; name the directory that was given to jax.profiler.trace()",
                 directory));
}
