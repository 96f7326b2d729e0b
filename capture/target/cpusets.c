#include "capture/target/cpusets.h"

#include "capture/kernel/cgroup.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"

/* Flags the CPUs of a thread's cpuset by their numbers. Returns false if they are not known. */
static bool add_cpuset(const WeftCgroupMount *mount, const char *membership, bool *is_listed)
{
    g_autofree char *list = weft_cgroup_read_cpuset(mount, membership);
    g_autoptr(GArray) cpus = list ? weft_cpus_parse(list) : NULL;
    for (guint i = 0; cpus && i < cpus->len; i++)
        is_listed[g_array_index(cpus, uint32_t, i)] = true;
    return cpus != NULL;
}

void weft_cpusets_find(const GArray *tids, const GArray *cpus, bool *is_allowed)
{
    g_autofree char *mountinfo = weft_proc_text("/proc/self/mountinfo");
    WeftCgroupMount mount;
    weft_cgroup_mount_init(&mount, mountinfo ? mountinfo : "", "cpuset");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_listed[WEFT_CPUS_MAX] = {0};
    bool is_known = true;
    for (guint i = 0; is_known && i < tids->len; i++) {
        char *membership = weft_proc_text("/proc/%d/cgroup", g_array_index(tids, int32_t, i));
        if (membership && g_hash_table_add(seen, membership))
            is_known = add_cpuset(&mount, membership, is_listed);
    }
    weft_cgroup_mount_deinit(&mount);

    bool has_any = false;
    for (guint i = 0; i < cpus->len; i++)
        has_any |= is_listed[g_array_index(cpus, uint32_t, i)];
    for (guint i = 0; i < cpus->len; i++)
        is_allowed[i] = !is_known || !has_any || is_listed[g_array_index(cpus, uint32_t, i)];
}
