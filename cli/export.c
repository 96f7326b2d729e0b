/* `weft export` */
#include "analysis/export/export.h"
#include "analysis/notes/store.h"
#include "cli/command.h"
#include "cli/scale/page.h"
#include "cli/scope_options.h"
#include "format/file/output.h"
#include "format/spelling.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    char *format;
    char *output;
    char *view;
    gboolean scrub;
    gboolean omits_notes;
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
         "Drop other processes' names, the host, paths and notes", NULL},
        {"no-notes", 0, 0, G_OPTION_ARG_NONE, &arguments->omits_notes,
         "Leave out the notes that were made in the viewer", NULL},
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

/* Returns the exit status so far. */
static int check_usage(const Arguments *arguments, const WeftExportFormat *format,
                       const char *input)
{
    if (!arguments->output)
        return weft_command_misuse("Name the file to write with -o, or - for standard output.");
    if (weft_file_is_same(input, arguments->output))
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

/* Reads the notes of the trace at `path` into `found`, and lends them to the request. */
static void add_notes(const Arguments *arguments, const WeftExportFormat *format, const char *path,
                      WeftNotesFound *found, WeftExport *request)
{
    if (arguments->scrub || arguments->omits_notes ||
        !(format->flags & (WEFT_FORMAT_NOTES | WEFT_FORMAT_NOTES_BESIDE)))
        return;
    g_autoptr(WeftNoteStore) store = weft_note_store_create(path, request->scope->trace);
    weft_note_store_read(store, found);
    if (found->problem)
        fprintf(stderr, "weft: Warning: %s\n", found->problem);
    if (found->notes->len > 0 && (format->flags & WEFT_FORMAT_NOTES_BESIDE) &&
        strcmp(arguments->output, "-") == 0)
        fputs(
            "weft: Warning: The notes are left out. Name a file with -o to have them beside it.\n",
            stderr);
    request->notes = found->notes;
    request->is_private |= found->is_private && found->notes->len > 0;
}

static int write_output(const WeftExportFormat *format, const WeftExport *request, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (strcmp(path, "-") == 0
            ? weft_export_to_stream(format, request, stdout, "the output", &error)
            : weft_export_to_file(format, request, path, &error))
        return WEFT_EXIT_OK;
    if (error->domain == G_FILE_ERROR)
        weft_error_append(&error, " Name another file with -o.");
    return weft_command_fail(error);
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
        .is_private = !arguments.scrub && weft_file_is_private(argv[1]),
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
    g_auto(WeftNotesFound) found = {0};
    add_notes(&arguments, format, is_page ? study.recording : argv[1], &found, &request);
    return write_output(format, &request, arguments.output);
}
