/* Several snapshots of one allocator: which lines hold more in each. Table growth. */
#include "analysis/leaks/rows.h"
#include "base/text.h"

/* Less is a few scalars and keys. */
#define LEAST_BYTES (256.0 * KIB)

ROW(growth_row, SERIES_COLUMNS(series), (TEXT, source), (TEXT, function),
    (WHOLE, growth_bytes, "bytes"), (WHOLE, first_bytes, "bytes"), (WHOLE, last_bytes, "bytes"),
    (COUNT, rises), (COUNT, falls), (TEXT, file));

const struct table_spec growth_spec = {
    "growth", "Lines that hold more or less from one snapshot to the next", TABLE_OF(growth_row),
    .hints = {"bar", "source", "growth_bytes"}};

struct holding {
    const char *source; /* NULL for blocks that have none, and for all together */
    const struct code_site *site;
    double first;
    double last;
    double next; /* in the snapshot that is being added */
    uint64_t rises;
    uint64_t falls;
};

struct history {
    VECTOR(const struct series *) snapshots;
    struct map holdings;
    struct compared compared;
};

static int64_t end_of(const struct series *series)
{
    return series->allocations.count
               ? series->allocations.items[series->allocations.count - 1].after.time
               : 0;
}

ORDER_POINTERS(compare_by_clock, struct series, COMPARE(end_of(a), end_of(b)),
               RISING(process->source->index));
ORDER_POINTERS(compare_by_name, struct series, BY(string_compare_naturally, process->source->file),
               RISING(process->source->index));
ORDER_POINTERS(compare_by_place, struct series, RISING(process->source->index));
ORDER_POINTERS(compare_holdings, struct holding, COMPARE(b->last - b->first, a->last - a->first),
               BY(string_compare, source));

static struct history *find_history(struct leaks *leaks, const struct series *series)
{
    const uint64_t key[] = {(uintptr_t)series->name, (uintptr_t)process_host(series->process),
                            series->has_rank, series->rank};

    return series->is_snapshot
               ? map_insert(&leaks->histories, SPAN_OF(key), sizeof(struct history), NULL)
               : NULL;
}

void snapshots_gather(struct leaks *leaks)
{
    for (size_t i = 0; i < leaks->memory->series.count; i++) {
        struct history *history = find_history(leaks, leaks->memory->series.items[i]);

        if (history)
            VECTOR_PUSH(&history->snapshots, leaks->memory->series.items[i]);
    }
}

bool snapshots_include(struct leaks *leaks, const struct series *series)
{
    const struct history *history = find_history(leaks, series);

    return history && history->snapshots.count > 1;
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
    while (a && b) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (!*a || *a != *b)
            return *a == *b;
        a++;
        b++;
    }
    return false;
}

/* By their clocks; else by the numbers in their names, as a shell puts 10 before 2; else as given.
 */
static bool put_in_order(struct history *history)
{
    bool is_timed = true;
    bool is_numbered = true;

    for (size_t i = 0; i < history->snapshots.count; i++) {
        const struct series *series = history->snapshots.items[i];

        is_timed &= series->is_wall_clock && series->allocations.count > series->earlier_count;
        is_numbered &= differ_only_in_numbers(series->process->source->file,
                                              history->snapshots.items[0]->process->source->file);
    }
    VECTOR_SORT(&history->snapshots, is_timed      ? compare_by_clock
                                     : is_numbered ? compare_by_name
                                                   : compare_by_place);
    return is_timed;
}

static void settle(struct holding *holding, size_t place)
{
    holding->first = place ? holding->first : holding->next;
    holding->rises += place && holding->next > holding->last;
    holding->falls += holding->next < holding->last;
    holding->last = holding->next;
    holding->next = 0;
}

