#include "tests/unit/manual/support.h"

char *read_source(const char *path)
{
    g_autofree char *whole = g_build_filename(WEFT_SOURCE_DIR, path, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(whole, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

GStrv find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

GStrv list_commands(void)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS("--help"));
    const bool has_viewer = g_file_test(WEFT_BUILD_DIR "/weft-view", G_FILE_TEST_IS_EXECUTABLE);
    GStrv commands = find_all(
        has_viewer ? "^  ([a-z]+) +[A-Z][a-z]" : "^  (?!view)([a-z]+) +[A-Z][a-z]", run->out);
    g_assert_true(g_strv_contains((const char *const *)commands, "doctor"));
    return commands;
}

char *read_help(const char *command)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS(command, "--help"));
    g_assert_cmpint(run->status, ==, 0);
    return g_steal_pointer(&run->out);
}

guint check_command_lines(const char *text, const char *command, const char *help)
{
    g_auto(GStrv) known = find_all("^  (?:-\\w, )?(--[a-z-]+)", help);
    g_auto(GStrv) letters = find_all("^  (-\\w), ", help);
    /* A line's own options end at `--`, a pipe, a comment or the end of the code. */
    g_autofree char *pattern = g_strdup_printf("\\bweft %s\\b((?:(?! -- )[^`|#\\n])*)", command);
    g_auto(GStrv) lines = find_all(pattern, text);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) used = find_all(" (--?[a-zA-Z][a-z-]*)", *line);
        for (char **option = used; *option; option++) {
            if (!g_strv_contains((const char *const *)known, *option) &&
                !g_strv_contains((const char *const *)letters, *option))
                complain("`weft %s%s`: there is no option %s", command, *line, *option);
        }
    }
    return g_strv_length(lines);
}
