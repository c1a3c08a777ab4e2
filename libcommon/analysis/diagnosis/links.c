/* The cures for time between devices, and between a device and its host. */
#include "analysis/diagnosis/cures.h"
#include "base/text.h"
#include "dialect/copies.h"
#include "model/collectives/collectives.h"

/* A straggler is slow in one op if that has so much of its excess. */
#define LONE_OP_SHARE 0.5

/* Copies. */

static const struct subject *find_heaviest_copy(const struct cure *cure)
{
    const struct subject *heaviest = NULL;

    for (size_t i = 0; i < cure->claims.count; i++) {
        const struct subject *subject = cure->claims.items[i].subject;

        if (subject->work && (!heaviest || subject->total_us > heaviest->total_us))
            heaviest = subject;
    }
    return heaviest;
}

static void describe_offload(struct diagnosis *diagnosis, struct cure *cure)
{
    cure->subject = phrase_of("copies to and from the host's memory");
    buffer_printf(&cure->evidence, "%s for %s, most in %.100s%s", waiting_phrase(diagnosis).text,
                  cure->subject.text, cure->heaviest->name, place_phrase(&cure->origin, NULL).text);
    buffer_append_string(&cure->action,
                         "Offload less, and recompute or shard it instead (jax.checkpoint's "
                         "policy); or give each copy more work to overlap.");
}

static void describe_transfer(struct diagnosis *diagnosis, struct cure *cure)
{
    const struct subject *copy = find_heaviest_copy(cure);
    struct transfer transfer = copy ? transfer_of_op(copy->op, false) : TRANSFER_UNKNOWN;
    bool is_pageable = transfer.memory == MEMORY_PAGEABLE;
    bool is_download = transfer.direction == DIRECTION_D2H;

    if (copy && copy->work->device_kind == KIND_TPU) {
        describe_offload(diagnosis, cure);
        return;
    }
    cure->subject = phrase_of("%s", copy ? copy->op->name : cure->heaviest->name);
    buffer_printf(&cure->evidence, "%s for copies %s %s%s", waiting_phrase(diagnosis).text,
                  is_download ? "to" : "from",
                  is_pageable ? "pageable memory on the host" : "the host",
                  place_phrase(&cure->origin, NULL).text);
    if (is_download)
        cure_advise(
            diagnosis, cure,
            "Copy less back, or into pinned memory with non_blocking=True, and read it later.",
            "Fetch less, or call copy_to_host_async() and read it later.");
    else
        cure_advise(diagnosis, cure,
                    is_pageable
                        ? "Pin the batches (pin_memory=True), and copy them with non_blocking=True."
                        : "Copy the next batch during this step, on a stream of its own; or send "
                          "smaller types, and convert on the device.",
                    "Call jax.device_put on the next batch during this step; or send smaller "
                    "types, and convert on the device.");
}

/* Collectives. */

static enum collective kind_of(const struct subject *subject)
{
    const char *const names[] = {subject->work ? subject->work->opcode : NULL, subject->name,
                                 subject->op ? subject->op->name : NULL};
    enum collective kind = subject->row ? subject->row->key.kind : COLLECTIVE_UNKNOWN;

    for (size_t i = 0; !kind && i < COUNT_OF(names); i++)
        kind = collective_named(span_from(names[i]));
    return kind;
}

static bool gathers_activations(const struct diagnosis *diagnosis, const struct subject *subject)
{
    return subject->work && map_recall(&diagnosis->programs.gathers, (uintptr_t)subject->work);
}

static void advise_on_collective(const struct diagnosis *diagnosis, struct cure *cure,
                                 enum collective kind)
{
    if (kind == COLLECTIVE_ALL_REDUCE)
        cure_advise(diagnosis, cure,
                    "Overlap it with compute, or send less: DDP's bucket_cap_mb and "
                    "bf16_compress_hook, no_sync() while gradients accumulate, a larger batch.",
                    "Send less for each step's work: reduce in bfloat16, accumulate gradients, use "
                    "a larger batch, or split the model over fewer devices.");
    else if (kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER)
        cure_advise(diagnosis, cure,
                    "Overlap it with compute, or send less: FSDP's prefetching and MixedPrecision, "
                    "sharding within a node only, a larger batch.",
                    "Send less for each step's work: gather in bfloat16, shard over fewer devices "
                    "or the faster links, or use a larger batch.");
    else
        buffer_append_string(&cure->action, "Overlap it with other work, send smaller types, or "
                                            "keep its group on the faster links.");
}

