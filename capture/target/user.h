/* The user on whose behalf sudo, doas or pkexec started this process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
} WeftUser;

/* False unless this process is root, and was started so by someone else. Whoever works in a root
 * shell, such as that of `sudo -i`, is root. */
bool weft_user_find_invoker(WeftUser *user);

/* The command line of a process, if that is sudo or doas; or NULL. */
GStrv weft_user_sudo_arguments(pid_t pid);

/* Takes on that user's ids, groups, HOME, USER and LOGNAME, for good. */
bool weft_user_become(const WeftUser *user, GError **error);
