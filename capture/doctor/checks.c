#include "capture/doctor/checks.h"

/* With less on each CPU, stack copies are shortened. */
#define WANTED_LOCKABLE_KIB 516

#define USE_SUDO "sudo weft record -- COMMAND"
#define USE_PRIVILEGED "start the container with --privileged, or record from its host with -p PID"

WeftAbility weft_checks_ability(const WeftHostSettings *host)
{
    if (!host->tracefs_refusal && !host->is_locked_down)
        return host->perf_permits_all ? WEFT_CAN_RECORD_EVERYTHING : WEFT_CAN_RECORD_SCHEDULING;
    return host->perf_permits_own ? WEFT_CAN_RECORD_OWN_PROGRAMS : WEFT_CAN_RECORD_NOTHING;
}

G_GNUC_PRINTF(2, 3) static WeftCheck verdict(const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const WeftCheck check = {NULL, g_strdup_vprintf(format, arguments), g_strdup(remedy)};
    va_end(arguments);
    return check;
}

static WeftCheck judge_tracefs(const WeftHostSettings *host)
{
    if (!host->has_tracefs)
        return verdict("boot a kernel built with CONFIG_FTRACE", "this kernel has no tracefs");
    if (host->tracefs_refusal)
        return verdict(host->is_root ? "mount -t tracefs nodev /sys/kernel/tracing" : USE_SUDO,
                       "%s, so there are no wakers and no locks", host->tracefs_refusal);
    if (!host->has_futex_events)
        return verdict("boot a kernel built with CONFIG_FTRACE_SYSCALLS",
                       "there are no futex events, so only long waits name their lock");
    return verdict(NULL, "scheduler and futex events can be recorded");
}

static WeftCheck judge_perf(const WeftHostSettings *host)
{
    const int level = host->perf_event_paranoid;
    if (!host->has_perf)
        return verdict("boot a kernel built with CONFIG_PERF_EVENTS", "this kernel has no perf");
    if (host->perf_permits_all)
        return verdict(NULL, "is %d; every CPU can be sampled", level);
    if (host->perf_permits_own)
        return verdict(host->is_root ? USE_PRIVILEGED : USE_SUDO,
                       "is %d; only your own programs can be sampled", level);
    if (level > 2 && !host->is_root)
        return verdict("sudo sysctl kernel.perf_event_paranoid=2",
                       "is %d; only root can sample stacks", level);
    return verdict("allow the perf_event_open system call in the seccomp or security policy",
                   "is %d, yet perf is refused", level);
}

static WeftCheck judge_kernel_symbols(const WeftHostSettings *host)
{
    if (host->shows_kernel_symbols)
        return verdict(NULL, "is %d; kernel functions have names", host->kptr_restrict);
    const char *for_access = host->is_root ? USE_PRIVILEGED : USE_SUDO;
    return verdict(host->kptr_restrict > 1 ? "sudo sysctl kernel.kptr_restrict=1" : for_access,
                   "is %d; the kernel's addresses are hidden, so its functions have no names",
                   host->kptr_restrict);
}

static WeftCheck judge_memlock(const WeftHostSettings *host)
{
    if (host->lockable_kib == G_MAXUINT64)
        return verdict(NULL, "does not limit the buffers");
    const bool is_enough = host->lockable_kib >= WANTED_LOCKABLE_KIB;
    return verdict(is_enough ? NULL : "sudo sysctl kernel.perf_event_mlock_kb=16384",
                   "allows %" G_GUINT64_FORMAT " KiB of buffers on each CPU%s", host->lockable_kib,
                   is_enough ? "" : ", so deep stacks are cut");
}

static WeftCheck judge_lockdown(const WeftHostSettings *host)
{
    if (host->is_locked_down)
        return verdict("boot with lockdown=integrity in place of lockdown=confidentiality",
                       "forbids tracing the kernel, even to root");
    return verdict(NULL, "does not restrict tracing");
}

static WeftCheck judge_ptrace(const WeftHostSettings *host)
{
    if (host->ptrace_scope >= 3)
        return verdict("set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot",
                       "is 3; threads that are already asleep get no stacks");
    if (host->ptrace_scope > 0 && !host->is_root)
        return verdict("sudo sysctl kernel.yama.ptrace_scope=0", "is %d; waits get no stacks%s",
                       host->ptrace_scope, host->ptrace_scope == 1 ? " with -p" : "");
    return verdict(NULL, "is %d; sleeping threads can be read", host->ptrace_scope);
}

static WeftCheck judge_container(const WeftHostSettings *host)
{
    if (!host->is_in_pid_namespace && !host->has_seccomp_filter)
        return verdict(NULL, "no PID namespace and no seccomp filter");
    const bool is_limiting = host->is_root ? weft_checks_ability(host) < WEFT_CAN_RECORD_EVERYTHING
                                           : !host->perf_permits_own && host->has_seccomp_filter;
    return verdict(is_limiting ? USE_PRIVILEGED : NULL, "%s%s",
                   host->has_seccomp_filter ? "system calls are filtered" : "in a PID namespace",
                   is_limiting ? ", and tracing is withheld" : ", which does no harm");
}

static WeftCheck judge_instances(const WeftHostSettings *host)
{
    if (!host->instances || !host->instances[0])
        return verdict(NULL, "%s", host->instances ? "none is left over" : "cannot be listed");
    g_autofree char *folders = g_strjoinv(" ", host->instances);
    g_autofree char *command = g_strconcat("sudo rmdir ", folders, NULL);
    return verdict(command, "%u left over, which slows the machine a little",
                   g_strv_length(host->instances));
}

static WeftCheck judge_probes(const WeftHostSettings *host)
{
    if (!host->probes || !host->probes[0])
        return verdict(NULL, "%s", host->probes ? "none is left over" : "cannot be listed");
    g_autofree char *events = g_strjoinv(" ", host->probes);
    /* `tee -a` seeks to the end, which this file refuses. */
    g_autofree char *command =
        g_strdup_printf("sudo sh -c 'printf -- \"-:%%s\\n\" %s >>%s'", events, host->probes_file);
    return verdict(command, "%u left over, which keeps their binaries on disk",
                   g_strv_length(host->probes));
}

static void clear_check(void *data)
{
    WeftCheck *check = data;
    g_free(check->finding);
    g_free(check->remedy);
}

GArray *weft_checks_run(const WeftHostSettings *host)
{
    static const struct {
        const char *subject;
        WeftCheck (*judge)(const WeftHostSettings *host);
    } rows[] = {
        {"tracefs", judge_tracefs},
        {"perf_event_paranoid", judge_perf},
        {"kptr_restrict", judge_kernel_symbols},
        {"memlock", judge_memlock},
        {"ptrace_scope", judge_ptrace},
        {"lockdown", judge_lockdown},
        {"container", judge_container},
        {"instances", judge_instances},
        {"uprobes", judge_probes},
    };
    GArray *checks = g_array_new(FALSE, FALSE, sizeof(WeftCheck));
    g_array_set_clear_func(checks, clear_check);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        WeftCheck check = rows[i].judge(host);
        check.subject = rows[i].subject;
        g_array_append_val(checks, check);
    }
    return checks;
}
