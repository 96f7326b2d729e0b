/* The viewer's options, settings and style. Each start is a process of its own. */
#pragma once

#include <adwaita.h>

typedef struct {
    GStrv source_folders; /* each may be NULL */
    GStrv symbol_paths;
    GStrv own_patterns;
    char *primitives;
} WeftOptions;

#define WEFT_TYPE_APPLICATION (weft_application_get_type())
G_DECLARE_FINAL_TYPE(WeftApplication, weft_application, WEFT, APPLICATION, AdwApplication)

/* Takes the options' strings. */
WeftApplication *weft_application_new(WeftOptions options);

const WeftOptions *weft_application_options(WeftApplication *application);
GKeyFile *weft_application_settings(WeftApplication *application);

/* `path` as seen from the folder that holds the viewer's executable. The caller frees it. */
char *weft_application_path_beside(const char *path);
