/* The formats that profpipe reads, and which of them a file is in. */
#pragma once

#include "import/search.h"

#define XPLANE_SUFFIX ".xplane.pb"
#define NSYS_REPORT_SUFFIX ".nsys-rep"
#define SNAPSHOT_SUFFIXES ".pickle", ".pkl", ".prof", ".pprof"
#define JOB_LOG_SUFFIXES SUFFIXES(".log", ".txt", ".out", ".err")
#define COLLECTION_SUFFIX "counter_collection.csv" /* rocprofv3's */

extern const struct importer xplane_importer;    /* XSpace profiles, of JAX and TensorFlow */
extern const struct importer trace_importer;     /* Chrome trace JSON, of JAX, xprof and Kineto */
extern const struct importer dump_importer;      /* XLA's modules and buffer assignments */
extern const struct importer counters_importer;  /* as Nsight Compute and rocprof export them */
extern const struct importer telemetry_importer; /* memory logs */
extern const struct importer nsys_importer;      /* Nsight Systems' exports */
extern const struct importer rocprof_importer;   /* rocprofv3's traces */
extern const struct importer snapshot_importer;  /* of memory, by PyTorch and JAX */
extern const struct importer oom_importer;       /* the out-of-memory messages in a job's log */
extern const struct importer json_importer;      /* the JSON Lines of msgpack2json(1) */

/* Hands each file to the importer for its format. */
extern const struct importer any_importer;

/* Gives NULL if the contents show none. */
MUST_CHECK bool importer_find(struct input *input, const struct importer **importer,
                              struct error *error);

/* By the first bytes of a text. */
bool trace_recognise(struct span head);
bool rocprof_recognise(struct span head);
bool counters_recognise(struct span head);
bool telemetry_recognise(struct span head);
bool oom_recognise(struct span head);

/* A failure comes at the end of a log, however long. This reads all of the file. */
bool oom_is_in_file(const char *path);

/* Checks the settings of memory logs. */
MUST_CHECK bool telemetry_start(struct import *import, struct error *error);

#define DUMP_PREFIX "module_"

/* What a dump's name says: "module_0016.jit_f.sm_9.0_gpu_...", or xprof's "jit_f(16).hlo_...". */
struct dump_name {
    struct span module;
    bool has_program_id;
    uint64_t program_id;
};

struct dump_name dump_name_of(const char *path);

/* clang-format off */
#define TELEMETRY_OPTIONS(settings)                                                                \
    {"columns", OPTION_TEXT, &(settings).columns, "LIST",                                          \
     "time=NAME,used=NAME (or numbers); or the whole header"},                                     \
    {"unit", OPTION_TEXT, &(settings).unit, "UNIT",                                                \
     "of memory or time that has none, as MiB or MiB,ms"},                                         \
    {"decimal", OPTION_CHOICE, &(settings).decimal, "comma|point",                                 \
     "the decimal mark, if 20,125 could be read either way"},                                      \
    {"timezone", OPTION_TEXT, &(settings).timezone, "ZONE",                                        \
     "of local times: Europe/Berlin, +02:00 or local (default UTC)"},                              \
    {"interval", OPTION_POSITIVE, &(settings).interval_s, "SECONDS",                               \
     "between readings, in a log with no times"}

#define ANY_OPTIONS(settings)                                                                      \
    {"salvage", OPTION_FLAG, &(settings).salvage, NULL,                                            \
     "read what there is of a profile that is cut short"},                                         \
    TELEMETRY_OPTIONS(settings)
/* clang-format on */

/* For a trace of the capture of graphs. It keeps only the host's calls. */
extern const struct importer capture_importer;
