#include "capture/record/checkup.h"

#include "capture/kernel/cpus.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/perf_event.h"
#include "capture/kernel/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* With less on each CPU, stack copies are shortened. */
#define WANTED_LOCKABLE_KIB 516

#define USE_SUDO "sudo weft record -- COMMAND"
#define USE_PRIVILEGED "start the container with --privileged, or record from its host with -p PID"

static GStrv find_abandoned_instances(const char *instances)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    /* From a PID namespace, another's recorder cannot be told from a dead one. */
    g_autoptr(GDir) entries =
        weft_proc_is_in_pid_namespace() ? NULL : g_dir_open(instances, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, WEFT_INSTANCE_PREFIX))
            continue;
        const pid_t pid = (pid_t)g_ascii_strtoll(name + strlen(WEFT_INSTANCE_PREFIX), NULL, 10);
        g_autofree char *folder = g_build_filename(instances, name, NULL);
        if (pid > 0 && kill(pid, 0) != 0 && errno == ESRCH)
            g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}

static void examine_tracefs(WeftFacts *facts)
{
    g_autofree char *filesystems = weft_proc_text("/proc/filesystems");
    facts->has_tracefs = filesystems && strstr(filesystems, "tracefs");
    g_autoptr(GError) error = NULL;
    const char *tracefs = weft_tracefs_find(&error);
    if (!tracefs) {
        facts->tracefs_refusal = g_strdup(error->message);
        return;
    }
    g_autofree char *instances = g_build_filename(tracefs, "instances", NULL);
    if (access(instances, W_OK) != 0)
        facts->tracefs_refusal =
            g_strdup_printf("tracefs cannot be written (%s)", g_strerror(errno));
    facts->instances = find_abandoned_instances(instances);
    g_autoptr(WeftTracepoint) futex = weft_tracepoint_load("syscalls", "sys_enter_futex");
    facts->has_futex_events = futex != NULL;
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

static guint64 find_lockable_kib(const WeftFacts *facts)
{
    struct rlimit limit;
    if (facts->is_root || facts->perf_event_paranoid < 0 ||
        getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return G_MAXUINT64;
    g_autoptr(GArray) cpus = weft_cpus_online();
    return (guint64)weft_proc_number(0, "/proc/sys/kernel/perf_event_mlock_kb") +
           limit.rlim_cur / 1024 / cpus->len;
}

void weft_facts_init(WeftFacts *facts)
{
    int refusal;
    const WeftPerfAccess access = weft_perf_probe(&refusal);
    g_autofree char *lockdown = weft_proc_text("/sys/kernel/security/lockdown");
    g_autofree char *status = weft_proc_text("/proc/self/status");
    *facts = (WeftFacts){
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
    facts->lockable_kib = find_lockable_kib(facts);
    examine_tracefs(facts);
}

void weft_facts_deinit(WeftFacts *facts)
{
    g_clear_pointer(&facts->tracefs_refusal, g_free);
    g_clear_pointer(&facts->instances, g_strfreev);
}

WeftAbility weft_checkup_ability(const WeftFacts *facts)
{
    if (!facts->tracefs_refusal && !facts->is_locked_down)
        return facts->perf_permits_all ? WEFT_CAN_RECORD_EVERYTHING : WEFT_CAN_RECORD_SCHEDULING;
    return facts->perf_permits_own ? WEFT_CAN_RECORD_OWN_PROGRAMS : WEFT_CAN_RECORD_NOTHING;
}

G_GNUC_PRINTF(2, 3) static WeftCheck verdict(const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const WeftCheck check = {NULL, g_strdup_vprintf(format, arguments), g_strdup(remedy)};
    va_end(arguments);
    return check;
}

static WeftCheck judge_tracefs(const WeftFacts *facts)
{
    if (!facts->has_tracefs)
        return verdict("boot a kernel built with CONFIG_FTRACE", "this kernel has no tracefs");
    if (facts->tracefs_refusal)
        return verdict(facts->is_root ? "mount -t tracefs nodev /sys/kernel/tracing" : USE_SUDO,
                       "%s, so there are no wakers and no locks", facts->tracefs_refusal);
    if (!facts->has_futex_events)
        return verdict("boot a kernel built with CONFIG_FTRACE_SYSCALLS",
                       "there are no futex events, so only long waits name their lock");
    return verdict(NULL, "scheduler and futex events can be recorded");
}

static WeftCheck judge_perf(const WeftFacts *facts)
{
    const int level = facts->perf_event_paranoid;
    if (!facts->has_perf)
        return verdict("boot a kernel built with CONFIG_PERF_EVENTS", "this kernel has no perf");
    if (facts->perf_permits_all)
        return verdict(NULL, "is %d; every CPU can be sampled", level);
    if (facts->perf_permits_own)
        return verdict(facts->is_root ? USE_PRIVILEGED : USE_SUDO,
                       "is %d; only your own programs can be sampled", level);
    if (level > 2 && !facts->is_root)
        return verdict("sudo sysctl kernel.perf_event_paranoid=2",
                       "is %d; only root can sample stacks", level);
    return verdict("allow the perf_event_open system call in the seccomp or security policy",
                   "is %d, yet perf is refused", level);
}

static WeftCheck judge_kernel_symbols(const WeftFacts *facts)
{
    if (facts->shows_kernel_symbols)
        return verdict(NULL, "is %d; kernel functions have names", facts->kptr_restrict);
    const char *for_access = facts->is_root ? USE_PRIVILEGED : USE_SUDO;
    return verdict(facts->kptr_restrict > 1 ? "sudo sysctl kernel.kptr_restrict=1" : for_access,
                   "is %d; the kernel's addresses are hidden, so its functions have no names",
                   facts->kptr_restrict);
}

static WeftCheck judge_memlock(const WeftFacts *facts)
{
    if (facts->lockable_kib == G_MAXUINT64)
        return verdict(NULL, "does not limit the buffers");
    const bool is_enough = facts->lockable_kib >= WANTED_LOCKABLE_KIB;
    return verdict(is_enough ? NULL : "sudo sysctl kernel.perf_event_mlock_kb=16384",
                   "allows %" G_GUINT64_FORMAT " KiB of buffers on each CPU%s", facts->lockable_kib,
                   is_enough ? "" : ", so deep stacks are cut");
}

static WeftCheck judge_lockdown(const WeftFacts *facts)
{
    if (facts->is_locked_down)
        return verdict("boot with lockdown=integrity in place of lockdown=confidentiality",
                       "forbids tracing the kernel, even to root");
    return verdict(NULL, "does not restrict tracing");
}

static WeftCheck judge_ptrace(const WeftFacts *facts)
{
    if (facts->ptrace_scope >= 3)
        return verdict("set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot",
                       "is 3; threads that are already asleep get no stacks");
    if (facts->ptrace_scope > 0 && !facts->is_root)
        return verdict("sudo sysctl kernel.yama.ptrace_scope=0", "is %d; waits get no stacks%s",
                       facts->ptrace_scope, facts->ptrace_scope == 1 ? " with -p" : "");
    return verdict(NULL, "is %d; sleeping threads can be read", facts->ptrace_scope);
}

static WeftCheck judge_container(const WeftFacts *facts)
{
    if (!facts->is_in_pid_namespace && !facts->has_seccomp_filter)
        return verdict(NULL, "no PID namespace and no seccomp filter");
    const bool is_limiting = facts->is_root
                                 ? weft_checkup_ability(facts) < WEFT_CAN_RECORD_EVERYTHING
                                 : !facts->perf_permits_own && facts->has_seccomp_filter;
    return verdict(is_limiting ? USE_PRIVILEGED : NULL, "%s%s",
                   facts->has_seccomp_filter ? "system calls are filtered" : "in a PID namespace",
                   is_limiting ? ", and tracing is withheld" : ", which does no harm");
}

static WeftCheck judge_instances(const WeftFacts *facts)
{
    if (!facts->instances || !facts->instances[0])
        return verdict(NULL, "%s", facts->instances ? "none is left over" : "cannot be listed");
    g_autofree char *folders = g_strjoinv(" ", facts->instances);
    g_autofree char *command = g_strconcat("sudo rmdir ", folders, NULL);
    return verdict(command, "%u left over, which slows the machine a little",
                   g_strv_length(facts->instances));
}

static void clear_check(void *data)
{
    WeftCheck *check = data;
    g_free(check->finding);
    g_free(check->remedy);
}

GArray *weft_checkup_judge(const WeftFacts *facts)
{
    static const struct {
        const char *subject;
        WeftCheck (*judge)(const WeftFacts *facts);
    } rows[] = {
        {"tracefs", judge_tracefs},
        {"perf_event_paranoid", judge_perf},
        {"kptr_restrict", judge_kernel_symbols},
        {"memlock", judge_memlock},
        {"ptrace_scope", judge_ptrace},
        {"lockdown", judge_lockdown},
        {"container", judge_container},
        {"instances", judge_instances},
    };
    GArray *checks = g_array_new(FALSE, FALSE, sizeof(WeftCheck));
    g_array_set_clear_func(checks, clear_check);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        WeftCheck check = rows[i].judge(facts);
        check.subject = rows[i].subject;
        g_array_append_val(checks, check);
    }
    return checks;
}
