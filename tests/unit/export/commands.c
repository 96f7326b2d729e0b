/* `weft report` and `weft export` as a user runs them. */
#include "tests/unit/export/fixtures.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *save_convoy(TestFolder *folder)
{
    const char *path = test_folder_path(folder, "app.weft");
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_assert_true(weft_export_to_file(weft_export_find_format("weft"),
                                      &(WeftExport){.scope = scope}, path, NULL));
    return path;
}

static JsonNode *run_json(const char *const *arguments)
{
    g_autoptr(JsonObject) object = test_run_weft_json(arguments);
    return json_node_init_object(json_node_alloc(), object);
}

static void test_scope(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    g_autoptr(JsonNode) other = run_json(
        ARGS("report", "--json", "--process", "backup", "--from", "5ms", "--to", "0.02", path));
    assert_query(other, "$.threads[0].target", "false");
    assert_query(other, "$.threads[1].target", "true");
    assert_query(other, "$.threads[1].lifetime_ns", "15000000");
    assert_query(other, "$.threads[1].running_ns", "5000000");

    g_autoptr(JsonNode) one = run_json(ARGS("report", "--json", "--thread", "*-2", path));
    assert_query(one, "$.threads[0].target", "true");
    assert_query(one, "$.threads[0].selected", "false");
    assert_query(one, "$.threads[3].selected", "true");
    assert_query(one, "$.profile.total_samples", "32");
}

static void test_piped_text(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    g_autoptr(TestRun) ascii = test_run(ARGS("env", "LC_ALL=C", WEFT_PROGRAM, "report", path));
    g_assert_true(g_str_is_ascii(ascii->out));
    g_assert_null(strchr(ascii->out, '\033'));
    assert_contains(ascii->out, "# running");
    g_autoptr(TestRun) unicode =
        test_run(ARGS("env", "LC_ALL=C.UTF-8", WEFT_PROGRAM, "report", path));
    assert_contains(unicode->out, "▇ running");
}

static void test_report_errors(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    assert_refused(2, "Name the trace", ARGS("report"));
    assert_refused(2, "not `1,5`", ARGS("report", "--from", "1,5", path));
    assert_refused(2, "not `nan`", ARGS("report", "--at", "nan", path));
    assert_refused(2, "later than --from", ARGS("report", "--from", "2", "--to", "1", path));
    assert_refused(2, "cpu, waiting or wall", ARGS("report", "--profile", "gpu", path));
    assert_refused(1, "outside the trace", ARGS("report", "--json", "--at", "7", path));
    assert_refused(1, "--flat lists", ARGS("report", "--function", "absent", path));
}

static void test_export_errors(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    const char *out = test_folder_path(folder, "out");
    assert_refused(2, "trace-dat", ARGS("export", "--format", "pdf", "-o", out, path));
    assert_refused(2, "with -o", ARGS("export", "--format", "csv", path));
    assert_refused(2, "timeline, flame",
                   ARGS("export", "--format", "svg", "--view", "pie", "-o", out, path));
    assert_refused(2, "--format weft --scrub",
                   ARGS("export", "--format", "html", "--scrub", "-o", out, path));
    assert_refused(1, "No space left", ARGS("export", "--format", "csv", "-o", "/dev/full", path));
    assert_refused(1, "No space left", ARGS("export", "--format", "weft", "-o", "/dev/full", path));
    g_autofree char *nested = g_build_filename(out, "out", NULL);
    assert_refused(1, "No such file", ARGS("export", "--format", "csv", "-o", nested, path));
    g_assert_false(g_file_test(out, G_FILE_TEST_EXISTS));
}

