#include "import/memory/pickle.h"

#include "base/count.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/wire.h"

/* A list that comes whole and is no longer than this may be a stack, which many entries repeat. */
#define SHARED_ITEMS 999

#define NEWEST_PROTOCOL 5

enum effect {
    DO_UNKNOWN,
    DO_REFUSE,
    DO_NOTHING,
    DO_PROTOCOL,
    DO_STOP,
    DO_MARK,
    DO_POP,
    DO_NONE,
    DO_CONSTANT,
    DO_UNSIGNED,
    DO_SIGNED,
    DO_LONG,
    DO_REAL,
    DO_TEXT,
    DO_LIST,
    DO_DICT,
    DO_EXTEND,
    DO_UPDATE,
    DO_MEMOIZE,
    DO_PUT,
    DO_GET,
};

#define TO_MARK UINT8_MAX

/* As Python's pickletools describes them. */
static const struct opcode {
    uint8_t effect;
    uint8_t operand_size;
    bool has_bytes; /* as many as the operand says */
    uint8_t count;  /* of the items that it takes off the stack; or a constant */
} opcodes[256] = {
    [0x80] = {DO_PROTOCOL, 1},
    [0x95] = {DO_NOTHING, 8}, /* FRAME */
    ['.'] = {DO_STOP},
    ['('] = {DO_MARK},
    ['0'] = {DO_POP, .count = 1},
    ['1'] = {DO_POP, .count = TO_MARK},
    ['N'] = {DO_NONE},
    ['C'] = {DO_NONE, 1, true},
    ['B'] = {DO_NONE, 4, true},
    [0x8e] = {DO_NONE, 8, true},
    [0x88] = {DO_CONSTANT, .count = 1},
    [0x89] = {DO_CONSTANT},
    ['K'] = {DO_UNSIGNED, 1},
    ['M'] = {DO_UNSIGNED, 2},
    ['J'] = {DO_SIGNED, 4},
    [0x8a] = {DO_LONG, 1, true},
    [0x8b] = {DO_LONG, 4, true},
    ['G'] = {DO_REAL, 8},
    [0x8c] = {DO_TEXT, 1, true},
    ['X'] = {DO_TEXT, 4, true},
    [0x8d] = {DO_TEXT, 8, true},
    [']'] = {DO_LIST},
    [')'] = {DO_LIST},
    [0x8f] = {DO_LIST}, /* EMPTY_SET */
    [0x85] = {DO_LIST, .count = 1},
    [0x86] = {DO_LIST, .count = 2},
    [0x87] = {DO_LIST, .count = 3},
    ['t'] = {DO_LIST, .count = TO_MARK},
    ['l'] = {DO_LIST, .count = TO_MARK},
    [0x91] = {DO_LIST, .count = TO_MARK}, /* FROZENSET */
    ['}'] = {DO_DICT},
    ['d'] = {DO_DICT, .count = TO_MARK},
    ['a'] = {DO_EXTEND, .count = 1},
    ['e'] = {DO_EXTEND, .count = TO_MARK},
    [0x90] = {DO_EXTEND, .count = TO_MARK}, /* ADDITEMS */
    ['s'] = {DO_UPDATE, .count = 2},
    ['u'] = {DO_UPDATE, .count = TO_MARK},
    [0x94] = {DO_MEMOIZE},
    ['q'] = {DO_PUT, 1},
    ['r'] = {DO_PUT, 4},
    ['h'] = {DO_GET, 1},
    ['j'] = {DO_GET, 4},
    ['c'] = {DO_REFUSE},  /* GLOBAL */
    [0x93] = {DO_REFUSE}, /* STACK_GLOBAL */
    ['R'] = {DO_REFUSE},  /* REDUCE */
    ['b'] = {DO_REFUSE},  /* BUILD */
    ['i'] = {DO_REFUSE},  /* INST */
    ['o'] = {DO_REFUSE},  /* OBJ */
    [0x81] = {DO_REFUSE}, /* NEWOBJ */
    [0x92] = {DO_REFUSE}, /* NEWOBJ_EX */
    [0x82] = {DO_REFUSE}, /* EXT1, 2 and 4 */
    [0x83] = {DO_REFUSE},
    [0x84] = {DO_REFUSE},
    ['P'] = {DO_REFUSE}, /* PERSID, BINPERSID */
    ['Q'] = {DO_REFUSE},
};

