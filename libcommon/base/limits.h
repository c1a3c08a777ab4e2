/* How much input is too much. profpipe(7) states these for users. */
#pragma once

#include "base/common.h"

/* One name, attribute or event. */
#define LIMIT_STRING_BYTES (64 * MIB)

/* One record of a stream; also one inflated attribute. */
#define LIMIT_RECORD_BYTES (1024 * MIB)

/* With room for the rest of the record that a module becomes. */
#define LIMIT_MODULE_BYTES (LIMIT_RECORD_BYTES - MIB)

/* The values in one record, which take 24 bytes each once unpacked. */
#define LIMIT_RECORD_VALUES ((size_t)1 << 20)

/* Arrays and maps within a record; msgpack-c goes no deeper. */
#define LIMIT_RECORD_NESTING 30

/* The same in a value from JSON, which leaves room for the record and the attributes around it. */
#define LIMIT_JSON_NESTING (LIMIT_RECORD_NESTING - 3)

/* Tuples within an HLO shape, and calls within calls. */
#define LIMIT_HLO_NESTING 200

/* The devices that a collective can name. With more, its groups are unknown. */
#define LIMIT_DEVICES ((size_t)1 << 20)

/* The processes, tracks and ops of one source, each. */
#define LIMIT_DEFINITIONS ((size_t)1 << 24)

/* Past its first bytes, gzip may expand only so many times. Real profiles reach about 35. */
#define LIMIT_INFLATED_FREE_BYTES (128 * MIB)
#define LIMIT_INFLATED_RATIO 400

/* The attributes of one event, op or process. */
#define LIMIT_ATTRIBUTES 4096

/* A pickle's containers within containers, the objects in its memo, and all its values. A snapshot
 * nests 6 deep, and one of 500 MB has 6 million in its memo. */
#define LIMIT_PICKLE_NESTING 200
#define LIMIT_PICKLE_MEMO ((size_t)1 << 28)
#define LIMIT_PICKLE_VALUES ((size_t)1 << 30)

/* A pprof profile, once it is inflated. A real one is a thousandth of this. */
#define LIMIT_PPROF_BYTES (128 * MIB)
