/* The importer of XSpace profiles (*.xplane.pb), as JAX and TensorFlow record them. */
#pragma once

#include "stream/importer.h"

#define XPLANE_SUFFIX ".xplane.pb"

struct xplane_settings {
    bool salvage; /* read the whole planes of a file that is cut short */
};

MUST_CHECK bool xplane_search(struct import *import, const char *directory, struct paths *paths,
                              struct error *error);
MUST_CHECK bool xplane_read(struct import *import, struct error *error);
