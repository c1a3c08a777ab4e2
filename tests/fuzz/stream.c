/* A stream, or its JSON, through the filters and the writers. */
#include "fuzz.h"

#include "base/text.h"

static void write_reports(struct span stream)
{
    fuzz_run(WORDS("report-csv"), stream, NULL);
    fuzz_run(WORDS("report-text", "--all"), stream, NULL);
    fuzz_run(WORDS("report-html"), stream, NULL);
    fuzz_run(WORDS("report-folded"), stream, NULL);
}

static void run_filters(struct span stream)
{
    struct buffer output = {0};

    fuzz_run(WORDS("hlo-resolve"), stream, NULL);
    fuzz_run(WORDS("gpu-pid-detect"), stream, NULL);
    fuzz_run(WORDS("event-filter", "--steps=0-", "dur_us>=0"), stream, NULL);
    fuzz_pass(WORDS("table-sql", "select * from slices left join args on slice_id = id"), stream,
              &output);
    fuzz_pass(WORDS("table-sql", "select name, busy(start_us, dur_us), (select count(*) from "
                                 "roofline) from slices group by 1"),
              stream, &output);
    fuzz_set_file(stream);
    fuzz_run(WORDS("profile-diff", FUZZ_FILE), stream, NULL);
    if (fuzz_pass(WORDS("all-analyses"), stream, &output))
        fuzz_run(WORDS("report-html"), buffer_span(&output), NULL);
    buffer_free(&output);
}

void fuzz_stream(struct span input)
{
    struct buffer converted = {0};

    if (span_starts_with(input, "{")) {
        fuzz_run(WORDS("json2msgpack"), input, &converted);
        input = buffer_span(&converted);
    }
    /* They share the reader, so the others would refuse what this one does. */
    if (fuzz_run(WORDS("msgpack2json"), input, NULL) != STATUS_FAILED) {
        fuzz_run(WORDS("msgpack2trace"), input, NULL);
        write_reports(input);
        run_filters(input);
    }
    buffer_free(&converted);
}
