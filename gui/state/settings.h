/* What the viewer remembers between runs, in $XDG_STATE_HOME/weft/viewer.ini. A file that is
 * missing or damaged gives the defaults. */
#pragma once

#include <glib-object.h>
#include <stdbool.h>

/* The application's own; they are written when it ends. */
GKeyFile *weft_settings_load(void);
void weft_settings_save(GKeyFile *settings);

/* Gives a property its remembered value, if there is one, and remembers its changes. */
void weft_settings_bind(GKeyFile *settings, const char *key, void *object, const char *property);

/* The same for the handle of a GtkPaned, which is remembered only once the user has moved it. */
void weft_settings_bind_paned(GKeyFile *settings, const char *key, void *paned);

/* A short list of absolute paths, latest first, after `first` unless that is NULL. */
GStrv weft_settings_paths(GKeyFile *settings, const char *group, const char *key,
                          const char *first);
void weft_settings_add_path(GKeyFile *settings, const char *group, const char *key,
                            const char *path);
/* That of the files that were opened. */
GStrv weft_settings_recent(GKeyFile *settings);
void weft_settings_add_recent(GKeyFile *settings, const char *path);

bool weft_settings_flag(GKeyFile *settings, const char *key, bool otherwise);
void weft_settings_set_flag(GKeyFile *settings, const char *key, bool value);
