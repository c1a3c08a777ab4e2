#include "archive/scan.h"

#include "archive/naming.h"
#include "base/text.h"
#include "import/formats.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The runs that are known of a folder. */
struct known {
    struct buffer keys; /* a tab before each */
    bool wants_retry;
};

struct scanner {
    const struct site *site;
    const struct history *history;
    struct scan_result *result;

    struct map known;     /* by folder */
    struct map entered;   /* by device and inode */
    struct paths waiting; /* directories */
    struct paths links;   /* to directories. These come last, so that a run has its own name. */
};

static const char *const profiles[] = {XPLANE_SUFFIX, ".json",           ".mp",
                                       ".sqlite",     ".sqlite3",        ".db",
                                       "_trace.csv",  SNAPSHOT_SUFFIXES, NULL};

/* A job's own output has such a name, and is written to for as long as it runs. */
static const char *const outputs[] = {".log", ".txt", ".out", ".err", NULL};

bool scan_file(const char *path, struct input_file *file)
{
    static const char *const others[] = {".pb", ".jsonl", ".csv", ".tsv", ".hlo", NULL};
    struct span name = path_base(span_from(path));
    struct stat status;

    if (*name.data == '.' ||
        !(path_has_any_suffix(name, profiles) || path_has_any_suffix(name, outputs) ||
          path_has_any_suffix(name, others)) ||
        stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct input_file){name.data, ROLE_UNREAD, (uint64_t)status.st_size,
                                nanoseconds_from(status.st_mtim)};
    return true;
}

struct path scan_seen_path(const struct site *site, const char *folder)
{
    return site_state(site, path_of("seen/%s", name_to_key(folder).text).text);
}

bool scan_forget(const struct site *site, const struct entry *entry, struct error *error)
{
    if (!file_remove(site_run(site, entry->key, "record").text, error))
        return false;
    (void)rmdir(site_run(site, entry->key, "").text);
    return true;
}

/* One folder. */

static bool add_task(struct scanner *scanner, const char *folder, const char *signature,
                     struct error *error)
{
    struct known *known = map_insert(&scanner->known, span_from(folder), sizeof *known, NULL);
    struct buffer *tasks = &scanner->result->tasks;
    struct arena arena SCOPED(arena_free) = {0};
    struct span seen;

    if (!file_read(scan_seen_path(scanner->site, folder).text, SIZE_MAX, &arena, &seen, error))
        return false;

    bool is_done = !known->wants_retry && seen.data && span_is(span_split(&seen, '\t'), signature);

    /* The user may have removed a run's directory, to have it done again. */
    while (is_done && seen.data)
        is_done = map_find(&scanner->history->by_key, span_split(&seen, '\t'));
    if (!is_done) {
        field_append_name(tasks, folder);
        buffer_printf(tasks, "\t%s%s\n", signature, buffer_string(&known->keys));
    }
    return true;
}

static bool look_at_files(struct scanner *scanner, const struct listing *listing,
                          struct error *error)
{
    const char *folder = listing->directory + strlen(scanner->site->archive.text);
    struct buffer contents SCOPED(buffer_free) = {0};
    bool may_hold_run = false;
    bool is_settled = true;
    int64_t now_s = time(NULL);

    folder = *folder ? folder + (*folder == '/') : ".";
    for (size_t i = 0; i < listing->files.list.count; i++) {
        struct input_file file;

        if (!scan_file(listing->files.list.items[i], &file))
            continue;
        buffer_printf(&contents, "%s %" PRIu64 " %" PRId64 "/", file.name, file.size,
                      file.changed_ns);
        may_hold_run |= path_has_any_suffix(span_from(file.name), profiles);
        is_settled &=
            path_has_any_suffix(span_from(file.name), outputs) ||
            (uint64_t)imaxabs(now_s - file.changed_ns / NS_PER_S) >= scanner->site->settle_s;
    }
    buffer_append_string(&contents, scanner->site->options.text);
    scanner->result->has_unsettled |= may_hold_run && !is_settled;
    if (may_hold_run)
        map_intern(&scanner->result->folders, span_from(folder));
    return !may_hold_run || !is_settled ||
           add_task(scanner, folder, digest_of(buffer_span(&contents)).text, error);
}

/* The walk. */

/* False if it has been entered before, or has gone. */
static bool mark_entered(struct scanner *scanner, const char *path)
{
    struct stat status;
    bool is_fresh;

    if (stat(path, &status) != 0)
        return false;

    const uint64_t identity[] = {status.st_dev, status.st_ino};

    map_insert(&scanner->entered, SPAN_OF(identity), 0, &is_fresh);
    return is_fresh;
}

static void add_directory(struct scanner *scanner, const char *path)
{
    struct path target;
    struct stat status;

    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode)) {
        paths_add(&scanner->waiting, span_from(path));
        return;
    }
    if (!realpath(path, target.text)) {
        if (errno == ENOMEM)
            die_of_memory();
        return;
    }
    /* Our summaries would pass for runs, and what is above the archive is no part of it. */
    if (!path_is_within(target.text, scanner->site->out.text) &&
        !path_is_within(scanner->site->archive.text, target.text))
        paths_add(&scanner->links, span_from(path));
}

static bool enter(struct scanner *scanner, const char *directory, struct error *error)
{
    struct listing listing SCOPED(listing_free) = {0};

    if (!mark_entered(scanner, directory))
        return true;

    bool ok =
        listing_open(&listing, directory, true, error) && look_at_files(scanner, &listing, error);

    for (size_t i = 0; ok && i < listing.directories.list.count; i++)
        add_directory(scanner, listing.directories.list.items[i]);
    if (ok || error->kind != ERROR_FAILED)
        return ok;
    /* One that has just been pruned is no loss. */
    if (file_exists(directory)) {
        message_print(ARCHIVE_PROGRAM, "%s", error->message);
        scanner->result->is_incomplete = true;
    }
    return true;
}

static bool walk(struct scanner *scanner, struct error *error)
{
    bool ok = true;

    mark_entered(scanner, scanner->site->out.text);
    paths_add(&scanner->links, span_from(scanner->site->archive.text));
    for (size_t link = 0; ok && link < scanner->links.list.count; link++) {
        ok = enter(scanner, scanner->links.list.items[link], error);
        for (size_t i = 0; ok && i < scanner->waiting.list.count; i++)
            ok = enter(scanner, scanner->waiting.list.items[i], error);
        paths_free(&scanner->waiting);
    }
    return ok;
}

bool scan_archive(const struct site *site, const struct history *history,
                  struct scan_result *result, struct error *error)
{
    struct scanner scanner = {site, history, result};

    for (size_t i = 0; i < history->entries.count; i++) {
        const struct entry *entry = history->entries.items[i];
        struct known *known =
            map_insert(&scanner.known, span_from(entry->folder), sizeof *known, NULL);

        buffer_printf(&known->keys, "\t%s", entry->key);
        known->wants_retry |= entry_wants_retry(entry, site);
    }

    bool ok = walk(&scanner, error);

    for (size_t i = 0; ok && !result->is_incomplete && i < history->entries.count; i++) {
        const struct entry *entry = history->entries.items[i];

        ok = entry->is_ok || map_find(&result->folders, span_from(entry->folder)) ||
             scan_forget(site, entry, error);
    }
    return ok;
}
