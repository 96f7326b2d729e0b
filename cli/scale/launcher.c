#include "cli/scale/launcher.h"

#include "analysis/query/profile/units.h"
#include "capture/target/environment.h"
#include "cli/command.h"
#include "format/error.h"
#include "format/reader.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A disk with less room than this may have been full a moment ago, before a file was removed. */
#define MIN_FREE_BYTES (256 << 10)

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

/* Only the real id stays root's, for the recorder to return to. */
static bool act_as_user(WeftLauncher *launcher, GError **error)
{
    const struct passwd *account = getpwuid(launcher->user.uid);
    launcher->environment = weft_environment_before_sudo();
    if (!launcher->environment) {
        launcher->has_reset_environment = true;
        GStrv own = g_get_environ();
        if (account) {
            own = g_environ_setenv(own, "HOME", account->pw_dir, TRUE);
            own = g_environ_setenv(own, "USER", account->pw_name, TRUE);
            own = g_environ_setenv(own, "LOGNAME", account->pw_name, TRUE);
        }
        launcher->environment = own;
    }
    if ((account ? initgroups(account->pw_name, launcher->user.gid) : setgroups(0, NULL)) == 0 &&
        setegid(launcher->user.gid) == 0 && seteuid(launcher->user.uid) == 0)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                "Cannot act as the user who ran sudo: %s. Add --as-root to stay root.",
                g_strerror(errno));
    return false;
}

bool weft_launcher_init(WeftLauncher *launcher, GError **error)
{
    WeftUser *user = &launcher->user;
    launcher->setup = weft_shared_setup_create();
    const bool has_invoker = weft_user_find_invoker(user);
    launcher->has_user = has_invoker && !launcher->stays_root;
    if (!launcher->has_user) {
        launcher->environment = g_get_environ();
        launcher->has_reset_environment = has_invoker;
    } else if (!act_as_user(launcher, error)) {
        return false;
    }
    if (launcher->environment_file) {
        g_strfreev(launcher->environment);
        launcher->environment = weft_environment_read(launcher->environment_file, error);
        launcher->has_reset_environment = false;
    }
    return launcher->environment != NULL;
}

void weft_launcher_deinit(WeftLauncher *launcher)
{
    g_clear_pointer(&launcher->setup, weft_shared_setup_destroy);
    g_strfreev(launcher->environment);
}

static void add_expanded(GStrvBuilder *builder, const char *const *words, const char *count,
                         uint32_t copy)
{
    g_autofree char *number = g_strdup_printf("%u", copy);
    for (; *words; words++) {
        g_autoptr(GString) word = g_string_new(*words);
        g_string_replace(word, "{threads}", count, 0);
        g_string_replace(word, "{copy}", number, 0);
        g_strv_builder_add(builder, word->str);
    }
}

static WeftChild describe_child(const WeftLauncher *launcher, char **argv, char **environment)
{
    return (WeftChild){.argv = argv,
                       .environment = environment,
                       .user = launcher->has_user ? &launcher->user : NULL,
                       .has_bystander = launcher->setup != NULL,
                       .discards_output = launcher->discards_output};
}

static bool run_preparation(const WeftLauncher *launcher, const char *count, uint32_t copy,
                            char **environment, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_expanded(builder, (const char *const[]){"/bin/sh", "-c", launcher->prepare, NULL}, count,
                 copy);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    WeftChild child = describe_child(launcher, argv, environment);
    child.may_leave_daemons = true;
    if (!weft_children_run(&child, 1, error))
        return false;
    if (child.status != 0)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "The --prepare command ended with status %d. It must succeed before every run.",
                    child.status);
    return child.status == 0;
}

static bool is_disk_full(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
           (disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES ||
            (disk.f_files > 0 && disk.f_favail == 0));
}

static void blame_disk(const char *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "The disk that holds %s is full. Make room, choose another folder with -o, or "
                "record less with a lower -F or a shorter run.",
                folder);
}

/* The recorder may be root, so it must not run with the command's environment. It reads that from a
 * file. */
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
    g_strv_builder_addv(builder, (const char **)launcher->recorder_options);
    if (launcher->setup)
        g_strv_builder_add_many(builder, "--shared-setup", weft_shared_setup_name(launcher->setup),
                                NULL);
    if (environment_file)
        g_strv_builder_add_many(builder, "--env-file", environment_file, NULL);
    if (launcher->sweeps_cpus) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t i = 0; i < threads; i++)
            g_string_append_printf(list, "%s%d", i ? "," : "",
                                   g_array_index(launcher->cpus, int, i));
        g_strv_builder_add_many(builder, "--cpus", list->str, NULL);
    }
    g_strv_builder_add(builder, "--");
}

static void note_end(const WeftRecord *record, void *has_end)
{
    *(bool *)has_end |= record->type == WEFT_RECORD_END;
}

/* The recorder passes the command's status on, but it also has failures of its own. After those,
 * its file is missing or has no end. */
static bool is_recording_whole(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(WeftReader) reader =
        file && g_mapped_file_get_length(file) > 0
            ? weft_reader_create(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                                 path, NULL)
            : NULL;
    bool has_end = false;
    for (guint i = reader ? reader->chunks->len : 0; i-- > 0 && !has_end;) {
        const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, i);
        if (chunk->header.kind == WEFT_CHUNK_RECORDS)
            weft_chunk_read_records(chunk, note_end, &has_end);
    }
    return has_end;
}

