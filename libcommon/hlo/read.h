/* The formats that a module may be stored in, by the names that a stream gives them. */
#pragma once

#include "hlo/module.h"

#define HLO_FORMAT_PROTO "hlo_proto"
#define HLO_FORMAT_TEXT "hlo_text"

/* The module must be empty, and is to be freed whatever the result. */
MUST_CHECK bool hlo_read(struct hlo_module *module, const char *format, struct span bytes,
                         struct error *error);
