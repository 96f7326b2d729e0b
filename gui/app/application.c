#include "gui/app/application.h"

#include "gui/state/settings.h"
#include "gui/widgets/actions.h"

struct _WeftApplication {
    AdwApplication parent;
    WeftOptions options;
    GKeyFile *settings;
};

G_DEFINE_FINAL_TYPE(WeftApplication, weft_application, ADW_TYPE_APPLICATION)

static const struct {
    const char *name;
    AdwColorScheme scheme;
} styles[] = {
    {"system", ADW_COLOR_SCHEME_DEFAULT},
    {"light", ADW_COLOR_SCHEME_FORCE_LIGHT},
    {"dark", ADW_COLOR_SCHEME_FORCE_DARK},
};

static void on_style(GSimpleAction *action, GVariant *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        if (g_str_equal(styles[i].name, g_variant_get_string(name, NULL)))
            adw_style_manager_set_color_scheme(adw_style_manager_get_default(), styles[i].scheme);
    }
    g_simple_action_set_state(action, name);
}

static void add_style_action(WeftApplication *self)
{
    AdwStyleManager *manager = adw_style_manager_get_default();
    weft_settings_bind(self->settings, "style", manager, "color-scheme");
    const char *name = styles[0].name;
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        if (styles[i].scheme == adw_style_manager_get_color_scheme(manager))
            name = styles[i].name;
    }
    g_autoptr(GSimpleAction) action =
        g_simple_action_new_stateful("style", G_VARIANT_TYPE_STRING, g_variant_new_string(name));
    g_signal_connect(action, "change-state", G_CALLBACK(on_style), NULL);
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
}

/* libadwaita loads style.css, and GTK the icons, from the resource base path. */
static void weft_application_startup(GApplication *application)
{
    static const WeftKey keys[] = {
        {"<Control>o", "win.open"},
        {"<Control>r", "win.record"},
        {"<Control>s", "win.save-picture"},
        {"<Control>e", "win.export-selection"},
        {"<Control>d", "notes.add"},
        {"<Control>b", "win.notes"},
        {"<Control>f", "win.find"},
        {"<Control>w", "win.close-trace"},
        {"<Control>q", "window.close"},
        {"<Control>question", "win.shortcuts"},
        {"F9", "win.details"},
    };
    G_APPLICATION_CLASS(weft_application_parent_class)->startup(application);
    add_style_action(WEFT_APPLICATION(application));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_application_set_accels_for_action(GTK_APPLICATION(application), keys[i].action,
                                              (const char *const[]){keys[i].trigger, NULL});
}

static void weft_application_shutdown(GApplication *application)
{
    weft_settings_save(WEFT_APPLICATION(application)->settings);
    G_APPLICATION_CLASS(weft_application_parent_class)->shutdown(application);
}

static void weft_application_finalize(GObject *object)
{
    WeftApplication *self = WEFT_APPLICATION(object);
    g_strfreev(self->options.source_folders);
    weft_load_arguments_deinit(&self->options.load);
    g_key_file_unref(self->settings);
    G_OBJECT_CLASS(weft_application_parent_class)->finalize(object);
}

static void weft_application_class_init(WeftApplicationClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_application_finalize;
    G_APPLICATION_CLASS(class)->startup = weft_application_startup;
    G_APPLICATION_CLASS(class)->shutdown = weft_application_shutdown;
}

static void weft_application_init(WeftApplication *self)
{
    self->settings = weft_settings_load();
}

WeftApplication *weft_application_new(WeftOptions options)
{
    g_set_application_name("Weft");
    WeftApplication *self = g_object_new(WEFT_TYPE_APPLICATION, "application-id", "app.weft.Viewer",
                                         "flags", G_APPLICATION_NON_UNIQUE, NULL);
    g_application_set_resource_base_path(G_APPLICATION(self), "/weft");
    self->options = options;
    return self;
}

const WeftOptions *weft_application_options(WeftApplication *self)
{
    return &self->options;
}

GKeyFile *weft_application_settings(WeftApplication *self)
{
    return self->settings;
}

char *weft_application_path_beside(const char *path)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(executable ? executable : ".");
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    return g_canonicalize_filename(path, absolute);
}
