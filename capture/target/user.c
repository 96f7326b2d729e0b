#include "capture/target/user.h"

#include "capture/kernel/procfs.h"
#include "format/error.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

static bool read_id(const char *variable, guint64 *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

GStrv weft_user_sudo_arguments(pid_t pid)
{
    g_autofree char *name = weft_proc_text("/proc/%d/comm", pid);
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!name || !g_strv_contains((const char *const[]){"sudo", "sudo-rs", "doas", NULL}, name) ||
        !g_file_get_contents(path, &text, &size, NULL) || size == 0)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

/* Whether these words start a shell that is given no command and no script. */
static bool is_bare_shell(char **words)
{
    if (!words[0])
        return false;
    for (char **word = words + 1; *word; word++) {
        if (**word != '-' && !g_str_equal(*word, "root"))
            return false;
    }
    return g_regex_match_simple("(^|/)(su|nu|(a|ba|da|fi|k|mk|z|c|tc)?sh)$", words[0], 0, 0);
}

/* Whether the nearest sudo or doas above this process was asked for root's own session. */
static bool is_under_root_session(void)
{
    WeftProcThread process = {.parent_pid = getppid()};
    while (process.parent_pid > 1) {
        g_auto(GStrv) words = weft_user_sudo_arguments(process.parent_pid);
        if (words) {
            char **word = words + 1;
            for (; *word && **word == '-'; word++) {
                if (g_regex_match_simple("^(--login|-[AEHPSbn]*i[AEHPSbn]*)$", *word, 0, 0))
                    return true;
            }
            return !*word || is_bare_shell(word);
        }
        g_autofree char *stat = weft_proc_text("/proc/%d/stat", process.parent_pid);
        if (!stat || !weft_proc_parse_stat(stat, &process))
            break;
    }
    return false;
}

/* sudo's variables outlive it, as in a terminal multiplexer that the shell has started. */
static bool is_in_root_shell(void)
{
    const char *command = g_getenv("SUDO_COMMAND");
    g_auto(GStrv) words = g_strsplit(command ? command : "", " ", -1);
    return is_bare_shell(words) || ((command || g_getenv("DOAS_USER")) && is_under_root_session());
}

bool weft_user_find_invoker(WeftUser *user)
{
    guint64 uid = 0;
    guint64 gid = 0;
    const bool is_pkexec = read_id("PKEXEC_UID", &uid);
    if (geteuid() != 0 || (!is_pkexec && is_in_root_shell()))
        return false;
    const bool is_sudo = !is_pkexec && read_id("SUDO_UID", &uid);
    const char *name = is_pkexec || is_sudo ? NULL : g_getenv("DOAS_USER");
    const struct passwd *account = name ? getpwnam(name) : getpwuid((uid_t)uid);
    if (name && account)
        uid = account->pw_uid;
    if (!is_sudo || !read_id("SUDO_GID", &gid))
        gid = account ? account->pw_gid : uid;
    *user = (WeftUser){(uid_t)uid, (gid_t)gid};
    return uid != 0;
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
