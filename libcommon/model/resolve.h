/* Joins rows of work to their HLO instructions, and costs them. It decodes one module at a time. */
#pragma once

#include "model/work.h"

/* For an analysis that needs more of an instruction than a row keeps. It must keep no pointer. */
typedef bool work_visitor(void *context, struct work *work,
                          const struct hlo_instruction *instruction, struct error *error);

/* `visit` may be NULL. It is shown only the rows that have an instruction. */
MUST_CHECK bool work_resolve(struct work_table *table, const struct profile *profile,
                             work_visitor *visit, void *context, struct error *error);

/* As table hlo shows it; NULL for no match. */
const char *work_match_name(enum work_match match);
