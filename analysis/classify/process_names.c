#include "analysis/classify/process_names.h"

#include "analysis/model/text.h"

#include <string.h>

/* In characters. Anything longer would push the figures out of a table. */
#define MAX_DETAIL_LENGTH 48

#define SOURCE_FILES "*.c *.cc *.cpp *.cxx *.C *.f *.f90 *.F90 *.rs *.go *.java *.py *.js *.sh *.S"
#define SECRETS "*pass* *secret* *token* *key* *://*@*"

/* PostgreSQL ends a backend's title with what it is doing, after the client's address. */
static char *without_status(const char *title)
{
    const char *client = g_str_has_prefix(title, "postgres: ") ? strpbrk(title, "])") : NULL;
    return client ? g_strndup(title, (size_t)(client + 1 - title)) : g_strdup(title);
}

/* A server may overwrite its arguments with a title, such as "nginx: worker process". */
static bool has_title(const WeftProcess *process)
{
    const char *first = process->arguments[0];
    return !process->arguments[1] && strchr(first, ' ') && *first != '/';
}

static const char *last_part(const char *word)
{
    const char *slash = strrchr(word, '/');
    return slash && slash[1] ? slash + 1 : word;
}

/* For each argument, how many of the processes have it. */
static GHashTable *count_arguments(const GPtrArray *namesakes)
{
    GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < namesakes->len; i++) {
        const WeftProcess *process = namesakes->pdata[i];
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        for (char **word = process->arguments + 1; *word; word++) {
            const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *word));
            if (g_hash_table_add(seen, *word))
                g_hash_table_insert(counts, *word, GUINT_TO_POINTER(count + 1));
        }
    }
    return counts;
}

/* Of the arguments that not all namesakes have, the first source file, or else the first that is no
 * option, or else the first; or NULL. */
static const char *choose_argument(const WeftProcess *process, GHashTable *counts, guint namesakes)
{
    g_autoptr(GPtrArray) sources = weft_patterns_compile(SOURCE_FILES);
    g_autoptr(GPtrArray) secrets = weft_patterns_compile(SECRETS);
    const char *best = NULL;
    int best_merit = 0;
    for (char **word = process->arguments + 1; *word; word++) {
        if (!**word || GPOINTER_TO_UINT(g_hash_table_lookup(counts, *word)) == namesakes)
            continue;
        const bool is_option = **word == '-';
        const bool is_source = !is_option && weft_patterns_match(sources, *word);
        const bool is_secret = weft_patterns_match(secrets, *word) ||
                               (*word[-1] == '-' && weft_patterns_match(secrets, word[-1]));
        const int merit = is_source ? 3 : is_secret ? 0 : is_option ? 1 : 2;
        if (merit > best_merit) {
            best = is_option ? *word : last_part(*word);
            best_merit = merit;
        }
    }
    return best;
}

static bool have_different_ranks(const GPtrArray *namesakes)
{
    int32_t first = -1;
    for (guint i = 0; i < namesakes->len; i++) {
        const int32_t rank = ((const WeftProcess *)namesakes->pdata[i])->rank;
        if (first >= 0 && rank >= 0 && rank != first)
            return true;
        first = first >= 0 ? first : rank;
    }
    return false;
}

static void rename_process(WeftTrace *trace, WeftProcess *process, const char *name)
{
    const glong most = g_utf8_strlen(process->program, -1) + MAX_DETAIL_LENGTH;
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), most));
    process->name = weft_trace_intern(trace, start);
    for (uint32_t i = 0; i < process->thread_count; i++) {
        WeftThread *thread = &trace->threads[process->threads[i]];
        if (g_str_equal(thread->name, process->program))
            thread->name = process->name;
    }
}

static void tell_apart(WeftTrace *trace, const GPtrArray *namesakes)
{
    const bool has_ranks = have_different_ranks(namesakes);
    g_autoptr(GHashTable) counts = count_arguments(namesakes);
    for (guint i = 0; i < namesakes->len; i++) {
        WeftProcess *process = namesakes->pdata[i];
        const char *argument = choose_argument(process, counts, namesakes->len);
        g_autofree char *name = NULL;
        if (has_ranks && process->rank >= 0)
            name = g_strdup_printf("%s rank %d", process->program, process->rank);
        else if (has_title(process))
            name = without_status(process->arguments[0]);
        else if (argument)
            name = g_strconcat(process->program, " ", argument, NULL);
        if (name)
            rename_process(trace, process, name);
    }
}

void weft_name_processes(WeftTrace *trace)
{
    g_autoptr(GHashTable) by_program =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 0; i < trace->process_count; i++) {
        WeftProcess *process = &trace->processes[i];
        if (!process->arguments)
            continue;
        if (!g_hash_table_contains(by_program, process->program))
            g_hash_table_insert(by_program, (char *)process->program, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_program, process->program), process);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_program);
    for (void *namesakes; g_hash_table_iter_next(&iterator, NULL, &namesakes);) {
        if (((GPtrArray *)namesakes)->len > 1)
            tell_apart(trace, namesakes);
    }
}
