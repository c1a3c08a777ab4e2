/* A kernel's name, fit to be read. */
#pragma once

#include "base/buffer.h"

/* Appends it without return type, template arguments, parameters or mangling. */
void short_name_append(struct buffer *out, const char *kernel);
