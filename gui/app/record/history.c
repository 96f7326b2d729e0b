#include "gui/app/record/history.h"

#include "format/file/output.h"

#define MOST_COMMANDS 12

static char *history_path(void)
{
    return g_build_filename(g_get_user_state_dir(), "weft", "commands.ini", NULL);
}

GKeyFile *weft_history_load(void)
{
    GKeyFile *history = g_key_file_new();
    g_autofree char *path = history_path();
    g_key_file_load_from_file(history, path, G_KEY_FILE_NONE, NULL);
    return history;
}

static bool is_same(GKeyFile *entry, GKeyFile *history, const char *group)
{
    static const char *const keys[] = {"command", "folder", "subject"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *new = g_key_file_get_value(entry, WEFT_HISTORY_GROUP, keys[i], NULL);
        g_autofree char *old = g_key_file_get_value(history, group, keys[i], NULL);
        if (g_strcmp0(new, old) != 0)
            return false;
    }
    return true;
}

static void copy_group(GKeyFile *from, const char *group, GKeyFile *to, unsigned number)
{
    g_autofree char *name = g_strdup_printf("%u", number);
    g_auto(GStrv) keys = g_key_file_get_keys(from, group, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *value = g_key_file_get_value(from, group, *key, NULL);
        g_key_file_set_value(to, name, *key, value);
    }
}

/* The file is read afresh, since other windows add to it too. A command may hold a password. */
void weft_history_add(GKeyFile *entry)
{
    g_autoptr(GKeyFile) old = weft_history_load();
    g_autoptr(GKeyFile) new = g_key_file_new();
    g_auto(GStrv) groups = g_key_file_get_groups(old, NULL);
    unsigned count = 0;
    copy_group(entry, WEFT_HISTORY_GROUP, new, ++count);
    for (char **group = groups; *group && count < MOST_COMMANDS; group++) {
        if (!is_same(entry, old, *group))
            copy_group(old, *group, new, ++count);
    }
    size_t size = 0;
    g_autofree char *text = g_key_file_to_data(new, &size, NULL);
    g_autofree char *path = history_path();
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    weft_file_save(path, text, size, true, NULL);
}
