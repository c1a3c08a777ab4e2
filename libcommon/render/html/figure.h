/* A table's chart, of the kind that its hints ask for, with its legend and its caption. */
#pragma once

#include "render/remarks.h"

enum figure_place {
    FIGURE_LEADING, /* among the charts that follow the findings */
    FIGURE_BESIDE,  /* its table */
};

/* Appends it if it belongs in that place, and has anything to show. */
MUST_CHECK bool figure_append(struct buffer *out, struct report *report,
                              const struct report_table *table, enum figure_place place,
                              const struct remark_list *findings, struct error *error);
