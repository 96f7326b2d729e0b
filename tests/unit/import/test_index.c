/* The raw-event index, against the story itself and against libtracecmd. */
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

#include "tests/support/run.h"

#include <event-parse.h>
#include <trace-cmd.h>

typedef struct {
    const StoryEvent *events;
    uint64_t next;
    uint64_t end;
} Walk;

static bool check_event(const WeftEvent *event, void *data)
{
    Walk *walk = data;
    const StoryEvent *expected = &walk->events[walk->next];
    g_assert_cmpuint(event->number, ==, walk->next);
    g_assert_cmpint(event->sched.time, ==, expected->time);
    g_assert_cmpuint(event->sched.cpu, ==, expected->cpu);
    g_assert_cmpint(event->sched.tid, ==, expected->tid);
    if (expected->kind == STORY_SWITCH) {
        g_assert_cmpstr(event->name, ==, "sched_switch");
        g_assert_cmpint(event->sched.other_tid, ==, expected->other_tid);
        g_assert_true(event->format ? tep_find_field(event->format, "next_pid") != NULL
                                    : g_str_has_prefix(event->text.text, "prev_comm="));
    } else if (expected->kind == STORY_FUTEX_ENTER) {
        g_assert_cmphex(event->sched.address, ==, expected->value);
        g_assert_cmpint(event->sched.value, ==, STORY_FUTEX_OPERATION);
        g_assert_cmpuint(event->sched.expected, ==, STORY_FUTEX_VALUE);
    }
    return ++walk->next < walk->end;
}

static void check_index(const Story *story, GBytes *bytes)
{
    g_autoptr(WeftTrace) trace = check_load(bytes);
    g_bytes_unref(bytes);
    const WeftEvents *events = trace->events;
    const StoryEvent *expected = (const StoryEvent *)story->events->data;
    const uint64_t count = story->events->len;
    g_assert_cmpuint(events->count, ==, count);

    const uint64_t firsts[] = {0, 1, 2047, 4095, 4096, 8191, 8192, 9000, count - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        Walk walk = {expected, firsts[i], i % 4 == 0 ? UINT64_MAX : firsts[i] + 3};
        events->read(events, firsts[i], check_event, &walk);
        g_assert_cmpuint(walk.next, ==, MIN(walk.end, count));
        g_assert_cmpuint(events->find(events, expected[firsts[i]].time), ==, firsts[i]);
        g_assert_cmpuint(events->find(events, expected[firsts[i]].time + 1), ==, firsts[i] + 1);
    }
    g_assert_cmpuint(events->find(events, INT64_MIN), ==, 0);
}

static void test_every_form(void)
{
    g_autoptr(Story) story = story_create(8, 3, 10000);
    /* One CPU's stream ends before the later marks. */
    g_array_index(story->events, StoryEvent, 100).cpu = story->cpu_count++;
    check_index(story, story_as_text(story, &story_kernel, STORY_TEXT_KERNEL));
    check_index(story, story_as_text(story, &story_kernel, STORY_TEXT_LEGACY_HTML));
    check_index(story, story_as_dat(story, &story_kernel, &(StoryDat){.version = 6}));
    check_index(story,
                story_as_dat(story, &story_kernel, &(StoryDat){7, .codec = WEFT_CODEC_ZSTD}));
}

static bool compare_with_library(const WeftEvent *event, void *file)
{
    struct tep_record *record = tracecmd_read_data(file, (int)event->sched.cpu);
    g_assert_nonnull(record);
    g_assert_cmpint(event->sched.time, ==, (int64_t)record->ts);
    assert_same_bytes(event->data, event->size, record->data, (size_t)record->size);
    struct tep_handle *tep = tracecmd_get_tep(file);
    g_assert_cmpstr(event->name, ==, tep_find_event_by_record(tep, record)->name);
    g_assert_cmpint(event->sched.tid, ==, tep_data_pid(tep, record));
    tracecmd_free_record(record);
    return true;
}

static void test_against_libtracecmd(void)
{
    g_autoptr(Story) story = story_create(9, 3, 3000);
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "trace.dat");
    g_autoptr(GBytes) bytes = story_as_dat(story, &story_kernel, &(StoryDat){6, .clock = "mono"});
    g_assert_true(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                           (gssize)g_bytes_get_size(bytes), 0, 0600, NULL));
    g_autoptr(WeftTrace) trace = weft_trace_load(path, NULL, NULL);
    struct tracecmd_input *file = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
    g_assert_nonnull(file);
    trace->events->read(trace->events, 0, compare_with_library, file);
    for (int cpu = 0; cpu < 3; cpu++)
        g_assert_null(tracecmd_read_data(file, cpu));
    tracecmd_close(file);

    /* trace-cmd's own version 7 of the same events. */
    const char *converted = test_folder_path(folder, "converted.dat");
    g_autoptr(TestRun) conversion =
        test_run(ARGS("trace-cmd", "convert", "--file-version", "7", "--compression", "any", "-i",
                      path, "-o", converted));
    g_assert_cmpint(conversion->status, ==, 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) version_7 = weft_trace_load(converted, NULL, &error);
    g_assert_no_error(error);
    check_same(version_7, trace, 0, true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/index/every-form", test_every_form);
    g_test_add_func("/index/against-libtracecmd", test_against_libtracecmd);
    return g_test_run();
}
