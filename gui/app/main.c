/* weft-view, which `weft view` starts. */
#include "gui/app/application.h"
#include "gui/app/window.h"

#include <locale.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2
};

static char **parse(char **argv, WeftOptions *options, GError **error)
{
    g_auto(GStrv) files = NULL;
    const GOptionEntry entries[] = {
        {"source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->source_folders,
         "Look for source files that have moved in DIR; may be repeated", "DIR"},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files, NULL, "[FILE [OTHER]]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Opens a trace in a window. Two traces, or a folder from "
                                          "`weft scale`, open as a comparison.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  weft view app.weft\n"
                 "  weft view --from 2 --to 2.5 long.weft\n"
                 "  weft view one-thread.weft four-threads.weft\n"
                 "  weft view --source-dir ~/src/app --symbols build app.weft\n");
    weft_load_arguments_init(&options->load, WEFT_ARGUMENTS_ALL, context);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) arguments = g_strdupv(argv);
    if (!g_option_context_parse_strv(context, &arguments, error))
        return NULL;
    if (files && g_strv_length(files) > 2) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "Give one trace, or two to compare.");
        return NULL;
    }
    if (weft_load_arguments_have_range(&options->load) &&
        (!files || files[1] || g_file_test(files[0], G_FILE_TEST_IS_DIR))) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "--from and --to choose a part of one trace. Name one file.");
        return NULL;
    }
    return files ? g_steal_pointer(&files) : g_new0(char *, 1);
}

static void on_activate(WeftApplication *application, const char *const *files)
{
    WeftMainWindow *window = weft_main_window_new(application);
    if (files[0])
        weft_main_window_open_as_asked(window, files);
    gtk_window_present(GTK_WINDOW(window));
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    /* Numbers are written as `weft report` writes them, whatever the locale. */
    gtk_disable_setlocale();
    setlocale(LC_ALL, "");
    setlocale(LC_NUMERIC, "C");

    g_set_prgname("weft view");
    g_autoptr(GError) error = NULL;
    WeftOptions options = {0};
    g_auto(GStrv) files = parse(argv, &options, &error);
    g_autoptr(WeftApplication) application = weft_application_new(options);
    if (!files) {
        fprintf(stderr, "weft: %s\nRun `weft view --help` for the usage.\n", error->message);
        return EXIT_USAGE;
    }
    if (!gtk_init_check()) {
        fprintf(stderr,
                "weft: There is no display to open a window on.\n"
                "`weft report %s` prints the analysis in the terminal, and a recording can be "
                "copied to a desktop and viewed there.\n",
                files[0] ? files[0] : "FILE");
        return EXIT_FAILURE;
    }
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), files);
    return g_application_run(G_APPLICATION(application), 0, NULL);
}
