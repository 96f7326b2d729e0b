#include "cli/scope_options.h"

#include "analysis/import/runs/index.h"
#include "format/error.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool weft_scope_options_parse_seconds(const char *option, const char *value, double *seconds,
                                      GError **error)
{
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}};
    char *unit;
    const double number = g_ascii_strtod(value, &unit);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (unit > value && number >= 0 && strcmp(unit + strspn(unit, " "), units[i].name) == 0) {
            *seconds = number / units[i].per_second;
            return true;
        }
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s takes the seconds from the start of the trace, such as 1.5 or 250ms, not `%s`.",
                option, value);
    return false;
}

static gboolean parse_from(const char *option, const char *value, void *data, GError **error)
{
    WeftScopeOptions *options = data;
    return weft_scope_options_parse_seconds(option, value, &options->from, error);
}

static gboolean parse_to(const char *option, const char *value, void *data, GError **error)
{
    WeftScopeOptions *options = data;
    return weft_scope_options_parse_seconds(option, value, &options->to, error);
}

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

static gboolean parse_download(const char *option, G_GNUC_UNUSED const char *value, void *data,
                               G_GNUC_UNUSED GError **error)
{
    WeftScopeOptions *options = data;
    options->downloads = strstr(option, "no-") ? WEFT_DOWNLOAD_NEVER : WEFT_DOWNLOAD_ALWAYS;
    return TRUE;
}

static gboolean check_order(G_GNUC_UNUSED GOptionContext *context,
                            G_GNUC_UNUSED GOptionGroup *group, void *data, GError **error)
{
    const WeftScopeOptions *options = data;
    if (options->from < options->to)
        return TRUE;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--to must be later than --from.");
    return FALSE;
}

void weft_scope_options_init(WeftScopeOptions *options, bool has_profile, GOptionContext *context)
{
    *options = (WeftScopeOptions){.to = INFINITY};
    /* Names are taken as file names, which GLib passes on as they are in any locale. */
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_CALLBACK, parse_from, "Start this long into the trace",
         "SECONDS"},
        {"to", 0, 0, G_OPTION_ARG_CALLBACK, parse_to, "End this long into the trace", "SECONDS"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &options->process,
         "Take this process and its children as the target", "PID|NAME"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME, &options->thread,
         "Only threads with this tid, name or glob", "PATTERN"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->symbols,
         "Take names from this binary, debug file or folder", "PATH"},
        {"download", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_download,
         "Name a recording's frames from debuginfod servers", NULL},
        {"no-download", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_download,
         "Never ask a debuginfod server", NULL},
        {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->own,
         "Blame this function, library or source path first", "PATTERN"},
        {"primitives", 0, 0, G_OPTION_ARG_FILENAME, &options->primitives,
         "Read your own lock, barrier and idle functions from this file", "FILE"},
        {has_profile ? "profile" : NULL, 0, 0, G_OPTION_ARG_CALLBACK, parse_profile,
         "Profile cpu, waiting or wall time (default: cpu)", "KIND"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, options, NULL);
    g_option_group_add_entries(group, entries);
    g_option_group_set_parse_hooks(group, NULL, check_order);
    g_option_context_set_main_group(context, group);
}

void weft_scope_options_deinit(WeftScopeOptions *options)
{
    g_free(options->process);
    g_free(options->thread);
    g_strfreev(options->symbols);
    g_strfreev(options->own);
    g_free(options->primitives);
}

void weft_show_download(const char *name, int64_t done, int64_t size, G_GNUC_UNUSED void *data)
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
    return (WeftLoadOptions){.symbol_paths = (const char *const *)options->symbols,
                             .own_patterns = (const char *const *)options->own,
                             .primitives = options->primitives,
                             .downloads = options->downloads,
                             .show_download = weft_show_download};
}

/* Bytes of events, about two million of them. A smaller trace loads whole in a moment, and evidence
 * from outside the range then counts too. */
#define MIN_STRETCH_SIZE (128 << 20)

static int64_t nanoseconds(double seconds)
{
    return llround(MIN(seconds * 1e9, 0x1p62));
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
    WeftLoadOptions load = weft_scope_options_for_loading(options);
    const bool is_cropped = options->from > 0 || isfinite(options->to);
    if (is_cropped) {
        load.stretch = (WeftRange){nanoseconds(options->from), nanoseconds(options->to)};
        load.min_stretch_size = MIN_STRETCH_SIZE;
    }
    selection->trace = weft_trace_load(path, &load, error);
    if (!selection->trace)
        return false;
    WeftScope *target = selection->target = weft_scope_create(selection->trace);
    if (is_cropped && !weft_scope_choose_seconds(target, options->from, options->to, error))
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
    g_clear_pointer(&selection->trace, weft_trace_destroy);
}