static bool damaged(struct error *error)
{
    return FAIL(error, "the pickle is damaged; dump the snapshot again");
}

static pickle_id add_node(struct pickle *pickle, struct pickle_node node)
{
    VECTOR_PUSH(&pickle->nodes, node);
    return (pickle_id)(pickle->nodes.count - 1);
}

static bool push(struct pickle *pickle, pickle_id id)
{
    VECTOR_PUSH(&pickle->stack, id);
    return true;
}

static bool push_integer(struct pickle *pickle, int64_t integer)
{
    return push(pickle, add_node(pickle, (struct pickle_node){PICKLE_INTEGER, .integer = integer}));
}

/* Two's complement, with the lowest byte first. */
static bool push_long(struct pickle *pickle, struct span bytes)
{
    size_t size = bytes.size;
    uint64_t bits = 0;

    if (size > sizeof bits || !wire_read_fixed(&bytes, size, &bits))
        return push(pickle, 0);
    if (size && size < sizeof bits && bits >> (8 * size - 1))
        bits |= UINT64_MAX << 8 * size;
    return push_integer(pickle, (int64_t)bits);
}

static bool push_real(struct pickle *pickle, uint64_t reversed)
{
    struct pickle_node node = {PICKLE_REAL, .integer = (int64_t)__builtin_bswap64(reversed)};

    return push(pickle, add_node(pickle, node));
}

pickle_id pickle_word(struct pickle *pickle, struct span text)
{
    pickle_id *id = map_insert(&pickle->texts, text, sizeof *id, NULL);

    if (!*id)
        *id = add_node(pickle, (struct pickle_node){PICKLE_TEXT, .count = (uint32_t)text.size,
                                                    .text = map_key(id).data});
    return *id;
}

static uint16_t depth_around(const struct pickle *pickle, const pickle_id *items, size_t count)
{
    uint16_t depth = 0;

    for (size_t i = 0; i < count; i++)
        depth = MAX(depth, pickle->nodes.items[items[i]].depth);
    return (uint16_t)(depth + 1);
}

/* The map keeps the items, and their depth after them. */
static void share_items(struct pickle *pickle, struct pickle_node *node, size_t first)
{
    size_t count = pickle->stack.count - first;
    bool fresh = false;

    push(pickle, 0);

    struct span value = {(const char *)(pickle->stack.items + first),
                         (count + 1) * sizeof(pickle_id)};
    pickle_id *items = map_adopt(&pickle->lists, value, count * sizeof(pickle_id), &fresh);

    if (fresh)
        items[count] = depth_around(pickle, items, count);
    *node = (struct pickle_node){PICKLE_LIST, 0, (uint16_t)items[count], (uint32_t)count,
                                 .items = items};
}

static void append_items(struct pickle *pickle, struct pickle_node *node, const pickle_id *items,
                         size_t count)
{
    size_t total = node->count + count;

    if (!node->room_log || total > (size_t)1 << node->room_log) {
        node->room_log = node->count ? (uint8_t)(64 - __builtin_clzll(total)) : 0;

        pickle_id *room =
            arena_reserve(&pickle->arena, MAX(total, (size_t)1 << node->room_log), sizeof *room);

        if (node->count)
            memcpy(room, node->items, node->count * sizeof *room);
        node->items = room;
    }
    memcpy(node->items + node->count, items, count * sizeof *items);
    node->count = (uint32_t)total;
    node->depth = MAX(node->depth, depth_around(pickle, items, count));
}

static bool too_deep(struct error *error)
{
    return FAIL(error, "the pickle's nesting passes the limit of %d", LIMIT_PICKLE_NESTING);
}

/* Moves what is on the stack from `first` on into a list or a dict. */
static bool fill(struct pickle *pickle, pickle_id id, enum pickle_kind kind, size_t first,
                 struct error *error)
{
    struct pickle_node *node = &pickle->nodes.items[id];
    size_t count = pickle->stack.count - first;

    if (node->kind != kind || (kind == PICKLE_DICT && count % 2) || node->count + count > INT32_MAX)
        return damaged(error);
    if (count && kind == PICKLE_LIST && !node->count && count <= SHARED_ITEMS)
        share_items(pickle, node, first);
    else if (count)
        append_items(pickle, node, pickle->stack.items + first, count);
    pickle->stack.count = first;
    return node->depth <= LIMIT_PICKLE_NESTING || too_deep(error);
}

