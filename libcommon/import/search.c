#include "import/search.h"

#include "base/text.h"
#include "import/formats.h"
#include "import/runs.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A note has room for the directory, the reason, and one more name after this many bytes. */
#define LISTED_BYTES 600

static bool choose(const struct search *search, const char *const *suffixes)
{
    return listing_find(search->listing, suffixes, search->chosen);
}

/* Profiles. */

bool search_xplanes(const struct search *search, struct error *error)
{
    struct paths found SCOPED(paths_free) = {0};

    listing_find(search->listing, SUFFIXES(XPLANE_SUFFIX), &found);
    return runs_choose(search, &found, survey_xplane, error);
}

/* One that is named as a trace, or cannot be opened, is taken for one: reading it says why not. */
static bool add_if_trace(struct paths *traces, const char *path, struct error *error)
{
    struct span name = path_without_gz(span_from(path));
    struct input input SCOPED(input_close) = {0};
    bool is_named = span_ends_with(name, "trace.json") || span_ends_with(name, ".kineto.json");
    bool is_read =
        !is_named && input_open(&input, path, error) && input_peek(&input, HEAD_SIZE, error);

    if (!is_read || trace_recognise(input.unread))
        paths_add(traces, span_from(path));
    return is_named || is_read || error->kind == ERROR_FAILED;
}

static bool is_beside(struct span path, struct span other)
{
    return span_equal(path_parent(path), path_parent(other)) && !span_equal(path, other);
}

/* JAX writes the events of HOST.xplane.pb again as HOST.trace.json, and perhaps for Perfetto. */
static bool is_twin(const struct listing *listing, const char *path, bool reads_xplanes)
{
    struct span name = path_without_gz(span_from(path));
    struct span host = span_without_suffix(name, ".trace.json");
    bool is_for_perfetto = span_is(path_base(name), "perfetto_trace.json");

    if (!is_for_perfetto &&
        (!reads_xplanes || host.size == name.size || span_ends_with(host, ".pt")))
        return false;
    for (size_t i = 0; i < listing->files.list.count; i++) {
        struct span other = path_without_gz(span_from(listing->files.list.items[i]));
        bool is_xplane = reads_xplanes && span_ends_with(other, XPLANE_SUFFIX);

        if (is_for_perfetto
                ? (is_xplane || span_ends_with(other, ".trace.json")) && is_beside(name, other)
                : is_xplane && span_equal(span_without_suffix(other, XPLANE_SUFFIX), host))
            return true;
    }
    return false;
}

static bool find_traces(const struct search *search, bool reads_xplanes, struct error *error)
{
    struct paths found SCOPED(paths_free) = {0};
    struct paths traces SCOPED(paths_free) = {0};

    listing_find(search->listing, SUFFIXES(".json"), &found);
    for (size_t i = 0; i < found.list.count; i++) {
        const char *path = found.list.items[i];

        if (is_twin(search->listing, path, reads_xplanes))
            listing_pass_over(search->listing, path, "they repeat the profile beside them", false);
        else if (!add_if_trace(&traces, path, error))
            return false;
    }
    return runs_choose(search, &traces, survey_trace, error);
}

bool search_traces(const struct search *search, struct error *error)
{
    return find_traces(search, false, error);
}

static bool search_profiles(const struct search *search, struct error *error)
{
    struct paths streams SCOPED(paths_free) = {0};

    if (!search_xplanes(search, error) || !find_traces(search, true, error) ||
        !search_rocprof(search, error) || !search_nsys(search, error) ||
        !search_snapshots(search, error))
        return false;
    listing_find(search->listing, SUFFIXES(".mp"),
                 search->chosen->list.count ? &streams : search->chosen);
    for (size_t i = 0; i < streams.list.count; i++)
        listing_pass_over(search->listing, streams.list.items[i],
                          "a stream may be made of the profiles beside it; name it to read it",
                          true);
    return true;
}

/* Dumps, which hold each module in many forms. */

/* The best form of a module first. A protobuf names instructions that the text hides. */
static const char *const dump_suffixes[] = {
    "after_optimizations.hlo.pb",
    "after_optimizations.txt",
    ".hlo_proto.pb",
    ".hlo.txt",
    ".hlo",
    "-buffer-assignment.txt",
    "-live-range.txt",
    "before_optimizations.txt",
    "before_optimizations.hlo.pb",
    NULL,
};

#define RANK_BUFFERS 5     /* those before are modules that are wanted */
#define RANK_UNOPTIMISED 7 /* from here on, they are only counted */

