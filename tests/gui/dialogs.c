/* The ways in which a trace reaches the window: the choosers, drops, and recording. */
#include "gui/app/record/recording.h"
#include "tests/gui/driver.h"
#include "tests/gui/fixtures.h"
#include "tests/live/support.h"

#include <unistd.h>

#define NOBODY 65534

static bool is_chosen(GtkFileChooser *chooser, GFile *wanted)
{
    g_autoptr(GFile) file = gtk_file_chooser_get_file(chooser);
    return file && g_file_equal(file, wanted);
}

static bool is_in_folder(GtkFileChooser *chooser, GFile *wanted)
{
    g_autoptr(GFile) folder = gtk_file_chooser_get_current_folder(chooser);
    return folder && g_file_equal(folder, wanted);
}

static void choose(const char *path)
{
    gui_wait_until(gui_find("GtkFileChooserDialog", 0) != NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(gui_find("GtkFileChooserDialog", 0));
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFile) folder = g_file_get_parent(file);
    gui_wait_until(is_in_folder(chooser, folder));
    g_assert_true(gtk_file_chooser_set_file(chooser, file, NULL));
    gui_wait_until(is_chosen(chooser, file));
    gtk_dialog_response(GTK_DIALOG(chooser), GTK_RESPONSE_ACCEPT);
}

static void save_as(Gui *gui, const char *action, const char *name)
{
    gtk_widget_activate_action(GTK_WIDGET(gui->window), action, NULL);
    gui_wait_until(gui_find("GtkFileChooserDialog", 0) != NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(gui_find("GtkFileChooserDialog", 0));
    g_autoptr(GFile) file = g_file_new_for_path(test_folder_path(gui->folder, name));
    g_autoptr(GFile) folder = g_file_get_parent(file);
    gui_wait_until(is_in_folder(chooser, folder));
    gtk_file_chooser_set_current_name(chooser, name);
    gui_wait_until(is_chosen(chooser, file));
    gtk_dialog_response(GTK_DIALOG(chooser), GTK_RESPONSE_ACCEPT);
}

static bool drop(Gui *gui, const char *const *uris)
{
    g_autoslist(GFile) files = NULL;
    for (; *uris; uris++)
        files = g_slist_append(files, g_file_new_for_commandline_arg(*uris));
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_set_boxed(g_value_init(&value, GDK_TYPE_FILE_LIST), files);

    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(GTK_WIDGET(gui->window));
    gboolean is_taken = false;
    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_DROP_TARGET(controller))
            g_signal_emit_by_name(controller, "drop", &value, 0.0, 0.0, &is_taken);
    }
    return is_taken;
}

static void test_choose_and_drop(Gui *gui)
{
    const char *base = test_folder_path(gui->folder, "base.txt");
    const char *other = test_folder_path(gui->folder, "other.txt");
    fixture_write_ping_pong(base, 100);
    fixture_write_ping_pong(other, 200);
    g_assert_cmpint(chdir(gui->folder->path), ==, 0);
    gui_do("key ctrl+o");
    choose(base);
    gui_wait_until(gui_shows("\nbase.txt\nftrace"));

    g_assert_cmpint(chdir("/"), ==, 0);
    save_as(gui, "win.export-selection", "part.csv");
    gui_wait_until(gui_shows("\nExported part.csv\n"));
    gtk_widget_activate_action(GTK_WIDGET(gui->window), "win.compare", NULL);
    choose(other);
    gui_wait_until(gui_find("WeftCompareView", 0) != NULL);
    g_assert_cmpstr(gui_state(gui)->document->path, ==, other);

    g_assert_false(drop(gui, ARGS(base, other, base)));
    gui_wait_until(gui_shows("Drop one local file, or two to compare"));
    g_assert_true(drop(gui, ARGS(other)));
    gui_wait_until(gui_shows("\nother.txt\nftrace"));
    g_assert_true(drop(gui, ARGS(other, base)));
    gui_wait_until(gui_find("WeftCompareView", 0) != NULL);
    g_assert_cmpstr(gui_state(gui)->document->path, ==, base);
}

