#include "engine/engine.h"

#include "base/paging.h"
#include "base/text.h"

/* With the pages that are in use, these keep a program within 128 MiB; or 64 if it has no store. */
#define STORE_BUDGET TUNED_SIZE(92 * MIB, 0)
#define TOTALS_BUDGET TUNED_SIZE(36 * MIB, 0)

/* With others beside it, a job writes into a spool until it is known whether it applies. */
struct job {
    struct task task;
    struct filter filter;
    struct program program;
    struct command command;
    struct spool spool;
    struct stream_writer writer;
};

struct loop {
    VECTOR(struct job) jobs;
    struct filter *filter;         /* the first job's */
    VECTOR(struct job *) watchers; /* of events */
    struct map filled;             /* the names of the tables that have rows */
    struct models models;

    struct stream_reader reader;
    struct stream_writer writer;
    struct buffer held_end; /* until it is known whether the tables go before it */
    struct map stale_tables;
    struct map dropped_rows; /* by table */
    struct spool prelude;
    struct stream_counts absorbed;
};

static void release_end(struct loop *loop, bool more)
{
    static const char *const replaced[] = {"gate_tripped", "more"};
    struct buffer *out = stream_buffer(&loop->writer);
    struct span bytes = buffer_span(&loop->held_end);

    if (!bytes.size)
        return;

    msgpack_object end = value_unpack(&bytes, loop->reader.zone);

    pack_map_replacing(out, &end, replaced, COUNT_OF(replaced));
    pack_string(out, "gate_tripped");
    pack_boolean(out, loop->writer.gate_tripped);
    pack_string(out, "more");
    pack_boolean(out, more);
    loop->held_end.size = 0;
}

static bool is_alone(const struct loop *loop)
{
    return loop->jobs.count == 1;
}

static bool is_own_table(const struct loop *loop, struct span name)
{
    for (size_t i = 0; i < loop->jobs.count; i++) {
        for (const struct table_spec *const *spec = loop->jobs.items[i].filter.tables; *spec;
             spec++) {
            if (span_is(name, (*spec)->name))
                return true;
        }
    }
    return false;
}

static inline bool is_kept(struct loop *loop, const struct record *record)
{
    return !loop->filter->selects || loop->jobs.items->task.analysis->keep(loop->filter, record);
}

static void pass_table_record(struct loop *loop, const struct record *record)
{
    static const char *const rows_key = "rows";
    struct buffer *out = stream_buffer(&loop->writer);
    struct span name = record_table(record);

    if (is_own_table(loop, name))
        return;
    if (loop->filter->makes_stale) {
        map_intern(&loop->stale_tables, name);
        return;
    }
    if (record->type == RECORD_TABLE_END)
        loop->writer.gate_tripped |= value_is_true(record_get(record, "gate_tripped"));

    uint64_t *dropped = map_insert(&loop->dropped_rows, name, sizeof *dropped, NULL);
    uint64_t rows = 0;

    if (record->type == RECORD_ROW && !is_kept(loop, record)) {
        ++*dropped;
    } else if (record->type == RECORD_TABLE_END && *dropped) {
        value_to_unsigned(record_get(record, "rows"), &rows);
        pack_map_replacing(out, &record->fields, &rows_key, 1);
        pack_string(out, rows_key);
        pack_unsigned(out, rows - *dropped);
        *dropped = 0;
    } else {
        buffer_append_span(out, record->raw);
    }
}

static void absorb_record(struct loop *loop, const struct record *record)
{
    if (record->type == RECORD_HEADER && !loop->writer.has_header)
        stream_write_header(&loop->writer, &record->fields, loop->filter->main_table);
    if (record->type == RECORD_NOTE && !record_table(record).data)
        buffer_append_span(stream_buffer(&loop->writer), record->raw);
    if (record->type != RECORD_END)
        return;
    loop->absorbed.events = count_add(loop->absorbed.events, record_count(record, "events"));
    loop->absorbed.skipped = count_add(loop->absorbed.skipped, record_count(record, "skipped"));
    loop->absorbed.lost = count_add(loop->absorbed.lost, record_count(record, "lost"));
    loop->absorbed.incomplete |= value_is_true(record_get(record, "incomplete"));
}