static void describe_communication(struct diagnosis *diagnosis, struct cure *cure)
{
    const struct subject *subject = cure->heaviest;
    const struct row *row = subject->row;
    enum collective kind = kind_of(subject);
    bool is_of_activations = gathers_activations(diagnosis, subject);
    uint64_t count = 0;

    for (size_t i = 0; i < cure->claims.count; i++)
        count += cure->claims.items[i].subject->count;
    cure->subject = phrase_of("%.200s%s", kind ? collective_name(kind) : subject->name,
                              is_of_activations ? " of activations" : "");
    buffer_printf(
        &cure->evidence, "no compute hides the %s%s; it runs %s", cure->subject.text,
        place_phrase(&cure->origin, NULL).text,
        frequency_phrase(diagnosis, (double)count / (double)MAX(diagnosis->graph->device_count, 1))
            .text);
    if (row && row_has_rates(row) && row->rates.count > 0 && !row_may_hide_waiting(row))
        buffer_printf(&cure->evidence, ", and the costliest moves %s at %.3g GB/s of bus bandwidth",
                      bytes_phrase((double)row->bytes).text, row->rates.mean * row_bus_factor(row));
    else if (!row || row_may_hide_waiting(row))
        buffer_append_string(&cure->evidence, ", and may include waiting for other ranks");
    if (is_of_activations)
        buffer_append_string(&cure->action, "Keep them sharded: look at with_sharding_constraint "
                                            "there, and at the shardings of what goes in and out.");
    else
        advise_on_collective(diagnosis, cure, kind);
}

/* Stragglers. */

static const struct member *find_member(const struct path_graph *graph,
                                        const struct device_view *view, size_t *slow_count)
{
    const struct member *found = NULL;

    for (size_t i = 0; i < graph->workers.count; i++) {
        for (size_t j = 0; j < graph->workers.items[i].members.count; j++) {
            const struct member *member = &graph->workers.items[i].members.items[j];

            found = member->view == view ? member : found;
            *slow_count += member->slow_steps > 0;
        }
    }
    return found;
}

static void describe_straggler(struct diagnosis *diagnosis, struct cure *cure)
{
    const struct subject *heaviest = cure->heaviest;
    const struct device_view *view = heaviest->laggard;
    const char *host = view->recording->source->states_host ? process_host(view->process) : NULL;
    size_t slow_count = 0;
    const struct member *member = find_member(diagnosis->graph, view, &slow_count);
    const double *pace = map_find(&member->paces, SPAN_OF(heaviest->work->key.name));
    char device[DEVICE_NAME_SIZE];
    double own_us = 0;

    for (size_t i = 0; i < cure->claims.count; i++) {
        const struct subject *subject = cure->claims.items[i].subject;

        own_us += subject->name == heaviest->name ? time_on_path_us(diagnosis, subject) : 0;
    }

    /* An op that is most of the work is no suspect, unless it is slower than the whole is. */
    bool is_in_one_op =
        own_us >= LONE_OP_SHARE * cure->time_us && 100 * (1 / *pace - 1) > 2 * member->excess_pct;

    cure->rank = view->rank;
    cure->subject = phrase_of("%s%s%.200s", device_name(view->device, device), host ? " on " : "",
                              host ? host : "");
    buffer_printf(&cure->evidence,
                  "the others wait for rank %" PRIu64
                  " (%s), which computes %.0f%% longer, in %zu of %zu steps",
                  view->rank, cure->subject.text, member->excess_pct, member->slow_steps,
                  member->step_count);
    if (is_in_one_op) {
        buffer_printf(&cure->evidence, ", mostly in %.100s%s", heaviest->name,
                      place_phrase(&cure->origin, NULL).text);
        buffer_append_string(&cure->action, "Its share of the work may be larger: even out the "
                                            "batches' lengths, or the experts' loads.");
    } else {
        cure->origin = (struct origin){0};
        buffer_append_string(&cure->evidence, ", across its ops");
        buffer_append_string(&cure->action,
                             "Check that device's clocks, temperature and power limit, and that "
                             "nothing else runs on it; or whether its batches are larger.");
    }
    if (slow_count > 1)
        buffer_printf(&cure->evidence, "; %zu more %s slow too", slow_count - 1,
                      slow_count > 2 ? "are" : "is");
}

void links_claim(struct diagnosis *diagnosis, const struct subject *subject)
{
    static const struct cure_kind transfer = {CAUSE_TRANSFER, true, describe_transfer};
    static const struct cure_kind straggler = {CAUSE_STRAGGLER, true, describe_straggler};
    static const struct cure_kind communication = {CAUSE_COMMUNICATION, false,
                                                   describe_communication};

    if (subject->cause == CAUSE_TRANSFER || subject->cause == CAUSE_STRAGGLER) {
        cure_claim(diagnosis, subject->cause == CAUSE_TRANSFER ? &transfer : &straggler,
                   (struct span){0}, subject, 1);
    } else if (subject->cause == CAUSE_COMMUNICATION) {
        const unsigned key[] = {kind_of(subject), gathers_activations(diagnosis, subject)};

        cure_claim(diagnosis, &communication, SPAN_OF(key), subject, 1);
    }
}
