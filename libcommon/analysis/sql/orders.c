/*
 * Slices in the order of some columns. SQLite would sort whole rows, with a name of kilobytes in
 * each; but slices of one op on one track have the same texts, and need only be counted.
 */
#include "analysis/sql/slices.h"
#include "stream/pack.h"

#include <assert.h>

/* The slices that are equal in the order's columns. */
struct bucket {
    const char *order;
    uint32_t number; /* as it was found */
    msgpack_object cells[];
};

/* An op's bucket, which holds while the track and the step stay the same. */
struct memo {
    uint64_t stretch;
    uint32_t number;
};

struct sorter {
    struct slice_rows *rows;
    const char *order;
    bool is_by_link;
    bool has_step;
    struct map buckets;
    struct memo *memos;
    const struct strand *strand;
    msgpack_object step;
    uint64_t stretch;
    VECTOR(uint32_t) next; /* by bucket or link: a count, and then where its next id goes */
    struct buffer key;
};

static bool has(const char *order, enum slice_column column)
{
    return strchr(order, order_letter(column, false)) || strchr(order, order_letter(column, true));
}

bool order_is_cheap(const char *order)
{
    return !has(order, SLICE_ID) && !has(order, SLICE_PARENT_ID) && !has(order, SLICE_LINK_ID) &&
           !has(order, SLICE_START_US) && !has(order, SLICE_DUR_US) &&
           !(has(order, SLICE_STEP) &&
             (has(order, SLICE_NAME) || has(order, SLICE_OP) || has(order, SLICE_SCOPE)));
}

RARE static uint32_t find_bucket(struct sorter *sorter, struct slice_row row)
{
    size_t count = strlen(sorter->order);
    msgpack_object cells[SLICE_COLUMN_COUNT];
    bool fresh = false;

    sorter->key.size = 0;
    for (size_t i = 0; i < count; i++) {
        cells[i] = slice_rows_cell(sorter->rows, row, order_column(sorter->order[i]));
        pack_value(&sorter->key, &cells[i]);
    }

    struct bucket *bucket = map_insert(&sorter->buckets, buffer_span(&sorter->key),
                                       sizeof *bucket + count * sizeof *cells, &fresh);

    if (fresh) {
        *bucket = (struct bucket){sorter->order, (uint32_t)sorter->buckets.values.count - 1};
        memcpy(bucket->cells, cells, count * sizeof *cells);
    }
    return bucket->number;
}

static uint32_t number_of(struct sorter *sorter, struct slice_row row)
{
    if (sorter->is_by_link) {
        msgpack_object link = slice_rows_cell(sorter->rows, row, SLICE_LINK_ID);

        return link.type == MSGPACK_OBJECT_NIL ? 0 : (uint32_t)link.via.u64;
    }
    if (sorter->has_step) {
        msgpack_object step = slice_rows_cell(sorter->rows, row, SLICE_STEP);

        sorter->stretch += value_compare(&step, &sorter->step) != 0;
        sorter->step = step;
    }
    sorter->stretch += row.strand != sorter->strand;
    sorter->strand = row.strand;

    struct memo *memo = &sorter->memos[row.slice->op];

    if (memo->stretch != sorter->stretch)
        *memo = (struct memo){sorter->stretch, find_bucket(sorter, row)};
    return memo->number;
}

/* Counts the slices; or with `ids`, puts them in their places. */
static void pass_over(struct sorter *sorter, uint32_t *ids)
{
    for (size_t i = 0; i < sorter->rows->strands.count; i++) {
        struct strand *strand = &sorter->rows->strands.items[i];

        for (uint32_t j = 0; j < strand->slices->list.count; j++) {
            uint32_t number =
                number_of(sorter, (struct slice_row){strand, &strand->slices->list.items[j]});

            VECTOR_EXTEND(&sorter->next, (size_t)number + 1);
            assert(sorter->next.items);
            if (ids)
                ids[sorter->next.items[number]] = strand->first_id + j;
            sorter->next.items[number]++;
        }
    }
}

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket *a = *(void *const *)left;
    const struct bucket *b = *(void *const *)right;
    int order = 0;

    for (size_t i = 0; !order && a->order[i]; i++)
        order = (a->order[i] < 'a' ? -1 : 1) * value_compare(&a->cells[i], &b->cells[i]);
    return order;
}

static void lay_out(struct sorter *sorter)
{
    uint32_t place = 0;

    VECTOR_SORT(&sorter->buckets.values, compare_buckets);
    for (size_t i = 0; i < sorter->next.count; i++) {
        const struct bucket *bucket = sorter->is_by_link ? NULL : sorter->buckets.values.items[i];
        uint32_t *next = &sorter->next.items[bucket ? bucket->number : i];
        uint32_t count = *next;

        *next = place;
        place += count;
    }
}

const uint32_t *slice_rows_in_order(struct slice_rows *rows, const char *order)
{
    bool fresh = false;
    VECTOR(uint32_t) *ids = map_insert(&rows->orders, span_from(order), sizeof *ids, &fresh);
    struct sorter sorter = {rows, order, has(order, SLICE_LINK_ID), has(order, SLICE_STEP)};

    if (!fresh || !rows->count)
        return ids->items;
    sorter.memos = xcalloc(rows->timeline->activities.count, sizeof *sorter.memos);
    pass_over(&sorter, NULL);
    lay_out(&sorter);
    VECTOR_RESERVE(ids, rows->count);
    pass_over(&sorter, ids->items);
    map_free(&sorter.buckets);
    free(sorter.memos);
    vector_free(&sorter.next);
    buffer_free(&sorter.key);
    return ids->items;
}
