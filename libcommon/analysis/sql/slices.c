#include "analysis/sql/slices.h"

#include "dialect/ops.h"
#include "model/calls/calls.h"

const struct column slice_columns[] = {
    [SLICE_ID] = {"id", CELL_ID},
    [SLICE_PARENT_ID] = {"parent_id", CELL_ID},
    [SLICE_LINK_ID] = {"link_id", CELL_ID},
    [SLICE_HOST] = {"host", CELL_TEXT},
    [SLICE_RANK] = {"rank", CELL_ID},
    [SLICE_DEVICE] = {"device", CELL_TEXT},
    [SLICE_TRACK] = {"track", CELL_TEXT},
    [SLICE_NAME] = {"name", CELL_TEXT},
    [SLICE_CATEGORY] = {"category", CELL_TEXT},
    [SLICE_STEP] = {"step", CELL_ID},
    [SLICE_START_US] = {"start_us", CELL_REAL, .unit = "us"},
    [SLICE_DUR_US] = {"dur_us", CELL_REAL, .unit = "us"},
    [SLICE_IS_DEVICE] = {"is_device", CELL_ID},
    [SLICE_OP] = {"op", CELL_TEXT},
    [SLICE_SCOPE] = {"scope", CELL_TEXT},
    [SLICE_SOURCE] = {"source", CELL_TEXT},
    [SLICE_FILE] = {"file", CELL_TEXT},
    [SLICE_ORIGIN_US] = {"origin_us", CELL_REAL, .unit = "us"},
};

struct device_facts {
    struct device device;
    const struct device_view *view; /* NULL if it did no work */
    char name[DEVICE_NAME_SIZE];    /* empty for a host */
};

struct host_facts {
    const struct host_view *view;
    size_t device_count;
    uint64_t rank; /* of its device, if it has just one */
    bool has_steps;
    struct steps steps;
    const struct strand *launcher; /* of the latest launch that was asked for */
};

static struct device_facts *device_facts(struct slice_rows *rows, const struct process *process,
                                         struct device device)
{
    const uint64_t key[] = {(uintptr_t)process, device.kind, device.ordinal};
    struct device_facts *facts = map_insert(&rows->devices, SPAN_OF(key), sizeof *facts, NULL);

    facts->device = device;
    if (!*facts->name)
        device_name(device, facts->name);
    return facts;
}

static struct host_facts *host_facts(struct slice_rows *rows, const struct host_view *view)
{
    const uintptr_t key = (uintptr_t)view;
    struct host_facts *facts = map_insert(&rows->hosts, SPAN_OF(key), sizeof *facts, NULL);

    facts->view = view;
    return facts;
}

bool slice_rows_start(struct slice_rows *rows, struct timeline *timeline,
                      const struct profile *profile, struct error *error)
{
    uint64_t first_origin_ns = profile_first_origin_ns(profile);

    rows->timeline = timeline;
    for (size_t i = 0; i < timeline->store.recordings.count; i++) {
        const struct recording *recording = &timeline->store.recordings.items[i];

        for (size_t j = 0; j < recording->tracks.count; j++) {
            const struct slices *slices = &recording->tracks.items[j];

            if (slices->list.count >= UINT32_MAX - 1 - rows->count)
                return FAIL(error, "there are over 4 billion slices; keep fewer with event-filter");
            if (slices->list.count)
                VECTOR_PUSH(&rows->strands,
                            (struct strand){recording, recording->source->tracks.items[j], slices,
                                            profile_offset_ps(first_origin_ns, recording->source),
                                            rows->count + 1});
            rows->count += (uint32_t)slices->list.count;
        }
    }
    for (size_t i = 0; i < rows->strands.count; i++)
        map_remember(&rows->by_track, (uintptr_t)rows->strands.items[i].track,
                     &rows->strands.items[i]);
    for (size_t i = 0; i < timeline->devices.count; i++) {
        const struct device_view *view = &timeline->devices.items[i];
        struct host_facts *host = host_facts(rows, view->host);

        device_facts(rows, view->process, view->device)->view = view;
        host->device_count++;
        host->rank = view->rank;
    }
    return true;
}

static int compare_to_ids(const void *id, const void *item)
{
    const struct strand *strand = item;

    return *(const uint32_t *)id < strand->first_id
               ? -1
               : *(const uint32_t *)id - strand->first_id >= strand->slices->list.count;
}

struct slice_row slice_rows_find(const struct slice_rows *rows, uint32_t id, struct strand *guess)
{
    struct strand *strand = guess;

    if (!guess || compare_to_ids(&id, guess) != 0)
        strand = &rows->strands.items[sorted_place(&id, rows->strands.items, rows->strands.count,
                                                   sizeof *strand, compare_to_ids)];
    return (struct slice_row){strand, &strand->slices->list.items[id - strand->first_id]};
}

/* Cells. */

static const struct device_facts *device_of(struct slice_rows *rows, struct slice_row row)
{
    struct strand *strand = row.strand;
    struct device device = detect_device(&strand->recording->detection, strand->track,
                                         timeline_op(rows->timeline, row.slice));

    if (!strand->device || strand->device->device.kind != device.kind ||
        strand->device->device.ordinal != device.ordinal) {
        strand->device = device_facts(rows, strand->track->process, device);
        strand->step = NULL;
    }
    return strand->device;
}

