#include "analysis/sql/sql.h"

int main(int argc, char **argv)
{
    struct sql_settings settings = {0};
    const struct option_spec options[] = {
        {"as", OPTION_TEXT, &settings.name, "NAME", "call the result this, and not query"},
        {"file", OPTION_TEXT, &settings.file, "FILE", "read the query from FILE"},
        {"set", OPTION_LIST, &settings.parameters, "NAME=VALUE", "give :NAME this value"},
        {"schema", OPTION_FLAG, &settings.lists_schema, NULL, "list the tables and their columns"},
        {"save", OPTION_TEXT, &settings.database, "FILE", "write every table to a new database"},
        {0},
    };
    const struct program program = {
        .name = "table-sql",
        .operands = "[QUERY] [STREAM]...",
        .purpose = "Ask anything of a stream's tables and events, in SQLite's SQL.",
        .example = "xplane2msgpack p.xplane.pb | table-sql 'select name, sum(dur_us) as time_us "
                   "from slices where is_device group by 1 order by 2 desc' | report-csv",
        .options = options,
        .is_argument = sql_is_meant,
        .other_result = &settings.database,
    };

    return filter_main(&program, &sql_analysis, &settings, argc, argv);
}
