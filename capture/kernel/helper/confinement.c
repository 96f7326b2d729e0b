#include "capture/kernel/helper/confinement.h"

#include "capture/kernel/cgroup.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct WeftConfinement {
    bool is_whole_machine;
    char *cgroup_folder; /* or NULL */
    int32_t recorder;
    uid_t user;
    GHashTable *admitted; /* by tid, the uint64_t start that tells a task from a later namesake */
};

static bool read_task(int task, WeftProcThread *thread)
{
    g_autofree char *stat = weft_proc_take_text(openat(task, "stat", O_RDONLY | O_CLOEXEC));
    return stat && weft_proc_parse_stat(stat, thread);
}

static bool read_process(int32_t pid, WeftProcThread *process)
{
    g_autofree char *stat = weft_proc_text("/proc/%d/stat", pid);
    return stat && weft_proc_parse_stat(stat, process);
}

static void admit(WeftConfinement *confinement, const WeftProcThread *thread)
{
    weft_id_table_put(confinement->admitted, thread->tid,
                      g_memdup2(&thread->start, sizeof thread->start));
}

static bool is_admitted(const WeftConfinement *confinement, const WeftProcThread *thread)
{
    const uint64_t *start = weft_id_table_find(confinement->admitted, thread->tid);
    return start && *start == thread->start;
}

WeftConfinement *weft_confinement_create(const WeftTargets *targets)
{
    WeftConfinement *confinement = g_new(WeftConfinement, 1);
    *confinement = (WeftConfinement){
        .is_whole_machine = targets->is_whole_machine,
        .cgroup_folder = targets->cgroup ? weft_cgroup_find(targets->cgroup, NULL) : NULL,
        .recorder = getpid(),
        .user = targets->user,
        .admitted = weft_id_table_create(g_free),
    };
    for (size_t i = 0; i < targets->id_count; i++) {
        g_autofree char *status = weft_proc_text("/proc/%d/status", targets->ids[i]);
        WeftProcThread process;
        if (read_process((int32_t)weft_proc_field(status, "Tgid:", 0), &process))
            admit(confinement, &process);
    }
    return confinement;
}

void weft_confinement_destroy(WeftConfinement *confinement)
{
    g_hash_table_unref(confinement->admitted);
    g_free(confinement->cgroup_folder);
    g_free(confinement);
}

typedef enum {
    OF_NOBODY,
    OF_TARGET,
    OF_RECORDER, /* but not by way of its command */
} Descent;

/* A parent that is younger than its child has only taken over the id. */
static Descent find_descent(const WeftConfinement *confinement, int32_t pid, uint64_t start)
{
    for (WeftProcThread process; pid != confinement->recorder; pid = process.parent_pid) {
        if (!read_process(pid, &process) || process.start > start)
            return OF_NOBODY;
        if (is_admitted(confinement, &process))
            return OF_TARGET;
        start = process.start;
    }
    return OF_RECORDER;
}

static bool is_in_cgroup(const WeftConfinement *confinement, int32_t pid)
{
    g_autoptr(GArray) members =
        confinement->cgroup_folder ? weft_cgroup_processes(confinement->cgroup_folder) : NULL;
    for (guint i = 0; members && i < members->len; i++)
        if (g_array_index(members, int32_t, i) == pid)
            return true;
    return false;
}

/* The kernel gives the file to root once a process has gained privileges. */
static bool is_users_own(const WeftConfinement *confinement, int task)
{
    struct stat status;
    return fstatat(task, "mem", &status, 0) == 0 && status.st_uid == confinement->user;
}

bool weft_confinement_admits(WeftConfinement *confinement, int task)
{
    WeftProcThread thread;
    if (!read_task(task, &thread))
        return false;
    if (is_admitted(confinement, &thread))
        return true;
    g_autofree char *status = weft_proc_take_text(openat(task, "status", O_RDONLY | O_CLOEXEC));
    const int32_t pid = (int32_t)weft_proc_field(status, "Tgid:", 0);
    if (pid == 0 || pid == getpid() || pid == confinement->recorder)
        return false;
    if (confinement->is_whole_machine)
        return true;
    /* The recorder could have started such a process itself, so it is judged afresh each time. */
    const Descent descent = find_descent(confinement, pid, thread.start);
    if (descent == OF_RECORDER)
        return is_users_own(confinement, task);
    if (descent == OF_NOBODY && !is_in_cgroup(confinement, pid))
        return false;
    admit(confinement, &thread);
    return true;
}
