/* Debug files from the servers in DEBUGINFOD_URLS, or from the cache of earlier downloads. */
#pragma once

#include "symbols/elf/search_paths.h"

typedef struct {
    WeftDownloadWatch *watch; /* with NULL, only the cache is used */
    void *data;
    bool has_given_up;
} WeftDebuginfod;

/* Returns a descriptor, or -1. `name` is for the watch. */
int weft_debuginfod_open(WeftDebuginfod *debuginfod, const char *name, const char *build_id);
