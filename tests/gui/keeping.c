/* What the real window keeps and tells: notes, the view, exports, banners, and the way back to a
 * comparison. */
#include "analysis/export/export.h"
#include "gui/app/export/exports.h"
#include "gui/app/picture.h"
#include "gui/timeline/canvas.h"
#include "gui/widgets/labels.h"
#include "tests/gui/driver.h"
#include "tests/gui/fixtures.h"

#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#define TURN(turn) AT((turn)*CONVOY_TURN_US + CONVOY_TURN_US / 2)

/* Takes the trace. */
static const char *save(Gui *gui, const char *name, WeftTrace *trace)
{
    const char *path = test_folder_path(gui->folder, name);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_assert_true(weft_export_to_file(weft_export_find_format("weft"),
                                      &(WeftExport){.scope = scope, .is_private = true}, path,
                                      NULL));
    weft_trace_destroy(trace);
    return path;
}

static const WeftNotebookState *book(const Gui *gui)
{
    return weft_notebook_state(weft_main_window_notebook(gui->window));
}

static const WeftNote *note(const Gui *gui, guint index)
{
    return &g_array_index(book(gui)->notes, WeftNote, index);
}

static void await_trace(Gui *gui)
{
    gui_wait_until(weft_main_window_session(gui->window) && !book(gui)->is_busy);
    gui_settle();
}

static void open_path(Gui *gui, const char *path)
{
    weft_main_window_open(gui->window, ARGS(path));
    await_trace(gui);
}

static void name_note(const char *key, const char *name)
{
    gui_do("key %s", key);
    gui_wait_until(gui_find("WeftNoteEditor", 0) != NULL);
    gui_do("type --delay 0 '%s'", name);
    gui_do("key Return");
    gui_wait_until(gui_find("WeftNoteEditor", 0) == NULL);
}

static bool is_private(const char *path)
{
    GStatBuf status;
    g_assert_cmpint(g_stat(path, &status), ==, 0);
    return (status.st_mode & 077) == 0;
}

static void make_notes(Gui *gui)
{
    const GuiPoint instant = gui_point(0, TURN(2));
    gui_do("mousemove %d %d", instant.x, instant.y);
    name_note("ctrl+d", "<b>");
    g_assert_cmpint(note(gui, 0)->start, ==, note(gui, 0)->end);
    g_assert_cmpint(llabs(AT(0) + note(gui, 0)->start - TURN(2)), <, US(500));
    gui_drag(gui_point(0, TURN(8)), gui_point(0, TURN(10)));
    const WeftRange range = gui_state(gui)->selection;
    name_note("ctrl+d", "rng");
    gui_click(gui_point(1, TURN(17)));
    name_note("ctrl+d", "spn");
    g_assert_cmpint(note(gui, 2)->tid, ==, CONVOY_TID + 1);
    g_assert_cmpint(note(gui, 2)->start, ==, US(17 * CONVOY_TURN_US));

    gui_do("key Escape bracketleft");
    assert_same_bytes(&gui_state(gui)->selection, sizeof range, &range, sizeof range);
    name_note("F2", "range");
    gui_do("key 0");
    GtkWidget *strip = gui_find("WeftNoteStrip", 0);
    gui_click((GuiPoint){gui_point(1, TURN(17)).x, gui_point_in(strip, 0, 10).y});
    g_assert_cmpuint(gui_state(gui)->span.thread, ==, 1);

    gui_do("key ctrl+b");
    gui_wait_until(gui_shows("\n<b>\nat 0.02") && gui_shows("\nrange\n") &&
                   gui_shows("(10.0 ms) in worker (101)\n"));
    gui_do("key Delete");
    gui_wait_until(book(gui)->notes->len == 2);
    gui_do("key Return");
    gui_wait_until(!gui_find("WeftNoteList", 0) && book(gui)->current == 1);
    gui_click_text("Undo");
    gui_wait_until(book(gui)->stored.notes->len == 3);
}

static void check_exports(Gui *gui)
{
    const char *page = test_folder_path(gui->folder, "page.html");
    const char *shared = test_folder_path(gui->folder, "shared.weft");
    const char *picture = test_folder_path(gui->folder, "view.png");
    g_assert_true(g_file_set_contents(picture, "public", -1, NULL));
    g_assert_true(weft_picture_save(gui_find("WeftNoteStrip", 0), picture, NULL));
    weft_exports_page(gui->window, page);
    gui_wait_until(gui_shows("\nExported page.html\n"));
    weft_exports_scrubbed(gui->window, shared);
    gui_wait_until(gui_shows("\nExported shared.weft, without your notes\n"));
    g_autofree char *html = NULL;
    g_assert_true(g_file_get_contents(page, &html, NULL, NULL));
    assert_contains(html, "<strong>&lt;b&gt;</strong>");
    g_assert_true(is_private(picture) && is_private(page) && !is_private(shared));

    const char *part = test_folder_path(gui->folder, "part.weft");
    const int64_t length = weft_range_length(gui_state(gui)->selection);
    weft_exports_selection(gui->window, part);
    gui_wait_until(gui_shows("\nExported part.weft\n"));
    open_path(gui, part);
    g_assert_cmpint(weft_range_length(gui_state(gui)->trace->range), ==, length);
    g_assert_cmpuint(book(gui)->notes->len, ==, 1);
    g_assert_cmpint(note(gui, 0)->end, ==, length);
}

