/* Memory by the lines that allocated it: tables peak_tree and usage_by_site. */
#include "analysis/allocs/report.h"
#include "base/text.h"

/* The sites that have a layer of their own, and the moments that each layer has. */
#define MOST_LAYERS 8
#define MOST_MOMENTS 300

#define NO_FRAME "(no Python frame)"

ROW(branch_row, (TEXT, path), (COUNT, depth), (TEXT, name), (WHOLE, bytes, "bytes"),
    (WHOLE, self_bytes, "bytes"), (TEXT, file));

const struct table_spec peak_tree_spec = {"peak_tree", "What was live at the peak, by call stack",
                                          TABLE_OF(branch_row),
                                          .hints = {"flame", .size = "self_bytes", .path = "path"}};

ROW(layer_row, SERIES_COLUMNS(allocator), (COUNT, event), (REAL, time_us, "us"), (TEXT, site),
    (WHOLE, bytes, "bytes"), (TEXT, file));

const struct table_spec usage_by_site_spec = {
    "usage_by_site", "Memory over time, by the line that allocated it", TABLE_OF(layer_row),
    .hints = {"stack", "time_us", "bytes", .group = "site"}};

static const char *nameless(const struct allocation *block)
{
    return block->is_earlier && !block->op ? EARLIER_OP : NO_FRAME;
}

/* The tree. */

struct branch {
    struct branch *parent;
    const char *name;
    double bytes;
    double self_bytes;
    struct branch *first_child;
    struct branch *next_sibling;
};

/* Siblings are linked from the last. */
ORDER_POINTERS(compare_branches, struct branch, RISING(bytes), string_compare(b->name, a->name));

/* Deeper frames go to the deepest that is kept. */
#define DEEPEST 200

static struct branch *enter(struct allocs *allocs, struct map *branches, struct branch *parent,
                            struct span name, double bytes)
{
    struct branch wanted = {parent, map_intern(&allocs->memory->strings, name)};
    struct branch *branch =
        map_adopt(branches, SPAN_OF(wanted), offsetof(struct branch, bytes), NULL);

    branch->bytes += bytes;
    return branch;
}

