/* Table steps. */
#include "model/steps.h"
#include "analysis/summary/parts.h"

ROW(step_row, DEVICE_COLUMNS, (ID, step), (REAL, start_us, "us"), (REAL, time_us, "us"),
    (COUNT, events), PART_COLUMNS(us, "us"), (REAL, input_us, "us"), (TEXT, marks), (TEXT, basis),
    (REAL, unseen_us, "us"), (TEXT, phase), (COUNT, requests), (COUNT, tokens));

const struct table_spec steps_spec = {
    .name = "steps",
    .title = "Steps",
    TABLE_OF(step_row),
    .hints = {.chart = "line", .x = "step", .y = "time_us", .group = "device,rank,host"},
};

static void add_mark(struct buffer *marks, bool holds, const char *name)
{
    if (holds)
        buffer_append_item(marks, " ", name);
}

static void write_row(struct table *table, const struct device_view *view, const struct step *step,
                      const char *basis, double input_pct)
{
    double time_us = view_us(view, step_duration(step));
    struct parts parts = parts_of(view, &step->work, step->from, step->to);
    double waited_us = MIN(view_us(view, step->input), parts.us[PART_IDLE]);
    struct batch batch = step_batch(step);
    struct buffer marks SCOPED(buffer_free) = {0};

    add_mark(&marks, step->is_warm_up, "warm_up");
    add_mark(&marks, step->has_compile, "recompile");
    add_mark(&marks, 100 * waited_us > input_pct * time_us, "input_wait");
    add_mark(&marks, step->is_cut, "cut");
    add_mark(&marks, parts.us[PART_UNSEEN] > 0, "unseen");
    TABLE_ADD(table, (struct step_row){
                         DEVICE_CELLS(view),
                         .step = value_from_unsigned(step->number),
                         .start_us = view_us(view, step->start),
                         .time_us = time_us,
                         .events = step->events,
                         PART_CELLS(us, parts),
                         .input_us = step->input ? view_us(view, step->input) : NAN,
                         .marks = buffer_string(&marks),
                         .basis = basis,
                         .unseen_us = parts.us[PART_UNSEEN],
                         .phase = phase_name(batch.phase),
                         .requests = count_if(batch.phase, batch.requests),
                         .tokens = count_if(batch.phase, batch.tokens),
                     });
}

void summary_write_steps(const struct filter *filter)
{
    const struct summary_settings *settings = filter->settings;
    struct table table = table_open(filter->writer, &steps_spec);

    for (size_t i = 0; i < filter->models->timeline.devices.count; i++) {
        const struct device_view *view = &filter->models->timeline.devices.items[i];
        const struct steps *steps = view_steps(view);

        for (size_t j = 0; j < steps->list.count; j++)
            write_row(&table, view, &steps->list.items[j], steps->basis, settings->input_pct);
    }
    if (!table.row_count)
        stream_note(filter->writer, NOTE_DETAIL, steps_spec.name, NO_STEPS_REMARK);
    table_close(&table);
}
