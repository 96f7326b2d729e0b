/* What no event tells and must be read: the machine and the command, and from time to time the
 * target's CPU affinity and quota. */
#include "capture/kernel/cgroup.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "capture/sources/source.h"

#include <sys/utsname.h>

/* Just under a cgroup's usual period, and two rounds of the recorder. */
#define TARGET_INTERVAL (90 * WEFT_CLOCK_MILLISECOND)
/* With more threads than this, each one's affinity is read less often. */
#define AFFINITIES_PER_POLL 256

typedef struct {
    WeftCapture *capture;
    WeftCgroupMount cgroups;
    char *membership; /* the target's cgroups when it was last seen */
    int64_t target_time;
} Poller;

static void write_info(WeftOutput *output, const char *key, const char *value)
{
    weft_output_add(output, &(WeftRecord){WEFT_RECORD_INFO, .info = {key, value}});
}

/* As a shell would read it. */
static char *quote_command(const char *const *argv)
{
    GString *line = g_string_new(NULL);
    for (const char *const *word = argv; *word; word++) {
        const bool is_plain = **word && !(*word)[strcspn(*word, " \t\n'\"\\$`|&;<>()*?[]#~!")];
        g_autofree char *quoted = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == argv ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}

static void describe_machine(const WeftCapture *capture)
{
    WeftOutput *output = capture->output;
    const WeftCommandOptions *command = &capture->options->command;
    struct utsname system;
    uname(&system);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    write_info(output, "weft", WEFT_VERSION);
    write_info(output, "kernel", system.release);
    write_info(output, "architecture", system.machine);
    write_info(output, "host", system.nodename);
    write_info(output, "date", date);
    if (command->argv) {
        g_autofree char *line = quote_command(command->argv);
        g_autofree char *directory =
            g_canonicalize_filename(command->directory ? command->directory : ".", NULL);
        write_info(output, capture->load_pid ? "load" : "command", line);
        write_info(output, "directory", directory);
    }
    if (capture->load_pid) {
        g_autofree char *tid =
            g_strdup_printf("%d", weft_pid_map_kernel(capture->pid_map, capture->load_pid));
        write_info(output, "load_tid", tid);
    }
}

/* A wrapper may move the real program into another cgroup, so the newest process speaks for the
 * target. Once that has ended, its cgroup still does. */
static void read_quota(Poller *poller, const WeftCapture *capture, int64_t now)
{
    const WeftTaskGroup *process =
        weft_tasks_process(&capture->tasks, capture->tasks.newest_target);
    char *membership = process ? weft_proc_text("/proc/%d/cgroup", process->pid) : NULL;
    /* Version 1 shows a process that is ending as being in the root group. */
    if (membership && weft_proc_number(0, "/proc/%d/statm", process->pid) > 0) {
        g_free(poller->membership);
        poller->membership = g_steal_pointer(&membership);
    }
    g_free(membership);
    WeftCgroupQuota quota;
    if (!poller->membership ||
        !weft_cgroup_read_quota(&poller->cgroups, poller->membership, &quota))
        return;
    const WeftQuotaRecord record = {
        now, quota.group, quota.quota, quota.period, quota.throttled_count, quota.throttled_time,
    };
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_QUOTA, .quota = record});
    g_free(quota.group);
}

static void read_affinity(WeftCapture *capture, WeftTask *task, int64_t now)
{
    g_autofree char *cpus = weft_cpus_get_affinity(task->tid);
    if (!cpus) {
        weft_tasks_end_thread(&capture->tasks, task->tid, now);
        return;
    }
    if (task->process->is_target && g_strcmp0(cpus, task->affinity) != 0) {
        /* Affinity is nearly always set at a thread's start or just before an exec. */
        const WeftAffinityRecord record = {task->affinity_time,
                                           weft_pid_map_kernel(capture->pid_map, task->tid), cpus};
        weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_AFFINITY, .affinity = record});
        g_clear_pointer(&task->affinity, g_ref_string_release);
        task->affinity = g_ref_string_new(cpus);
    }
    task->affinity_time = now;
}

static void read_affinities(WeftCapture *capture, int64_t now, bool takes_all)
{
    g_autoptr(GPtrArray) threads = weft_tasks_list(&capture->tasks);
    const int64_t age = takes_all ? 0 : TARGET_INTERVAL * (threads->len / AFFINITIES_PER_POLL);
    for (guint i = 0; i < threads->len; i++) {
        WeftTask *task = threads->pdata[i];
        if (now - task->affinity_time >= age)
            read_affinity(capture, task, now);
    }
}

static void poll_due(Poller *poller, bool takes_all)
{
    WeftCapture *capture = poller->capture;
    const int64_t now = weft_clock_now();
    /* Wrappers such as taskset and systemd-run do their work in the first moments. */
    const int64_t interval = MIN(TARGET_INTERVAL, (now - capture->session.start) / 4);
    if (takes_all || now - poller->target_time >= interval) {
        poller->target_time = now;
        read_quota(poller, capture, now);
        read_affinities(capture, now, takes_all);
    }
}

static bool prepare(void *state, G_GNUC_UNUSED GError **error)
{
    g_autofree char *mountinfo = weft_proc_text("/proc/self/mountinfo");
    weft_cgroup_mount_init(&((Poller *)state)->cgroups, mountinfo ? mountinfo : "", "cpu");
    return true;
}

static void begin(void *state)
{
    const WeftCapture *capture = ((Poller *)state)->capture;
    describe_machine(capture);
    poll_due(state, true);
}

static void drain(void *state, WeftRound *round)
{
    poll_due(state, round->is_last);
}

static void restate(void *state, G_GNUC_UNUSED int64_t now)
{
    g_autoptr(GPtrArray) threads = weft_tasks_list(&((Poller *)state)->capture->tasks);
    for (guint i = 0; i < threads->len; i++)
        g_clear_pointer(&((WeftTask *)threads->pdata[i])->affinity, g_ref_string_release);
}

static void finish(void *state)
{
    Poller *poller = state;
    weft_cgroup_mount_deinit(&poller->cgroups);
    g_free(poller->membership);
}

const WeftSource weft_proc_poller_source = {
    .state_size = sizeof(Poller),
    .prepare = prepare,
    .begin = begin,
    .drain = drain,
    .restate = restate,
    .finish = finish,
};
