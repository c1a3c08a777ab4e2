/* The importer of snapshots, of either framework. */
#include "import/memory/memory.h"

#include "import/formats.h"

static bool read_file(struct import *import, struct error *error)
{
    if (import->format == FORMAT_PICKLE)
        return torch_snapshot_read(import, error);
    return import->format == FORMAT_PPROF
               ? pprof_read(import, error)
               : sniff_reject(import->format, "a snapshot of memory", error);
}

bool search_snapshots(const struct search *search, struct error *error)
{
    return search_by_contents(search, SUFFIXES(SNAPSHOT_SUFFIXES), &snapshot_importer,
                              search->chosen, error);
}

const struct importer snapshot_importer = {
    .search = search_snapshots,
    .none_found = "it holds no snapshot in a .pickle, .pkl or .prof; name the file",
    .read = read_file,
};
