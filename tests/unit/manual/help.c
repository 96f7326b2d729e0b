/* What every subcommand's help and usage errors have in common. */
#include "tests/unit/export/fixtures.h"
#include "tests/unit/manual/support.h"

#include <string.h>

#define SAMPLE (WEFT_SOURCE_DIR "/traces/pipeline.weft")
#define FOLDER (WEFT_SOURCE_DIR "/traces/demo")

static void test_examples(void)
{
    g_autoptr(TestRun) general = test_run_weft(ARGS("help"));
    assert_contains(general->out, "\nExamples:\n");
    g_auto(GStrv) commands = list_commands();
    for (char **command = commands; *command; command++) {
        g_test_message("weft %s", *command);
        g_autofree char *help = read_help(*command);
        assert_contains(help, "\nExample");
        g_assert_cmpuint(check_command_lines(strstr(help, "\nExample"), *command, help), >, 0);
        check_command_lines(general->out, *command, help);

        g_autoptr(TestRun) other_way = test_run_weft(ARGS("help", *command));
        g_assert_cmpstr(other_way->out, ==, help);
    }
}

static void test_unknown_option(void)
{
    g_auto(GStrv) commands = list_commands();
    for (char **command = commands; *command; command++) {
        g_autofree char *remedy = g_strdup_printf("Run `weft %s --help`", *command);
        g_autoptr(TestRun) run = test_run_weft(ARGS(*command, "--nonsense"));
        g_assert_cmpint(run->status, ==, 2);
        assert_contains(run->err, "--nonsense");
        assert_contains(run->err, remedy);
    }
}

static void test_hints(void)
{
    assert_refused(2, "Did you mean `report`?", ARGS("reprot"));
    assert_refused(2, "Did you mean `compare`?", ARGS("help", "comp"));
    assert_refused(2, "no command `top`.\n", ARGS("top"));
    assert_refused(2, "Did you mean `--locks`?", ARGS("report", "--lock", SAMPLE));
    assert_refused(2, "`--repeats`. Did you mean `--repeat`?", ARGS("scale", "--repeats=2", "x"));
    assert_refused(2, "no option `-x`.\n", ARGS("report", "-x", SAMPLE));
    assert_refused(2, "Did you mean `pprof`?", ARGS("export", "-f", "prof", "-o", "-", SAMPLE));
    assert_refused(2, "as in `weft report ", ARGS(SAMPLE));
    assert_refused(1, "or use `weft compare ", ARGS("report", FOLDER));
}

static void test_wrong_values(void)
{
    assert_refused(2, "not both `worker` and", ARGS("report", "--threads", "worker", SAMPLE));
    assert_refused(2, "--limit takes a whole number", ARGS("report", "-n", "x", SAMPLE));
    assert_refused(2, "--limit takes a whole number", ARGS("compare", "-n", "0", FOLDER));
    assert_refused(2, "Choose from 2, 4.", ARGS("compare", "--threads", "3", FOLDER));
    assert_refused(2, "not to both", ARGS("scale", "--cpus=1,2", "--threads=1,2", "true"));
    assert_refused(2, "Missing argument for --from.", ARGS("report", "--from"));
}

static void test_limit_and_its_other_name(void)
{
    g_autoptr(TestRun) usual = test_run_weft(ARGS("compare", FOLDER));
    g_autoptr(TestRun) limit = test_run_weft(ARGS("compare", "--limit", "1", FOLDER));
    g_autoptr(TestRun) top = test_run_weft(ARGS("compare", "--top", "1", FOLDER));
    g_assert_cmpint(limit->status, ==, 0);
    g_assert_cmpuint(strlen(limit->out), <, strlen(usual->out));
    g_assert_cmpstr(top->out, ==, limit->out);
}

static void test_format_from_ending(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "Timeline.SVG");
    g_autoptr(TestRun) run = test_run_weft(ARGS("export", "-o", path, SAMPLE));
    g_assert_cmpint(run->status, ==, 0);
    g_autofree char *picture = NULL;
    g_assert_true(g_file_get_contents(path, &picture, NULL, NULL));
    g_assert_true(g_str_has_prefix(picture, "<svg "));
    assert_refused(2, "Choose a format with --format: weft, html",
                   ARGS("export", "-o", test_folder_path(folder, "timeline.pdf"), SAMPLE));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/help/examples", test_examples);
    g_test_add_func("/help/unknown-option", test_unknown_option);
    g_test_add_func("/help/hints", test_hints);
    g_test_add_func("/help/wrong-values", test_wrong_values);
    g_test_add_func("/help/limit-and-its-other-name", test_limit_and_its_other_name);
    g_test_add_func("/help/format-from-ending", test_format_from_ending);
    return g_test_run();
}
