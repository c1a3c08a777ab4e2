/* The tables of collective-bw(1), in the order in which they must be made. */
#pragma once

#include "analysis/collectives/collectives.h"
#include "model/collectives/collectives.h"

struct study {
    const struct collective_settings *settings;
    struct stream_writer *writer;
    struct collectives *collectives;
};

extern const struct table_spec fit_spec, by_size_spec, ranges_spec, collectives_spec,
    stragglers_spec;

void fit_write(struct study *study);
void sizes_write(struct study *study);
void collectives_write(struct study *study);
void stragglers_write(struct study *study);
