/* Looks for signs that two recordings differ in more than their thread count. */
#include "analysis/diagnose/compare/comparison_parts.h"

#include <string.h>

static bool has_rebuilt_module(const WeftStacks *a, const WeftStacks *b)
{
    for (uint32_t i = 1; i < a->module_count; i++) {
        bool has_namesake = false;
        bool has_twin = false;
        for (uint32_t k = 1; k < b->module_count && *a->modules[i].build_id; k++) {
            if (strcmp(a->modules[i].name, b->modules[k].name) != 0 || !*b->modules[k].build_id)
                continue;
            has_namesake = true;
            has_twin |= strcmp(a->modules[i].build_id, b->modules[k].build_id) == 0;
        }
        if (has_namesake && !has_twin)
            return true;
    }
    return false;
}

/* Whether the words that only `words` has can be a thread option: at most one that ends in a
 * number, which may recur, and only words that introduce it. */
static bool adds_only_a_count(char **words, char **others)
{
    const char *count = NULL;
    for (char **word = words; *word; word++) {
        if (g_strv_contains((const char *const *)others, *word))
            continue;
        const char *digits = strpbrk(*word, "0123456789");
        const bool is_count =
            digits && digits[strspn(digits, "0123456789")] == '\0' && strlen(digits) <= 4;
        const bool introduces = word[1] && ((*word)[0] == '-' || strcmp(*word, "env") == 0) &&
                                strpbrk(word[1], "0123456789");
        if (is_count ? count && strcmp(count, digits) != 0 : !introduces)
            return false;
        count = is_count ? digits : count;
    }
    return true;
}

static const char *program_of(const WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (trace->is_target[i])
            return trace->processes[trace->threads[i].process].program;
    }
    return "";
}

const char *weft_runs_mismatch(const WeftTrace *base, const WeftTrace *other)
{
    if (strcmp(program_of(base), program_of(other)) != 0)
        return "they are of different programs";
    if (has_rebuilt_module(&base->stacks, &other->stacks))
        return "they are of different builds";
    const char *first = weft_trace_command(base);
    const char *second = weft_trace_command(other);
    if (!first || !second)
        return NULL;
    g_auto(GStrv) before = g_strsplit_set(first, " '\"", -1);
    g_auto(GStrv) after = g_strsplit_set(second, " '\"", -1);
    if (!adds_only_a_count(before, after) || !adds_only_a_count(after, before))
        return "their commands differ in more than a thread count";
    return NULL;
}