static void add_block(struct allocs *allocs, struct map *branches, struct branch *root,
                      const struct allocation *block)
{
    const char *stack = block->site && block->site->stack ? block->site->stack : nameless(block);
    struct branch *branch = root;
    size_t depth = 0;

    for (struct span rest = span_from(stack); rest.data && depth++ < DEEPEST;)
        branch = enter(allocs, branches, branch, span_split(&rest, ';'), block->bytes);
    if (block->op)
        branch = enter(allocs, branches, branch, span_from(block->op), block->bytes);
    branch->self_bytes += block->bytes;
    root->bytes += block->bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it */
static void write_branch(struct table *table, const struct branch *branch, struct branch_row row,
                         struct buffer *path)
{
    size_t parents_size = path->size;

    buffer_append_item(path, ";", branch->name);
    row = (struct branch_row){buffer_string(path), row.depth + 1,      branch->name,
                              branch->bytes,       branch->self_bytes, row.file};
    TABLE_ADD(table, row);
    for (const struct branch *child = branch->first_child; child; child = child->next_sibling)
        write_branch(table, child, row, path);
    path->size = parents_size;
}

static void write_tree(struct allocs *allocs, struct table *table, const struct series *series)
{
    struct map branches SCOPED(map_free) = {0};
    struct buffer path SCOPED(buffer_free) = {0};
    struct phrase name = level_phrase((struct level){series, true});
    struct branch root = {.name = name.text};
    size_t peak = series_peak_place(series);

    for (size_t i = 0; i <= peak; i++) {
        if (block_is_live(&series->allocations.items[i], peak) &&
            series->allocations.items[i].bytes > 0)
            add_block(allocs, &branches, &root, &series->allocations.items[i]);
    }
    VECTOR_SORT(&branches.values, compare_branches);
    for (size_t i = 0; i < branches.values.count; i++) {
        struct branch *branch = branches.values.items[i];

        branch->next_sibling = branch->parent->first_child;
        branch->parent->first_child = branch;
    }
    if (root.first_child)
        write_branch(table, &root, (struct branch_row){.file = series->process->source->file},
                     &path);
}

/* The layers. */

struct layer {
    const char *key;
    const struct code_site *site; /* NULL if it has no source */
    double at_peak;
    double bytes;
    double most_bytes;
    size_t place;
};

ORDER_POINTERS(compare_layers, struct layer, FALLING(at_peak), FALLING(most_bytes),
               BY(string_compare, key));

static struct layer *find_layer(struct map *layers, const struct allocation *block)
{
    const char *source = block_source(block);
    struct layer wanted = {source ? source : nameless(block), source ? block->site : NULL};

    return map_adopt(layers, SPAN_OF(wanted), sizeof wanted.key, NULL);
}

/* The block that the event allocates or frees, and by how much it changes the memory. */
static const struct allocation *block_of(const struct series *series, size_t place, double *change)
{
    const struct allocation *event = &series->allocations.items[place];
    const struct allocation *block = event->is_free && event->partner != NO_PARTNER
                                         ? &series->allocations.items[event->partner]
                                         : event;

    *change = block->is_free ? 0 : fmax(block->bytes, 0) * (event->is_free ? -1 : 1);
    return block;
}

static struct phrase layer_name(const struct layer *layer)
{
    return layer->site ? site_phrase(layer->site) : phrase_of("%s", layer->key);
}

static void rank_layers(struct map *layers, const struct series *series)
{
    size_t peak = series_peak_place(series);

    for (size_t i = 0; i < series->allocations.count; i++) {
        double change;
        struct layer *layer = find_layer(layers, block_of(series, i, &change));

        layer->bytes += change;
        layer->at_peak += i <= peak ? change : 0;
        layer->most_bytes = fmax(layer->most_bytes, layer->bytes);
    }
    VECTOR_SORT(&layers->values, compare_layers);
    for (size_t i = 0; i < layers->values.count; i++)
        ((struct layer *)layers->values.items[i])->place = MIN(i, MOST_LAYERS);
}

static void write_moment(struct table *table, const struct series *series, const struct map *layers,
                         const double *levels, size_t place)
{
    for (size_t i = 0; i < MIN(layers->values.count, MOST_LAYERS + 1); i++) {
        struct phrase name =
            i < MOST_LAYERS ? layer_name(layers->values.items[i]) : phrase_of("(other lines)");

        TABLE_ADD(
            table,
            (struct layer_row){
                SERIES_CELLS(allocator, series), .event = place + 1 - series->earlier_count,
                .time_us = series_microseconds(series, series->allocations.items[place].after.time),
                .site = name.text, .bytes = levels[i]});
    }
}

/* Of each run of events, the fullest moment stays; and so do the first and the last of all. */
static void write_layers(struct table *table, const struct series *series, struct map *layers)
{
    const struct reading *readings = series->readings.list.items;
    size_t count = series->allocations.count;
    size_t first = series->earlier_count ? series->earlier_count - 1 : 0;
    size_t stride = (count - first) / MOST_MOMENTS + 1;
    double levels[MOST_LAYERS + 1] = {0};
    size_t done = 0;

    for (size_t start = first, end; start < count; start = end) {
        size_t fullest = start;

        end = start == first || start + 1 == count ? start + 1 : MIN(start + stride, count - 1);
        for (size_t i = start; i < end; i++)
            fullest = readings[i].allocated > readings[fullest].allocated ? i : fullest;
        for (double change; done <= fullest; done++) {
            const struct layer *layer = find_layer(layers, block_of(series, done, &change));

            levels[layer->place] += change;
        }
        write_moment(table, series, layers, levels, fullest);
    }
}

static void summarise(const struct table *table, const struct series *series,
                      const struct map *layers, double peak)
{
    struct buffer text SCOPED(buffer_free) = {0};

    buffer_printf(&text, "%s holds %s%s", level_phrase((struct level){series, true}).text,
                  bytes_phrase(peak).text,
                  series->earlier_count < series->allocations.count ? " at its peak" : "");
    for (size_t i = 0; i < MIN(layers->values.count, 3); i++) {
        const struct layer *layer = layers->values.items[i];
        const char *from = layer->site ? "from " : "";
        const char *other = strcmp(layer->key, NO_FRAME) == 0
                                ? "with no Python frame, as in a backward pass"
                                : "from before the recording";

        if (layer->at_peak > 0)
            buffer_printf(&text, "%s %s %s%s", i ? "," : ":", bytes_phrase(layer->at_peak).text,
                          from, layer->site ? site_phrase(layer->site).text : other);
    }
    buffer_append_char(&text, '.');
    table_finding(table, &(struct finding){.text = buffer_string(&text),
                                           .bytes = bytes_at_stake(peak),
                                           .is_summary = true});
}

void stacks_write(struct allocs *allocs)
{
    struct table table = table_open(allocs->writer, &peak_tree_spec);
    struct table_spec spec = usage_by_site_spec;
    struct map layers SCOPED(map_free) = {0};
    const struct series *fullest = NULL;
    double peak = 0;

    for (size_t i = 0; i < allocs->memory->series.count; i++) {
        const struct series *series = allocs->memory->series.items[i];

        if (!series->is_snapshot || !series->allocations.count)
            continue;

        double bytes = series->readings.list.items[series_peak_place(series)].allocated;

        write_tree(allocs, &table, series);
        fullest = bytes > peak ? series : fullest;
        peak = fmax(peak, bytes);
    }
    if (fullest) {
        rank_layers(&layers, fullest);
        summarise(&table, fullest, &layers, peak);
        spec.hints.x = fullest->is_timed ? spec.hints.x : "event";
    }
    table_close(&table);
    table = table_open(allocs->writer, &spec);
    if (fullest && fullest->earlier_count < fullest->allocations.count)
        write_layers(&table, fullest, &layers);
    table_close(&table);
}
