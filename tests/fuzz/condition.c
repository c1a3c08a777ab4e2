/* Each line of the input is a word for event-filter: a condition, or an option with its value. */
#include "fuzz.h"

#include "base/text.h"
#include "device/condition.h"

#define MOST_REPEATS 3

static const char trace[] =
    "[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"GPU 0\"}},"
    "{\"ph\":\"X\",\"cat\":\"user_annotation\",\"name\":\"ProfilerStep#3\",\"pid\":9,\"tid\":9,"
    "\"ts\":0,\"dur\":90},"
    "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"pid\":9,\"tid\":9,"
    "\"ts\":1,\"dur\":2,\"args\":{\"correlation\":1}},"
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"pid\":0,\"tid\":7,\"ts\":5,\"dur\":40.5,"
    "\"args\":{\"correlation\":1,\"real\":0.5,\"negative\":-7,\"large\":18446744073709551615,"
    "\"flag\":true,\"digits\":\"12\",\"grid\":[1,2,3]}}]";

/* The C library compiles patterns, and takes exponential time over some: a{99}{99} or a+++++. */
static bool is_costly_pattern(const char *word)
{
    size_t repeats = 0;

    for (const char *next = strchr(word, '~'); next && *next; next++) {
        if (*next == '{' || *next == '\\')
            return true;
        repeats += strchr("*+?^$", *next) != NULL;
    }
    return repeats > MOST_REPEATS;
}

/* Any other word would name a file, or an option that exits. */
static bool is_usable(const char *word)
{
    if (word[0] != '-')
        return condition_is_meant(word) && !is_costly_pattern(word);
    return string_starts_with(word, "--from=") || string_starts_with(word, "--to=") ||
           string_starts_with(word, "--steps=") || string_starts_with(word, "--table=");
}

/* Events and then tables, made once. */
static struct span sample_stream(void)
{
    static struct buffer events;
    static struct buffer tables;

    if (!events.size) {
        fuzz_require(fuzz_pass(WORDS("trace2msgpack"), span_from(trace), &events) &&
                         fuzz_pass(WORDS("roofline"), buffer_span(&events), &tables),
                     "the sample trace is sound");
    }
    return buffer_span(&tables);
}

void fuzz_condition(struct span input)
{
    const char *words[MOST_WORDS + 1] = {"event-filter"};
    size_t count = 1;
    struct buffer output = {0};

    for (struct span rest = input; rest.data && count < MOST_WORDS;) {
        struct span line = span_split(&rest, '\n');
        char *word = strndup(line.data, line.size);

        if (word && is_usable(word))
            words[count++] = word;
        else
            free(word);
    }
    fuzz_pass(words, sample_stream(), &output);
    while (--count)
        free((char *)words[count]);
    buffer_free(&output);
}
