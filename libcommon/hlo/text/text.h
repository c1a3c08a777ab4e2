/* Fills a module from HLO text, as XLA dumps and prints it. Errors give the line and the column. */
#pragma once

#include "hlo/module.h"

/* For both, the module must be empty, and is to be freed whatever the result. */
MUST_CHECK bool hlo_read_text(struct hlo_module *module, struct span text, struct error *error);

/*
 * One instruction with the shapes of its operands, as a TPU's profile names an op. It becomes the
 * root of the entry computation, and calls nothing.
 */
MUST_CHECK bool hlo_read_instruction(struct hlo_module *module, struct span text,
                                     struct error *error);
