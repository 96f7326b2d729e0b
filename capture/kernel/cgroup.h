/* Control groups, version 1 and 2: their members and their CPU limits. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The hierarchy that has a controller. */
typedef struct {
    const char *controller;
    char *mount_point; /* NULL if there is none */
    char *root;        /* the group that the mount point shows */
    bool is_unified;   /* version 2 */
} WeftCgroupMount;

/* From the text of /proc/self/mountinfo. */
void weft_cgroup_mount_init(WeftCgroupMount *mount, const char *mountinfo, const char *controller);
void weft_cgroup_mount_deinit(WeftCgroupMount *mount);

typedef struct {
    char *group; /* as /proc/PID/cgroup would name it; the caller frees it */
    int64_t quota;
    int64_t period;
    uint64_t throttled_count;
    int64_t throttled_time;
} WeftCgroupQuota;

/* The tightest limit on a process whose /proc/PID/cgroup reads `membership`, from its own group
 * or one above it. False if there is none. */
bool weft_cgroup_read_quota(const WeftCgroupMount *mount, const char *membership,
                            WeftCgroupQuota *quota);

/* The list of the CPUs to which a cpuset confines such a process; or NULL. */
char *weft_cgroup_read_cpuset(const WeftCgroupMount *mount, const char *membership);

/* The folder of a group that is given by its folder or as /proc/PID/cgroup names it. */
char *weft_cgroup_find(const char *path, GError **error);
/* The int32_t ids of the processes in a group and in those below it. */
GArray *weft_cgroup_processes(const char *folder);
