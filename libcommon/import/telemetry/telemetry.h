/* Memory logs: stormlog's events, the CSV of nvidia-smi, amd-smi and rocm-smi, and any other. */
#pragma once

#include "stream/importer.h"

struct telemetry_settings {
    const char *columns;
    const char *unit;
    const char *timezone;
    double interval_s; /* between readings that have no time; 0 if it is unknown */
};

/* By the first bytes of a text: stormlog's keys, or a header with a time and a memory. */
MUST_CHECK bool telemetry_recognise(struct span head, bool *is_log, struct error *error);

extern const struct importer telemetry_importer;
