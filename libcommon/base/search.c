#include "base/search.h"

#include "base/map.h"
#include "base/text.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

bool paths_add(struct paths *paths, struct span path, struct error *error)
{
    const char *copy = arena_copy(&paths->arena, path);

    return (copy && VECTOR_PUSH(&paths->list, copy)) || FAIL_MEMORY(error);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool has_suffix(struct span path, const char *const *suffixes)
{
    while (*suffixes && !span_ends_with(path, *suffixes))
        suffixes++;
    return *suffixes != NULL;
}

static bool visit(struct paths *paths, const FTSENT *entry, const char *const *suffixes,
                  struct error *error)
{
    struct span path = span_from(entry->fts_path);
    struct span plain = path_without_gz(path);
    size_t count = paths->list.count;

    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return FAIL(error, "%s: cannot search: %s", entry->fts_path, strerror(entry->fts_errno));
    if (entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return true;
    /* macOS leaves "._NAME" beside each file that it copies. */
    if (!has_suffix(plain, suffixes) || string_starts_with(entry->fts_name, "._"))
        return true;
    /* In order of name, a gzipped twin comes straight after its file. */
    if (count && span_is(plain, paths->list.items[count - 1]))
        return true;
    return paths_add(paths, path, error);
}

/* A link such as "latest" leads to a directory that is searched anyway, or has been. */
static bool skip_if_seen(FTS *walk, FTSENT *directory, struct map *seen, struct error *error)
{
    const uint64_t identity[] = {directory->fts_statp->st_dev, directory->fts_statp->st_ino};
    bool fresh = false;

    if (!map_insert(seen, SPAN_OF(identity), 0, &fresh))
        return FAIL_MEMORY(error);
    if (!fresh)
        fts_set(walk, directory, FTS_SKIP);
    return true;
}

bool paths_search(struct paths *paths, const char *directory, const char *const *suffixes,
                  struct error *error)
{
    char *roots[] = {arena_copy(&paths->arena, span_from(directory)), NULL};
    FTS *walk = roots[0] ? fts_open(roots, FTS_LOGICAL, compare_entries) : NULL;
    struct map seen = {0};
    bool ok = walk != NULL || FAIL_MEMORY(error);

    while (ok) {
        errno = 0;

        FTSENT *entry = fts_read(walk);

        if (!entry) {
            ok = !errno || FAIL(error, "%s: cannot search: %s", directory, strerror(errno));
            break;
        }
        ok = entry->fts_info == FTS_D ? skip_if_seen(walk, entry, &seen, error)
                                      : visit(paths, entry, suffixes, error);
    }
    if (walk)
        fts_close(walk);
    map_free(&seen);
    return ok;
}

void paths_free(struct paths *paths)
{
    VECTOR_FREE(&paths->list);
    arena_free(&paths->arena);
}

bool path_is_directory(const char *path)
{
    struct stat status;

    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

struct span path_base(struct span path)
{
    size_t start = path.size;

    while (start && path.data[start - 1] != '/')
        start--;
    return span_after(path, start);
}

struct span path_parent(struct span path)
{
    path.size -= path_base(path).size;
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

struct span path_without_gz(struct span path)
{
    if (span_ends_with(path, ".gz"))
        path.size -= strlen(".gz");
    return path;
}
