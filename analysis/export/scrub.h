/* What a copy of a trace may tell. Without `scrub` in the request, each of these changes nothing.
 */
#pragma once

#include "analysis/export/export.h"

typedef struct {
    const WeftExport *request;
    bool *is_told;      /* by process: it has a thread in the scope */
    const char **names; /* by thread */
    GStringChunk *strings;
    GRegex *folders;
} WeftScrub;

void weft_scrub_init(WeftScrub *scrub, const WeftExport *request);
void weft_scrub_deinit(WeftScrub *scrub);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScrub, weft_scrub_deinit)

/* The results last as long as `scrub`. */
const char *weft_scrub_path(WeftScrub *scrub, const char *path);
/* Generated code can have a path in its name. */
const char *weft_scrub_function(WeftScrub *scrub, const char *name);

bool weft_scrub_keeps_info(const WeftScrub *scrub, const char *key);