static void test_notes(Gui *gui)
{
    umask(022);
    const char *path = save(gui, "app.weft", fixture_convoy(4));
    open_path(gui, path);
    make_notes(gui);
    g_assert_true(is_private(test_folder_path(gui->folder, "app.weft.notes")));
    gui_click(gui_point(2, TURN(9)));
    gui_do("key shift+p l shift+p shift+b alt+2");
    const WeftSessionState left = *gui_state(gui);
    check_exports(gui);

    open_path(gui, path);
    const WeftSessionState *state = gui_state(gui);
    assert_same_bytes(&state->view, sizeof left.view, &left.view, sizeof left.view);
    assert_same_bytes(&state->selection, sizeof left.selection, &left.selection,
                      sizeof left.selection);
    assert_same_bytes(&state->span, sizeof left.span, &left.span, sizeof left.span);
    assert_same_bytes(state->markers, sizeof left.markers, left.markers, sizeof left.markers);
    const WeftLanes *lanes = &WEFT_CANVAS(gui_find("WeftCanvas", 0))->lanes;
    g_assert_cmpuint(lanes->locks[state->trace->threads[2].waits->lock].row, ==, 1);
    g_assert_cmpuint(lanes->threads[2].row, ==, 2);
    g_assert_true(gui_shows("\nMigrations\n"));

    /* As another window would. */
    g_autoptr(GArray) first = weft_notes_create();
    weft_notes_add(first, note(gui, 0));
    g_assert_true(weft_note_store_change(state->document->store, first, NULL, NULL));
    gui_wait_until(book(gui)->notes->len == 2);

    /* The window is otherwise given the range on its command line. */
    WeftLoadArguments *arguments =
        (WeftLoadArguments *)&weft_application_options(gui->application)->load;
    *arguments = (WeftLoadArguments){.from = 0.15, .to = 0.2};
    weft_main_window_open_as_asked(gui->window, ARGS(path));
    await_trace(gui);
    g_assert_true(gui_shows("\nOnly the part from 0.1500 s to 0.2000 s is open\n"));
    g_assert_cmpint(gui_state(gui)->view.from, ==, AT(150000));
    gui_do("key bracketright");
    g_assert_cmpstr(note(gui, book(gui)->current)->name, ==, "spn");
    weft_session_search(weft_main_window_session(gui->window), "parse_entry", (WeftSubject){0});
    gui_wait_until(gui_state(gui)->search != NULL);
    g_assert_cmpuint(gui_state(gui)->search->matches->len, <, CONVOY_TURNS / 3);

    WeftTrace *failed = fixture_convoy(1);
    failed->end.exit_status = 139;
    save(gui, "app.weft", failed);
    gui_click_text("Open All");
    gui_wait_until(gui_shows("\nAn earlier recording with this name had 2 notes\n") &&
                   !gui_has_working_panel());
    g_assert_true(gui_shows("\nThe command failed with status 139, which stands for SIGSEGV"));
    g_assert_false(gui_shows("Nothing stands out"));
    g_assert_cmpint(weft_range_length(gui_state(gui)->selection), ==, 0);
    gui_click_text("Copy Them Here");
    gui_wait_until(book(gui)->stored.notes->len == 2);

    g_assert_true(
        g_file_set_contents(test_folder_path(gui->folder, "app.weft.notes"), "{", -1, NULL));
    gui_wait_until(gui_shows("app.weft.notes is not valid JSON"));
}

static void test_comparison(Gui *gui)
{
    const char *one = test_folder_path(gui->folder, "one.weft");
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_assert_true(
        g_file_get_contents(WEFT_SOURCE_DIR "/traces/pipeline.weft", &bytes, &size, NULL));
    g_assert_true(g_file_set_contents(one, bytes, (gssize)size - 10, NULL));
    open_path(gui, one);
    g_assert_true(gui_shows("\nThe end of this file is missing\nWhatever happened after "));

    gui_show(gui, fixture_convoy(1), fixture_convoy(4));
    g_assert_cmpint(gui_state(gui)->profile, ==, WEFT_PROFILE_WAITING);
    weft_session_set_target(weft_main_window_session(gui->window),
                            gui_state(gui)->trace->threads[0].process);
    gui_wait_until(gui_state(gui)->document->original != NULL);
    const char *page = test_folder_path(gui->folder, "study.html");
    weft_exports_page(gui->window, page);
    gui_wait_until(gui_shows("\nExported study.html\n"));
    g_autofree char *html = NULL;
    g_assert_true(g_file_get_contents(page, &html, NULL, NULL));
    assert_contains(html, "<ol id=\"findings\">");

    gui_click_text("Lock contention on cache_mutex");
    gui_wait_until(gui_shows("Highlighting cache_mutex"));
    const WeftRange evidence = gui_state(gui)->view;
    gui_do("key f alt+Left");
    g_assert_false(weft_main_window_shows_comparison(gui->window));
    gui_do("key alt+Left");
    g_assert_true(weft_main_window_shows_comparison(gui->window));
    gui_do("key alt+Right");
    g_assert_false(weft_main_window_shows_comparison(gui->window));
    assert_same_bytes(&gui_state(gui)->view, sizeof evidence, &evidence, sizeof evidence);
}

static void test_message_with_a_path(void)
{
    g_autofree char *sentence = weft_label_sentence("Cannot write /bad\xff/`x`.");
    g_assert_cmpstr(sentence, ==, "Cannot write /bad\uFFFD/“x”.");
}

static void test_usage(void)
{
    g_autoptr(TestRun) run = test_run(ARGS("env", "-u", "SUDO_UID", "ASAN_OPTIONS=detect_leaks=0",
                                           (WEFT_PROGRAM), "view", "--to", "1", "a", "b"));
    g_assert_cmpint(run->status, ==, 2);
    assert_contains(run->err, "--from and --to choose a part of one trace");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gui_add_test("/keeping/notes", test_notes);
    gui_add_test("/keeping/comparison", test_comparison);
    g_test_add_func("/keeping/message-with-a-path", test_message_with_a_path);
    g_test_add_func("/keeping/usage", test_usage);
    return g_test_run();
}
