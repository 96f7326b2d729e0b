#include "analysis/import/arguments.h"

#include <math.h>
#include <string.h>

/* Bytes of events, about two million of them. A smaller trace loads whole in a moment, and evidence
 * from outside the range then counts too. */
#define MIN_STRETCH_SIZE (128 << 20)

static int64_t nanoseconds(double seconds)
{
    return llround(MIN(seconds * 1e9, 0x1p62));
}

bool weft_arguments_parse_seconds(const char *option, const char *value, double *seconds,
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
    WeftLoadArguments *arguments = data;
    return weft_arguments_parse_seconds(option, value, &arguments->from, error);
}

static gboolean parse_to(const char *option, const char *value, void *data, GError **error)
{
    WeftLoadArguments *arguments = data;
    return weft_arguments_parse_seconds(option, value, &arguments->to, error);
}

static gboolean parse_download(const char *option, G_GNUC_UNUSED const char *value, void *data,
                               G_GNUC_UNUSED GError **error)
{
    WeftLoadArguments *arguments = data;
    arguments->downloads = strstr(option, "no-") ? WEFT_DOWNLOAD_NEVER : WEFT_DOWNLOAD_ALWAYS;
    return TRUE;
}

static gboolean check_order(G_GNUC_UNUSED GOptionContext *context,
                            G_GNUC_UNUSED GOptionGroup *group, void *data, GError **error)
{
    const WeftLoadArguments *arguments = data;
    if (arguments->from < arguments->to)
        return TRUE;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--to must be later than --from.");
    return FALSE;
}

void weft_load_arguments_init(WeftLoadArguments *arguments, WeftArgumentKinds kinds,
                              GOptionContext *context)
{
    *arguments = (WeftLoadArguments){.to = INFINITY};
    /* Names are taken as file names, which GLib passes on as they are in any locale. */
    const struct {
        WeftArgumentKinds kind;
        GOptionEntry entry;
    } rows[] = {
        {WEFT_ARGUMENTS_RANGE,
         {"from", 0, 0, G_OPTION_ARG_CALLBACK, parse_from, "Start this long into the trace",
          "SECONDS"}},
        {WEFT_ARGUMENTS_RANGE,
         {"to", 0, 0, G_OPTION_ARG_CALLBACK, parse_to, "End this long into the trace", "SECONDS"}},
        {WEFT_ARGUMENTS_SYMBOLS,
         {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->symbols,
          "Take names from this binary, debug file or folder", "PATH"}},
        {WEFT_ARGUMENTS_DOWNLOADS,
         {"download", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_download,
          "Name a recording's frames from debuginfod servers", NULL}},
        {WEFT_ARGUMENTS_DOWNLOADS,
         {"no-download", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_download,
          "Never ask a debuginfod server", NULL}},
        {WEFT_ARGUMENTS_BLAME,
         {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->own,
          "Blame this function, library or source path first", "PATTERN"}},
        {WEFT_ARGUMENTS_BLAME,
         {"primitives", 0, 0, G_OPTION_ARG_FILENAME, &arguments->primitives,
          "Read your own lock, barrier and idle functions from this file", "FILE"}},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, arguments, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].kind & kinds)
            g_option_group_add_entries(group, (GOptionEntry[]){rows[i].entry, G_OPTION_ENTRY_NULL});
    }
    g_option_group_set_parse_hooks(group, NULL, check_order);
    g_option_context_set_main_group(context, group);
}

void weft_load_arguments_deinit(WeftLoadArguments *arguments)
{
    g_strfreev(arguments->symbols);
    g_strfreev(arguments->own);
    g_free(arguments->primitives);
}

bool weft_load_arguments_have_range(const WeftLoadArguments *arguments)
{
    return arguments->from > 0 || isfinite(arguments->to);
}

WeftLoadOptions weft_load_arguments_options(const WeftLoadArguments *arguments)
{
    WeftLoadOptions options = {.symbol_paths = (const char *const *)arguments->symbols,
                               .own_patterns = (const char *const *)arguments->own,
                               .primitives = arguments->primitives,
                               .downloads = arguments->downloads};
    if (weft_load_arguments_have_range(arguments)) {
        options.stretch = (WeftRange){nanoseconds(arguments->from), nanoseconds(arguments->to)};
        options.min_stretch_size = MIN_STRETCH_SIZE;
    }
    return options;
}
