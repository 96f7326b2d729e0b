#include "analysis/export/scrub.h"

#include "analysis/classify/functions.h"
#include "analysis/classify/origin.h"

#include <string.h>

#define ROOTED_FOLDERS "(?<![\\w)>])[.~]*(/[^/:]+)+/"
/* These lead to a file with a line number or an extension. Go's `crypto/sha256.block` looks like
 * the latter, so at the start of a name only a line number will do. */
#define FOLDERS_TO_FILE "[^\\s/:(]+(/[^/:]+)*/(?=[^/\\s]+"
#define RELATIVE_FOLDERS "(?<=[\\s:(])" FOLDERS_TO_FILE "(:\\d|\\.\\w))|^" FOLDERS_TO_FILE ":\\d)"
/* Python's py::FUNCTION:PATH has no line number, and a script may have no extension. */
#define PYTHON_FOLDERS "^py::[^:]*:\\K.*/"

/* Any other key is dropped, so that one added later cannot slip through. */
static const char *const harmless_keys[] = {
    "weft", "kernel", "architecture", "cpu_model", "date", "load_tid", NULL};

void weft_scrub_init(WeftScrub *scrub, const WeftExport *request)
{
    const WeftScope *scope = request->scope;
    const WeftTrace *trace = scope->trace;
    *scrub = (WeftScrub){
        .request = request,
        .is_told = g_new0(bool, trace->process_count),
        .told_from = g_new0(int64_t, trace->process_count),
        .names = g_new(const char *, trace->thread_count),
        .strings = g_string_chunk_new(4096),
        .folders = g_regex_new(PYTHON_FOLDERS "|" RELATIVE_FOLDERS "|" ROOTED_FOLDERS, 0, 0, NULL),
    };
    for (uint32_t i = 0; i < scope->thread_count; i++)
        scrub->is_told[trace->threads[scope->threads[i]].process] = true;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        const WeftProcess *process = &trace->processes[thread->process];
        scrub->names[i] = thread->name == process->name ? process->program : thread->name;
        if (request->scrub && process->parent != WEFT_NONE && !scrub->is_told[process->parent] &&
            trace->threads[process->threads[0]].was_born)
            scrub->told_from[thread->process] =
                MAX(scrub->told_from[thread->process], thread->first_exec);
        if (request->scrub && !scrub->is_told[thread->process] && !thread->is_kernel) {
            g_autofree char *name = g_strdup_printf("other-%u", thread->process);
            scrub->names[i] = g_string_chunk_insert_const(scrub->strings, name);
        }
    }
}

void weft_scrub_deinit(WeftScrub *scrub)
{
    g_free(scrub->is_told);
    g_free(scrub->told_from);
    g_free(scrub->names);
    g_string_chunk_free(scrub->strings);
    g_regex_unref(scrub->folders);
}

const char *weft_scrub_path(WeftScrub *scrub, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!scrub->request->scrub || !slash)
        return path;
    /* The mark by which others' source is known stays, so the same functions get the blame. */
    const char *mark = weft_runtime_path_mark(path);
    mark = mark ? mark : weft_library_path_mark(path);
    g_autofree char *rest = g_strconcat(mark ? mark : "", slash + 1, NULL);
    return g_string_chunk_insert_const(scrub->strings, rest);
}

uint32_t weft_scrub_module_flags(const WeftScrub *scrub, const WeftModule *module)
{
    if (!scrub->request->scrub)
        return module->flags;
    const bool is_own_script =
        (module->flags & WEFT_MODULE_SCRIPT) && weft_module_is_program(module);
    return module->flags |
           (weft_module_is_installed(module) && !is_own_script ? WEFT_MODULE_INSTALLED
                                                               : WEFT_MODULE_LOCAL);
}

const char *weft_scrub_text(WeftScrub *scrub, const char *text)
{
    if (!scrub->request->scrub || !strchr(text, '/'))
        return text;
    g_autofree char *rest = g_regex_replace_literal(scrub->folders, text, -1, 0, "", 0, NULL);
    return g_string_chunk_insert_const(scrub->strings, rest ? rest : "?");
}

bool weft_scrub_keeps_info(const WeftScrub *scrub, const char *key)
{
    return !scrub->request->scrub || g_strv_contains(harmless_keys, key);
}
