/* Notes: how they are stored, that they are never lost, and what exports make of them. */
#include "analysis/import/load.h"
#include "analysis/notes/store.h"
#include "tests/unit/export/fixtures.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#define NOBODY 65534
#define MS INT64_C(1000000)
#define NO_TID WEFT_NO_NOTE_TID
#define HOSTILE "</script><b>&\"\\ é"

typedef struct {
    TestFolder *folder;
    WeftTrace *trace;
    const char *path;
    const char *notes_path;
    WeftNoteStore *store;
} Setting;

static void record(Setting *setting, WeftTrace *trace)
{
    g_clear_pointer(&setting->trace, weft_trace_destroy);
    g_clear_pointer(&setting->store, weft_note_store_destroy);
    setting->trace = trace;
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_assert_true(weft_export_to_file(weft_export_find_format("weft"),
                                      &(WeftExport){.scope = scope}, setting->path, NULL));
    setting->store = weft_note_store_create(setting->path, trace);
}

static void set_up(Setting *setting, G_GNUC_UNUSED const void *data)
{
    setting->folder = test_folder_create();
    setting->path = test_folder_path(setting->folder, "app.weft");
    setting->notes_path = test_folder_path(setting->folder, "app.weft.notes");
    record(setting, fixture_convoy());
}

static void tear_down(Setting *setting, G_GNUC_UNUSED const void *data)
{
    weft_note_store_destroy(setting->store);
    weft_trace_destroy(setting->trace);
    test_folder_destroy(setting->folder);
}

static bool try_change(const WeftNoteStore *store, const WeftNote *old, const WeftNote *new)
{
    g_autoptr(GArray) removed = weft_notes_create();
    g_autoptr(GArray) added = weft_notes_create();
    if (old)
        weft_notes_add(removed, old);
    if (new)
        weft_notes_add(added, new);
    return weft_note_store_change(store, removed, added, NULL);
}

#define NOTE(name, from, to, tid) (&(WeftNote){(char *)(name), (from)*MS, (to)*MS, tid})
#define INSTANT(name, time) NOTE(name, time, time, NO_TID)
#define change(store, old, new) g_assert_true(try_change(store, old, new))

/* "a@1-2/7 b@3 spare problem", with times in milliseconds. */
static char *describe(const WeftNoteStore *store)
{
    g_auto(WeftNotesFound) found;
    weft_note_store_read(store, &found);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < found.notes->len; i++) {
        const WeftNote *note = &g_array_index(found.notes, WeftNote, i);
        g_string_append_printf(text, "%s@%" PRId64, note->name, note->start / MS);
        if (note->end > note->start)
            g_string_append_printf(text, "-%" PRId64, note->end / MS);
        if (note->tid != NO_TID)
            g_string_append_printf(text, "/%d", note->tid);
        g_string_append_c(text, ' ');
    }
    g_string_append(text, found.has_spare ? "spare " : "");
    g_string_append(text, found.problem ? "problem" : "");
    return g_strchomp(g_string_free(text, false));
}

#define assert_notes(store, expected)                                                              \
    do {                                                                                           \
        g_autofree char *described = describe(store);                                              \
        g_assert_cmpstr(described, ==, expected);                                                  \
    } while (0)

