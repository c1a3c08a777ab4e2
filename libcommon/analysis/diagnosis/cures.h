/*
 * The parts of diagnose(1). Each kind of cure claims some of the subjects' time. Those that might
 * save enough are replayed, and the best are put into words.
 */
#pragma once

#include "analysis/diagnosis/tables.h"
#include "model/families.h"

/* Of the step: a cure that saves less is not worth an entry. */
#define LEAST_SAVING_PCT 2

struct diagnosis;
struct cure;

struct cure_kind {
    enum cause cause;
    bool is_whole; /* it removes its cause */

    /* Fills in the words. */
    void (*describe)(struct diagnosis *diagnosis, struct cure *cure);
};

struct claim {
    const struct subject *subject;
    double saved; /* the share of its time */
};

struct cure {
    const struct cure_kind *kind;
    size_t place;
    VECTOR(struct claim) claims;
    const struct subject *heaviest; /* on the path */
    double time_us;                 /* on the path; this and the next two are for a step */
    double hope_us;                 /* the most that it can save */
    double saving_us;               /* NAN if its costs are unknown */

    struct phrase subject;
    uint64_t rank;
    struct origin origin;
    struct buffer evidence; /* a clause */
    struct buffer action;   /* whole sentences */
};

/* What the modules' HLO shows. */
struct programs {
    struct map gathers;   /* the rows that gather activations */
    struct map versions;  /* by a module's name */
    struct phrase change; /* between two versions of one; or empty */
    uint64_t undonated_bytes;
    uint64_t undonated_count;
    const char *undonated_module;
};

struct overview {
    const struct device_model *model; /* of the busiest device; NULL if there is none */
    bool has_other_models;
    double tflops_per_s; /* of one device */
    double mfu_pct;
    double hfu_pct;
    double costed_pct;
    double roofed_pct;
    bool exceeds_peak;
};

struct diagnosis {
    struct critical_path *path;
    const struct path_graph *graph;
    struct models *models;
    bool is_pytorch;
    bool is_bare; /* it is a vendor's profile, in which no framework shows */
    struct programs programs;
    struct overview overview;
    struct families families;
    struct map cures;
    VECTOR(double) in_attention; /* by subject: the share of its time */
    uint64_t attention_count;
};

static inline double time_on_path_us(const struct diagnosis *diagnosis,
                                     const struct subject *subject)
{
    return path_per_step(diagnosis->path, diagnosis->path->tallies.items[subject->index].time_us);
}

/* diagnose.c */

/* `key` tells the cures of one kind apart; it may be empty. */
struct cure *cure_claim(struct diagnosis *diagnosis, const struct cure_kind *kind, struct span key,
                        const struct subject *subject, double saved);

/* words.c */

/* ", in load (data.py:8)", or as much of that as is known. It leaves out what `said` names. */
struct phrase place_phrase(const struct origin *origin, const char *said);

/* "the GPUs wait" */
struct phrase waiting_phrase(const struct diagnosis *diagnosis);

/* "once a step", "12 times a step", or "twice in 5 steps" */
struct phrase frequency_phrase(const struct diagnosis *diagnosis, double count);

/* Appends the action in the words of the user's framework. */
void cure_advise(const struct diagnosis *diagnosis, struct cure *cure, const char *pytorch,
                 const char *jax);

/* Each claims what it can of a subject. */
void host_claim(struct diagnosis *diagnosis, const struct subject *subject);
void links_claim(struct diagnosis *diagnosis, const struct subject *subject);
void ops_claim(struct diagnosis *diagnosis, const struct subject *subject);

/* Before those: fills `in_attention`, and claims that time. */
void attention_claim(struct diagnosis *diagnosis);

/* ops.c */

/* A copy of a row that has its device's model, for the roofs. */
struct work work_with_model(const struct diagnosis *diagnosis, const struct work *work);

/* The time of a call at the rates that good kernels of its kind reach; NAN if it is unknown. */
double good_call_us(enum category category, struct roof_time roof);

/* programs.c */
void programs_study(struct diagnosis *diagnosis);

/* overview.c */
extern const struct table_spec overview_spec;
void overview_write(struct diagnosis *diagnosis, struct stream_writer *writer);

/* opening.c: the findings that come before the entries, and the one in place of none. */
void opening_write(const struct diagnosis *diagnosis, const struct table *table);

/* Where no entry says why: the rank that always comes last, if there is one. */
void opening_write_lateness(const struct diagnosis *diagnosis, const struct table *table);

void opening_write_health(const struct diagnosis *diagnosis, const struct table *table);
