/*
 * Packing a lane. A moment is two words: the gap before it with its op, and its duration with the
 * change in its link. One that does not fit follows a word of ones, as it is.
 */
#include "base/heap.h"
#include "model/timeline.h"

#define LOW_BITS 24
#define HIGH_BITS (64 - LOW_BITS)
#define LOW_MASK (((uint64_t)1 << LOW_BITS) - 1)

/* These make differences positive. */
#define GAP_BIAS ((uint64_t)1 << (HIGH_BITS - 1))
#define LINK_BIAS ((uint32_t)1 << (LOW_BITS - 1))

#define ESCAPE UINT64_MAX
#define ESCAPED_WORDS (1 + sizeof(struct moment) / sizeof(uint64_t))

/* Chunks are never copied, and are small enough for malloc() to keep them for what comes next. */
#define SHORTEST_CHUNK ((size_t)64)
#define LONGEST_CHUNK ((size_t)2048)

struct chunk {
    struct chunk *next;
    size_t count;
    size_t capacity;
    uint64_t words[];
};

static bool add_chunk(struct packing *packing)
{
    size_t capacity =
        packing->last ? MIN(2 * packing->last->capacity, LONGEST_CHUNK) : SHORTEST_CHUNK;
    struct chunk *chunk = malloc(sizeof *chunk + capacity * sizeof *chunk->words);

    if (!chunk)
        return false;
    if (capacity == LONGEST_CHUNK)
        heap_expect_growth(chunk);
    *chunk = (struct chunk){.capacity = capacity};
    *(packing->last ? &packing->last->next : &packing->first) = chunk;
    packing->last = chunk;
    return true;
}

bool lane_pack(struct lane *lane, struct moment moment)
{
    struct packing *packing = &lane->packing;
    uint64_t gap = (uint64_t)(moment.start - packing->end) + GAP_BIAS;
    uint64_t link = moment.link ? moment.link - packing->link + LINK_BIAS : LOW_MASK;
    bool fits = (gap | (uint64_t)moment.duration) >> HIGH_BITS == 0 && moment.op < LOW_MASK &&
                (!moment.link || link < LOW_MASK);

    if ((!packing->last || packing->last->count + ESCAPED_WORDS > packing->last->capacity) &&
        !add_chunk(packing))
        return false;

    uint64_t *words = packing->last->words + packing->last->count;

    words[0] = fits ? gap << LOW_BITS | moment.op : ESCAPE;
    if (fits)
        words[1] = (uint64_t)moment.duration << LOW_BITS | link;
    else
        memcpy(words + 1, &(struct moment){moment.start, moment.duration, moment.op, moment.link},
               sizeof moment);
    packing->last->count += fits ? 2 : ESCAPED_WORDS;
    packing->count++;
    packing->end = moment_end(&moment);
    packing->link = moment.link ? moment.link : packing->link;
    return true;
}

static void packing_free(struct packing *packing)
{
    while (packing->first) {
        struct chunk *next = packing->first->next;

        free(packing->first);
        packing->first = next;
    }
    *packing = (struct packing){0};
}

HOT bool lane_unpack(struct lane *lane)
{
    int64_t end = 0;
    uint32_t last_link = 0;

    if (!VECTOR_RESERVE(&lane->moments, lane->packing.count))
        return false;

    struct moment *moment = lane->moments.items;

    for (const struct chunk *chunk = lane->packing.first; chunk; chunk = chunk->next) {
        for (const uint64_t *at = chunk->words, *stop = at + chunk->count; at < stop;
             at += *at == ESCAPE ? ESCAPED_WORDS : 2) {
            uint32_t link = at[1] & LOW_MASK;

            if (at[0] == ESCAPE)
                memcpy(moment, at + 1, sizeof *moment);
            else
                *moment = (struct moment){end + (int64_t)((at[0] >> LOW_BITS) - GAP_BIAS),
                                          (int64_t)(at[1] >> LOW_BITS), at[0] & LOW_MASK,
                                          link == LOW_MASK ? 0 : last_link + link - LINK_BIAS};
            end = moment_end(moment);
            last_link = moment->link ? moment->link : last_link;
            moment++;
        }
    }
    lane->moments.count += lane->packing.count;
    packing_free(&lane->packing);
    return true;
}

void lane_free(struct lane *lane)
{
    VECTOR_FREE(&lane->moments);
    packing_free(&lane->packing);
}
