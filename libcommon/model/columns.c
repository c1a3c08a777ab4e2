#include "model/columns.h"

#include <stdio.h>

void table_work_name(struct table *table, const struct work_key *key)
{
    table_text(table, key->module);
    table_count_if(table, key->has_program_id, key->program_id);
    table_text(table, key->name);
}

void table_cost(struct table *table, uint64_t count)
{
    table_count_if(table, count_is_known(count), count);
}

void table_module_hash(struct table *table, const struct module_content *content)
{
    /* The letter keeps a spreadsheet from taking it for a number. */
    char text[sizeof "h01234567"] = "";

    if (content)
        (void)snprintf(text, sizeof text, "h%08" PRIx32, (uint32_t)content->hash);
    table_text(table, text);
}
