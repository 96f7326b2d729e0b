#include "cli/scope_options.h"

#include "analysis/import/allocator.h"
#include "analysis/import/runs/index.h"
#include "format/error.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static gboolean parse_profile(const char *option, const char *value, void *data, GError **error)
{
    WeftScopeOptions *options = data;
    for (WeftProfileKind kind = 0; kind < WEFT_PROFILE_KIND_COUNT; kind++) {
        if (strcmp(value, weft_profile_kind_name(kind)) == 0) {
            options->profile = kind;
            return TRUE;
        }
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s takes cpu, waiting or wall, not `%s`.", option, value);
    return FALSE;
}

void weft_scope_options_init(WeftScopeOptions *options, bool has_profile, GOptionContext *context)
{
    *options = (WeftScopeOptions){0};
    weft_load_arguments_init(&options->load, WEFT_ARGUMENTS_ALL, context);
    const GOptionEntry entries[] = {
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &options->process,
         "Take this process and its children as the target", "PID|NAME"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME, &options->thread,
         "Only threads with this tid, name or glob", "PATTERN"},
        {has_profile ? "profile" : NULL, 0, 0, G_OPTION_ARG_CALLBACK, parse_profile,
         "Profile cpu, waiting or wall time (default: cpu)", "KIND"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void weft_scope_options_deinit(WeftScopeOptions *options)
{
    g_free(options->process);
    g_free(options->thread);
    weft_load_arguments_deinit(&options->load);
}

static void show_download(const char *name, int64_t done, int64_t size, G_GNUC_UNUSED void *data)
{
    static bool has_begun;
    static int64_t shown_percent;
    if (name && !has_begun) {
        fprintf(stderr,
                "weft: Asking debuginfod for the symbols of %s; --no-download skips this.\n", name);
        shown_percent = -1;
    }
    if (name && size > 0 && 100 * done / size != shown_percent && isatty(STDERR_FILENO)) {
        g_autofree char *whole = g_format_size((guint64)size);
        shown_percent = 100 * done / size;
        fprintf(stderr, "\r%3d%% of %s", (int)shown_percent, whole);
    }
    if (!name && has_begun && shown_percent >= 0)
        fputc('\n', stderr);
    has_begun = name != NULL;
}

WeftLoadOptions weft_scope_options_for_loading(const WeftScopeOptions *options)
{
    WeftLoadOptions load = weft_load_arguments_options(&options->load);
    load.stretch = (WeftRange){0};
    load.show_download = show_download;
    return load;
}

bool weft_selection_load(WeftSelection *selection, const WeftScopeOptions *options,
                         const char *path, GError **error)
{
    g_autofree char *index = g_build_filename(path, WEFT_RUNS_INDEX, NULL);
    if (g_file_test(index, G_FILE_TEST_EXISTS)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Cannot read %s: it is a folder from `weft scale`. Name one recording inside "
                    "it, or use `weft compare %s`.",
                    path, path);
        return false;
    }
    WeftLoadOptions load = weft_load_arguments_options(&options->load);
    load.show_download = show_download;
    weft_allocator_begin_loading();
    selection->trace = weft_trace_load(path, &load, error);
    weft_allocator_end_loading();
    if (!selection->trace)
        return false;
    WeftScope *target = selection->target = weft_scope_create(selection->trace);
    if (weft_load_arguments_have_range(&options->load) &&
        !weft_scope_choose_seconds(target, options->load.from, options->load.to, error))
        return false;
    if (options->process && !weft_scope_choose_process(target, options->process, error))
        return false;
    selection->scope = weft_scope_copy(target);
    return !options->thread || weft_scope_choose_threads(selection->scope, options->thread, error);
}

void weft_selection_deinit(WeftSelection *selection)
{
    g_clear_pointer(&selection->scope, weft_scope_destroy);
    g_clear_pointer(&selection->target, weft_scope_destroy);
    /* The command is about to end, which frees a large trace faster than destroying it would. This
     * pointer tells a leak checker so. */
    static const WeftTrace *volatile abandoned G_GNUC_UNUSED;
    abandoned = g_steal_pointer(&selection->trace);
}