static void explain_status(const WeftLauncher *launcher, uint32_t threads, const char *recording,
                           int status, GError **error)
{
    if (recording && is_disk_full(recording))
        blame_disk(recording, error);
    else if (recording && !is_recording_whole(recording))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "The run could not be recorded, which is not the command's fault.%s",
                    status > 128 ? " The recorder was killed; it may have run out of memory."
                                 : " The recorder says why above, and `weft doctor` says what this "
                                   "machine permits.");
    else
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_FAILED,
            "`%s` failed with status %d when run with %u %s%s. Every run must succeed, or their "
            "times cannot be compared. If a run spoils the next, use --prepare or --input.",
            launcher->command[0], status, threads, launcher->sweeps_cpus ? "CPU" : "thread",
            weft_plural(threads));
}

/* A missing program and a missing library both give that status. */
static void name_sudo(const WeftLauncher *launcher, int status, GError **error)
{
    if (launcher->has_reset_environment && status == WEFT_STATUS_NOT_FOUND)
        weft_error_append(error, " " WEFT_RESET_ENVIRONMENT);
}

static bool run_command(const WeftLauncher *launcher, WeftChild child, const char *recording,
                        WeftRepeat *repeat, GError **error)
{
    WeftOutputScan scans[] = {{.pattern = launcher->throughput}, {.pattern = launcher->throughput}};
    child.scans = launcher->throughput ? scans : NULL;
    child.input = launcher->input;
    child.is_recorder = recording != NULL;
    child.cpus = &g_array_index(launcher->cpus, int, 0);
    child.cpu_count = launcher->sweeps_cpus && !recording ? repeat->threads : 0;
    bool is_well = weft_children_run(&child, 1, error);
    if (is_well && child.status != 0) {
        explain_status(launcher, repeat->threads, recording, child.status, error);
        is_well = false;
    }
    if (!is_well)
        name_sudo(launcher, child.status, error);
    else if (launcher->throughput)
        is_well = weft_throughput_read(&scans[0], &scans[1], &repeat->throughput, error);
    repeat->wall = child.wall;
    weft_output_scan_deinit(&scans[0]);
    weft_output_scan_deinit(&scans[1]);
    return is_well;
}

bool weft_launcher_run(const WeftLauncher *launcher, const char *recording, WeftRepeat *repeat,
                       GError **error)
{
    g_autofree char *count = g_strdup_printf("%u", repeat->threads);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(launcher->environment), "OMP_NUM_THREADS", count, TRUE);
    if (launcher->prepare && !run_preparation(launcher, count, 0, environment, error))
        return false;
    const bool is_apart = launcher->uses_sudo || launcher->has_user || launcher->environment_file;
    g_autofree char *environment_file =
        recording && is_apart ? g_strconcat(recording, ".env", NULL) : NULL;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (recording)
        add_recorder(launcher, repeat->threads, recording, environment_file, builder);
    add_expanded(builder, launcher->command, count, 0);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) own = g_get_environ();
    const bool is_well =
        (!environment_file || save_environment(environment_file, environment, error)) &&
        run_command(launcher, describe_child(launcher, argv, environment_file ? own : environment),
                    recording, repeat, error);
    if (environment_file)
        g_unlink(environment_file);
    return is_well;
}

static bool add_copy(const WeftLauncher *launcher, WeftChild *child, uint32_t count,
                     WeftCopyCost *cost, GError **error)
{
    if (child->status != 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "`%s` failed with status %d in a control run, with %u cop%s at once. If copies "
                    "need files or ports of their own, put {copy} in the command.",
                    launcher->command[0], child->status, count, count == 1 ? "y" : "ies");
        return false;
    }
    double rate = 0;
    if (child->scans && !weft_throughput_read(&child->scans[0], &child->scans[1], &rate, error))
        return false;
    const double work = child->scans ? rate * (double)MAX(child->wall, 1) : 1;
    cost->cpu += (double)MAX(child->cpu, 1) / work / count;
    cost->wall += (double)MAX(child->wall, 1) / work / count;
    return true;
}

bool weft_launcher_run_copies(const WeftLauncher *launcher, uint32_t count, WeftCopyCost *cost,
                              GError **error)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(launcher->environment), "OMP_NUM_THREADS", "1", TRUE);
    g_autofree WeftChild *children = g_new(WeftChild, count);
    g_autofree WeftOutputScan *scans = g_new(WeftOutputScan, (size_t)2 * count);
    bool is_well = true;
    for (uint32_t i = 0; i < count; i++) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        add_expanded(builder, launcher->command, "1", i);
        WeftOutputScan *own = &scans[(size_t)2 * i];
        own[0] = own[1] = (WeftOutputScan){.pattern = launcher->throughput};
        children[i] = describe_child(launcher, g_strv_builder_end(builder), environment);
        children[i].scans = launcher->throughput ? own : NULL;
        children[i].input = launcher->input;
        children[i].cpus = &g_array_index(launcher->cpus, int, i);
        children[i].cpu_count = 1;
        if (is_well && launcher->prepare && (i == 0 || strstr(launcher->prepare, "{copy}")))
            is_well = run_preparation(launcher, "1", i, environment, error);
    }
    is_well = is_well && weft_children_run(children, count, error);
    *cost = (WeftCopyCost){0};
    for (uint32_t i = 0; i < count; i++) {
        is_well = is_well && add_copy(launcher, &children[i], count, cost, error);
        g_strfreev(children[i].argv);
        weft_output_scan_deinit(&scans[(size_t)2 * i]);
        weft_output_scan_deinit(&scans[(size_t)2 * i + 1]);
    }
    return is_well;
}
