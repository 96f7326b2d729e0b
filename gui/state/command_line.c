#include "gui/state/command_line.h"

#include <string.h>

#define PLAIN_PUNCTUATION "_-+=.:/"

void weft_command_line_add(GString *command, const char *option, const char *value)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS PLAIN_PUNCTUATION;
    g_autofree char *text = g_utf8_make_valid(value, -1);
    g_autofree char *word = g_strconcat(option, text, NULL);
    g_autofree char *quoted = word[strspn(word, plain)] ? g_shell_quote(word) : NULL;
    g_string_append_printf(command, " %s", quoted ? quoted : word);
}

char *weft_command_line_load_options(const WeftLoadArguments *arguments)
{
    GString *options = g_string_new(NULL);
    for (char **path = arguments->symbols; path && *path; path++)
        weft_command_line_add(options, "--symbols=", *path);
    for (char **pattern = arguments->own; pattern && *pattern; pattern++)
        weft_command_line_add(options, "--own=", *pattern);
    if (arguments->primitives)
        weft_command_line_add(options, "--primitives=", arguments->primitives);
    if (arguments->downloads == WEFT_DOWNLOAD_ALWAYS)
        g_string_append(options, " --download");
    if (arguments->downloads == WEFT_DOWNLOAD_NEVER)
        g_string_append(options, " --no-download");
    return g_string_free(options, false);
}

char *weft_command_line_finish(GString *command, const WeftDocument *document, WeftRange range,
                               const char *path)
{
    const WeftTrace *trace = document->trace;
    const WeftDocument *loaded = document->original ? document->original : document;
    if (loaded->load_options)
        g_string_append(command, loaded->load_options);
    if (document->original) {
        /* Where the trace does not tell the pid, --process takes a thread's id. */
        const WeftProcess *process = &trace->processes[document->process];
        g_string_append_printf(command, " --process=%d",
                               process->pid ? process->pid
                                            : trace->threads[process->threads[0]].tid);
    }
    if (weft_range_length(range) < weft_range_length(trace->range))
        g_string_append_printf(command, " --from=%.9f --to=%.9f",
                               (double)(range.from - trace->range.from) / 1e9,
                               (double)(range.to - trace->range.from) / 1e9);
    weft_command_line_add(command, "", path);
    return g_string_free(command, false);
}
