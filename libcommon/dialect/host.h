/* What the slices on a host's threads are: a user's annotations, steps, or a runtime's spans. */
#pragma once

#include "stream/record.h"

/* None is 0, which is free to mean that nobody has asked yet. */
enum host_role {
    HOST_FRAME = 1,  /* of Python's call stack, which hides nothing */
    HOST_ANNOTATION, /* the profiler says so */
    HOST_CANDIDATE,  /* an annotation if Python's thread is in no call of the runtime */
    HOST_DISPATCH,   /* a call of the runtime that only Python makes */
    HOST_RUNTIME,
    HOST_MODULE,
    HOST_OTHER,
};

enum host_role op_host_role(const struct op *op);

/* A thread has its program's name, so one that runs Python may have another. */
bool track_is_named_for_python(const struct track *thread);

/* Whether the profiler derived it from the scopes of a device's ops. */
bool track_has_name_scopes(const struct track *track);

bool name_marks_step(const char *name);

/* Only the events of such an op have a number. A server's steps have an unknown one. */
bool op_may_mark_step(const struct op *op);
bool event_step_number(const struct event *event, uint64_t *number);

/* One name for all steps, or for those of one phase. Any other name is left as it is. */
const char *step_name_without_number(const char *name);

/* Of an op on a device's track of steps: "12", or "train 12". */
bool op_step_number(const struct op *op, uint64_t *number);

/* What a host does besides launching work. None is 0, which is free to mean that nobody has asked.
 */
enum chore {
    CHORE_NONE = 1,
    CHORE_COMPILE,
    CHORE_INPUT,
};

enum chore op_chore(const struct op *op);

/* The hash of a function is equal for the host's call of it, and for the module that this runs. */
bool op_dispatches(const struct op *op, uint64_t *function);
uint64_t module_function(const char *module);
