/* Streams for the targets whose input means something only beside a profile. */
#pragma once

#include "base/buffer.h"
#include "hlo/module.h"

/* A segment in which two H100s each run every instruction of the module, which it embeds. */
void profile_append(struct buffer *stream, const struct hlo_module *module, const char *format,
                    struct span bytes);

/* The same for a small module of its own. */
void profile_append_sample(struct buffer *stream);
