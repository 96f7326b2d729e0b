/* What a copy of a trace may tell. Without `scrub` in the request, each of these is a no-op. */
#pragma once

#include "analysis/export/export.h"

typedef struct {
    const WeftExport *request;
    bool *is_told; /* by process: it has a thread in the scope */
    int64_t
        *told_from; /* by process: before this, it still ran the program of one that is not told */
    const char **names; /* by thread, without what a process's arguments have added */
    GStringChunk *strings;
    GRegex *folders;
} WeftScrub;

void weft_scrub_init(WeftScrub *scrub, const WeftExport *request);
void weft_scrub_deinit(WeftScrub *scrub);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScrub, weft_scrub_deinit)

/* The results last as long as `scrub`. */
const char *weft_scrub_path(WeftScrub *scrub, const char *path);
/* For text that may hold a path: a warning, or the name of generated code. */
const char *weft_scrub_text(WeftScrub *scrub, const char *text);

/* With those that say what the module's path did. */
uint32_t weft_scrub_module_flags(const WeftScrub *scrub, const WeftModule *module);

bool weft_scrub_keeps_info(const WeftScrub *scrub, const char *key);
