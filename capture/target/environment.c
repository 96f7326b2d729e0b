#include "capture/target/environment.h"

#include "capture/target/user.h"

#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

GStrv weft_environment_read(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, error)) {
        g_prefix_error(error, "Cannot load the command's environment. ");
        return NULL;
    }
    const bool has_lines = strlen(text) == size;
    if (has_lines)
        g_strdelimit(text, "\r\n", '\0');
    GStrv environment = g_new0(char *, 1);
    char *entry = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (char *next; entry < text + size; entry = next) {
        next = entry + strlen(entry) + 1;
        char *equals = strchr(entry, '=');
        if (!equals || equals == entry || (has_lines && *entry == '#'))
            continue;
        *equals = '\0';
        environment = g_environ_setenv(environment, entry, equals + 1, TRUE);
    }
    return environment;
}

/* sudo stays as the command's parent, and the kernel still has the environment that it began with,
 * even the variables that the loader hides from a set-user-ID program. */
GStrv weft_environment_before_sudo(void)
{
    g_auto(GStrv) words = weft_user_sudo_arguments(getppid());
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", getppid());
    GStrv environment = words ? weft_environment_read(path, NULL) : NULL;
    for (char **word = words; environment && *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        if (parts[0] && parts[1] && g_strcmp0(g_getenv(parts[0]), parts[1]) == 0)
            environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    return environment;
}