struct module_form {
    const char *path;
    size_t rank;
};

/* Files are forms of one module if their paths are the same up to the end of its name. */
static void consider_form(struct map *modules, const char *path, struct paths *chosen)
{
    struct span plain = path_without_gz(span_from(path));
    struct dump_name name = dump_name_of(path);
    size_t rank = 0;

    while (!path_has_suffix(span_from(path), dump_suffixes[rank]))
        rank++;
    if (rank >= RANK_BUFFERS && rank < RANK_UNOPTIMISED) {
        paths_add(chosen, span_from(path));
        return;
    }
    plain.size -= strlen(dump_suffixes[rank]);
    if (span_starts_with(path_base(plain), DUMP_PREFIX) && name.has_program_id)
        plain.size = (size_t)(name.module.data + name.module.size - path);

    struct module_form *best = map_insert(modules, plain, sizeof *best, NULL);

    if (!best->path || rank < best->rank)
        *best = (struct module_form){path, rank};
}

bool search_dumps(const struct search *search, struct error *error)
{
    struct paths found SCOPED(paths_free) = {0};
    struct map modules SCOPED(map_free) = {0};
    size_t unoptimised = 0;

    (void)error;
    listing_find(search->listing, dump_suffixes, &found);
    for (size_t i = 0; i < found.list.count; i++)
        consider_form(&modules, found.list.items[i], search->chosen);
    for (size_t i = 0; i < modules.values.count; i++) {
        const struct module_form *best = modules.values.items[i];

        if (best->rank < RANK_BUFFERS)
            paths_add(search->chosen, span_from(best->path));
        else
            unoptimised++;
    }
    if (unoptimised)
        stream_note(search->writer, NOTE_INFO, NULL,
                    "%s: passed over %zu module%s with no optimised form; name a file to read it",
                    search->listing->directory, unoptimised, plural(unoptimised));
    return true;
}

/* Counters and logs. Their own readers go by suffixes, and any2msgpack by contents too. */

/* Beside its counters, rocprofv3 writes other tables that would pass for some. */
bool search_counters(const struct search *search, struct error *error)
{
    (void)error;
    if (!choose(search, SUFFIXES(COLLECTION_SUFFIX)))
        choose(search, SUFFIXES(".csv"));
    return true;
}

/* Beside the JSON Lines of stormlog's sink, JSON files are its bookkeeping. */
bool search_logs(const struct search *search, struct error *error)
{
    bool has_json = choose(search, SUFFIXES(".jsonl")) || choose(search, SUFFIXES(".json"));

    (void)error;
    if (!choose(search, SUFFIXES(".csv", ".tsv")) && !has_json)
        choose(search, SUFFIXES(".log", ".txt"));
    return true;
}

/*
 * The tables of a report are no logs, although some would pass for one. profile-report lists its
 * own; of report-csv's, the findings are the only sign.
 */
