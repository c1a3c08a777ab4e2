/* The phrases that the cures share. */
#include "analysis/diagnosis/cures.h"

struct phrase place_phrase(const struct origin *origin, const char *said)
{
    const char *slash = origin->source ? strrchr(origin->source, '/') : NULL;
    const char *line = slash ? slash + 1 : origin->source;
    struct phrase name =
        origin->function ? phrase_of("%.100s", origin->function) : scope_phrase(origin->scope);

    if (!*name.text || (said && strstr(said, name.text)))
        return line ? phrase_of(" (%.100s)", line) : (struct phrase){""};
    return phrase_of(", in %s%s", name.text, line ? phrase_of(" (%.100s)", line).text : "");
}

struct phrase waiting_phrase(const struct diagnosis *diagnosis)
{
    const struct path_graph *graph = diagnosis->graph;
    enum device_kind kind = graph->last->members.items->view->device.kind;

    if (!device_kind_is_accelerator(kind))
        return phrase_of("the step waits");
    return phrase_of("the %s%s", kind == KIND_TPU ? "TPU" : "GPU",
                     graph->device_count > 1 ? "s wait" : " waits");
}

struct phrase frequency_phrase(const struct diagnosis *diagnosis, double count)
{
    size_t steps = diagnosis->graph->step_count;
    bool has_steps = diagnosis->graph->last->members.items->step_count;
    bool is_each = has_steps && count >= (double)steps;
    double shown = round(is_each ? count / (double)steps : count);
    struct phrase times = shown <= 1   ? phrase_of("once")
                          : shown == 2 ? phrase_of("twice")
                                       : phrase_of("%.0f times", shown);

    if (!has_steps)
        return times;
    return is_each ? phrase_of("%s a step", times.text)
                   : phrase_of("%s in %zu steps", times.text, steps);
}

void cure_advise(const struct diagnosis *diagnosis, struct cure *cure, const char *pytorch,
                 const char *jax)
{
    buffer_append_item(&cure->action, " ", diagnosis->is_pytorch ? pytorch : jax);
    if (diagnosis->is_bare && strpbrk(pytorch, "_(") && !strstr(pytorch, "NVTX"))
        buffer_append_string(&cure->action, " (The names are PyTorch's.)");
}
