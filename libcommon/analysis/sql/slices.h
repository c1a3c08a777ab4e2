/* The store's slices as numbered rows, with what the models know of each. */
#pragma once

#include "model/steps.h"
#include "stream/row.h"

enum slice_column {
    SLICE_ID,
    SLICE_PARENT_ID,
    SLICE_LINK_ID,
    SLICE_HOST,
    SLICE_RANK,
    SLICE_DEVICE,
    SLICE_TRACK,
    SLICE_NAME,
    SLICE_CATEGORY,
    SLICE_STEP,
    SLICE_START_US,
    SLICE_DUR_US,
    SLICE_IS_DEVICE,
    SLICE_OP,
    SLICE_SCOPE,
    SLICE_SOURCE,
    SLICE_FILE,
    SLICE_ORIGIN_US,
    SLICE_COLUMN_COUNT,
};

extern const struct column slice_columns[SLICE_COLUMN_COUNT];

/* A track that has slices. Their ids follow each other, from 1 on the first track. */
struct strand {
    const struct recording *recording;
    const struct track *track;
    const struct slices *slices;
    picoseconds origin_ps; /* of its file, from the earliest of all */
    uint32_t first_id;
    struct device_facts *device; /* that of the latest slice that was asked about */
    struct host_facts *host;
    const struct step *step; /* likewise */
};

struct slice_row {
    struct strand *strand;
    const struct slice *slice;
};

/* All zeros has no rows. */
struct slice_rows {
    struct timeline *timeline;
    VECTOR(struct strand) strands;
    uint32_t count;
    struct map by_track;
    struct map devices;
    struct map hosts;
    struct map orders;
};

MUST_CHECK bool slice_rows_start(struct slice_rows *rows, struct timeline *timeline,
                                 const struct profile *profile, struct error *error);

/* The id must be a slice's. Quick if it is on that strand, which may be NULL. */
struct slice_row slice_rows_find(const struct slice_rows *rows, uint32_t id, struct strand *guess);

static inline uint32_t slice_row_id(struct slice_row row)
{
    return row.strand->first_id + (uint32_t)(row.slice - row.strand->slices->list.items);
}

static inline double strand_start_us(const struct strand *strand, const struct slice *slice)
{
    return microseconds_from(strand->origin_ps +
                             (picoseconds)slice->start * strand->recording->source->tick_ps);
}

/* Its text lasts as long as the rows. */
msgpack_object slice_rows_cell(struct slice_rows *rows, struct slice_row row,
                               enum slice_column column);

/* Orders. */

/* One is written as a letter for each of its columns, which is a capital if the column falls. */
static inline char order_letter(enum slice_column column, bool falls)
{
    return (char)((falls ? 'A' : 'a') + column);
}

static inline enum slice_column order_column(char letter)
{
    return (enum slice_column)(letter - (letter < 'a' ? 'A' : 'a'));
}

/* Whether the columns have so few values between them that slices are sorted by counting. */
bool order_is_cheap(const char *order);

/* All the ids in such an order, or else in that of link_id alone; and then by id. Made once. */
const uint32_t *slice_rows_in_order(struct slice_rows *rows, const char *order);