/* The chooser of GTK 4.8 leaks on GIO's threads, where no suppression can tell it from our code. */
static void choose_and_drop(void)
{
    g_autofree char *options = g_strdup(g_getenv("ASAN_OPTIONS"));
    g_setenv("ASAN_OPTIONS", "detect_leaks=0", true);
    gui_run_test(test_choose_and_drop);
    g_setenv("ASAN_OPTIONS", options ? options : "", true);
}

static void open_record_dialog(Gui *gui)
{
    g_assert_cmpint(chdir(gui->folder->path), ==, 0);
    gui_do("key ctrl+r");
    gui_wait_until(gui_shows("Start Recording"));
    gui_focus_window();
}

static void stop_and_see_sleep(Gui *gui)
{
    gui_wait_until(gui_shows("\nRecording: "));
    gui_click_text("Stop");
    gui_wait_until(weft_main_window_session(gui->window) && gui_shows("The time of sleep ("));
}

static void test_record_command(Gui *gui)
{
    open_record_dialog(gui);
    gui_do("type --delay 0 '~/no-such-program'");
    gui_do("key Return");
    g_autofree char *expanded = g_build_filename(g_get_home_dir(), "no-such-program", NULL);
    gui_wait_until(gui_shows("Start Recording") && gui_shows(expanded));

    gui_do("key ctrl+a type --delay 0 'sleep 600'");
    gui_do("key Return");
    stop_and_see_sleep(gui);
}

static void test_record_process(Gui *gui)
{
    g_autofree char *seconds = g_strdup_printf("90.%d1", getpid());
    g_autoptr(GSubprocess) sleeper = g_subprocess_new(0, NULL, "sleep", seconds, NULL);
    open_record_dialog(gui);
    gui_click_text("A Running Process");
    gui_wait_until(gui_shows("\nCPU Time\n"));
    gui_do("key Return");
    gui_wait_until(gui_shows("Choose a process first."));

    gui_do("type --delay 0 %s", seconds);
    g_autofree char *row =
        g_strdup_printf("\nCommand\nsleep\n%s\n1\n", g_subprocess_get_identifier(sleeper));
    gui_wait_until(gui_shows(row));
    gui_do("key Return");
    stop_and_see_sleep(gui);
    g_subprocess_force_exit(sleeper);
}

static void start_study(const char *command)
{
    gui_do("key ctrl+a type --delay 0 \"%s\"", command);
    gui_do("key Return");
}

/* The script fails without an argument, never ends with 3 threads, and otherwise only prints. */
static void test_study(Gui *gui)
{
    g_assert_true(
        g_file_set_contents(test_folder_path(gui->folder, "job"),
                            "[ $1 ] || { printf '1%%\\r\\033[31m<b>no count\\n' >&2; exit 7; }\n"
                            "echo working with $1; [ $1 != 3 ] || exec sleep 600\n",
                            -1, NULL));
    open_record_dialog(gui);
    start_study("sh job");
    gui_wait_until(gui_shows("\nThe command failed with status 7\n<b>no count\n"));
    gui_focus_window();
    g_assert_false(gui_shows("Nothing stands out"));

    open_record_dialog(gui);
    gui_do("key Up");
    gui_click_text("A Scaling Study");
    gui_do("key Return");
    gui_wait_until(gui_shows("failed with status 7 when run with 1 thread") &&
                   gui_shows("\n<b>no count\n"));
    start_study("sh job 3");
    gui_wait_until(gui_shows("\nworking with 3\n"));
    gui_click_text("Cancel");
    gui_wait_until(gui_shows("\nThe study was cancelled.\n"));

    gui_do("key Tab Tab type --delay 0 1,2");
    gui_do("key Tab 1");
    gui_do("key shift+Tab shift+Tab shift+Tab");
    start_study("sh job {threads}");
    gui_wait_until(gui_find("WeftCompareView", 0) != NULL);
    gtk_widget_activate_action(GTK_WIDGET(gui->window), "win.output", NULL);
    gui_wait_until(gui_shows("\nworking with 2\nweft: Run 4 of 4, 2 threads"));
}

static void study(void)
{
    if (live_can_record())
        gui_run_test(test_study);
}

