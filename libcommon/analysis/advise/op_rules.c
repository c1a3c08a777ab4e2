/* The advice that an instruction, or a row of work as a whole, shows. */
#include "analysis/advise/evidence.h"
#include "base/text.h"

#define SMALLEST_BELOW_ROOF_PCT 5

static struct hint layout(const struct advise *advise, const struct work *work)
{
    const struct instruction_facts *facts = work->extra;
    bool is_short = work_time_us(work) < advise->settings->short_us * (double)work->calls;

    if (!facts || !facts->moves || (facts->keeps_layout && is_short))
        return NO_HINT;

    const struct work *neighbour = facts->neighbour;
    struct phrase place = {""};

    if (neighbour)
        place = phrase_of(", %s %s%s", facts->follows_neighbour ? "after" : "for",
                          name_phrase(neighbour->key.name).text,
                          work->time_ps > neighbour->time_ps ? ", and takes longer than that" : "");
    if (facts->keeps_layout)
        return (struct hint){
            ADVICE_LAYOUT, 1, phrase_of("it only copies %.120s%s", facts->moves, place.text),
            facts->copies_argument ? "let the array be updated in place: donate it "
                                     "(donate_argnums), and do not use its old "
                                     "value afterwards"
                                   : "let the array be updated in place: do not use or return its "
                                     "old value after the update"};
    return (struct hint){
        ADVICE_LAYOUT, 1, phrase_of("it only rearranges %.140s%s", facts->moves, place.text),
        neighbour && neighbour->category == CATEGORY_CONVOLUTION
            ? "keep the array in the order that the convolution has, in its dimension_numbers and "
              "in the ops around it"
            : "produce or store the array in the order in which it is used, or fold the transpose "
              "into an einsum"};
}

/* In PyTorch one change does it for all ops, so there the advice is pooled. */
static struct hint precision(const struct advise *advise, const struct work *work)
{
    double ratio = roofs_half_precision_ratio(advise->roofs, work);

    if (work->key.call || !(ratio < 1))
        return NO_HINT;
    return (struct hint){
        ADVICE_PRECISION, 1 - ratio,
        phrase_of("it multiplies f32 matrices; in 16 bits its roof would be %.2g "
                  "times as fast",
                  1 / ratio),
        work->cost.wants_full_precision
            ? "use bfloat16, or at least drop precision=HIGHEST, if the result allows"
            : precision_action(work->op)};
}

static struct tiling tiling_far_from_roof(const struct advise *advise, const struct work *work)
{
    bool is_short = work_time_us(work) < advise->settings->short_us * (double)work->calls;
    bool is_near = work_roof_pct(advise, work) >= advise->settings->near_pct;

    return tiling_of(is_short || is_near ? NULL : work->cost.matrix,
                     roofs_model(advise->roofs, work)->units);
}

static struct hint tile_waste(const struct advise *advise, const struct work *work)
{
    double waste_pct = 100 - tiling_far_from_roof(advise, work).tile_efficiency_pct;

    if (!(waste_pct > advise->settings->waste_pct))
        return NO_HINT;

    const struct gemm *gemm = &work->cost.matrix->gemm;

    return (struct hint){ADVICE_TILE_WASTE, waste_pct / 100,
                         phrase_of("tiles of %" PRIu64 "x%" PRIu64 " overhang its %" PRIu64
                                   "x%" PRIu64 " result: %.0f%% of their area is padding",
                                   gemm->tile.m, gemm->tile.n, gemm->m, gemm->n, waste_pct),
                         "make the result's sides multiples of the tile's"};
}

static struct hint wave_waste(const struct advise *advise, const struct work *work)
{
    struct tiling tiling = tiling_far_from_roof(advise, work);
    double waste_pct = 100 - tiling.wave_efficiency_pct;

    if (!(waste_pct > advise->settings->waste_pct))
        return NO_HINT;
    return (struct hint){ADVICE_WAVE_WASTE, waste_pct / 100,
                         phrase_of("its %" PRIu64 " tiles take %" PRIu64 " wave%s on %" PRIu64
                                   " units, which leaves them %.0f%% idle",
                                   tiling.tiles, tiling.waves, plural(tiling.waves),
                                   roofs_model(advise->roofs, work)->units, waste_pct),
                         "choose sizes or a batch whose tiles fill the last wave, or merge it with "
                         "a neighbouring product"};
}

static const char *action_below_roof(const struct work *work)
{
    if (work->category == CATEGORY_GATHER_SCATTER && work->key.call)
        return "scattered rows are slow, and those that collide take turns: sort the indices, or "
               "fuse it with its neighbours (torch.compile)";
    if (work->category == CATEGORY_GATHER_SCATTER)
        return "indices that collide make updates take turns: accumulate in f32, promise "
               "unique_indices or indices_are_sorted where true, or multiply by a one-hot matrix";
    if (work->category == CATEGORY_ATTENTION_FORWARD ||
        work->category == CATEGORY_ATTENTION_BACKWARD)
        return "try another attention backend, or a head size and lengths that this one is tuned "
               "for";
    return work->device_kind == KIND_GPU
               ? "record its counters (ncu, rocprofv3) to see why, or write it another way"
               : "write it another way, or with sizes that suit the device";
}

/* Where nothing more is known of a large op that is far from its roof. */
static struct hint below_roof(const struct advise *advise, const struct work *work)
{
    struct roof_time roof = roofs_time(advise->roofs, work);
    double roof_pct = work_roof_pct(advise, work);

    if (!(roof_pct < advise->settings->far_pct) ||
        work_time_us(work) < advise->settings->tiny_us * (double)work->calls ||
        100 * work_time_us(work) < SMALLEST_BELOW_ROOF_PCT * device_time_us(advise) ||
        (work->first_kernel &&
         kernel_busy_pct(advise, work->first_kernel) >= advise->settings->near_pct))
        return NO_HINT;
    return (struct hint){
        ADVICE_BELOW_ROOF, 1 - roof_pct / 100,
        phrase_of("a call takes %s, where its %s roof would allow %s",
                  microseconds_phrase(work_time_us(work) / (double)work->calls).text,
                  bound_name(roof.side), microseconds_phrase(roof.call_us).text),
        action_below_roof(work)};
}

op_rule *const op_rules[] = {layout, precision, tile_waste, wave_waste, below_roof, NULL};
