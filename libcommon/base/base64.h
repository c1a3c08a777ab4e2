/* Base64, as RFC 4648 has it. Both append. */
#pragma once

#include "base/buffer.h"

void base64_encode(struct buffer *out, struct span bytes);

/* False if the text is not base64. */
MUST_CHECK bool base64_decode(struct buffer *out, struct span text);