static void test_files_survive(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    const char *alias = test_folder_path(folder, "alias");
    g_assert_no_errno(symlink(path, alias));
    assert_refused(2, "replace the input", ARGS("export", "--format", "csv", "-o", alias, path));

    const char *old = test_folder_path(folder, "old");
    g_assert_true(g_file_set_contents_full(old, "precious", -1, 0, 0600, NULL));
    assert_refused(1, "no CPU samples",
                   ARGS("export", "--format", "folded", "--from", "0.09", "-o", old, path));
    g_autofree char *contents = NULL;
    g_assert_true(g_file_get_contents(old, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, "precious");

    g_autoptr(TestRun) run = test_run_weft(ARGS("export", "--format", "folded", "-o", old, path));
    g_assert_cmpint(run->status, ==, 0);
    struct stat status;
    g_assert_no_errno(stat(old, &status));
    g_assert_cmpint(status.st_size, >, (off_t)strlen(contents));
    g_assert_cmpuint(status.st_mode & 0777, ==, 0600);
    g_autoptr(GDir) files = g_dir_open(folder->path, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_assert_true(g_strv_contains(ARGS("app.weft", "alias", "old"), name));
}

static void test_private_copy(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = save_convoy(folder);
    g_assert_no_errno(chmod(path, 0600));
    umask(022);
    g_assert_true(g_file_set_contents(test_folder_path(folder, "old.csv"), "public", -1, NULL));
    for (const char *const *name = ARGS("shared.weft", "copy.weft", "page.html", "old.csv"); *name;
         name++) {
        const bool scrub = g_str_has_prefix(*name, "shared");
        const char *copy = test_folder_path(folder, *name);
        g_autoptr(TestRun) run =
            test_run_weft(ARGS("export", "-o", copy, path, scrub ? "--scrub" : NULL));
        g_assert_cmpint(run->status, ==, 0);
        struct stat status;
        g_assert_no_errno(stat(copy, &status));
        g_assert_cmpuint(status.st_mode & 0777, ==, scrub ? 0644 : 0600);
    }
}

static int fatal_signal;

static bool write_and_die(G_GNUC_UNUSED const WeftExport *request, FILE *out,
                          G_GNUC_UNUSED GError **error)
{
    fputs("half", out);
    fflush(out);
    return raise(fatal_signal);
}

/* As NFS and FAT do. */
static bool refuse_files_without_a_name(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {G_N_ELEMENTS(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static void check_interruption(TestFolder *folder, int signal_number, bool is_like_nfs)
{
    const pid_t child = fork();
    if (child == 0) {
        fatal_signal = signal_number;
        signal(signal_number, SIG_DFL);
        _exit((!is_like_nfs || refuse_files_without_a_name()) &&
              weft_export_to_file(&(WeftExportFormat){.write = write_and_die}, &(WeftExport){0},
                                  test_folder_path(folder, "out"), NULL));
    }
    int status;
    g_assert_no_errno(waitpid(child, &status, 0));
    g_assert_true(WIFSIGNALED(status));
    g_assert_cmpint(WTERMSIG(status), ==, signal_number);
    g_autoptr(GDir) files = g_dir_open(folder->path, 0, NULL);
    g_assert_cmpstr(g_dir_read_name(files), ==, NULL);
}

static void test_interruption(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const int probe = open(folder->path, O_TMPFILE | O_WRONLY, 0600);
    if (probe < 0 || close(probe) != 0)
        g_test_skip("The file system has no files without a name");
    else
        check_interruption(folder, SIGKILL, false);
}

static void test_interruption_on_nfs(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    check_interruption(folder, SIGINT, true);
    check_interruption(folder, SIGTERM, true);
    check_interruption(folder, SIGHUP, true);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/commands/scope", test_scope);
    g_test_add_func("/commands/piped-text", test_piped_text);
    g_test_add_func("/commands/report-errors", test_report_errors);
    g_test_add_func("/commands/export-errors", test_export_errors);
    g_test_add_func("/commands/files-survive", test_files_survive);
    g_test_add_func("/commands/private-copy", test_private_copy);
    g_test_add_func("/commands/interruption", test_interruption);
    g_test_add_func("/commands/interruption-on-nfs", test_interruption_on_nfs);
    return g_test_run();
}