/* Where the items that an opcode takes begin on the stack. */
static bool find_first(struct pickle *pickle, uint8_t count, size_t *first)
{
    if (count == TO_MARK && !pickle->marks.count)
        return false;
    *first =
        count == TO_MARK ? pickle->marks.items[--pickle->marks.count] : pickle->stack.count - count;
    return *first <= pickle->stack.count;
}

static bool gather(struct pickle *pickle, const struct opcode *opcode, struct error *error)
{
    enum pickle_kind kind =
        opcode->effect == DO_LIST || opcode->effect == DO_EXTEND ? PICKLE_LIST : PICKLE_DICT;
    size_t first;

    if (!find_first(pickle, opcode->count, &first))
        return damaged(error);
    if (opcode->effect == DO_POP) {
        pickle->stack.count = first;
        return true;
    }
    if (opcode->effect == DO_EXTEND || opcode->effect == DO_UPDATE)
        return first ? fill(pickle, pickle->stack.items[first - 1], kind, first, error)
                     : damaged(error);

    pickle_id id = add_node(pickle, (struct pickle_node){(uint8_t)kind});

    return fill(pickle, id, kind, first, error) && push(pickle, id);
}

/* Python numbers its memo without gaps, from 0 or from 1. */
static bool remember(struct pickle *pickle, uint64_t place, struct error *error)
{
    if (!pickle->stack.count || place > pickle->memo.count + 1)
        return damaged(error);
    if (place >= LIMIT_PICKLE_MEMO)
        return FAIL(error, "the pickle's memo passes the limit of %zu objects", LIMIT_PICKLE_MEMO);
    while (pickle->memo.count <= place)
        VECTOR_PUSH(&pickle->memo, 0);
    pickle->memo.items[place] = pickle->stack.items[pickle->stack.count - 1];
    return true;
}

static bool perform(struct pickle *pickle, const struct opcode *opcode, uint64_t operand,
                    struct span bytes, struct error *error)
{
    switch (opcode->effect) {
    case DO_NOTHING:
        return true;
    case DO_PROTOCOL:
        return operand <= NEWEST_PROTOCOL ||
               FAIL(error, "the pickle's protocol is past %d", NEWEST_PROTOCOL);
    case DO_STOP:
        pickle->root = pickle->stack.count ? pickle->stack.items[0] : 0;
        return (pickle->stack.count == 1 && !pickle->marks.count) || damaged(error);
    case DO_MARK:
        VECTOR_PUSH(&pickle->marks, pickle->stack.count);
        return pickle->marks.count <= LIMIT_PICKLE_NESTING || too_deep(error);
    case DO_NONE:
        return push(pickle, 0);
    case DO_CONSTANT:
        return push_integer(pickle, opcode->count);
    case DO_UNSIGNED:
        return push_integer(pickle, (int64_t)operand);
    case DO_SIGNED:
        return push_integer(pickle, (int32_t)(uint32_t)operand);
    case DO_LONG:
        return push_long(pickle, bytes);
    case DO_REAL:
        return push_real(pickle, operand);
    case DO_TEXT:
        return push(pickle, pickle_word(pickle, bytes));
    case DO_MEMOIZE:
        return remember(pickle, pickle->memo.count, error);
    case DO_PUT:
        return remember(pickle, operand, error);
    case DO_GET:
        return operand < pickle->memo.count ? push(pickle, pickle->memo.items[operand])
                                            : damaged(error);
    case DO_REFUSE:
        return FAIL(error, "the pickle would import or call something, which a memory snapshot "
                           "never does; it is not read");
    case DO_UNKNOWN:
        return damaged(error);
    default:
        return gather(pickle, opcode, error);
    }
}

