#include "model/timeline.h"

#define BEFORE_ALL (INT64_MIN / 2)
#define AFTER_ALL (INT64_MAX / 2)

/* Some drivers give kernels a start and no duration. A few so short are only the clock's doing. */
static bool lacks_durations(const struct device_view *view)
{
    size_t count = 0;

    for (size_t i = 0; i < view->work.list.count; i++)
        count += !view->work.list.items[i]->duration;
    return view->device.kind == KIND_GPU && 2 * count > view->work.list.count;
}

/* The device runs behind its host, so a missing launch has its place among the work by its id. */
void absences_find(struct device_view *view)
{
    const struct recording *recording = view->recording;
    size_t missing_count = view->device.kind == KIND_GPU ? recording->missing_links.count : 0;
    bool is_untimed = lacks_durations(view);
    const struct slice *last = NULL;
    int64_t end = BEFORE_ALL;
    size_t missing = 0;
    size_t cycle = 0;

    if (!missing_count && !recording->cycle_starts.count && !is_untimed)
        return;
    for (size_t i = 0; i < view->work.list.count; i++) {
        const struct slice *work = view->work.list.items[i];
        bool is_unseen = is_untimed && last && !last->duration;
        bool is_pause = false;

        for (; missing < missing_count && recording->missing_links.items[missing] < work->link;
             missing++)
            is_unseen = true;
        for (; cycle < recording->cycle_starts.count &&
               recording->cycle_starts.items[cycle] <= work->start;
             cycle++)
            is_pause = true;
        if ((is_unseen || is_pause) && work->start > end)
            VECTOR_PUSH(
                &view->absences,
                (struct absence){end, work->start, is_pause ? ABSENCE_PAUSE : ABSENCE_UNSEEN});
        end = MAX(end, slice_end(work));
        last = work;
    }
    if (missing < missing_count)
        VECTOR_PUSH(&view->absences, (struct absence){end, AFTER_ALL, ABSENCE_UNSEEN});
}

static int compare_to_end(const void *time, const void *absence)
{
    return COMPARE(*(const int64_t *)time, ((const struct absence *)absence)->end);
}

static size_t first_reaching(const struct device_view *view, int64_t time)
{
    return sorted_place(&time, view->absences.items, view->absences.count, sizeof(struct absence),
                        compare_to_end);
}

int64_t absences_within(const struct device_view *view, int64_t start, int64_t end,
                        enum absence_kind kind)
{
    const struct absence *list = view->absences.items;
    int64_t length = 0;

    for (size_t i = first_reaching(view, start); i < view->absences.count && list[i].start < end;
         i++)
        length += list[i].kind == kind ? MIN(list[i].end, end) - MAX(list[i].start, start) : 0;
    return length;
}

bool absences_have(const struct device_view *view, int64_t gap_end)
{
    size_t place = first_reaching(view, gap_end);

    return place < view->absences.count && view->absences.items[place].end == gap_end;
}
