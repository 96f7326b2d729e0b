/* Opening a file: its wrappings, and the message for one that cannot be opened. */
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

#include "format/chunk.h"
#include "format/error.h"
#include "tests/support/run.h"

#include <unistd.h>
#include <zlib.h>

#define BYTES(text) text, sizeof(text) - 1

static void test_refusals(void)
{
    static const struct {
        const char *data;
        size_t size;
        WeftError code;
        const char *remedy;
    } cases[] = {
        {BYTES(""), WEFT_ERROR_NOT_A_TRACE, "is empty"},
        {BYTES("Dear diary,\n"), WEFT_ERROR_NOT_A_TRACE, "weft record -- COMMAND"},
        {BYTES("# tracer: nop\n#\n"), WEFT_ERROR_NOT_A_TRACE, "no events"},
        {BYTES("\x89WEF"), WEFT_ERROR_DAMAGED, "cut short at byte 4"},
        {BYTES(WEFT_FILE_MAGIC "\2\0\0\0\0\0\0\0"), WEFT_ERROR_DAMAGED, "damaged"},
        {BYTES("\x17\x08\x44tracing6\0\0\10\0\20\0\0head"), WEFT_ERROR_DAMAGED, "byte 18"},
        {BYTES("\x17\x08\x44tracing8\0\0\10\0\20\0\0"), WEFT_ERROR_UNSUPPORTED, "trace-cmd report"},
        {BYTES("\x17\x08\x44tracing6\0\1\10\0\0\20\0"), WEFT_ERROR_UNSUPPORTED, "big-endian"},
        {BYTES("\x17\x08\x44tracing7\0\0\10\0\20\0\0lz4\0\0"), WEFT_ERROR_UNSUPPORTED, "convert"},
        {BYTES("2ELIFREP\0\0\0\0\0\0\0\x68"), WEFT_ERROR_UNSUPPORTED, "perf script"},
        {BYTES("gmon\1\0\0\0\0\0\0\0"), WEFT_ERROR_UNSUPPORTED, "weft record"},
        {BYTES("{\"traceEvents\": []}"), WEFT_ERROR_UNSUPPORTED, "JSON"},
        {BYTES("{\"systemTraceEvents\": \"#\\na-1 [000] .... 1.000000: sched_waking: comm=b pid=2 "
               "prio=120 target_cpu=000\\n\"}\n"),
         WEFT_ERROR_UNSUPPORTED, "JSON"},
        {BYTES("\177ELF\2\1\1"), WEFT_ERROR_UNSUPPORTED, "is a program"},
        {BYTES("\x1f\x8b\x08\0"), WEFT_ERROR_DAMAGED, "compressed, but cut short"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) bytes = g_bytes_new(cases[i].data, cases[i].size);
        check_refusal(bytes, (int)cases[i].code, cases[i].remedy);
    }

    uint8_t header[WEFT_FILE_HEADER_SIZE];
    weft_file_header_encode(WEFT_FILE_VERSION + 1, header);
    g_autoptr(GBytes) newer = g_bytes_new(header, sizeof header);
    check_refusal(newer, WEFT_ERROR_UNSUPPORTED, "newer Weft");
}

static void test_missing_symbols(void)
{
    g_autoptr(GError) error = NULL;
    const WeftLoadOptions options = {.symbol_paths = ARGS("/", "/no/such/app.debug")};
    g_assert_null(weft_trace_load("/dev/null", &options, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    assert_contains(error->message, "/no/such/app.debug");
}

/* The first chunk of the one CPU claims 4 GiB. */
static void test_claimed_size(void)
{
    g_autoptr(Story) story = story_create(6, 1, 50);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(
        story_as_dat(story, &story_kernel, &(StoryDat){7, .codec = WEFT_CODEC_ZSTD}));
    uint8_t *chunks = file->data + story_kernel.page_size;
    g_assert_cmpuint(weft_load_u32(chunks + 8), ==, story_kernel.page_size);
    weft_store(chunks + 8, UINT32_MAX, 4);
    g_autoptr(GBytes) bytes = g_bytes_new(file->data, file->len);
    check_refusal(bytes, WEFT_ERROR_DAMAGED, "event data");
}

static void test_no_events(void)
{
    g_autoptr(Story) story = story_create_from(2, NULL, 0);
    for (int version = 6; version <= 7; version++) {
        g_autoptr(GBytes) bytes =
            story_as_dat(story, &story_kernel, &(StoryDat){.version = version});
        g_autoptr(WeftTrace) trace = check_load(bytes);
        g_assert_cmpuint(trace->thread_count, ==, 0);
        g_assert_true(check_has_warning(trace, "no scheduler switches"));
    }
}

static void test_paths(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_trace_load(folder->path, NULL, &error));
    assert_contains(error->message, "is a folder. Name a trace file");
    g_clear_error(&error);
    g_assert_null(weft_trace_load(test_folder_path(folder, "no\033[31m"), NULL, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    g_assert_null(strchr(error->message, '\033'));
}

static GBytes *make_text(void)
{
    g_autoptr(Story) story = story_create(6, 2, 3000);
    return story_as_text(story, &story_kernel, STORY_TEXT_KERNEL);
}

/* Loads, as standard input, what `command` prints with the file as its $0. */
static WeftTrace *load_through(const char *command, GBytes *bytes, GError **error)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "input");
    g_assert_true(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                           (gssize)g_bytes_get_size(bytes), 0, 0600, NULL));
    int output;
    g_auto(GStrv) arguments = g_strdupv((char **)ARGS("sh", "-c", command, path));
    g_assert_true(g_spawn_async_with_pipes(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                                           NULL, NULL, &output, NULL, NULL));
    g_assert_cmpint(dup2(output, STDIN_FILENO), ==, STDIN_FILENO);
    if (output != STDIN_FILENO)
        close(output);
    return weft_trace_load("-", NULL, error);
}