static char *read_text(const char *path)
{
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static unsigned mode_of(const char *path)
{
    GStatBuf status;
    g_assert_cmpint(g_stat(path, &status), ==, 0);
    return status.st_mode & 0777;
}

static void test_changes(Setting *setting, G_GNUC_UNUSED const void *data)
{
    assert_notes(setting->store, "");
    g_assert_false(g_file_test(setting->notes_path, G_FILE_TEST_EXISTS));
    change(setting->store, NULL, NOTE(HOSTILE, 20, 30, 7));
    change(setting->store, NULL, INSTANT("a", 5));
    change(setting->store, NULL, INSTANT("a", 5));
    change(setting->store, NULL, INSTANT("gone", 6));
    change(setting->store, INSTANT("a", 5), INSTANT("b", 5));
    change(setting->store, INSTANT("gone", 6), NULL);
    assert_notes(setting->store, "b@5 " HOSTILE "@20-30/7");
    g_assert_cmpuint(mode_of(setting->notes_path), ==, 0644);

    const char *link = test_folder_path(setting->folder, "latest");
    g_assert_cmpint(symlink("app.weft", link), ==, 0);
    g_autoptr(WeftNoteStore) linked = weft_note_store_create(link, setting->trace);
    g_chmod(setting->path, 0640);
    change(linked, NOTE(HOSTILE, 20, 30, 7), NULL);
    assert_notes(setting->store, "b@5");
    g_assert_cmpuint(mode_of(setting->notes_path), ==, 0600);
}

static void test_recorded_again(Setting *setting, G_GNUC_UNUSED const void *data)
{
    g_autoptr(WeftNoteStore) old_window = weft_note_store_create(setting->path, setting->trace);
    change(old_window, NULL, INSTANT("old", 1));
    record(setting, fixture_real_time());
    g_auto(WeftNotesFound) found;
    weft_note_store_read(setting->store, &found);
    g_assert_cmpuint(found.notes->len, ==, 0);
    g_assert_cmpuint(found.earlier->len, ==, 1);
    change(setting->store, NULL, INSTANT("new", 2));
    change(old_window, NULL, INSTANT("late", 3));
    assert_notes(setting->store, "new@2");
    record(setting, fixture_convoy());
    assert_notes(setting->store, "old@1 late@3");
}

enum {
    WINDOWS = 3,
    NOTES_EACH = 5
};

static void *add_many(void *data)
{
    static int count;
    for (int i = 0; i < NOTES_EACH; i++) {
        const int time = g_atomic_int_add(&count, 1);
        change(data, NULL, INSTANT("n", time));
    }
    return NULL;
}

static void test_windows(Setting *setting, G_GNUC_UNUSED const void *data)
{
    GThread *windows[WINDOWS];
    for (int i = 0; i < WINDOWS; i++)
        windows[i] = g_thread_new("window", add_many, setting->store);
    for (int i = 0; i < WINDOWS; i++)
        g_thread_join(windows[i]);
    g_auto(WeftNotesFound) found;
    weft_note_store_read(setting->store, &found);
    g_assert_cmpuint(found.notes->len, ==, (guint)WINDOWS * NOTES_EACH);

    change(setting->store, INSTANT("n", 0), INSTANT("mine", 0));
    change(setting->store, INSTANT("n", 0), INSTANT("yours", 0));
    g_autofree char *both = describe(setting->store);
    g_assert_true(g_str_has_prefix(both, "mine@0 yours@0 n@1 "));
}

static void test_by_hand(Setting *setting, G_GNUC_UNUSED const void *data)
{
    g_assert_true(g_file_set_contents(
        setting->notes_path,
        "\xef\xbb\xbf{\"version\": 1, \"by\": \"a/b#c\",\r\n\"recordings\": [{\"notes\": [\r\n"
        "{\"name\": \"a\\u0007\", \"start_ns\": 1.5e7, \"end_ns\": null, \"colour\": \"red\"},\r\n"
        "{\"name\": \"backwards\", \"start_ns\": 9, \"end_ns\": 2}, 7, {\"name\": \"no time\"},\r\n"
        "{\"name\": \"never\", \"start_ns\": 9000000000000000000}]}]}\r\n",
        -1, NULL));
    assert_notes(setting->store, "a\xef\xbf\xbd@15 problem");
    change(setting->store, NULL, INSTANT("b", 16));
    assert_notes(setting->store, "a\xef\xbf\xbd@15 b@16 problem");
    g_autofree char *text = read_text(setting->notes_path);
    for (const char *const *kept =
             ARGS("a/b#c", "red", "backwards", "no time", "never", setting->store->fingerprint);
         *kept; kept++)
        assert_contains(text, *kept);

    g_assert_true(g_file_set_contents(
        setting->notes_path, "{\"version\": 1, \"x\": 1e30, \"recordings\": []}", -1, NULL));
    change(setting->store, NULL, INSTANT("c", 17));
    g_autofree char *readable = describe(setting->store);
    g_assert_true(g_str_has_prefix(readable, "c@17") && !strstr(readable, "problem"));
}

static void test_damaged(Setting *setting, G_GNUC_UNUSED const void *data)
{
    change(setting->store, NULL, INSTANT("a", 1));
    g_autofree char *sound = read_text(setting->notes_path);
    g_autofree char *cut = g_strndup(sound, strlen(sound) / 2);
    g_autofree char *twice = g_strconcat(sound, sound, NULL);
    g_autofree char *commented = g_strconcat("/* mine */", sound, NULL);
    g_autofree char *deep = g_strnfill(500000, '[');
    g_autofree char *huge = g_strnfill(2 << 20, ' ');
    for (const char *const *text =
             ARGS(cut, twice, commented, deep, huge, "my own notes", "[]", "{\"version\": 1}",
                  "{\"version\": 2, \"recordings\": []}", "{\"version\": 1, \"recordings\": [3]}",
                  "{\"version\": 1, \"recordings\": [], \"x\": \"\xff\"}");
         *text; text++) {
        g_assert_true(g_file_set_contents_full(setting->notes_path, *text, -1,
                                               G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
        change(setting->store, NULL, INSTANT("b", 2));
        assert_notes(setting->store, "b@2 spare problem");
        g_autofree char *after = read_text(setting->notes_path);
        g_assert_true(g_str_equal(after, *text));
    }
    g_assert_true(g_file_set_contents(setting->notes_path, sound, -1, NULL));
    assert_notes(setting->store, "a@1 b@2 spare");
    change(setting->store, NULL, INSTANT("c", 3));
    assert_notes(setting->store, "a@1 b@2 c@3");
    g_assert_false(g_file_test(setting->store->spare_path, G_FILE_TEST_EXISTS));
}

static void test_read_only(Setting *setting, G_GNUC_UNUSED const void *data)
{
    g_autoptr(TestFolder) home = test_folder_create();
    g_free(setting->store->spare_path);
    setting->store->spare_path = g_build_filename(home->path, "weft", "spare.notes", NULL);
    change(setting->store, NULL, INSTANT("a", 1));
    change(setting->store, NULL, INSTANT("b", 2));
    const uid_t user = geteuid();
    g_chmod(setting->folder->path, 0555);
    g_chmod(home->path, 0555);
    g_assert_cmpint(seteuid(user == 0 ? NOBODY : user), ==, 0);
    g_assert_false(try_change(setting->store, NULL, INSTANT("nowhere", 9)));
    g_assert_cmpint(seteuid(user), ==, 0);

    g_chmod(home->path, 0777);
    g_assert_cmpint(seteuid(user == 0 ? NOBODY : user), ==, 0);
    change(setting->store, INSTANT("a", 1), INSTANT("renamed", 1));
    change(setting->store, INSTANT("b", 2), NULL);
    assert_notes(setting->store, "renamed@1 spare");
    change(setting->store, NULL, INSTANT("b", 2));
    g_assert_cmpint(seteuid(user), ==, 0);
    g_assert_cmpuint(mode_of(setting->store->spare_path), ==, 0600);

    g_chmod(setting->folder->path, 0700);
    change(setting->store, NULL, INSTANT("c", 3));
    assert_notes(setting->store, "renamed@1 b@2 c@3");
}

static void add_samples(const Setting *setting)
{
    change(setting->store, NULL, INSTANT("before", 5));
    change(setting->store, NULL, NOTE(HOSTILE, 10, 40, NO_TID));
    change(setting->store, NULL, NOTE("crossing", 30, 90, setting->trace->threads[0].tid));
    change(setting->store, NULL, INSTANT("inside", 50));
}

static void test_formats(Setting *setting, G_GNUC_UNUSED const void *data)
{
    add_samples(setting);
    g_auto(WeftNotesFound) found;
    weft_note_store_read(setting->store, &found);
    g_autoptr(WeftScope) scope = weft_scope_create(setting->trace);
    g_assert_true(weft_scope_choose_seconds(scope, 0.02, 0.06, NULL));
    const WeftExport request = {.scope = scope, .notes = found.notes};

    g_autoptr(GBytes) page = fixture_export("html", request);
    const char *html = g_bytes_get_data(page, NULL);
    assert_contains(html, "<strong>&lt;/script&gt;&lt;b&gt;&amp;&quot;\\ é</strong> <span "
                          "class=\"note\">0.020 s to 0.040 s (20.0 ms)<");
    g_assert_null(strstr(html, "<strong>before"));

    g_autoptr(GBytes) json = fixture_export("perfetto", request);
    g_autoptr(JsonNode) root = json_from_string(g_bytes_get_data(json, NULL), NULL);
    JsonArray *events = json_object_get_array_member(json_node_get_object(root), "traceEvents");
    g_autoptr(GString) slices = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(events); i++) {
        JsonObject *event = json_array_get_object_element(events, i);
        if (g_str_equal(json_object_get_string_member_with_default(event, "cat", ""), "note"))
            g_string_append_printf(slices, "%s %g+%g row %d;",
                                   json_object_get_string_member(event, "name"),
                                   json_object_get_double_member(event, "ts"),
                                   json_object_get_double_member_with_default(event, "dur", 0),
                                   (int)(json_object_get_int_member(event, "tid") -
                                         json_object_get_int_member(event, "pid")));
    }
    g_assert_cmpstr(slices->str, ==,
                    HOSTILE " 20000+20000 row 0;crossing 30000+30000 row 1;inside 50000+0 row 0;");

    g_autoptr(GBytes) proto = fixture_export("pftrace", request);
    g_assert_nonnull(
        memmem(g_bytes_get_data(proto, NULL), g_bytes_get_size(proto), HOSTILE, strlen(HOSTILE)));
    g_autoptr(WeftTrace) back = fixture_load(proto);
    g_assert_cmpuint(back->zones.rows->len, ==, 0);
}

static void run_export(const char *const *arguments)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 0);
}