static struct host_facts *host_of(struct slice_rows *rows, struct strand *strand)
{
    if (!strand->host)
        strand->host = host_facts(
            rows, timeline_host(rows->timeline, strand->recording, strand->track->process));
    return strand->host;
}

static const struct activity *work_of(struct slice_rows *rows, struct slice_row row)
{
    return timeline_work(rows->timeline, row.strand->recording, row.strand->track, row.slice);
}

static bool is_on(const struct strand *strand, const struct slice *slice)
{
    return strand && (uintptr_t)slice - (uintptr_t)strand->slices->list.items <
                         strand->slices->list.count * sizeof *slice;
}

static uint64_t link_id(struct slice_rows *rows, struct slice_row row)
{
    if (!row.slice->link)
        return COUNT_UNKNOWN;

    struct host_facts *host = host_of(rows, row.strand);
    const struct slice *launch = host_launch(host->view, row.slice);

    if (!launch)
        return COUNT_UNKNOWN;
    for (size_t i = 0; !is_on(host->launcher, launch); i++)
        host->launcher = map_recall(&rows->by_track, (uintptr_t)host->view->threads.items[i]);
    return slice_row_id((struct slice_row){(struct strand *)host->launcher, launch});
}

static uint64_t rank_of(struct slice_rows *rows, struct slice_row row)
{
    const struct device_view *view = device_of(rows, row)->view;
    uint64_t rank;

    if (view)
        return view->rank;
    if (detect_rank(row.strand->track->process, &rank))
        return rank;

    const struct host_facts *host = host_of(rows, row.strand);

    return count_if(host->device_count == 1 && !*row.strand->device->name, host->rank);
}

static const struct step *step_of(struct slice_rows *rows, struct slice_row row)
{
    const struct device_facts *device = device_of(rows, row);
    struct strand *strand = row.strand;

    if (device->view && work_of(rows, row))
        return strand->step =
                   steps_owner(view_steps(device->view), device->view, row.slice, strand->step);
    if (device->view && device->device.kind != KIND_CPU)
        return steps_under_way(view_steps(device->view), row.slice->start);

    struct host_facts *host = host_of(rows, strand);

    if (!host->has_steps)
        steps_find_on_host(&host->steps, strand->recording, host->view);
    host->has_steps = true;
    return steps_of_call(&host->steps, row.slice->start);
}

static msgpack_object number_cell(uint64_t number)
{
    return number <= INT64_MAX ? value_from_unsigned(number) : (msgpack_object){0};
}

static msgpack_object text_cell(const char *text)
{
    return value_from_string(text && *text ? text : NULL);
}

static msgpack_object category_cell(struct slice_rows *rows, struct slice_row row)
{
    const struct activity *work = work_of(rows, row);
    struct span own = op_category(timeline_op(rows->timeline, row.slice));

    return work ? text_cell(work->category) : own.size ? value_from_span(own) : text_cell(NULL);
}

/* One of PyTorch's ops may be called from many places. */
static const char *text_of_work(const struct activity *activity, enum slice_column column)
{
    if (!activity)
        return NULL;

    const struct call_site *site = activity->op->site;

    if (column == SLICE_SCOPE)
        return site ? site->scope : activity->work->scope;
    if (column == SLICE_SOURCE)
        return site ? site->source : activity->work->source;
    return activity->work->key.name;
}

msgpack_object slice_rows_cell(struct slice_rows *rows, struct slice_row row,
                               enum slice_column column)
{
    const struct slice *slice = row.slice;
    const struct source *source = row.strand->recording->source;
    const struct step *step;

    switch (column) {
    case SLICE_ID:
        return number_cell(slice_row_id(row));
    case SLICE_PARENT_ID:
        return number_cell(count_if(slice->parent, slice_row_id(row) - slice->parent));
    case SLICE_LINK_ID:
        return number_cell(link_id(rows, row));
    case SLICE_HOST:
        return text_cell(process_host(row.strand->track->process));
    case SLICE_RANK:
        return number_cell(rank_of(rows, row));
    case SLICE_DEVICE:
        return text_cell(device_of(rows, row)->name);
    case SLICE_TRACK:
        return text_cell(row.strand->track->name);
    case SLICE_NAME:
        return text_cell(timeline_op(rows->timeline, slice)->name);
    case SLICE_CATEGORY:
        return category_cell(rows, row);
    case SLICE_STEP:
        step = step_of(rows, row);
        return number_cell(step ? step->number : COUNT_UNKNOWN);
    case SLICE_START_US:
        return value_from_real(strand_start_us(row.strand, slice));
    case SLICE_DUR_US:
        return value_from_real(microseconds_from((picoseconds)slice->duration * source->tick_ps));
    case SLICE_IS_DEVICE:
        return number_cell(work_of(rows, row) != NULL);
    case SLICE_FILE:
        return text_cell(source->file);
    case SLICE_ORIGIN_US:
        return value_from_real(microseconds_from(row.strand->origin_ps));
    default:
        return text_cell(text_of_work(work_of(rows, row), column));
    }
}
