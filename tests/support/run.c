#include "tests/support/run.h"

#include <string.h>
#include <sys/wait.h>

TestRun *test_run(const char *const *argv)
{
    TestRun *run = g_new0(TestRun, 1);
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDIN_FROM_DEV_NULL, NULL,
                 NULL, &run->out, &run->err, &status, &error);
    g_assert_no_error(error);
    run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);

    /* A sanitizer exits with 1, which a test of an error message would take for the right status.
     */
    if (strstr(run->err, "Sanitizer: ") || strstr(run->err, ": runtime error: "))
        g_error("%s: %s", argv[0], run->err);
    return run;
}

TestRun *test_run_weft(const char *const *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, WEFT_PROGRAM);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return test_run((const char *const *)argv);
}

void test_run_destroy(TestRun *run)
{
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

JsonObject *test_run_weft_json(const char *const *arguments)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    if (run->status != 0)
        g_error("weft %s ended with status %d: %s", arguments[0], run->status, run->err);
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) root = json_from_string(run->out, &error);
    g_assert_no_error(error);
    g_assert_true(root && JSON_NODE_HOLDS_OBJECT(root));
    return json_node_dup_object(root);
}

TestFolder *test_folder_create(void)
{
    g_autoptr(GError) error = NULL;
    TestFolder *folder = g_new0(TestFolder, 1);
    folder->path = g_dir_make_tmp("weft-test-XXXXXX", &error);
    g_assert_no_error(error);
    folder->names = g_ptr_array_new_with_free_func(g_free);
    return folder;
}

const char *test_folder_path(TestFolder *folder, const char *name)
{
    char *path = g_build_filename(folder->path, name, NULL);
    g_ptr_array_add(folder->names, path);
    return path;
}

void test_folder_destroy(TestFolder *folder)
{
    test_run_destroy(test_run(ARGS("rm", "-rf", "--", folder->path)));
    g_ptr_array_unref(folder->names);
    g_free(folder->path);
    g_free(folder);
}

void test_assert_contains(const char *where, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        g_error("%s: \"%s\" is not in:\n%s", where, part, text ? text : "(null)");
}

void test_assert_same_bytes(const char *where, const void *left, size_t left_size,
                            const void *right, size_t right_size)
{
    if (left_size != right_size || (left_size > 0 && memcmp(left, right, left_size) != 0))
        g_error("%s: the %zu bytes differ from the %zu expected", where, left_size, right_size);
}
