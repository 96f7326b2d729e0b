/* The README and docs/ against each other, and against the names that the code has. */
#include "analysis/diagnose/finding.h"
#include "tests/unit/export/fixtures.h"
#include "tests/unit/manual/support.h"

#include <string.h>

static void add_pages(GStrvBuilder *pages, const char *folder_name)
{
    g_autofree char *whole = g_build_filename(WEFT_SOURCE_DIR, folder_name, NULL);
    g_autoptr(GDir) folder = g_dir_open(whole, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(folder_name, name, NULL);
        if (g_str_has_suffix(name, ".md"))
            g_strv_builder_add(pages, path);
    }
}

/* Paths from the top of the source tree, the README's first. */
static GStrv list_pages(void)
{
    g_autoptr(GStrvBuilder) pages = g_strv_builder_new();
    g_strv_builder_add(pages, "README.md");
    add_pages(pages, "docs");
    add_pages(pages, "docs/internals");
    return g_strv_builder_end(pages);
}

static char *read_manual(void)
{
    GString *manual = g_string_new(NULL);
    g_auto(GStrv) pages = list_pages();
    for (char **page = pages; *page; page++) {
        g_autofree char *text = read_source(*page);
        g_string_append(manual, text);
    }
    return g_string_free(manual, FALSE);
}

static bool has_anchor(const char *page, const char *anchor)
{
    g_autofree char *text = read_source(page);
    g_auto(GStrv) headings = find_all("^#+ (.*)$", text);
    for (char **heading = headings; *heading; heading++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (const char *next = *heading; *next; next++) {
            if (g_ascii_isalnum(*next) || strchr(" -_", *next))
                g_string_append_c(name, *next == ' ' ? '-' : g_ascii_tolower(*next));
        }
        if (g_str_equal(name->str, anchor))
            return true;
    }
    return false;
}

static bool leads_somewhere(const char *page, const char *link)
{
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *folder = g_path_get_dirname(page);
    g_autofree char *path = *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
    g_autofree char *whole = g_build_filename(WEFT_SOURCE_DIR, path, NULL);
    return g_file_test(whole, G_FILE_TEST_EXISTS) && (!parts[1] || has_anchor(path, parts[1]));
}

static void test_links(void)
{
    g_autofree char *readme = read_source("README.md");
    g_auto(GStrv) pages = list_pages();
    for (char **page = pages; *page; page++) {
        if (page != pages && !strstr(readme, *page))
            complain("the README does not list %s", *page);
        g_autofree char *text = read_source(*page);
        g_auto(GStrv) links = find_all("\\]\\((?!https?:)([^) ]+)\\)", text);
        for (char **link = links; *link; link++) {
            if (!leads_somewhere(*page, *link))
                complain("%s has a broken link, %s", *page, *link);
        }
    }
}

/* A path in backticks starts at the top of the source tree, if it starts with one of its folders.
 */
static void test_paths(void)
{
    g_autofree char *manual = read_manual();
    g_auto(GStrv) paths = find_all("`((?:analysis|capture|cli|debian|format|gui|library|scripts|"
                                   "symbols|tests|traces)/[\\w./-]*)`",
                                   manual);
    g_assert_nonnull(paths[0]);
    for (char **path = paths; *path; path++) {
        if (!leads_somewhere("README.md", *path))
            complain("the manual names %s, which does not exist", *path);
    }
}

static void test_options(void)
{
    g_autofree char *manual = read_manual();
    g_auto(GStrv) mentioned = find_all("[` ](--?[a-zA-Z][a-z-]*)", manual);
    g_auto(GStrv) commands = list_commands();
    for (char **command = commands; *command; command++) {
        g_autofree char *help = read_help(*command);
        g_assert_cmpuint(check_command_lines(manual, *command, help), >, 0);
        /* An option that has a letter may go by that alone. */
        g_auto(GStrv) options = find_all("^  (--?[a-zA-Z][a-z-]*)", help);
        for (char **option = options; *option; option++) {
            if (!g_str_equal(*option, "-h") && !g_str_has_prefix(*option, "--help") &&
                !g_strv_contains((const char *const *)mentioned, *option))
                complain("no page explains `weft %s %s`", *command, *option);
        }
    }
}

static void assert_names(const char *page, const char *name)
{
    g_autofree char *text = read_source(page);
    g_autofree char *quoted = g_strconcat("`", name, "`", NULL);
    if (!strstr(text, quoted))
        complain("%s does not explain %s", page, quoted);
}

static void test_causes_and_reasons(void)
{
    for (WeftCause cause = 0; cause < WEFT_CAUSE_COUNT; cause++)
        g_assert_true(has_anchor("docs/causes.md", weft_cause_name(cause)));
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++)
        assert_names("docs/waits.md", weft_reason_name(reason));
    for (WeftState state = 0; state < WEFT_STATE_COUNT; state++)
        assert_names("docs/json.md", weft_state_name(state));
}

static void check_csv_columns(uint32_t view)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) table = fixture_export("csv", (WeftExport){.scope = scope, .view = view});
    g_auto(GStrv) lines = g_strsplit(g_bytes_get_data(table, NULL), "\n", 2);
    g_auto(GStrv) columns = g_strsplit(lines[0], ",", -1);
    for (char **column = columns; *column; column++) {
        const bool is_reason = g_pattern_match_simple("blocked_*_ns", *column);
        assert_names("docs/export.md", is_reason ? "blocked_REASON_ns" : *column);
    }
}

static void test_export_formats(void)
{
    for (const WeftExportFormat *format = weft_export_formats(); format->name; format++) {
        assert_names("docs/export.md", format->name);
        g_auto(GStrv) endings = find_all("\\*(\\S+)", format->endings);
        for (char **ending = endings; *ending; ending++)
            assert_names("docs/export.md", *ending);
        for (uint32_t view = 0; format->views[view]; view++) {
            assert_names("docs/export.md", format->views[view]);
            if (g_str_equal(format->name, "csv"))
                check_csv_columns(view);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pages/links", test_links);
    g_test_add_func("/pages/paths", test_paths);
    g_test_add_func("/pages/options", test_options);
    g_test_add_func("/pages/causes-and-reasons", test_causes_and_reasons);
    g_test_add_func("/pages/export-formats", test_export_formats);
    return g_test_run();
}
