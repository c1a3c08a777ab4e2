/* One table on the screen, with a word on what is left out. */
#pragma once

#include "render/report.h"
#include "render/text/screen.h"

/* NULL is the list of tables. The options choose the columns, the order and the rows. */
MUST_CHECK bool text_print_table(struct screen *screen, struct report *report, const char *name,
                                 struct error *error);
