/* From a text to a source line, and from a recorded path to a file. */
#include "analysis/export/report/places.h"
#include "analysis/query/profile/source_text.h"
#include "tests/support/run.h"

static void test_mentions(void)
{
    static const WeftFrameRecord frames[] = {
        {.function = "parse", .file = "/app/json/mod.rs", .line = 12},
        {.function = "send", .file = "/app/net/mod.rs", .line = 12},
        {.function = "relax", .file = "my grid.f90", .line = 7},
    };
    static const char *const cases[][3] = {
        {"in send (mod.rs:12), twice", "mod.rs:12", "send"},
        {"in parse (mod.rs:12)", "mod.rs:12", "parse"},
        {"/app/net/mod.rs:12", "/app/net/mod.rs:12", "send"},
        {"10.0.0.1:12 and relax (my grid.f90:7)", "my grid.f90:7", "relax"},
        {"submod.rs:12 mod.rs:120 mod.rs: :12 mod.rs:4294967308", NULL, NULL},
    };
    WeftStacks stacks;
    weft_stacks_init(&stacks);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
        weft_stacks_add_frame(&stacks, &frames[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftMention mention;
        const bool is_found = weft_place_find_mention(&stacks, cases[i][0], 0, &mention);
        g_assert_true(is_found == (cases[i][1] != NULL));
        if (!is_found)
            continue;
        g_autofree char *text = g_strndup(cases[i][0] + mention.start, mention.end - mention.start);
        g_assert_cmpstr(text, ==, cases[i][1]);
        g_assert_cmpstr(stacks.functions[stacks.frames[mention.frame].function].name, ==,
                        cases[i][2]);
    }
    weft_stacks_deinit(&stacks);
}

static void test_search(void)
{
    static const char *const files[][2] = {
        {"src/json/mod.rs", "fn parse() {}"},
        {"src/net/mod.rs", "fn send() {}"},
        {"src/malloc.c", "\xef\xbb\xbf"
                         "void *pool_take(void);\r\n"},
        {".cache/old.c", "int old;"},
    };
    static const struct {
        WeftSourceClues clues;
        const char *found;
    } cases[] = {
        {{"/build/app/net/mod.rs", "other", false}, "src/net/mod.rs"},
        {{"mod.rs", "app::json::parse<u8>", false}, "src/json/mod.rs"},
        {{"mod.rs", "other", false}, NULL},
        {{"malloc.c", "pool_take", false}, "src/malloc.c"},
        {{"./malloc/malloc.c", "_int_malloc", true}, NULL},
        {{"old.c", "old", false}, NULL},
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *path = test_folder_path(folder, files[i][0]);
        g_autofree char *parent = g_path_get_dirname(path);
        g_assert_cmpint(g_mkdir_with_parents(parent, 0700), ==, 0);
        g_assert_true(g_file_set_contents(path, files[i][1], -1, NULL));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = weft_source_path_search(&cases[i].clues, ARGS(folder->path), NULL);
        g_assert_cmpstr(path, ==, cases[i].found ? test_folder_path(folder, cases[i].found) : NULL);
    }
    g_auto(GStrv) lines = weft_source_text_read(test_folder_path(folder, "src/malloc.c"));
    g_assert_true(g_str_has_prefix(lines[0], "void"));
}

/* The samples bring their source, so an edit that moves its lines calls for new recordings. */
static void test_samples(void)
{
    static const struct {
        const char *file;
        uint32_t line;
        const char *code;
    } lines[] = {
        {"demo.c", 70, "pthread_mutex_lock(&cache_mutex)"},
        {"demo.c", 105, "lookup("},
        {"packet_stats.c", 20, "atomic_fetch_add_explicit"},
        {"billing.cpp", 35, "compute_interest("},
        {"log_search.c", 58, "take_block("},
        {"common.h", 56, "return value ^ (value >> 32)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *path =
            weft_source_path_search(&(WeftSourceClues){lines[i].file, "", false},
                                    ARGS((WEFT_SOURCE_DIR "/traces/source")), NULL);
        g_auto(GStrv) text = weft_source_text_read(path);
        g_assert_nonnull(text);
        g_assert_cmpuint(g_strv_length(text), >=, lines[i].line);
        assert_contains(text[lines[i].line - 1], lines[i].code);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/source/mentions", test_mentions);
    g_test_add_func("/source/search", test_search);
    g_test_add_func("/source/samples", test_samples);
    return g_test_run();
}
