/* The readers of snapshots of memory. */
#pragma once

#include "import/importer.h"

MUST_CHECK bool torch_snapshot_read(struct import *import, struct error *error);
MUST_CHECK bool pprof_read(struct import *import, struct error *error);
