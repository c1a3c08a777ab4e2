/* The columns with which every table of work begins. */
#pragma once

#include "model/calls/calls.h"
#include "model/work.h"

static inline msgpack_object id_if(bool is_known, uint64_t id)
{
    return is_known ? value_from_unsigned(id) : (msgpack_object){0};
}

/* An instruction or one of PyTorch's ops, and not a bare kernel. */
static inline bool work_is_of_op(const struct work *work)
{
    return work->key.is_instruction || (work->key.call && work->key.call->is_op);
}

#define WORK_NAME_COLUMNS (TEXT, module), (ID, program_id), (TEXT, op)

/* `key` points to a struct work_key. */
#define WORK_NAME_CELLS(key)                                                                       \
    .module = (key)->module, .program_id = id_if((key)->has_program_id, (key)->program_id),        \
    .op = (key)->name

/* What tells apart the rows of one of PyTorch's ops. */
#define CALL_COLUMNS (TEXT, shapes), (TEXT, arguments)
#define CALL_CELLS(key)                                                                            \
    .shapes = (key)->call ? (key)->call->described.shapes : NULL,                                  \
    .arguments = (key)->call ? (key)->call->described.arguments : NULL

/* Tells apart modules with one name and id. The letter keeps a spreadsheet from seeing a number. */
static inline struct phrase module_hash(const struct module_content *content)
{
    return content ? phrase_of("h%08" PRIx32, (uint32_t)content->hash) : (struct phrase){""};
}