static void pass_record(struct loop *loop, const struct record *record)
{
    bool goes_with_events = record->type == RECORD_OP || record->type == RECORD_MODULE ||
                            record->type == RECORD_UNKNOWN;

    if (loop->filter->absorbs) {
        absorb_record(loop, record);
    } else if (record->type == RECORD_HEADER) {
        release_end(loop, true);
        stream_write_header(&loop->writer, &record->fields, loop->filter->main_table);
    } else if (record->type == RECORD_END) {
        buffer_append_span(&loop->held_end, record->raw);
    } else if (record_table(record).data) {
        pass_table_record(loop, record);
    } else if (record->process ? is_kept(loop, record) : is_alone(loop) || !goes_with_events) {
        buffer_append_span(stream_buffer(&loop->writer), record->raw);
    }
}

static bool show_record(struct loop *loop, const struct record *record, struct error *error)
{
    for (struct job *job = loop->jobs.items; job < loop->jobs.items + loop->jobs.count; job++) {
        if (job->task.analysis->record && !job->task.analysis->record(&job->filter, record, error))
            return false;
    }
    return true;
}

static inline void pass_event(struct loop *loop, const struct record *record)
{
    if (!is_kept(loop, record))
        return;
    if (is_alone(loop) && !loop->filter->absorbs)
        buffer_append_span(stream_buffer(&loop->writer), record->raw);
    for (size_t i = 0; i < loop->watchers.count; i++)
        loop->watchers.items[i]->task.analysis->event(&loop->watchers.items[i]->filter,
                                                      &record->event);
}

static bool pass_all(struct loop *loop, struct error *error)
{
    struct record record;
    enum next next;

    while ((next = stream_reader_next(&loop->reader, &record, error)) == NEXT_ITEM) {
        if (!loop->filter->selects && !models_add(&loop->models, &record, error))
            return false;
        if (record.type == RECORD_EVENT) {
            pass_event(loop, &record);
        } else {
            pass_record(loop, &record);
            if (!show_record(loop, &record, error))
                return false;
        }
        stream_commit(&loop->writer);
    }
    return next == NEXT_END && (loop->filter->selects || models_resolve(&loop->models, error));
}

static bool read_ahead(struct loop *loop, struct error *error)
{
    const struct analysis *analysis = loop->jobs.items->task.analysis;
    struct record record;
    enum next next;

    while ((next = stream_reader_next(&loop->reader, &record, error)) == NEXT_ITEM) {
        if (!models_add(&loop->models, &record, error))
            return false;
        if (analysis->preview)
            analysis->preview(loop->filter, &record);
        stream_reader_keep(&loop->reader, &record);
    }
    if (next == NEXT_ERROR)
        return false;
    stream_reader_rewind(&loop->reader);
    return models_resolve(&loop->models, error) &&
           (!analysis->preview_end || analysis->preview_end(loop->filter, error));
}

static void note_stale_tables(struct loop *loop)
{
    for (size_t i = 0; i < loop->stale_tables.values.count; i++)
        stream_note(&loop->writer, NOTE_INFO, NULL,
                    "dropped table %s, which this makes stale; run its filter after this one",
                    map_key(loop->stale_tables.values.items[i]).data);
}

/* Jobs. */

static bool start_job(struct loop *loop, struct job *job, struct error *error)
{
    const struct analysis *analysis = job->task.analysis;

    job->program.name = job->task.program;
    job->command.program = &job->program;
    job->writer = (struct stream_writer){
        .command = &job->command, .spool = &job->spool, .filled = &loop->filled, .is_quiet = true};
    job->filter = (struct filter){job->task.settings,    xcalloc(1, analysis->state_size),
                                  &loop->reader.profile, &loop->models,
                                  &job->writer,          &loop->reader.input,
                                  analysis->tables,      FINDINGS_TABLE};
    if (is_alone(loop)) {
        job->filter.writer = &loop->writer;
        job->filter.main_table = analysis->tables[0] ? analysis->tables[0]->name : NULL;
    }
    if (analysis->event)
        VECTOR_PUSH(&loop->watchers, job);
    loop->models.needs |= analysis->needs;
    return !analysis->start || analysis->start(&job->filter, error);
}

