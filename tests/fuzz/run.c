#include "fuzz.h"

#include "base/fatal.h"
#include "base/output.h"

#include <fcntl.h>
#include <getopt.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <unistd.h>

/* As in FUZZ_FILE. */
#define FILE_DESCRIPTOR 100

static const struct {
    const char *name;
    program_main *main;
} programs[] = {
    {"all-analyses", all_analyses_main},
    {"counters2msgpack", counters2msgpack_main},
    {"event-filter", event_filter_main},
    {"gpu-pid-detect", gpu_pid_detect_main},
    {"hlo-resolve", hlo_resolve_main},
    {"hlo2msgpack", hlo2msgpack_main},
    {"json2msgpack", json2msgpack_main},
    {"msgpack2json", msgpack2json_main},
    {"msgpack2trace", msgpack2trace_main},
    {"profile-diff", profile_diff_main},
    {"report-csv", report_csv_main},
    {"report-folded", report_folded_main},
    {"report-html", report_html_main},
    {"report-text", report_text_main},
    {"oom2msgpack", oom2msgpack_main},
    {"rocprof2msgpack", rocprof2msgpack_main},
    {"snapshot2msgpack", snapshot2msgpack_main},
    {"roofline", roofline_main},
    {"table-sql", table_sql_main},
    {"telemetry2msgpack", telemetry2msgpack_main},
    {"trace2msgpack", trace2msgpack_main},
    {"xplane2msgpack", xplane2msgpack_main},
};

void fuzz_require(bool holds, const char *promise)
{
    if (holds)
        return;
    /* Standard error is closed, to quieten the programs; the sanitizers have a copy. */
    __sanitizer_report_error_summary(promise);
    abort();
}

program_main *fuzz_find_program(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (span_is(span_from(name), programs[i].name))
            return programs[i].main;
    }
    return NULL;
}

/* Makes `target` a new file with those bytes. Returns a second descriptor for it. */
static int place_file(int target, struct span bytes)
{
    int first = memfd_create("fuzz", 0);

    /* The last program may have closed its output, whose number the new file then has. */
    int fd = fcntl(first, F_DUPFD, FILE_DESCRIPTOR + 1);

    fuzz_require(fd >= 0 && close(first) == 0 && write_all(fd, bytes) &&
                     lseek(fd, 0, SEEK_SET) == 0 && dup2(fd, target) == target,
                 "a file can be made in memory");
    return fd;
}

void fuzz_set_file(struct span bytes)
{
    close(place_file(FILE_DESCRIPTOR, bytes));
}

static void load_file(int fd, struct buffer *out)
{
    off_t size = lseek(fd, 0, SEEK_END);

    out->size = 0;
    fuzz_require(size >= 0 && pread(fd, buffer_reserve(out, (size_t)size), (size_t)size, 0) == size,
                 "the output can be read");
    out->size = (size_t)size;
}

static void refuse_death(void *context, const struct error *error)
{
    (void)context;
    fuzz_require(false, error->message);
}

static enum exit_status run_main(program_main *program, int argc, char **argv)
{
    struct last_act before = {refuse_death};
    struct last_act after = {refuse_death};

    optind = 0; /* makes getopt start afresh */
    last_act_add(&before);
    fuzz_track_memory();

    int status = program(argc, argv);

    fuzz_reclaim_memory();
    last_act_add(&after);
    fuzz_require(after.earlier == &before, "a program withdraws its last acts");
    last_act_withdraw(&after);
    last_act_withdraw(&before);
    return (enum exit_status)status;
}

enum exit_status fuzz_run(const char *const *words, struct span input, struct buffer *output)
{
    char *argv[MOST_WORDS + 1] = {0};
    int argc = 0;

    /* A program reorders its words, but changes none. */
    for (; argc < MOST_WORDS && words[argc]; argc++)
        argv[argc] = (char *)words[argc];
    close(place_file(STDIN_FILENO, input));

    int written = place_file(STDOUT_FILENO, (struct span){0});
    enum exit_status status = run_main(fuzz_find_program(words[0]), argc, argv);

    if (output)
        load_file(written, output);
    close(written);
    return status;
}

bool fuzz_pass(const char *const *words, struct span input, struct buffer *output)
{
    if (fuzz_run(words, input, output) != STATUS_DONE)
        return false;
    fuzz_require(fuzz_run(WORDS("msgpack2json"), buffer_span(output), NULL) != STATUS_FAILED,
                 "a program that succeeds writes a sound stream");
    return true;
}

void fuzz_analyse(const char *const *words, struct span input)
{
    struct buffer stream = {0};

    if (fuzz_pass(words, input, &stream))
        fuzz_run(WORDS("all-analyses"), buffer_span(&stream), NULL);
    buffer_free(&stream);
}
