#include "analysis/advise/advise.h"
#include "analysis/allocs/allocs.h"
#include "analysis/attribution/attribution.h"
#include "analysis/calltree/calltree.h"
#include "analysis/collectives/collectives.h"
#include "analysis/diagnosis/diagnosis.h"
#include "analysis/gaps.h"
#include "analysis/leaks/leaks.h"
#include "analysis/roofline/roofline.h"
#include "analysis/score/score.h"
#include "analysis/summary/summary.h"
#include "analysis/transfers/transfers.h"

struct settings {
    struct diagnosis_settings diagnosis; /* whose roofs and rows serve the others too */
    struct roofline_settings roofline;   /* as do its costs */
    struct advise_settings advise;
    struct alloc_settings allocs;
};

int main(int argc, char **argv)
{
    struct settings settings = {.diagnosis.roofs = ROOF_DEFAULTS,
                                .roofline = {.roofs = ROOF_DEFAULTS, .by = "model"},
                                .advise = ADVISE_DEFAULTS,
                                .allocs = ALLOC_DEFAULTS};
    const struct task tasks[] = {
        {"diagnose", &diagnosis_analysis, &settings.diagnosis, "overview diagnosis"},
        {"critical-path", &path_analysis, &(struct path_settings){.omits_segments = true},
         "budget"},
        {"roofline", &roofline_analysis, &settings.roofline, "roofline", "overview"},
        {"kernel-advise", &advise_analysis, &settings.advise, "bottlenecks", "overview"},
        {"gpu-summary", &summary_analysis, &(struct summary_settings)SUMMARY_DEFAULTS, "timeline",
         "overview"},
        {"calltree", &calltree_analysis, &(struct calltree_settings){.by = "auto"}, "tree"},
        {"collective-bw", &collective_analysis, &(struct collective_settings)COLLECTIVE_DEFAULTS,
         "collectives", "overview"},
        {"transfer-bw", &transfer_analysis, &(struct transfer_settings)TRANSFER_DEFAULTS,
         "transfers", "overview"},
        {"leakdetect", &leak_analysis, &(struct leak_settings)LEAK_DEFAULTS, "leaks"},
        {"alloc-stats", &alloc_analysis, &settings.allocs, "allocators usage buffers oom"},
        {"gapclassify", &gap_analysis, &(struct gap_settings)GAP_DEFAULTS, "gaps"},
        {"collective-attr", &attribution_analysis,
         &(struct attribution_settings)ATTRIBUTION_DEFAULTS, "attributions"},
        {"memscore", &score_analysis, &(struct score_settings)SCORE_DEFAULTS, "leaks"},
    };
    const struct option_spec options[] = {
        ROWS_OPTION(settings.diagnosis.rows),  ROOF_OPTIONS(settings.diagnosis.roofs),
        COSTS_OPTION(settings.roofline.costs), ADVISE_INPUT_OPTIONS(settings.advise),
        ALLOC_BUFFERS_OPTION(settings.allocs), {0},
    };
    const struct program program = {
        .name = "all-analyses",
        .purpose = "Run every analysis that applies in one pass, and keep only the tables.",
        .example = "any2msgpack logdir/ | all-analyses | report-html -o report.html",
        .options = options,
    };

    return engine_main(&program, tasks, COUNT_OF(tasks), argc, argv);
}
