#include "analysis/advise/advise.h"
#include "analysis/allocs/allocs.h"
#include "analysis/roofline/roofline.h"
#include "archive/pass.h"
#include "base/text.h"
#include "import/formats.h"

#include <assert.h>
#include <math.h>

#define MOST_PASSED 24

struct settings {
    struct site site;
    double gate_pct;
    struct passed_option passed[MOST_PASSED];
    struct option_spec passed_specs[MOST_PASSED + 1];
};

/* The program that they are for checks their values, so here they are text. */
static void pass_on(struct settings *settings, const struct option_spec *spec, bool is_for_reader)
{
    for (; spec->name; spec++) {
        size_t place = settings->site.passed_count++;
        struct passed_option *option = &settings->passed[place];

        *option = (struct passed_option){spec->name, is_for_reader,
                                         spec->argument && strcmp(spec->argument, "FILE") == 0};
        settings->passed_specs[place] = (struct option_spec){
            spec->name, spec->argument ? OPTION_TEXT : OPTION_FLAG,
            spec->argument ? (void *)&option->value : &option->is_set, spec->argument, spec->help};
    }
}

static void add_passed_options(struct settings *settings)
{
    struct import_settings any;
    struct roofline_settings roofline;
    struct advise_settings advise;
    struct alloc_settings allocs;
    const struct option_spec for_reader[] = {ANY_OPTIONS(any), {0}};
    const struct option_spec for_analyses[] = {
        ROWS_OPTION(roofline.rows),   ROOF_OPTIONS(roofline.roofs), COSTS_OPTION(roofline.costs),
        ADVISE_INPUT_OPTIONS(advise), ALLOC_BUFFERS_OPTION(allocs), {0}};

    static_assert(COUNT_OF(for_reader) + COUNT_OF(for_analyses) <= MOST_PASSED, "there is room");
    pass_on(settings, for_reader, true);
    pass_on(settings, for_analyses, false);
}

/* What follows the two operands is for the dispatcher, and must come after a "--". */
static bool take_operands(struct site *site, const struct command *command,
                          size_t count_after_dashes, struct error *error)
{
    const char *const *operands = command->operands;

    if (command->operand_count < 2 || !*operands[1])
        return FAIL_USAGE(error, "name the archive, and the directory to write; see --help");
    if (command->operand_count > 2 + count_after_dashes)
        return FAIL_USAGE(error, "%s is one operand too many; see --help", operands[2]);

    size_t used = command->operand_count > 2 && strcmp(operands[2], "--") == 0 ? 3 : 2;

    site->dispatch_options = operands + used;
    site->dispatch_option_count = command->operand_count - used;
    return site_settle(site, operands[0], operands[1], error);
}

/* Workers get "--work STATE TASKS FIRST-LAST", "--share STATE COUNT" or "--finish STATE". */
static bool is_worker(int argc, char **argv)
{
    return (argc == 5 && strcmp(argv[1], "--work") == 0) ||
           (argc == 4 && strcmp(argv[1], "--share") == 0) ||
           (argc == 3 && strcmp(argv[1], "--finish") == 0);
}

/* The command line of the pass that a worker is for. */
static bool load_arguments(const char *state, struct paths *words, struct error *error)
{
    struct span rest = span_from(state);
    struct path path = path_of("%s/arguments", field_take_name(&rest, &words->arena));

    if (!file_read(path.text, SIZE_MAX, &words->arena, &rest, error))
        return false;
    if (!rest.size)
        return FAIL(error, "%s: it is not there; workers must see the same paths", path.text);
    while (rest.size)
        paths_add(words, span_split(&rest, '\0'));
    VECTOR_PUSH(&words->list, NULL);
    return true;
}

static bool work(const struct site *site, char **argv, enum exit_status *status,
                 struct error *error)
{
    const char *element = getenv("SLURM_ARRAY_TASK_ID");
    uint64_t first;
    uint64_t second;

    if (!argv[3])
        return pass_finish(site, status, error);
    if (!argv[4])
        return ((element && text_to_unsigned(span_from(element), &first) &&
                 text_to_unsigned(span_from(argv[3]), &second) && second) ||
                FAIL_USAGE(error, "--share is for the elements of a job array")) &&
               dispatch_work(site, TASKS_REPORTS, first, SIZE_MAX, second, error);

    struct span range = span_from(argv[4]);

    return ((text_to_unsigned(span_split(&range, '-'), &first) &&
             text_to_unsigned(range, &second)) ||
            FAIL_USAGE(error, "--work is for the workers of a pass")) &&
           dispatch_work(site, argv[3], first, second, 1, error);
}

static bool start(struct settings *settings, struct command *command, int argc, char **argv,
                  struct error *error)
{
    int dashes = 1;

    while (dashes < argc - 1 && strcmp(argv[dashes], "--") != 0)
        dashes++;
    add_passed_options(settings);
    if (!command_start(command, command->program, settings->passed_specs, argc, argv, error))
        return false;
    settings->site.is_gate = !isnan(settings->gate_pct);
    if (settings->site.is_gate)
        settings->site.threshold_pct = settings->gate_pct;
    return take_operands(&settings->site, command, (size_t)MAX(argc - 1 - dashes, 0), error);
}

int main(int argc, char **argv)
{
    struct settings settings = {{.threshold_pct = 5, .settle_s = 60, .passed = settings.passed},
                                NAN};
    struct site *site = &settings.site;
    const struct option_spec options[] = {
        {"baseline", OPTION_LIST, &site->baselines, "RUN",
         "compare its job's runs with this one; one for each job"},
        {"threshold", OPTION_PERCENT, &site->threshold_pct, "P%",
         "mark a run that is so much worse (default 5%)"},
        {"fail-on", OPTION_PERCENT, &settings.gate_pct, "P%",
         "the same, and name each new regression and exit 3"},
        {"settle", OPTION_COUNT, &site->settle_s, "SECONDS",
         "leave a run whose files are newer for next time (default 60)"},
        {"retry", OPTION_FLAG, &site->retries, NULL, "try the runs that failed again"},
        {"jobs", OPTION_TEXT, &site->jobs, "N",
         "runs at a time, as GNU parallel takes it (default: the cores)", 'j'},
        {"sshlogin", OPTION_LIST, &site->sshlogins, "LIST",
         "machines that see the same paths, for GNU parallel", 'S'},
        {"slurm", OPTION_FLAG, &site->uses_slurm, NULL,
         "submit a job array, and a job that then builds the index"},
        {0},
    };
    const struct program program = {
        .name = ARCHIVE_PROGRAM,
        .operands = "ARCHIVE OUT [-- OPTION FOR PARALLEL OR SBATCH...]",
        .purpose = "Report on each new or changed run below ARCHIVE, and write OUT/index.csv and "
                   "OUT/index.html.",
        .example = "profile-archive /data/profiles /srv/www/profiles",
        .options = options,
    };
    struct command command = {&program};
    struct paths words = {0};
    enum exit_status status = STATUS_DONE;
    struct error error;
    bool ok;

    if (is_worker(argc, argv))
        ok = load_arguments(argv[2], &words, &error) &&
             start(&settings, &command, (int)words.list.count - 1, (char **)words.list.items,
                   &error) &&
             work(site, argv, &status, &error);
    else
        ok = start(&settings, &command, argc, argv, &error) &&
             site_try_options(site, &status, &error) && (status || pass_run(site, &status, &error));
    return (int)(ok ? status : error_report(&error, program.name));
}
