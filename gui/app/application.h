/* The viewer's options, settings and style. Each start is a process of its own. */
#pragma once

#include "analysis/import/arguments.h"

#include <adwaita.h>

typedef struct {
    GStrv source_folders;   /* or NULL */
    WeftLoadArguments load; /* its range is for the trace on the command line alone */
} WeftOptions;

#define WEFT_TYPE_APPLICATION (weft_application_get_type())
G_DECLARE_FINAL_TYPE(WeftApplication, weft_application, WEFT, APPLICATION, AdwApplication)

/* Takes the options' strings. */
WeftApplication *weft_application_new(WeftOptions options);

const WeftOptions *weft_application_options(WeftApplication *application);
GKeyFile *weft_application_settings(WeftApplication *application);

/* `path` as seen from the folder that holds the viewer's executable. The caller frees it. */
char *weft_application_path_beside(const char *path);
