#include "gui/state/settings.h"

#include <gio/gio.h>

#define GROUP "viewer"
#define MOST_RECENT 8

static char *settings_path(void)
{
    return g_build_filename(g_get_user_state_dir(), "weft", "viewer.ini", NULL);
}

GKeyFile *weft_settings_load(void)
{
    GKeyFile *settings = g_key_file_new();
    g_autofree char *path = settings_path();
    g_key_file_load_from_file(settings, path, G_KEY_FILE_NONE, NULL);
    return settings;
}

void weft_settings_save(GKeyFile *settings)
{
    g_autofree char *path = settings_path();
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_key_file_save_to_file(settings, path, NULL);
}

typedef struct {
    GKeyFile *settings;
    const char *key;
} Binding;

static void free_binding(void *data, GClosure *closure G_GNUC_UNUSED)
{
    g_key_file_unref(((Binding *)data)->settings);
    g_free(data);
}

static void remember(GObject *object, GParamSpec *property, const Binding *binding)
{
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, G_TYPE_INT);
    g_object_get_property(object, property->name, &value);
    g_key_file_set_integer(binding->settings, GROUP, binding->key, g_value_get_int(&value));
}

static void remember_handle(GObject *paned, GParamSpec *property, const Binding *binding)
{
    gboolean is_set = false;
    g_object_get(paned, "position-set", &is_set, NULL);
    if (is_set)
        remember(paned, property, binding);
}

static void bind(GKeyFile *settings, const char *key, void *object, const char *property,
                 GCallback on_change)
{
    g_autoptr(GError) error = NULL;
    const int number = g_key_file_get_integer(settings, GROUP, key, &error);
    if (!error && number >= 0 && number <= G_MAXINT16) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_value_set_int(g_value_init(&value, G_TYPE_INT), number);
        g_object_set_property(object, property, &value);
    }
    g_autofree char *signal = g_strconcat("notify::", property, NULL);
    g_signal_connect_data(object, signal, on_change,
                          g_memdup2(&(Binding){g_key_file_ref(settings), key}, sizeof(Binding)),
                          free_binding, 0);
}

void weft_settings_bind(GKeyFile *settings, const char *key, void *object, const char *property)
{
    bind(settings, key, object, property, G_CALLBACK(remember));
}

void weft_settings_bind_paned(GKeyFile *settings, const char *key, void *paned)
{
    bind(settings, key, paned, "position", G_CALLBACK(remember_handle));
}

/* They are kept as URIs, since a key file holds only UTF-8. */
GStrv weft_settings_recent(GKeyFile *settings)
{
    g_auto(GStrv) uris = g_key_file_get_string_list(settings, GROUP, "recent", NULL, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **uri = uris; uri && *uri; uri++) {
        g_autofree char *path = g_filename_from_uri(*uri, NULL, NULL);
        if (path)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

void weft_settings_add_recent(GKeyFile *settings, const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *latest = g_file_get_uri(file);
    g_auto(GStrv) earlier = g_key_file_get_string_list(settings, GROUP, "recent", NULL, NULL);
    const char *uris[MOST_RECENT] = {latest};
    size_t count = 1;
    for (char **uri = earlier; uri && *uri && count < MOST_RECENT; uri++) {
        if (!g_str_equal(*uri, latest))
            uris[count++] = *uri;
    }
    g_key_file_set_string_list(settings, GROUP, "recent", uris, count);
}

bool weft_settings_flag(GKeyFile *settings, const char *key, bool otherwise)
{
    return g_key_file_has_key(settings, GROUP, key, NULL)
               ? g_key_file_get_boolean(settings, GROUP, key, NULL)
               : otherwise;
}

void weft_settings_set_flag(GKeyFile *settings, const char *key, bool value)
{
    g_key_file_set_integer(settings, GROUP, key, value);
}
