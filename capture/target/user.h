/* The user on whose behalf sudo or pkexec started this process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
} WeftUser;

/* False unless this process is root, and was started so by someone else. */
bool weft_user_find_invoker(WeftUser *user);

/* Takes on that user's ids, groups, HOME, USER and LOGNAME, for good. */
bool weft_user_become(const WeftUser *user, GError **error);
