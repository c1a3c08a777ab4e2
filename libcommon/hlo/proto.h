/* Fills a module from XLA's HloProto, or from the HloModuleProto within one. */
#pragma once

#include "hlo/module.h"

/* The module must be empty, and is to be freed whatever the result. */
MUST_CHECK bool hlo_read_proto(struct hlo_module *module, struct span bytes, struct error *error);
