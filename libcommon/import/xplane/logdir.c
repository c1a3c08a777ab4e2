/* Log directories, which hold each run's profiles in plugins/profile/RUN/HOST.xplane.pb. */
#include "base/map.h"
#include "base/text.h"
#include "import/xplane/xplane.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

struct run {
    struct span path; /* as the user would write it; NULL if the file is in no run */
    time_t changed;
    struct job *job;
};

/* One plugins/profile directory. */
struct job {
    struct run newest;
    struct span last_seen;
    size_t run_count;
};

static bool is_dated(struct span path)
{
    struct span name = path_base(path);

    return name.size >= sizeof "2025_01_01" - 1 && span_starts_with(name, "2") &&
           isdigit((unsigned char)name.data[3]) && !isdigit((unsigned char)name.data[4]);
}

/* Copying a directory changes its times, so a date in the name is trusted first. */
static bool is_newer(const struct run *run, const struct run *other)
{
    return (is_dated(run->path) && is_dated(other->path)) || run->changed >= other->changed;
}

/* Runs are met in order of name. */
static bool find_run(struct map *jobs, const char *root, const char *file, struct run *run,
                     struct error *error)
{
    struct span directory = path_parent(span_from(file));
    struct span parent = path_parent(directory);
    struct stat status;

    *run = (struct run){0};
    if (!span_ends_with(parent, "plugins/profile") && !span_is(parent, root))
        return true;
    if (stat(file, &status) != 0)
        return FAIL(error, "%s: cannot open: %s", file, strerror(errno));
    *run =
        (struct run){directory, status.st_mtime, map_insert(jobs, parent, sizeof *run->job, NULL)};
    if (!run->job)
        return FAIL_MEMORY(error);
    run->job->run_count += !span_equal(run->job->last_seen, directory);
    run->job->last_seen = directory;
    if (!run->job->newest.job || is_newer(run, &run->job->newest))
        run->job->newest = *run;
    return true;
}

/* The directory, if it is itself a plugins/profile by some other name, such as "."; else "?". */
static const char *root_if_job(const char *directory, struct buffer *root)
{
    char *resolved = realpath(directory, NULL);
    bool is_job = span_ends_with(span_from(resolved), "/plugins/profile");

    free(resolved);
    buffer_append_string(root, directory);
    while (root->size > 1 && root->data[root->size - 1] == '/')
        root->size--;
    return is_job ? buffer_string(root) : "?";
}

static bool choose(struct import *import, const char *root, const struct paths *found,
                   struct paths *chosen, struct error *error)
{
    struct run *runs = calloc(found->list.count, sizeof *runs);
    struct map jobs = {0};
    bool ok = runs || FAIL_MEMORY(error);

    for (size_t i = 0; ok && i < found->list.count; i++)
        ok = find_run(&jobs, root, found->list.items[i], &runs[i], error);
    for (size_t i = 0; ok && i < found->list.count; i++) {
        if (!runs[i].job || span_equal(runs[i].path, runs[i].job->newest.path))
            ok = paths_add(chosen, span_from(found->list.items[i]), error);
    }
    for (size_t i = 0; ok && i < jobs.values.count; i++) {
        const struct job *job = jobs.values.items[i];

        if (job->run_count > 1)
            stream_note(import->writer, NOTE_INFO, NULL,
                        "%.*s: reading the newest of %zu runs; name the directory of another to "
                        "read that",
                        (int)job->newest.path.size, job->newest.path.data, job->run_count);
    }
    map_free(&jobs);
    free(runs);
    return ok;
}

bool xplane_search(struct import *import, const char *directory, struct paths *paths,
                   struct error *error)
{
    static const char *const suffixes[] = {XPLANE_SUFFIX, NULL};
    struct paths found = {0};
    struct buffer root = {0};
    bool ok = paths_search(&found, directory, suffixes, error);

    if (ok && !found.list.count)
        ok = FAIL(error,
                  "%s: there is no *" XPLANE_SUFFIX
                  " below it; name the directory that was given to jax.profiler.trace()",
                  directory);
    ok = ok && choose(import, root_if_job(directory, &root), &found, paths, error) &&
         buffer_check(&root, error);
    buffer_free(&root);
    paths_free(&found);
    return ok;
}
