/* How to find the rows that a query wants. A plan may give too many: SQLite tests each again. */
#include "analysis/sql/virtual.h"

/* Guesses for the planner: the rows that a look-up finds, and a slice's args. */
#define FEW_ROWS 10

struct plan {
    sqlite3_index_info *info;
    char order[SLICE_COLUMN_COUNT + 1];
    char tests[2 * SLICE_COLUMN_COUNT + 1];
};

static char comparison_of(const struct sqlite3_index_constraint *constraint)
{
    switch (constraint->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return '=';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return '>';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return '<';
    default:
        return '?';
    }
}

/* -1 if there is none. */
static int find_test(const struct plan *plan, int column, char comparison)
{
    for (int i = 0; i < plan->info->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->info->aConstraint[i];

        if (constraint->usable && constraint->iColumn == column &&
            comparison_of(constraint) == comparison &&
            sqlite3_stricmp(sqlite3_vtab_collation(plan->info, i), "binary") == 0)
            return i;
    }
    return -1;
}

static bool take_test(struct plan *plan, int column, char comparison)
{
    int place = find_test(plan, column, comparison);
    size_t size = strlen(plan->tests);

    if (place < 0)
        return false;
    plan->info->aConstraintUsage[place].argvIndex = (int)size / 2 + 1;
    plan->tests[size] = order_letter((enum slice_column)column, false);
    plan->tests[size + 1] = comparison;
    return true;
}

static bool is_bounded(const struct plan *plan, int column)
{
    return find_test(plan, column, '=') >= 0 ||
           (find_test(plan, column, '>') >= 0 && find_test(plan, column, '<') >= 0);
}

/* Returns a guess at the share of the rows that are left. */
static double take_range(struct plan *plan, int column)
{
    if (take_test(plan, column, '='))
        return 0;

    int sides = take_test(plan, column, '>');

    sides += take_test(plan, column, '<');
    return sides == 2 ? 1e-4 : sides ? 0.5 : 1;
}

/* Unless that would make it dear. A column that it has already changes nothing. */
static bool extend_order(char *order, int column, bool falls)
{
    size_t size = strlen(order);

    if (column < 0)
        return false;
    for (size_t i = 0; i < size; i++) {
        if ((int)order_column(order[i]) == column)
            return true;
    }
    order[size] = order_letter((enum slice_column)column, falls);
    if (order_is_cheap(order))
        return true;
    order[size] = '\0';
    return false;
}

static bool take_order(struct plan *plan)
{
    struct plan tried = *plan;

    for (int i = 0; i < plan->info->nOrderBy; i++) {
        if (!extend_order(tried.order, plan->info->aOrderBy[i].iColumn,
                          plan->info->aOrderBy[i].desc))
            return false;
    }
    *plan = tried;
    return plan->info->nOrderBy > 0;
}

static double plan_slices(struct plan *plan)
{
    struct plan tried = *plan;
    double share = 1;

    if (is_bounded(plan, SLICE_ID))
        return take_range(plan, SLICE_ID);
    if (take_test(plan, SLICE_PARENT_ID, '='))
        return 0;
    if (take_test(plan, SLICE_LINK_ID, '=')) {
        plan->order[0] = order_letter(SLICE_LINK_ID, false);
        return 0;
    }
    if (is_bounded(plan, SLICE_START_US) && !take_order(&tried))
        return take_range(plan, SLICE_START_US);
    for (int column = 0; column < SLICE_COLUMN_COUNT; column++) {
        if (column != SLICE_IS_DEVICE && find_test(plan, column, '=') >= 0 &&
            extend_order(plan->order, column, false) && take_test(plan, column, '='))
            share /= FEW_ROWS;
    }
    plan->info->orderByConsumed = take_order(plan);
    if (!*plan->order) {
        share = take_range(plan, SLICE_ID);
        share *= take_range(plan, SLICE_START_US);
    }
    return share;
}

int plan_choose(sqlite3_index_info *info, bool is_args, uint32_t slice_count)
{
    struct plan plan = {info};
    double share = is_args ? take_range(&plan, ARG_SLICE_ID) : plan_slices(&plan);
    double rows = share * slice_count + (find_test(&plan, SLICE_ID, '=') < 0 ? FEW_ROWS : 1);

    if (is_args && !take_test(&plan, ARG_KEY, '='))
        rows *= FEW_ROWS;
    if (!*plan.order && info->nOrderBy == 1 && info->aOrderBy->iColumn == SLICE_ID)
        info->orderByConsumed = !info->aOrderBy->desc;
    info->estimatedRows = (sqlite3_int64)rows;
    info->estimatedCost = rows;
    info->idxStr = sqlite3_mprintf("%s %s", plan.order, plan.tests);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}
