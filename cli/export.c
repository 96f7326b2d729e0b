/* `weft export` */
#include "analysis/export/export.h"
#include "cli/command.h"
#include "cli/scale/page.h"
#include "cli/scope_options.h"
#include "format/spelling.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *format;
    char *output;
    char *view;
    gboolean scrub;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_free(arguments->format);
    g_free(arguments->output);
    g_free(arguments->view);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static char *list_views(const WeftExportFormat *format)
{
    return g_strjoinv(", ", (char **)format->views);
}

static char *list_formats(void)
{
    GString *text = g_string_new("Formats:\n");
    for (const WeftExportFormat *format = weft_export_formats(); format->name; format++) {
        g_autofree char *views = list_views(format);
        g_string_append_printf(text, "  %-10s %s%s%s\n", format->name, format->summary,
                               *views ? "; views: " : "", views);
    }
    return g_string_free(text, FALSE);
}

static void add_options(GOptionContext *context, Arguments *arguments)
{
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &arguments->format,
         "A format below (default: by the ending of OUT)", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
         "The file to write, or - for standard output", "OUT"},
        {"view", 0, 0, G_OPTION_ARG_STRING, &arguments->view,
         "What to show, where a format has several views", "VIEW"},
        {"scrub", 0, 0, G_OPTION_ARG_NONE, &arguments->scrub,
         "Drop other processes' names, the host and paths", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context, "Crops, scrubs or converts a trace of any kind. For a folder from\n"
                 "`weft scale`, writes one page with the whole study.");
    g_autofree char *formats = list_formats();
    g_autofree char *description = g_strconcat(
        formats,
        "\nExamples:\n"
        "  weft export -o report.html app.weft\n"
        "  weft export -o study.html weft-scale\n"
        "  weft export --format weft --scrub --from 2 --to 3 -o shared.weft app.weft\n"
        "  weft export --format svg --view flame --profile wall -o flame.svg app.weft\n",
        NULL);
    g_option_context_set_description(context, description);
}

/* On wrong usage, says so and returns NULL. */
static const WeftExportFormat *choose_format(const Arguments *arguments)
{
    const WeftExportFormat *chosen = NULL;
    if (arguments->format)
        chosen = weft_export_find_format(arguments->format);
    else if (arguments->output)
        chosen = weft_export_find_format_of_file(arguments->output);
    if (chosen)
        return chosen;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const WeftExportFormat *format = weft_export_formats(); format->name; format++)
        g_strv_builder_add(builder, format->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *list = g_strjoinv(", ", names);
    if (arguments->format) {
        g_autofree char *hint = weft_spelling_hint(arguments->format, (const char *const *)names);
        weft_command_misuse("There is no format `%s`.%s The formats are %s.", arguments->format,
                            hint, list);
    } else {
        weft_command_misuse("Choose a format with --format: %s.", list);
    }
    return NULL;
}

static int choose_view(const WeftExportFormat *format, const char *name, uint32_t *view)
{
    for (*view = 0; format->views[*view]; ++*view)
        if (strcmp(format->views[*view], name) == 0)
            return WEFT_EXIT_OK;
    g_autofree char *views = list_views(format);
    if (!*views)
        return weft_command_misuse("The format %s has no views: leave out --view.", format->name);
    return weft_command_misuse("The format %s has no view `%s`. It has %s.", format->name, name,
                               views);
}

static bool stat_file(const char *path, int standard_fd, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

static bool is_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return stat_file(input, STDIN_FILENO, &a) && stat_file(output, STDOUT_FILENO, &b) &&
           S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_private_file(const char *path)
{
    struct stat status;
    return stat_file(path, STDIN_FILENO, &status) && !(status.st_mode & S_IROTH);
}

/* A study is as private as any of the recordings in its folder. */
static bool is_private_input(const char *path)
{
    bool is_private = is_private_file(path);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && !is_private && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        is_private = is_private_file(file);
    }
    return is_private;
}

/* Returns the exit status so far. */
static int check_usage(const Arguments *arguments, const WeftExportFormat *format,
                       const char *input)
{
    if (!arguments->output)
        return weft_command_misuse("Name the file to write with -o, or - for standard output.");
    if (is_same_file(input, arguments->output))
        return weft_command_misuse(
            "The output would replace the input. Name another file with -o.");
    if (arguments->scrub && !(format->flags & WEFT_FORMAT_SCRUBS))
        return weft_command_misuse(
            "The format %s cannot be scrubbed. Make a copy with --format weft "
            "--scrub, and export that.",
            format->name);
    if ((format->flags & WEFT_FORMAT_BINARY) && strcmp(arguments->output, "-") == 0 &&
        isatty(STDOUT_FILENO))
        return weft_command_misuse("The format %s is binary. Name a file with -o, or use a pipe.",
                                   format->name);
    return WEFT_EXIT_OK;
}

int weft_command_export(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftScopeOptions) options;
    g_auto(WeftPageStudy) study;
    g_autoptr(GOptionContext) context = g_option_context_new("-o OUT FILE | DIR");
    weft_scope_options_init(&options, true, context);
    add_options(context, &arguments);
    weft_page_study_init(&study, context);
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    const WeftExportFormat *format = choose_format(&arguments);
    const bool is_page = format && g_str_equal(format->name, "html");
    if (!format || !weft_command_has_one_trace(argc, argv) ||
        !weft_page_study_check(&study, is_page))
        return WEFT_EXIT_USAGE;

    WeftExport request = {
        .is_narrowed = options.process || options.thread,
        .profile = options.profile,
        .scrub = arguments.scrub,
        .is_private = !arguments.scrub && is_private_input(argv[1]),
    };
    int status = check_usage(&arguments, format, argv[1]);
    if (status == WEFT_EXIT_OK && arguments.view)
        status = choose_view(format, arguments.view, &request.view);
    if (status != WEFT_EXIT_OK)
        return status;

    g_autoptr(GError) error = NULL;
    g_auto(WeftSelection) selection = {0};
    const WeftLoadOptions load = weft_scope_options_for_loading(&options);
    if ((is_page && !weft_page_study_load(&study, argv[1], &load, &error)) ||
        !weft_selection_load(&selection, &options, is_page ? study.recording : argv[1], &error))
        return weft_command_fail(error);
    request.study = study.comparison ? &study.page : NULL;
    request.scope = selection.scope;
    const bool is_written =
        strcmp(arguments.output, "-") == 0
            ? weft_export_to_stream(format, &request, stdout, "the output", &error)
            : weft_export_to_file(format, &request, arguments.output, &error);
    return is_written ? WEFT_EXIT_OK : weft_command_fail(error);
}
