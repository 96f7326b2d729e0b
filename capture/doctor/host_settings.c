#include "capture/doctor/host_settings.h"

#include "capture/kernel/cpus.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/perf_event.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_of_dead_recorder(const char *name, const char *prefix)
{
    if (!g_str_has_prefix(name, prefix))
        return false;
    const pid_t pid = (pid_t)g_ascii_strtoll(name + strlen(prefix), NULL, 10);
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

GStrv weft_find_abandoned_probes(const char *listing)
{
    g_autoptr(GStrvBuilder) events = g_strv_builder_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *group = weft_uprobes_group(WEFT_INSTANCE_PREFIX);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *event = g_str_has_prefix(*line, "p:") ? *line + strlen("p:") : *line;
        event[strcspn(event, " ")] = '\0';
        if (is_of_dead_recorder(event, group) && g_hash_table_add(seen, event))
            g_strv_builder_add(events, event);
    }
    return g_strv_builder_end(events);
}

static GStrv find_abandoned_instances(const char *instances)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    /* From a PID namespace, another's recorder cannot be told from a dead one. */
    g_autoptr(GDir) entries =
        weft_proc_is_in_pid_namespace() ? NULL : g_dir_open(instances, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *folder = g_build_filename(instances, name, NULL);
        if (is_of_dead_recorder(name, WEFT_INSTANCE_PREFIX))
            g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}

static void examine_tracefs(WeftHostSettings *host)
{
    g_autofree char *filesystems = weft_proc_text("/proc/filesystems");
    host->has_tracefs = filesystems && strstr(filesystems, "tracefs");
    g_autoptr(GError) error = NULL;
    const char *tracefs = weft_tracefs_find(&error);
    if (!tracefs) {
        host->tracefs_refusal = g_strdup(error->message);
        return;
    }
    g_autofree char *instances = g_build_filename(tracefs, "instances", NULL);
    if (access(instances, W_OK) != 0)
        host->tracefs_refusal =
            g_strdup_printf("tracefs cannot be written (%s)", g_strerror(errno));
    host->instances = find_abandoned_instances(instances);
    host->probes_file = g_build_filename(tracefs, "uprobe_events", NULL);
    g_autofree char *probes = weft_proc_text("%s", host->probes_file);
    host->probes = weft_find_abandoned_probes(probes && !host->is_in_pid_namespace ? probes : "");
    g_autoptr(WeftTracefsEvent) futex = weft_tracefs_event_load("syscalls", "sys_enter_futex");
    host->has_futex_events = futex != NULL;
}

static bool shows_kernel_symbols(void)
{
    /* The first few symbols may be offsets that are really 0. */
    char text[65536];
    const int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    bool has_address = false;
    for (ssize_t size, total = 0; fd >= 0 && !has_address && total < (ssize_t)sizeof text &&
                                  (size = read(fd, text, sizeof text - 1)) > 0;
         total += size) {
        text[size] = '\0';
        has_address = strstr(text, "\nffff") != NULL;
    }
    if (fd >= 0)
        close(fd);
    return has_address;
}

static guint64 find_lockable_kib(const WeftHostSettings *host)
{
    struct rlimit limit;
    if (host->is_root || host->perf_event_paranoid < 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
        limit.rlim_cur == RLIM_INFINITY)
        return G_MAXUINT64;
    g_autoptr(GArray) cpus = weft_cpus_online();
    return (guint64)weft_proc_number(0, "/proc/sys/kernel/perf_event_mlock_kb") +
           limit.rlim_cur / 1024 / cpus->len;
}

void weft_host_settings_init(WeftHostSettings *host)
{
    int refusal;
    const WeftPerfAccess access = weft_perf_probe(&refusal);
    g_autofree char *lockdown = weft_proc_text("/sys/kernel/security/lockdown");
    g_autofree char *status = weft_proc_text("/proc/self/status");
    *host = (WeftHostSettings){
        .is_root = geteuid() == 0,
        .has_perf = g_file_test("/proc/sys/kernel/perf_event_paranoid", G_FILE_TEST_EXISTS),
        .perf_permits_own = access > WEFT_PERF_NOTHING,
        .perf_permits_all = access == WEFT_PERF_WHOLE_MACHINE,
        .perf_event_paranoid = (int)weft_proc_number(0, "/proc/sys/kernel/perf_event_paranoid"),
        .shows_kernel_symbols = shows_kernel_symbols(),
        .kptr_restrict = (int)weft_proc_number(0, "/proc/sys/kernel/kptr_restrict"),
        .is_locked_down = lockdown && strstr(lockdown, "[confidentiality]"),
        .is_in_pid_namespace = weft_proc_is_in_pid_namespace(),
        .has_seccomp_filter = weft_proc_field(status, "Seccomp:", 0) != 0,
        .ptrace_scope = (int)weft_proc_number(0, "/proc/sys/kernel/yama/ptrace_scope"),
    };
    host->lockable_kib = find_lockable_kib(host);
    examine_tracefs(host);
}

void weft_host_settings_deinit(WeftHostSettings *host)
{
    g_clear_pointer(&host->tracefs_refusal, g_free);
    g_clear_pointer(&host->instances, g_strfreev);
    g_clear_pointer(&host->probes, g_strfreev);
    g_clear_pointer(&host->probes_file, g_free);
}
