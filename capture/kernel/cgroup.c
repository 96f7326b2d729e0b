#include "capture/kernel/cgroup.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"

#include <gio/gio.h>
#include <string.h>

/* The columns of /proc/self/mountinfo before its " - ", and those after it. */
enum {
    MOUNT_ROOT = 3,
    MOUNT_POINT = 4,
    MOUNT_TYPE = 0,
    MOUNT_OPTIONS = 2,
};

static bool lists(const char *controllers, const char *controller)
{
    g_auto(GStrv) names = g_strsplit(controllers, ",", 0);
    return g_strv_contains((const char *const *)names, controller);
}

void weft_cgroup_mount_init(WeftCgroupMount *mount, const char *mountinfo, const char *controller)
{
    *mount = (WeftCgroupMount){.controller = controller};
    g_auto(GStrv) lines = g_strsplit(mountinfo, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *separator = strstr(*line, " - cgroup");
        if (!separator)
            continue;
        g_auto(GStrv) before = g_strsplit(*line, " ", 0);
        g_auto(GStrv) after = g_strsplit(separator + strlen(" - "), " ", 0);
        if (g_strv_length(before) <= MOUNT_POINT || g_strv_length(after) <= MOUNT_OPTIONS)
            continue;
        /* A controller that is bound to a version 1 hierarchy is absent from version 2. */
        const bool is_unified = g_str_equal(after[MOUNT_TYPE], "cgroup2");
        if (is_unified ? mount->mount_point != NULL : !lists(after[MOUNT_OPTIONS], controller))
            continue;
        weft_cgroup_mount_deinit(mount);
        mount->mount_point = g_strcompress(before[MOUNT_POINT]);
        mount->root = g_strcompress(before[MOUNT_ROOT]);
        mount->is_unified = is_unified;
    }
}

void weft_cgroup_mount_deinit(WeftCgroupMount *mount)
{
    g_clear_pointer(&mount->mount_point, g_free);
    g_clear_pointer(&mount->root, g_free);
}

static char *find_group(const WeftCgroupMount *mount, const char *membership)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, ":", 3);
        if (g_strv_length(columns) == 3 && columns[2][0] == '/' &&
            (mount->is_unified ? columns[1][0] == '\0' : lists(columns[1], mount->controller)))
            return g_strdup(columns[2]);
    }
    return NULL;
}

static void move_up(char **group)
{
    char *parent = g_str_equal(*group, "/") ? NULL : g_path_get_dirname(*group);
    g_free(*group);
    *group = parent;
}

/* Leaves `quota->quota` at 0 or below for a group with no limit. */
static void read_limit(const char *folder, bool is_unified, WeftCgroupQuota *quota)
{
    if (is_unified) {
        g_autofree char *text = weft_proc_text("%s/cpu.max", folder);
        quota->quota = text ? g_ascii_strtoll(text, NULL, 10) : 0;
        quota->period = weft_proc_field(text, "", 0);
    } else {
        quota->quota = weft_proc_number(0, "%s/cpu.cfs_quota_us", folder);
        quota->period = quota->quota > 0 ? weft_proc_number(0, "%s/cpu.cfs_period_us", folder) : 0;
    }
    quota->quota *= WEFT_CLOCK_MICROSECOND;
    quota->period *= WEFT_CLOCK_MICROSECOND;
}

static void read_throttling(const char *folder, bool is_unified, WeftCgroupQuota *quota)
{
    g_autofree char *text = weft_proc_text("%s/cpu.stat", folder);
    quota->throttled_count = (uint64_t)weft_proc_field(text, "nr_throttled ", 0);
    quota->throttled_time =
        is_unified ? weft_proc_field(text, "throttled_usec ", 0) * WEFT_CLOCK_MICROSECOND
                   : weft_proc_field(text, "throttled_time ", 0);
}

static double share_of(const WeftCgroupQuota *quota)
{
    return (double)quota->quota / (double)quota->period;
}

bool weft_cgroup_read_quota(const WeftCgroupMount *mount, const char *membership,
                            WeftCgroupQuota *quota)
{
    *quota = (WeftCgroupQuota){0};
    g_autofree char *group = mount->mount_point ? find_group(mount, membership) : NULL;
    while (group && g_str_has_prefix(group, mount->root)) {
        g_autofree char *folder =
            g_build_filename(mount->mount_point, group + strlen(mount->root), NULL);
        WeftCgroupQuota limit = {0};
        read_limit(folder, mount->is_unified, &limit);
        if (limit.quota > 0 && limit.period > 0 &&
            (!quota->group || share_of(&limit) < share_of(quota))) {
            read_throttling(folder, mount->is_unified, &limit);
            limit.group = g_strdup(group);
            g_free(quota->group);
            *quota = limit;
        }
        move_up(&group);
    }
    return quota->group != NULL;
}

/* In version 2, a group without the controller has the CPUs of the nearest one above with it. */
char *weft_cgroup_read_cpuset(const WeftCgroupMount *mount, const char *membership)
{
    g_autofree char *group = mount->mount_point ? find_group(mount, membership) : NULL;
    /* A group outside this process's cgroup namespace starts with "/..". */
    while (group && g_str_has_prefix(group, mount->root) && !g_str_has_prefix(group, "/..")) {
        char *cpus =
            weft_proc_text("%s/%s/%s", mount->mount_point, group + strlen(mount->root),
                           mount->is_unified ? "cpuset.cpus.effective" : "cpuset.effective_cpus");
        if (cpus)
            return cpus;
        move_up(&group);
    }
    return NULL;
}

char *weft_cgroup_find(const char *path, GError **error)
{
    static const char *const bases[] = {
        "",
        "/sys/fs/cgroup",
        "/sys/fs/cgroup/unified",
        "/sys/fs/cgroup/cpu",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autofree char *members = g_build_filename(bases[i], path, "cgroup.procs", NULL);
        if (g_file_test(members, G_FILE_TEST_EXISTS))
            return g_path_get_dirname(members);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                "There is no cgroup %s. Name a folder under /sys/fs/cgroup; `cat /proc/PID/cgroup` "
                "shows a process's.",
                path);
    return NULL;
}

static void append_processes(GArray *pids, const char *folder)
{
    g_autofree char *text = weft_proc_text("%s/cgroup.procs", folder);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        const int32_t pid = (int32_t)g_ascii_strtoll(*line, NULL, 10);
        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *child = g_build_filename(folder, name, NULL);
        if (g_file_test(child, G_FILE_TEST_IS_DIR))
            append_processes(pids, child);
    }
}

GArray *weft_cgroup_processes(const char *folder)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    append_processes(pids, folder);
    return pids;
}