static void test_wrappings(void)
{
    static const char *const commands[] = {
        "cat \"$0\"",
        "gzip < \"$0\"",
        "xz -1 < \"$0\"",
        "zstd < \"$0\"",
        "head -c 999 \"$0\" | gzip; tail -c +1000 \"$0\" | gzip",
        "head -c 999 \"$0\" | xz -1; tail -c +1000 \"$0\" | xz -1",
        "head -c 999 \"$0\" | zstd; tail -c +1000 \"$0\" | zstd",
    };
    g_autoptr(Story) story = story_create(6, 2, 3000);
    g_autoptr(GBytes) bytes = story_as_dat(story, &story_kernel, &(StoryDat){.version = 6});
    g_autoptr(WeftTrace) expected = check_load(bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(WeftTrace) trace = load_through(commands[i], bytes, NULL);
        g_assert_nonnull(trace);
        check_same(trace, expected, 0, true);
        g_assert_cmpuint(trace->warnings->len, ==, expected->warnings->len);
    }
}

static void test_endless_noise(void)
{
    g_autoptr(TestRun) run =
        test_run(ARGS("sh", "-c", "yes $(printf %04000d 0) | \"$0\" report -", WEFT_PROGRAM));
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, "standard input is not a trace");
}

/* The sanitizer cannot start in a limited address space, but has a limit of its own. */
#ifdef __SANITIZE_ADDRESS__
#define LIMIT_MEMORY "export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=40"
#else
#define LIMIT_MEMORY "ulimit -v 200000"
#endif

static void test_endless_trace_in_little_memory(void)
{
    static const char script[] = LIMIT_MEMORY "; yes \"$1\" | \"$0\" report -";
    static const char line[] =
        "app-7 [000] d..2. 1.000000: sched_waking: comm=app pid=8 prio=120 target_cpu=000";
    g_autoptr(TestRun) run = test_run(ARGS("sh", "-c", script, WEFT_PROGRAM, line));
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, "Save it to a file first");
}

static void test_cut_wrappings(void)
{
    static const char *const commands[] = {
        "gzip < \"$0\" | head -c -99",
        "xz -1 < \"$0\" | head -c -99",
        "zstd < \"$0\" | head -c -99",
    };
    g_autoptr(GBytes) bytes = make_text();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(WeftTrace) trace = load_through(commands[i], bytes, NULL);
        g_assert_nonnull(trace);
        g_assert_cmpuint(trace->counters.switches, >, 500);
        g_assert_true(check_has_warning(trace, "compressed file is cut short"));
    }
}

static void test_runaway_compression(void)
{
    g_autoptr(GBytes) unused = g_bytes_new_static("", 0);
    g_autoptr(GError) error = NULL;
    g_assert_null(load_through("head -c 70000000 /dev/zero | zstd -1", unused, &error));
    g_assert_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE);
}

static void test_compressed_atrace(void)
{
    static const char preamble[] = "capturing trace... done\nTRACE:\n";
    g_autoptr(GBytes) text = make_text();
    uLongf size = g_bytes_get_size(text);
    uint8_t *data = g_malloc(sizeof preamble + size);
    g_assert_cmpint(compress(mempcpy(data, BYTES(preamble)), &size, g_bytes_get_data(text, NULL),
                             g_bytes_get_size(text)),
                    ==, Z_OK);
    g_autoptr(GBytes) packed = g_bytes_new_take(data, strlen(preamble) + size);
    g_autoptr(WeftTrace) trace = check_load(packed);
    g_autoptr(WeftTrace) expected = check_load(text);
    check_same(trace, expected, 0, true);
}

static void cancel_midway(double fraction, void *cancellable)
{
    if (fraction > 0.3 && fraction < 1)
        g_cancellable_cancel(cancellable);
}

static void test_cancel(void)
{
    g_autoptr(Story) story = story_create(7, 2, 20000);
    GBytes *forms[] = {story_as_text(story, &story_kernel, STORY_TEXT_KERNEL),
                       story_as_weft(story, &story_kernel, 50000000, false)};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GBytes) bytes = forms[i];
        g_autoptr(GCancellable) cancellable = g_cancellable_new();
        WeftLoadOptions options = {
            .cancellable = cancellable, .progress = cancel_midway, .progress_data = cancellable};
        g_autoptr(GError) error = NULL;
        g_assert_null(weft_trace_load_bytes(bytes, "input", &options, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/load/refusals", test_refusals);
    g_test_add_func("/load/missing-symbols", test_missing_symbols);
    g_test_add_func("/load/claimed-size", test_claimed_size);
    g_test_add_func("/load/no-events", test_no_events);
    g_test_add_func("/load/paths", test_paths);
    g_test_add_func("/load/wrappings", test_wrappings);
    g_test_add_func("/load/cut-wrappings", test_cut_wrappings);
    g_test_add_func("/load/runaway-compression", test_runaway_compression);
    g_test_add_func("/load/compressed-atrace", test_compressed_atrace);
    g_test_add_func("/load/cancel", test_cancel);
    g_test_add_func("/load/endless-noise", test_endless_noise);
    g_test_add_func("/load/endless-trace-in-little-memory", test_endless_trace_in_little_memory);
    return g_test_run();
}