/* Nine tenths of a snapshot are references to frames. */
static HOT void take_references(struct pickle *pickle, struct span *in)
{
    const uint8_t *at = (const uint8_t *)in->data;
    const uint8_t *end = at + MIN(in->size, 4 * KIB);

    VECTOR_RESERVE(&pickle->stack, pickle->stack.count + 2 * KIB);

    pickle_id *top = pickle->stack.items + pickle->stack.count;

    while (end - at >= 5 && (*at == 'h' || *at == 'j')) {
        uint32_t place;

        memcpy(&place, at + 1, sizeof place);
        place = *at == 'h' ? at[1] : le32toh(place);
        if (place >= pickle->memo.count)
            break;
        *top++ = pickle->memo.items[place];
        at += *at == 'h' ? 2 : 5;
    }
    pickle->stack.count = (size_t)(top - pickle->stack.items);
    *in = span_after(*in, (size_t)((const char *)at - in->data));
}

/* NEXT_ITEM if it needs more input. */
static HOT enum next run(struct pickle *pickle, struct span *in, struct error *error)
{
    while (in->size) {
        take_references(pickle, in);
        if (!in->size)
            break;

        const struct opcode *opcode = &opcodes[(uint8_t)*in->data];
        struct span rest = span_after(*in, 1);
        uint64_t operand;

        if (!wire_read_fixed(&rest, opcode->operand_size, &operand))
            break;

        struct span bytes = {rest.data, opcode->has_bytes ? operand : 0};

        if (bytes.size > LIMIT_STRING_BYTES)
            return FAIL_AS(NEXT_ERROR, error, "a string passes the limit of %zu MiB",
                           LIMIT_STRING_BYTES / MIB);
        if (pickle->nodes.count > LIMIT_PICKLE_VALUES || pickle->stack.count > LIMIT_PICKLE_VALUES)
            return FAIL_AS(NEXT_ERROR, error, "the pickle passes the limit of %zu values",
                           LIMIT_PICKLE_VALUES);
        if (bytes.size > rest.size)
            break;
        if (!perform(pickle, opcode, operand, bytes, error))
            return NEXT_ERROR;
        *in = span_after(rest, bytes.size);
        if (opcode->effect == DO_STOP)
            return NEXT_END;
    }
    return NEXT_ITEM;
}

bool pickle_read(struct pickle *pickle, struct import *import, struct error *error)
{
    struct input *input = import->input;
    enum next next;

    add_node(pickle, (struct pickle_node){PICKLE_NONE});
    while ((next = run(pickle, &input->unread, error)) == NEXT_ITEM) {
        import_before_read(import);
        if ((next = input_fill(input, error)) == NEXT_END)
            return FAIL(error,
                        "the pickle is cut short (byte %" PRIu64 "); dump the snapshot again",
                        input->filled);
        if (next == NEXT_ERROR)
            return false;
    }
    vector_free(&pickle->memo);
    if (next == NEXT_ERROR)
        return FAIL_WITHIN(error, "byte %" PRIu64, input_offset(input));
    /* Only its end shows that gzip data is whole. */
    if (!input_peek(input, 1, error))
        return false;
    if (span_trim(input->unread).size)
        return FAIL(error, "more follows the pickle (byte %" PRIu64 "); give each snapshot a file",
                    input_offset(input));
    return !input->gzip_cut || FAIL(error, "the gzip data is cut short; copy the snapshot again");
}

pickle_id pickle_get(const struct pickle *pickle, pickle_id dict, pickle_id key)
{
    const struct pickle_node *node = pickle_at(pickle, dict);

    for (size_t i = node->kind == PICKLE_DICT ? node->count : 0; i; i -= 2) {
        if (node->items[i - 2] == key)
            return node->items[i - 1];
    }
    return 0;
}

struct span pickle_text(const struct pickle *pickle, pickle_id id)
{
    const struct pickle_node *node = pickle_at(pickle, id);

    return node->kind == PICKLE_TEXT ? (struct span){node->text, node->count} : (struct span){0};
}

uint64_t pickle_count(const struct pickle *pickle, pickle_id id)
{
    const struct pickle_node *node = pickle_at(pickle, id);

    return node->kind == PICKLE_INTEGER && node->integer >= 0 ? (uint64_t)node->integer
                                                              : COUNT_UNKNOWN;
}

void pickle_free(struct pickle *pickle)
{
    vector_free(&pickle->nodes);
    vector_free(&pickle->memo);
    vector_free(&pickle->stack);
    vector_free(&pickle->marks);
    map_free(&pickle->texts);
    map_free(&pickle->lists);
    arena_free(&pickle->arena);
}
