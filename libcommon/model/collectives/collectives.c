#include "model/collectives/collectives.h"

struct collectives *collectives_of(struct models *models)
{
    if (!models->collectives) {
        models->collectives = xcalloc(1, sizeof *models->collectives);
        *models->collectives = (struct collectives){models->modules.profile, &models->timeline};
    }
    return models->collectives;
}

void collectives_measure(struct collectives *collectives)
{
    const struct work_table *work = collectives->timeline->work;

    if (collectives->is_measured)
        return;
    collectives->is_measured = true;
    work_visit(work, (struct instruction_visitor){collectives, row_see_instruction});
    gather_runs(collectives);
    if (!work->totals->has_events && !work->is_listing)
        buffers_list(collectives);
    groups_measure(collectives);
}