static void test_command(Setting *setting, G_GNUC_UNUSED const void *data)
{
    add_samples(setting);
    g_chmod(setting->notes_path, 0600);
    const char *part = test_folder_path(setting->folder, "part.weft");
    run_export(ARGS("export", "--from", "20ms", "--to", "60ms", "-o", part, setting->path));
    g_autoptr(WeftTrace) trace = weft_trace_load(part, NULL, NULL);
    g_assert_cmpint(trace->range.from, ==, setting->trace->range.from + 20 * MS);
    g_autoptr(WeftNoteStore) store = weft_note_store_create(part, trace);
    g_autofree char *expected = g_strdup_printf("%s@0-20 crossing@10-40/%d inside@30", HOSTILE,
                                                setting->trace->threads[0].tid);
    assert_notes(store, expected);
    g_assert_cmpuint(mode_of(store->path), ==, 0600);

    const char *shared = test_folder_path(setting->folder, "shared.weft");
    run_export(ARGS("export", "--scrub", "-o", shared, setting->path));
    run_export(ARGS("export", "--no-notes", "-o", shared, setting->path));
    g_assert_false(
        g_file_test(test_folder_path(setting->folder, "shared.weft.notes"), G_FILE_TEST_EXISTS));

    g_assert_true(g_file_set_contents(setting->notes_path, "{\n\"version\": 1\n\"recordings\": []}",
                                      -1, NULL));
    g_autoptr(TestRun) warned =
        test_run_weft(ARGS("export", "-f", "html", "-o", "-", setting->path));
    g_assert_cmpint(warned->status, ==, 0);
    assert_contains(warned->err, "app.weft.notes is not valid JSON (line 2:");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*test)(Setting *setting, const void *data);
    } tests[] = {
        {"/notes/changes", test_changes}, {"/notes/recorded-again", test_recorded_again},
        {"/notes/windows", test_windows}, {"/notes/by-hand", test_by_hand},
        {"/notes/damaged", test_damaged}, {"/notes/read-only", test_read_only},
        {"/notes/formats", test_formats}, {"/notes/command", test_command},
    };
    g_autoptr(TestFolder) home = test_folder_create();
    g_setenv("XDG_DATA_HOME", home->path, true);
    umask(022);
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, Setting, NULL, set_up, tests[i].test, tear_down);
    return g_test_run();
}
