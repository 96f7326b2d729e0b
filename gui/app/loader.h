/* Opens traces off the main thread. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/document.h"

typedef struct {
    GStrv paths;          /* as they were asked for */
    GPtrArray *documents; /* WeftDocument; several are a comparison, with the base first */
    GError *error;        /* or NULL */
} WeftLoaded;

typedef struct WeftLoader WeftLoader;

/* Loads by the application's options, and by their range unless `is_whole`. Calls `done` on the
 * main thread, unless the loader is destroyed first. */
WeftLoader *weft_loader_start(const char *const *paths, WeftApplication *application, bool is_whole,
                              void (*done)(void *owner, const WeftLoaded *loaded), void *owner);
double weft_loader_progress(const WeftLoader *loader);
/* NULL, unless the progress is that of a debug file. The caller frees it. */
char *weft_loader_describe_download(WeftLoader *loader);

/* Cancels it, and returns at once. It may be called from `done`. */
void weft_loader_destroy(WeftLoader *loader);
