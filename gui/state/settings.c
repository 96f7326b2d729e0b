#include "gui/state/settings.h"

#include <gio/gio.h>

#define GROUP "viewer"
#define MOST_PATHS 8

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

static bool is_moved(GObject *paned)
{
    gboolean is_set = false;
    g_object_get(paned, "position-set", &is_set, NULL);
    return is_set;
}

static void remember_handle(GObject *paned, GParamSpec *property, const Binding *binding)
{
    if (is_moved(paned))
        remember(paned, property, binding);
}

/* A replay moves the handle while it is open, and then lets go of it. */
static void forget_handle(GObject *paned, GParamSpec *property G_GNUC_UNUSED,
                          const Binding *binding)
{
    if (!is_moved(paned))
        g_key_file_remove_key(binding->settings, GROUP, binding->key, NULL);
}

static void follow(void *object, const char *signal, GCallback on_change, Binding binding)
{
    g_key_file_ref(binding.settings);
    g_signal_connect_data(object, signal, on_change, g_memdup2(&binding, sizeof binding),
                          free_binding, 0);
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
    follow(object, signal, on_change, (Binding){settings, key});
}

void weft_settings_bind(GKeyFile *settings, const char *key, void *object, const char *property)
{
    bind(settings, key, object, property, G_CALLBACK(remember));
}

void weft_settings_bind_paned(GKeyFile *settings, const char *key, void *paned)
{
    bind(settings, key, paned, "position", G_CALLBACK(remember_handle));
    follow(paned, "notify::position-set", G_CALLBACK(forget_handle), (Binding){settings, key});
}

/* They are kept as URIs, since a key file holds only UTF-8. */
GStrv weft_settings_paths(GKeyFile *settings, const char *group, const char *key, const char *first)
{
    g_auto(GStrv) uris = g_key_file_get_string_list(settings, group, key, NULL, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    if (first)
        g_strv_builder_add(paths, first);
    for (char **uri = uris; uri && *uri; uri++) {
        g_autofree char *path = g_filename_from_uri(*uri, NULL, NULL);
        if (path && g_strcmp0(path, first) != 0)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

void weft_settings_add_path(GKeyFile *settings, const char *group, const char *key,
                            const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) paths = weft_settings_paths(settings, group, key, absolute);
    g_autoptr(GPtrArray) uris = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; paths[i] && i < MOST_PATHS; i++)
        g_ptr_array_add(uris, g_filename_to_uri(paths[i], NULL, NULL));
    g_key_file_set_string_list(settings, group, key, (const char *const *)uris->pdata, uris->len);
}

GStrv weft_settings_recent(GKeyFile *settings)
{
    return weft_settings_paths(settings, GROUP, "recent", NULL);
}

void weft_settings_add_recent(GKeyFile *settings, const char *path)
{
    weft_settings_add_path(settings, GROUP, "recent", path);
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
