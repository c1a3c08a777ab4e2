/* The fields that every event has once it is joined with its op, track and device. */
#pragma once

#include "device/detect.h"
#include "stream/record.h"

#define EVENT_FIELD_COUNT 14

/* In the order of the columns of table events. */
extern const char *const event_field_names[EVENT_FIELD_COUNT];

/* EVENT_FIELD_COUNT if there is none of that name. */
size_t event_field_find(struct span name);

/* The value may point into `device`. */
msgpack_object event_field(const struct event *event, size_t field,
                           const struct detection *detection, char device[DEVICE_NAME_SIZE]);