static bool is_in_report(const char *path, struct arena *arena)
{
    struct span name = path_base(span_from(path));
    int parent_size = (int)(name.data - path);
    const char *list_path = arena_printf(arena, "%.*s.tables", parent_size, path);
    char line[NAME_MAX + 2];
    struct stat status;
    bool is_listed = false;

    if (!span_ends_with(name, ".csv"))
        return false;

    bool has_list = stat(list_path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *list = has_list ? fopen(list_path, "re") : NULL;

    if (!list)
        return access(arena_printf(arena, "%.*sfindings.csv", parent_size, path), F_OK) == 0;
    while (!is_listed && fgets(line, sizeof line, list))
        is_listed = span_equal(span_without_suffix(span_from(line), "\n"),
                               span_without_suffix(name, ".csv"));
    (void)fclose(list);
    return is_listed;
}

/* A file that cannot be opened is taken for a log, so that reading it says why. */
static bool add_if_of_kind(struct paths *paths, const char *path, const struct importer *wanted,
                           struct error *error)
{
    struct input input SCOPED(input_close) = {0};
    const struct importer *importer;
    bool is_read = input_open(&input, path, error) && importer_find(&input, &importer, error);

    if (wanted == (is_read ? importer : &telemetry_importer))
        paths_add(paths, span_from(path));
    return is_read || error->kind == ERROR_FAILED;
}

bool search_by_contents(const struct search *search, const char *const *suffixes,
                        const struct importer *wanted, struct paths *paths, struct error *error)
{
    struct paths found SCOPED(paths_free) = {0};

    listing_find(search->listing, suffixes, &found);
    for (size_t i = 0; i < found.list.count; i++) {
        const char *path = found.list.items[i];

        if (is_in_report(path, &found.arena))
            listing_pass_over(search->listing, path, "they are the tables of a report", false);
        else if (!map_find(&search->listing->reasons, span_from(path)) &&
                 !add_if_of_kind(paths, path, wanted, error))
            return false;
    }
    return true;
}

/* All of them. */

static bool search_sides(const struct search *search, struct error *error)
{
    return search_dumps(search, error) &&
           (choose(search, SUFFIXES(COLLECTION_SUFFIX)) ||
            search_by_contents(search, SUFFIXES(".csv"), &counters_importer, search->chosen,
                               error)) &&
           search_by_contents(search, SUFFIXES(".jsonl", ".json", ".csv", ".tsv", ".log", ".txt"),
                              &telemetry_importer, search->chosen, error) &&
           search_by_contents(search, JOB_LOG_SUFFIXES, &oom_importer, search->chosen, error);
}

bool search_all(const struct search *search, struct error *error)
{
    return search_profiles(search, error) && search_sides(search, error);
}

bool search_runs(struct listing *listing, struct paths *profiles, struct map *runs,
                 struct paths *sides, struct error *error)
{
    struct spool notes SCOPED(spool_free) = {0};
    struct stream_writer writer SCOPED(stream_writer_free) = {
        .command = &(struct command){&(struct program){""}}, .spool = &notes};

    return search_profiles(&(struct search){listing, profiles, &writer, runs}, error) &&
           search_sides(&(struct search){listing, sides, &writer}, error);
}

/* What is not read. */

/* Of files that no search gave a reason. */
static struct listing_reason default_reason(struct span path)
{
    if (path_has_suffix(path, XPLANE_SUFFIX) || path_has_suffix(path, ".pt.trace.json"))
        return (struct listing_reason){"they are for another reader; any2msgpack reads all", true};
    return (struct listing_reason){
        "neither name nor contents show that they are for this reader; name one to try it", false};
}

struct unread_files {
    struct listing_reason reason;
    struct buffer names;
};

static void note_unread(const struct search *search, struct unread_files *files)
{
    if (files->names.size)
        stream_note(search->writer, files->reason.is_notable ? NOTE_INFO : NOTE_DETAIL, NULL,
                    "%s: not read: %s (%s)", search->listing->directory,
                    buffer_string(&files->names), files->reason.text);
    buffer_free(&files->names);
}

/* Names each file that is not chosen, with the others of its reason. */
static void name_unread(const struct search *search, const struct map *chosen)
{
    const struct listing *listing = search->listing;
    struct map by_reason SCOPED(map_free) = {0};

    for (size_t i = 0; i < listing->files.list.count; i++) {
        struct span path = span_from(listing->files.list.items[i]);
        const struct listing_reason *given = map_find(&listing->reasons, path);
        struct listing_reason reason = given ? *given : default_reason(path);

        if (map_find(chosen, path))
            continue;

        struct unread_files *files =
            map_insert(&by_reason, span_from(reason.text), sizeof *files, NULL);

        files->reason = reason;
        buffer_append_item(
            &files->names, ", ",
            span_without_prefix(span_without_prefix(path, listing->directory), "/").data);
        if (files->names.size > LISTED_BYTES)
            note_unread(search, files);
        stream_commit(search->writer);
    }
    for (size_t i = 0; i < by_reason.values.count; i++)
        note_unread(search, by_reason.values.items[i]);
}

bool search_directory(const struct importer *importer, const struct import *import,
                      const char *directory, struct paths *paths, struct error *error)
{
    struct listing listing SCOPED(listing_free) = {0};
    struct paths chosen SCOPED(paths_free) = {0};
    struct map is_chosen SCOPED(map_free) = {0};
    const struct search search = {&listing, &chosen, import->writer};

    if (!listing_open(&listing, directory, import->settings->is_shallow, error) ||
        !importer->search(&search, error))
        return false;
    if (!chosen.list.count)
        return FAIL(error, "%s: %s", directory, importer->none_found);
    for (size_t i = 0; i < chosen.list.count; i++) {
        paths_add(paths, span_from(chosen.list.items[i]));
        map_intern(&is_chosen, span_from(chosen.list.items[i]));
    }
    for (size_t i = 0; i < listing.specials.list.count; i++) {
        const char *path = listing.specials.list.items[i];

        paths_add(&listing.files, span_from(path));
        listing_pass_over(&listing, path, "they are not regular files; name one to read it", true);
    }
    name_unread(&search, &is_chosen);
    return true;
}