static bool applies(const struct loop *loop, const struct job *job)
{
    for (struct span rest = span_from(job->task.evidence); rest.data;) {
        if (map_find(&loop->filled, span_split(&rest, ' ')))
            return true;
    }
    return false;
}

static bool pass_spool(const struct spool *spool, struct stream_writer *writer, struct error *error)
{
    struct buffer piece SCOPED(buffer_free) = {0};

    for (uint64_t at = 0; at < spool->size; at += piece.size) {
        if (!spool_read(spool, at, MIN(spool->size - at, OUTPUT_CHUNK_SIZE), &piece, error))
            return false;
        buffer_append_span(stream_buffer(writer), buffer_span(&piece));
        stream_commit(writer);
    }
    return true;
}

static bool run_jobs(struct loop *loop, struct error *error)
{
    struct buffer idle SCOPED(buffer_free) = {0};

    if (is_alone(loop))
        return loop->jobs.items->task.analysis->run(loop->filter, error);
    for (struct job *job = loop->jobs.items; job < loop->jobs.items + loop->jobs.count; job++) {
        job->writer.omits_findings =
            job->task.superseded_by && map_find(&loop->filled, span_from(job->task.superseded_by));
        if (!job->task.analysis->run(&job->filter, error))
            return false;
        stream_flush(&job->writer);
        if (!applies(loop, job))
            buffer_append_item(&idle, ", ", job->task.program);
        else if (!pass_spool(&job->spool, &loop->writer, error))
            return false;
        stream_writer_free(&job->writer);
        spool_free(&job->spool);
        models_forget_extras(&loop->models);
    }
    if (idle.size)
        stream_note(&loop->writer, NOTE_DETAIL, NULL,
                    "these found nothing to show: %s; run one by itself to see what it needs",
                    buffer_string(&idle));
    return true;
}

static bool open_input(struct loop *loop, const struct command *command, struct error *error)
{
    struct prelude prelude = loop->filter->prelude;

    if ((prelude.path &&
         !importer_spool(prelude.importer, command, prelude.path, &loop->prelude, error)) ||
        !stream_reader_open(&loop->reader, command->operands, command->operand_count, error))
        return false;
    if (prelude.path)
        stream_reader_prepend(&loop->reader, &loop->prelude);
    if (models_need(&loop->models, NEEDS_INSTRUCTIONS))
        command_buffers_resolve(&loop->reader, &loop->models.modules);
    loop->reader.writer = &loop->writer;
    return true;
}

static bool run(struct loop *loop, const struct task *tasks, size_t count, struct error *error)
{
    models_start(&loop->models, &loop->reader.profile, 0);
    VECTOR_EXTEND(&loop->jobs, count);
    loop->filter = &loop->jobs.items->filter;
    for (size_t i = 0; i < count; i++) {
        loop->jobs.items[i].task = tasks[i];
        if (!start_job(loop, &loop->jobs.items[i], error))
            return false;
    }
    paging_allow(models_need(&loop->models, NEEDS_HOST_SLICES) ? STORE_BUDGET : TOTALS_BUDGET);
    if (!open_input(loop, loop->writer.command, error) ||
        (loop->filter->selects && !read_ahead(loop, error)) || !pass_all(loop, error))
        return false;
    note_stale_tables(loop);
    if (!run_jobs(loop, error))
        return false;
    if (loop->filter->absorbs)
        stream_write_end(&loop->writer, &loop->absorbed, false);
    release_end(loop, false);
    return true;
}

int engine_main(const struct program *program, const struct task *tasks, size_t count, int argc,
                char **argv)
{
    struct loop loop = {0};
    struct command command;
    struct error error;
    bool ok = stream_writer_start(&loop.writer, &command, program, argc, argv, &error) &&
              run(&loop, tasks, count, &error);
    enum exit_status status =
        stream_writer_finish(&loop.writer, ok ? NULL : &error, loop.reader.failure);

    stream_reader_close(&loop.reader);
    spool_free(&loop.prelude);
    return (int)status;
}

int filter_main(const struct program *program, const struct analysis *analysis,
                const void *settings, int argc, char **argv)
{
    return engine_main(program, &(struct task){program->name, analysis, settings}, 1, argc, argv);
}