static void add_snapshot(struct history *history, struct holding *all, size_t place)
{
    const struct series *series = history->snapshots.items[place];

    for (size_t i = 0; i < series->allocations.count; i++) {
        const struct allocation *block = &series->allocations.items[i];
        struct holding wanted = {block_source(block), block->site};

        if (!block_is_live(block, series->allocations.count))
            continue;

        struct holding *holding =
            map_adopt(&history->holdings, SPAN_OF(wanted), sizeof wanted.source, NULL);

        holding->next += fmax(block->bytes, 0);
        all->next += fmax(block->bytes, 0);
    }
    for (size_t i = 0; i < history->holdings.values.count; i++)
        settle(history->holdings.values.items[i], place);
    settle(all, place);
    history->compared.most_bytes = fmax(history->compared.most_bytes, all->last);
}

/* Arrays that are made anew at another line have only moved, so the whole must grow too. */
static const struct holding *find_culprit(const struct history *history, const struct holding *all)
{
    size_t steps = history->snapshots.count - 1;

    for (size_t i = 0; all->last - all->first >= LEAST_BYTES && i < history->holdings.values.count;
         i++) {
        const struct holding *holding = history->holdings.values.items[i];

        if (holding->last - holding->first >= LEAST_BYTES && !holding->falls &&
            2 * holding->rises > steps)
            return holding;
    }
    return NULL;
}

const struct compared *snapshots_judge(struct leaks *leaks, const struct series *series)
{
    struct history *history = find_history(leaks, series);
    struct holding all = {0};

    if (!snapshots_include(leaks, series) || history->compared.count)
        return NULL;

    bool is_timed = put_in_order(history);
    size_t count = history->snapshots.count;

    for (size_t i = 0; i < count; i++)
        add_snapshot(history, &all, i);
    VECTOR_SORT(&history->holdings.values, compare_holdings);

    const struct holding *culprit = find_culprit(history, &all);
    const struct series *last = history->snapshots.items[count - 1];

    history->compared = (struct compared){
        .last = last,
        .count = count,
        .verdict = culprit                              ? VERDICT_LEAK
                   : all.last - all.first < LEAST_BYTES ? VERDICT_NO_LEAK
                                                        : VERDICT_INCONCLUSIVE,
        .duration_s = is_timed
                          ? series_seconds(last, end_of(history->snapshots.items[0]), end_of(last))
                          : NAN,
        .first_bytes = all.first,
        .last_bytes = all.last,
        .most_bytes = history->compared.most_bytes,
        .source = culprit ? culprit->source : NULL,
    };
    leaks_write_compared(leaks, &history->compared);
    if (culprit)
        add_finding(&leaks->table, SEVERITY_WARNING, 0, culprit->last - culprit->first,
                    "%s grows on %s: over %zu snapshots, what it holds went from %s to %s",
                    culprit->source ? site_phrase(culprit->site).text
                                    : "Memory with no Python frame",
                    level_phrase((struct level){last, true}).text, count,
                    bytes_phrase(culprit->first).text, bytes_phrase(culprit->last).text);
    return &history->compared;
}

void snapshots_write(struct leaks *leaks, struct stream_writer *writer)
{
    struct table table = table_open(writer, &growth_spec);

    for (size_t i = 0; i < leaks->histories.values.count; i++) {
        struct history *history = leaks->histories.values.items[i];

        for (size_t j = 0; j < history->holdings.values.count; j++) {
            const struct holding *holding = history->holdings.values.items[j];

            if (holding->rises || holding->falls)
                TABLE_ADD(&table, (struct growth_row){
                                      SERIES_CELLS(series, history->compared.last),
                                      .source = holding->source,
                                      .function = holding->source ? holding->site->function : NULL,
                                      .growth_bytes = holding->last - holding->first,
                                      .first_bytes = holding->first, .last_bytes = holding->last,
                                      .rises = holding->rises, .falls = holding->falls});
        }
        vector_free(&history->snapshots);
        map_free(&history->holdings);
    }
    table_close(&table);
    map_free(&leaks->histories);
}
