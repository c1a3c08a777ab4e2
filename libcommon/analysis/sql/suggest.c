/* The name that a misspelt one was meant to be. */
#include "analysis/sql/query.h"
#include "analysis/sql/virtual.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

/* Of a name. */
#define COMPARED_BYTES 64

/* People get the start of a name right, and leave off its unit. */
#define CREDIT_FOR_A_FIRST_LETTER 0.1
#define MOST_FIRST_LETTERS 4

struct search {
    const char *query;
    const char *wrong;
    bool is_of_column;
    double distance;
    const char *table;
    const char *column;
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The share of letters that must be changed, less the credit. */
static double distance_between(const char *a, const char *b)
{
    size_t a_size = strnlen(a, COMPARED_BYTES);
    size_t b_size = strnlen(b, COMPARED_BYTES);
    size_t edits[COMPARED_BYTES + 1]; /* from a's letters so far to each start of b */
    size_t shared = 0;

    for (size_t j = 0; j <= b_size; j++)
        edits[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = edits[0]++;

        for (size_t j = 0; j < b_size; j++) {
            size_t replaced = diagonal + !same_letter(a[i], b[j]);

            diagonal = edits[j + 1];
            edits[j + 1] = MIN(replaced, MIN(edits[j], diagonal) + 1);
        }
    }
    while (shared < MOST_FIRST_LETTERS && a[shared] && same_letter(a[shared], b[shared]))
        shared++;
    return (double)edits[b_size] / (double)MAX(MAX(a_size, b_size), 1) -
           CREDIT_FOR_A_FIRST_LETTER * (double)shared;
}

static void consider(struct search *search, const char *table, const struct column *columns,
                     size_t count)
{
    /* A column of a table that the query does not name is a last resort. */
    double handicap = search->is_of_column && !strcasestr(search->query, table) ? 2 : 0;

    for (size_t i = 0; i < (search->is_of_column ? count : 1); i++) {
        const char *column = search->is_of_column ? columns[i].name : NULL;
        double distance = handicap + distance_between(search->wrong, column ? column : table);

        if (distance < search->distance) {
            search->distance = distance;
            search->table = table;
            search->column = column;
        }
    }
}

void query_suggest(const struct query *query, struct error *error)
{
    static const char *const near_keywords[] = {"near \"table\": syntax error",
                                                "near \"group\": syntax error",
                                                "near \"index\": syntax error", NULL};
    struct error first = *error;
    struct search search = {query->text, strchr(first.message, ':'),
                            string_starts_with(first.message, "no such column:"), INFINITY};

    if (span_is_among(span_from(first.message), near_keywords))
        error_set(error, ERROR_USAGE, "%s; a column of that name needs double quotes",
                  first.message);
    if (!search.is_of_column && !string_starts_with(first.message, "no such table:"))
        return;
    search.wrong = strchr(search.wrong, '.') ? strrchr(search.wrong, '.') + 1 : search.wrong + 2;
    for (size_t i = 0; i < COUNT_OF(virtual_tables); i++)
        consider(&search, virtual_tables[i].name, virtual_tables[i].columns,
                 virtual_tables[i].column_count);
    for (size_t i = 0; i < query->held->tables.count; i++) {
        const struct held_table *table = query->held->tables.items[i];

        consider(&search, table->sql_name, table->columns.items, table->columns.count);
    }
    if (search.is_of_column)
        error_set(error, ERROR_USAGE, "%s; the nearest is %s, of table %s%s", first.message,
                  search.column, search.table,
                  strchr(query->text, '"') ? ", and text goes in single quotes" : "");
    else
        error_set(error, ERROR_USAGE,
                  "%s; the nearest is %s. A filter must come first to add its tables; see --schema",
                  first.message,
                  sqlite3_stricmp(search.wrong, EVENTS_TABLE) ? search.table : "slices");
}
