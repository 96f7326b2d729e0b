#include "capture/target/user.h"

#include "format/error.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static bool read_id(const char *variable, guint64 *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

bool weft_user_find_invoker(WeftUser *user)
{
    guint64 uid, gid;
    const bool is_pkexec = read_id("PKEXEC_UID", &uid);
    if (geteuid() != 0 || !(is_pkexec || read_id("SUDO_UID", &uid)) || uid == 0)
        return false;
    if (is_pkexec || !read_id("SUDO_GID", &gid)) {
        const struct passwd *account = getpwuid((uid_t)uid);
        gid = account ? account->pw_gid : uid;
    }
    *user = (WeftUser){(uid_t)uid, (gid_t)gid};
    return true;
}

bool weft_user_become(const WeftUser *user, GError **error)
{
    const struct passwd *account = getpwuid(user->uid);
    if (account) {
        g_setenv("HOME", account->pw_dir, TRUE);
        g_setenv("USER", account->pw_name, TRUE);
        g_setenv("LOGNAME", account->pw_name, TRUE);
    }
    if ((account ? initgroups(account->pw_name, user->gid) : setgroups(0, NULL)) == 0 &&
        setresgid(user->gid, user->gid, user->gid) == 0 &&
        setresuid(user->uid, user->uid, user->uid) == 0)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                "Cannot become user %u, who started this: %s. Add --as-root to stay root.",
                user->uid, g_strerror(errno));
    return false;
}