/* Weft's lines come in pieces, and in the middle of the command's. */
static void test_transcript(void)
{
    static const char printed[] =
        "half weft-status: elapsed_ns=5 bytes=6 samples=7\nline\0\xff\n"
        "...weft: Run 2 of 8, 1 thread\nweft: It broke.\nRun `weft scale --help`.\n";
    WeftTranscript transcript;
    weft_transcript_init(&transcript);
    for (size_t i = 0; i + 1 < sizeof printed; i++)
        weft_transcript_add(&transcript, printed + i, 1);
    g_autofree char *text = weft_transcript_text(&transcript);
    g_autofree char *problem = weft_transcript_problem(&transcript);
    g_assert_true(g_str_has_prefix(text, "half line\xef\xbf\xbd\xef\xbf\xbd\n...weft: Run 2"));
    g_assert_cmpstr(problem, ==, "It broke.");
    assert_same_bytes(&transcript.progress, sizeof(WeftProgress), (&(WeftProgress){5, 7, 6, 2, 8}),
                      sizeof(WeftProgress));

    g_autofree char *flood = g_strnfill(1 << 20, 'y');
    weft_transcript_add(&transcript, flood, strlen(flood));
    weft_transcript_add(&transcript, "\nlast", 5);
    g_autofree char *end = weft_transcript_text(&transcript);
    g_assert_true(g_str_has_prefix(end, "(Earlier output") && g_str_has_suffix(end, "y…\nlast"));
    weft_transcript_deinit(&transcript);
}

static void record_command(void)
{
    if (live_can_record())
        gui_run_test(test_record_command);
}

static void record_process(void)
{
    if (live_can_record())
        gui_run_test(test_record_process);
}

static void on_done(void *outcome, const char *problem)
{
    *(char **)outcome = g_strdup(problem ? problem : "written");
}

/* Records with a script in place of pkexec, and returns what the dialog would be told. */
static char *record_through(TestFolder *folder, const char *script)
{
    g_autofree char *text = g_strconcat("#!/bin/sh\n", script, NULL);
    g_assert_true(
        g_file_set_contents_full(test_folder_path(folder, "pkexec"), text, -1, 0, 0755, NULL));
    g_assert_true(
        g_file_set_contents_full(test_folder_path(folder, "weft"), "", -1, 0, 0755, NULL));
    g_assert_true(weft_recording_asks_for_root());
    char *outcome = NULL;
    WeftRecording *recording = weft_recording_start(
        false, ARGS("--", "app", "two words"), "/project", test_folder_path(folder, "out.weft"),
        (WeftRecordingListener){NULL, on_done, &outcome}, NULL);
    weft_recording_stop(recording);
    while (!outcome)
        g_main_context_iteration(NULL, true);
    weft_recording_destroy(recording);
    return outcome;
}

static void test_pkexec(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    const uid_t user = geteuid();
    if (user == 0)
        g_assert_cmpint(seteuid(NOBODY), ==, 0);
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autofree char *path = g_strconcat(folder->path, ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);

    g_autofree char *dismissed = record_through(folder, "exit 126");
    assert_contains(dismissed, "permission, which was not given");
    g_autofree char *failed = record_through(folder, "echo 'weft: Cannot go on.' >&2; exit 1");
    g_assert_cmpstr(failed, ==, "Cannot go on.");
    /* The status is that of the recorded command, and may be one that pkexec uses too. */
    g_autofree char *written =
        record_through(folder, "read -r stop; printf '%s|' \"$@\" >\"$5\"; exit 127");
    g_assert_cmpstr(written, ==, "written");
    g_autofree char *arguments = NULL;
    g_assert_true(
        g_file_get_contents(test_folder_path(folder, "out.weft"), &arguments, NULL, NULL));
    assert_contains(arguments, "/weft|record|-o|/");
    assert_contains(arguments, "|--directory|/project|");
    g_assert_true(g_str_has_suffix(arguments, "|--|app|two words|"));
    g_assert_cmpint(seteuid(user), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dialogs/choose-and-drop", choose_and_drop);
    g_test_add_func("/dialogs/record-command", record_command);
    g_test_add_func("/dialogs/record-process", record_process);
    g_test_add_func("/dialogs/study", study);
    g_test_add_func("/dialogs/transcript", test_transcript);
    g_test_add_func("/dialogs/pkexec", test_pkexec);
    return g_test_run();
}
