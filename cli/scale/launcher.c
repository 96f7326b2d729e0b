#include "cli/scale/launcher.h"

#include "analysis/query/profile/units.h"
#include "capture/options.h"
#include "cli/sudo.h"
#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_first_of_core(int cpu)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    g_autofree char *siblings = NULL;
    return !g_file_get_contents(path, &siblings, NULL, NULL) ||
           g_ascii_strtoll(siblings, NULL, 10) == cpu;
}

GArray *weft_launcher_list_cpus(void)
{
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int round = 0; round < 2; round++) {
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            if (CPU_ISSET((size_t)cpu, &allowed) && is_first_of_core(cpu) == (round == 0))
                g_array_append_val(cpus, cpu);
        }
    }
    return cpus;
}

bool weft_launcher_init(WeftLauncher *launcher, GError **error)
{
    launcher->has_user = weft_user_find_invoker(&launcher->user);
    launcher->uses_sudo = weft_sudo_offer();
    if (!launcher->has_user)
        return true;
    /* Only the real id stays root's, for the recorder to return to. */
    const struct passwd *account = getpwuid(launcher->user.uid);
    if ((account ? initgroups(account->pw_name, launcher->user.gid) : setgroups(0, NULL)) == 0 &&
        setegid(launcher->user.gid) == 0 && seteuid(launcher->user.uid) == 0)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                "Cannot act as the user who ran sudo: %s. Run it from a root shell instead.",
                g_strerror(errno));
    return false;
}

typedef struct {
    const WeftLauncher *launcher;
    char **argv;
    char **environment;
    const char *input;
    uint32_t cpu_count; /* to confine it to; 0 for no limit */
    bool is_recorder;
} Child;

/* This process has one thread when it forks, so the child may do anything. */
static void prepare_child(gpointer data)
{
    const Child *child = data;
    const WeftLauncher *launcher = child->launcher;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (uint32_t i = 0; i < child->cpu_count; i++)
        CPU_SET((size_t)g_array_index(launcher->cpus, int, i), &cpus);
    if (child->cpu_count > 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
    if (launcher->has_user && (seteuid(0) != 0 || setegid(0) != 0 ||
                               (!child->is_recorder && !weft_user_become(&launcher->user, NULL))))
        _exit(126);
}

/* Gives the status as a shell would. */
static bool spawn(const Child *child, int *status, GError **error)
{
    const int input = open(child->input ? child->input : "/dev/null", O_RDONLY | O_CLOEXEC);
    if (input < 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Cannot read %s: %s. Check the path given to --input.", child->input,
                    g_strerror(errno));
        return false;
    }
    const bool discards = child->launcher->discards_output;
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                              (discards ? G_SPAWN_STDOUT_TO_DEV_NULL : 0);
    const int output = discards ? -1 : dup(STDERR_FILENO);
    g_autoptr(GError) cause = NULL;
    GPid pid = 0;
    const bool has_started =
        g_spawn_async_with_fds(NULL, child->argv, child->environment, flags, prepare_child,
                               (gpointer)child, &pid, input, output, -1, &cause);
    close(input);
    if (output >= 0)
        close(output);
    if (!has_started) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Cannot run `%s`: %s. Check its path; a program in this folder needs ./ before "
                    "its name.",
                    child->argv[0],
                    cause->code == G_SPAWN_ERROR_NOENT ? "there is no such command"
                                                       : cause->message);
        return false;
    }
    while (waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
    *status = WIFSIGNALED(*status) ? 128 + WTERMSIG(*status) : WEXITSTATUS(*status);
    return true;
}

static void add_expanded(GStrvBuilder *builder, const char *const *words, const char *count)
{
    for (; *words; words++) {
        g_autoptr(GString) word = g_string_new(*words);
        g_string_replace(word, "{threads}", count, 0);
        g_strv_builder_add(builder, word->str);
    }
}

static bool run_preparation(const WeftLauncher *launcher, const char *count, char **environment,
                            GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_expanded(builder, (const char *const[]){"/bin/sh", "-c", launcher->prepare, NULL}, count);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    int status = 0;
    if (!spawn(&(Child){launcher, argv, environment, NULL, 0, false}, &status, error))
        return false;
    if (status != 0)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "The --prepare command ended with status %d. It must succeed before every run.",
                    status);
    return status == 0;
}

/* sudo cleans the environment, so the recorder reads the command's from a file. */
static bool save_environment(const char *path, char **environment, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *environment; environment++)
        g_string_append_len(text, *environment, (gssize)strlen(*environment) + 1);
    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}

static void add_recorder(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                         const char *environment_file, GStrvBuilder *builder)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    if (launcher->uses_sudo)
        g_strv_builder_add_many(builder, "sudo", "--", NULL);
    g_strv_builder_add_many(builder, self ? self : "weft", "record", "--quiet", "--no-sudo", "-o",
                            recording, NULL);
    /* A stated rate holds for the whole run, so every run has the same evidence. */
    g_strv_builder_add_many(builder, "-F", G_STRINGIFY(WEFT_DEFAULT_FREQUENCY), NULL);
    if (launcher->uses_sudo)
        g_strv_builder_add_many(builder, "--env-file", environment_file, NULL);
    if (launcher->names_generated_code)
        g_strv_builder_add(builder, "--jit");
    if (launcher->sweeps_cpus) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t i = 0; i < threads; i++)
            g_string_append_printf(list, "%s%d", i ? "," : "",
                                   g_array_index(launcher->cpus, int, i));
        g_strv_builder_add_many(builder, "--cpus", list->str, NULL);
    }
    g_strv_builder_add(builder, "--");
}

static void explain_status(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                           int status, GError **error)
{
    if (recording && !g_file_test(recording, G_FILE_TEST_EXISTS))
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_FAILED,
            "Nothing was measured, because the run could not be recorded. `weft doctor` says "
            "what this machine permits.");
    else
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_FAILED,
            "`%s` failed with status %d when run with %u %s%s. Every run must succeed, or their "
            "times cannot be compared. If a run spoils the next, use --prepare or --input.",
            launcher->command[0], status, threads, launcher->sweeps_cpus ? "CPU" : "thread",
            weft_plural(threads));
}

bool weft_launcher_run(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                       int64_t *wall, GError **error)
{
    g_autofree char *count = g_strdup_printf("%u", threads);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", count, TRUE);
    g_autofree char *environment_file =
        recording && launcher->uses_sudo ? g_strconcat(recording, ".env", NULL) : NULL;
    if ((launcher->prepare && !run_preparation(launcher, count, environment, error)) ||
        (environment_file && !save_environment(environment_file, environment, error)))
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (recording)
        add_recorder(launcher, threads, recording, environment_file, builder);
    add_expanded(builder, launcher->command, count);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const Child child = {launcher,
                         argv,
                         environment,
                         launcher->input,
                         launcher->sweeps_cpus && !recording ? threads : 0,
                         recording != NULL};
    int status = 0;
    const int64_t start = g_get_monotonic_time();
    const bool has_run = spawn(&child, &status, error);
    *wall = (g_get_monotonic_time() - start) * 1000;
    if (environment_file)
        g_unlink(environment_file);
    if (has_run && status != 0)
        explain_status(launcher, threads, recording, status, error);
    return has_run && status == 0;
}
