/* Table attention. */
#include "hlo/attention.h"
#include "analysis/roofline/tables.h"
#include "model/columns.h"

static const struct column columns[] = {
    WORK_NAME_COLUMNS,
    {"dtype", COLUMN_TEXT},
    {"direction", COLUMN_TEXT},
    {"batch", COLUMN_INTEGER},
    {"heads", COLUMN_INTEGER},
    {"kv_heads", COLUMN_INTEGER},
    {"q_length", COLUMN_INTEGER},
    {"kv_length", COLUMN_INTEGER},
    {"head_size", COLUMN_INTEGER},
    {"v_head_size", COLUMN_INTEGER},
    {"causal", COLUMN_TEXT},
    SPEED_COLUMNS,
    PLACE_COLUMNS,
};

const struct table_spec attention_spec = {
    .name = "attention",
    .title = "Fused attention",
    TABLE_COLUMNS(columns),
    .hints = {.brief = "op,time_us,roof_pct,direction,q_length,heads,tflops_per_s"},
};

struct attention_detail {
    struct detail detail;
    struct hlo_attention attention;
};

static bool see(struct roofline *roofline, struct work *work,
                const struct hlo_instruction *instruction, const struct hlo_instruction *matrix,
                struct error *error)
{
    (void)instruction;
    if (matrix->kind->rule != RULE_CUDNN_ATTENTION &&
        matrix->kind->rule != RULE_TRANSFORMER_ENGINE_ATTENTION)
        return true;

    struct attention_detail *kept =
        roofline_add_detail(roofline, work, &attention_spec, sizeof *kept);

    if (kept)
        kept->attention = hlo_attention_describe(matrix);
    return kept || FAIL_MEMORY(error);
}

static void write_detail(struct table *table, const struct roofline *roofline,
                         const struct work *work)
{
    const struct attention_detail *kept = work->extra;
    const struct hlo_attention *attention = &kept->attention;
    const char *causal = attention->is_causal ? "yes" : "no";

    table_work_name(table, &work->key);
    table_text(table, work->dtype);
    table_text(table, attention->is_backward ? "backward" : "forward");
    table_cost(table, attention->batch);
    table_cost(table, attention->heads);
    table_cost(table, attention->kv_heads);
    table_cost(table, attention->q_length);
    table_cost(table, attention->kv_length);
    table_cost(table, attention->head_size);
    table_cost(table, attention->v_head_size);
    table_text(table, count_is_known(attention->flops) ? causal : NULL);
    table_speed(table, roofline, work, attention->flops);
    table_place(table, roofline, work);
}

const struct roofline_table attention_table = {&attention_spec, .write_detail = write_detail,
                                               .see = see};
