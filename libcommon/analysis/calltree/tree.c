#include "analysis/calltree/tree.h"

#include "base/text.h"

#include <math.h>

static const struct column columns[] = {
    {"path", COLUMN_TEXT},
    {"depth", COLUMN_INTEGER},
    {"name", COLUMN_TEXT},
    {"count", COLUMN_INTEGER},
    {"host_us", COLUMN_REAL, "us"},
    {"device_us", COLUMN_REAL, "us"},
    {"self_device_us", COLUMN_REAL, "us"},
};

const struct table_spec tree_spec = {
    .name = "tree",
    .title = "Device time by caller or scope",
    TABLE_COLUMNS(columns),
    .hints = {.chart = "flame",
              .size = "self_device_us",
              .path = "path",
              .brief = "path,device_us,self_device_us,host_us,count"},
};

struct name {
    bool is_root;
};

struct node *tree_enter(struct tree *tree, struct node *parent, struct span text,
                        picoseconds host_ps)
{
    bool fresh = false;

    if (parent->depth == tree->deepest)
        return parent;

    struct name *name = map_insert(&tree->names, text, sizeof *name, &fresh);

    if (name && fresh)
        name->is_root = !tree->root.is_set || pattern_fits(&tree->root, map_key(name).data);
    tree->failed |= !name || tree->root.failed;
    if (!name || (parent == &tree->top && !name->is_root))
        return parent;

    const void *key[] = {parent, name};
    struct node *node = map_insert(&tree->nodes, SPAN_OF(key), sizeof *node, &fresh);

    tree->failed |= !node;
    if (!node)
        return parent;
    if (fresh)
        *node = (struct node){parent, map_key(name).data, parent->depth + 1};
    node->count++;
    node->host_ps += host_ps;
    return node;
}

/* The last of siblings first, since they are then linked from the front. */
static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;

    if (a->device_ps != b->device_ps)
        return COMPARE(a->device_ps, b->device_ps);
    return a->host_ps != b->host_ps ? COMPARE(a->host_ps, b->host_ps) : strcmp(b->name, a->name);
}

static void roll_up(struct tree *tree)
{
    /* A child is made after its parent. */
    for (size_t i = tree->nodes.values.count; i--;) {
        struct node *node = tree->nodes.values.items[i];

        node->device_ps += node->self_device_ps;
        node->parent->device_ps += node->device_ps;
    }
    VECTOR_SORT(&tree->nodes.values, compare_nodes);
    for (size_t i = 0; i < tree->nodes.values.count; i++) {
        struct node *node = tree->nodes.values.items[i];

        node->next_sibling = node->parent->first_child;
        node->parent->first_child = node;
    }
}

static bool write_node(struct table *table, const struct node *node, struct buffer *path,
                       struct error *error)
{
    buffer_append_string(path, node->depth > 1 ? ";" : "");
    for (const char *c = node->name; *c; c++)
        buffer_append_char(path, (char)(*c == ';' ? ',' : *c));
    table_text(table, buffer_string(path));
    table_count(table, node->depth);
    table_text(table, node->name);
    table_count(table, node->count);
    table_real(table, node->host_ps ? microseconds_from(node->host_ps) : NAN);
    table_real(table, microseconds_from(node->device_ps));
    table_real(table, microseconds_from(node->self_device_ps));
    return buffer_check(path, error) && table_end_row(table, error);
}

/* The next in depth-first order, with the path cut back to its parent's. */
static const struct node *step(const struct node *node, struct buffer *path)
{
    if (node->first_child)
        return node->first_child;
    for (; node->parent; node = node->parent) {
        path->size -= strlen(node->name) + (node->depth > 1);
        if (node->next_sibling)
            return node->next_sibling;
    }
    return NULL;
}

bool tree_write(struct tree *tree, struct stream_writer *writer, struct error *error)
{
    struct buffer path = {0};
    bool ok = true;

    if (tree->failed)
        return FAIL_MEMORY(error);
    roll_up(tree);

    struct table table = table_open(writer, &tree_spec);

    for (const struct node *node = step(&tree->top, &path); ok && node;) {
        ok = write_node(&table, node, &path, error);
        node = ok ? step(node, &path) : NULL;
    }
    buffer_free(&path);
    if (ok && !table.row_count)
        stream_note(writer, NOTE_WARNING, tree_spec.name,
                    "the tree is empty: the input has no events, or no name fits --root");
    else if (ok && tree->top.self_device_ps)
        stream_note(writer, NOTE_DETAIL, tree_spec.name,
                    "%.3f us of device time lie outside --root",
                    microseconds_from(tree->top.self_device_ps));
    return ok && table_close(&table, error);
}

void tree_free(struct tree *tree)
{
    pattern_free(&tree->root);
    map_free(&tree->nodes);
    map_free(&tree->names);
}
