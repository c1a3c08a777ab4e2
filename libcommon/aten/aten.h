/* The FLOPs and bytes of PyTorch's ops, by the rules in profpipe-pytorch(7). */
#pragma once

#include "base/arena.h"
#include "cost/cost.h"
#include "dialect/serving.h"
#include "dialect/torch.h"

/* Why a figure is unknown. */
enum aten_gap {
    ATEN_NO_GAP,
    ATEN_NO_RULE,
    ATEN_NO_SHAPES,
    ATEN_NO_VALUES,
    ATEN_NO_LIST,
    ATEN_NO_LENGTHS,
    ATEN_NO_TYPE,
    ATEN_MISFIT,
    ATEN_GAP_COUNT,
};

/* NULL if no rule has that name. */
const struct aten_rule *aten_rule_find(const char *name);

/* CATEGORY_NONE if there is no rule, or if only its kernels can tell. */
enum category aten_rule_category(const struct aten_rule *rule);

/* Whether its cost depends on the requests of the step that it runs in. */
bool aten_rule_reads_batch(const struct aten_rule *rule);

/* Whether it gives a cost for matrix work. */
bool aten_rule_is_of_matrices(const struct aten_rule *rule);

/* What a trace shows of one call. */
struct aten_call {
    const char *name;
    const struct aten_rule *rule; /* or NULL */
    struct torch_inputs inputs;
    const char *kernel; /* that it launched */
    const char *link;   /* that it copied over, such as "H2D"; or NULL */
    struct batch batch; /* all zeros if it is unknown */
    bool is_replayed;   /* so the lengths among its inputs are the capture's */
};

/* Any text may be NULL. */
struct aten_cost {
    struct cost cost;
    enum category category; /* CATEGORY_NONE if only its kernels can tell */
    enum aten_gap gap;
    bool is_of_step; /* its figures are those of this step's requests */
    const char *note;
    const char *shapes;    /* as JSON */
    const char *arguments; /* all else that sets its cost: "stride=2x2 groups=4" */
    const char *identity;  /* equal for the same work, whichever vendor's library does it */
};

/* What the result points to is in the arena. */
struct aten_cost aten_cost_of(const struct aten_call *call, struct arena *arena);
